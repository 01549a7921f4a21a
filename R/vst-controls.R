# Fewer rows than this do not determine a variance function or offsets. A `subset` of that size
# gives only the gains, and everything else is fitted on all rows.
minCurveRows <- 50

#' Record the rows that `subset` chose
#' @param fit An unfinished fit, with its `data` and `strata`.
#' @param rows The result of `resolveSubset()`.
#' @param reference A `VSTFit` or `NULL`. Its controls also calibrate the new samples.
#' @return `fit`, with either `rows` to fit on or `controls` to calibrate on.
#' @noRd
assignSubset <- function(fit, rows, reference) {
  if (is.null(rows) && !is.null(reference$controls)) {
    rows <- which(matchMargin(fit$data, reference$data, 1) %in% reference$controls)
  }
  if (is.null(rows)) {
    return(fit)
  }
  sizes <- if (is.null(fit$strata)) length(rows) else table(fit$strata[rows])
  if (min(sizes) == 0) {
    raiseError(
      "{.arg x} has no row of {.arg subset}{inStratum(fit, which.min(sizes))}.",
      i = if (!is.null(reference)) "It needs the control rows of {.arg reference}."
    )
  }
  few <- min(sizes) < minCurveRows && length(rows) < nrow(fit$data) && fit$calibrate != "none"
  fit[[if (few) "controls" else "rows"]] <- rows
  fit
}

#' Adjust a model's gains so that the controls are level
#' @param model List: the model of `fit`, calibrated on all rows.
#' @param fit An unfinished fit without failed samples.
#' @noRd
calibrateOnControls <- function(model, fit) {
  strata <- if (is.null(fit$strata)) rep(1L, nrow(fit$data)) else as.integer(fit$strata)
  for (stratum in seq_len(ncol(model$gain))) {
    gain <- model$gain[, stratum]
    offset <- model$offset[, stratum]
    calibrate <- function(rows) t(t(as.matrix(fit$data[rows, , drop = FALSE])) * gain + offset)
    # Offsets have aligned the backgrounds, so a new gain must leave that level unchanged.
    background <- if (any(offset != 0)) estimateBackground(calibrate, strata == stratum) else 0
    rows <- fit$controls[strata[fit$controls] == stratum]
    signal <- calibrate(rows) - background
    if (isCounts(fit)) signal <- signal + rep(gain / 2, each = length(rows))
    factor <- exp(-estimateSampleEffects(signal, fit$target[rows, "level"] - background))
    if (anyNA(factor)) {
      raiseError(
        "Sample {.val {marginNames(fit$data, 2)[is.na(factor)][1]}} has no value above the
         background in the rows of {.arg subset}{inStratum(fit, stratum)}.",
        i = "Remove the sample, or add controls that it measured."
      )
    }
    model$gain[, stratum] <- gain * factor
    model$offset[, stratum] <- (offset - background) * factor + background
  }
  model
}

#' The level of the dimmest rows
#' @param calibrate Function that returns the calibrated values of some rows.
#' @param rows Logical vector.
#' @noRd
estimateBackground <- function(calibrate, rows) {
  rows <- which(rows)[evenlySpaced(sum(rows), 5000)]
  stats::quantile(rowMeans(calibrate(rows), na.rm = TRUE), 0.02, na.rm = TRUE, names = FALSE)
}

#' By how much each sample's controls read too high, on the natural log scale
#' @param signal Double matrix: the controls above their background.
#' @param target Numeric vector: their levels in a reference. If empty, the effects average zero.
#' @noRd
estimateSampleEffects <- function(signal, target) {
  if (length(target) == 0) {
    return(cpp_vst_sample_effects(signal))
  }
  apply(signal, 2, function(sample) diff(cpp_vst_sample_effects(cbind(target, sample))))
}
