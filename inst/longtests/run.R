# Tests of the sampler that are too slow for every commit. They take about fifteen minutes.
#
#   Rscript inst/longtests/run.R

library(testthat)
source(system.file("longtests", "joint-distribution.R", package = "vstmix"))
kinds <- list(
  list(model = "student", covariance = "full"),
  list(model = "student", covariance = "diagonal"),
  list(model = "student", covariance = "shared"),
  list(model = "conjugate", covariance = "full"),
  list(model = "conjugate", covariance = "diagonal"),
  list(model = "conjugate", covariance = "shared"),
  list(model = "rasmussen", covariance = "full")
)
set.seed(1)

for (kind in kinds) {
  test_that(paste("sampling leaves the joint distribution unchanged:", toString(kind)), {
    scores <- list(
      jointScores(kind, 30000, n = 5, d = 1),
      jointScores(kind, 30000, n = 8, d = 3),
      jointScores(kind, 4000, n = 200, d = 2, moves = list(proposals = 16)),
      jointScores(kind, 10000, n = 9, d = 3, measurement.error = TRUE),
      jointScores(kind, 4000, n = 30, d = 10, sweeps = 128)
    )
    cat("Largest |z| of", length(unlist(scores)), "statistics:", max(abs(unlist(scores))), "\n")
    expect_lt(max(abs(unlist(scores))), 4.5)
  })
}

test_that("rank-one updates do not drift over a million sweeps", {
  x <- matrix(rnorm(60 * 5, mean = 1e4), 60)
  x[1:20, 5] <- x[1:20, 4] + rnorm(20, sd = 1e-5)
  prior <- vstmix::mixturePrior(alpha = 2, mean = 1e4, kappa = 0.1, df = 7, scale = 0.5)
  # The last sweep is the furthest that a chain gets from rebuilding its clusters.
  fit <- vstmix::fitDPMixture(
    x, n.pcs = NULL, model = "conjugate", prior = prior, chains = 1, sweeps = 1e6, draws = 1
  )
  labels <- vstmix::clusterDraws(fit)[1, ]
  exact <- sum(log(2 / (2 + seq_along(labels) - 1))) - (length(labels) - max(labels)) * log(2) +
    sum(vapply(split(seq_along(labels), labels), function(rows) {
      n <- length(rows)
      y <- x[rows, , drop = FALSE] - 1e4
      scatter <- diag(0.5, 5) + crossprod(y) - tcrossprod(colSums(y)) / (0.1 + n)
      lgamma(n) + 2.5 * log(0.1 / (0.1 + n)) - 2.5 * n * log(pi) + 17.5 * log(0.5) -
        (7 + n) / 2 * c(determinant(scatter)$modulus) + sum(lgamma((n + 3:7) / 2) - lgamma(3:7 / 2))
    }, 0))
  actual <- posterior::extract_variable(posterior::as_draws(fit), "log.density")
  expect_equal(actual, exact, tolerance = 1e-9)
})
