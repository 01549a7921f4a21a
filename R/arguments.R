#' `cli::cli_abort()` with the package's condition class
#'
#' Users' text must be interpolated, never pasted in, so that braces in it stay text.
#' @param ... Strings: the cause, then named bullets such as `i = ` for the fix.
#' @param .envir Environment in which to interpolate.
#' @noRd
raiseError <- function(..., .envir = parent.frame()) {
  cli::cli_abort(c(...), class = "vstmix_error", call = NULL, .envir = .envir)
}

#' `cli::cli_warn()` with the package's condition class
#' @inheritParams raiseError
#' @noRd
raiseWarning <- function(..., .envir = parent.frame()) {
  cli::cli_warn(c(...), class = "vstmix_warning", .envir = .envir)
}

#' A value as an error message shows it
#' @param x Any object.
#' @return String.
#' @noRd
describe <- function(x) {
  if (is.null(x) || (is.atomic(x) && length(x) == 1 && !is.object(x))) {
    return(deparse(unname(x), control = NULL)[1])
  }
  sprintf("an object of class %s and length %.0f", class(x)[1], length(x))
}

isNumber <- function(x) is.numeric(x) && length(x) == 1 && is.finite(x)

# Whether `x` indexes `n` things, by the positions to keep or by the negatives of those to drop.
arePositions <- function(x, n) {
  is.numeric(x) && all(abs(x) %in% seq_len(n)) && length(unique(x > 0)) <= 1
}

#' Validators that name the argument and return its clean value
#' @param x The argument's value.
#' @param min,max Numbers, the smallest and largest value allowed.
#' @param choices Character vector. Given in full, as a default is, it stands for its first element.
#' @param name String, the argument's name.
#' @noRd
checkCount <- function(x, min = 1, max = .Machine$integer.max, name = deparse(substitute(x))) {
  if (!isNumber(x) || x != round(x) || x < min || x > max) {
    raiseError("{.arg {name}} must be an integer from {min} to {max}, not {describe(x)}.")
  }
  as.integer(x)
}

checkNumber <- function(x, min = -Inf, max = Inf, name = deparse(substitute(x))) {
  if (!isNumber(x) || x < min || x > max) {
    raiseError("{.arg {name}} must be a number from {min} to {max}, not {describe(x)}.")
  }
  as.numeric(x)
}

checkFlag <- function(x, name = deparse(substitute(x))) {
  if (!rlang::is_bool(x)) {
    raiseError("{.arg {name}} must be TRUE or FALSE, not {describe(x)}.")
  }
  isTRUE(x)
}

checkChoice <- function(x, choices, name = deparse(substitute(x))) {
  # rlang matches no abbreviations, such as `by = "col"`.
  if (rlang::is_string(x) && !is.na(pmatch(x, choices))) x <- choices[pmatch(x, choices)]
  withCallingHandlers(
    rlang::arg_match0(x, choices, name, error_call = NULL),
    error = function(e) raiseError("{conditionMessage(e)}")
  )
}

#' At most `count` evenly spaced positions over `n`
#' @param n,count Integers.
#' @noRd
evenlySpaced <- function(n, count) unique(round(seq.int(1, n, length.out = min(n, count))))

countOf <- function(n) {
  format(n, big.mark = ",", decimal.mark = ".", scientific = FALSE, trim = TRUE)
}
