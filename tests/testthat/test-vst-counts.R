counts <- withr::with_seed(1, modelCounts())
x <- counts$x
groups <- counts$groups
fit <- fitVST(x, groups)

test_that("counts are recognised, and rounded intensities are not taken for them", {
  set.seed(2)
  scaleOf <- function(values) fitVST(values, groups)$input.scale
  for (values in list(x, x + 0, x[rowMeans(x) > 10, ], replace(x, 1:50, NA))) {
    expect_identical(scaleOf(values), "counts")
  }
  intensities <- modelArrays(4000)$x
  proteins <- exp(rnorm(4000, 15, 2) + matrix(rnorm(32000, sd = 0.2), 4000))
  for (values in list(intensities, pmax(intensities, 0), intensities + 200, proteins)) {
    expect_identical(scaleOf(round(values)), "auto")
  }
  expect_identical(applyVST(x + 0, fitVST(x + 0, groups)), applyVST(x, fit))
  expect_named(coef(fitVST(x, groups, input.scale = "linear")), c("mu.q", "sigma.z", "sigma.q"))
  expect_output(print(fit), "counts of 4,000 features on 8 samples.*gains")
})

test_that("the fit recovers the depths and the dispersion, under every estimator", {
  expectNear(log(c(fit$model$gain) * counts$depth), mean(log(counts$depth)), 0.03)
  expect_identical(c(fit$model$offset), numeric(8))
  deep <- withr::with_seed(3, modelCounts(10000, depth = rep(1, 8), level = runif(10000, 2.5, 8)))
  for (method in c("information", "inoue")) {
    expectNear(coef(fitVST(deep$x, groups, method)), c(sqrt(0.05), 1), c(0.01, 0.12))
  }
})

test_that("a large table is thinned in a way that ignores its order", {
  set.seed(8)
  d <- modelCounts(10000, rep(1:2, each = 25))
  large <- fitVST(d$x, d$groups)
  expect_lt(large$set.counts[["usable"]], 10000)
  expectNear(log(c(large$model$gain) * d$depth), mean(log(d$depth)), 0.02)
  expect_equal(coef(fitVST(d$x[10000:1, 50:1], rev(d$groups))), coef(large), tolerance = 1e-6)
  expect_gt(nrow(trimmedCells(large)), 1900)
})

test_that("the transform is the integral of one over the standard deviation", {
  plain <- fitVST(x, groups, trend = "quadratic")
  theta <- coef(plain)
  slope <- function(t) 1 / sqrt(theta[["poisson"]] * t + (theta[["sigma.z"]] * t)^2)
  calibrated <- applyVST(x, plain, "linear")
  expect_equal(calibrated, distort(x, c(plain$model$gain), 0))
  some <- which(x > 0)[1:30]
  expected <- vapply(calibrated[some], function(t) integrate(slope, 0, t)$value, 0)
  for (stable in runOnEachInstructionSet(function() applyVST(x, plain, "unit"))) {
    expect_equal(stable[some], expected, tolerance = 1e-4)
  }
  expectNear(diff(applyVST(matrix(c(1e7, 2e7), 2, 8), fit)), 1, 1e-4)
})

test_that("zero has one value on every sample, and the transform inverts", {
  for (scale in c("log2", "unit", "linear")) {
    stable <- applyVST(x, fit, scale)
    expect_identical(stable == 0, x == 0)
    expect_equal(invertVST(stable, fit, scale), x + 0)
  }
  seen <- rowMeans(x) >= 2
  expect_lt(unevenness(applyVST(x, fit, "unit")[seen, ], groups), 1.15)
  skip_if_not_installed("limma")
  expect_identical(unique(weightedLog2(x, fit)$E[x == 0]), -1)
})

test_that("limma keeps its error rate, even if one group is deeper and many genes rise", {
  set.seed(4)
  for (depth in list(exp(rnorm(8, sd = 0.5)), rep(c(0.5, 2), each = 4))) {
    changed <- runif(16000) < 0.35
    d <- modelCounts(16000, change = log(2) * changed, depth = depth)
    kept <- rowMeans(d$x) >= 5
    test <- limmaTest(weightedLog2(d$x, fitVST(d$x, d$groups))[kept, ], d$groups)
    null <- !changed[kept]
    expectNear(tapply(test$p[null] < 0.05, cut(rank(d$level[kept][null]), 4), mean), 0.05, 0.02)
    expectNear(median(test$change[!null]), 1, 0.05)
  }
})

test_that("sparse counts give the dense result, and stay sparse", {
  skip_if_not_installed("Matrix")
  set.seed(5)
  d <- modelCounts(3000, rep(1, 300), level = rnorm(3000, -2, 1.8))
  sparse <- Matrix::Matrix(d$x, sparse = TRUE)
  for (strata in list(NULL, rep(1:2, 1500))) {
    dense <- fitVST(d$x, strata = strata)
    sets <- expect_no_warning(fitVST(sparse, strata = strata))
    expect_identical(sets$model, dense$model)
    stable <- applyVST(sparse, sets, "unit")
    expect_identical(stable@i, sparse@i)
    expect_identical(as.matrix(stable), applyVST(d$x, dense, "unit"))
    expect_equal(invertVST(stable, sets, "unit"), sparse)
  }
  sets <- fitVST(sparse)
  expect_lt(sd(log(sets$model$gain * d$depth)), 0.04)
  expect_identical(summary(sets), summary(fitVST(d$x)))
  expectDrawable(plot(sets, "comparison"))
  expectNear(fitVST(sparse[, 1:20], reference = sets)$model$gain / sets$model$gain[1:20], 1, 0.1)
})

test_that("sparse counts too large to expand are fitted and transformed", {
  skip_if_not_installed("Matrix")
  set.seed(6)
  seen <- modelCounts(60, rep(1, 3000), level = rnorm(60, 2))$x
  huge <- Matrix::sparseMatrix(c(row(seen)), c(col(seen)), x = c(seen), dims = c(1e6, 3000))
  stable <- applyVST(huge, fitVST(huge, input.scale = "counts"))
  expect_equal(as.matrix(stable[1:60, ]), unname(stabilized(seen)))
})

test_that("a DGEList and a DESeqDataSet give the matrix's result, with estimated counts too", {
  skip_if_not_installed("edgeR")
  list <- edgeR::DGEList(x, group = groups, genes = data.frame(symbol = rownames(x)))
  stable <- applyVST(list, fitVST(list, "group"))
  expect_s4_class(stable, "EList")
  expect_identical(stable$E, applyVST(x, fit))
  expect_identical(stable$targets$group, groups)
  expect_identical(weightedLog2(list, fit)$genes$symbol, rownames(x))
  expect_identical(fitVST(edgeR::DGEList(x * 0.93))$input.scale, "counts")

  skip_if_not_installed("DESeq2")
  experiment <- DESeq2::DESeqDataSetFromMatrix(x, data.frame(arm = groups), ~arm)
  stable <- applyVST(experiment, fitVST(experiment, "arm"))
  expect_true(methods::validObject(stable))
  expect_identical(SummarizedExperiment::assay(stable, "vst"), applyVST(x, fit))
  sizes <- DESeq2::estimateSizeFactorsForMatrix(x)
  expectNear(log(c(fit$model$gain) * sizes), mean(log(sizes)), 0.02)
  estimated <- SummarizedExperiment::SummarizedExperiment(list(counts = x * 0.93))
  expect_identical(fitVST(estimated)$input.scale, "counts")
})

test_that("new samples, failed samples and bad input are handled as for intensities", {
  set.seed(7)
  later <- modelCounts(level = counts$level, depth = c(0.2, 1, 5), groups = 1:3)
  gains <- c(fitVST(later$x, reference = fit)$model$gain)
  expectNear(log(gains * later$depth), mean(log(counts$depth)), 0.04)
  expect_error(applyVST(later$x, fit), "another batch")
  for (bad in list(0L, log2(x[, 1] + 1), sample(x[, 1]))) {
    expect_warning(wider <- fitVST(cbind(x, bad), c(as.character(groups), "a")), "bad")
    expect_identical(coef(wider), coef(fit))
  }
  expect_identical(rownames(confint(fit, draws = 20)), c("sigma.z", "poisson"))
  expect_error(fitVST(x - 1, input.scale = "counts"), "negative")
  expect_error(applyVST(-x, fit), "negative")
  expect_error(fitVST(x * 0, input.scale = "counts"), "no count above zero")
  expect_error(fitVST(x, input.scale = "counts", zeros = "missing"), "is a measurement")
  expect_error(fitVST(x, reference = fit, input.scale = "linear"), "fitted to\\s+counts")
})
