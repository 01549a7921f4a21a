#' Fix hyperparameters of the mixture
#'
#' What is given here is fixed, and the rest is learned from the data. Learning everything is the
#' default and is usually best: a fixed prior as wide as the data favours a few large clusters.
#'
#' A cluster's covariance \eqn{\Sigma} is inverse-Wishart(`df`, `scale`), and given \eqn{\Sigma} its
#' mean is Gaussian(`mean`, \eqn{\Sigma}/`kappa`). `mean` and `scale` are in the coordinates that
#' the mixture sees, so they are most useful with `n.pcs = NULL, standardize = FALSE`.
#' `vignette("methods-mixture", "vstmix")` gives the priors of learned values.
#'
#' @param alpha Positive number, the concentration. Larger values favour more clusters.
#' @param mean Numeric vector with a value for each dimension, or one number for all.
#' @param kappa Positive number: how many items the prior mean is worth. `model = "rasmussen"` has
#'   no such parameter.
#' @param df Number above the dimension less one, or above zero for diagonal covariances. Larger
#'   values make the clusters' covariances more alike.
#' @param scale Symmetric positive-definite matrix, or its diagonal as a numeric vector, or one
#'   positive number for every diagonal element.
#' @param tail.df Positive number, the degrees of freedom of the clusters' tails in
#'   `model = "student"`. Values under 10 give heavy tails, and values over 50 nearly Gaussian ones.
#' @return A `MixturePrior`, for the `prior` argument of [fitDPMixture()].
#' @examples
#' mixturePrior(alpha = 1)
#' mixturePrior(alpha = 1, mean = 0, kappa = 0.1, df = 5, scale = diag(2))
#' @export
mixturePrior <- function(alpha = NULL, mean = NULL, kappa = NULL, df = NULL, scale = NULL,
                         tail.df = NULL) {
  positive <- function(x, name) if (!is.null(x)) checkNumber(x, 1e-10, 1e10, name)
  if (!is.null(mean) && !(is.numeric(mean) && length(mean) > 0 && all(is.finite(mean)))) {
    raiseError("{.arg mean} must be a vector of finite numbers, not {describe(mean)}.")
  }
  prior <- list(
    alpha = positive(alpha, "alpha"), mean = if (!is.null(mean)) as.numeric(mean),
    kappa = positive(kappa, "kappa"), df = positive(df, "df"),
    scale = if (!is.null(scale)) checkScale(scale), tail.df = positive(tail.df, "tail.df")
  )
  structure(prior, class = "MixturePrior")
}

checkScale <- function(scale) {
  if (!is.numeric(scale) || length(scale) == 0 || !all(is.finite(scale))) {
    raiseError("{.arg scale} must hold finite numbers, not {describe(scale)}.")
  }
  scale <- unname(scale + 0)
  square <- if (is.matrix(scale)) scale else diag(scale, length(scale))
  if (!isSymmetric(square) || !isPositiveDefinite(square)) {
    raiseError("{.arg scale} must be symmetric and positive definite.")
  }
  scale
}

isPositiveDefinite <- function(x) {
  all(is.finite(x), diag(x) > 0) &&
    min(eigen(stats::cov2cor(x), TRUE, only.values = TRUE)$values) > 1e-10
}

#' @export
print.MixturePrior <- function(x, ...) {
  cat("Mixture prior: ", describePrior(x), "\n", sep = "")
  invisible(x)
}

describePrior <- function(prior) {
  fixed <- Filter(Negate(is.null), unclass(prior))
  if (length(fixed) == 0) {
    return("every hyperparameter learned")
  }
  shown <- vapply(fixed, function(x) if (length(x) == 1) paste(" =", format(x)) else "", "")
  rest <- if (length(fixed) < length(prior)) "; the rest learned"
  paste0("fixed ", toString(paste0(names(fixed), shown)), rest)
}

#' A prior in the format that the sampler reads
#' @param settings List from `modelSettings()`.
#' @param points Double matrix, items by dimensions.
#' @param min.variance Number from `computeMinVariance()`.
#' @return List with each hyperparameter's fixed or first value, `learned` (list of logicals), and
#'   what the learned ones' priors are made of.
#' @noRd
resolvePrior <- function(settings, points, min.variance = 0) {
  prior <- settings$prior
  diagonal <- settings$covariance == "diagonal"
  rasmussen <- settings$model == "rasmussen"
  student <- settings$model == "student"
  d <- ncol(points)
  order <- if (diagonal) 1 else d
  learned <- lapply(unclass(prior), is.null)
  learned$kappa <- learned$kappa && !rasmussen
  learned$tail.df <- learned$tail.df && student
  checkPriorShape(prior, d, diagonal)
  scale <- if (is.matrix(prior$scale) && nrow(prior$scale) == d) prior$scale
  centre <- unname(colMeans(points))
  from.data <- learned$mean || learned$scale || rasmussen
  covariance <- if (from.data) pointCovariance(points, diagonal) else diag(d)
  df <- prior$df %||% (2 * order + 2)
  start <- list(
    alpha = prior$alpha %||% 1, mean = rep_len(prior$mean %||% centre, d),
    kappa = prior$kappa %||% 0.1, df = df, tail.df = if (student) prior$tail.df %||% 4 else 0,
    scale = scale %||% if (learned$scale) df * covariance / 4 else diag(c(prior$scale), d),
    learned = learned, centre = centre, covariance = covariance, min.variance = min.variance
  )
  c(start, hyperpriors(settings$model, d, order))
}

#' The priors of the positive hyperparameters; `vignette("methods-mixture")` gives their reasons
#' @param model String.
#' @param d,order Integers: the dimensions, and the order of a covariance's blocks.
#' @return List of a power, a rate and an inverse rate for each, whose density is in proportion to
#'   `x^power * exp(-rate * x - inverse.rate / x)`. The excess is that of `df` over `order - 1`.
#' @noRd
hyperpriors <- function(model, d, order) {
  priors <- switch(model,
    student = list(c(9, 10, 0), c(-0.75, 2, 0), c(1, 1 / (10 + 2 * order), 0)),
    conjugate = list(c(9, 10, 0), c(-0.75, 0.5, 0), c(-1.5, 1 / (4 * d), order / 2)),
    rasmussen = list(c(-1.5, 0, 0.5), c(-0.75, 0.5, 0), c(-1.5, 0, order / 2))
  )
  names(priors) <- c("alpha.prior", "kappa.prior", "excess.prior")
  c(priors, list(tail.df.prior = c(1, 0.1, 0)))
}

checkPriorShape <- function(prior, d, diagonal) {
  min.df <- if (diagonal) 0 else d - 1
  if (isTRUE(prior$df <= min.df)) {
    raiseError("The prior's {.arg df} must be above {min.df} in {d} dimensions, not {prior$df}.")
  }
  for (name in c("mean", "scale")) {
    size <- NROW(prior[[name]])
    if (length(prior[[name]]) > 1 && size != d) {
      raiseError(
        "The prior's {.arg {name}} has {size} dimensions, but the mixture has {d}.",
        i = "Set {.arg n.pcs} to {size}, or to {.code NULL} for the features as they are."
      )
    }
  }
  if (diagonal && is.matrix(prior$scale) && any(prior$scale[lower.tri(prior$scale)] != 0)) {
    raiseError("The prior's {.arg scale} must be diagonal for {.code covariance = \"diagonal\"}.")
  }
}

pointCovariance <- function(points, diagonal) {
  covariance <- unname(stats::cov(points))
  if (diagonal) covariance <- diag(diag(covariance), ncol(points))
  if (!isPositiveDefinite(covariance)) {
    raiseError(
      "The items do not span all {ncol(points)} dimension{?s}: features are constant or collinear,
       or distinct items are too few ({nrow(points)}).",
      i = "Set {.arg n.pcs} to cluster on principal components."
    )
  }
  covariance
}
