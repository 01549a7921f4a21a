#include "preprocess/dropout.h"

#include <cmath>

#include "matrix/moments.h"
#include "support/evenly_spaced.h"

namespace vstmix::preprocess {
namespace {

// Values missing at random pass this once in a hundred times, and then give a nearly flat curve.
constexpr double min_z_score = 2.33;
// A few features may be in unlike units, so that their levels cannot be compared.
constexpr int min_comparable_features = 11;
// In standard deviations of the values. Levels cannot resolve a sharper curve.
constexpr double min_logistic_scale = 0.1;
constexpr double max_logistic_scale = 100;
// These find the logistic scale to five digits.
constexpr int bisections = 20;
// Enough for two parameters, and each bisection reads them all.
constexpr std::size_t max_values = 200000;

// The z score of the correlation between the rank of a level and its number of observed values.
double test_trend(const matrix::Moments& moments) {
  std::vector<std::pair<double, double>> levels;
  const double mean_count = moments.count.mean();
  for (Index i = 0; i < moments.count.size(); ++i) {
    levels.emplace_back(moments.mean[i], moments.count[i] - mean_count);
  }
  std::sort(levels.begin(), levels.end());
  const auto n = static_cast<double>(levels.size());
  double products = 0;
  double squares = 0;
  double rank = (1 - n) / 2;
  for (const auto& [level, excess] : levels) {
    products += rank++ * excess;
    squares += excess * excess;
  }
  // Integer counts that are not all equal have squares of a half or more.
  constexpr double rounding = 0.1;
  return squares > rounding ? products / std::sqrt(squares * n * (n + 1) / 12) : 0;
}

// Observed values with their levels, and the levels of missing values.
struct LevelSample {
  std::vector<double> values;
  std::vector<double> levels;
  double missing_count = 0;
  double missing_level_sum = 0;
};

LevelSample sample_levels(const matrix::LinearOperator& x, bool by_feature,
                          const matrix::Moments& moments) {
  const auto step =
      static_cast<int>(even_step(std::size_t{1} * x.rows() * x.columns(), max_values));
  LevelSample sample;
  for (int j = 0; j < x.columns(); j += by_feature ? 1 : step) {
    const VectorXd column = x.read_column(j);
    for (int i = 0; i < x.rows(); i += by_feature ? step : 1) {
      const double count = moments.count[by_feature ? i : j];
      const double mean = moments.mean[by_feature ? i : j];
      if (count < 2) continue;
      if (std::isnan(column[i])) {
        sample.missing_count += 1;
        sample.missing_level_sum += mean;
      } else {
        sample.values.push_back(column[i]);
        sample.levels.push_back((count * mean - column[i]) / (count - 1));
      }
    }
  }
  return sample;
}

Dropout match_missing_values(const LevelSample& sample) {
  if (sample.missing_count == 0) return {};
  const auto count = static_cast<Index>(sample.values.size());
  const auto values = Eigen::ArrayXd::Map(sample.values.data(), count);
  const auto levels = Eigen::ArrayXd::Map(sample.levels.data(), count);
  const double minimum = values.minCoeff();
  const double deviation = std::sqrt((values - values.mean()).square().mean());
  if (!(deviation > 0)) return {};

  Dropout curve;
  double lower = min_logistic_scale * deviation;
  double upper = max_logistic_scale * deviation;
  for (int step = 0; step < bisections; ++step) {
    curve.logistic_scale = std::sqrt(lower * upper);
    const Eigen::ArrayXd odds = ((minimum - values) / curve.logistic_scale).exp();
    curve.limit = minimum + curve.logistic_scale * std::log(sample.missing_count / odds.sum());
    const bool is_too_sharp =
        (odds * levels).sum() / odds.sum() < sample.missing_level_sum / sample.missing_count;
    (is_too_sharp ? lower : upper) = curve.logistic_scale;
  }
  return curve;
}

}  // namespace

Dropout fit_dropout(const matrix::LinearOperator& x, Runtime& runtime) {
  const matrix::Moments features = matrix::compute_row_moments(x, runtime);
  // An item that lacks a high feature must not seem low for it.
  matrix::LinearOperator centered = x;
  centered.subtract_profile(features.mean);
  const double item_score = test_trend(matrix::compute_column_moments(centered, runtime));
  const double feature_score = x.rows() < min_comparable_features ? 0 : test_trend(features);
  if (std::max(item_score, feature_score) < min_z_score) return {};
  const bool by_feature = feature_score > item_score;
  return match_missing_values(sample_levels(
      x, by_feature, by_feature ? features : matrix::compute_column_moments(x, runtime)));
}

}  // namespace vstmix::preprocess
