instructionSets <- c("baseline", "avx2", "avx512")

#' The instruction sets that this processor can run
#' @return Character vector, narrowest first.
#' @noRd
listInstructionSets <- function() instructionSets[seq_len(cpp_get_widest_instruction_set() + 1L)]

#' Threads and instruction set for one call into C++
#' @param num.threads Integer, the most threads to use.
#' @param widest String, the widest instruction set to use.
#' @return List with the integers `threads` and `instruction.set`.
#' @noRd
runtimeSettings <- function(num.threads = getOption("vstmix.threads", 2),
                            widest = getOption("vstmix.simd", "avx512")) {
  requested <- checkChoice(widest, instructionSets, "vstmix.simd")
  list(
    threads = checkCount(num.threads, max = 1024),
    instruction.set = min(match(requested, instructionSets) - 1L, cpp_get_widest_instruction_set())
  )
}
