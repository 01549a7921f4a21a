#include "preprocess/measurement_error.h"

#include <Eigen/Eigenvalues>
#include <boost/math/distributions/chi_squared.hpp>
#include <cmath>
#include <map>

#include "support/evenly_spaced.h"

namespace vstmix::preprocess {
namespace {

using matrix::LinearOperator;

// An error is left out if its variance is under this fraction of the noise, which no cluster is.
constexpr double min_error_fraction = 0.02;
// The likelihood's peak is no further from the mean than this many times the position is. Where
// the observed values say nearly nothing, it would be a ratio of two rounding errors.
constexpr double max_unshrinking = 5;
// Replicates disagree if those of the median item would differ as much with this probability.
constexpr double replicate_significance = 0.01;
constexpr std::size_t max_rounding_items = 2000;
constexpr double min_kept_fraction = 0.5;
constexpr double max_steps_per_deviation = 30;

double read_entry(const LinearOperator& x, int row, int column) {
  return x.read_block({row, 1}, {column, 1})(0, 0);
}

int add_direction(MeasurementErrors& errors, const VectorXd& direction) {
  errors.directions.push_back(direction);
  return static_cast<int>(errors.directions.size()) - 1;
}

void add_rounding_errors(const LinearOperator& observed, const ErrorOptions& options,
                         const VectorXd& scales, MeasurementErrors& errors) {
  for (int i = 0; i < observed.rows(); ++i) {
    if (options.rounding_steps[i] == 0) continue;
    ErrorTerm term;
    term.direction = add_direction(errors, options.axes.col(i));
    const MatrixXd values = observed.read_block({i, 1}, {0, observed.columns()});
    for (term.item = 0; term.item < observed.columns(); ++term.item) {
      term.half_width = options.rounding_steps[i] / 2 * scales[term.item];
      if (term.half_width > 0 && !std::isnan(values(0, term.item))) errors.terms.push_back(term);
    }
  }
}

// In a view that keeps every feature, a missing value needs no approximation.
void add_exact_missing_errors(const PreprocessedItems& items, const Dropout& dropout,
                              const MatrixXd& axes, MeasurementErrors& errors) {
  const auto first_direction = static_cast<int>(errors.directions.size());
  for (Index i = 0; i < axes.cols(); ++i) add_direction(errors, axes.col(i));
  for (const matrix::Entry& entry : items.observed.storage().find_missing()) {
    ErrorTerm term{entry.column, first_direction + entry.row};
    term.limit = dropout.limit - read_entry(items.profiles.values, entry.row, entry.column);
    term.logistic_scale = dropout.logistic_scale;
    errors.terms.push_back(term);
  }
}

// The missing values give a position a Gaussian posterior. Dividing that by the prior, the
// distribution of all items, leaves the likelihood, to which the mixture applies a cluster instead.
// In units of the prior's standard deviations, each eigenvalue of the posterior covariance is the
// fraction of the prior variance that is left along its direction.
void add_projected_missing_errors(const LinearOperator& observed, const ImputationModel& model,
                                  const ErrorOptions& options, const VectorXd& scales,
                                  MeasurementErrors& errors, Runtime& runtime) {
  const VectorXd deviations = options.variance.cwiseSqrt();
  std::vector<MeasurementErrors> by_item(observed.columns());
  const auto add_item = [&](int item, std::size_t /*first*/, const MissingPosterior& posterior) {
    const VectorXd unit = scales[item] * deviations.cwiseInverse();
    const Eigen::SelfAdjointEigenSolver<MatrixXd> solver(MatrixXd(
        unit.asDiagonal() * posterior.compute_covariance(options.axes) * unit.asDiagonal()));
    const VectorXd position =
        (options.scores.row(item).transpose() - options.mean).cwiseQuotient(deviations);
    const double noise = scales[item] * scales[item] * model.noise;
    for (Index a = 0; a < deviations.size(); ++a) {
      VectorXd along = solver.eigenvectors().col(a);
      if (along.sum() < 0) along = -along;
      const VectorXd direction = along.cwiseProduct(deviations);
      const double fraction = std::min(solver.eigenvalues()[a], 1.0);
      if (fraction * direction.squaredNorm() <= min_error_fraction * noise) continue;
      const double precision = 1 / fraction - 1;
      by_item[item].terms.push_back(
          {item, add_direction(by_item[item], direction), precision,
           along.dot(position) * std::min(1.0, max_unshrinking * precision)});
    }
  };
  visit_incomplete_items(observed, observed.storage().find_missing(), model, runtime, add_item);
  for (const MeasurementErrors& item_errors : by_item) {
    for (ErrorTerm term : item_errors.terms) {
      term.direction = add_direction(errors, item_errors.directions[term.direction]);
      errors.terms.push_back(term);
    }
  }
}

// Calls use(item, variance, ratio) for each item with replicates. `variance` is theirs within
// conditions, and `ratio` the quantile at `probability` of such an estimate over its true value.
void visit_replicate_variances(const LinearOperator& observed, const std::vector<int>& conditions,
                               double probability,
                               const std::function<void(int, double, double)>& use) {
  const int condition_count = *std::max_element(conditions.begin(), conditions.end()) + 1;
  std::map<int, double> quantiles;
  for (int item = 0; item < observed.columns(); ++item) {
    const VectorXd values = observed.read_column(item);
    std::vector<double> counts(condition_count), means(condition_count);
    double squares = 0;
    int degrees = 0;
    for (int i = 0; i < observed.rows(); ++i) {
      if (std::isnan(values[i])) continue;
      const int c = conditions[i];
      const double difference = values[i] - means[c];
      degrees += counts[c] > 0 ? 1 : 0;
      means[c] += difference / ++counts[c];
      squares += difference * (values[i] - means[c]);
    }
    if (degrees == 0) continue;
    double& critical = quantiles[degrees];
    if (critical == 0) critical = quantile(boost::math::chi_squared(degrees), probability);
    use(item, squares / degrees, critical / degrees);
  }
}

// A cluster's covariance allows for the median item's noise, so only the excess is an error.
void add_replicate_errors(const LinearOperator& observed, const ErrorOptions& options,
                          const VectorXd& scales, MeasurementErrors& errors) {
  const auto first_direction = static_cast<int>(errors.directions.size());
  const auto dimensions = static_cast<int>(options.axes.rows());
  for (int a = 0; a < dimensions; ++a) add_direction(errors, VectorXd::Unit(dimensions, a));
  const auto add_item = [&](int item, double variance, double critical_ratio) {
    if (!(variance > critical_ratio * options.replicate_variance) || scales[item] == 0) return;
    const double excess = (variance - options.replicate_variance) * scales[item] * scales[item];
    for (int a = 0; a < dimensions; ++a)
      errors.terms.push_back({item, first_direction + a, 1 / excess});
  };
  visit_replicate_variances(observed, options.conditions, 1 - replicate_significance, add_item);
}

double estimate_step(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  std::vector<double> increments;
  for (std::size_t k = 1; k < values.size(); ++k) {
    if (values[k] > values[k - 1]) increments.push_back(values[k] - values[k - 1]);
  }
  if (increments.empty() || 2 * increments.size() >= values.size()) return 0;
  std::sort(increments.begin(), increments.end());
  const double step = increments[(increments.size() - 1) / 2];
  const auto array = Eigen::ArrayXd::Map(values.data(), static_cast<Index>(values.size()));
  const double variance =
      (array - array.mean()).square().sum() / static_cast<double>(array.size() - 1);
  return max_steps_per_deviation * step > std::sqrt(variance) ? step : 0;
}

}  // namespace

MeasurementErrors compute_measurement_errors(const PreprocessedItems& items,
                                             const ErrorOptions& options, Runtime& runtime) {
  const VectorXd scales = items.profiles.compute_scales(options.standardize);
  MeasurementErrors errors;
  add_rounding_errors(items.observed, options, scales, errors);
  if (items.imputation && options.axes.rows() == options.axes.cols() && !options.standardize) {
    add_exact_missing_errors(items, items.imputation->dropout, options.axes, errors);
  } else if (items.imputation) {
    add_projected_missing_errors(items.observed, *items.imputation, options, scales, errors,
                                 runtime);
  }
  if (!options.conditions.empty()) add_replicate_errors(items.observed, options, scales, errors);
  std::stable_sort(errors.terms.begin(), errors.terms.end(),
                   [](const ErrorTerm& a, const ErrorTerm& b) { return a.item < b.item; });
  return errors;
}

VectorXd estimate_rounding_steps(const LinearOperator& observed, const MatrixXd& axes,
                                 const std::vector<int>& distinct_items) {
  const std::size_t count = std::min(distinct_items.size(), max_rounding_items);
  VectorXd steps = VectorXd::Zero(observed.rows());
  for (int i = 0; i < observed.rows(); ++i) {
    if (axes.col(i).squaredNorm() <= min_kept_fraction) continue;
    std::vector<double> values;
    for (std::size_t k = 0; k < count; ++k) {
      const double value =
          read_entry(observed, i, distinct_items[evenly_spaced(k, count, distinct_items.size())]);
      if (!std::isnan(value)) values.push_back(value);
    }
    steps[i] = estimate_step(std::move(values));
  }
  return steps;
}

double estimate_replicate_variance(const LinearOperator& observed,
                                   const std::vector<int>& conditions) {
  std::vector<double> estimates;
  visit_replicate_variances(
      observed, conditions, 0.5,
      [&](int /*item*/, double variance, double ratio) { estimates.push_back(variance / ratio); });
  return estimates.empty() ? std::numeric_limits<double>::quiet_NaN()
                           : matrix::compute_median(estimates);
}

}  // namespace vstmix::preprocess
