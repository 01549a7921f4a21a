// `from` is cut into heavy paths. The clades on one path are nested, so they are the states of one
// growing set of leaves. Its best match in `to` is a leaf, or a clade that joins two of its leaves.
// Halving the path again and again, and dropping the candidates that cannot be best anywhere in a
// half, finds the best for every state in close to linear time.
#include "tree/disparity.h"

#include <algorithm>
#include <cstddef>

namespace vstmix::tree {
namespace {

// Each look for an interrupt reads the clock.
constexpr std::size_t entries_between_checks = 1 << 16;
constexpr std::size_t paths_between_checks = 256;

// A clade of `to`. The Jaccard index rises with shared / (size + the growing set's size).
struct Candidate {
  // The run that it covers of the leaves still to arrive.
  int begin;
  int end;
  int size;
  // Its leaves that arrived earlier.
  int shared;
};

// States first to last - 1 of a path, with the leaves that arrive in them in the order of `to`.
struct Stretch {
  int first;
  int last;
  // Where its arcandidates and candidates start. Both run to the ends of their stacks.
  std::size_t arcandidates;
  std::size_t candidates;
};

class PathMatcher {
 public:
  explicit PathMatcher(Runtime& runtime) : runtime_(runtime) {}

  // State t holds the leaves numbered below offset + sizes[t]. tips are those that `to` has too.
  const std::vector<double>& match(const std::vector<int>& sizes, int offset, const Tip* tips,
                                   int count) {
    sizes_ = sizes.data();
    best_.assign(sizes.size(), 0);
    if (count == 0) return best_;
    int earliest = sizes.back();
    arcandidates_.clear();
    for (int i = 0; i < count; ++i) {
      arcandidates_.push_back(tips[i].leaf - offset);
      earliest = std::min(earliest, arcandidates_.back());
    }
    for (std::size_t t = 0; t < sizes.size(); ++t) {
      if (earliest < sizes[t]) best_[t] = 1.0 / sizes[t];
    }
    clades_.clear();
    list_clades(tips, count, clades_);
    candidates_.clear();
    for (const Clade& clade : clades_)
      candidates_.push_back({clade.begin, clade.end, clade.size, 0});

    pending_.push_back({0, static_cast<int>(sizes.size()), 0, 0});
    while (!pending_.empty()) {
      const Stretch stretch = pending_.back();
      pending_.pop_back();
      if (stretch.last - stretch.first == 1) {
        settle(stretch);
      } else {
        halve(stretch);
      }
    }
    return best_;
  }

 private:
  int size_before(int state) const { return state == 0 ? 0 : sizes_[state - 1]; }

  void settle(const Stretch& stretch) {
    const double size = sizes_[stretch.first];
    double& best = best_[stretch.first];
    for (std::size_t r = stretch.candidates; r < candidates_.size(); ++r) {
      const int shared = candidates_[r].shared + candidates_[r].end - candidates_[r].begin;
      best = std::max(best, shared / (size + candidates_[r].size - shared));
    }
    arcandidates_.resize(stretch.arcandidates);
    candidates_.resize(stretch.candidates);
  }

  // The later half replaces the stretch on the stacks, and the earlier half goes on top.
  void halve(const Stretch& stretch) {
    work_ += arcandidates_.size() - stretch.arcandidates + candidates_.size() - stretch.candidates;
    if (work_ > entries_between_checks) {
      work_ = 0;
      runtime_.check_interrupt();
    }
    const int halfway = (size_before(stretch.first) + sizes_[stretch.last - 1]) / 2;
    const int middle = static_cast<int>(
        std::upper_bound(sizes_ + stretch.first + 1, sizes_ + stretch.last - 1, halfway) - sizes_);

    const std::size_t count = arcandidates_.size() - stretch.arcandidates;
    early_before_.resize(count + 1);
    early_arcandidates_.resize(count);
    int early = 0;
    std::size_t late = stretch.arcandidates;
    for (std::size_t i = 0; i < count; ++i) {
      const int arcandidate = arcandidates_[stretch.arcandidates + i];
      const int is_early = static_cast<int>(arcandidate < sizes_[middle - 1]);
      early_before_[i] = early;
      early_arcandidates_[early] = arcandidates_[late] = arcandidate;
      early += is_early;
      late += 1 - is_early;
    }
    early_before_[count] = early;
    std::copy_n(early_arcandidates_.data(), early, arcandidates_.data() + late);

    early_candidates_.resize(candidates_.size() - stretch.candidates);
    for (std::size_t r = 0; r < early_candidates_.size(); ++r) {
      Candidate& candidate = candidates_[stretch.candidates + r];
      const int begin = early_before_[candidate.begin];
      const int end = early_before_[candidate.end];
      early_candidates_[r] = {begin, end, candidate.size, candidate.shared};
      candidate = {candidate.begin - begin, candidate.end - end, candidate.size,
                   candidate.shared + end - begin};
    }
    push({middle, stretch.last, stretch.arcandidates, stretch.candidates});
    const std::size_t top = candidates_.size();
    candidates_.insert(candidates_.end(), early_candidates_.begin(), early_candidates_.end());
    push({stretch.first, middle, late, top});
  }

  // Queues a stretch, without the candidates whose best case is below another's worst.
  void push(const Stretch& stretch) {
    pending_.push_back(stretch);
    if (stretch.last - stretch.first == 1) return;
    const double before = size_before(stretch.first);
    const double after = sizes_[stretch.last - 1];
    double sure_shared = 0;
    double sure_total = 1;
    for (std::size_t r = stretch.candidates; r < candidates_.size(); ++r) {
      if (candidates_[r].shared * sure_total > sure_shared * (after + candidates_[r].size)) {
        sure_shared = candidates_[r].shared;
        sure_total = after + candidates_[r].size;
      }
    }
    std::size_t kept = stretch.candidates;
    Candidate previous{0, 0, 0, 0};
    for (std::size_t r = stretch.candidates; r < candidates_.size(); ++r) {
      const Candidate candidate = candidates_[r];
      const int gain = candidate.end - candidate.begin;
      const int max_shared = candidate.shared + gain;
      candidates_[kept] = candidate;
      // A clade is no better than a smaller one with the same leaves, or than its only leaf.
      const int differs = (candidate.begin ^ previous.begin) | (candidate.end ^ previous.end) |
                          (candidate.shared ^ previous.shared) |
                          static_cast<int>(candidate.size < previous.size);
      previous = candidate;
      kept += static_cast<int>(max_shared > 1) & static_cast<int>(differs != 0) &
              static_cast<int>(max_shared * sure_total >=
                               sure_shared * (before + gain + candidate.size));
    }
    candidates_.resize(kept);
  }

  Runtime& runtime_;
  std::size_t work_ = 0;
  const int* sizes_ = nullptr;
  std::vector<double> best_;
  std::vector<Clade> clades_;
  std::vector<Stretch> pending_;
  std::vector<int> arcandidates_, early_arcandidates_, early_before_;
  std::vector<Candidate> candidates_, early_candidates_;
};

// Leaves are known here by their position in `from`.
class Walk {
 public:
  Walk(const Tree& from, const Tree& to, const std::vector<int>& twins, Runtime& runtime)
      : from_(from),
        runtime_(runtime),
        matcher_(runtime),
        shared_before_(from.size() + 1),
        totals_(from.size()) {
    std::vector<int> position_of(from.size());
    for (std::size_t i = 0; i < from.size(); ++i) position_of[from[i].leaf] = static_cast<int>(i);
    tips_.resize(to.size());
    Group shared{tips_.data()};
    const auto group_of = [&](int leaf) { return twins[leaf] < 0 ? nullptr : &shared; };
    restrict_to_groups(to.data(), static_cast<int>(to.size()), group_of, reader_);
    tips_.resize(shared.next - tips_.data());
    for (Tip& tip : tips_) {
      tip.leaf = position_of[twins[tip.leaf]];
      shared_before_[tip.leaf + 1] = 1;
      totals_[tip.leaf].jaccard = 1;
    }
    for (std::size_t i = 0; i < from.size(); ++i) shared_before_[i + 1] += shared_before_[i];
  }

  std::vector<double> run() {
    std::vector<Run> tops{{0, static_cast<int>(from_.size())}};
    HeavyPath path{{}, {}, std::vector<int>(from_.size())};
    for (std::size_t paths = 0; !tops.empty(); ++paths) {
      const Run top = tops.back();
      tops.pop_back();
      if (paths % paths_between_checks == 0) runtime_.check_interrupt();
      trace_path(top, path, tops);
      score_path(top, path);
    }
    std::vector<double> disparity(from_.size());
    for (std::size_t i = 0; i < from_.size(); ++i) {
      disparity[from_[i].leaf] = 1 - totals_[i].jaccard / totals_[i].clades;
    }
    return disparity;
  }

 private:
  struct Run {
    int begin;
    int end;
  };
  // Over the clades that hold one leaf, itself included.
  struct Total {
    double jaccard = 0;
    int clades = 1;
  };

  struct HeavyPath {
    std::vector<int> sizes;       // Of its clades, smallest first.
    std::vector<Group> branches;  // Of two or more leaves, which hang off it.
    std::vector<int> branch_of;   // For each of its leaves, or -1.
  };

  // Sets `path` to the one down from `top`, and adds its branches to `tops`.
  void trace_path(const Run& top, HeavyPath& path, std::vector<Run>& tops) {
    path.sizes.clear();
    path.branches.clear();
    path.branch_of[top.begin] = -1;
    for (int begin = top.begin + 1, end = 0; begin < top.end; begin = end) {
      const int size = from_[begin].lca_size;
      if (path.sizes.empty() || size > path.sizes.back()) path.sizes.push_back(size);
      for (end = begin + 1; end < top.end && from_[end].lca_size < size;) ++end;
      const int branch = end - begin > 1 ? static_cast<int>(path.branches.size()) : -1;
      std::fill(path.branch_of.begin() + begin, path.branch_of.begin() + end, branch);
      if (branch < 0) continue;
      path.branches.push_back({tips_.data() + shared_before_[begin]});
      tops.push_back({begin, end});
    }
  }

  // Also sorts the path's shared tips by branch, ready for the paths below.
  void score_path(const Run& top, HeavyPath& path) {
    const Tip* tips = tips_.data() + shared_before_[top.begin];
    const int count = shared_before_[top.end] - shared_before_[top.begin];
    const std::vector<double>& best = matcher_.match(path.sizes, top.begin, tips, count);
    Total above{0, 0};
    for (int t = static_cast<int>(path.sizes.size()) - 1; t >= 0; --t) {
      above = {above.jaccard + best[t], above.clades + 1};
      for (int i = t == 0 ? 0 : path.sizes[t - 1]; i < path.sizes[t]; ++i) {
        totals_[top.begin + i].jaccard += above.jaccard;
        totals_[top.begin + i].clades += above.clades;
      }
    }
    if (path.branches.empty()) return;
    path_tips_.assign(tips, tips + count);
    const auto group_of = [&](int leaf) {
      return path.branch_of[leaf] < 0 ? nullptr : &path.branches[path.branch_of[leaf]];
    };
    restrict_to_groups(path_tips_.data(), count, group_of, reader_);
  }

  const Tree& from_;
  Runtime& runtime_;
  PathMatcher matcher_;
  LcaSizeReader reader_;
  // For each path still to score, the tips of `to` that it shares, in the order of `to`.
  std::vector<Tip> tips_, path_tips_;
  std::vector<int> shared_before_;
  std::vector<Total> totals_;
};

}  // namespace

std::vector<double> leaf_disparity(const Tree& from, const Tree& to, const std::vector<int>& twins,
                                   Runtime& runtime) {
  return Walk(from, to, twins, runtime).run();
}

}  // namespace vstmix::tree
