# Counts with a background have offsets, and so take the variance function of intensities.
isCounts <- function(fit) fit$kind == "counts"

varianceFamily <- function(fit) if (isCounts(fit)) "counts" else "intensities"

#' Stop at a negative count
#' @param values Matrix, which may be sparse.
#' @param ranges The result of `computeSampleRanges()`.
#' @noRd
validateNonNegativeCounts <- function(values, ranges) {
  negative <- ranges[, "min"] < 0
  if (any(negative)) {
    raiseError(
      "{.arg x} should hold counts, but {.val {marginNames(values, 2)[negative][1]}} has negative
       values.",
      i = "Give the raw counts or, for intensities, fit with {.code input.scale = \"linear\"}."
    )
  }
}

#' The rows that say something about variances and gains
#' @param fit A `VSTFit`, finished or not.
#' @return Rising integer vector: all rows but those of counts that are nearly all zero.
#' @noRd
informativeRows <- function(fit) {
  rows <- if (isCounts(fit)) cpp_vst_expressed(fit$data) else seq_len(nrow(fit$data))
  if (length(rows) == 0) raiseError("{.arg x} has no count above zero.")
  rows
}

#' The design to estimate from
#'
#' A few thousand genes settle the gains and the curve of counts, so larger tables are thinned. Rows
#' are chosen by their totals, which do not depend on the order of rows or columns.
#' @inheritParams vstDesign
#' @noRd
thinnedDesign <- function(fit) {
  design <- vstDesign(fit)
  enough <- max(3000, 1.5e5 / ncol(fit$data))
  if (!isCounts(fit) || max(lengths(design$rows)) < 2 * enough) {
    return(design)
  }
  addRows <- if (isSparse(fit$data)) Matrix::rowSums else rowSums
  totals <- round(addRows(fit$data, na.rm = TRUE))
  design$rows <- lapply(design$rows, function(rows) {
    chosen <- rows[totals[rows] %% max(1, length(rows) %/% enough) == 0]
    if (length(chosen) > enough / 2) chosen else rows
  })
  design
}
