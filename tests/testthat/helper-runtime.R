# The value of f() on each instruction set that this processor has, baseline first.
runOnEachInstructionSet <- function(f) {
  lapply(listInstructionSets(), function(path) withr::with_options(list(vstmix.simd = path), f()))
}
