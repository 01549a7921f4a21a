#include "summary/modularity.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "summary/estimate.h"
#include "support/evenly_spaced.h"

namespace vstmix::summary {
namespace {

// More draws would cost time and hardly change a sum over many pairs.
constexpr int max_draws = 256;
// Many items take fewer draws, down to this many, so that their product stays under the budget.
constexpr int min_draws = 128;
constexpr int label_budget = 250000;
// Parts of a community stay apart if the mean p between them is below this.
constexpr double max_split_probability = 0.18;
// Communities merge if that between them exceeds this times the geometric mean of those within.
constexpr double min_merge_ratio = 0.55;
// If the draws keep them apart, they merge only if p is nearly the same for all their pairs.
constexpr double min_homogeneous_ratio = 0.85;
// Items times draws, over all starts. Large problems have one start, and small ones the maximum.
constexpr double start_budget = 5e5;
constexpr int max_starts = 6;
constexpr int max_sweeps = 20;
// Sweeps end when fewer than this fraction of the items move.
constexpr double min_moved_fraction = 1e-3;
// Relative to the number of draws, a smaller gain is rounding error.
constexpr double gain_tolerance = 1e-9;
// A finer start would cost more for each item than it gains.
constexpr int max_refined_communities = 500;
// One more than a draw may have, so that an item can always be alone.
constexpr int max_communities = max_searched_clusters + 1;

// Numbers the labels that are used from zero, in order of appearance, and returns their count.
int renumber(std::vector<int>& labels) {
  std::vector<int> numbers(*std::max_element(labels.begin(), labels.end()) + 1, -1);
  int count = 0;
  for (int& label : labels) {
    if (numbers[label] < 0) numbers[label] = count++;
    label = numbers[label];
  }
  return count;
}

// How many items of each community every drawn cluster holds.
class ContingencyTable {
 public:
  struct Cell {
    int community;
    int count;
  };

  ContingencyTable(const Draws& draws, const std::vector<int>& labels)
      : draws_(draws), rows_(draws.drawn_clusters()) {
    for (int item = 0; item < draws.items(); ++item) add_item(item, labels[item], 1);
  }

  const std::vector<std::vector<Cell>>& rows() const { return rows_; }

  void add_item(int item, int community, int change) {
    draws_.visit_drawn(item, [&](int drawn) {
      std::vector<Cell>& row = rows_[drawn];
      const auto cell = std::find_if(
          row.begin(), row.end(), [&](const Cell& other) { return other.community == community; });
      if (cell == row.end()) {
        row.push_back({community, change});
      } else if ((cell->count += change) == 0) {
        *cell = row.back();
        row.pop_back();
      }
    });
  }

  // Adds, for each community, the draws and items in which it shares a cluster with `item`.
  void add_links(int item, std::int64_t* links) const {
    draws_.visit_drawn(item, [&](int drawn) {
      for (const Cell& cell : rows_[drawn]) links[cell.community] += cell.count;
    });
  }

 private:
  const Draws& draws_;
  std::vector<std::vector<Cell>> rows_;
};

// Communities as the nodes of a graph, for agglomeration.
class CommunityGraph {
 public:
  CommunityGraph(const Draws& draws, std::vector<int> labels)
      : labels_(std::move(labels)),
        count_(renumber(labels_)),
        sizes_(count_),
        degrees_(count_),
        links_(static_cast<std::size_t>(count_) * count_) {
    for (const int label : labels_) sizes_[label] += 1;
    const ContingencyTable table(draws, labels_);
    for (const auto& row : table.rows()) {
      for (const auto& a : row) {
        for (const auto& b : row) get_link(a.community, b.community) += 1.0 * a.count * b.count;
      }
    }
    for (double& link : links_) link /= draws.draws();
    for (int a = 0; a < count_; ++a) {
      get_link(a, a) -= sizes_[a];
      for (int b = 0; b < count_; ++b) degrees_[a] += get_link(a, b);
      total_ += degrees_[a];
    }
  }

  int count() const { return count_; }
  const std::vector<int>& labels() const { return labels_; }
  double get_size(int a) const { return sizes_[a]; }

  // The mean p over the pairs of different items. That within a lone item is one.
  double compute_mean(int a, int b) {
    const double pairs = sizes_[a] * (sizes_[b] - (a == b ? 1 : 0));
    return pairs > 0 ? get_link(a, b) / pairs : 1;
  }
  // The sum of p over the pairs, less its expectation from the degrees.
  double compute_excess(int a, int b) {
    return get_link(a, b) - (total_ > 0 ? degrees_[a] * degrees_[b] / total_ : 0);
  }

  // Merges the pair with the highest positive score(a, b) until there is none, and renumbers the
  // labels. The graph itself is spent afterwards. Returns whether any pair was merged.
  template <class Score>
  bool merge_greedily(const Score& score) {
    std::vector<int> active(count_), parents(count_);
    std::iota(active.begin(), active.end(), 0);
    std::iota(parents.begin(), parents.end(), 0);
    std::vector<std::pair<double, int>> best(count_);
    const auto find_partner = [&](int a) {
      best[a] = {0, -1};
      for (const int b : active) {
        if (b != a && get_link(a, b) > 0) best[a] = std::max(best[a], {score(a, b), b});
      }
    };
    for (const int a : active) find_partner(a);
    while (true) {
      const int kept = *std::max_element(active.begin(), active.end(), [&](int a, int b) {
        return best[a].first < best[b].first;
      });
      if (!(best[kept].first > 0)) break;
      const int closed = best[kept].second;
      merge_pair(kept, closed);
      active.erase(std::find(active.begin(), active.end(), closed));
      std::replace(parents.begin(), parents.end(), closed, kept);
      for (const int a : active) {
        if (a == kept || best[a].second == kept || best[a].second == closed) {
          find_partner(a);
        } else if (get_link(a, kept) > 0) {
          best[a] = std::max(best[a], {score(a, kept), kept});
        }
      }
    }
    for (int& label : labels_) label = parents[label];
    return renumber(labels_) < count_;
  }

 private:
  double& get_link(int a, int b) { return links_[static_cast<std::size_t>(a) * count_ + b]; }

  void merge_pair(int kept, int closed) {
    for (int b = 0; b < count_; ++b) get_link(kept, b) += get_link(closed, b);
    for (int a = 0; a < count_; ++a) get_link(a, kept) += get_link(a, closed);
    sizes_[kept] += sizes_[closed];
    degrees_[kept] += degrees_[closed];
  }

  std::vector<int> labels_;
  int count_;
  std::vector<double> sizes_, degrees_;
  std::vector<double> links_;  // the sum of p over ordered pairs of different items
  double total_ = 0;
};

// Moves each item in turn to the community, or the empty one, where modularity is highest.
void move_items(const Draws& draws, std::vector<int>& labels, Runtime& runtime) {
  const int count = std::min(renumber(labels) + 1, max_communities);
  for (int& label : labels) label = std::min(label, count - 1);
  ContingencyTable table(draws, labels);
  std::vector<int> drawn_sizes;
  for (const auto& row : table.rows()) {
    drawn_sizes.push_back(std::accumulate(
        row.begin(), row.end(), -1, [](int sum, const auto& cell) { return sum + cell.count; }));
  }
  std::vector<double> degrees(draws.items()), totals(count);
  for (int item = 0; item < draws.items(); ++item) {
    draws.visit_drawn(item, [&](int drawn) { degrees[item] += drawn_sizes[drawn]; });
    totals[labels[item]] += degrees[item];
  }
  const double total = std::max(std::accumulate(totals.begin(), totals.end(), 0.0), 1.0);
  std::vector<std::int64_t> links(count);
  for (int sweep = 0; sweep < max_sweeps; ++sweep) {
    int moved_count = 0;
    for (int item = 0; item < draws.items(); ++item) {
      if (item % 1024 == 0) runtime.check_interrupt();
      const int from = labels[item];
      std::fill(links.begin(), links.end(), 0);
      table.add_links(item, links.data());
      links[from] -= draws.draws();
      totals[from] -= degrees[item];
      const auto compute_gain = [&](int k) {
        return static_cast<double>(links[k]) - degrees[item] * totals[k] / total;
      };
      int to = from;
      double best_gain = compute_gain(from) + gain_tolerance * draws.draws();
      for (int k = 0; k < count; ++k) {
        if (compute_gain(k) > best_gain) best_gain = compute_gain(to = k);
      }
      totals[to] += degrees[item];
      if (to == from) continue;
      table.add_item(item, from, -1);
      table.add_item(item, labels[item] = to, 1);
      ++moved_count;
    }
    if (moved_count <= min_moved_fraction * draws.items()) break;
  }
}

// Alternates single moves and merges, as the Louvain method does, from the common refinement of two
// draws. Of several such starts, the best result is kept.
std::vector<int> maximize_modularity(const Draws& draws, Runtime& runtime) {
  const int start_count =
      std::clamp(static_cast<int>(start_budget / draws.items() / draws.draws()), 1, max_starts);
  std::vector<std::pair<double, std::vector<int>>> results(start_count);
  for (int start = 0; start < start_count; ++start) {
    auto& [modularity, labels] = results[start];
    const auto first = static_cast<int>(evenly_spaced(start, start_count, draws.draws()));
    const int second = (first + draws.draws() / 2) % draws.draws();
    labels = draws.partition(first);
    std::vector<int> refined = draws.partition(second);
    for (int item = 0; item < draws.items(); ++item)
      refined[item] += labels[item] * draws.clusters(second);
    if (renumber(refined) < max_refined_communities) labels = refined;
    while (true) {
      move_items(draws, labels, runtime);
      CommunityGraph graph(draws, labels);
      modularity = 0;
      for (int a = 0; a < graph.count(); ++a) modularity += graph.compute_excess(a, a);
      const bool has_merged =
          graph.merge_greedily([&](int a, int b) { return graph.compute_excess(a, b); });
      labels = graph.labels();
      if (!has_merged) break;
    }
  }
  return std::max_element(results.begin(), results.end())->second;
}

// Gives the parts of `members` new labels from `label_count` on.
void split_community(const Draws& draws, const std::vector<int>& members, std::vector<int>& labels,
                     int& label_count, bool is_root, Runtime& runtime) {
  const Draws subset(draws, members, draws.draws());
  CommunityGraph graph(subset, maximize_modularity(subset, runtime));
  if (!is_root) {
    graph.merge_greedily(
        [&](int a, int b) { return graph.compute_mean(a, b) - max_split_probability; });
  }
  std::vector<std::vector<int>> parts(
      *std::max_element(graph.labels().begin(), graph.labels().end()) + 1);
  if (parts.size() == 1 && !is_root) return;
  for (std::size_t k = 0; k < members.size(); ++k) parts[graph.labels()[k]].push_back(members[k]);
  for (const std::vector<int>& part : parts) {
    for (const int item : part) labels[item] = label_count;
    ++label_count;
    if (part.size() > 1 && label_count < max_communities)
      split_community(draws, part, labels, label_count, false, runtime);
  }
}

}  // namespace

std::vector<int> find_communities(const Draws& all_draws, Runtime& runtime) {
  validate_cluster_count(all_draws);
  const std::vector<int> items = input_order(all_draws.items());
  const Draws draws(all_draws, items,
                    std::min(all_draws.draws(),
                             std::clamp(label_budget / all_draws.items(), min_draws, max_draws)));
  std::vector<int> labels(items.size());
  int label_count = 0;
  split_community(draws, items, labels, label_count, true, runtime);
  CommunityGraph graph(draws, labels);
  graph.merge_greedily([&](int a, int b) {
    const double between = graph.compute_mean(a, b);
    const double within = std::sqrt(graph.compute_mean(a, a) * graph.compute_mean(b, b));
    return between / (within + 1e-300) -
           (between > max_split_probability ? min_merge_ratio : min_homogeneous_ratio);
  });
  return graph.labels();
}

}  // namespace vstmix::summary
