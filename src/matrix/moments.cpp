#include "matrix/moments.h"

#include <limits>

namespace vstmix::matrix {
namespace {

// Relative to the mean, a standard deviation is rounding error below the first of these, plus the
// second for each value in the sum.
constexpr double relative_rounding = 1e-13;
constexpr double summation_rounding = 1e-16;

// The two-pass algorithm. Missing values are set to zero in each pass, so that they add nothing.
Moments compute_moments(const LinearOperator& x, bool by_row, Runtime& runtime) {
  const std::vector<Entry> missing = x.storage().find_missing();
  const VectorXd ones = VectorXd::Ones(by_row ? x.columns() : x.rows());
  Moments moments;
  moments.count.setConstant(by_row ? x.rows() : x.columns(), static_cast<double>(ones.size()));
  for (const Entry& entry : missing) moments.count[by_row ? entry.row : entry.column] -= 1;

  LinearOperator values = x;
  values.assign_entries(missing);
  const VectorXd sums =
      by_row ? values.multiply(ones, runtime) : values.multiply_transposed(ones, runtime);
  moments.mean = sums.cwiseQuotient(moments.count.cwiseMax(1));
  values.subtract_outer(by_row ? moments.mean : ones, by_row ? ones : moments.mean);
  values.assign_entries(missing);
  const SquareSums squares = values.sum_squares(VectorXd::Ones(x.columns()), runtime);
  const Eigen::ArrayXd variance =
      (by_row ? squares.by_row : squares.by_column).array() / (moments.count.array() - 1).max(1);
  const double rounding = relative_rounding + summation_rounding * static_cast<double>(ones.size());
  moments.variance = (variance < (rounding * moments.mean.array()).square()).select(0, variance);
  return moments;
}

}  // namespace

Moments compute_row_moments(const LinearOperator& x, Runtime& runtime) {
  return compute_moments(x, true, runtime);
}

Moments compute_column_moments(const LinearOperator& x, Runtime& runtime) {
  return compute_moments(x, false, runtime);
}

GroupMoments compute_group_moments(const LinearOperator& x, const MatrixXd& weights,
                                   Runtime& runtime) {
  // Relative to a group's total, a smaller weight is what subtraction leaves of zero.
  constexpr double relative_zero = 1e-11;
  const std::vector<Entry> missing = x.storage().find_missing();
  const VectorXd origin = compute_row_moments(x, runtime).mean;
  LinearOperator centered = x;
  centered.subtract_profile(origin);
  centered.assign_entries(missing);

  const Eigen::RowVectorXd totals = weights.colwise().sum();
  GroupMoments moments{totals.replicate(x.rows(), 1), centered.multiply(weights, runtime),
                       MatrixXd(x.rows(), weights.cols())};
  for (Index k = 0; k < weights.cols(); ++k) {
    for (const Entry& entry : missing) moments.weight(entry.row, k) -= weights(entry.column, k);
    const VectorXd squares = centered.sum_squares(weights.col(k), runtime).by_row;
    for (Index i = 0; i < x.rows(); ++i) {
      const double sum = moments.mean(i, k);
      double& weight = moments.weight(i, k);
      if (weight <= relative_zero * totals[k]) weight = 0;
      moments.squares(i, k) = weight > 0 ? std::max(squares[i] - sum * sum / weight, 0.0) : 0;
      moments.mean(i, k) =
          weight > 0 ? origin[i] + sum / weight : std::numeric_limits<double>::quiet_NaN();
    }
  }
  return moments;
}

}  // namespace vstmix::matrix
