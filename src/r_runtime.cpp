#include "r_runtime.h"

#include <vector>

// [[Rcpp::export(rng = false)]]
int cpp_get_widest_instruction_set() {
  return static_cast<int>(vstmix::simd::get_widest_instruction_set());
}

// Throws if this many bytes cannot be had. Untouched pages cost no time.
// [[Rcpp::export(rng = false)]]
double cpp_reserve(double bytes) {
  std::vector<char> space;
  space.reserve(static_cast<std::size_t>(bytes));
  char* volatile kept = space.data();
  return kept == nullptr ? 0 : bytes;
}
