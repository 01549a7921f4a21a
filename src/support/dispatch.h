// Runs a kernel, written once, on the instruction set chosen at run time.
#ifndef VSTMIX_SUPPORT_DISPATCH_H
#define VSTMIX_SUPPORT_DISPATCH_H

#include "support/pack.h"

namespace vstmix::simd {

enum class InstructionSet : int { baseline = 0, avx2 = 1, avx512 = 2 };

template <int Bytes>
struct Width {
  static constexpr int bytes = Bytes;
};

#ifdef VSTMIX_X86_DISPATCH

inline InstructionSet get_widest_instruction_set() {
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma"))
    return InstructionSet::baseline;
  const bool avx512 = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
                      __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl");
  return avx512 ? InstructionSet::avx512 : InstructionSet::avx2;
}

template <class Kernel>
VSTMIX_AVX2 auto run_avx2(const Kernel& kernel) {
  return kernel(Width<32>{});
}

template <class Kernel>
VSTMIX_AVX512 auto run_avx512(const Kernel& kernel) {
  return kernel(Width<64>{});
}

#else

inline InstructionSet get_widest_instruction_set() { return InstructionSet::baseline; }

#endif

// Calls kernel(width). The kernel and all that it calls on packs must be VSTMIX_KERNEL:
//
//   dispatch(instruction_set, [&](auto width) VSTMIX_KERNEL { scale<Pack<float, width.bytes>>(x,
//   n); });
template <class Kernel>
auto dispatch([[maybe_unused]] InstructionSet instruction_set, const Kernel& kernel) {
#ifdef VSTMIX_X86_DISPATCH
  if (instruction_set == InstructionSet::avx512) return run_avx512(kernel);
  if (instruction_set == InstructionSet::avx2) return run_avx2(kernel);
#endif
  return kernel(Width<16>{});
}

}  // namespace vstmix::simd

#endif
