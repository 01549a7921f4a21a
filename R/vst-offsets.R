# Offsets by gene and sample, such as effective transcript lengths. A count has the expectation
# level * factor / gain, so the transform acts on count / factor, and zero stays zero. The log
# factors average zero in each row, where the level absorbs any constant, and in each column, where
# the gain does.

#' The offsets that a fit stores
#' @param offsets The result of `extractOffsets()`.
#' @param fit An unfinished fit, with its `data`.
#' @param reference A `VSTFit` or `NULL`. Its rows keep their means, so that a new sample's lengths
#'   are compared with those of the reference.
#' @return `NULL`, or a list: the `source`, the double matrix `factors`, and the `row.means` of the
#'   log factors before centring.
#' @noRd
centreOffsets <- function(offsets, fit, reference) {
  if (is.null(offsets)) {
    return(NULL)
  }
  row.means <- rowMeans(offsets$log.factors, na.rm = TRUE)
  if (identical(reference$offsets$source, offsets$source)) {
    known <- reference$offsets$row.means[matchMargin(fit$data, reference$data, 1)]
    row.means[!is.na(known)] <- known[!is.na(known)]
  }
  centred <- offsets$log.factors - row.means
  # Without calibration, no gain would take over the mean of a column.
  if (fit$calibrate != "none") centred <- sweep(centred, 2, colMeans(centred, na.rm = TRUE))
  list(source = offsets$source, factors = toFactors(centred), row.means = unname(row.means))
}

toFactors <- function(log.factors) unname(exp(replace(log.factors, is.na(log.factors), 0)))

#' The factor of each value under a fit
#'
#' Values that were fitted keep their factors, whatever container they are now in.
#' @param fit A `VSTFit`.
#' @param x A container.
#' @param values Its matrix.
#' @return Double matrix shaped as `values`, or `NULL` if the fit has no offsets.
#' @noRd
getOffsetFactors <- function(fit, x, values) {
  if (is.null(fit$offsets)) {
    return(NULL)
  }
  rows <- matchMargin(values, fit$data, 1)
  factors <- fit$offsets$factors[rows, matchSamples(values, fit), drop = FALSE]
  if (!anyNA(factors)) {
    return(factors)
  }
  offsets <- extractOffsets(x, "counts")
  if (is.null(offsets)) {
    raiseError(
      "{.arg fit} has offsets from {.field {fit$offsets$source}}, but neither it nor {.arg x} has
       them for all values of {.arg x}.",
      i = "Pass a container with its offsets, or call {.fn fitVST} on all rows and samples."
    )
  }
  centred <- offsets$log.factors - rowMeans(offsets$log.factors, na.rm = TRUE)
  shift <- colMeans(if (all(is.na(factors))) centred else centred - log(factors), na.rm = TRUE)
  if (fit$calibrate != "none") centred <- sweep(centred, 2, shift)
  ifelse(is.na(factors), toFactors(centred), factors)
}

isValidOffsets <- function(offsets, data) {
  rlang::is_string(offsets$source) && identical(dim(offsets$factors), dim(data)) &&
    areNumbers(offsets$factors, prod(dim(data)), 0) && length(offsets$row.means) == nrow(data)
}
