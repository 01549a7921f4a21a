#include "vst/screening.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "vst/select.h"

namespace vstmix::vst {
namespace {

constexpr float infinity = std::numeric_limits<float>::infinity();
// The low quantiles lie in the background, and the high one is bright but seldom saturated.
constexpr double lowest_fraction = 0.004;
constexpr double low_fraction = 0.02;
constexpr double high_fraction = 0.9;
// Offsets can fit the very lowest rows exactly, so the low quantile has this many values at or
// below it where it can.
constexpr double min_low = 5;
constexpr double max_low_fraction = 0.25;

using Narrow = simd::Pack<float, 16>;

// Removes the rows in which two or more of these samples are present and all agree, and counts
// them.
double remove_ties(Panel& panel, const Tile& tile, const std::vector<int>& samples) {
  // A few roundings of a float.
  constexpr float tolerance = 1e-6F;
  double removed = 0;
  for (int row = 0; row < tile.rows; row += Narrow::lanes) {
    Narrow low(infinity);
    Narrow high(-infinity);
    Narrow count(0.0F);
    int open = Narrow::lanes;
    const auto tied = [&](int lane) {
      return !(high[lane] - low[lane] > tolerance * std::abs(high[lane]));
    };
    for (std::size_t seen = 0; seen < samples.size() && open > 0; ++seen) {
      const Narrow x = Narrow::load(panel.column(tile, samples[seen]) + row);
      low = simd::min(x, low);
      high = simd::if_less(high, x, x, high);
      count += simd::if_equal(x, x, Narrow(1.0F), Narrow(0.0F));
      const Narrow range = high - low;
      const Narrow limit = simd::max(high, -high) * tolerance;
      open = static_cast<int>(simd::sum(simd::if_less(limit, range, Narrow(0.0F), Narrow(1.0F))));
    }
    for (int lane = 0; lane < Narrow::lanes && open > 0; ++lane) {
      if (count[lane] < 2 || !tied(lane)) continue;
      for (const int sample : samples) panel.column(tile, sample)[row + lane] = missing;
      ++removed;
    }
  }
  return removed;
}

double exact_median(const std::vector<float>& values, int count) {
  const auto ranked = [&](int rank) -> double {
    return quantile(values.data(), values.size(), static_cast<double>(rank) / count);
  };
  return count == 0 ? missing : (ranked((count + 1) / 2) + ranked(count / 2 + 1)) / 2;
}

int count_present(const std::vector<float>& values) {
  const auto present = [](float value) { return !std::isnan(value); };
  return static_cast<int>(std::count_if(values.begin(), values.end(), present));
}

// Runs task(stratum, sample, values) on a copy of each sample in each stratum.
template <class Task>
void for_each_column(const Panel& panel, const Task& task) {
  const std::size_t samples = panel.samples();
  std::vector<std::vector<float>> copies(panel.runtime().threads());
  share_work(panel.runtime(), panel.rows() * samples, panel.strata() * samples,
             [&](std::size_t index, int worker) {
               const int stratum = static_cast<int>(index / samples);
               const int sample = static_cast<int>(index % samples);
               std::vector<float> values = std::move(copies[worker]);
               panel.gather(stratum, sample, values);
               task(stratum, sample, values);
               copies[worker] = std::move(values);
             });
}

// Of the values that are not NaN.
double median(std::vector<double> values) {
  const auto absent = [](double value) { return std::isnan(value); };
  values.erase(std::remove_if(values.begin(), values.end(), absent), values.end());
  if (values.empty()) return missing;
  std::sort(values.begin(), values.end());
  return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

}  // namespace

Profile profile_of(const std::vector<float>& values) {
  const auto at = [&](double fraction) { return quantile(values.data(), values.size(), fraction); };
  const int count = count_present(values);
  const double low = std::clamp(min_low / std::max(count, 1), low_fraction, max_low_fraction);
  return {count, at(lowest_fraction), at(low), at(0.5), at(high_fraction)};
}

Extent extent_of(const Stratum& stratum, const std::vector<Profile>& profiles) {
  const auto compute_median = [&](double Profile::*quantile) {
    std::vector<double> values(profiles.size());
    for (std::size_t j = 0; j < values.size(); ++j) {
      values[j] = stratum.samples[j](profiles[j].*quantile);
    }
    return median(values);
  };
  return {compute_median(&Profile::lowest), compute_median(&Profile::low),
          compute_median(&Profile::middle), compute_median(&Profile::high)};
}

Screening screen(Panel& panel, const ScreeningOptions& options) {
  Screening result;
  result.profiles.assign(panel.strata(), std::vector<Profile>(panel.samples()));
  std::vector<int> all_samples(panel.samples());
  std::iota(all_samples.begin(), all_samples.end(), 0);
  if (options.ties) {
    const auto constant = [&](const Tile& tile) { return remove_ties(panel, tile, all_samples); };
    result.tied_sets = panel.groups() * panel.sum(constant);
  }

  if (options.full_medians) {
    for_each_column(panel, [&](int stratum, int sample, const std::vector<float>& values) {
      result.profiles[stratum][sample].full_median = exact_median(values, count_present(values));
    });
  }
  result.censoring = Censoring(panel);

  if (options.ties && panel.groups() > 1) {
    result.tied_sets += panel.sum([&](const Tile& tile) {
      double removed = 0;
      for (const auto& samples : panel.design().groups)
        removed += remove_ties(panel, tile, samples);
      return removed;
    });
  }

  for_each_column(panel, [&](int stratum, int sample, const std::vector<float>& values) {
    Profile& profile = result.profiles[stratum][sample];
    const double full_median = profile.full_median;
    profile = profile_of(values);
    profile.full_median = full_median;
  });
  return result;
}

}  // namespace vstmix::vst
