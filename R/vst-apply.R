vstScales <- c("log2", "unit", "linear")

#' Apply a variance-stabilizing transform, or undo it
#'
#' `applyVST()` calibrates each sample and transforms its values, and `invertVST()` gives the raw
#' values back. For differential expression, use [weightedLog2()] instead, because every scale here
#' shrinks the fold changes of dim features.
#'
#' The transform keeps the order of the values within a sample, and is defined for every intensity,
#' including negative ones. There is one exception. A value on a floor or at saturation says only
#' that the true value lies beyond it, so it is replaced by the value that is expected from the rest
#' of its row. A count of zero stays zero on every scale, so sparse counts stay sparse.
#'
#' A calibration belongs to the samples that were fitted. They are recognised by name or, if they
#' have no names, by position, and you may transform any of their rows. Other samples are rejected,
#' even if they have the same names. To transform those, first call `fitVST(new, reference = fit)`.
#'
#' @param x A matrix, a data frame or another of the [containers][vstmix-containers]. For
#'   `applyVST()` it holds values in the form that `fitVST()` was given, and for `invertVST()` it
#'   holds transformed values.
#' @param fit A `VSTFit`, from [fitVST()].
#' @param scale String, the scale of the transformed values.
#'   * `"log2"` is the paper's transform. Well above the noise, a doubling is one unit.
#'   * `"unit"` makes the variance as even as the data allow, and about 1 among replicates. It
#'     includes the spline, if the fit has one. Use it for clustering, PCA and plots, but not for
#'     fold changes.
#'   * `"linear"` gives positive intensities whose logarithms are the `"log2"` scale, which the
#'     paper calls \eqn{h}. For counts, it gives the calibrated counts. It is the default for an
#'     `RGList` or an `AffyBatch`, which limma and affy expect to be unlogged.
#' @param assay.type String or integer: the assay to read. By default, `applyVST()` reads the
#'   one that was fitted, and `invertVST()` reads `"vst"`.
#' @param num.threads Integer, the most threads to use.
#' @param strata Vector, factor or string: the stratum of each row, as in [fitVST()]. It is needed
#'   only if the fit has strata and `x` has rows that the fit has not seen.
#' @param value.columns Names, positions or a logical vector: the columns of a table that hold the
#'   measurements. With `NULL`, the columns that the fit has seen keep their roles.
#' @return An object of the same kind as `x`. Missing values stay missing, and the other columns of
#'   a table are unchanged.
#'
#'   A `SummarizedExperiment` gains the assay `"vst"` from `applyVST()`, and the assay `"intensity"`
#'   from `invertVST()`. If the fit has a spline and `scale` is `"log2"`, a `SummarizedExperiment`
#'   or an `ExpressionSet` also gains the unit scale as the assay `"vst.unit"`, which
#'   [fitDPMixture()] then reads.
#' @examples
#' set.seed(1)
#' level <- rnorm(2000, 5, 1.8)
#' raw <- replicate(4, exp(level + rnorm(2000, sd = 0.2)) + rnorm(2000, 20, 30))
#' fit <- fitVST(raw)
#' stable <- applyVST(raw, fit)
#' tapply(apply(stable, 1, sd), cut(rank(level), 4), median)
#' all.equal(invertVST(stable, fit), raw)
#' @export
applyVST <- function(x, fit, scale = c("log2", "unit", "linear"), assay.type = NULL,
                     num.threads = getOption("vstmix.threads", 2), strata = NULL,
                     value.columns = NULL) {
  fit <- openVSTFit(fit)
  scale <- chooseScale(scale, x)
  settings <- runtimeSettings(num.threads)
  columns <- chooseColumns(x, value.columns, fit, arrays = TRUE)
  input <- readFittedInput(fit, x, assay.type, columns, settings)
  strata <- resolveStrata(strata, x, input$values)
  onScale <- function(scale) {
    result <- transformValues(input$values, fit, scale, strata, settings)
    masked <- which(input$weights <= 0)
    # A value of weight zero is transformed, but takes no part in imputing the censored ones.
    if (length(masked)) {
      result[masked] <- transformValues(input$unmasked, fit, scale, strata, settings)[masked]
    }
    result
  }
  result <- replaceMatrix(x, onScale(scale), "vst", logged = scale != "linear", columns)
  flatter <- scale == "log2" &&
    !identical(getSpline(fit$model, "unit"), getSpline(fit$model, "log2"))
  withUnitAssay(result, if (flatter) onScale("unit"))
}

#' @rdname applyVST
#' @export
invertVST <- function(x, fit, scale = c("log2", "unit", "linear"), assay.type = NULL,
                      num.threads = getOption("vstmix.threads", 2), strata = NULL,
                      value.columns = NULL) {
  fit <- openVSTFit(fit)
  scale <- chooseScale(scale, x)
  settings <- runtimeSettings(num.threads)
  columns <- chooseColumns(x, value.columns, fit, arrays = TRUE)
  assay <- chooseAssay(x, assay.type, "vst")
  values <- extractUnmaskedMatrix(x, assay, columns, isCounts(fit), keep.integer = FALSE)
  checkInvertible(computeSampleRanges(values, settings), fit, scale)
  strata <- resolveStrata(strata, x, values)
  raw <- transformValues(values, fit, scale, strata, settings, inverse = TRUE)
  raw <- toInputScale(raw, fit, matchSamples(values, fit), getOffsetFactors(fit, x, values))
  result <- replaceMatrix(x, raw, "intensity", isLogged(fit), columns)
  # An eSet no longer holds transformed values.
  if (containerKind(x) == "eset") withUnitAssay(result, NULL) else result
}

chooseScale <- function(scale, x) {
  logged.later <- containerKind(x) == "rglist" || inherits(x, "AffyBatch")
  if (logged.later && identical(scale, vstScales)) "linear" else checkChoice(scale, vstScales)
}

#' A container with the assay that clustering prefers, and never with one from an earlier call
#' @param x A container.
#' @param values Matrix on the unit scale, or `NULL`. It is not evaluated if `x` has no room for it.
#' @noRd
withUnitAssay <- function(x, values) {
  if (!hasAssays(x) || (is.null(values) && chooseAssay(x, NULL, "vst.unit") != "vst.unit")) {
    return(x)
  }
  setAssay(x, values, "vst.unit")
}

#' A container's values, read as a fit read its own
#' @inheritParams applyVST
#' @inheritParams transformValues
#' @inheritParams extractMatrix
#' @return List. `unmasked` is a double matrix or, for counts, possibly an integer matrix or a
#'   `dgCMatrix`. `values` is the same with `NA` where the weight is zero. `weights` and the
#'   offsets' `factors` are matrices or `NULL`.
#' @noRd
readFittedInput <- function(fit, x, assay.type, columns, settings) {
  assay <- chooseAssay(x, assay.type, fit$assay)
  unmasked <- extractUnmaskedMatrix(x, assay, columns, isCounts(fit), isCounts(fit))
  factors <- getOffsetFactors(fit, x, unmasked)
  unmasked <- restoreCounts(undoLogarithm(unmasked, fit), fit, matchSamples(unmasked, fit))
  unmasked <- divideValues(unmasked, factors)
  weights <- extractWeights(x, unmasked)
  values <- maskZeroWeights(unmasked, weights)
  ranges <- computeSampleRanges(values, settings)
  if (isCounts(fit)) validateNonNegativeCounts(values, ranges)
  validateUntransformed(values, max(ranges[, "max"]), fit)
  validateSameBatch(values, fit)
  list(values = values, unmasked = unmasked, weights = weights, factors = factors)
}

#' A fit's model for some columns
#' @param fit A `VSTFit`.
#' @param samples Integer vector, from `matchSamples()`.
#' @noRd
modelOf <- function(fit, samples) {
  model <- selectSamples(fit$model, samples)
  model$gain[is.na(samples), ] <- 1
  model$offset[is.na(samples), ] <- 0
  model$failed <- samples %in% which(!isValidSample(fit))
  model
}

#' Transform a matrix, or undo the transform
#' @param values Matrix, as from `readFittedInput()`.
#' @param fit A `VSTFit`.
#' @param scale String, one of `vstScales`.
#' @param strata Factor or `NULL`: the strata that the caller gave.
#' @param settings The result of `runtimeSettings()`.
#' @param inverse Logical.
#' @noRd
transformValues <- function(values, fit, scale, strata, settings, inverse = FALSE) {
  model <- selectSpline(modelOf(fit, matchSamples(values, fit)), scale)
  strata <- as.integer(strataUnder(fit, values, strata))
  result <- cpp_vst_transform(values, model, strata, scaleOptions(scale, model), inverse, settings)
  if (isSparse(values)) replaceStoredValues(values, result) else result
}

scaleOptions <- function(scale, model) {
  list(unit = if (scale == "unit") model$spline.sigma else log(2), linear = scale == "linear")
}

#' Transform values that are already calibrated, or undo that
#' @param x Numeric vector.
#' @param model List: a fit's `model`.
#' @param strata Factor, integer vector or `NULL`: the stratum of each value.
#' @inheritParams transformValues
#' @noRd
onCommonScale <- function(x, model, strata, scale, inverse = FALSE) {
  model[perSampleFields] <- lapply(c(1, 0, NA, NA), rep, length(model$mu))
  if (scale != "unit") model[names(identitySpline)] <- identitySpline
  options <- scaleOptions(scale, model)
  c(cpp_vst_transform(matrix(x), model, as.integer(strata), options, inverse, runtimeSettings(1)))
}

checkInvertible <- function(ranges, fit, scale) {
  span <- c(min(ranges[, "min"], 1), max(ranges[, "max"], 1))
  too.low <- if (isCounts(fit)) span[1] < 0 else scale == "linear" && span[1] <= 0
  # The exponential overflows a little beyond 700.
  too.far <- scale != "linear" && max(abs(span)) * scaleOptions(scale, fit$model)$unit > 700
  if (too.low || too.far) {
    raiseError(
      "{.arg x} has values that the transform never gives on the {.val {scale}} scale.",
      i = "Give the result of {.fn applyVST}, and the same {.arg scale}."
    )
  }
}
