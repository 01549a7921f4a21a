#include "preprocess/imputation.h"

#include <Eigen/Cholesky>
#include <boost/math/constants/constants.hpp>
#include <cmath>
#include <utility>

#include "embedding/signal_rank.h"
#include "matrix/moments.h"

namespace vstmix::preprocess {
namespace {

using matrix::Entry;
using matrix::LinearOperator;

// Enough to hide the cost of handing out a task.
constexpr std::size_t items_per_task = 64;
// The tolerance is in standard deviations of the prior, far below those of any posterior.
constexpr int max_mode_steps = 100;
constexpr double mode_tolerance = 1e-4;
constexpr int max_components = 20;
constexpr int max_rounds = 50;
// Alternation ends when the mean squared change is under this fraction of the noise variance.
constexpr double imputation_tolerance = 1e-3;
// Keeps the noise positive where the components explain everything.
constexpr double min_noise_fraction = 1e-8;
// The variances of this many features or fewer say little about which components hold signal.
constexpr int few_features = 10;

// The model of complete profiles, a fraction of whose values were imputed.
ImputationModel fit_complete_model(const LinearOperator& x, double imputed_fraction,
                                   Runtime& runtime) {
  const int size = std::min(x.rows(), x.columns());
  const int component_count = std::clamp(size / 2, 1, max_components);
  const embedding::Pca pca =
      embedding::compute_pca(x, embedding::compute_center(x, VectorXd::Ones(x.columns()), runtime),
                             {component_count}, runtime);
  // Values imputed from a component of noise would add to it, until it passed for signal.
  const int rank = x.rows() > few_features ? embedding::estimate_signal_rank(x, pca, x.columns())
                                           : component_count;
  const Index used = std::min<Index>(rank, pca.variance.size());
  // The other components measure the noise, to which imputed values have added nothing.
  const double total = pca.center.feature_variance.sum();
  const double residual = (total - pca.variance.head(used).sum()) / std::max(size - rank, 1);
  const double noise =
      std::max({residual / (1 - imputed_fraction), min_noise_fraction * total, 1e-300});
  MatrixXd loadings = MatrixXd::Zero(std::max<Index>(used, 1), x.rows());
  for (Index k = 0; k < used; ++k) {
    loadings.row(k) = std::sqrt(std::max(pca.variance[k] - noise, 0.0)) * pca.rotation.col(k);
  }
  return {pca.center.profile, loadings, noise * size / x.rows(), {}};
}

}  // namespace

MissingPosterior::MissingPosterior(const VectorXd& profile, const ImputationModel& model,
                                   const VectorXd& signal)
    : model_(model) {
  VectorXd residual = profile - model.center;
  for (int i = 0; i < residual.size(); ++i) {
    if (!std::isnan(residual[i])) continue;
    features_.push_back(i);
    residual[i] = 0;
  }
  loadings_ = gather_columns(model.loadings);
  VectorXd center(features_.size());
  for (Index m = 0; m < center.size(); ++m) center[m] = model.center[features_[m]];
  // The rows of A are orthogonal, so only the missing features need to be taken from a diagonal.
  precision_ = -loadings_ * loadings_.transpose() / model.noise;
  precision_.diagonal() += (1 + signal.array() / model.noise).matrix();
  const VectorXd shift = model.loadings * residual / model.noise;
  mean_ = center + loadings_.transpose() * precision_.llt().solve(shift);
  variance_fractions_.setOnes(mean_.size());
  if (!std::isinf(model.dropout.limit)) apply_censoring(center, shift);
}

MatrixXd MissingPosterior::compute_covariance(const MatrixXd& axes) const {
  const MatrixXd missing_axes = gather_columns(axes);
  const MatrixXd censored = missing_axes * variance_fractions_.asDiagonal();
  const MatrixXd through_signal = loadings_ * censored.transpose();
  return through_signal.transpose() * precision_.llt().solve(through_signal) +
         model_.noise * censored * missing_axes.transpose();
}

MatrixXd MissingPosterior::gather_columns(const MatrixXd& x) const {
  MatrixXd columns(x.rows(), features_.size());
  for (Index m = 0; m < columns.cols(); ++m) columns.col(m) = x.col(features_[m]);
  return columns;
}

// Steps that assume the logistic's greatest curvature never overshoot (Bohning and Lindsay 1988).
void MissingPosterior::apply_censoring(const VectorXd& center, const VectorXd& shift) {
  // Averaging the curve over the noise widens it.
  const double scale = std::sqrt(std::pow(model_.dropout.logistic_scale, 2) +
                                 model_.noise * boost::math::double_constants::pi / 8);
  const Eigen::LLT<MatrixXd> bound(precision_ +
                                   loadings_ * loadings_.transpose() / (4 * scale * scale));
  VectorXd z = precision_.llt().solve(shift);
  Eigen::ArrayXd detected;
  for (int iteration = 0; iteration < max_mode_steps; ++iteration) {
    mean_ = center + loadings_.transpose() * z;
    detected = 1 / (1 + ((model_.dropout.limit - mean_.array()) / scale).exp());
    const VectorXd step =
        bound.solve(shift - precision_ * z - loadings_ * detected.matrix() / scale);
    if (step.norm() < mode_tolerance) break;
    z += step;
  }
  const VectorXd curvature = detected * (1 - detected) / (scale * scale);
  mean_ -= model_.noise / scale * detected.matrix();
  variance_fractions_ -= model_.noise * curvature;
  precision_ += loadings_ * curvature.asDiagonal() * loadings_.transpose();
}

void visit_incomplete_items(
    const LinearOperator& x, const std::vector<Entry>& missing, const ImputationModel& model,
    Runtime& runtime, const std::function<void(int, std::size_t, const MissingPosterior&)>& use) {
  const VectorXd signal = model.loadings.rowwise().squaredNorm();
  std::vector<std::size_t> starts;
  for (std::size_t m = 0; m < missing.size(); ++m) {
    if (m == 0 || missing[m].column != missing[m - 1].column) starts.push_back(m);
  }
  const std::size_t task_count = (starts.size() + items_per_task - 1) / items_per_task;
  runtime.parallel_for(task_count, [&](std::size_t task, int /*worker*/) {
    const std::size_t last = std::min(starts.size(), (task + 1) * items_per_task);
    for (std::size_t k = task * items_per_task; k < last; ++k) {
      const int item = missing[starts[k]].column;
      use(item, starts[k], MissingPosterior(x.read_column(item), model, signal));
    }
  });
}

std::vector<Entry> impute_values(const LinearOperator& x, const ImputationModel& model,
                                 Runtime& runtime) {
  std::vector<Entry> entries = x.storage().find_missing();
  visit_incomplete_items(x, entries, model, runtime,
                         [&](int /*item*/, std::size_t first, const MissingPosterior& posterior) {
                           for (Index m = 0; m < posterior.mean().size(); ++m) {
                             entries[first + m].value = posterior.mean()[m];
                           }
                         });
  return entries;
}

ImputationModel fit_imputation(const LinearOperator& x, Runtime& runtime) {
  const Dropout dropout = fit_dropout(x, runtime);
  const VectorXd means = matrix::compute_row_moments(x, runtime).mean;
  std::vector<Entry> imputed = x.storage().find_missing();
  for (Entry& entry : imputed) entry.value = means[entry.row];
  const auto count = static_cast<double>(imputed.size());
  ImputationModel model;
  for (int round = 0; round < max_rounds; ++round) {
    LinearOperator completed = x;
    completed.assign_entries(imputed);
    model = fit_complete_model(completed, count / x.rows() / x.columns(), runtime);
    model.dropout = dropout;
    const std::vector<Entry> previous = std::exchange(imputed, impute_values(x, model, runtime));
    double change = 0;
    for (std::size_t m = 0; m < imputed.size(); ++m) {
      change += std::pow(imputed[m].value - previous[m].value, 2);
    }
    if (change <= imputation_tolerance * model.noise * count) break;
  }
  return model;
}

}  // namespace vstmix::preprocess
