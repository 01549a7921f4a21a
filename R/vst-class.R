vstFormat <- 3L

#' Construct a transform
#'
#' The arguments are its fields, and those that are `NULL` are omitted.
#' @param method,outlier.rate,calibrate,trend,zeros,input.scale,max.iterations The settings of
#'   `fitVST()`, with `outlier.rate` and `trend` as they were estimated.
#' @param automatic Named logical vector: whether `outlier.rate` and `trend` were estimated.
#' @param kind String, one of `fittedKinds`.
#' @param pseudocount,read.sizes Number, and numeric vector by sample: what was added to counts
#'   before a logarithm, and the value of one read in normalized counts.
#' @param data Matrix or `dgCMatrix`: the values that were fitted, on the linear scale and divided
#'   by the factors of `offsets`.
#' @param quality Data frame, from `computeSampleQuality()`.
#' @param unit Number, the size of the median sample's values.
#' @param model List. `gain`, `offset`, `floor` and `ceiling` have samples in rows and strata in
#'   columns. `family`, `mu`, `c` and `sigma` give the variance function. `knots`, `slopes` and
#'   `spline.sigma` give the spline of the unit scale, and `log2.spline` that of the other scales.
#' @param medians Numeric vector, the calibrated median of each stratum.
#' @param set.counts Named numeric vector: the `usable`, `tied` and `censored` replicate sets.
#' @param iterations,converged Integer and logical, from the optimizer.
#' @param assay,value.columns The results of `chooseAssay()` and `chooseColumns()`.
#' @param groups,strata Factors, by sample and by row.
#' @param rows Integer vector, the rows that were fitted if not all were.
#' @param controls Integer vector, the rows that alone gave the gains.
#' @param target The result of `referenceTarget()`, if the fit had a reference.
#' @param offsets The result of `centreOffsets()`.
#' @return A `VSTFit`.
#' @noRd
newVSTFit <- function(method, outlier.rate, calibrate, trend, zeros, input.scale, max.iterations,
                      automatic, kind, data, quality, unit, model, medians, set.counts, converged,
                      iterations = NULL, assay = NULL, value.columns = NULL, groups = NULL,
                      strata = NULL, rows = NULL, controls = NULL, target = NULL,
                      pseudocount = NULL, read.sizes = NULL, offsets = NULL) {
  fields <- lapply(rlang::set_names(rlang::fn_fmls_names()), get, envir = environment())
  structure(c(list(format.version = vstFormat), Filter(Negate(is.null), fields)), class = "VSTFit")
}

# A spline without knots is the identity.
identitySpline <- list(knots = numeric(), slopes = numeric())

#' The spline that acts on one scale
#' @param model List: a fit's `model`.
#' @param scale String, one of `vstScales`.
#' @return List with the numeric vectors `knots` and `slopes`.
#' @noRd
getSpline <- function(model, scale) {
  if (scale == "unit") model[names(identitySpline)] else model$log2.spline
}

#' A model whose `knots` and `slopes` are those of one scale, as the core takes it
#' @inheritParams getSpline
#' @noRd
selectSpline <- function(model, scale) {
  replace(model, names(identitySpline), getSpline(model, scale))
}
