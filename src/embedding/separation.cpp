#include "embedding/separation.h"

#include <algorithm>
#include <array>
#include <boost/pending/disjoint_sets.hpp>
#include <cmath>
#include <limits>
#include <numeric>
#include <stdexcept>

#include "support/evenly_spaced.h"
#include "support/share_work.h"

namespace vstmix::embedding {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();
// Up to the sum of these, every item is an anchor. Of more, the first number is evenly spaced, and
// the second are the items furthest from those, among which any rare class is.
constexpr std::size_t uniform_anchor_count = 2000;
constexpr std::size_t distant_anchor_count = 1000;
constexpr int min_set_size = 3;
constexpr double min_edge_ratio = 1.5;
// In many dimensions all distances are alike, and a smaller ratio is as telling. Neighbours are
// sqrt(2 d) standard deviations apart, and an edge between sets must add this many at a right
// angle.
constexpr double min_added_deviations = 5;
// The expected number of false cuts, for each cut that is made.
constexpr double false_discovery_rate = 1e-3;
// An item belongs to its nearest anchor's set if all other sets are this many times as far.
constexpr double min_assignment_ratio = 1.25;

// Points with each coordinate adjacent, and padded to whole packs by points at infinity.
class PointSet {
 public:
  PointSet(const MatrixView& points, const std::vector<int>& rows)
      : dim_(points.columns),
        padded_count_((rows.size() + tile - 1) / tile * tile),
        values_(padded_count_ * dim_, infinity) {
    for (std::size_t a = 0; a < dim_; ++a) {
      for (std::size_t k = 0; k < rows.size(); ++k)
        values_[a * padded_count_ + k] = points(rows[k], a);
    }
  }

  std::size_t get_padded_count() const { return padded_count_; }

  // Writes the squared distances from one row of `points`, and returns the smallest.
  double compute_distances(const MatrixView& points, std::size_t row, double* distances,
                           simd::InstructionSet instruction_set) const {
    return simd::dispatch(instruction_set, [&](auto width) VSTMIX_KERNEL {
      using P = simd::Pack<double, width.bytes>;
      P smallest(infinity);
      for (std::size_t k = 0; k < padded_count_; k += tile_packs * P::lanes) {
        P sums[tile_packs]{P(0.0), P(0.0), P(0.0), P(0.0)};  // NOLINT(modernize-avoid-c-arrays)
        for (std::size_t a = 0; a < dim_; ++a) {
          const P coordinate(points(row, a));
#pragma GCC unroll 4
          for (std::size_t p = 0; p < tile_packs; ++p) {
            const P difference =
                P::load(&values_[a * padded_count_ + k + p * P::lanes]) - coordinate;
            sums[p] += difference * difference;
          }
        }
#pragma GCC unroll 4
        for (std::size_t p = 0; p < tile_packs; ++p) {
          sums[p].store(distances + k + p * P::lanes);
          smallest = min(smallest, sums[p]);
        }
      }
      double result = smallest[0];
      for (int lane = 1; lane < P::lanes; ++lane) result = std::min(result, smallest[lane]);
      return result;
    });
  }

 private:
  static constexpr std::size_t tile_packs = 4;
  static constexpr std::size_t tile = tile_packs * simd::widest_bytes / sizeof(double);

  std::size_t dim_;
  std::size_t padded_count_;
  std::vector<double> values_;
};

// Calls use(k, distances, smallest) on threads, with the squared distances from each of `rows`.
template <class Use>
void visit_distances(const MatrixView& points, const std::vector<int>& rows,
                     const PointSet& anchors, Runtime& runtime, const Use& use) {
  share_items(runtime, static_cast<int>(rows.size()), [&](int k) {
    std::array<double, uniform_anchor_count + 2 * distant_anchor_count> distances;
    use(k, distances.data(),
        anchors.compute_distances(points, rows[k], distances.data(), runtime.instruction_set()));
  });
}

std::vector<int> choose_anchors(const MatrixView& points, std::vector<int> candidates,
                                Runtime& runtime) {
  if (candidates.size() <= uniform_anchor_count + distant_anchor_count) return candidates;
  // This order does not depend on that of the input.
  std::sort(candidates.begin(), candidates.end(),
            [&](int a, int b) { return points(a, 0) < points(b, 0); });
  std::vector<int> anchors(uniform_anchor_count);
  for (std::size_t k = 0; k < anchors.size(); ++k) {
    anchors[k] = candidates[evenly_spaced(k, anchors.size(), candidates.size())];
  }
  std::sort(candidates.begin(), candidates.end());
  std::vector<std::pair<double, int>> ranked(candidates.size());
  visit_distances(points, candidates, PointSet(points, anchors), runtime,
                  [&](int k, const double*, double smallest) {
                    ranked[k] = {-smallest, candidates[k]};
                  });
  std::partial_sort(ranked.begin(), ranked.begin() + distant_anchor_count, ranked.end());
  for (std::size_t k = 0; k < distant_anchor_count; ++k) anchors.push_back(ranked[k].second);
  return anchors;
}

struct Edge {
  double length = infinity;
  int from = 0;
  int to = 0;
};

// Prim's algorithm. The edges are returned by increasing length.
std::vector<Edge> compute_spanning_tree(const MatrixView& points, const std::vector<int>& anchors,
                                        Runtime& runtime) {
  const PointSet set(points, anchors);
  std::vector<double> distances(set.get_padded_count());
  std::vector<Edge> edges(anchors.size() - 1);
  for (std::size_t k = 0; k < edges.size(); ++k) edges[k].to = static_cast<int>(k) + 1;
  int newest = 0;
  for (auto open = edges.begin(); open != edges.end(); ++open) {
    set.compute_distances(points, anchors[newest], distances.data(), runtime.instruction_set());
    auto shortest = open;
    for (auto edge = open; edge != edges.end(); ++edge) {
      if (distances[edge->to] < edge->length) *edge = {distances[edge->to], newest, edge->to};
      if (edge->length < shortest->length) shortest = edge;
    }
    std::iter_swap(open, shortest);
    newest = open->to;
    open->length = std::sqrt(open->length);
  }
  std::sort(edges.begin(), edges.end(),
            [](const Edge& a, const Edge& b) { return a.length < b.length; });
  return edges;
}

// The participation ratio of the coordinates' variances, since a coordinate of little variance adds
// little room between points.
double estimate_dimension(const MatrixView& points, const std::vector<int>& rows) {
  double total = 0;
  double squares = 0;
  for (std::size_t a = 0; a < points.columns; ++a) {
    double mean = 0;
    double variance = 0;
    for (const int row : rows) mean += points(row, a) / static_cast<double>(rows.size());
    for (const int row : rows) variance += std::pow(points(row, a) - mean, 2);
    total += variance;
    squares += variance * variance;
  }
  return total * total / squares;
}

// Kruskal's algorithm with cuts. Returns each anchor's set.
std::vector<int> cut_spanning_tree(const std::vector<Edge>& edges, double dimension,
                                   double false_cuts) {
  const std::size_t count = edges.size() + 1;
  const double min_ratio = std::min(
      min_edge_ratio, std::sqrt(1 + min_added_deviations * min_added_deviations / (2 * dimension)));
  const auto is_separating = [&](double ratio, int size) {
    if (!(ratio >= min_ratio)) return false;
    const double volume_ratio = std::pow(ratio, dimension);
    double probability = 1;
    for (int k = 1; k < size; ++k) probability *= k / (k + volume_ratio);
    return probability * static_cast<double>(count) < false_cuts;
  };
  struct Set {
    int size = 1;
    double longest_edge = 0;
    std::vector<int> members;  // that are constrained
  };
  std::vector<Set> sets(count);
  for (std::size_t k = 0; k < count; ++k)
    sets[k] = {1, edges[edges.size() / 2].length, {static_cast<int>(k)}};
  boost::disjoint_sets_with_storage<> roots(count);
  for (const Edge& edge : edges) {
    Set* larger = &sets[roots.find_set(edge.from)];
    Set* smaller = &sets[roots.find_set(edge.to)];
    if (larger->size < smaller->size) std::swap(larger, smaller);
    if (smaller->size >= min_set_size &&
        is_separating(edge.length / std::min(larger->longest_edge, smaller->longest_edge),
                      smaller->size)) {
      continue;
    }
    Set joined = std::move(*larger);
    // An outlier is attached without constraint, and so does not lengthen the edges of its set.
    if (joined.size < min_set_size || smaller->size >= min_set_size ||
        !is_separating(edge.length / joined.longest_edge, min_set_size)) {
      joined.size += smaller->size;
      joined.longest_edge = std::max(joined.longest_edge, edge.length);
      joined.members.insert(joined.members.end(), smaller->members.begin(), smaller->members.end());
    }
    roots.union_set(edge.from, edge.to);
    sets[roots.find_set(edge.from)] = std::move(joined);
  }
  std::vector<int> numbers(count), labels(count);
  int set_count = 0;
  for (std::size_t k = 0; k < count; ++k) {
    int& number = numbers[roots.find_set(k)];
    if (number == 0) number = ++set_count;
    labels[k] = -number;
  }
  for (std::size_t root = 0; root < count; ++root) {
    if (numbers[root] == 0) continue;
    for (const int member : sets[root].members) labels[member] = numbers[root];
  }
  return labels;
}

std::vector<int> assign_to_anchors(const MatrixView& points, const std::vector<int>& rows,
                                   const PointSet& anchors, const std::vector<int>& anchor_sets,
                                   Runtime& runtime) {
  std::vector<int> sets(rows.size());
  visit_distances(points, rows, anchors, runtime,
                  [&](int k, const double* distances, double smallest) {
                    const double limit = min_assignment_ratio * min_assignment_ratio * smallest;
                    int near_set = 0;
                    bool is_ambiguous = false;
                    sets[k] = anchor_sets[0];
                    for (std::size_t a = 0; a < anchor_sets.size(); ++a) {
                      if (distances[a] > limit) continue;
                      if (distances[a] == smallest) sets[k] = anchor_sets[a];
                      is_ambiguous |= near_set != 0 && near_set != std::abs(anchor_sets[a]);
                      near_set = std::abs(anchor_sets[a]);
                    }
                    if (is_ambiguous) sets[k] = -std::abs(sets[k]);
                  });
  return sets;
}

std::vector<int> list_rows(const MatrixView& points) {
  std::vector<int> rows(points.rows);
  std::iota(rows.begin(), rows.end(), 0);
  return rows;
}

}  // namespace

Separation separate_sets(const MatrixView& points, const std::vector<int>& candidates,
                         Runtime& runtime) {
  if (candidates.size() < std::size_t{2} * min_set_size) return {};
  const std::vector<int> anchors = choose_anchors(points, candidates, runtime);
  const std::vector<Edge> edges = compute_spanning_tree(points, anchors, runtime);
  const double dimension = estimate_dimension(points, anchors);
  std::vector<int> anchor_sets = cut_spanning_tree(edges, dimension, false_discovery_rate);
  const int cut_count = *std::max_element(anchor_sets.begin(), anchor_sets.end()) - 1;
  if (cut_count < 1) return {};
  anchor_sets = cut_spanning_tree(edges, dimension, false_discovery_rate * cut_count);
  return {anchors, anchor_sets,
          assign_to_anchors(points, list_rows(points), PointSet(points, anchors), anchor_sets,
                            runtime)};
}

std::vector<int> assign_sets(const MatrixView& points, const MatrixView& anchors,
                             const std::vector<int>& anchor_sets, Runtime& runtime) {
  if (anchors.rows != anchor_sets.size() ||
      anchors.rows > uniform_anchor_count + distant_anchor_count) {
    throw std::invalid_argument("Its part \"separation\" is invalid.");
  }
  return assign_to_anchors(points, list_rows(points), PointSet(anchors, list_rows(anchors)),
                           anchor_sets, runtime);
}

}  // namespace vstmix::embedding
