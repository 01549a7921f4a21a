#' Validate a transform, and migrate it to the present format
#' @inheritParams openFit
#' @return `fit` in the present format.
#' @noRd
openVSTFit <- function(fit, name = "fit") {
  openFit(fit, name, "VSTFit", "fitVST", vstFormat, upgradeVSTFit, list(
    settings = isValidSettings, design = isValidDesign,
    model = function(fit) isValidModel(fit$model, ncol(fit$data), max(1, nlevels(fit$strata)))
  ))
}

# Whether x holds `n` finite numbers above `above`.
areNumbers <- function(x, n, above = -Inf) {
  is.numeric(x) && length(x) == n && all(is.finite(x) & x > above)
}

isValidSettings <- function(fit) {
  among <- function(value, choices) is.character(value) && isTRUE(value %in% choices)
  c(
    method = among(fit$method, vstMethods),
    outlier.rate = isNumber(fit$outlier.rate) && abs(fit$outlier.rate - 0.25) <= 0.25,
    calibrate = among(fit$calibrate, vstCalibrations),
    trend = among(fit$trend, vstTrends[-1]),
    zeros = among(fit$zeros, zeroMeanings),
    input.scale = among(fit$input.scale, inputScales),
    kind = among(fit$kind, fittedKinds),
    pseudocount = is.null(fit$pseudocount) || areNumbers(fit$pseudocount, 1),
    read.sizes = is.null(fit$read.sizes) || areNumbers(fit$read.sizes, NCOL(fit$data), 0),
    max.iterations = areNumbers(fit$max.iterations, 1, 0) && fit$max.iterations <= 1e4,
    unit = areNumbers(fit$unit, 1, 0),
    set.counts = areNumbers(fit$set.counts, 3),
    automatic = is.logical(fit$automatic) && !anyNA(fit$automatic[c("outlier.rate", "trend")]),
    converged = rlang::is_bool(fit$converged)
  )
}

isValidDesign <- function(fit) {
  n <- NROW(fit$data)
  areRows <- function(x) is.null(x) || (areNumbers(x, length(x), 0) && all(x <= n))
  dense <- is.matrix(fit$data) && is.numeric(fit$data) && length(fit$data) > 0
  c(
    data = dense || methods::is(fit$data, "dgCMatrix"),
    quality = is.data.frame(fit$quality) && length(fit$quality$fault) == NCOL(fit$data) &&
      all(fit$quality$fault %in% names(sampleFaults)) && any(isValidSample(fit)),
    medians = is.double(fit$medians) && length(fit$medians) == max(1, nlevels(fit$strata)),
    value.columns = is.null(fit$value.columns) ||
      (is.logical(fit$value.columns) && isTRUE(sum(fit$value.columns) == NCOL(fit$data))),
    groups = isValidFactor(fit$groups, NCOL(fit$data)),
    strata = isValidFactor(fit$strata, n),
    rows = areRows(fit$rows),
    controls = areRows(fit$controls),
    offsets = is.null(fit$offsets) || isValidOffsets(fit$offsets, fit$data),
    target = is.null(fit$target) || isTarget(fit$target, n)
  )
}

isValidModel <- function(model, samples, strata) {
  isPerSample <- function(x, above) {
    areNumbers(x, samples * strata, above) && isTRUE(nrow(x) == samples)
  }
  isBounds <- function(x) is.double(x) && identical(dim(x), dim(model$gain)) && !any(is.infinite(x))
  c(
    `model$family` = isTRUE(model$family %in% c("intensities", "counts")),
    `model$mu` = areNumbers(model$mu, strata),
    `model$c` = areNumbers(model[["c"]], strata, 0),
    `model$sigma` = areNumbers(model$sigma, 1, 0),
    `model$spline.sigma` = areNumbers(model$spline.sigma, 1, 0),
    `model$gain` = isPerSample(model$gain, 0),
    `model$offset` = isPerSample(model$offset, -Inf),
    `model$floor` = isBounds(model$floor),
    `model$ceiling` = isBounds(model$ceiling),
    `model$knots or model$slopes` = isValidSpline(model),
    `model$log2.spline` = isValidSpline(model$log2.spline)
  )
}

isValidSpline <- function(spline) {
  count <- if (is.list(spline)) length(spline$knots)
  !is.null(count) && areNumbers(spline$knots, count) && areNumbers(spline$slopes, count, 0) &&
    !is.unsorted(spline$knots, strictly = TRUE) && all(spline$slopes[count] == 1)
}
