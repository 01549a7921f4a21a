#include "embedding/pca.h"

#include <cmath>
#include <utility>

#include "embedding/eigenpairs.h"

namespace vstmix::embedding {
namespace {

using matrix::LinearOperator;

constexpr int max_center_rounds = 10;
// Iteration ends when no log weight changes by more than this.
constexpr double weight_tolerance = 0.2;
// Forming the cross-product costs as much as the Lanczos method where its size is the first of
// these, plus the second times the fraction of stored entries.
constexpr double sparse_gram_limit = 400;
constexpr double dense_gram_increment = 1600;
// The cross-product is summed over blocks of about this many values, which stay in the cache.
constexpr int gram_block_values = 1 << 18;
constexpr int min_gram_block_length = 256;
// Variances under these fractions of the largest, and of the centre's square, are rounding error.
constexpr double relative_variance_rounding = 1e-12;
constexpr double relative_center_rounding = 1e-26;

// x'x if `is_wide`, and otherwise xx'.
MatrixXd compute_gram(const LinearOperator& x, bool is_wide, Runtime& runtime) {
  const int size = is_wide ? x.columns() : x.rows();
  const int length = is_wide ? x.rows() : x.columns();
  const int step = std::max(gram_block_values / size, min_gram_block_length);
  MatrixXd gram = MatrixXd::Zero(size, size);
  for (int first = 0; first < length; first += step) {
    const matrix::Range part{first, std::min(step, length - first)};
    const MatrixXd block = is_wide ? x.read_block(part, {0, size}) : x.read_block({0, size}, part);
    const MatrixView view = matrix::make_view(block);
    const MatrixView factor = is_wide ? view.transposed() : view;
    matrix::add_product(factor, factor, gram.data(), runtime);
  }
  return gram;
}

// The eigenvalues of xx', with vectors of any length.
Eigenpairs decompose(const LinearOperator& x, const PcaOptions& options, Runtime& runtime) {
  const bool is_wide = x.rows() > x.columns();
  const int size = std::min(x.rows(), x.columns());
  const double density = static_cast<double>(x.storage().count_entries()) / x.rows() / x.columns();
  const BlockProduct product = [&](const MatrixXd& block) {
    return is_wide ? x.multiply_transposed(x.multiply(block, runtime), runtime)
                   : x.multiply(x.multiply_transposed(block, runtime), runtime);
  };
  Eigenpairs pairs =
      size <= sparse_gram_limit + dense_gram_increment * density
          ? compute_eigenpairs(compute_gram(x, is_wide, runtime), options.max_components, runtime)
          : run_block_lanczos(product, {size, options.max_components, options.max_steps}, runtime);
  if (is_wide) pairs.vectors = x.multiply(pairs.vectors, runtime);
  return pairs;
}

}  // namespace

Center compute_center(const LinearOperator& x, VectorXd weights, Runtime& runtime) {
  Center center{x.multiply(weights / weights.sum(), runtime), std::move(weights), {}, {}};
  LinearOperator centered = x;
  centered.subtract_profile(center.profile);
  matrix::SquareSums squares = centered.sum_squares(center.weights, runtime);
  center.squared_distances = std::move(squares.by_column);
  center.feature_variance = squares.by_row / std::max(center.compute_divisor(), 1e-300);
  return center;
}

Center compute_robust_center(const LinearOperator& x, const Center& start, Runtime& runtime) {
  Center center = start;
  for (int round = 0; round < max_center_rounds; ++round) {
    std::vector<double> distances;
    for (Index j = 0; j < x.columns(); ++j) {
      if (center.squared_distances[j] > 0) distances.push_back(center.squared_distances[j]);
    }
    if (distances.empty()) break;
    const double median = matrix::compute_median(std::move(distances));
    VectorXd weights =
        start.weights.array() * median / center.squared_distances.array().max(median);
    const double change = (weights.array() > 0)
                              .select(weights.array() / center.weights.array(), 1)
                              .log()
                              .abs()
                              .maxCoeff();
    center = compute_center(x, std::move(weights), runtime);
    if (change < weight_tolerance) break;
  }
  return center;
}

Pca compute_pca(const LinearOperator& x, Center center, const PcaOptions& options,
                Runtime& runtime) {
  LinearOperator centered = x;
  centered.subtract_profile(center.profile);
  LinearOperator weighted = centered;
  weighted.scale_columns(center.weights.cwiseSqrt());
  const Eigenpairs pairs = decompose(weighted, options, runtime);

  const VectorXd variance = pairs.values / center.compute_divisor();
  const double rounding = std::max(relative_variance_rounding * variance[0],
                                   relative_center_rounding * center.profile.squaredNorm());
  const Index count = (variance.array() > rounding && pairs.values.array() > 0).count();
  MatrixXd rotation = pairs.vectors.leftCols(center.compute_divisor() > 0 ? count : 0);
  for (Index k = 0; k < rotation.cols(); ++k) {
    Index largest = 0;
    rotation.col(k).cwiseAbs().maxCoeff(&largest);
    rotation.col(k) /= rotation(largest, k);
    rotation.col(k).normalize();
  }
  MatrixXd scores = centered.multiply_transposed(rotation, runtime);
  return {std::move(center), variance.head(rotation.cols()), std::move(rotation), std::move(scores),
          pairs.converged};
}

}  // namespace vstmix::embedding
