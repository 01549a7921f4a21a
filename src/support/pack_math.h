// Logarithm and exponential on packs of float or double, to a few units in the last place.
#ifndef VSTMIX_SUPPORT_PACK_MATH_H
#define VSTMIX_SUPPORT_PACK_MATH_H

#include <limits>

#include "support/pack.h"

namespace vstmix::simd {

template <class T>
struct FloatFormat {
  using Bits = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;
  static constexpr int fraction_bits = std::numeric_limits<T>::digits - 1;
  static constexpr Bits bias = std::numeric_limits<T>::max_exponent - 1;
  // Adding this rounds to an integer, which then fills the low bits.
  static constexpr T rounder = static_cast<T>(Bits{3} << (fraction_bits - 1));
  // The high part has few enough bits for its product with any exponent to be exact.
  static constexpr T ln2_high = static_cast<T>(355.0 / 512);
  static constexpr T ln2_low = static_cast<T>(-2.121944400546905827679e-4);
};

constexpr double inverse_factorial(int n) { return n < 2 ? 1 : inverse_factorial(n - 1) / n; }

// Horner's rule for the sum of x^(k - First) / k!, k = First..Last.
template <int First, int Last, class P>
VSTMIX_KERNEL inline P exp_series(const P& x) {
  constexpr auto coefficient = static_cast<typename P::Value>(inverse_factorial(First));
  if constexpr (First == Last) {
    return P(coefficient);
  } else {
    return exp_series<First + 1, Last>(x) * x + coefficient;
  }
}

// Horner's rule for the sum of 2 x^(k - First) / (2k + 1), k = First..Last.
template <int First, int Last, class P>
VSTMIX_KERNEL inline P atanh_series(const P& x) {
  constexpr auto coefficient = static_cast<typename P::Value>(2.0 / (2 * First + 1));
  if constexpr (First == Last) {
    return P(coefficient);
  } else {
    return atanh_series<First + 1, Last>(x) * x + coefficient;
  }
}

// Saturates near the smallest and largest normal numbers, so it is never zero or infinite.
template <class T, int Bytes>
VSTMIX_KERNEL inline Pack<T, Bytes> exp(const Pack<T, Bytes>& x) {
  using P = Pack<T, Bytes>;
  using Format = FloatFormat<T>;
  constexpr bool single = sizeof(T) == 4;
  // Just inside the logarithms of the smallest and the largest normal number.
  constexpr T limit = single ? 86 : 707;
  const P clamped = min(P(limit), max(P(-limit), x));
  const P shifted = clamped * static_cast<T>(1.442695040888963407) + Format::rounder;
  const P power = shifted - Format::rounder;
  const P rest = clamped - power * Format::ln2_high - power * Format::ln2_low;
  const auto exponent = reinterpret<typename Format::Bits>(shifted) + Format::bias;
  // For |rest| up to ln(2) / 2, the next term is about as small as the rounding error.
  constexpr int degree = single ? 6 : 13;
  return exp_series<0, degree>(rest) * reinterpret<T>(exponent << Format::fraction_bits);
}

// For positive, normal, finite x. Other lanes give an arbitrary number.
template <class T, int Bytes>
VSTMIX_KERNEL inline Pack<T, Bytes> log(const Pack<T, Bytes>& x) {
  using P = Pack<T, Bytes>;
  using Format = FloatFormat<T>;
  using Bits = typename Format::Bits;
  constexpr Bits fraction_mask = (Bits{1} << Format::fraction_bits) - 1;
  // The offset puts the mantissa between sqrt(1/2) and sqrt(2), where the series is shortest.
  const auto root_half = reinterpret<Bits>(P(static_cast<T>(0.707106781186547524)));
  const auto moved = reinterpret<Bits>(x) + (reinterpret<Bits>(P(T{1})) - root_half);
  const P mantissa = reinterpret<T>((moved & fraction_mask) + root_half);
  const P power =
      reinterpret<T>((moved >> Format::fraction_bits) + reinterpret<Bits>(P(Format::rounder))) -
      (Format::rounder + Format::bias);
  const P ratio = (mantissa - T{1}) / (mantissa + T{1});
  // For |ratio| up to 0.172, the next term is below the rounding error.
  constexpr int last_term = sizeof(T) == 4 ? 4 : 9;
  const P series = ratio * atanh_series<0, last_term>(ratio * ratio);
  return power * Format::ln2_low + series + power * Format::ln2_high;
}

}  // namespace vstmix::simd

#endif
