// Packs of doubles over the floats that the fit stores. NaN marks what is missing.
#ifndef VSTMIX_VST_LANES_H
#define VSTMIX_VST_LANES_H

#include <cstring>
#include <limits>

#include "support/dispatch.h"

namespace vstmix::vst {

inline constexpr double missing = std::numeric_limits<double>::quiet_NaN();

// Runs of rows are padded to a multiple of this, so that no loop needs a remainder.
inline constexpr int widest_pack = simd::widest_bytes / static_cast<int>(sizeof(double));

constexpr int padded(int count) { return (count + widest_pack - 1) / widest_pack * widest_pack; }

template <class P>
VSTMIX_KERNEL inline P load(const float* from) {
  typename simd::Pack<float, P::lanes * 4>::Vector narrow;
  std::memcpy(&narrow, from, sizeof narrow);
  return __builtin_convertvector(narrow, typename P::Vector);
}

template <class P>
VSTMIX_KERNEL inline void store(const P& values, float* to) {
  using Narrow = typename simd::Pack<float, P::lanes * 4>::Vector;
  const Narrow narrow = __builtin_convertvector(values.v, Narrow);
  std::memcpy(to, &narrow, sizeof narrow);
}

template <class P>
VSTMIX_KERNEL inline void add_to(double* total, const P& values) {
  (P::load(total) + values).store(total);
}

// `value` in the lanes where `x` is not missing, and `otherwise` in the rest.
template <class P>
VSTMIX_KERNEL inline P if_present(const P& x, const P& value, const P& otherwise = P(0.0)) {
  return simd::if_equal(x, x, value, otherwise);
}

template <class P>
struct PackType {
  using Type = P;
};

// Calls kernel(tag), in which `typename decltype(tag)::Type` is the instruction set's pack of
// doubles.
template <class Kernel>
auto with_packs(simd::InstructionSet instruction_set, const Kernel& kernel) {
  return simd::dispatch(instruction_set, [&](auto width) VSTMIX_KERNEL {
    return kernel(PackType<simd::Pack<double, decltype(width)::bytes>>{});
  });
}

}  // namespace vstmix::vst

#endif
