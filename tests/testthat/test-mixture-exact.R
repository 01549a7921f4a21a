source(system.file("longtests", "joint-distribution.R", package = "vstmix"), local = TRUE)

for (covariance in c("full", "diagonal")) {
  test_that(paste("partitions follow the enumerated posterior:", covariance), {
    set.seed(1)
    partitions <- everyPartition(5)
    for (d in c(1, 3, 19)) {
      x <- matrix(rnorm(5 * d, mean = 1), 5)
      hyper <- list(alpha = 1.3, mean = rep(1, d), kappa = 0.7, df = d + 6, scale = diag(d + 3, d))
      exact <- exp(apply(partitions, 1, logJoint, x = x, hyper = hyper, covariance = covariance))
      distances <- runOnEachInstructionSet(function() {
        fit <- fitShort(
          x, n.pcs = NULL, model = "conjugate", covariance = covariance,
          prior = do.call(mixturePrior, hyper), sweeps = 12500, draws = 10000
        )
        totalVariation(clusterDraws(fit), partitions, exact)
      })
      expect_lt(max(unlist(distances)), 0.035)
    }
  })
}

test_that("heavy-tailed partitions follow the posterior summed over every set of weights", {
  set.seed(7)
  x <- rbind(c(0, 0.3), c(0.5, -0.4), c(7, 3))
  partitions <- everyPartition(3)
  levels <- as.matrix(expand.grid(1:9, 1:9, 1:9))
  hyper <- list(alpha = 0.5, mean = c(0, 0), kappa = 0.5, df = 12, scale = diag(9, 2), tail.df = 2)
  for (covariance in mixtureCovariances) {
    exact <- function(levels, probabilities) {
      apply(partitions, 1, function(z) {
        sum(apply(levels, 1, function(level) {
          exp(logJoint(x, z, hyper, covariance, levelWeights[level])) * prod(probabilities[level])
        }))
      })
    }
    draws <- clusterDraws(fitShort(
      x, n.pcs = NULL, covariance = covariance, prior = do.call(mixturePrior, hyper),
      sweeps = 1e5, draws = 10000
    ))
    expect_lt(totalVariation(draws, partitions, exact(levels, levelProbabilities(2))), 0.02)
    expect_gt(totalVariation(draws, partitions, exact(t(rep(7, 3)), rep(1, 9))), 0.2)
  }
})

test_that("splits and merges alone follow the enumerated posterior, in either variant", {
  set.seed(8)
  x <- simulateMixture(6, 2, 2, centre.sd = 1.5)$x
  partitions <- everyPartition(6)
  hyper <- list(alpha = 0.6, mean = c(0, 0), kappa = 0.3, df = 6, scale = diag(3, 2))
  exact <- exp(apply(partitions, 1, logJoint, x = x, hyper = hyper, covariance = "full"))
  fit <- fitShort(x, n.pcs = NULL, model = "conjugate", prior = do.call(mixturePrior, hyper))
  problem <- listProblems(fit)[[1]]
  for (annealed in c(FALSE, TRUE)) {
    problem$moves[c("scan", "always.anneal")] <- list(FALSE, annealed)
    task <- list(
      problem = 1L, seed = 1, state = fit$chains[[1]]$state, last.sweep = 4e5, keep = 21:4e4 * 10
    )
    draws <- t(cpp_run_chains(list(problem), list(task), runtimeSettings(1))[[1]]$labels)
    expect_lt(totalVariation(draws, partitions, exact), 0.035)
  }
})

test_that("an item with a missing value jumps between two clusters in their exact proportions", {
  set.seed(9)
  # One cluster is narrow and the other wide. Only the last item can move.
  x <- rbind(matrix(rnorm(16, sd = 0.5), 8), matrix(rnorm(16, c(3, 0), 1.5), 8, byrow = TRUE), 0.3)
  labels <- c(rep(1:2, each = 8), 1L)
  hyper <- list(alpha = 1, mean = c(0, 0), kappa = 0.1, df = 4, scale = diag(2))
  direction <- c(0.8, 0.6)
  error.grid <- seq(-10, 12, 0.05)
  likelihood <- exp(0.5 * error.grid - 0.1 * error.grid^2 / 2) * plogis(2, error.grid, 0.4)
  exact <- sapply(1:2, function(k) {
    likelihood * vapply(error.grid, function(u) {
      moved <- rbind(x[-17, ], x[17, ] + u * direction)
      exp(logJoint(moved, replace(labels, 17, k), hyper, "full"))
    }, 0)
  })
  fit <- fitShort(x, n.pcs = NULL, model = "conjugate", prior = do.call(mixturePrior, hyper))
  problem <- listProblems(fit)[[1]]
  problem$errors <- list(
    terms = makeErrorTerms(17, 1,
      precision = 0.1, weighted.mean = 0.5, limit = 2, logistic.scale = 0.4
    ),
    directions = cbind(direction)
  )
  problem$moves[c("scan", "proposals", "update.interval")] <- list(FALSE, 0, 1)
  state <- modifyList(fit$chains[[1]]$state, list(sweep = 0, labels = labels, errors = 0))
  task <- list(problem = 1L, seed = 1, state = state, last.sweep = 1e5, keep = 1:2e4 * 5)
  draws <- cpp_run_chains(list(problem), list(task), runtimeSettings(1))[[1]]$labels
  expect_lt(abs(mean(draws[17, ] == 2) - sum(exact[, 2]) / sum(exact)), 0.015)
})

for (name in names(mixtureKinds)) {
  test_that(paste("sampling leaves the joint distribution unchanged:", name), {
    set.seed(2)
    kind <- mixtureKinds[[name]]
    expect_lt(max(abs(jointScores(kind, 800, n = 7, d = 2))), 4)
    expect_lt(max(abs(jointScores(kind, 800, n = 7, d = 2, measurement.error = TRUE))), 4)
    # More than two blocks of items, so that splits are allocated in batches and annealed too.
    expect_lt(max(abs(jointScores(kind, 300, n = 40, d = 3, moves = list(proposals = 10)))), 4)
    annealed <- list(proposals = 4, scan = FALSE, always.anneal = TRUE)
    expect_lt(max(abs(jointScores(kind, 300, n = 12, d = 2, moves = annealed))), 4)
  })
}

test_that("splits and merges that move the scale leave the joint distribution unchanged", {
  set.seed(6)
  moves <- list(proposals = 6, scan = FALSE, scale.shifts = 1)
  expect_lt(max(abs(jointScores(mixtureKinds$full, 1000, n = 8, d = 3, moves = moves))), 4)
})

test_that("the joint-distribution test finds a lost Jacobian", {
  set.seed(3)
  scores <- jointScores(mixtureKinds$full, 1200, n = 7, d = 2, fault = c(alpha = 1, df = -1))
  expect_gt(min(abs(scores[c("alpha", "df")])), 4)
})

test_that("the bound on the prior scale is sampled exactly where it binds", {
  set.seed(4)
  scores <- jointScores(mixtureKinds$full, 1200, n = 20, d = 2, min.variance = 0.9)
  expect_lt(max(abs(scores)), 4)
})

test_that("the log density matches its definition, in any dimension and on every instruction set", {
  set.seed(5)
  for (covariance in mixtureCovariances) {
    for (d in c(1, 2, 7, 8, 9, 16, 17, 33)) {
      x <- simulateMixture(45, 3, d, centre.sd = 1)$x + 1000
      hyper <- list(
        alpha = 2, mean = rep(1000, d), kappa = 0.3, df = d + 2, scale = diag(d + 1, d), tail.df = 3
      )
      runOnEachInstructionSet(function() {
        fit <- fitShort(
          x, n.pcs = NULL, covariance = covariance, prior = do.call(mixturePrior, hyper),
          chains = 1, sweeps = 63, burn.in = 62, draws = 1
        )
        draw <- fittedDraws(fit)[[1]]
        expected <- logJoint(x, draw$labels, hyper, covariance, draw$weights) +
          sum(log(levelProbabilities(3)[match(draw$weights, levelWeights)]))
        expect_equal(mixtureTraces(fit)$log.density, expected, tolerance = 1e-9)
      })
    }
  }
})

test_that("co-clustering agrees with bayesm on a posterior that both can target", {
  skip_if_not_installed("bayesm")
  source(system.file("benchmarks", "peers.R", package = "vstmix"), local = TRUE)
  set.seed(6)
  x <- simulateMixture(20, 3, 2, centre.sd = 2)$x
  prior <- list(alpha = 1, kappa = 0.3, df = 6, scale = 4)
  theirs <- coClustering(peerSamplers$bayesm(x, prior, sweeps = 12000, draws = 6000))
  ours <- coClustering(peerSamplers$vstmix(x, prior, sweeps = 12000, draws = 6000))
  expect_gt(mean(ours > 0.1 & ours < 0.9), 0.2)
  expect_lt(mean(abs(ours - theirs)), 0.015)
})
