#include "summary/geometry.h"

#include <algorithm>
#include <cmath>
#include <vector>

namespace vstmix::summary {
namespace {

// Winsorizes 5% of the values at each end, so that a few outliers cannot move the mean.
double winsorized_mean(std::vector<double>& values) {
  constexpr std::size_t one_in = 20;
  const auto low = values.begin() + static_cast<std::ptrdiff_t>(values.size() / one_in);
  const auto high = values.end() - 1 - (low - values.begin());
  std::nth_element(values.begin(), low, values.end());
  const double min_value = *low;
  std::nth_element(low, high, values.end());
  double total = 0;
  for (const double value : values) total += std::clamp(value, min_value, *high);
  return total / static_cast<double>(values.size());
}

}  // namespace

void spherical_positions(const MatrixView& scores, double lift, double* result) {
  const std::size_t items = scores.rows;
  const std::size_t dimensions = scores.columns;
  std::vector<double> lengths(items), values(items);
  for (std::size_t d = 0; d < dimensions; ++d) {
    const double* from = scores.column(d);
    double* to = result + d * items;
    values.assign(from, from + items);
    const double centre = winsorized_mean(values);
    double variance = 0;
    for (std::size_t i = 0; i < items; ++i) variance += (from[i] - centre) * (from[i] - centre);
    const double scale = variance > 0 ? std::pow(variance, -0.25) : 0;
    for (std::size_t i = 0; i < items; ++i) {
      to[i] = (from[i] - centre) * scale;
      lengths[i] += to[i] * to[i];
    }
  }
  values = lengths;
  const double last = lift * std::sqrt(std::max(winsorized_mean(values), 1e-300));
  std::fill_n(result + dimensions * items, items, last);
  for (double& length : lengths) length = 1 / std::sqrt(length + last * last);
  for (std::size_t d = 0; d <= dimensions; ++d) {
    for (std::size_t i = 0; i < items; ++i) result[d * items + i] *= lengths[i];
  }
}

}  // namespace vstmix::summary
