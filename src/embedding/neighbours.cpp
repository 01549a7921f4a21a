#include "embedding/neighbours.h"

#include <cmath>
#include <limits>
#include <numeric>

#include "support/evenly_spaced.h"
#include "support/random.h"

namespace vstmix::embedding {

std::vector<int> sort_by_first_coordinate(const MatrixXd& points) {
  std::vector<std::pair<double, int>> keys(points.rows());
  for (int i = 0; i < points.rows(); ++i) keys[i] = {points(i, 0), i};
  std::sort(keys.begin(), keys.end());
  std::vector<int> order(keys.size());
  for (std::size_t rank = 0; rank < keys.size(); ++rank) order[rank] = keys[rank].second;
  return order;
}

double estimate_squared_spacing(const MatrixXd& points, Runtime& runtime) {
  // Its users need only the order of magnitude.
  constexpr std::size_t max_probes = 25;
  const std::vector<int> order = sort_by_first_coordinate(points);
  std::vector<double> nearest(std::min(max_probes, order.size()));
  for (std::size_t probe = 0; probe < nearest.size(); ++probe) {
    runtime.check_interrupt();
    // The middle of each of as many equal parts.
    const int item = order[evenly_spaced(2 * probe + 1, 2 * nearest.size(), order.size())];
    Eigen::ArrayXd distances = Eigen::ArrayXd::Zero(points.rows());
    for (Index k = 0; k < points.cols(); ++k) {
      distances += (points.col(k).array() - points(item, k)).square();
    }
    distances[item] = std::numeric_limits<double>::infinity();
    nearest[probe] = distances.minCoeff();
  }
  return matrix::compute_median(nearest);
}

// Columns are equal if two random projections are. Sorting by one makes them adjacent.
std::vector<int> find_duplicates(const matrix::LinearOperator& x, Runtime& runtime) {
  constexpr double relative_rounding = 1e-13;
  Random random(0);
  MatrixXd directions(x.rows(), 2);
  for (Index i = 0; i < directions.size(); ++i) directions(i) = random.uniform() - 0.5;
  const MatrixXd keys = x.multiply_transposed(directions, runtime);
  const std::vector<int> order = sort_by_first_coordinate(keys);
  std::vector<int> firsts(order.size());
  for (auto begin = order.begin(), end = begin; begin != order.end(); begin = end) {
    const double tolerance = relative_rounding * keys.row(*begin).lpNorm<1>();
    end = std::find_if(begin + 1, order.end(), [&](int item) {
      return (keys.row(item) - keys.row(*begin)).lpNorm<1>() > tolerance;
    });
    const int first = *std::min_element(begin, end);
    for (auto item = begin; item != end; ++item) firsts[*item] = first;
  }
  return firsts;
}

VectorXd count_replicates(const matrix::LinearOperator& x, const MatrixXd& scores,
                          const std::vector<int>& duplicates, Runtime& runtime) {
  constexpr std::size_t max_replicates = 4;
  constexpr double max_distance_ratio = 0.5;
  // Among more items than this, or than features, the noise of a pair makes no leading component.
  constexpr std::size_t max_items = 2000;
  VectorXd counts = VectorXd::Ones(x.columns());
  std::vector<int> items;
  for (int j = 0; j < x.columns(); ++j) {
    if (duplicates[j] == j) items.push_back(j);
  }
  if (items.size() < 3 || items.size() > std::min<std::size_t>(max_items, x.rows())) return counts;

  const MatrixXd points = matrix::gather_rows(scores, items).transpose();
  const MatrixXd products = matrix::multiply_transposed(points, points, runtime);
  const auto neighbour_count =
      static_cast<std::ptrdiff_t>(std::min(max_replicates, items.size() - 1));
  std::vector<std::vector<double>> distances(items.size());
  runtime.parallel_for(items.size(), [&](std::size_t index, int /*worker*/) {
    const auto a = static_cast<Index>(index);
    std::vector<std::pair<double, int>> candidates;
    for (Index b = 0; b < products.rows(); ++b) {
      if (b != a) candidates.emplace_back(products(b, b) - 2 * products(b, a), items[b]);
    }
    std::partial_sort(candidates.begin(), candidates.begin() + neighbour_count, candidates.end());
    const VectorXd profile = x.read_column(items[a]);
    for (std::ptrdiff_t k = 0; k < neighbour_count; ++k) {
      distances[a].push_back((x.read_column(candidates[k].second) - profile).squaredNorm());
    }
    std::sort(distances[a].begin(), distances[a].end());
  });
  std::vector<double> nearest(items.size());
  for (std::size_t a = 0; a < items.size(); ++a) nearest[a] = distances[a][0];
  const double median = matrix::compute_median(nearest);
  for (std::size_t a = 0; a < items.size(); ++a) {
    for (std::ptrdiff_t k = 1; k < neighbour_count; ++k) {
      if (distances[a][k - 1] < max_distance_ratio * std::min(distances[a][k], median)) {
        counts[items[a]] = static_cast<double>(k + 1);
      }
    }
  }
  return counts;
}

}  // namespace vstmix::embedding
