truth <- c(mu.q = 20, sigma.z = 0.2, sigma.q = 30)

test_that("the default estimator recovers the parameters, with outliers too", {
  set.seed(1)
  # One estimate of mu.q has a standard error of about 3, so it takes a mean to show a bias.
  estimates <- function(outliers, method = "information") {
    simulate <- function() modelArrays(12000, outliers = outliers)$x
    rowMeans(replicate(12, coef(plainFit(simulate(), gl(2, 4), method))))
  }
  for (outliers in c(0, 0.05)) expectNear(estimates(outliers), truth, c(3.5, 0.006, 1))
  expect_gt(estimates(0, method = "inoue")[["mu.q"]], 20 + 3.5)
  expectNear(coef(plainFit(modelArrays(12000, 1:2)$x)), truth, c(15, 0.012, 2))
})

test_that("the literal estimators maximize their equations, with uneven replicate sets too", {
  set.seed(2)
  d <- modelArrays(600, rep(1:3, c(4, 5, 7)), outliers = 0.03)
  d$x[sample(length(d$x), 600)] <- NA
  for (method in c("inoue", "variance", "likelihood")) {
    fit <- plainFit(d$x, d$groups, method = method)
    objective <- function(theta) {
      scores <- sort(paperScores(d$x, d$groups, theta, method), decreasing = TRUE)
      mean(scores[seq_len(round((1 - fit$outlier.rate) * length(scores)))])
    }
    control <- list(fnscale = -1, parscale = c(10, 0.02, 3), reltol = 1e-7)
    expect_lt(optim(coef(fit), objective, control = control)$value - objective(coef(fit)), 1e-4)
  }
  expect_identical(fit$outlier.rate, 0)
})

test_that("the default estimator is the best curve for the variances at the replicate set means", {
  set.seed(3)
  d <- modelArrays(3000)
  theta <- coef(plainFit(d$x, d$groups, outlier.rate = 0))
  width <- theta[["sigma.q"]] / theta[["sigma.z"]]
  y <- asinh((d$x - theta[["mu.q"]]) / width)
  t <- theta[["mu.q"]] + width * sinh(applyBySet(y, d$groups, rowMeans))
  curve <- function(p) (t - p[1])^2 + p[2]^2
  r <- applyBySet(y, d$groups, rowVariances) * curve(c(theta[["mu.q"]], width))
  best <- optim(c(0, 100), function(p) log(mean(r / curve(p))) + mean(log(curve(p))))$par
  expectNear(best, c(theta[["mu.q"]], width), 0.5)
})

test_that("each estimator gives the mean variance that theory predicts", {
  set.seed(4)
  d <- modelArrays(1000, rep(1:2, each = 5))
  expected <- c(information = 1, inoue = 1, variance = 2 / 4, likelihood = 5 / 4)
  for (method in names(expected)) {
    fit <- plainFit(d$x, d$groups, method = method, outlier.rate = 0)
    variances <- applyBySet(applyVST(d$x, fit, "unit"), d$groups, rowVariances)
    expect_equal(mean(variances), expected[[method]], tolerance = 1e-6)
  }
})

test_that("the outlier rate follows the fraction of outliers", {
  set.seed(5)
  rates <- vapply(c(0, 0.05, 0.2), function(outliers) {
    d <- modelArrays(6000, outliers = outliers)
    plainFit(d$x, d$groups, outlier.rate = "auto")$outlier.rate
  }, 0)
  expectNear(rates, c(0, 0.05, 0.2), c(0.01, 0.051, 0.051))
  expect_true(all(diff(rates) > 0))
})

test_that("the spline is chosen only where the quadratic fails, and flattens held-out rows", {
  set.seed(6)
  d <- modelArrays(4000, outliers = 0.03)
  expect_identical(fitVST(d$x, d$groups)$trend, "quadratic")
  d <- humpedArrays(12000)
  unseen <- function(trend) {
    fit <- fitVST(d$x[1:6000, ], d$groups, trend = trend)
    unevenness(applyVST(d$x[-(1:6000), ], fit, "unit"), d$groups)
  }
  expect_lt(unseen("auto"), 1.25)
  expect_gt(unseen("quadratic"), 1.6)
})

test_that("a doubling at high intensity is one log2 unit under both trends", {
  set.seed(7)
  doubled <- runif(12000) < 0.1
  for (trend in c("quadratic", "spline")) {
    d <- modelArrays(12000, change = log(2) * doubled)
    change <- groupDifference(stabilized(distort(d$x), d$groups, trend = trend), d$groups)
    expectNear(mean(change[doubled & d$level > 7.5]), 1, 0.05)
  }
  fit <- fitVST(humpedArrays()$x, d$groups)
  expect_identical(fit$trend, "spline")
  expectNear(diff(applyVST(matrix(c(1e7, 2e7), 2, 8), fit)), 1, 1e-4)
})

test_that("ANOVA and limma keep their error rate in each band of intensity", {
  set.seed(8)
  d <- modelArrays(15000, rep(1:3, each = 4))
  stable <- stabilized(distort(d$x), d$groups)
  band <- cut(rank(d$level), 5)
  within <- rowMeans(applyBySet(stable, d$groups, rowVariances))
  between <- 4 * rowVariances(applyBySet(stable, d$groups, rowMeans))
  expectNear(tapply(between / within > qf(0.95, 2, 9), band, mean), 0.05, 0.015)

  skip_if_not_installed("limma")
  rates <- function(values) {
    model <- limma::eBayes(limma::lmFit(values, model.matrix(~ d$groups)))
    tapply(model$p.value[, 2] < 0.05, band, mean)
  }
  expectNear(rates(stable), 0.05, 0.015)
  # The test can fail: a plain logarithm does.
  expect_gt(max(abs(rates(log2(pmax(d$x, 1))) - 0.05)), 0.015)
})

test_that("small panels fit and converge", {
  set.seed(9)
  for (groups in list(c(1, 1), rep(1:2, each = 3), rep(1:3, each = 4))) {
    noise <- replicate(20, {
      x <- distort(modelArrays(30, groups)$x)
      fit <- expect_no_warning(fitVST(x, groups))
      expect_true(all(is.finite(applyVST(x, fit))))
      coef(fit)[["sigma.z"]]
    })
    expectNear(median(noise), 0.2, 0.05)
  }
})

test_that("small panels of logarithmic data get neither a cusp nor another unit", {
  set.seed(14)
  trials <- function(sds, samples) {
    replicate(40, {
      logs <- rnorm(30, 20, sds) + matrix(rnorm(30 * samples, sd = 0.3), 30)
      stable <- stabilized(distort(2^logs, offset = 0))
      stretch <- sqrt(median(rowVariances(stable)) / median(rowVariances(logs)))
      c(stretch = stretch, residual = max(abs(stable - rowMeans(stable))))
    })
  }
  wide <- trials(5, 2)
  expect_lt(max(wide["residual", ]), 3)
  expectNear(quantile(wide["stretch", ], c(0.1, 0.9)), 1, 0.35)
  expectNear(quantile(trials(0.3, 6)["stretch", ], c(0.25, 0.75)), 1, 0.35)
})

test_that("noise that is purely multiplicative or purely additive is flattened", {
  set.seed(10)
  groups <- rep(1:2, each = 3)
  level <- rnorm(5000, 12, 3)
  logged <- exp(level + matrix(rnorm(30000, sd = 0.2), 5000))
  stable <- stabilized(logged, groups)
  expect_lt(unevenness(stable, groups), 1.2)
  expectNear(median(stable - log2(logged)), 0, 0.02)
  additive <- exp(level / 2) + matrix(rnorm(30000, sd = 10), 5000)
  expect_lt(unevenness(stabilized(additive, groups), groups), 1.2)
})

test_that("a fit that has not converged says so", {
  set.seed(11)
  x <- distort(modelArrays()$x)
  expect_warning(fit <- fitVST(x, max.iterations = 1), "not converged")
  expect_output(print(fit), "not converged")
})

test_that("the fit ignores unit, order, threads, instruction set and seed", {
  set.seed(12)
  for (d in list(modelArrays(1500, outliers = 0.05), humpedArrays(1500))) {
    x <- replace(distort(d$x), sample(length(d$x), 500), NA)
    clean <- stabilized(x, d$groups)
    for (unit in c(1e-9, 1e-3, 37, 1e12)) {
      expect_equal(stabilized(x * unit, d$groups) - log2(unit), clean, tolerance = 1e-6)
    }
    rows <- sample(nrow(x))
    columns <- sample(ncol(x))
    shuffled <- stabilized(x[rows, columns], d$groups[columns])
    expect_equal(shuffled, clean[rows, columns], tolerance = 1e-6)
    for (method in c("information", "inoue", "likelihood")) {
      results <- runOnEachInstructionSet(function() stabilized(x, d$groups, method = method))
      for (instruction.set in results) expect_equal(instruction.set, results[[1]], tolerance = 1e-7)
    }
  }
  d <- humpedArrays(30000, groups = rep(1:8, each = 2))
  x <- pmax(d$x, 0)
  state <- .Random.seed
  fits <- lapply(1:2, function(threads) fitVST(x, d$groups, num.threads = threads))
  expect_identical(fits[[1]], fits[[2]])
  expect_identical(applyVST(x, fits[[1]], num.threads = 1), applyVST(x, fits[[1]], num.threads = 2))
  expect_identical(.Random.seed, state)
})

test_that("fits work in forked processes", {
  skip_on_os("windows")
  set.seed(13)
  x <- modelArrays(30000)$x
  here <- coef(fitVST(x))
  forked <- parallel::mclapply(1:2, function(i) coef(fitVST(x)), mc.cores = 2)
  expect_identical(forked, list(here, here))
})
