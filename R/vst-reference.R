#' Take a reference's settings
#' @param fit List of settings.
#' @param reference A `VSTFit`.
#' @param given Character vector: the arguments that the caller gave.
#' @noRd
inheritSettings <- function(fit, reference, given) {
  settled <- c("method", "outlier.rate", "calibrate", "trend")
  for (name in intersect(settled, given)) {
    automatic <- is.na(fit[[name]]) || fit[[name]] == "auto"
    if (!automatic && !identical(fit[[name]], reference[[name]])) {
      raiseError(
        "{.arg {name}} is settled by {.arg reference}, where it is {.val {reference[[name]]}}.",
        i = "Leave it out."
      )
    }
  }
  conflict <- c(counts = "linear", intensities = "counts")[reference$kind]
  if (fit$input.scale %in% conflict) {
    raiseError(
      "{.arg input.scale} is {.val {fit$input.scale}}, but {.arg reference} was fitted to
       {reference$kind}."
    )
  }
  # That the reference holds counts does not show that the new values do.
  inherited <- c("zeros", if (reference$input.scale != "counts") "input.scale")
  kept <- c(settled, setdiff(inherited, given))
  fit[kept] <- reference[kept]
  fit
}

isTarget <- function(x, n) {
  is.matrix(x) && is.double(x) && identical(colnames(x), c("level", "weight")) && nrow(x) == n
}

#' What new samples are calibrated to
#' @param fit A `VSTFit`.
#' @inheritParams runVST
#' @return Matrix with a row for each feature: its calibrated intensity, or `NA` if it took no part
#'   in the fit, and a weight, which is low if it varies much between the samples.
#' @noRd
referenceTarget <- function(fit, settings) {
  if (!is.null(fit$target)) {
    return(fit$target)
  }
  # With no groups, each row is one replicate set, and constant rows are left out.
  fit[c("groups", "method")] <- list(NULL, "information")
  fit <- dropFailedSamples(fit)
  rows <- tabulateReplicateSets(fit, settings = settings)
  level <- weight <- rep(NA_real_, nrow(fit$data))
  strata <- fit$strata[rows$row]
  level[rows$row] <- if (isCounts(fit)) {
    # The mean on the scale of the core's residuals, which is linear up to about 20 reads.
    counts <- as.matrix(fit$data[rows$row, , drop = FALSE])
    calibrated <- transformValues(counts, fit, "linear", strata, settings)
    20 * expm1(rowMeans(log1p(calibrated / 20), na.rm = TRUE))
  } else {
    onCommonScale(rows$mean, fit$model, strata, "log2", inverse = TRUE)
  }
  weight[rows$row] <- pmin(1.5 * stats::median(rows$variance) / rows$variance, 1)^2
  cbind(level, weight)
}

#' Give an unfinished fit a target for each row
#' @inheritParams runVST
#' @noRd
alignReference <- function(fit, reference, settings) {
  full.target <- referenceTarget(reference, settings)
  fit$target <- full.target[matchMargin(fit$data, reference$data, 1), , drop = FALSE]
  if (!is.null(fit$rows)) fit$target[!seq_len(nrow(fit$data)) %in% fit$rows, ] <- NA
  fit$rows <- which(!is.na(fit$target[, "level"]))
  if (length(fit$rows) < 10) {
    raiseError(
      "{.arg x} shares {length(fit$rows)} row{?s} with those that {.arg reference} was fitted on,
       but calibration needs 10.",
      i = "Rows match by name or, if either has no names, by position."
    )
  }
  if (fit$calibrate == "median") {
    # If only some of the reference's rows are here, their median is not the reference's.
    fraction <- medianLevels(fit$target, fit$strata) / medianLevels(full.target, reference$strata)
    fit$medians <- reference$medians * fraction
  }
  fit
}

medianLevels <- function(target, strata) {
  levels <- if (is.null(strata)) list(target[, "level"]) else split(target[, "level"], strata)
  vapply(levels, stats::median, 0, na.rm = TRUE, USE.NAMES = FALSE)
}
