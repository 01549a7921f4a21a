#' A fit's settings as the core takes them
#' @param fit A `VSTFit`, finished or not.
#' @return List of numbers. An `outlier.rate` of `NA` asks for one to be chosen.
#' @noRd
vstOptions <- function(fit) {
  list(
    family = varianceFamily(fit),
    method = match(fit$method, vstMethods) - 1L,
    outlier.rate = if (fit$method == "likelihood") 0 else fit$outlier.rate,
    calibrate = match(fit$calibrate, vstCalibrations) - 1L,
    trend = match(fit$trend, vstTrends) - 1L,
    max.iterations = fit$max.iterations
  )
}

#' Run the core on an unfinished fit
#' @param fit List: settings, data and design. The core takes the bounds from its `model`.
#' @param settings The result of `runtimeSettings()`.
#' @param reference A `VSTFit` or `NULL`.
#' @noRd
runVST <- function(fit, settings, reference = NULL) {
  design <- thinnedDesign(fit)
  checkDesign(design, fit)
  if (is.null(reference)) {
    result <- cpp_vst_fit(fit$data, design, vstOptions(fit), settings)
  } else {
    given <- list(
      model = reference$model, levels = fit$target[, "level"], weights = fit$target[, "weight"],
      medians = as.numeric(fit$medians)
    )
    result <- cpp_vst_fit_to_reference(fit$data, design, given, vstOptions(fit), settings)
    # The core works in its own unit, which would round these.
    shared <- c("mu", "c", "knots")
    result$model[shared] <- reference$model[shared]
  }
  if (length(result$model)) {
    result$model <- c(result$model, family = varianceFamily(fit), design[c("floor", "ceiling")])
    result$model$log2.spline <- identitySpline
  }
  result
}

#' Stop if screening left too little, which only the core can tell
#' @param result List, from `runVST()`.
#' @inheritParams runVST
#' @noRd
checkVSTResult <- function(result, fit) {
  if (length(result$model) == 0) {
    worst <- which.min(result$usable)
    raiseError(
      "{.arg x} has {result$usable[worst]} usable replicate set{?s}{inStratum(fit, worst)}, but the
       fit needs five.",
      i = "A replicate set is one row in one group. It needs
           {if (fit$method == 'variance') 4 else 2} values that are not missing, tied or censored.",
      i = "Check {.arg groups}, and that no sample is a duplicate of another."
    )
  }
  if (!all(isValidModel(result$model, ncol(fit$data), ncol(result$counts)))) {
    raiseError(
      "No transform can be fitted to {.arg x}: its features differ too little.",
      i = "Check that it holds raw intensities, with features in rows.",
      i = if (fit$calibrate == "affine") "Or try {.code calibrate = \"median\"}."
    )
  }
  if (fit$calibrate == "none") {
    return(invisible())
  }
  sparse <- which(result$counts < 3, arr.ind = TRUE)
  for (k in seq_len(nrow(sparse))) {
    values <- fit$data[, sparse[k, 1]]
    if (!is.null(fit$strata)) values <- values[as.integer(fit$strata) == sparse[k, 2]]
    if (all(is.na(values))) next
    raiseError(
      "Sample {.val {marginNames(fit$data, 2)[sparse[k, 1]]}} has too few usable
       values{inStratum(fit, sparse[k, 2])} to be calibrated.",
      i = "It needs three that are not missing, tied or censored. Remove the sample, or fit on
           more rows."
    )
  }
  low <- which(result$medians <= 0, arr.ind = TRUE)
  if (nrow(low)) {
    raiseError(
      "The median of sample {.val {marginNames(fit$data, 2)[low[1, 1]]}} is not
       positive{inStratum(fit, low[1, 2])}, so it cannot be scaled.",
      i = "Use {.code calibrate = \"affine\"}."
    )
  }
}

inStratum <- function(fit, index) {
  if (is.null(fit$strata)) "" else paste(" in stratum", dQuote(levels(fit$strata)[index], FALSE))
}
