#' Give an unfinished fit its data, as they were given
#' @inheritParams runVST
#' @inheritParams fitVST
#' @noRd
readValues <- function(fit, x, assay.type, value.columns, reference) {
  fit$value.columns <- chooseColumns(x, value.columns, reference, arrays = TRUE)
  values <- extractMatrix(
    x, assay.type, reference$assay,
    keep.sparse = TRUE, check.finite = FALSE, keep.integer = TRUE, columns = fit$value.columns
  )
  checkVSTSize(values)
  fit$assay <- chooseAssay(x, assay.type, reference$assay)
  counts <- "counts" %in% c(fit$input.scale, reference$kind) || containerKind(x) == "dgelist"
  if (fit$zeros == "missing" && counts) {
    raiseError("A count of zero is a measurement, so leave out {.arg zeros}.")
  }
  fit$data <- values
  fit
}

#' Stop at data that cannot be what they were taken for, and find the samples and rows to fit on
#' @inheritParams runVST
#' @return The fit, with its `quality` and `unit`.
#' @noRd
inspectData <- function(fit, settings, reference) {
  ranges <- computeSampleRanges(fit$data, settings)
  if (sum(ranges[, "present"]) == 0) raiseError("{.arg x} has only missing values.")
  if (isCounts(fit)) validateNonNegativeCounts(fit$data, ranges)
  informative <- informativeRows(fit)
  fit$quality <- assessSamples(fit, informative, settings, reference)
  validateMeasuredZeros(fit, ranges)
  reportFaults(fit)
  fit$unit <- unitOf(ranges[isValidSample(fit), , drop = FALSE])
  if (isCounts(fit) && is.null(reference)) {
    if (!all(isValidSample(fit))) informative <- informativeRows(dropFailedSamples(fit))
    fit$rows <- intersect(informative, fit$rows %||% informative)
  }
  fit
}

checkVSTSize <- function(values) {
  if (ncol(values) > 1e5 || (!isSparse(values) && length(values) > maxDenseValues)) {
    raiseError(
      "{.arg x} has {nrow(values)} rows and {ncol(values)} samples, but the limits are 100,000
       samples and 2^31 - 1 values.",
      i = "Features belong in rows. Fit some samples, and then the rest with {.arg reference}."
    )
  }
}

#' What each sample holds, from one pass on threads that also rejects infinite values
#' @param values Double matrix.
#' @inheritParams runVST
#' @return Matrix with a row for each sample: `min`, `max`, and the counts `present` and `zeros`.
#' @noRd
computeSampleRanges <- function(values, settings) {
  ranges <- cpp_vst_ranges(values, settings)
  colnames(ranges) <- c("min", "max", "present", "zeros")
  if (min(ranges[, "min"]) == -Inf || max(ranges[, "max"]) == Inf) checkFinite(values, "x")
  ranges
}

#' The size of the median sample's values, which serves as their unit
#' @param ranges The result of `computeSampleRanges()`, for the valid samples.
#' @noRd
unitOf <- function(ranges) {
  unit <- stats::median(pmax(-ranges[, "min"], ranges[, "max"]))
  if (!(unit > 1e-100 && unit < 1e100)) {
    raiseError("The values of {.arg x} are of size {signif(unit, 2)}. Rescale them towards 1.")
  }
  unit
}

#' The number, mean and variance of the values in each replicate set
#' @param values Double matrix.
#' @param columns List of integer vectors: the columns of each group.
#' @return Data frame with all rows of the first group, then of the next.
#' @noRd
computeSetMoments <- function(values, columns) {
  moments <- lapply(columns, function(group) {
    block <- values[, group, drop = FALSE]
    size <- rowSums(!is.na(block))
    mean <- rowMeans(block, na.rm = TRUE)
    cbind(size, mean, variance = rowSums((block - mean)^2, na.rm = TRUE) / pmax(size - 1, 0))
  })
  moments <- do.call(rbind, moments)
  rownames(moments) <- NULL
  as.data.frame(moments)
}

# Features differ in level far more than samples do.
validateOrientation <- function(values) {
  if (ncol(values) <= nrow(values) || nrow(values) < 2) {
    return(invisible())
  }
  corner <- as.matrix(values[evenlySpaced(nrow(values), 40), evenlySpaced(ncol(values), 200)])
  corner[] <- rank(corner, na.last = "keep")
  getSD <- function(means) stats::sd(means, na.rm = TRUE)
  if (isTRUE(getSD(colMeans(corner, TRUE)) > 2 * getSD(rowMeans(corner, TRUE)))) {
    raiseError(
      "{.arg x} looks transposed: its {ncol(values)} columns differ in level far more than its
       {nrow(values)} rows.",
      i = "Features belong in rows, so use {.fn t}. If the columns are samples, give {.arg groups};
           one group will do."
    )
  }
}
