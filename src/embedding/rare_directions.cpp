#include "embedding/rare_directions.h"

#include <boost/math/distributions/chi_squared.hpp>
#include <utility>

namespace vstmix::embedding {
namespace {

using matrix::LinearOperator;

// A class with more outlying items than this makes a component by its variance.
constexpr std::size_t max_outlying_items = 200;
constexpr int min_class_size = 3;
// A component that keeps less than this of its length lies in the span of earlier ones.
constexpr double min_independent_length = 1e-6;

// The items whose residual is larger than that of any Gaussian one is expected to be.
std::vector<int> find_outlying_items(const LinearOperator& x, const Pca& pca, int rank) {
  const VectorXd residuals =
      pca.center.squared_distances - pca.scores.leftCols(rank).rowwise().squaredNorm();
  std::vector<double> included;
  for (int j = 0; j < x.columns(); ++j) {
    if (pca.center.weights[j] > 0) included.push_back(residuals[j]);
  }
  const boost::math::chi_squared gaussian(x.rows() - x.constraints.features - rank);
  const double limit = matrix::compute_median(included) / median(gaussian) *
                       quantile(complement(gaussian, 1 / static_cast<double>(included.size())));
  std::vector<int> items;
  for (int j = 0; j < x.columns(); ++j) {
    if (limit > 0 && residuals[j] > limit) items.push_back(j);
  }
  std::sort(items.begin(), items.end(), [&](int a, int b) { return residuals[a] > residuals[b]; });
  items.resize(std::min(items.size(), max_outlying_items));
  return items;
}

MatrixXd find_shared_directions(const LinearOperator& centered, const Pca& pca, int rank,
                                const std::vector<int>& items, Runtime& runtime) {
  const auto count = static_cast<Index>(items.size());
  // With their negatives the residuals have mean zero, so centring keeps their common direction.
  MatrixXd residuals(centered.rows(), 2 * count);
  for (Index k = 0; k < count; ++k) {
    const VectorXd scores = pca.scores.row(items[k]).head(rank);
    residuals.col(k) =
        (centered.read_column(items[k]) - pca.rotation.leftCols(rank) * scores).normalized();
    residuals.col(count + k) = -residuals.col(k);
  }
  LinearOperator directions(matrix::make_dense_storage(std::move(residuals)));
  directions.constraints.features = centered.constraints.features + rank;
  const Pca shared =
      compute_pca(directions, compute_center(directions, VectorXd::Ones(2 * count), runtime),
                  {static_cast<int>(pca.variance.size()) - rank}, runtime);
  // A variance times the number of items is about how many of them share the direction.
  const Index supported =
      (shared.variance.array() * static_cast<double>(count) > min_class_size - 0.5).count();
  return shared.rotation.leftCols(std::min<Index>(
      supported, estimate_signal_rank(directions, shared, static_cast<double>(count + 1))));
}

}  // namespace

void add_rare_directions(const LinearOperator& x, SignalPca& signal, Runtime& runtime) {
  Pca& pca = signal.pca;
  const int rank = signal.signal_rank;
  // With fewer items than features, every class that is far away has a component already.
  if (x.columns() <= x.rows() || rank >= pca.variance.size() ||
      rank + 1 >= x.rows() - x.constraints.features)
    return;
  const std::vector<int> items = find_outlying_items(x, pca, rank);
  if (items.size() < min_class_size) return;
  LinearOperator centered = x;
  centered.subtract_profile(pca.center.profile);
  const MatrixXd added = find_shared_directions(centered, pca, rank, items, runtime);
  if (added.cols() == 0) return;

  MatrixXd rotation = pca.rotation;
  rotation.middleCols(rank, added.cols()) = added;
  Index count = rank + added.cols();
  for (Index k = rank; k < rotation.cols() && count < rotation.cols(); ++k) {
    VectorXd axis = pca.rotation.col(k);
    for (Index earlier = rank; earlier < count; ++earlier) {
      axis -= rotation.col(earlier).dot(axis) * rotation.col(earlier);
    }
    if (axis.norm() > min_independent_length) rotation.col(count++) = axis.normalized();
  }
  pca.rotation = rotation.leftCols(count);
  pca.scores = centered.multiply_transposed(pca.rotation, runtime);
  pca.variance =
      pca.scores.cwiseAbs2().transpose() * pca.center.weights / pca.center.compute_divisor();
  signal.signal_rank += static_cast<int>(added.cols());
}

}  // namespace vstmix::embedding
