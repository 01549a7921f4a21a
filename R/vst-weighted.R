#' True log2 fold changes with precision weights, for limma
#'
#' Use this function to test for differential expression, with intensities or with counts. No
#' transform can give both an even variance and true ratios, and this one keeps the ratios. It takes
#' the logarithm of each calibrated value, and adds a weight that tells limma how precise it is.
#'
#' If the fit finds a background that is clearly above zero, that is first subtracted from the
#' intensities. Below one standard deviation of the noise, ratios mean nothing. There the logarithm
#' is continued by a smooth curve, so negative values are kept too. Counts have half a read added,
#' in such a way that a count of zero gets the same value in every sample.
#'
#' A value's weight is one over its expected variance. That variance is taken at the mean of the
#' value's group of replicates, or at the mean of its row if the fit has no `groups`. You can use
#' the weights with any design matrix. Missing values, and the samples that the fit left out, have
#' weight zero. If `x` has weights of its own, the weights are multiplied by those, and values of
#' weight zero become missing.
#'
#' @section Features that a group did not detect:
#' A protein that is present in one group and undetected in another may be the best hit of an
#' experiment, but limma has nothing to compare it with and gives `NA`. With `missing = "censored"`,
#' the data show how each sample's chance of detecting a feature rises with its intensity, and how
#' often values are missing at random. A group that did not detect a feature then gets one value:
#' its expected level, with a low weight for the uncertainty of that level. The group's other
#' samples stay missing, so the variance of the feature comes from measured values alone.
#'
#' The fold change of such a feature is a rough estimate. A feature is called only if it is unlikely
#' that the whole group would have missed it at the level of the other group, so more replicates
#' give more power. The fit must have `groups`, and they should be the groups that you compare. For
#' an F test of several groups, make the baseline a group that detects the features, because limma's
#' F statistic loses power if the baseline has a low weight.
#'
#' @inheritParams applyVST
#' @param missing String. `"omit"` leaves missing values missing. `"censored"` makes a feature
#'   testable even if a whole group did not detect it.
#' @param x Intensities or counts, in the form that `fitVST()` was given: a matrix or another of the
#'   [containers][vstmix-containers].
#' @param assay.type String or integer: the assay to read, by default the one that was fitted.
#' @return A limma `EList`, for `limma::lmFit()`. It holds the dense matrices `E` and `weights`, and
#'   the annotation of `x` as `genes` and `targets`. If `x` has a `design`, that is kept too.
#' @examplesIf requireNamespace("limma", quietly = TRUE)
#' set.seed(1)
#' treated <- rep(0:1, each = 4)
#' signal <- rnorm(2000, 6, 1.5) + outer(1:2000 <= 50, treated) * log(4)
#' raw <- exp(signal + rnorm(16000, sd = 0.2)) + rnorm(16000, 0, 30)
#' values <- weightedLog2(raw, fitVST(raw, groups = treated))
#' model <- limma::eBayes(limma::lmFit(values, cbind(1, treated)))
#' limma::topTable(model, "treated", number = 4)
#' @export
weightedLog2 <- function(x, fit, assay.type = NULL, num.threads = getOption("vstmix.threads", 2),
                         strata = NULL, value.columns = NULL, missing = c("omit", "censored")) {
  fit <- openVSTFit(fit)
  missing <- checkChoice(missing, c("omit", "censored"))
  if (!requireNamespace("limma", quietly = TRUE)) {
    raiseError(
      "{.fn weightedLog2} needs the package limma.",
      i = "Install it with {.code BiocManager::install(\"limma\")}."
    )
  }
  settings <- runtimeSettings(num.threads)
  columns <- chooseColumns(x, value.columns, fit, arrays = TRUE)
  input <- readFittedInput(fit, x, assay.type, columns, settings)
  values <- denseMatrix(input$values, "x")
  strata <- strataUnder(fit, values, resolveStrata(strata, x, values))
  samples <- matchSamples(values, fit)
  result <- computeWeightedLog2(values, fit, samples, strata, input$factors, settings)
  if (!is.null(input$weights)) result$weights <- result$weights * pmax(input$weights, 0)
  if (missing == "censored") {
    undetected <- is.na(values) & (input$weights %||% 1) > 0
    result <- imputeUndetected(result, undetected, fit, samples, settings)
  }
  newEList(result, x, columns = columns)
}

#' Log2 values and their precision weights
#' @param values Double matrix.
#' @param samples Integer vector, from `matchSamples()`.
#' @param factors The result of `getOffsetFactors()`.
#' @inheritParams transformValues
#' @return List of the matrices `E` and `weights`.
#' @noRd
computeWeightedLog2 <- function(values, fit, samples, strata, factors, settings) {
  options <- list(
    groups = splitValidSamples(fit, samples), strata = as.integer(strata),
    mean.gains = colMeans(fit$model$gain[isValidSample(fit), , drop = FALSE]),
    factors = factors %||% matrix(0, 0, 0)
  )
  cpp_vst_weighted(values, modelOf(fit, samples), options, settings)
}

#' The columns of each group, without the samples that failed
#' @inheritParams computeWeightedLog2
#' @return List of integer vectors. Samples of no known group form one group together.
#' @noRd
splitValidSamples <- function(fit, samples) {
  groups <- as.integer(fit$groups)[samples]
  valid <- which(!samples %in% which(!isValidSample(fit)))
  split(valid, replace(groups, is.na(groups), 0L)[valid])
}
