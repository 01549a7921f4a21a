// Glue shared by every entry point: R's settings as a Runtime.
#ifndef VSTMIX_R_RUNTIME_H
#define VSTMIX_R_RUNTIME_H

#include <Rcpp/Lightest>

#include "support/runtime.h"

namespace vstmix {

// An interrupt or a time limit unwinds the C++ stack, and then reaches R as the condition that it
// is. Rcpp::checkUserInterrupt() would turn both into interrupts.
inline void poll_r() {
  Rcpp::unwindProtect([] {
    R_CheckUserInterrupt();
    return R_NilValue;
  });
}

// settings comes from runtimeSettings() in R.
inline Runtime make_runtime(const Rcpp::List& settings) {
  return Runtime({Rcpp::as<int>(settings["threads"]),
                  static_cast<simd::InstructionSet>(Rcpp::as<int>(settings["instruction.set"])),
                  poll_r});
}

}  // namespace vstmix

#endif
