mixtureKinds <- list(
  student = list(model = "student", covariance = "full"),
  student.diagonal = list(model = "student", covariance = "diagonal"),
  student.shared = list(model = "student", covariance = "shared"),
  full = list(model = "conjugate", covariance = "full"),
  diagonal = list(model = "conjugate", covariance = "diagonal"),
  shared = list(model = "conjugate", covariance = "shared"),
  rasmussen = list(model = "rasmussen", covariance = "full")
)

# Unit Gaussians around centres with standard deviation `centre.sd` on each axis.
simulateMixture <- function(n, k, d, centre.sd = 4) {
  class <- rep_len(seq_len(k), n)
  x <- matrix(rnorm(k * d, sd = centre.sd), k)[class, , drop = FALSE] + rnorm(n * d)
  list(x = `rownames<-`(x, paste0("item", seq_len(n))), class = class)
}

fitShort <- function(x, ..., chains = 2, sweeps = 200, draws = 50) {
  fitDPMixture(x, ..., chains = chains, sweeps = sweeps, draws = draws, verbose = FALSE)
}

# Log expression, features by items: each class has its own mean in every feature.
simulateExpression <- function(class, features = 300, shift = 1) {
  means <- matrix(rnorm(features * max(class), 8, shift), features)
  x <- means[, class] + rnorm(features * length(class))
  `dimnames<-`(x, list(paste0("gene", seq_len(features)), paste0("item", seq_along(class))))
}

# The mean co-clustering probability within and between classes.
withinBetween <- function(fit, class) {
  p <- 1 - c(as.dist(fit))
  same <- c(dist(class)) == 0
  c(within = mean(p[which(same)]), between = mean(p[which(!same)]))
}

samePartition <- function(a, b) identical(match(a, unique(a)), match(b, unique(b)))

# Log density of rows with a Gaussian mean and inverse-Wishart covariance integrated out, as a
# matrix-variate Student density. `rows` is their covariance in units of the cluster's.
logMatrixStudent <- function(residuals, rows, df, scale) {
  n <- nrow(residuals)
  d <- ncol(residuals)
  logDet <- function(m) c(determinant(m)$modulus)
  sum(lgamma((df + n + 1 - 1:d) / 2) - lgamma((df + 1 - 1:d) / 2)) - n * d / 2 * log(pi) -
    d / 2 * logDet(rows) + df / 2 * logDet(scale) -
    (df + n) / 2 * logDet(scale + crossprod(residuals, solve(rows, residuals)))
}

# Log density of data and partition under a conjugate model, given all hyperparameters and weights.
logJoint <- function(x, z, hyper, covariance, weights = 1) {
  residuals <- sweep(x, 2, hyper$mean)
  rows <- diag(1 / weights, nrow(x)) + outer(z, z, "==") / hyper$kappa
  groups <- if (covariance == "shared") list(seq_along(z)) else split(seq_along(z), z)
  blocks <- if (covariance == "diagonal") as.list(seq_len(ncol(x))) else list(seq_len(ncol(x)))
  total <- sum(log(hyper$alpha) + lgamma(table(z))) - sum(log(hyper$alpha + seq_along(z) - 1))
  for (i in groups) {
    for (a in blocks) {
      total <- total + logMatrixStudent(
        residuals[i, a, drop = FALSE], rows[i, i, drop = FALSE], hyper$df,
        hyper$scale[a, a, drop = FALSE]
      )
    }
  }
  total
}

# Each draw of a fit with one view and Gaussian or Student clusters, as its labels and weights.
fittedDraws <- function(fit) {
  unlist(recursive = FALSE, lapply(fit$chains, function(chain) {
    lapply(seq_along(chain$parameters), function(d) {
      levels <- as.integer(chain$levels[, d])
      list(
        labels = chain$labels[, d], weights = 2^(c(levels, rep(6, nrow(chain$labels))) - 6)[
          seq_len(nrow(chain$labels))
        ],
        parameters = chain$parameters[[d]]
      )
    })
  }))
}

everyPartition <- function(n) {
  grid <- as.matrix(expand.grid(lapply(seq_len(n), seq_len)))
  grid[apply(grid, 1, function(z) all(z == match(z, unique(z)))), ]
}

partitionKeys <- function(draws) {
  pairs <- utils::combn(ncol(draws), 2)
  c((draws[, pairs[1, ]] == draws[, pairs[2, ]]) %*% 2^seq_len(ncol(pairs)))
}

totalVariation <- function(draws, partitions, exact) {
  seen <- table(factor(partitionKeys(draws), partitionKeys(partitions)))
  sum(abs(seen / sum(seen) - exact / sum(exact))) / 2
}

# Raises an interrupt just before a step is recorded for a chain for which `isDue(chain)` is true.
interruptWhen <- function(isDue, interactive = TRUE, frame = parent.frame()) {
  original <- advanceChain
  withr::local_options(rlang_interactive = interactive, .local_envir = frame)
  withr::defer(utils::assignInNamespace("advanceChain", original, "vstmix"), frame)
  utils::assignInNamespace(ns = "vstmix", "advanceChain", function(chain, ...) {
    if (isDue(chain)) signalCondition(structure(list(), class = c("interrupt", "condition")))
    original(chain, ...)
  })
}
