#include "vst/value_profile.h"

#include <algorithm>
#include <cmath>
#include <vector>

namespace vstmix::vst {
namespace {

struct Moments {
  double count = 0;
  double sum = 0;
  double squares = 0;

  void add(double value) {
    if (std::isnan(value)) return;
    ++count;
    sum += value;
    squares += value * value;
  }
  double mean() const { return sum / count; }
  double variance() const { return std::max(squares - sum * mean(), 0.0) / (count - 1); }
};

struct Row {
  std::size_t index = 0;
  double mean = missing;
  double sd = missing;
  double scaled_mean = missing;  // Under the size factors, like the next.
  double fano = missing;
};

// The quantile of a chi-squared variable over its degrees of freedom, at the normal deviate z, by
// Wilson and Hilferty.
double approximate_chi_squared(double df, double z) {
  const double variance = 2 / (9 * df);
  return std::pow(1 - variance + z * std::sqrt(variance), 3);
}

// Ignores NaN.
double compute_quantile(std::vector<double> values, double probability) {
  const auto is_missing = [](double value) { return std::isnan(value); };
  values.erase(std::remove_if(values.begin(), values.end(), is_missing), values.end());
  if (values.empty()) return missing;
  const auto position =
      values.begin() + std::lround(probability * static_cast<double>(values.size() - 1));
  std::nth_element(values.begin(), position, values.end());
  return *position;
}

// The median absolute value of a field over rows[first, end).
double compute_median(const std::vector<Row>& rows, std::size_t first, std::size_t end,
                      double Row::*field) {
  std::vector<double> values;
  for (std::size_t k = first; k < end; ++k) values.push_back(std::abs(rows[k].*field));
  return compute_quantile(values, 0.5);
}

void profile_distribution(const MatrixView& x, ValueProfile& profile) {
  constexpr double max_small = 10;
  constexpr double min_small_count = 3;
  // Counts that were stored as rounded logarithms stay this close to integers, up to this size.
  constexpr double integer_tolerance = 0.05;
  constexpr double max_tested = 30;
  double present = 0, negative = 0, zeros = 0, small = 0, tested = 0, integers = 0;
  double ones = 0, tail = 0, sum = 0, absolute_sum = 0;
  std::vector<double> sample_means;
  for (std::size_t column = 0; column < x.columns; ++column) {
    Moments sample;
    for (std::size_t row = 0; row < x.rows; ++row) {
      const double value = x(row, column);
      if (std::isnan(value)) continue;
      sample.add(value);
      absolute_sum += std::abs(value);
      if (value > max_tested) continue;
      negative += static_cast<double>(value < 0);
      zeros += static_cast<double>(value == 0);
      small += static_cast<double>(value > 0 && value <= max_small);
      if (value < 0.5) continue;
      ++tested;
      ones += static_cast<double>(value < 1.5);
      tail += static_cast<double>(value >= 5.5 && value < 10.5);
      integers += static_cast<double>(std::abs(value - std::round(value)) < integer_tolerance);
    }
    present += sample.count;
    sum += sample.sum;
    sample_means.push_back(std::abs(sample.mean()));
  }
  profile.negative_fraction = negative / present;
  profile.zero_fraction = zeros / present;
  profile.small_fraction = small < min_small_count ? 0 : small / present;
  profile.integer_fraction = tested < min_small_count ? missing : integers / tested;
  profile.one_fraction = ones / present;
  profile.tail_fraction = tail / 5 / present;
  profile.net_sign = sum / absolute_sum;
  profile.sample_mean_ratio =
      compute_quantile(sample_means, 0.75) / compute_quantile(sample_means, 0.25);
}

// The rows that vary, by rising mean. A single sample has no variances, so all its rows are kept.
std::vector<Row> sort_varying_rows(const MatrixView& x) {
  std::vector<Row> rows;
  for (std::size_t row = 0; row < x.rows; ++row) {
    Moments deviations;
    double origin = missing;
    for (std::size_t column = 0; column < x.columns; ++column) {
      if (std::isnan(origin)) origin = x(row, column);
      deviations.add(x(row, column) - origin);
    }
    const double sd = std::sqrt(deviations.variance());
    if (x.columns == 1 ? deviations.count > 0 : sd > 0) {
      rows.push_back({row, origin + deviations.mean(), sd});
    }
  }
  std::stable_sort(rows.begin(), rows.end(), [](auto& a, auto& b) { return a.mean < b.mean; });
  return rows;
}

// Each sample's mean ratio to the row mean, over the upper half of the rows.
std::vector<double> estimate_size_factors(const MatrixView& x, const std::vector<Row>& rows) {
  std::vector<double> factors(x.columns);
  for (std::size_t column = 0; column < x.columns; ++column) {
    Moments ratios;
    for (std::size_t k = rows.size() / 2; k < rows.size(); ++k) {
      if (rows[k].mean > 0) ratios.add(x(rows[k].index, column) / rows[k].mean);
    }
    factors[column] = ratios.mean() > 0 ? ratios.mean() : missing;
  }
  return factors;
}

void set_fano_factor(const MatrixView& x, const std::vector<double>& factors, Row& row) {
  double count = 0, sum = 0, squares = 0, factor_sum = 0;
  for (std::size_t column = 0; column < x.columns; ++column) {
    const double value = x(row.index, column);
    if (std::isnan(value + factors[column])) continue;
    ++count;
    sum += value;
    squares += value * value / factors[column];
    factor_sum += factors[column];
  }
  row.scaled_mean = sum / factor_sum;
  if (count < 2 || !(sum > 0)) return;
  row.fano =
      (squares / row.scaled_mean - sum) / (count - 1) / approximate_chi_squared(count - 1, 0);
}

double estimate_background_effect(const MatrixView& x, const std::vector<Row>& rows,
                                  const std::vector<double>& factors) {
  constexpr std::size_t min_rows = 8;
  // Chance exceeds this deviate in one table in several thousand.
  constexpr double chance_deviate = 3.7;
  const std::size_t low_count = std::max(min_rows, rows.size() / 7);
  if (2 * low_count > rows.size()) return missing;
  Moments between, within;
  for (std::size_t column = 0; column < x.columns; ++column) {
    Moments ratios;
    for (std::size_t k = 0; k < low_count; ++k) {
      ratios.add(x(rows[k].index, column) / (factors[column] * rows[k].scaled_mean));
    }
    between.add(ratios.mean());
    within.add(ratios.variance());
  }
  const double chance = approximate_chi_squared(between.count - 1, chance_deviate);
  return between.variance() / within.mean() - chance / static_cast<double>(low_count);
}

}  // namespace

ValueProfile profile_values(const MatrixView& x) {
  constexpr std::size_t min_rows = 10;
  // A median of this many rows resists a few outliers.
  constexpr std::size_t min_bin_rows = 7;
  constexpr std::size_t max_bins = 10;
  ValueProfile profile;
  profile_distribution(x, profile);
  std::vector<Row> rows = sort_varying_rows(x);
  const std::size_t count = rows.size();
  profile.varying_rows = static_cast<int>(count);
  if (count < min_rows) return profile;
  const std::vector<double> factors = estimate_size_factors(x, rows);
  for (Row& row : rows) set_fano_factor(x, factors, row);

  const std::size_t first_high = count - std::min(std::max(min_bin_rows, count / 20), count / 4);
  const auto high = [&](double Row::*field) {
    return compute_median(rows, first_high, count, field);
  };
  const auto middle = [&](double Row::*field) {
    return compute_median(rows, count / 4, count - count / 4, field);
  };
  profile.high_mean = high(&Row::mean);
  profile.high_fano = high(&Row::fano);
  profile.mean_ratio = profile.high_mean / middle(&Row::mean);
  profile.sd_ratio = high(&Row::sd) / middle(&Row::sd);
  const double median = rows[count / 2].mean;
  profile.skewness =
      (rows[count - 1 - count / 100].mean - median) / (median - rows[count / 100].mean);

  const std::size_t bins = std::min(max_bins, count / min_bin_rows);
  profile.low_mean = compute_median(rows, 0, count / bins, &Row::mean);
  profile.low_fano = compute_median(rows, 0, count / bins, &Row::fano);
  for (std::size_t bin = 0; bin < bins; ++bin) {
    const double fano =
        compute_median(rows, bin * count / bins, (bin + 1) * count / bins, &Row::fano);
    profile.min_fano = std::fmin(profile.min_fano, fano);
  }
  // The logarithm of a variance has the variance 2 / df, and a median about twice that of a mean.
  const std::size_t df = count / bins * (x.columns - 1);
  profile.fano_error = std::sqrt(4 / static_cast<double>(df));
  profile.background_effect = estimate_background_effect(x, rows, factors);
  return profile;
}

}  // namespace vstmix::vst
