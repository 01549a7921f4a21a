#include "preprocess/winsorization.h"

#include <array>
#include <cmath>
#include <limits>

namespace vstmix::preprocess {
namespace {

// For Gaussian values this is about twelve standard deviations.
constexpr double margin_widths = 3;
// The range of few items can be narrow by chance. At this many, the margin is doubled.
constexpr double margin_doubling_items = 30;
// Rarely expressed genes have no width of their own, so all features get that of the wider ones.
constexpr double common_width_quantile = 0.9;
// With fewer items, trimming at each end would leave too little range.
constexpr int min_items_to_trim_one = 4;
constexpr int min_items_to_trim_two = 10;
constexpr double infinity = std::numeric_limits<double>::infinity();

// The three largest values so far, in decreasing order.
struct LargestValues {
  std::array<double, 3> values{-infinity, -infinity, -infinity};

  void add(double x) {
    if (!(x > values[2])) return;
    for (double& value : values) {
      if (x > value) std::swap(x, value);
    }
  }
};

}  // namespace

Limits compute_trimmed_ranges(const matrix::Storage& x) {
  std::vector<LargestValues> highs(x.rows()), negated_lows(x.rows());
  std::vector<int> zero_counts(x.rows(), x.columns());
  for (int j = 0; j < x.columns(); ++j) {
    const matrix::Column column = x.get_column(j);
    for (int e = 0; e < column.count; ++e) {
      const int i = column.get_row(e);
      highs[i].add(column.values[e]);
      negated_lows[i].add(-column.values[e]);
      --zero_counts[i];
    }
  }
  const int trimmed = x.columns() >= min_items_to_trim_two   ? 2
                      : x.columns() >= min_items_to_trim_one ? 1
                                                             : 0;
  Limits ranges{VectorXd::Constant(x.rows(), -infinity), VectorXd::Constant(x.rows(), infinity)};
  for (int i = 0; i < x.rows(); ++i) {
    for (int zero = 0; zero < std::min(zero_counts[i], trimmed + 1); ++zero) {
      highs[i].add(0);
      negated_lows[i].add(0);
    }
    if (highs[i].values[trimmed] < -negated_lows[i].values[trimmed]) continue;
    ranges.lower[i] = -negated_lows[i].values[trimmed];
    ranges.upper[i] = highs[i].values[trimmed];
  }
  return ranges;
}

Limits compute_outlier_limits(const Limits& trimmed_ranges, int item_count) {
  const VectorXd widths = trimmed_ranges.upper - trimmed_ranges.lower;
  std::vector<double> finite;
  std::copy_if(widths.data(), widths.data() + widths.size(), std::back_inserter(finite),
               [](double width) { return std::isfinite(width); });
  double common_width = 0;
  if (!finite.empty()) {
    const auto quantile =
        finite.begin() + static_cast<std::ptrdiff_t>(common_width_quantile * finite.size());
    std::nth_element(finite.begin(), quantile, finite.end());
    common_width = *quantile;
  }
  // Without a common width there is no scale on which a value could be outlying.
  const VectorXd margins = margin_widths * (1 + margin_doubling_items / item_count) *
                           widths.cwiseMax(common_width > 0 ? common_width : infinity);
  return {trimmed_ranges.lower - margins, trimmed_ranges.upper + margins};
}

std::vector<matrix::Entry> find_outliers(const matrix::Storage& x, const Limits& limits) {
  std::vector<int> nonzero_rows;
  for (int i = 0; i < x.rows(); ++i) {
    if (limits.lower[i] > 0 || limits.upper[i] < 0) nonzero_rows.push_back(i);
  }
  std::vector<matrix::Entry> outliers;
  for (int j = 0; j < x.columns(); ++j) {
    const auto test_value = [&](int i, double value) {
      if (value > limits.upper[i]) outliers.push_back({i, j, limits.upper[i]});
      if (value < limits.lower[i]) outliers.push_back({i, j, limits.lower[i]});
    };
    const matrix::Column column = x.get_column(j);
    for (int e = 0; e < column.count; ++e) test_value(column.get_row(e), column.values[e]);
    if (column.count == x.rows()) continue;
    for (const int i : nonzero_rows) {
      if (!std::binary_search(column.rows, column.rows + column.count, i)) test_value(i, 0);
    }
  }
  return outliers;
}

}  // namespace vstmix::preprocess
