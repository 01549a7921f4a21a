#' Describe a fitted transform
#'
#' `coef()` gives the parameters of the variance function, in the unit of the calibrated values.
#' `summary()` adds the calibration and quality of each sample, and says how well the transform
#' works.
#'
#' For intensities, the parameters are those of the paper: `mu.q` and `sigma.q` are the mean and
#' standard deviation of the additive noise, and `sigma.z` is the standard deviation of the signal
#' on the log scale. For counts, the variance at the mean `t` is `poisson * t + (sigma.z * t)^2`.
#' The spline changes none of these parameters.
#'
#' @param x,object A `VSTFit`, from [fitVST()].
#' @param ... Ignored.
#' @return `coef()` returns a named vector or, if the fit has strata, a matrix with a row for each
#'   stratum. `summary()` returns a list, in which a *replicate set* means the values of one feature
#'   in one group of replicates:
#' * `coefficients` is the result of `coef()`.
#' * `arrays` is a data frame with a row for each sample:
#'   * `gain` and `offset` turn a raw value `x` into the calibrated value `gain * x + offset`.
#'   * `agreement` is the sample's rank correlation with all other samples, or with its replicates
#'     if that is higher. It is measured on 500 rows.
#'   * `outlying` counts the replicate sets that were trimmed for a high variance, and in which this
#'     sample lies furthest from the mean.
#'   * `fault` is `"none"`, or says why the sample took no part in the fit: it is `"empty"`,
#'     `"unrelated"` to the others, already `"logged"`, or a `"blank"`.
#' * `flatness` says how even the noise is on the unit scale. The replicate sets are sorted into up
#'   to 20 bands of intensity, each band gives its median standard deviation, and the largest of
#'   these is divided by the smallest. The ideal is 1, but sampling alone adds about 0.1 to 0.3.
#' * `doubling` is how far a true doubling moves a value on the log2 scale of [applyVST()], for the
#'   replicate sets at the 25th, 50th, 75th and 99th percentile of intensity. Log fold changes on
#'   that scale are the true ones multiplied by this factor.
#' @examples
#' set.seed(1)
#' level <- rnorm(2000, 5, 1.8)
#' raw <- replicate(4, exp(level + rnorm(2000, sd = 0.2)) + rnorm(2000, 20, 30))
#' fit <- fitVST(raw)
#' coef(fit)
#' summary(fit)
#' @export
summary.VSTFit <- function(object, ...) {
  object <- openVSTFit(object, "object")
  valid <- dropFailedSamples(object)
  sets <- tabulateReplicateSets(valid)
  trimmed <- sets[sets$trimmed & sets$variance > 1, ]
  shape <- dim(object$model$gain)
  index <- which(isValidSample(object))[findFurthestSample(trimmed, valid)]
  if (shape[2] > 1) index <- index + shape[1] * (as.integer(object$strata)[trimmed$row] - 1)
  samples <- list(
    array = rep(marginNames(object$data, 2), shape[2]),
    group = rep(object$groups, shape[2]),
    stratum = rep(levels(object$strata), each = shape[1]),
    gain = c(object$model$gain),
    offset = c(object$model$offset),
    agreement = rep(object$quality$agreement, shape[2]),
    outlying = tabulate(index, prod(shape)),
    fault = rep(object$quality$fault, shape[2])
  )
  structure(
    list(
      description = describeVST(object), coefficients = stats::coef(object),
      arrays = list2DF(Filter(length, samples)), flatness = flatnessOf(sets),
      doubling = doublingOf(sets, object)
    ),
    class = "summary.VSTFit"
  )
}

#' @rdname summary.VSTFit
#' @export
coef.VSTFit <- function(object, ...) {
  object <- openVSTFit(object, "object")
  table <- vstParameters(object$model, object)
  rownames(table) <- levels(object$strata)
  if (is.null(object$strata)) table[1, ] else table
}

vstParameters <- function(model, fit) {
  if (isCounts(fit)) {
    return(cbind(sigma.z = model$sigma, poisson = model$sigma^2 * model[["c"]]))
  }
  cbind(mu.q = model$mu, sigma.z = model$sigma, sigma.q = model$sigma * model[["c"]])
}

#' @rdname summary.VSTFit
#' @export
print.VSTFit <- function(x, ...) {
  writeLines(describeVST(openVSTFit(x, "x")))
  invisible(x)
}

#' @export
print.summary.VSTFit <- function(x, ...) {
  writeLines(x$description)
  if (!is.na(x$flatness)) writeLines(sprintf("  Flatness:    %.2f (1 is flat)", x$flatness))
  if (!anyNA(x$doubling)) {
    units <- toString(sprintf("%.2f at %s", x$doubling, names(x$doubling)))
    writeLines(sprintf("  A doubling:  %s, in log2 units", units))
  }
  writeLines("")
  shown <- utils::head(x$arrays[order(x$arrays$fault == "none"), ], 30)
  print(shown, digits = 3, row.names = FALSE)
  left <- nrow(x$arrays) - nrow(shown)
  if (left > 0) writeLines(sprintf("and %d more in $arrays", left))
  invisible(x)
}

describeKind <- function(fit) {
  if (fit$kind == "background counts") {
    return("counts, with a background,")
  }
  paste0(if (isLogged(fit)) "logged ", if (!is.null(fit$read.sizes)) "normalized ", fit$kind)
}

#' A fit in a few lines
#' @param fit A `VSTFit`.
#' @return Character vector.
#' @noRd
describeVST <- function(fit) {
  count <- function(n, one, many = paste0(one, "s")) {
    paste(countOf(n), if (n == 1) one else many)
  }
  fitted <- if (is.null(fit$rows)) nrow(fit$data) else length(fit$rows)
  chosen <- ifelse(fit$automatic, " (chosen from the data)", "")
  parameters <- apply(vstParameters(fit$model, fit), 2, function(values) {
    paste(unique(formatC(range(values), digits = 3, format = "fg", width = 1)), collapse = " to ")
  })
  left.out <- fit$set.counts[-1][fit$set.counts[-1] > 0]
  reasons <- c(tied = "tied", censored = "on a floor or saturated")[names(left.out)]
  reasons <- paste(vapply(left.out, count, "", "replicate set"), reasons)
  failed <- marginNames(fit$data, 2)[!isValidSample(fit)]
  calibration <- if (isCounts(fit) && fit$calibrate == "affine") "gains" else fit$calibrate
  fields <- c(
    Data = paste0(
      describeKind(fit), " of ", count(nrow(fit$data), "feature"), " on ",
      count(ncol(fit$data), "sample"),
      if (!is.null(fit$groups)) paste(" in", count(nlevels(fit$groups), "group")),
      if (!is.null(fit$strata)) paste0(", ", count(nlevels(fit$strata), "stratum", "strata")),
      if (fitted < nrow(fit$data)) paste(", fitted on", count(fitted, "row"))
    ),
    Columns = describeColumns(fit$value.columns),
    Calibration = paste0(
      calibration, if (!is.null(fit$target)) ", to a reference",
      if (!is.null(fit$controls)) paste(", on", count(length(fit$controls), "control row"))
    ),
    Offsets = if (!is.null(fit$offsets)) paste("by gene and sample, from", fit$offsets$source),
    Estimator = sprintf(
      "%s, trimming %s%% of replicate sets%s", fit$method, format(100 * fit$outlier.rate), chosen[1]
    ),
    Trend = paste0(fit$trend, chosen[2]),
    Parameters = paste(names(parameters), "=", parameters, collapse = ", "),
    `Left out` = if (length(left.out)) toString(reasons),
    Failed = if (length(failed)) toString(failed, 80),
    Warning = if (!fit$converged) "not converged; raise max.iterations"
  )
  c("Variance-stabilizing transform", sprintf("  %-12s %s", paste0(names(fields), ":"), fields))
}
