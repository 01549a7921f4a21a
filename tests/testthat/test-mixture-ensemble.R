fitDefault <- function(x, ...) fitDPMixture(x, ..., verbose = FALSE)

test_that("held-out items take labels with their predictive probabilities", {
  set.seed(1)
  x <- simulateMixture(24, 2, 2, centre.sd = 1.5)$x
  hyper <- list(alpha = 1.5, mean = c(0, 0), kappa = 0.2, df = 5, scale = diag(4, 2))
  weights <- 2^(-6:2)
  for (kind in mixtureKinds[c("student", "student.diagonal", "full")]) {
    is.student <- kind$model == "student"
    priors <- if (is.student) prop.table((weights * exp(-weights))^1.5) else weights == 1
    prior <- do.call(mixturePrior, c(hyper, if (is.student) list(tail.df = 3)))
    fit <- do.call(fitShort, c(kind, list(
      x, n.pcs = NULL, prior = prior, subsample.size = 10, chains = 1, sweeps = 32, draws = 1
    )))
    # With no moves the chain's state stays fixed, so every draw has the same predictive.
    chain <- getChains(fit)[[1]]
    problem <- listProblems(fit)[[1]]
    problem$moves[c("scan", "proposals", "update.interval")] <- list(FALSE, 0, 0)
    task <- c(chain[c("seed", "subsample", "state")], list(problem = 1L, last.sweep = 5032))
    z <- chain$state$labels
    sampled.weights <- if (is.student) weights[as.integer(chain$state$levels) + 1] else rep(1, 10)
    expected <- apply(x[-chain$subsample, ], 1, function(point) {
      prop.table(vapply(seq_len(max(z) + 1), function(k) {
        sum(priors[priors > 0] * vapply(weights[priors > 0], function(weight) {
          points <- rbind(x[chain$subsample, ], point)
          exp(logJoint(points, c(z, k), hyper, kind$covariance, c(sampled.weights, weight)))
        }, 0))
      }, 0))
    })
    runOnEachInstructionSet(function() {
      tasks <- list(c(task, list(keep = 33:5032)))
      labels <- cpp_run_chains(list(problem), tasks, runtimeSettings(1))[[1]]$labels
      expect_true(all(labels[chain$subsample, ] == z))
      counts <- apply(pmin(labels[-chain$subsample, ], max(z) + 1), 1, tabulate, max(z) + 1)
      expect_lt(max(abs(counts / 5000 - expected)), 0.025)
    })
  }
})

test_that("an ensemble of all the items follows the enumerated posterior", {
  set.seed(2)
  x <- simulateMixture(5, 2, 2, centre.sd = 1.5)$x
  hyper <- list(alpha = 1.3, mean = c(0, 0), kappa = 0.5, df = 6, scale = diag(4, 2))
  partitions <- everyPartition(5)
  exact <- exp(apply(partitions, 1, logJoint, x = x, hyper = hyper, covariance = "full"))
  fit <- fitDefault(
    x, n.pcs = NULL, model = "conjugate", prior = do.call(mixturePrior, hyper),
    subsample.size = 5, precision = 0.004
  )
  expect_gt(length(getChains(fit)), 200)
  expect_lt(totalVariation(clusterDraws(fit), partitions, exact), 0.04)
})

test_that("an ensemble grows until p is as precise as requested, and its error is honest", {
  set.seed(3)
  x <- simulateMixture(150, 4, 3, centre.sd = 1.5)$x
  fits <- replicate(8, fitDefault(x, subsample.size = 60, precision = 0.04), simplify = FALSE)
  errors <- vapply(fits, function(fit) summary(fit)$error, 0)
  expect_lte(max(errors), 0.04)
  p <- 1 - vapply(fits, as.dist, numeric(150 * 149 / 2))
  between.seeds <- sqrt(mean(apply(p[rowMeans(p) > 0.1, ], 1, var)))
  expect_equal(mean(errors) / between.seeds, 1, tolerance = 0.25)

  count <- length(getChains(fits[[1]]))
  expect_gte(length(getChains(extendChains(fits[[1]]))), 2 * count)
  finer <- extendChains(fits[[1]], precision = 0.02)
  expect_lte(summary(finer)$error, 0.02)
  expect_identical(getChains(finer)[seq_len(count)], getChains(fits[[1]]))
  expect_output(print(summary(finer)), "each on 60 items.*Chains")
})

test_that("an ensemble that reaches its limit warns", {
  set.seed(4)
  fit <- fitDefault(simulateMixture(150, 4, 3, centre.sd = 1.5)$x, precision = 0.1)
  fit <- setRunState(fit, running = TRUE, precision = 0.001, sweep.limit = 4000)
  expect_warning(fit <- extendChains(fit), "limit of sweeps.*0.001 is requested")
  expect_false(summary(fit)$converged)
})

test_that("members do not depend on threads, workers, interruption or saving", {
  set.seed(5)
  x <- simulateMixture(300, 4, 12, centre.sd = 0.8)$x
  x[sample(length(x), 200)] <- NA
  run <- function(...) {
    withr::with_seed(6, fitDefault(x, subsample.size = 80, precision = 0.04, ...))
  }
  expected <- run(num.threads = 1)
  expect_gt(max(vapply(getChains(expected), `[[`, 0L, "stage")), 1)
  expect_identical(run(num.threads = 2), expected)
  fixed <- function(...) run(chains = 2, burn.in = 11, ...)
  extended <- extendChains(fixed(sweeps = 41, draws = 10), 60)
  expect_identical(extended, fixed(sweeps = 101, draws = 30))
  cut <- local({
    interruptWhen(function(chain) chain$stage == 2)
    expect_warning(fit <- run(), "Interrupted")
    fit
  })
  first.stage <- sum(vapply(getChains(expected), `[[`, 0L, "stage") == 1)
  expect_identical(nrow(clusterDraws(cut)), first.stage * 8L)
  expect_identical(extendChains(unserialize(serialize(cut, NULL))), expected)
  skip_if_not_installed("BiocParallel")
  expect_identical(run(BPPARAM = BiocParallel::SerialParam()), expected)
})

test_that("subsample.size = Inf, one n.pcs and Rasmussen's model sample one posterior", {
  set.seed(7)
  x <- lowRank(1100, 40, rank = 12)
  for (options in list(list(subsample.size = Inf), list(n.pcs = 4), list(model = "rasmussen"))) {
    fit <- do.call(fitShort, c(list(x, sweeps = 2, draws = 1), options))
    expect_length(getViews(fit), 1)
    expect_length(getChains(fit)[[1]]$state$labels, 1100)
    expect_null(getPlan(fit)$separation)
  }
  expect_length(getChains(fitShort(x, sweeps = 2, draws = 1))[[1]]$state$labels, 1000)
  expect_error(fitShort(x, subsample.size = 1), "subsample.size")
})

test_that("views follow the items, the features and the signal rank without a jump", {
  chooseViews <- function(items, features, ranks = c(30, 30)) {
    embeddings <- Map(ranks, c(FALSE, TRUE), f = function(rank, standardize) {
      scores <- matrix(0, 0, min(30, features))
      list(scores = scores, signal.rank = min(rank, features - 1), standardize = standardize)
    })
    shape.weight <- computeShapeWeight("auto", features, NULL, FALSE)
    chooseDefaultViews(embeddings, items, features, "auto", shape.weight)
  }
  expect_equal(chooseViews(64, 2000)$dims, c(5, 7, 10, 5, 7, 10))
  expect_equal(chooseViews(1000, 2000)$dims[1:5], c(10, 14, 20, 28, 28))
  expect_identical(chooseViews(1000, 2000, c(4, 0))$dims, 4)
  expect_identical(chooseViews(1000, 2000, c(0, 4))$embedding, 2L)
  shape.fractions <- vapply(2:60, function(features) {
    views <- chooseViews(80, features, c(3, 3))
    sum(views$weight[views$embedding == 2]) / sum(views$weight)
  }, 0)
  expect_identical(range(shape.fractions), c(0, 0.5))
  expect_true(all(diff(shape.fractions) >= 0 & diff(shape.fractions) <= 0.25))
})

test_that("a member of one Gaussian class does not keep the many clusters that it starts from", {
  set.seed(8)
  fit <- fitDefault(matrix(rnorm(15000), 1500), precision = 0.1)
  expect_gt(mean(coClustering(fit, 1:200)), 0.8)
})
