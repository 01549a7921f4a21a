#include "summary/blocks.h"

#include <algorithm>
#include <utility>

#include "summary/overlaps.h"

namespace vstmix::summary {
namespace {

int widest_coordinate(const MatrixView& points, const int* first, const int* last) {
  std::vector<double> sums(points.rows), squares(points.rows);
  for (const int* item = first; item < last; ++item) {
    for (std::size_t d = 0; d < points.rows; ++d) {
      const double x = points.column(*item)[d] - points.column(*first)[d];
      sums[d] += x;
      squares[d] += x * x;
    }
  }
  for (std::size_t d = 0; d < points.rows; ++d) {
    squares[d] -= sums[d] * sums[d] / static_cast<double>(last - first);
  }
  return static_cast<int>(std::max_element(squares.begin(), squares.end()) - squares.begin());
}

// The fraction of a group's items that are in one drawn cluster.
struct GroupFraction {
  int group;
  double fraction;
};

struct Extent {
  std::vector<double> centre;
  double total_variance = 0;  // the mean squared distance of the items from their centre
};

Extent measure_extent(const MatrixView& points, const std::vector<int>& items) {
  const auto size = static_cast<double>(items.size());
  Extent extent{std::vector<double>(points.rows)};
  for (const int item : items) {
    for (std::size_t d = 0; d < points.rows; ++d) extent.centre[d] += points.column(item)[d] / size;
  }
  for (const int item : items) {
    extent.total_variance +=
        squared_distance(points.column(item), extent.centre.data(), points.rows) / size;
  }
  return extent;
}

}  // namespace

std::vector<int> spatial_blocks(const MatrixView& points, int size) {
  const int items = static_cast<int>(points.columns);
  std::vector<int> order = input_order(items);
  std::vector<int> blocks(items);
  std::vector<std::pair<int*, int*>> open{{order.data(), order.data() + items}};
  for (int block = 0; !open.empty();) {
    const auto [first, last] = open.back();
    open.pop_back();
    if (last - first <= size) {
      for (const int* item = first; item < last; ++item) blocks[*item] = block;
      ++block;
      continue;
    }
    const int d = widest_coordinate(points, first, last);
    int* middle = first + (last - first) / 2;
    std::nth_element(first, middle, last, [&](int a, int b) {
      return std::pair(points.column(a)[d], a) < std::pair(points.column(b)[d], b);
    });
    open.insert(open.end(), {{middle, last}, {first, middle}});
  }
  return blocks;
}

void group_dissimilarities(const Draws& draws, const MatrixView& points,
                           const std::vector<int>& groups, double* result, Runtime& runtime) {
  const std::vector<Cluster> clusters = count_overlaps(draws, groups, runtime).clusters;
  const std::size_t count = clusters.size();
  std::vector<Extent> all;
  all.reserve(count);
  for (const Cluster& group : clusters) all.push_back(measure_extent(points, group.members));
  // Each drawn cluster's groups, last first.
  std::vector<std::vector<GroupFraction>> fractions(draws.drawn_clusters());
  for (int g = static_cast<int>(count) - 1; g >= 0; --g) {
    const double size = clusters[g].size();
    for (const auto [drawn, items] : clusters[g].overlaps)
      fractions[drawn].push_back({g, items / size});
  }
  runtime.parallel_for(count, [&](std::size_t g, int /*worker*/) {
    std::vector<double> together(count);
    for (const auto [drawn, items] : clusters[g].overlaps) {
      const double group_fraction = static_cast<double>(items) / clusters[g].size();
      for (const GroupFraction& other : fractions[drawn]) {
        if (other.group <= static_cast<int>(g)) break;
        together[other.group] += group_fraction * other.fraction;
      }
    }
    double* row = result + g * (2 * count - g - 1) / 2;
    for (std::size_t h = g + 1; h < count; ++h) {
      const double apart =
          squared_distance(all[g].centre.data(), all[h].centre.data(), points.rows);
      *row++ = std::max(1 - together[h] / draws.draws(), 0.0) +
               (apart + all[g].total_variance + all[h].total_variance) / 2;
    }
  });
}

}  // namespace vstmix::summary
