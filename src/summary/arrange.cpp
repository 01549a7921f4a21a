#include "summary/arrange.h"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <numeric>
#include <utility>

#include "summary/draws.h"

namespace vstmix::summary {
namespace {

constexpr int none = -1;
// Heights this close differ only by the order in which their sums were taken.
constexpr double relative_rounding = 1e-12;
constexpr double absolute_rounding = 1e-15;
// Any wide direction gives a good cut, so the principal axis need not be exact.
constexpr int power_steps = 5;

// Numbers the runs of merges at one height, and gives each run exactly one height.
std::vector<int> level_runs(std::vector<Merge>& merges) {
  std::vector<int> runs(merges.size());
  for (std::size_t m = 1; m < merges.size(); ++m) {
    const double before = merges[m - 1].height;
    const bool tied = std::abs(merges[m].height - before) <=
                      relative_rounding * std::abs(before) + absolute_rounding;
    if (tied) merges[m].height = before;
    runs[m] = runs[m - 1] + (tied ? 0 : 1);
  }
  return runs;
}

// A tree under construction, with the centre of each node.
class Arranger {
 public:
  Arranger(int items, const MatrixView& points)
      : items_(items),
        dimensions_(static_cast<int>(points.rows)),
        sizes_(items, 1),
        centres_(points.column(0), points.column(items)) {
    centres_.reserve(2 * centres_.size());
  }

  // Joins the nodes by a balanced tree of merges at one height, and returns its root.
  int join_all(std::vector<int>& nodes, double height, int run) {
    // Runs of nodes still to cut. An empty run stands for the merge of the last two results.
    std::vector<std::pair<int, int>> pending{{0, static_cast<int>(nodes.size())}};
    std::vector<int> results;
    while (!pending.empty()) {
      const auto [begin, end] = pending.back();
      pending.pop_back();
      if (begin == end) {
        const int right = results.back();
        results.pop_back();
        results.back() = add_merge({results.back(), right, height}, run);
      } else if (end - begin == 1) {
        results.push_back(nodes[begin]);
      } else {
        const int middle = begin + cut(nodes.data() + begin, end - begin);
        pending.insert(pending.end(), {{0, 0}, {middle, end}, {begin, middle}});
      }
    }
    return results.back();
  }

  ArrangedTree finish() {
    std::vector<int> leaves = orient();
    // Among equal heights the largest merge comes last, so that cutting the tree splits it first.
    std::vector<int> order = input_order(items_ - 1);
    std::stable_sort(order.begin(), order.end(), [&](int a, int b) {
      return std::pair(runs_[a], sizes_[items_ + a]) < std::pair(runs_[b], sizes_[items_ + b]);
    });
    return {reorder_merges(merges_, order, items_), std::move(leaves)};
  }

 private:
  const double* centre(int node) const {
    return centres_.data() + static_cast<std::size_t>(node) * dimensions_;
  }
  double distance(int a, int b) const {
    return b == none ? 0 : std::sqrt(squared_distance(centre(a), centre(b), dimensions_));
  }

  int add_merge(const Merge& merge, int run) {
    merges_.push_back(merge);
    runs_.push_back(run);
    sizes_.push_back(sizes_[merge.left] + sizes_[merge.right]);
    const double weight = static_cast<double>(sizes_[merge.right]) / sizes_.back();
    for (int d = 0; d < dimensions_; ++d) {
      const double left = centre(merge.left)[d];
      centres_.push_back(left + weight * (centre(merge.right)[d] - left));
    }
    return static_cast<int>(sizes_.size()) - 1;
  }

  // Each node's coordinate along their first principal axis, by power iteration from the furthest.
  std::vector<double> principal_scores(const int* nodes, int count) const {
    std::vector<double> mean(dimensions_);
    for (int i = 0; i < count; ++i) {
      for (int d = 0; d < dimensions_; ++d) mean[d] += centre(nodes[i])[d] - centre(nodes[0])[d];
    }
    for (int d = 0; d < dimensions_; ++d) mean[d] = centre(nodes[0])[d] + mean[d] / count;
    std::vector<double> scores(count);
    for (int i = 0; i < count; ++i) {
      scores[i] = squared_distance(centre(nodes[i]), mean.data(), dimensions_);
    }
    const auto furthest = std::max_element(scores.begin(), scores.end()) - scores.begin();
    std::fill(scores.begin(), scores.end(), 0);
    scores[furthest] = 1;
    std::vector<double> axis(dimensions_);
    for (int step = 0; step < power_steps; ++step) {
      std::fill(axis.begin(), axis.end(), 0);
      for (int i = 0; i < count; ++i) {
        const double* point = centre(nodes[i]);
        for (int d = 0; d < dimensions_; ++d) axis[d] += scores[i] * (point[d] - mean[d]);
      }
      const double length =
          std::sqrt(std::inner_product(axis.begin(), axis.end(), axis.begin(), 0.0));
      for (int i = 0; i < count; ++i) {
        const double* point = centre(nodes[i]);
        double score = 0;
        for (int d = 0; d < dimensions_; ++d) score += axis[d] * (point[d] - mean[d]);
        scores[i] = length > 0 ? score / length : 0;
      }
    }
    return scores;
  }

  // Sorts the nodes, and returns the cut within their middle third that separates them best.
  int cut(int* nodes, int count) const {
    if (count == 2) return 1;
    const std::vector<double> scores = principal_scores(nodes, count);
    std::vector<std::pair<double, int>> ranked(count);
    for (int i = 0; i < count; ++i) ranked[i] = {scores[i], nodes[i]};
    std::sort(ranked.begin(), ranked.end());
    for (int i = 0; i < count; ++i) nodes[i] = ranked[i].second;

    int best = count / 2;
    double widest = 0;
    double sum = 0;
    for (int left = 1; left < count; ++left) {
      sum += ranked[left - 1].first;
      const double between = sum * sum / left / (count - left);
      if (std::min(left, count - left) >= (count + 2) / 3 && between > widest) {
        widest = between;
        best = left;
      }
    }
    return best;
  }

  // From the root down, turns each merge so that its children face the most similar branches.
  std::vector<int> orient() {
    struct Slot {
      int node;
      int before;
      int after;
    };
    std::vector<int> leaves;
    std::vector<Slot> pending{{2 * items_ - 2, none, none}};
    while (!pending.empty()) {
      const Slot slot = pending.back();
      pending.pop_back();
      if (slot.node < items_) {
        leaves.push_back(slot.node);
        continue;
      }
      auto& [left, right, height] = merges_[slot.node - items_];
      const double straight = distance(left, slot.before) + distance(right, slot.after);
      const double turned = distance(right, slot.before) + distance(left, slot.after);
      const bool ascending = !std::lexicographical_compare(
          centre(right), centre(right) + dimensions_, centre(left), centre(left) + dimensions_);
      if (turned < straight || (turned == straight && !ascending)) std::swap(left, right);
      pending.insert(pending.end(), {{right, left, slot.after}, {left, slot.before, right}});
    }
    return leaves;
  }

  int items_;
  int dimensions_;
  std::vector<Merge> merges_;
  std::vector<int> runs_, sizes_;
  std::vector<double> centres_;
};

}  // namespace

ArrangedTree arrange_tree(std::vector<Merge> merges, const MatrixView& points) {
  const int items = static_cast<int>(merges.size()) + 1;
  const std::vector<int> runs = level_runs(merges);
  std::vector<bool> tied(merges.size() + items);
  for (const Merge& merge : merges) {
    for (const int node : {merge.left, merge.right}) {
      tied[node] = node >= items && merges[node - items].height == merge.height;
    }
  }

  Arranger arranger(items, points);
  std::vector<int> rebuilt = input_order(2 * items - 1);
  std::vector<int> branches;
  std::vector<int> pending;
  for (int m = 0; m < items - 1; ++m) {
    if (tied[items + m]) continue;
    branches.clear();
    pending = {merges[m].left, merges[m].right};
    while (!pending.empty()) {
      const int node = pending.back();
      pending.pop_back();
      if (tied[node]) {
        pending.insert(pending.end(), {merges[node - items].left, merges[node - items].right});
      } else {
        branches.push_back(rebuilt[node]);
      }
    }
    std::sort(branches.begin(), branches.end());
    rebuilt[items + m] = arranger.join_all(branches, merges[m].height, runs[m]);
  }
  return arranger.finish();
}

}  // namespace vstmix::summary
