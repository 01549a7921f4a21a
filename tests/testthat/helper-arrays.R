# Samples from the paper's model with mu.q = 20, sigma.z = 0.2 and sigma.q = 30. `change` is added
# to the log signal of the last group, and a fraction `outliers` of the replicate sets has
# five times the standard deviation.
modelArrays <- function(features = 2000, groups = rep(c("a", "b"), each = 4), change = 0,
                        outliers = 0, level = rnorm(features, 5, 1.8), sigma.z = 0.2) {
  groups <- factor(groups)
  sds <- matrix(1 + 4 * (runif(features * nlevels(groups)) < outliers), features)
  x <- vapply(as.integer(groups), function(group) {
    signal <- level + change * (group == nlevels(groups))
    wider <- sds[, group]
    exp(rnorm(features, signal, sigma.z * wider)) + rnorm(features, 20, 30 * wider)
  }, level)
  dimnames(x) <- list(paste0("gene", seq_len(features)), paste0("array", seq_along(groups)))
  list(x = x, groups = groups, level = level)
}

# The same, with a noise that the quadratic cannot follow: a hump at middle intensities.
humpedArrays <- function(features = 4000, level = rnorm(features, 5, 1.8), ...) {
  modelArrays(features, level = level, sigma.z = 0.1 + 0.25 * exp(-(level - 5.8)^2), ...)
}

# Negative binomial counts with a dispersion of 0.05. `change` is added to the log mean of the last
# group.
modelCounts <- function(features = 4000, groups = rep(c("a", "b"), each = 4), change = 0,
                        depth = exp(rnorm(length(groups), sd = 0.4)),
                        level = rnorm(features, 4, 2)) {
  groups <- factor(groups)
  last <- groups == levels(groups)[nlevels(groups)]
  mean <- exp(level + outer(rep_len(change, features), last)) * rep(depth, each = features)
  x <- matrix(as.integer(rnbinom(length(mean), 20, mu = mean)), features)
  dimnames(x) <- list(paste0("gene", seq_len(features)), paste0("sample", seq_along(groups)))
  list(x = x, groups = groups, level = level, depth = depth)
}

# limma's estimates and p-values for the second of two groups.
limmaTest <- function(values, groups) {
  testthat::skip_if_not_installed("limma")
  # Rows that lie wholly on a floor have no variance, of which limma warns.
  model <- suppressWarnings(limma::eBayes(limma::lmFit(values, stats::model.matrix(~groups))))
  list(change = model$coefficients[, 2], p = model$p.value[, 2])
}

distort <- function(x, gain = exp(rnorm(ncol(x), sd = 0.3)), offset = rnorm(ncol(x), sd = 40)) {
  x * rep(gain, each = nrow(x)) + rep(offset, each = nrow(x))
}

stabilized <- function(x, ..., scale = "log2") applyVST(x, fitVST(x, ...), scale)

plainFit <- function(x, ...) fitVST(x, ..., calibrate = "none", trend = "quadratic")

# Eqs. 7 and 8, as printed.
paperH <- function(x, theta) {
  d <- x - theta[["mu.q"]]
  (sqrt(d^2 + theta[["sigma.q"]]^2 / theta[["sigma.z"]]^2) + d) / 2
}
paperG <- function(x, theta) log(paperH(x, theta)) / theta[["sigma.z"]]

# A statistic of each row in each group, as a matrix.
applyBySet <- function(x, groups, statistic) {
  vapply(levels(factor(groups)), function(group) statistic(x[, groups == group]), x[, 1])
}
rowSizes <- function(x) rowSums(!is.na(x))
rowVariances <- function(x) rowSums((x - rowMeans(x, TRUE))^2, TRUE) / pmax(rowSizes(x) - 1, 0)

# The log density of each replicate set under an estimator's equation.
paperScores <- function(x, groups, theta, method) {
  v <- applyBySet(paperG(x, theta), groups, rowVariances)
  n <- (applyBySet(x, groups, rowSizes) - 1) / 2
  f <- theta[["sigma.z"]]^2 * (x - theta[["mu.q"]])^2 + theta[["sigma.q"]]^2
  n[n < if (method == "variance") 1.5 else 0.5] <- NA
  switch(method,
    likelihood = -2 * n * v - applyBySet(log(f), groups, function(l) rowSums(l, TRUE)),
    variance = dgamma(v, n, n, log = TRUE),
    (n - 0.5) * log(n) - lgamma(n) + n * (log(v) - v)
  )
}

# The largest over the smallest median standard deviation, in ten bands of intensity.
unevenness <- function(stable, groups) {
  band <- cut(rank(applyBySet(stable, groups, rowMeans)), 10)
  medians <- tapply(applyBySet(stable, groups, rowVariances), band, median)
  sqrt(max(medians) / min(medians))
}

groupDifference <- function(stable, groups) {
  means <- applyBySet(stable, groups, rowMeans)
  means[, ncol(means)] - means[, 1]
}

expectNear <- function(actual, expected, within) {
  testthat::expect_lt(max(abs(actual - expected) / within), 1)
}
