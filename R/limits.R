#' Evaluate something that needs much memory, or stop if the system cannot allocate that memory
#'
#' No count of free memory is right on every platform, so the allocator is asked instead. A
#' container or a job scheduler grants any request, and enforces its own limit later.
#' @param bytes Number, the memory that `expr` needs.
#' @param what String, the start of the message.
#' @param instead String, what to do instead.
#' @param expr Expression, or `NULL` if the memory is needed later.
#' @noRd
withinMemory <- function(bytes, what, instead, expr = NULL) {
  tooLarge <- function(...) {
    size <- format(structure(bytes, class = "object_size"), units = "auto", standard = "IEC")
    raiseError("{what} needs {size}, which is more memory than R can get.", i = "{instead}")
  }
  tryCatch(cpp_reserve(bytes), "std::bad_alloc" = tooLarge)
  withinLimits(tryCatch(expr, "std::bad_alloc" = tooLarge))
}

#' Evaluate a call into C++, and name the argument if the draws are past a limit
#' @param expr Expression.
#' @noRd
withinLimits <- function(expr) {
  tryCatch(
    expr,
    "std::length_error" = function(e) {
      raiseError(
        "The draws in {.arg x} are past a limit: {conditionMessage(e)}.",
        i = "In a matrix, each row must be a draw and each column an item.",
        i = "In a fit, a prior with a smaller {.arg alpha} gives fewer clusters."
      )
    },
    "std::bad_alloc" = function(e) {
      raiseError(
        "There is too little free memory to summarize these draws.",
        i = "Use fewer draws."
      )
    }
  )
}
