#' Where the rows or columns of one matrix are in another
#' @param values,known Matrices.
#' @param margin Integer: 1 for rows, 2 for columns.
#' @return Integer vector, with `NA` for those that cannot be told.
#' @noRd
matchMargin <- function(values, known, margin) {
  names <- dimnames(values)[[margin]]
  table <- dimnames(known)[[margin]]
  n <- dim(values)[margin]
  if (is.null(names) || is.null(table) || identical(names, table)) {
    return(if (n == dim(known)[margin]) seq_len(n) else rep(NA_integer_, n))
  }
  indices <- matchNames(names, table)
  replace(indices, table[indices] %in% table[duplicated(table)], NA)
}

#' Which of a fit's samples each column is
#' @param values Matrix.
#' @param fit A `VSTFit`.
#' @return Integer vector. Only a fit without calibration allows `NA`, for a new sample.
#' @noRd
matchSamples <- function(values, fit) {
  indices <- matchMargin(values, fit$data, 2)
  if (!anyNA(indices) || fit$calibrate == "none") {
    return(indices)
  }
  unknown <- colnames(values)[is.na(indices)]
  raiseError(
    if (is.null(unknown) || is.null(colnames(fit$data))) {
      "{.arg x} has {ncol(values)} sample{?s} and {.arg fit} has {ncol(fit$data)}, with no names to
       match them by."
    } else if (all(unknown %in% colnames(fit$data))) {
      "{.arg fit} has several samples called {.val {unknown[1]}}, so {.arg x} must have all its
       samples in the same order."
    } else {
      "{.arg fit} has no calibration for {.val {utils::head(unknown, 5)}}."
    },
    i = if (nrow(values) == ncol(fit$data)) "If {.arg x} is transposed, use {.fn t}.",
    i = "For new samples, use {.code fitVST(new, reference = fit)}."
  )
}

#' The strata of some rows, with a fit's levels
#' @inheritParams transformValues
#' @return Factor or `NULL`.
#' @noRd
strataUnder <- function(fit, values, strata) {
  if (is.null(fit$strata)) {
    if (!is.null(strata)) raiseError("{.arg strata} is given, but the fit has none. Leave it out.")
    return(NULL)
  }
  if (is.null(strata)) {
    indices <- fit$strata[matchMargin(values, fit$data, 1)]
  } else {
    indices <- factor(as.character(strata), levels(fit$strata))
  }
  if (anyNA(indices)) {
    raiseError(
      "The fit has strata, but none for row {.val {marginNames(values, 1)[is.na(indices)][1]}}.",
      i = "Give {.arg strata}, with values from {.val {levels(fit$strata)}}."
    )
  }
  indices
}

# The very rows that were fitted, but small, have been logged or transformed since.
validateUntransformed <- function(values, largest, fit) {
  small <- largest > 0 && largest < maxLogarithm && fit$unit > 1000
  if (small && nrow(values) == nrow(fit$data) && identical(rownames(values), rownames(fit$data))) {
    raiseError(
      "{.arg x} looks already logged or transformed: its values are below {maxLogarithm}, and those
       that {.arg fit} was fitted to reach {signif(fit$unit, 2)}.",
      i = "Give the raw intensities."
    )
  }
}

#' Stop if columns have the names of a fit's samples, but were measured on others
#' @inheritParams matchSamples
#' @noRd
validateSameBatch <- function(values, fit) {
  samples <- matchSamples(values, fit)
  known <- matchMargin(values, fit$data, 1)
  rows <- which(!is.na(known))
  if (fit$calibrate == "none" || length(rows) == 0) {
    return(invisible())
  }
  rows <- rows[evenlySpaced(length(rows), 200)]
  given <- as.matrix(values[rows, , drop = FALSE])
  fitted <- as.matrix(fit$data[known[rows], samples, drop = FALSE])
  other <- remeasured(given, fitted)
  named <- !is.null(rownames(values)) && !is.null(rownames(fit$data))
  if (any(other) && (named || calibrationFails(given, fitted, selectSamples(fit$model, samples)))) {
    raiseError(
      "{.arg x} does not hold the values that {.arg fit} was fitted to, in
       {.val {utils::head(marginNames(values, 2)[other], 5)}}.",
      i = "A calibration belongs to its own samples. For another batch, use
           {.code fitVST(new, reference = fit)}."
    )
  }
}

# For each column, whether most values differ by more than rounding and a common factor.
remeasured <- function(given, fitted) {
  ratios <- given / fitted
  common <- stats::median(ratios[is.finite(ratios) & ratios > 0])
  if (is.na(common) || abs(common - 1) < 0.01) common <- 1
  differs <- abs(ratios / common - 1) > 0.01
  compared <- colSums(!is.na(differs))
  compared >= 5 & colSums(differs, na.rm = TRUE) > compared / 2
}

# Rows without names may be other rows of the same samples. Each sample then lies above the row's
# mean about as often as it did in the fit.
calibrationFails <- function(given, fitted, model) {
  above <- lapply(list(given, fitted), function(values) {
    calibrated <- t(t(values) * rowMeans(model$gain) + rowMeans(model$offset))
    calibrated > rowMeans(calibrated, na.rm = TRUE)
  })
  shift <- colMeans(above[[1]], na.rm = TRUE) - colMeans(above[[2]], na.rm = TRUE)
  standard.error <- sqrt(0.5 / colSums(!is.na(above[[1]])))
  any(abs(shift) > 5 * standard.error, na.rm = TRUE)
}
