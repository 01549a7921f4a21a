#include "vst/select.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <limits>
#include <vector>

#include "support/share_work.h"

namespace vstmix::vst {
namespace {

constexpr float infinity = std::numeric_limits<float>::infinity();

struct Bracket {
  float low = -infinity;
  float high = infinity;
};

struct Tally {
  std::size_t present = 0;
  std::size_t below = 0;
  std::vector<float> inside;
};

float nth(std::vector<float>& values, std::size_t rank) {
  const auto position = values.begin() + static_cast<std::ptrdiff_t>(rank);
  std::nth_element(values.begin(), position, values.end());
  return *position;
}

Bracket guess_bracket(const float* values, std::size_t count, double probability) {
  // Fewer values are selected from more quickly as they are.
  constexpr std::size_t min_sampled = 1000;
  // This balances the work on the sample against the work on what the bracket holds.
  constexpr double step_factor = 1.5;
  // A bracket that misses costs only another pass.
  constexpr double standard_errors = 3;
  Bracket bracket;
  if (count < min_sampled) return bracket;
  const auto stride =
      static_cast<std::size_t>(step_factor * std::cbrt(static_cast<double>(count))) | 1U;
  std::vector<float> sample;
  for (std::size_t i = 0; i < count; i += stride) {
    if (!std::isnan(values[i])) sample.push_back(values[i]);
  }
  const auto size = static_cast<double>(sample.size());
  const double margin = 2 + standard_errors * std::sqrt(size * probability * (1 - probability));
  const double first = size * probability - margin;
  const double last = size * probability + margin;
  if (first >= 0) bracket.low = nth(sample, static_cast<std::size_t>(first));
  if (last < size) bracket.high = nth(sample, static_cast<std::size_t>(last));
  return bracket;
}

Tally tally(const float* values, std::size_t count, const Bracket& bracket) {
  // Packs count and mark a run of values, and only the marked ones are then looked at.
  using P = simd::Pack<float, 16>;
  using Marks = simd::Pack<std::uint32_t, 16>;
  constexpr std::size_t run = 32 * std::size_t{P::lanes};
  const P low(bracket.low);
  const P high(bracket.high);
  const Marks none(0U);
  const Marks one(1U);
  Tally total;
  std::array<float, run> last{};
  for (std::size_t first = 0; first < count; first += run) {
    const float* from = values + first;
    if (count - first < run) {
      last.fill(std::numeric_limits<float>::quiet_NaN());
      std::copy(from, values + count, last.begin());
      from = last.data();
    }
    Marks present = none, below = none, marks = none;
    for (std::size_t i = 0; i < run; i += P::lanes) {
      const P x = P::load(from + i);
      const Marks here = simd::if_equal(x, x, one, none);
      const Marks under = simd::if_less(x, low, one, none);
      present += here;
      below += under;
      marks = marks + marks + simd::if_less(high, x, none, here - under);
    }
    total.present += simd::sum(present);
    total.below += simd::sum(below);
    for (int lane = 0; lane < P::lanes; ++lane) {
      for (std::uint32_t bits = marks[lane]; bits != 0; bits &= bits - 1) {
        total.inside.push_back(from[(31 - __builtin_ctz(bits)) * P::lanes + lane]);
      }
    }
  }
  return total;
}

Tally shared_tally(const float* values, std::size_t count, const Bracket& bracket,
                   Runtime& runtime) {
  constexpr std::size_t part_length = 32768;
  std::vector<Tally> parts(count / part_length + 1);
  share_work(runtime, count, parts.size(), [&](std::size_t part, int) {
    const std::size_t first = part * part_length;
    parts[part] = tally(values + first, std::min(part_length, count - first), bracket);
  });
  Tally total;
  for (const Tally& part : parts) {
    total.present += part.present;
    total.below += part.below;
    total.inside.insert(total.inside.end(), part.inside.begin(), part.inside.end());
  }
  return total;
}

}  // namespace

float quantile(const float* values, std::size_t count, double probability, Runtime* runtime) {
  Bracket bracket = guess_bracket(values, count, probability);
  while (true) {
    Tally totals = runtime == nullptr ? tally(values, count, bracket)
                                      : shared_tally(values, count, bracket, *runtime);
    if (totals.present == 0) return std::numeric_limits<float>::quiet_NaN();
    const double smallest = std::round(probability * static_cast<double>(totals.present));
    const auto rank = static_cast<std::size_t>(std::max(smallest, 1.0)) - 1;
    if (rank < totals.below) {
      bracket = {-infinity, bracket.low};
    } else if (rank >= totals.below + totals.inside.size()) {
      bracket = {bracket.high, infinity};
    } else {
      return nth(totals.inside, rank - totals.below);
    }
  }
}

}  // namespace vstmix::vst
