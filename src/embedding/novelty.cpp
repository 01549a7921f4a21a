#include "embedding/novelty.h"

#include <boost/math/constants/constants.hpp>
#include <boost/math/distributions/students_t.hpp>
#include <cmath>

namespace vstmix::embedding {
namespace {

using matrix::LinearOperator;

// The minimum standard deviation of a statistic in a cluster, so a new batch may be a bit noisier.
constexpr double min_standard_deviation = 0.1;
// The standard deviation for out-of-distribution items, in units of that in a cluster.
constexpr double out_of_distribution_scale = 2;
// The floor leaves the position to decide where no cluster would be possible.
constexpr double min_ratio = 1e-200;
// A few items give poor variances, so each is shrunk towards the mean as if by this many more.
constexpr double variance_prior_items = 3;
constexpr int items_per_component = 3;
// Residuals are formed for about this many values at a time.
constexpr int block_values = 1 << 18;

// Components fitted to some items, and each feature's variance about them. A gene that is always
// off among the fitted items then stands out when it is on.
struct ResidualModel {
  Pca pca;
  Eigen::ArrayXd variance;
};

ResidualModel fit_residual_model(const LinearOperator& x, const VectorXd& included,
                                 int component_count, Runtime& runtime) {
  const double count = included.sum();
  const Center mean = compute_center(x, included, runtime);
  const PcaOptions options{
      std::clamp(static_cast<int>(count) / items_per_component, 1, component_count)};
  ResidualModel model{compute_pca(x, compute_robust_center(x, mean, runtime), options, runtime),
                      {}};
  const Pca& pca = model.pca;
  model.variance =
      (pca.center.feature_variance - pca.rotation.cwiseAbs2() * pca.variance).cwiseMax(0);
  model.variance += model.variance.mean() * variance_prior_items / count +
                    1e-12 * mean.feature_variance.sum() + 1e-300;
  return model;
}

// For each item, the log mean square of its standardized residuals, and their log kurtosis. The
// second tells a few marker genes from noise in all.
MatrixXd compute_statistics(const ResidualModel& model, LinearOperator x,
                            const std::vector<matrix::Entry>& missing, Runtime& runtime) {
  // Keeps the logarithms finite for an item that the components fit exactly.
  constexpr double min_square = 1e-8;
  x.subtract_profile(model.pca.center.profile);
  const MatrixXd& rotation = model.pca.rotation;
  const MatrixXd scores = x.multiply_transposed(rotation, runtime).transpose();
  MatrixXd statistics(x.columns(), 2);
  auto entry = missing.begin();
  const int step = std::max(block_values / x.rows(), 1);
  for (int first = 0; first < x.columns(); first += step) {
    const int count = std::min(step, x.columns() - first);
    const MatrixXd residuals = x.read_block({0, x.rows()}, {first, count}) -
                               matrix::multiply(rotation, scores.middleCols(first, count), runtime);
    for (int j = first; j < first + count; ++j) {
      Eigen::ArrayXd squares =
          residuals.col(j - first).array().square() / model.variance + min_square;
      double observed_count = x.rows();
      for (; entry != missing.end() && entry->column == j; ++entry, --observed_count) {
        squares[entry->row] = 0;
      }
      statistics(j, 0) = std::log(squares.sum() / observed_count);
      statistics(j, 1) = std::log(squares.square().sum() / observed_count) - 2 * statistics(j, 0);
    }
  }
  return statistics;
}

// The likelihood ratios of one statistic. A low value is no sign of an unseen class, so it counts
// as the cluster's mean.
Eigen::ArrayXXd compute_ratios(const VectorXd& reference, const VectorXd& query,
                               const NoveltyOptions& options) {
  // Each cluster's mean is shrunk towards that of all, as if by one more item.
  VectorXd means = VectorXd::Constant(options.cluster_count, reference.mean());
  VectorXd sizes = VectorXd::Ones(options.cluster_count);
  for (Index j = 0; j < reference.size(); ++j) {
    means[options.clusters[j]] += reference[j];
    sizes[options.clusters[j]] += 1;
  }
  means.array() /= sizes.array();
  double squares = 0;
  for (Index j = 0; j < reference.size(); ++j) {
    squares += std::pow(reference[j] - means[options.clusters[j]], 2);
  }
  const auto count = static_cast<double>(reference.size());
  const double deviation = std::max(std::sqrt(squares / count), min_standard_deviation);
  const double df = std::max(count - 1, 1.0);
  const double peak = pdf(boost::math::students_t(df), 0) * out_of_distribution_scale *
                      boost::math::double_constants::root_two_pi;
  const Eigen::ArrayXXd excess =
      (query.replicate(1, means.size()).rowwise() - means.transpose()).array().max(0) / deviation;
  return peak * (1 + excess.square() / df).pow(-(df + 1) / 2);
}

}  // namespace

MatrixXd compute_in_distribution_ratios(const NoveltyItems& reference, const NoveltyItems& query,
                                        const NoveltyOptions& options, Runtime& runtime) {
  const LinearOperator fitted = reference.profiles.scale_items(options.standardize);
  const LinearOperator added = query.profiles.scale_items(options.standardize);
  const int fold_count = std::min(novelty_folds, fitted.columns());
  MatrixXd held_out(fitted.columns(), 2);
  MatrixXd mean = MatrixXd::Zero(added.columns(), 2);
  for (int fold = 0; fold < fold_count; ++fold) {
    VectorXd included = VectorXd::Ones(fitted.columns());
    for (int j = fold; j < fitted.columns(); j += novelty_folds) included[j] = 0;
    const ResidualModel model =
        fit_residual_model(fitted, included, options.component_count, runtime);
    const MatrixXd statistics = compute_statistics(model, fitted, reference.missing, runtime);
    for (int j = fold; j < fitted.columns(); j += novelty_folds)
      held_out.row(j) = statistics.row(j);
    mean += compute_statistics(model, added, query.missing, runtime) / fold_count;
  }
  const Eigen::ArrayXXd ratios = compute_ratios(held_out.col(0), mean.col(0), options) *
                                 compute_ratios(held_out.col(1), mean.col(1), options);
  // An item that is too far to square has NaN.
  return (ratios > min_ratio).select(ratios.min(1), min_ratio);
}

}  // namespace vstmix::embedding
