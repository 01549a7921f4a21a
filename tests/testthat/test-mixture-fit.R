set.seed(1)
three <- simulateMixture(90, 3, 4, centre.sd = 8)
wide <- simulateMixture(60, 3, 40, centre.sd = 2)

test_that("every model finds separate clusters", {
  for (kind in mixtureKinds) {
    set.seed(2)
    fit <- do.call(fitShort, c(list(three$x), kind))
    expect_true(samePartition(unname(clusterLabels(fit)), three$class))
    expect_identical(dimnames(clusterDraws(fit)), list(NULL, rownames(three$x)))
  }
})

test_that("a seed gives the same fit on any thread count, by rows or by columns", {
  run <- function(x, ...) withr::with_seed(3, clusterDraws(fitShort(x, ...)))
  expect_identical(run(wide$x, num.threads = 1), run(wide$x, num.threads = 2))
  expect_identical(run(three$x), run(t(three$x), by = "columns"))
  expect_false(identical(run(three$x), clusterDraws(fitShort(three$x))))
})

test_that("every instruction set follows the same chain, to rounding", {
  for (kind in mixtureKinds) {
    traces <- runOnEachInstructionSet(function() {
      set.seed(4)
      mixtureTraces(do.call(fitShort, c(list(three$x, sweeps = 20, draws = 10), kind)))
    })
    for (trace in traces) expect_equal(trace, traces[[1]], tolerance = 1e-7)
  }
})

test_that("the default averages over views only where data are reduced", {
  views <- function(x, ...) viewNames(fitShort(x, ..., sweeps = 5, draws = 1))
  wide$x <- lowRank(60, 40, rank = 15)
  sizes <- c("5 PCs", "7 PCs", "10 PCs")
  expect_identical(views(wide$x), c(sizes, paste0(sizes, ", standardized")))
  expect_identical(views(wide$x, standardize = FALSE), sizes)
  expect_identical(views(wide$x[1:20, ], standardize = FALSE), c("5 PCs", "6 PCs"))
  expect_identical(views(wide$x, n.pcs = 10), "10 PCs")
  expect_identical(views(wide$x, model = "rasmussen"), "10 PCs")
  expect_identical(views(wide$x, n.pcs = c(3, 2), standardize = TRUE)[1], "2 PCs, standardized")
  expect_identical(views(wide$x, n.pcs = NULL, covariance = "diagonal"), "40 features")
  expect_identical(views(three$x), "4 PCs")
  expect_identical(views(lowRank(60, 40), standardize = FALSE), "3 PCs")
  expect_identical(nrow(clusterDraws(fitShort(wide$x, draws = 7))), 6L * 2L * 7L)
})

test_that("draws are evenly spaced after the burn-in", {
  fit <- fitShort(three$x, chains = 1, sweeps = 330, burn.in = 33, draws = 9)
  expect_equal(mixtureTraces(fit)$sweep, seq(66, 330, by = 33))
  expect_equal(mixtureTraces(fit)$clusters, apply(clusterDraws(fit), 1, max))
})

test_that("data with no structure give one cluster", {
  set.seed(5)
  for (size in list(c(100, 2), c(100, 10), c(80, 200))) {
    fit <- fitShort(matrix(rnorm(prod(size)), size[1]), sweeps = 600)
    expect_identical(nlevels(clusterLabels(fit)), 1L)
  }
})

test_that("probabilities are calibrated on simulated mixtures", {
  set.seed(6)
  # Clusters of unequal size and shape, many of which overlap.
  pairs <- do.call(rbind, replicate(120, simplify = FALSE, {
    class <- sample(8, 100, TRUE, 0.5^(1:8) * rexp(8))
    x <- matrix(rnorm(300), 100)
    for (k in unique(class)) {
      shape <- chol(solve(rWishart(1, 8, diag(3) / 8)[, , 1]))
      x[class == k, ] <- sweep(x[class == k, , drop = FALSE], 2, rnorm(3, sd = 2.5), "+") %*% shape
    }
    cbind(p = 1 - as.dist(fitShort(x, sweeps = 300)), same = dist(class) == 0)
  }))
  for (p in c(0.2, 0.5, 0.8)) {
    expect_lt(abs(mean(pairs[abs(pairs[, "p"] - p) < 0.05, "same"]) - p), 0.1)
  }
})

test_that("the unit and origin of the data do not matter", {
  run <- function(x) withr::with_seed(7, clusterDraws(fitShort(x, sweeps = 20, draws = 5)))
  expect_identical(run(three$x * 1e-20), run(three$x))
  expect_identical(run(three$x * 1e12 + 1e14), run(three$x))
})

test_that("duplicates of an item count once", {
  run <- function(x) withr::with_seed(8, clusterDraws(fitShort(unname(x), n.pcs = NULL)))
  copied <- run(three$x[c(1:90, rep(1, 500)), ])
  expect_identical(copied[, 1:90], run(three$x))
  expect_true(all(copied[, 91:590] == copied[, 1]))
})

test_that("ties from rounding count, and make no spurious clusters", {
  set.seed(9)
  for (d in 1:2) {
    x <- round(matrix(rnorm(400 * d, c(0, 14), 2), 400))
    labels <- clusterLabels(fitShort(x, sweeps = 500))
    expect_true(samePartition(unname(labels), x[, 1] > 7))
  }
})

test_that("a cluster with no width leaves the others intact", {
  for (kind in mixtureKinds[c("full", "diagonal", "rasmussen")]) {
    set.seed(10)
    x <- three$x
    x[three$class == 1, 2:4] <- rep(x[1, 2:4], each = 30)
    labels <- clusterLabels(do.call(fitShort, c(list(x, n.pcs = NULL, sweeps = 1000), kind)))
    expect_true(samePartition(unname(labels), three$class))
  }
})

test_that("a far outlier is a singleton cluster, and leaves the others as they were", {
  set.seed(8)
  far <- c(300, -300, 0, 0)
  for (n.pcs in list(NULL, "auto")) {
    fit <- fitShort(unname(rbind(three$x, 1e9, far, far)), n.pcs = n.pcs, sweeps = 600)
    expect_true(samePartition(unname(clusterLabels(fit)), c(three$class, 4, 5, 5)))
    expect_gt(withinBetween(fit, c(three$class, NA, NA, NA))[["within"]], 0.95)
  }
})

test_that("a far group does not hide the clusters of the rest", {
  set.seed(13)
  class <- c(rep(1:3, 30), rep(4, 5))
  for (far in c(60, 300, 3000)) {
    x <- matrix(rnorm(95 * 4), 95) + c(0, 6, 12, far)[class]
    p <- coClustering(fitShort(x, chains = 4, sweeps = 500))
    expect_lt(mean(abs(p - outer(class, class, "=="))), 0.02)
  }
})

test_that("very few items are clustered", {
  for (n in 2:5) expect_identical(dim(coClustering(fitShort(wide$x[1:n, ]))), c(n, n))
})

test_that("large data start from a subsample and reach the truth", {
  set.seed(11)
  data <- simulateMixture(5000, 6, 5, centre.sd = 10)
  for (kind in mixtureKinds) {
    fit <- do.call(fitShort, c(list(data$x, sweeps = 20, draws = 10), kind))
    expect_true(samePartition(unname(clusterLabels(fit)), data$class))
  }
})

test_that("bad arguments are named", {
  x <- three$x
  expectFitError <- function(pattern, ...) {
    expect_error(fitDPMixture(...), pattern, class = "vstmix_error")
  }
  expectFitError("chains", x, chains = 0)
  expectFitError("burn.in", x, sweeps = 10, burn.in = 10)
  expectFitError("burn.in.*sweeps", x, burn.in = 10)
  expectFitError("draws.*20.*8", x, sweeps = 10, draws = 20)
  expectFitError("20.*draws", x, draws = 10)
  expectFitError("precision", x, precision = 0)
  expectFitError("tail.df.*student", x, model = "conjugate", prior = mixturePrior(tail.df = 4))
  expectFitError("n.pcs", x, n.pcs = 0.5)
  expectFitError("standardize", x, standardize = NA)
  expectFitError("covariance", x, covariance = "round")
  expectFitError("rasmussen", x, model = "rasmussen", covariance = "shared")
  expectFitError("prior", x, prior = list(alpha = 1))
  expectFitError("df.*above 3", x, prior = mixturePrior(df = 3))
  expectFitError("mean.*2 dimensions.*4", x, prior = mixturePrior(mean = 1:2))
  dense.prior <- mixturePrior(scale = diag(4) + 0.1)
  expectFitError("diagonal", x, covariance = "diagonal", prior = dense.prior)
  expectFitError("collinear", cbind(x, x), n.pcs = NULL)
  expectFitError("300 features.*256", matrix(rnorm(3000), 10), n.pcs = NULL)
  expectFitError("prior", x, sweeps = 100, prior = mixturePrior(mean = 1e12, scale = 1e-20))
  expectFitError("BPPARAM", x, BPPARAM = 2)
  expectFitError("memory", x, chains = 1000, sweeps = 2e9, draws = 1e9)
  expect_error(mixturePrior(scale = matrix(c(1, 2, 2, 1), 2)), "positive definite")
  expect_error(mixturePrior(scale = matrix(1:6, 2)), "symmetric")
  expect_error(mixturePrior(alpha = 0), "alpha")
  expect_error(mixturePrior(mean = NA), "mean")
})

test_that("printing says what was fitted to what", {
  fit <- fitShort(three$x, prior = mixturePrior(alpha = 2))
  expect_output(print(fit), "90 rows, on 4 features.*alpha = 2.*4 PCs.*100 draws from 2 chains")
  expect_output(print(mixturePrior()), "every hyperparameter learned")
})
