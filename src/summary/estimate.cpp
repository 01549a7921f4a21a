// Iterated local search. Several starts explore a sample of the items and draws, and the best is
// then refined on all of them. Single moves and merges lower the loss; perturbations derived
// from the draws escape local minima.
#include "summary/estimate.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <stdexcept>
#include <utility>

#include "summary/partition.h"
#include "support/evenly_spaced.h"
#include "support/random.h"

namespace vstmix::summary {
namespace {

// The sample needs only to lead near the best partition. It grows if its clusters would be small.
constexpr int sample_items = 1000;
constexpr int sample_draws = 250;
constexpr int sample_items_per_cluster = 20;
// Items times draws. Successive draws are alike, so more would cost time and add little.
constexpr int max_searched_labels = 1000000;
// Among many items the starts are dear, and end at much the same loss.
int count_starts(int items) { return items < sample_items ? 12 : 6; }
// The best start is not always the best after perturbation.
constexpr int finalists = 2;
// Items times draws. Beyond this, only one finalist is refined on all of them.
constexpr double max_cheap_labels = 1e7;
// Stop after `max_failed_perturbations` consecutive perturbations without a lower loss, or after
// the work of `perturbation_passes` passes over the sample (fewer if all starts reach the same
// loss).
constexpr int max_failed_perturbations = 200;
constexpr double perturbation_passes = 200;
constexpr double smooth_perturbation_passes = 40;
// Entries of a partition's tables, which take 8 bytes each.
constexpr double max_entries = 1 << 27;
// The fractions of `max_entries` which a partition may grow into, and which one of the sample may
// take.
constexpr double growing_entries = max_entries / 4;
constexpr double sample_entries = max_entries / 16;
// A perturbation is repaired by this many sweeps, and kept if it gains far more than rounding
// could.
constexpr int repair_sweeps = 3;
constexpr double min_gain_in_tolerances = 1e3;
// A descent tries merges after this many sweeps. The limit on rounds bounds its time.
constexpr int sweeps_between_merges = 2;
constexpr int max_descent_rounds = 50;
constexpr int nowhere = Partition::nowhere;

// Binder's loss can leave each doubtful item alone, and each cluster costs time and memory.
int cluster_limit(const Draws& draws) {
  constexpr double max_clusters = 1024;
  // Entries that one sweep may read, which bounds its time.
  constexpr double max_reads = 4e9;
  const double affordable = std::min({max_clusters, growing_entries / draws.drawn_clusters(),
                                      max_reads / draws.items() / draws.draws()});
  return std::max(draws.largest_draw(), static_cast<int>(affordable));
}

// At most `requested`, and so few that a partition as fine as the largest draw fits in `entries`.
int affordable_draws(const Draws& draws, int requested, double entries) {
  const double largest = draws.largest_draw();
  const double affordable = entries / (largest * std::max<double>(largest, Partition::block));
  return static_cast<int>(std::min<double>(affordable, std::min(requested, draws.draws())));
}

struct Candidate {
  std::vector<int> labels;
  double loss = std::numeric_limits<double>::infinity();
};

struct SearchOptions {
  Loss loss;
  int max_clusters;
  std::uint64_t seed;
  bool on_threads;
};

// Whether a search is too dear to be run more than once. It then has the threads to itself.
bool is_dear(const Draws& draws) {
  return static_cast<double>(draws.items()) * draws.draws() >= max_cheap_labels ||
         draws.drawn_clusters() >= growing_entries / draws.largest_draw();
}

class Search {
 public:
  Search(const Draws& draws, const SearchOptions& options, Runtime& runtime)
      : draws_(draws),
        partition_(draws, options.loss, options.max_clusters, runtime),
        random_(options.seed),
        on_threads_(options.on_threads) {}

  Candidate result() const { return {partition_.labels(), partition_.loss()}; }

  // Items that are nowhere join in random order, each where it then fits best.
  void start_from(const std::vector<int>& labels) {
    std::vector<int> homeless;
    for (int item = 0; item < draws_.items(); ++item) {
      partition_.move(item, labels[item]);
      if (labels[item] == nowhere) homeless.push_back(item);
    }
    if (on_threads_) homeless = join_present_clusters(homeless);
    assign_in_random_order(homeless);
    descend();
  }

  void perturb_until_converged(double work) {
    const double max_work = partition_.work() + work;
    for (int failures = 0; failures < max_failed_perturbations && partition_.work() < max_work;
         ++failures) {
      const Candidate before = result();
      perturb();
      sweep(items_near_changes(before.labels), repair_sweeps);
      if (partition_.loss() < before.loss - min_gain_in_tolerances * partition_.tolerance()) {
        descend();
        failures = -1;
      } else {
        for (int item = 0; item < draws_.items(); ++item) {
          partition_.move(item, before.labels[item]);
        }
      }
    }
  }

 private:
  void assign_in_random_order(std::vector<int>& items) {
    for (int left = static_cast<int>(items.size()); left > 0; --left) {
      std::swap(items[random_.below(left)], items[left - 1]);
      partition_.assign_best_cluster(items[left - 1]);
    }
  }

  // Evaluates all items at once. Returns those whose best cluster is an empty one.
  std::vector<int> join_present_clusters(const std::vector<int>& homeless) {
    const std::vector<int> best = partition_.best_clusters();
    const int empty = partition_.empty_cluster();
    std::vector<int> left;
    for (const int item : homeless) {
      if (best[item] == empty) {
        left.push_back(item);
      } else {
        partition_.move(item, best[item]);
      }
    }
    return left;
  }

  // Both return whether the items have come to rest. This one first finds, on threads, the few
  // items that would move.
  bool sweep_misassigned() {
    const std::vector<int> best = partition_.best_clusters();
    const auto misassigned = [&](int item) { return best[item] != partition_.labels()[item]; };
    const std::vector<int> items = items_where(misassigned);
    const double before = partition_.loss();
    sweep(items, repair_sweeps);
    return partition_.loss() == before;
  }

  bool sweep(const std::vector<int>& items, int max_sweeps) {
    std::size_t at_rest = 0;
    for (int pass = 0; pass < max_sweeps; ++pass) {
      for (const int item : items) {
        at_rest = partition_.assign_best_cluster(item) ? 1 : at_rest + 1;
        if (at_rest == items.size()) return true;
      }
    }
    return false;
  }

  // Merging early spares the many sweeps in which one cluster would drain into another.
  void descend() {
    const std::vector<int> items = input_order(draws_.items());
    for (int round = 0; round < max_descent_rounds; ++round) {
      const bool at_rest = on_threads_ ? sweep_misassigned() : sweep(items, sweeps_between_merges);
      if (!partition_.merge_pairs() && at_rest) return;
      while (partition_.merge_pairs()) {
      }
    }
  }

  template <class Test>
  std::vector<int> items_where(const Test& test) const {
    std::vector<int> items;
    for (int item = 0; item < draws_.items(); ++item) {
      if (test(item)) items.push_back(item);
    }
    return items;
  }

  std::vector<int> items_near_changes(const std::vector<int>& before) const {
    const std::vector<int>& after = partition_.labels();
    std::vector<char> changed(std::max(*std::max_element(before.begin(), before.end()),
                                       *std::max_element(after.begin(), after.end())) +
                              1);
    for (std::size_t item = 0; item < after.size(); ++item) {
      if (before[item] != after[item]) changed[before[item]] = changed[after[item]] = 1;
    }
    std::vector<int> items = items_where([&](int item) { return changed[after[item]] != 0; });
    // The others go first, or the perturbed items would return to their previous clusters.
    std::stable_partition(items.begin(), items.end(), [&](int i) { return before[i] == after[i]; });
    return items;
  }

  // Takes one item's present cluster, and its drawn cluster in a random draw.
  void perturb() {
    const std::vector<int>& labels = partition_.labels();
    const int chosen = random_item();
    const int current = labels[chosen];
    const int draw = random_.below(draws_.draws());
    const Label drawn = draws_.history(chosen)[draw];
    const auto in_drawn = [&](int item) { return draws_.history(item)[draw] == drawn; };
    const auto in_cluster = [&](int item) { return labels[item] == current; };
    std::vector<int> items = items_where(in_drawn);
    const int empty = partition_.empty_cluster();
    int target = empty;
    switch (random_.below(5)) {
      case 0:  // The drawn cluster becomes a cluster.
        break;
      case 1:  // The cluster splits along the drawn cluster.
        items = items_where([&](int item) { return in_drawn(item) && in_cluster(item); });
        break;
      case 2:  // The cluster takes in the drawn cluster.
        target = current;
        break;
      case 3:  // The cluster joins that of a random member of the drawn cluster.
        target = labels[items[random_.below(static_cast<int>(items.size()))]];
        items = items_where(in_cluster);
        break;
      default:  // The cluster and the drawn cluster are allocated afresh.
        items = items_where([&](int item) { return in_drawn(item) || in_cluster(item); });
        target = nowhere;
    }
    // In a clear posterior, many perturbations would only relabel a cluster.
    if (target != nowhere && target == empty && items == items_where(in_cluster)) return;
    for (const int item : items) partition_.move(item, target);
    if (target == nowhere) assign_in_random_order(items);
  }

  // Half the time every cluster has the same chance, so that small ones are not passed over.
  int random_item() {
    const std::vector<int>& labels = partition_.labels();
    const int cluster = random_.below(2 * (*std::max_element(labels.begin(), labels.end()) + 1));
    const std::vector<int> members = items_where([&](int item) { return labels[item] == cluster; });
    if (members.empty()) return random_.below(draws_.items());
    return members[random_.below(static_cast<int>(members.size()))];
  }

  const Draws& draws_;
  Partition partition_;
  Random random_;
  bool on_threads_;
};

// One cluster, no clusters at all, or a draw.
std::vector<int> starting_labels(const Draws& draws, int start, int starts) {
  if (start % 3 == 0) return std::vector<int>(draws.items(), start == 0 ? 0 : nowhere);
  return draws.partition(evenly_spaced(start, starts, draws.draws()));
}

bool by_loss(const Candidate& a, const Candidate& b) { return a.loss < b.loss; }

bool same_loss(const Candidate& a, const Candidate& b) {
  constexpr double rounding = 1e-10;
  return std::abs(a.loss - b.loss) < rounding;
}

// Keeps the best few, and among them as few repeats as possible.
void shortlist(std::vector<Candidate>& candidates, std::size_t count) {
  std::stable_sort(candidates.begin(), candidates.end(), by_loss);
  const std::size_t distinct =
      std::unique(candidates.begin(), candidates.end(), same_loss) - candidates.begin();
  candidates.resize(std::min(count, distinct));
  candidates.resize(count, Candidate(candidates.front()));
  for (Candidate& candidate : candidates) candidate.labels = number_by_size(candidate.labels);
}

std::vector<int> search_all(const Draws& draws, Loss loss, Runtime& runtime) {
  const int limit = cluster_limit(draws);
  const int items = std::min(
      draws.items(), std::max(sample_items, sample_items_per_cluster * draws.largest_draw()));
  std::vector<int> sampled(items);
  for (int i = 0; i < items; ++i) sampled[i] = evenly_spaced(i, items, draws.items());
  const Draws sample(draws, sampled, affordable_draws(draws, sample_draws, sample_entries));
  const int starts = count_starts(items);
  std::vector<Candidate> candidates(starts);
  for (int start = 0; start < starts; ++start) {
    candidates[start].labels = starting_labels(sample, start, starts);
  }

  std::uint64_t seed = 0;
  const auto improve = [&](const Draws& on, double work) {
    const bool alone = candidates.size() == 1;
    const auto run = [&](std::size_t index, int /*worker*/) {
      Search search(on, {loss, limit, seed + index, alone}, runtime);
      search.start_from(candidates[index].labels);
      search.perturb_until_converged(work);
      candidates[index] = search.result();
    };
    if (alone) {
      run(0, 0);
    } else {
      runtime.parallel_for(candidates.size(), run);
    }
    seed += candidates.size();
  };
  improve(sample, 0);
  const auto like_first = [&](const Candidate& other) {
    return same_loss(other, candidates.front());
  };
  const bool smooth = std::all_of(candidates.begin(), candidates.end(), like_first);
  const double work = (smooth ? smooth_perturbation_passes : perturbation_passes) *
                      std::min(sample.items(), sample_items) * sample.draws();
  shortlist(candidates, finalists);
  improve(sample, work);

  shortlist(candidates, is_dear(draws) ? 1 : finalists);
  for (Candidate& candidate : candidates) {
    std::vector<int> labels(draws.items(), nowhere);
    for (int i = 0; i < items; ++i) labels[sampled[i]] = candidate.labels[i];
    candidate.labels = std::move(labels);
  }
  improve(draws, 2 * work);
  shortlist(candidates, 1);
  return candidates.front().labels;
}

}  // namespace

std::vector<int> number_by_size(const std::vector<int>& labels) {
  std::vector<int> sizes(*std::max_element(labels.begin(), labels.end()) + 1);
  for (const int label : labels) ++sizes[label];
  std::vector<int> order = input_order(static_cast<int>(sizes.size()));
  std::stable_sort(order.begin(), order.end(), [&](int a, int b) { return sizes[a] > sizes[b]; });
  std::vector<int> number(sizes.size());
  for (std::size_t rank = 0; rank < order.size(); ++rank) {
    number[order[rank]] = static_cast<int>(rank);
  }
  std::vector<int> numbered(labels.size());
  for (std::size_t item = 0; item < labels.size(); ++item) numbered[item] = number[labels[item]];
  return numbered;
}

void validate_cluster_count(const Draws& draws) {
  if (draws.largest_draw() > max_searched_clusters) {
    throw std::length_error("a draw has more than 2,000 clusters");
  }
}

std::vector<int> estimate_partition(const Draws& draws, Loss loss, Runtime& runtime) {
  validate_cluster_count(draws);
  const int requested = std::max(sample_draws, max_searched_labels / draws.items());
  const int used = affordable_draws(draws, requested, max_entries);
  return used == draws.draws()
             ? search_all(draws, loss, runtime)
             : search_all(Draws(draws, input_order(draws.items()), used), loss, runtime);
}

}  // namespace vstmix::summary
