#' Give a value and a weight to each group that did not detect a feature
#'
#' `src/vst/detection.h` states the model. It is fitted to the data of `fit`, so the result for a
#' row does not depend on which other rows are given.
#' @param values The result of `computeWeightedLog2()`.
#' @param undetected Logical matrix: the missing values, except those that the caller excluded.
#' @inheritParams computeWeightedLog2
#' @return `values`, with the imputed ones.
#' @noRd
imputeUndetected <- function(values, undetected, fit, samples, settings) {
  if (fit$kind != "intensities") {
    raiseError(
      "{.code missing = \"censored\"} is for intensities, but {.arg fit} was fitted to counts.",
      i = "A count of zero is already a measurement, so leave out {.arg missing}."
    )
  }
  if (is.null(fit$groups) || anyNA(samples)) {
    raiseError(
      "{.code missing = \"censored\"} needs the group of replicates of each sample of {.arg x}.",
      i = "Call {.fn fitVST} on these samples, with {.arg groups}."
    )
  }
  all.samples <- seq_len(ncol(fit$data))
  fitted <- computeWeightedLog2(fit$data, fit, all.samples, fit$strata, NULL, settings)
  detection <- cpp_vst_fit_detection(fitted$E, splitValidSamples(fit, all.samples))
  detection$curves <- detection$curves[samples, , drop = FALSE]
  cpp_vst_impute_undetected(values, undetected, splitValidSamples(fit, samples), detection)
}
