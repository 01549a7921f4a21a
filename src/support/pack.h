// A short vector of numbers that one instruction set handles at once.
#ifndef VSTMIX_SUPPORT_PACK_H
#define VSTMIX_SUPPORT_PACK_H

#include <cmath>
#include <cstdint>
#include <cstring>
#include <type_traits>

#if defined(__x86_64__) && !defined(_WIN32)
#define VSTMIX_X86_DISPATCH
#include <immintrin.h>
#define VSTMIX_AVX2 __attribute__((target("avx2,fma,popcnt")))
#define VSTMIX_AVX512 __attribute__((target("avx512f,avx512dq,avx512bw,avx512vl,avx2,fma,popcnt")))
#endif

// GCC fuses multiplications and additions across the operators below. Clang has to be told to.
#ifdef __clang__
#pragma clang fp contract(fast)
#endif

// Marks kernel code. It must be inlined into the dispatcher to take on its instruction set.
#define VSTMIX_KERNEL __attribute__((always_inline))

namespace vstmix::simd {

inline constexpr int widest_bytes = 64;

template <class T, int Bytes>
struct Pack {
  using Value = T;
  typedef T Vector __attribute__((vector_size(Bytes), aligned(Bytes)));
  static constexpr int lanes = Bytes / static_cast<int>(sizeof(T));

  Vector v;

  Pack() = default;
  VSTMIX_KERNEL Pack(const Vector& vector) : v(vector) {}
  VSTMIX_KERNEL Pack(T value) { fill(*this, value); }
  // A written-out copy keeps packs out of argument registers, whose use differs between
  // instruction sets. Calls that are not inlined, as in debug builds, then stay correct.
  VSTMIX_KERNEL Pack(const Pack& other) : v(other.v) {}
  Pack& operator=(const Pack& other) = default;

  struct __attribute__((packed, may_alias)) Unaligned {
    Vector v;
  };
  VSTMIX_KERNEL static Pack load(const T* from) {
    const Vector loaded = reinterpret_cast<const Unaligned*>(from)->v;
    return loaded;
  }
  VSTMIX_KERNEL void store(T* to) const { reinterpret_cast<Unaligned*>(to)->v = v; }
  VSTMIX_KERNEL T operator[](int lane) const { return v[lane]; }

  VSTMIX_KERNEL Pack operator-() const { return Pack(-v); }
  VSTMIX_KERNEL Pack operator<<(int bits) const { return Pack(v << bits); }
  VSTMIX_KERNEL Pack operator>>(int bits) const { return Pack(v >> bits); }

#define VSTMIX_PACK_OPERATOR(op)                                                             \
  VSTMIX_KERNEL friend Pack operator op(const Pack& a, const Pack& b) { return a.v op b.v; } \
  VSTMIX_KERNEL Pack& operator op##=(const Pack& other) { return *this = v op other.v; }
  VSTMIX_PACK_OPERATOR(+)
  VSTMIX_PACK_OPERATOR(-)
  VSTMIX_PACK_OPERATOR(*)
  VSTMIX_PACK_OPERATOR(/)
  VSTMIX_PACK_OPERATOR(&)
  VSTMIX_PACK_OPERATOR(|)
  VSTMIX_PACK_OPERATOR(^)
#undef VSTMIX_PACK_OPERATOR
};

// The same bits, read as lanes of another type.
template <class To, class From, int Bytes>
VSTMIX_KERNEL inline Pack<To, Bytes> reinterpret(const Pack<From, Bytes>& x) {
  return reinterpret_cast<typename Pack<To, Bytes>::Vector>(x.v);
}

// Each lane's value, converted to a type of the same width.
template <class To, class From, int Bytes>
VSTMIX_KERNEL inline Pack<To, Bytes> convert(const Pack<From, Bytes>& x) {
  return __builtin_convertvector(x.v, typename Pack<To, Bytes>::Vector);
}

// GCC picks the form of a broadcast or comparison where it is written, so each width has a copy.
// `yes` and `no` may hold another type of the same width as `a` and `b`.
#define VSTMIX_PRIMITIVES(Bytes, TARGET)                                                       \
  template <class T>                                                                           \
  TARGET inline void fill(Pack<T, Bytes>& pack, T value) {                                     \
    pack.v = value - typename Pack<T, Bytes>::Vector{};                                        \
  }                                                                                            \
  template <class T, class U>                                                                  \
  TARGET inline Pack<U, Bytes> if_less(const Pack<T, Bytes>& a, const Pack<T, Bytes>& b,       \
                                       const Pack<U, Bytes>& yes, const Pack<U, Bytes>& no) {  \
    return a.v < b.v ? yes.v : no.v;                                                           \
  }                                                                                            \
  template <class T, class U>                                                                  \
  TARGET inline Pack<U, Bytes> if_equal(const Pack<T, Bytes>& a, const Pack<T, Bytes>& b,      \
                                        const Pack<U, Bytes>& yes, const Pack<U, Bytes>& no) { \
    return a.v == b.v ? yes.v : no.v;                                                          \
  }

VSTMIX_PRIMITIVES(16, )
#ifdef VSTMIX_X86_DISPATCH
VSTMIX_PRIMITIVES(32, VSTMIX_AVX2)
VSTMIX_PRIMITIVES(64, VSTMIX_AVX512)
#endif
#undef VSTMIX_PRIMITIVES

// Vector extensions have no square root.
template <class T, int Bytes>
VSTMIX_KERNEL inline Pack<T, Bytes> sqrt(const Pack<T, Bytes>& x) {
  Pack<T, Bytes> root = x;
  for (int lane = 0; lane < x.lanes; ++lane) root.v[lane] = std::sqrt(x[lane]);
  return root;
}

#ifdef VSTMIX_X86_DISPATCH
inline Pack<float, 16> sqrt(const Pack<float, 16>& x) { return _mm_sqrt_ps(x.v); }
inline Pack<double, 16> sqrt(const Pack<double, 16>& x) { return _mm_sqrt_pd(x.v); }
VSTMIX_AVX2 inline Pack<float, 32> sqrt(const Pack<float, 32>& x) { return _mm256_sqrt_ps(x.v); }
VSTMIX_AVX2 inline Pack<double, 32> sqrt(const Pack<double, 32>& x) { return _mm256_sqrt_pd(x.v); }
VSTMIX_AVX512 inline Pack<float, 64> sqrt(const Pack<float, 64>& x) {
  return _mm512_maskz_sqrt_ps(0xffff, x.v);
}
VSTMIX_AVX512 inline Pack<double, 64> sqrt(const Pack<double, 64>& x) {
  return _mm512_maskz_sqrt_pd(0xff, x.v);
}
#endif

template <class T, int Bytes>
VSTMIX_KERNEL inline Pack<T, Bytes> min(const Pack<T, Bytes>& a, const Pack<T, Bytes>& b) {
  return if_less(a, b, a, b);
}

template <class T, int Bytes>
VSTMIX_KERNEL inline Pack<T, Bytes> max(const Pack<T, Bytes>& a, const Pack<T, Bytes>& b) {
  return if_less(b, a, a, b);
}

template <class T, int Bytes>
VSTMIX_KERNEL inline T sum(const Pack<T, Bytes>& x) {
  if constexpr (Bytes > 16) {
    Pack<T, Bytes / 2> low;
    Pack<T, Bytes / 2> high;
    std::memcpy(&low.v, &x.v, Bytes / 2);
    std::memcpy(&high.v, reinterpret_cast<const char*>(&x.v) + Bytes / 2, Bytes / 2);
    return sum(low + high);
  } else {
    T total = x[0];
    for (int lane = 1; lane < x.lanes; ++lane) total += x[lane];
    return total;
  }
}

}  // namespace vstmix::simd

#endif
