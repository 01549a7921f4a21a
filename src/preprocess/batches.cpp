#include "preprocess/batches.h"

#include <Eigen/Cholesky>
#include <cmath>

#include "embedding/neighbours.h"
#include "embedding/signal_rank.h"
#include "matrix/moments.h"
#include "preprocess/alignment.h"
#include "preprocess/imputation.h"

namespace vstmix::preprocess {
namespace {

using matrix::Entry;
using matrix::gather_rows;
using matrix::LinearOperator;

constexpr int max_components = 30;
// The variances of this many features or fewer say little about which components hold signal.
constexpr int few_features = 10;
// In a regression, a missing value counts as its variable's mean, with this weight. That keeps the
// effects of a variable with few observed values bounded.
constexpr double missing_value_weight = 0.01;

std::vector<std::vector<int>> list_members(const Batches& batches) {
  std::vector<std::vector<int>> members(batches.count);
  for (std::size_t j = 0; j < batches.labels.size(); ++j) {
    members[batches.labels[j]].push_back(static_cast<int>(j));
  }
  return members;
}

// Each feature's mean in each batch, or its element of `fallback` where it was never observed.
MatrixXd compute_batch_means(const LinearOperator& x, const Batches& batches,
                             const VectorXd& fallback, Runtime& runtime) {
  const MatrixXd means = matrix::compute_group_moments(x, batches.make_indicators(), runtime).mean;
  return means.array().isNaN().select(fallback.replicate(1, batches.count), means);
}

}  // namespace

MatrixXd Batches::make_indicators() const {
  MatrixXd indicators = MatrixXd::Zero(static_cast<Index>(labels.size()), count);
  for (Index j = 0; j < indicators.rows(); ++j) indicators(j, labels[j]) = 1;
  return indicators;
}

BatchAlignment align_batches(const matrix::StoragePointer& x, const Batches& batches,
                             Runtime& runtime) {
  LinearOperator within(x);
  const VectorXd overall = matrix::compute_row_moments(within, runtime).mean;
  const MatrixXd means = compute_batch_means(within, batches, overall, runtime).colwise() - overall;
  within.subtract_by_level(means, batches.labels);
  within.constraints.items = batches.count - 1;
  if (!x->find_missing().empty()) {
    within.assign_entries(impute_values(within, fit_imputation(within, runtime), runtime));
  }
  const embedding::SignalPca signal = embedding::fit_signal_pca(
      within, embedding::find_duplicates(within, runtime), {max_components}, runtime);
  const embedding::Pca& pca = signal.pca;
  const Index rank = x->rows() <= few_features ? pca.scores.cols() : signal.signal_rank;

  BatchAlignment alignment{pca.rotation.leftCols(rank), pca.scores.leftCols(rank)};
  const MatrixXd offsets = matrix::multiply_transposed(means, alignment.axes, runtime);
  std::vector<std::vector<int>> members = list_members(batches);
  std::stable_sort(members.begin(), members.end(),
                   [](const auto& a, const auto& b) { return a.size() > b.size(); });
  std::vector<int> aligned;
  for (const std::vector<int>& batch : members) {
    const MatrixXd positions =
        gather_rows(alignment.positions, batch).rowwise() + offsets.row(batches.labels[batch[0]]);
    const VectorXd shift =
        align_batch(positions, gather_rows(alignment.positions, aligned), runtime);
    for (Index k = 0; k < positions.rows(); ++k) {
      alignment.positions.row(batch[k]) = positions.row(k) + shift.transpose();
    }
    aligned.insert(aligned.end(), batch.begin(), batch.end());
  }
  return alignment;
}

MatrixXd estimate_batch_effects(const matrix::Storage& x, const Batches& batches,
                                const MatrixXd& covariates, Runtime& runtime) {
  const MatrixXd indicators = batches.make_indicators();
  MatrixXd design(indicators.rows(), batches.count + covariates.cols());
  design.leftCols(batches.count) = indicators;
  design.rightCols(covariates.cols()) = covariates.rowwise() - covariates.colwise().mean();
  const std::vector<Entry> missing = x.find_missing();
  const matrix::StoragePointer zero_filled = x.replace_entries(missing);
  const MatrixXd products = (batches.of_items ? zero_filled->multiply(design, runtime)
                                              : zero_filled->multiply_transposed(design, runtime))
                                .transpose();
  const MatrixXd gram = matrix::multiply_transposed(design, design, runtime);
  MatrixXd coefficients = gram.ldlt().solve(products);

  std::vector<std::vector<int>> missing_samples(products.cols());
  for (const Entry& entry : missing) {
    missing_samples[batches.of_items ? entry.row : entry.column].push_back(
        batches.of_items ? entry.column : entry.row);
  }
  for (Index v = 0; v < products.cols(); ++v) {
    if (missing_samples[v].empty()) continue;
    runtime.check_interrupt();
    const MatrixXd absent = gather_rows(design, missing_samples[v]);
    const double mean = products.col(v).head(batches.count).sum() /
                        static_cast<double>(std::max<Index>(design.rows() - absent.rows(), 1));
    const MatrixXd weighted_gram =
        gram - (1 - missing_value_weight) * matrix::multiply_transposed(absent, absent, runtime);
    const MatrixXd weighted_products =
        products.col(v) + missing_value_weight * mean * absent.colwise().sum().transpose();
    coefficients.col(v) = weighted_gram.ldlt().solve(weighted_products);
  }
  const MatrixXd effects = coefficients.topRows(batches.count).transpose();
  const VectorXd fractions = indicators.colwise().mean();
  return effects.colwise() - effects * fractions;
}

void estimate_unseen_effects(const matrix::StoragePointer& x, const Batches& batches,
                             const BatchAlignment& alignment, const VectorXd& center,
                             MatrixXd& effects, Runtime& runtime) {
  if (!effects.hasNaN()) return;
  LinearOperator within(x);
  const MatrixXd means = compute_batch_means(within, batches, center, runtime);
  within.subtract_by_level(means, batches.labels);
  within.assign_entries(x->find_missing());
  const MatrixXd scores = within.multiply_transposed(alignment.axes, runtime);
  const MatrixXd reference = alignment.positions.rowwise() - alignment.positions.colwise().mean();
  const std::vector<std::vector<int>> members = list_members(batches);
  for (int b = 0; b < batches.count; ++b) {
    if (!effects.col(b).hasNaN()) continue;
    const VectorXd difference = means.col(b) - center;
    const VectorXd offset = alignment.axes.transpose() * difference;
    const MatrixXd positions = gather_rows(scores, members[b]).rowwise() + offset.transpose();
    effects.col(b) =
        difference - alignment.axes * (offset + align_batch(positions, reference, runtime));
  }
}

}  // namespace vstmix::preprocess
