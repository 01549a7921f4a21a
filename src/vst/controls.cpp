#include "vst/controls.h"

#include <algorithm>
#include <cmath>
#include <iterator>

#include "vst/lanes.h"

namespace vstmix::vst {
namespace {

struct WeightedMean {
  double sum = 0;
  double weight = 0;

  void add(double value, double value_weight = 1) {
    if (std::isnan(value + value_weight)) return;
    sum += value * value_weight;
    weight += value_weight;
  }
  double get() const { return sum / weight; }
};

double get_log(const MatrixView& x, std::size_t row, std::size_t sample) {
  return x(row, sample) > 0 ? std::log(x(row, sample)) : missing;
}

// Of the values that are not NaN, or 0 if all are.
double compute_lower_median(const std::vector<double>& values) {
  std::vector<double> sorted;
  std::copy_if(values.begin(), values.end(), std::back_inserter(sorted),
               [](double value) { return !std::isnan(value); });
  std::sort(sorted.begin(), sorted.end());
  return sorted.empty() ? 0 : sorted[(sorted.size() - 1) / 2];
}

}  // namespace

std::vector<double> estimate_sample_effects(const MatrixView& controls) {
  // Alternating means converge in a few iterations unless most values are missing.
  constexpr int iterations = 50;
  // Keeps the weights finite if the controls fit exactly.
  constexpr double min_variance = 1e-12;
  std::vector<double> effects(controls.columns, 0);
  std::vector<double> levels(controls.rows), variances(controls.rows);
  for (int iteration = 0; iteration < iterations; ++iteration) {
    for (std::size_t row = 0; row < controls.rows; ++row) {
      WeightedMean level, variance;
      for (std::size_t j = 0; j < controls.columns; ++j) {
        level.add(get_log(controls, row, j) - effects[j]);
      }
      levels[row] = level.get();
      for (std::size_t j = 0; j < controls.columns; ++j) {
        variance.add(std::pow(get_log(controls, row, j) - effects[j] - levels[row], 2));
      }
      // A single value fits exactly and says nothing about its sample.
      variances[row] = variance.weight > 1 ? variance.get() : missing;
    }
    const double prior_variance = std::max(compute_lower_median(variances), min_variance);
    WeightedMean centre;
    for (std::size_t j = 0; j < controls.columns; ++j) {
      WeightedMean effect;
      for (std::size_t row = 0; row < controls.rows; ++row) {
        effect.add(get_log(controls, row, j) - levels[row], 1 / (variances[row] + prior_variance));
      }
      effects[j] = effect.get();
      centre.add(effects[j]);
    }
    for (double& effect : effects) effect -= centre.get();
  }
  return effects;
}

}  // namespace vstmix::vst
