// A random generator whose full state can be saved, with the same stream on every platform.
#ifndef VSTMIX_SUPPORT_RANDOM_H
#define VSTMIX_SUPPORT_RANDOM_H

#include <array>
#include <cstdint>
#include <limits>

namespace vstmix {

// Blackman and Vigna's xoshiro256++. Boost.Random's distributions accept it.
class Random {
 public:
  using result_type = std::uint64_t;
  using State = std::array<std::uint64_t, 4>;

  explicit Random(const State& state) : state_(state) {}

  // SplitMix64 mixes the seed, so that nearby seeds give unrelated streams.
  explicit Random(std::uint64_t seed) : state_() {
    for (std::uint64_t& word : state_) {
      seed += 0x9e3779b97f4a7c15;
      word = (seed ^ (seed >> 30)) * 0xbf58476d1ce4e5b9;
      word = (word ^ (word >> 27)) * 0x94d049bb133111eb;
      word ^= word >> 31;
    }
  }

  static constexpr result_type min() { return 0; }
  static constexpr result_type max() { return std::numeric_limits<result_type>::max(); }
  const State& state() const { return state_; }

  result_type operator()() {
    auto& [a, b, c, d] = state_;
    const result_type result = rotate(a + d, 23) + a;
    const result_type shifted = b << 17;
    c ^= a;
    d ^= b;
    b ^= c;
    a ^= d;
    c ^= shifted;
    d = rotate(d, 45);
    return result;
  }

  // Strictly between 0 and 1.
  double uniform() { return (static_cast<double>((*this)() >> 12) + 0.5) * 0x1p-52; }

  // From 0 to count - 1.
  int below(int count) { return static_cast<int>(uniform() * count); }

 private:
  static result_type rotate(result_type x, int bits) { return (x << bits) | (x >> (64 - bits)); }

  State state_;
};

}  // namespace vstmix

#endif
