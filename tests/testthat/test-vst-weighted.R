skip_if_not_installed("limma")

test_that("values above the noise are plain logarithms, with the model's precision", {
  set.seed(1)
  d <- modelArrays(3000)
  fit <- fitVST(distort(d$x, offset = 0), d$groups, trend = "quadratic")
  result <- weightedLog2(fit$data, fit)
  expect_s4_class(result, "EList")
  theta <- coef(fit)
  calibrated <- distort(fit$data, c(fit$model$gain), c(fit$model$offset))
  clear <- calibrated > 2 * theta[["sigma.q"]]
  expect_equal(result$E[clear], log2(calibrated[clear]))
  expect_identical(order(result$E), order(calibrated))

  stable <- applyVST(fit$data, fit)
  level <- (4 * applyBySet(stable, d$groups, rowMeans) + rowMeans(stable)) / 5
  width <- theta[["sigma.q"]] / theta[["sigma.z"]]
  t <- theta[["mu.q"]] + 2^level - width^2 / 4 / 2^level
  variance <- (theta[["sigma.z"]]^2 * (t - theta[["mu.q"]])^2 + theta[["sigma.q"]]^2) / t^2
  bright <- t > 2 * theta[["sigma.q"]]
  expect_equal(result$weights[, c(1, 8)][bright], log(2)^2 / variance[bright])
})

test_that("fold changes are true where the flat scales shrink them", {
  set.seed(2)
  changed <- runif(12000) < 0.15
  d <- humpedArrays(12000, change = log(2) * changed)
  fit <- fitVST(d$x, d$groups)
  middling <- changed & abs(d$level - 5.8) < 0.7
  expectNear(median(limmaTest(weightedLog2(d$x, fit), d$groups)$change[middling]), 1, 0.1)
  unit <- applyVST(d$x, fit, "unit") * fit$model$spline.sigma / log(2)
  expect_lt(median(groupDifference(unit, d$groups)[middling]), 0.6)

  d <- modelArrays(12000, change = log(2) * changed)
  raw <- d$x + 1000
  change <- limmaTest(weightedLog2(raw, fitVST(raw, d$groups)), d$groups)$change
  expectNear(median(change[changed & abs(d$level - 5.8) < 0.7]), 1, 0.1)
})

test_that("weights follow the variance, so limma keeps its error rate in any design", {
  set.seed(3)
  d <- humpedArrays(15000)
  raw <- distort(d$x)
  band <- cut(rank(d$level), 5)
  other <- factor(rep(1:2, 4))
  for (fit in list(fitVST(raw, d$groups), fitVST(raw))) {
    result <- weightedLog2(raw, fit)
    scaled <- rowVariances(result$E) * rowMeans(result$weights)
    expectNear(tapply(scaled, band, median), 1, 0.35)
    for (tested in list(d$groups, other)) {
      expectNear(tapply(limmaTest(result, tested)$p < 0.05, band, mean), 0.05, 0.03)
    }
  }
  # The test can fail: without the weights, it does.
  expect_gt(max(abs(tapply(limmaTest(result$E, other)$p < 0.05, band, mean) - 0.05)), 0.03)
})

test_that("negative values are kept, and missing ones have no weight", {
  set.seed(4)
  x <- replace(modelArrays(1000)$x, c(sample(8000, 1500), 1 + 1000 * 0:7), NA)
  x[2, 2] <- -1e6
  result <- weightedLog2(x, fitVST(x, gl(2, 4)))
  expect_identical(is.finite(result$E), !is.na(x))
  expect_identical(result$weights > 0, !is.na(x))
  expect_true(all(is.finite(result$weights)))
})

test_that("rows, strata, threads and containers change nothing", {
  set.seed(5)
  x <- modelArrays(30000)$x
  fit <- fitVST(x, gl(2, 4), strata = rep(1:2, 15000))
  complete <- weightedLog2(x, fit, num.threads = 1)
  expect_identical(weightedLog2(x, fit, num.threads = 2), complete)
  expect_equal(weightedLog2(x[9:2, 8:1], fit), complete[9:2, 8:1])
  for (container in everyContainer(x[1:50, ])) {
    result <- weightedLog2(container, fit)
    expect_identical(result$weights, complete$weights[1:50, ])
    expect_identical(result$genes, extractAnnotation(container, 1))
    expect_identical(result$targets, extractAnnotation(container, 2))
  }
  expect_true(all(weightedLog2(cbind(new = 1:3), plainFit(x, gl(2, 4)))$weights > 0))
})
