#include "vst/read_sizes.h"

#include <cmath>

#include "support/share_work.h"
#include "vst/lanes.h"

namespace vstmix::vst {
namespace {

double estimate_read_size(const Measurements& x, std::size_t column) {
  // In reads. Rounding for output stays within the tolerance up to the maximum.
  constexpr double tolerance = 0.1;
  constexpr double max_reads = 12;
  // Continuous values pass the tolerance one time in five, so this many rarely do by chance.
  constexpr int min_multiples = 3;
  const std::size_t first = x.start(column), end = x.start(column + 1);
  double smallest = HUGE_VAL;
  for (std::size_t i = first; i < end; ++i) {
    if (x.value(i) > 0) smallest = std::fmin(smallest, x.value(i));
  }
  // Any values that were rounded to decimals are multiples of a power of ten.
  constexpr double rounding_error = 1e-9;
  if (!(std::abs(std::remainder(std::log10(smallest), 1.0)) > rounding_error)) return missing;
  int multiples = 0;
  double value_sum = 0, read_sum = 0;
  for (std::size_t i = first; i < end; ++i) {
    const double reads = x.value(i) / smallest;
    if (!(reads > 0 && reads < max_reads)) continue;
    if (std::abs(reads - std::round(reads)) > tolerance) return missing;
    multiples += static_cast<int>(std::round(reads) > 1);
    value_sum += x.value(i);
    read_sum += std::round(reads);
  }
  return multiples < min_multiples ? missing : value_sum / read_sum;
}

}  // namespace

std::vector<double> estimate_read_sizes(const Measurements& x, Runtime& runtime) {
  std::vector<double> sizes(x.columns);
  share_work(runtime, x.size(), sizes.size(),
             [&](std::size_t column, int) { sizes[column] = estimate_read_size(x, column); });
  return sizes;
}

}  // namespace vstmix::vst
