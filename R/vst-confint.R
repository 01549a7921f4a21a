#' Bootstrap intervals for a transform's parameters
#'
#' Shows how precisely the data determine the parameters. Each draw resamples the features with
#' replacement, within each stratum, and repeats the whole fit with the same outlier rate. The
#' samples are not resampled. For large data, each draw takes fewer features to save time, and the
#' intervals are narrowed to make up for that. Call [set.seed()] first if you want to repeat a
#' result.
#'
#' @param object A `VSTFit`, from [fitVST()].
#' @param parm Names or positions of the parameters, by default all.
#' @param level Number between 0 and 1, the confidence level.
#' @param draws Integer, how many times to repeat the fit.
#' @param num.threads Integer, the most threads to use.
#' @param ... Must be empty.
#' @return A matrix of percentile intervals, with a row for each parameter. With strata, the rows
#'   are named as in `"tip1:mu.q"`, and all share `sigma.z`.
#' @examples
#' set.seed(1)
#' level <- rnorm(2000, 5, 1.8)
#' raw <- replicate(4, exp(level + rnorm(2000, sd = 0.2)) + rnorm(2000, 20, 30))
#' confint(fitVST(raw))
#' @importFrom stats coef confint
#' @export
confint.VSTFit <- function(object, parm = NULL, level = 0.95, draws = 200,
                           num.threads = getOption("vstmix.threads", 2), ...) {
  rlang::check_dots_empty()
  object <- dropFailedSamples(openVSTFit(object, "object"))
  if (!isNumber(level) || level <= 0 || level >= 1) {
    raiseError("{.arg level} must be a number between 0 and 1, not {describe(level)}.")
  }
  draws <- checkCount(draws, min = 20, max = 1e5)
  if (!is.null(object$target)) {
    raiseError(
      "{.arg object} took its parameters from a reference.",
      i = "Ask for the intervals of that reference."
    )
  }
  estimate <- parameterVector(object$model, object)
  parm <- chooseParameters(parm, names(estimate))
  deviations <- bootstrapDeviations(object, estimate, draws, runtimeSettings(num.threads))
  tails <- c(1 - level, 1 + level) / 2
  limits <- estimate + t(apply(deviations, 1, stats::quantile, tails, names = FALSE))
  colnames(limits) <- paste(format(100 * tails, trim = TRUE, digits = 3), "%")
  limits[parm, , drop = FALSE]
}

parameterVector <- function(model, fit) {
  table <- vstParameters(model, fit)
  strata <- fit$strata
  if (is.null(strata)) {
    return(table[1, ])
  }
  getByStratum <- function(name) stats::setNames(table[, name], paste0(levels(strata), ":", name))
  byName <- function(name) if (name == "sigma.z") c(sigma.z = model$sigma) else getByStratum(name)
  unlist(lapply(colnames(table), byName))
}

#' Positions of the parameters that the caller asked for
#' @param parm The argument of `confint()`. A bare name stands for that parameter in every stratum.
#' @param names Character vector: all the parameters.
#' @noRd
chooseParameters <- function(parm, names) {
  if (is.null(parm)) {
    return(seq_along(names))
  }
  indices <- lapply(parm, function(one) {
    named <- names %in% one | sub(".*:", "", names) %in% one
    which(if (is.numeric(one)) seq_along(names) %in% one else named)
  })
  if (length(indices) == 0 || any(lengths(indices) == 0)) {
    raiseError("{.arg parm} must name or number some of {.val {names}}.")
  }
  unlist(indices)
}

#' How the estimate would vary
#' @param fit A `VSTFit`.
#' @param estimate Numeric vector, from `parameterVector()`.
#' @param draws Integer.
#' @inheritParams runVST
#' @return Matrix with a row for each parameter and a column for each draw that could be fitted.
#' @noRd
bootstrapDeviations <- function(fit, estimate, draws, settings) {
  # The spline changes no parameter.
  fit$trend <- "quadratic"
  design <- thinnedDesign(fit)
  sizes <- lengths(design$rows)
  # Past these sizes, the error of the estimate falls as the square root of the number of rows.
  fraction <- min(1, max(2e5 / ncol(fit$data) / sum(sizes), 1000 / min(sizes)))
  resample <- function(rows) {
    sort(rows[sample.int(length(rows), ceiling(fraction * length(rows)), replace = TRUE)])
  }
  estimates <- lapply(seq_len(draws), function(draw) {
    design$rows <- lapply(design$rows, resample)
    model <- cpp_vst_fit(fit$data, design, vstOptions(fit), settings)$model
    if (length(model)) parameterVector(model, fit)
  })
  if (mean(lengths(estimates) == 0) > 0.1) {
    raiseError("The fit has too few usable replicate sets to be repeated on resampled features.")
  }
  deviations <- do.call(cbind, estimates) - estimate
  deviations * sqrt(fraction)
}
