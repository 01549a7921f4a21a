#include "summary/density_minima.h"

#include <Eigen/Cholesky>
#include <algorithm>
#include <array>
#include <boost/math/distributions/binomial.hpp>
#include <cmath>

namespace vstmix::summary {
namespace {

using Eigen::MatrixXd;
using Eigen::VectorXd;

// Each discriminant then sees nine tenths of the items.
constexpr int folds = 10;
// In standard deviations from a cluster's median: its core, and where a tested interval may begin.
constexpr double core_radius = 1.5;
constexpr std::array<double, 5> interval_starts{1, 1.5, 2, 3, 4};
// The smaller cluster could have been cut off at any of its items, so this is shared among them.
constexpr double significance = 0.05;
// With many items any dip is significant. Two Gaussians reach this depth four deviations apart.
constexpr double max_density_ratio = 0.5;
// In standard deviations, so that it is wider than the core of either cluster.
constexpr double min_empty_width = 4;
// For clusters of identical items. Both are relative to the separation between the means.
constexpr double min_scatter = 1e-12;
constexpr double min_deviation = 1e-9;

// Sums over some items, taken about the centre of their cluster.
struct Sums {
  double count = 0;
  VectorXd linear;
  MatrixXd squares;
};

struct Cluster {
  std::vector<int> items;  // item m is in fold m % folds
  VectorXd centre;
  std::array<Sums, folds> without;  // the sums of the other folds

  VectorXd mean(int fold) const { return centre + without[fold].linear / without[fold].count; }
  MatrixXd scatter(int fold) const {
    const Sums& sums = without[fold];
    return sums.squares - sums.linear * sums.linear.transpose() / sums.count;
  }
};

Eigen::Map<const VectorXd> position(const MatrixView& points, int item) {
  return {points.column(item), static_cast<Eigen::Index>(points.rows)};
}

void summarize(const MatrixView& points, Cluster& cluster) {
  // An order that the input's does not affect.
  std::sort(cluster.items.begin(), cluster.items.end(),
            [&](int a, int b) { return points.column(a)[0] < points.column(b)[0]; });
  const auto dim = static_cast<Eigen::Index>(points.rows);
  cluster.centre.setZero(dim);
  for (const int item : cluster.items) cluster.centre += position(points, item);
  cluster.centre /= static_cast<double>(cluster.items.size());
  std::array<Sums, folds> within;
  within.fill({0, VectorXd::Zero(dim), MatrixXd::Zero(dim, dim)});
  cluster.without = within;
  VectorXd x(dim);
  for (std::size_t m = 0; m < cluster.items.size(); ++m) {
    x = position(points, cluster.items[m]) - cluster.centre;
    within[m % folds].count += 1;
    within[m % folds].linear += x;
    within[m % folds].squares.noalias() += x * x.transpose();
  }
  for (int fold = 0; fold < folds; ++fold) {
    for (int other = 0; other < folds; ++other) {
      // A lone item cannot be left out.
      if (other == fold && cluster.items.size() > 1) continue;
      cluster.without[fold].count += within[other].count;
      cluster.without[fold].linear += within[other].linear;
      cluster.without[fold].squares += within[other].squares;
    }
  }
}

using Line = std::array<std::vector<double>, 2>;

// Each cluster's items in rising order, on a line where the two means are about 1 apart.
Line discriminate(const MatrixView& points, const std::array<const Cluster*, 2>& pair) {
  Line line;
  const VectorXd origin = (pair[0]->centre + pair[1]->centre) / 2;
  const auto items = static_cast<double>(pair[0]->items.size() + pair[1]->items.size());
  for (int fold = 0; fold < folds; ++fold) {
    const VectorXd separation = pair[1]->mean(fold) - pair[0]->mean(fold);
    MatrixXd scatter = pair[0]->scatter(fold) + pair[1]->scatter(fold);
    // Few items give a poor covariance, so it is drawn towards its diagonal and towards a sphere.
    scatter.diagonal().array() += min_scatter * separation.squaredNorm() + 1e-300;
    const double geometric_mean = std::exp(scatter.diagonal().array().log().mean());
    scatter.diagonal().array() +=
        (scatter.diagonal().array() + geometric_mean) * static_cast<double>(points.rows) / items;
    VectorXd direction = scatter.ldlt().solve(separation);
    direction /= std::max(direction.dot(separation), 1e-300);
    for (int side = 0; side < 2; ++side) {
      for (std::size_t m = fold; m < pair[side]->items.size(); m += folds) {
        line[side].push_back(direction.dot(position(points, pair[side]->items[m]) - origin));
      }
    }
  }
  for (std::vector<double>& side : line) std::sort(side.begin(), side.end());
  return line;
}

struct Stretch {
  double width;
  double count;
};

Stretch between(const Line& line, double low, double high) {
  Stretch stretch{high - low, 0};
  for (const std::vector<double>& side : line) {
    stretch.count += static_cast<double>(std::upper_bound(side.begin(), side.end(), high) -
                                         std::lower_bound(side.begin(), side.end(), low));
  }
  return stretch;
}

bool is_emptier(const Stretch& interval, const Stretch& core, double cuts) {
  if (!(interval.count / interval.width < max_density_ratio * core.count / core.width))
    return false;
  const boost::math::binomial_distribution<double> equally_dense(
      interval.count + core.count, interval.width / (interval.width + core.width));
  return cdf(equally_dense, interval.count) < significance / cuts;
}

DensityMinimum test_density_minimum(const Line& line) {
  std::array<double, 2> median{}, squares{}, deviation{};
  for (int side = 0; side < 2; ++side) {
    const std::vector<double>& values = line[side];
    median[side] = (values[values.size() / 2] + values[(values.size() - 1) / 2]) / 2;
    for (const double value : values) squares[side] += std::pow(value - median[side], 2);
  }
  const auto items = static_cast<double>(line[0].size() + line[1].size());
  const double pooled = (squares[0] + squares[1]) / (items - 1);
  std::array<Stretch, 2> cores{};
  for (int side = 0; side < 2; ++side) {
    // The pooled variance counts as one more item, and is all that a lone item has.
    deviation[side] = std::sqrt((squares[side] + pooled) / static_cast<double>(line[side].size())) +
                      min_deviation;
    const double radius = core_radius * deviation[side];
    cores[side] = between(line, median[side] - radius, median[side] + radius);
  }
  const auto cuts = static_cast<double>(std::min(line[0].size(), line[1].size()));
  for (const double first : interval_starts) {
    for (const double second : interval_starts) {
      const double low = median[0] + first * deviation[0];
      const double high = median[1] - second * deviation[1];
      if (!(low < high)) continue;
      const Stretch interval = between(line, low, high);
      if (is_emptier(interval, cores[0], cuts) && is_emptier(interval, cores[1], cuts))
        return DensityMinimum::significant;
    }
  }
  const double low = line[0].back();
  const double high = line[1].front();
  return high - low > min_empty_width * (deviation[0] + deviation[1]) / 2 ? DensityMinimum::empty
                                                                          : DensityMinimum::none;
}

}  // namespace

std::vector<DensityMinimum> find_density_minima(const MatrixView& points,
                                                const std::vector<int>& labels,
                                                const std::vector<bool>& is_comparison,
                                                Runtime& runtime) {
  const std::size_t count = is_comparison.size();
  std::vector<Cluster> clusters(count);
  for (std::size_t i = 0; i < labels.size(); ++i) {
    clusters[labels[i]].items.push_back(static_cast<int>(i));
  }
  runtime.parallel_for(count, [&](std::size_t k, int /*worker*/) {
    if (!clusters[k].items.empty()) summarize(points, clusters[k]);
  });
  std::vector<DensityMinimum> minima(clusters.size() * count);
  runtime.parallel_for(count, [&](std::size_t a, int /*worker*/) {
    for (std::size_t b = 0; b < a; ++b) {
      if (clusters[a].items.empty() || clusters[b].items.empty()) continue;
      if (!is_comparison[a] && !is_comparison[b]) continue;
      runtime.check_interrupt();
      minima[a * count + b] = minima[b * count + a] =
          test_density_minimum(discriminate(points, {&clusters[a], &clusters[b]}));
    }
  });
  return minima;
}

}  // namespace vstmix::summary
