#include "embedding/signal_rank.h"

#include <cmath>
#include <utility>

#include "embedding/neighbours.h"

namespace vstmix::embedding {
namespace {

using Eigen::ArrayXd;
using matrix::LinearOperator;

// With these, noise passes for signal about once in a thousand times.
constexpr double tracy_widom_quantile = 3.27;
constexpr double noise_quantile = 2.33;
// Less of the total than this is rounding error, and leaves no noise to compare with.
constexpr double min_noise_fraction = 1e-10;
// A feature's noise is inferred from its residual as if at least this fraction were left.
constexpr double min_residual_fraction = 0.5;
// With more signal components than this, as in most real data, an item's residual is largely its
// own biology. Weighting by it then serves the rank, but makes the components less informative.
constexpr int max_equalized_rank = 10;
// An item's noise variance is shrunk towards the median, as if by this many more features.
constexpr double noise_prior_features = 30;

// Estimates from `degrees` degrees of freedom differ by chance, for which the last factor corrects.
double count_effectively(const ArrayXd& variances, double degrees) {
  return std::pow(variances.sum(), 2) / variances.square().sum() * (1 + 2 / degrees);
}

// The largest eigenvalue of noise whose features have these variances, estimated from `degrees`
// degrees of freedom: the minimum over x > max(f) of x + sum(f x / (x - f)) / degrees (Silverstein
// and Choi 1995). Among many items it is set by the noisiest features, and not by the average one.
double compute_noise_edge(const ArrayXd& estimates, double degrees) {
  constexpr int bisections = 12;
  // The estimates are shrunk until they vary only as much as the true variances do.
  const double mean = estimates.mean();
  const double variance = (estimates - mean).square().mean();
  const double sampling_variance = 2 * estimates.square().mean() / (degrees + 2);
  const ArrayXd f =
      mean + (estimates - mean) * std::sqrt(std::max(1 - sampling_variance / variance, 0.0));
  double lower = f.maxCoeff();
  double upper = lower + std::sqrt(f.square().sum() / degrees);
  for (int step = 0; step < bisections; ++step) {
    const double x = (lower + upper) / 2;
    ((f / (x - f)).square().sum() > degrees ? lower : upper) = x;
  }
  return upper + upper * (f / (upper - f)).sum() / degrees;
}

double compute_included_median(const ArrayXd& values, const VectorXd& weights) {
  std::vector<double> included;
  for (Index j = 0; j < values.size(); ++j) {
    if (weights[j] > 0) included.push_back(values[j]);
  }
  return matrix::compute_median(std::move(included));
}

// The residual of an item with leverage h has 1 - h of its noise. Beyond a half, the item has a
// component mostly to itself, and the estimate tends to its leave-one-out residual.
ArrayXd estimate_noise_variances(const LinearOperator& x, const Pca& pca, int rank) {
  const Center& center = pca.center;
  ArrayXd residuals = center.squared_distances;
  ArrayXd leverages = ArrayXd::Constant(x.columns(), 1 / center.weights.sum());
  const double divisor = center.compute_divisor();
  for (int k = 0; k < rank; ++k) {
    residuals -= pca.scores.col(k).array().square();
    leverages += pca.scores.col(k).array().square() / (pca.variance[k] * divisor);
  }
  const ArrayXd complements = (1 - center.weights.array() * leverages).max(1e-6);
  const ArrayXd squares = (residuals.max(0) / complements * (1 / complements - 1).max(1))
                              .min(center.squared_distances.array());
  const double degrees = std::max(x.rows() - x.constraints.features - rank, 1);
  const double median = compute_included_median(squares, center.weights) / degrees;
  return (squares + noise_prior_features * median) / (degrees + noise_prior_features);
}

// The factor by which each weight must fall for no item to have more noise than the median one, or
// all ones if none has enough to make a component: a spike needs a relative variance of
// 1 + sqrt(items / features) (Baik, Ben Arous and Peche 2005).
ArrayXd compute_noise_factors(const LinearOperator& x, const Pca& pca, const ArrayXd& noise) {
  const ArrayXd weighted = pca.center.weights.array() * noise;
  const double median = compute_included_median(weighted, pca.center.weights);
  const double spike = 1 + std::sqrt(static_cast<double>(x.columns()) / x.rows());
  // An item also needs a good part of the last component's sum of squares to be among them.
  const double last_squares = pca.variance[pca.variance.size() - 1] * pca.center.compute_divisor();
  const double threshold = std::max(spike * median, last_squares / (2 * x.rows()));
  if (!(median > 0) || weighted.maxCoeff() <= threshold) return ArrayXd::Ones(x.columns());
  return median / weighted.max(median);
}

}  // namespace

int estimate_signal_rank(const LinearOperator& x, const Pca& pca, double item_count) {
  const Center& center = pca.center;
  const double item_degrees = item_count - 1 - x.constraints.items;
  const double feature_degrees = x.rows() - x.constraints.features;
  ArrayXd feature_residuals = center.feature_variance;
  ArrayXd item_residuals = center.weights.cwiseProduct(center.squared_distances);
  // A component takes its squared loading of each feature's noise with it.
  ArrayXd feature_leverages = ArrayXd::Zero(x.rows());
  const double total = feature_residuals.sum();
  // Beyond half of the degrees of freedom, too few are left to measure the noise.
  const auto max_rank = std::min(pca.variance.size(), static_cast<Index>((item_degrees + 1) / 2));
  double noise = total;
  int rank = 0;
  for (int k = 1; k <= max_rank; ++k) {
    const double variance = pca.variance[k - 1];
    noise -= variance;
    if (k >= std::min(item_degrees, feature_degrees)) break;
    if (noise <= min_noise_fraction * total) return k;
    feature_residuals -= variance * pca.rotation.col(k - 1).array().square();
    feature_leverages += pca.rotation.col(k - 1).array().square();
    item_residuals -= center.weights.array() * pca.scores.col(k - 1).array().square();
    const double b = std::min(count_effectively(feature_residuals.max(0), item_degrees - k),
                              feature_degrees - k);
    const double a = std::min(count_effectively(item_residuals.max(0), b), item_degrees - k);
    const double root = std::sqrt(a + 1) + std::sqrt(b + 1);
    const double fluctuation = root * std::cbrt(1 / std::sqrt(a + 1) + 1 / std::sqrt(b + 1));
    // In a small matrix the noise itself is uncertain.
    const double max_noise = noise / (a * b) * std::exp(noise_quantile * std::sqrt(2 / (a * b)));
    const double margin = 1 + tracy_widom_quantile * fluctuation / (root * root);
    if (variance <= max_noise * root * root * margin) continue;
    const ArrayXd feature_noise =
        feature_residuals.max(0) / (1 - feature_leverages).max(min_residual_fraction);
    if (variance > compute_noise_edge(feature_noise, a) * margin) rank = k;
  }
  return rank;
}

SignalPca fit_signal_pca(const LinearOperator& x, const std::vector<int>& duplicates,
                         const PcaOptions& options, Runtime& runtime) {
  VectorXd included(x.columns());
  for (int j = 0; j < x.columns(); ++j) included[j] = duplicates[j] == j ? 1 : 0;
  const Center mean = compute_center(x, included, runtime);
  SignalPca result{compute_pca(x, compute_robust_center(x, mean, runtime), options, runtime), 0,
                   mean.feature_variance.sum(), VectorXd::Zero(x.columns())};
  Pca& pca = result.pca;
  if (pca.variance.size() == 0) return result;

  const ArrayXd replicate_counts = count_replicates(x, pca.scores, duplicates, runtime);
  const double item_count = (included.array() / replicate_counts).sum();
  const auto reweight_items = [&](const ArrayXd& factors) {
    const VectorXd weights = pca.center.weights.array() * factors;
    return compute_pca(x, compute_center(x, weights, runtime), options, runtime);
  };
  if (replicate_counts.maxCoeff() > 1) pca = reweight_items(replicate_counts.inverse());
  result.signal_rank = estimate_signal_rank(x, pca, item_count);

  const ArrayXd noise = estimate_noise_variances(x, pca, result.signal_rank);
  for (int j = 0; j < x.columns(); ++j) result.noise_variance[j] = noise[duplicates[j]];
  const ArrayXd factors = compute_noise_factors(x, pca, noise);
  if (factors.minCoeff() == 1) return result;
  Pca equalized = reweight_items(factors);
  result.signal_rank = estimate_signal_rank(x, equalized, item_count);
  if (result.signal_rank <= max_equalized_rank) pca = std::move(equalized);
  return result;
}

}  // namespace vstmix::embedding
