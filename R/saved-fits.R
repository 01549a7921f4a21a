#' A fit in the present format. It stops unless the fit is valid, so no edited one reaches the core
#' @param fit Any object.
#' @param name String, the argument's name.
#' @param class,maker Strings: the class of such fits, and the function that makes them.
#' @param format Integer, the present `format.version`.
#' @param upgrade Function that brings a fit of any earlier format to the present one.
#' @param parts Named list of functions. Each takes the fit and returns a logical vector, which is
#'   all `TRUE` if that part is valid, and may name its fields. An error counts as `FALSE`.
#' @noRd
openFit <- function(fit, name, class, maker, format, upgrade, parts) {
  if (!inherits(fit, class) || !is.list(fit)) {
    raiseError("{.arg {name}} must be the result of {.fn {maker}}, not {describe(fit)}.")
  }
  if (isNumber(fit$format.version) && fit$format.version > format) {
    raiseError("{.arg {name}} was saved by a later version of vstmix.", i = "Update the package.")
  }
  if (isNumber(fit$format.version) && fit$format.version < format) {
    fit <- tryCatch(upgrade(fit), error = function(e) fit)
  }
  parts <- c(list(format = function(fit) identical(fit$format.version, format)), parts)
  for (part in names(parts)) {
    # A time limit must wait, or its error would pass for an invalid part.
    valid <- suspendInterrupts(tryCatch(parts[[part]](fit), error = function(e) FALSE))
    if (!isTRUE(all(valid))) {
      field <- names(valid)[!valid %in% TRUE][1] %||% part
      raiseInvalidFitError(sprintf("Its part \"%s\" is invalid.", field), name)
    }
  }
  fit
}

# Whether a fit has either no classes, or one for each of `n` things.
isValidFactor <- function(x, n) is.null(x) || (is.factor(x) && length(x) == n && !anyNA(x))

raiseInvalidFitError <- function(cause, name = "fit") {
  raiseError("{.arg {name}} is invalid. {cause}", i = "Read it again unedited, or fit it anew.")
}
