test_that("affine calibration undoes gains and offsets, however large", {
  set.seed(1)
  d <- modelArrays(6000, outliers = 0.05)
  for (size in c(1, 30)) {
    gain <- exp(rnorm(8, sd = 0.3 * sqrt(size)))
    offset <- rnorm(8, sd = 50 * size)
    samples <- summary(fitVST(distort(d$x, gain, offset), d$groups))$arrays
    overall <- samples$gain * gain
    expectNear(overall / mean(overall), 1, 0.025)
    shift <- (samples$gain * offset + samples$offset) / mean(overall)
    expectNear(shift, mean(shift), 3)
    expect_equal(c(mean(log(samples$gain)), mean(samples$offset)), c(0, 0))
  }
})

test_that("the unchanged rows are found, even if they are only half of all", {
  set.seed(2)
  cases <- list(
    list(change = c(1, 1, 0, 0, 0), groups = rep(1:2, each = 4)),
    list(change = c(1, 1, 0, 0, 0), groups = rep(1:3, each = 3)),
    list(change = c(3, 3, 0, 0, 0), groups = rep(1:2, each = 2)),
    list(change = c(2, 0, 0, 0), groups = rep(1:2, each = 4)),
    list(change = c(2, -2, 0, 0), groups = rep(1:2, each = 4)),
    list(change = c(1, 1, -2, 0, 0, 0), groups = rep(1:2, each = 4)),
    list(change = c(1, 0, 0, 0), groups = rep(1:2, each = 4), hidden = TRUE)
  )
  for (case in cases) {
    truth <- rep_len(case$change, 12000)
    d <- modelArrays(12000, case$groups, change = log(2) * truth)
    stable <- stabilized(distort(d$x), if (is.null(case$hidden)) d$groups)
    change <- groupDifference(stable, d$groups)
    expectNear(tapply(change[truth == 0], cut(rank(d$level[truth == 0]), 3), mean), 0, 0.05)
    bright <- d$level > 8
    expectNear(tapply(change[bright] - truth[bright], truth[bright], mean), 0, 0.08)
  }
})

test_that("offsets are used only where the data support them", {
  set.seed(9)
  d <- modelArrays(4000, change = log(2) * (runif(4000) < 0.3))
  expect_identical(c(fitVST(distort(d$x - 20, offset = 0), d$groups)$model$offset), numeric(8))
  proteins <- exp(rnorm(600, 15, 2) + matrix(rnorm(4800, sd = 0.3), 600))
  expect_identical(c(fitVST(distort(proteins, offset = 0), d$groups)$model$offset), numeric(8))
  shift <- rep(c(-15, 15), each = 4)
  expectNear(c(fitVST(distort(d$x, 1, shift), d$groups)$model$offset), -shift, 5)
})

test_that("samples with a handful of noisy values keep sensible gains", {
  set.seed(11)
  for (trial in 1:30) {
    gain <- exp(rnorm(24, sd = 1))
    logs <- rnorm(40, 14, 2) + matrix(rnorm(320, sd = 0.8), 40)[, rep(1:8, each = 3)]
    x <- distort(exp(logs + rnorm(960, sd = 0.7)), gain, 0)
    # Dim samples see only the brightest rows.
    x[x < pmin(5e5, rep(apply(x, 2, quantile, 0.8), each = 40))] <- NA
    fit <- expect_no_warning(fitVST(x, if (trial %% 2 == 0) gl(8, 3)))
    expect_lt(max(abs(log(fit$model$gain * gain) - mean(log(gain)))), 2.5)
  }
})

test_that("new samples are levelled on their unchanged rows", {
  set.seed(10)
  changed <- runif(8000) < 0.3
  d <- modelArrays(8000, change = log(4) * changed)
  reference <- fitVST(d$x[, 1:4])
  later <- stabilized(distort(d$x[, 5:8]), reference = reference)
  expectNear(colMeans((later - rowMeans(applyVST(d$x[, 1:4], reference)))[!changed, ]), 0, 0.04)
})

test_that("median calibration equalizes the medians, and none changes nothing", {
  set.seed(3)
  d <- modelArrays(1001)
  x <- distort(d$x, offset = 0)
  medians <- apply(applyVST(x, fitVST(x, d$groups, calibrate = "median"), "linear"), 2, median)
  expect_equal(unname(medians), rep(medians[[1]], 8), tolerance = 1e-6)
  fit <- plainFit(x, d$groups)
  expect_equal(applyVST(x, fit, "unit"), paperG(x, coef(fit)))
  expect_error(fitVST(x - 1000, d$groups, calibrate = "median"), "median of sample .*positive")
})

test_that("new samples come onto a reference's scale, each on its own", {
  set.seed(4)
  changed <- runif(8000) < 0.2
  d <- modelArrays(8000, change = log(2) * changed)
  later <- modelArrays(8000, level = d$level, change = log(2) * changed)$x
  colnames(later) <- paste0("later", 1:8)
  for (calibrate in c("affine", "median")) {
    scanned <- distort(later, offset = if (calibrate == "affine") rnorm(8, 300, 100) else 0)
    reference <- fitVST(d$x, d$groups, calibrate = calibrate)
    expect_error(applyVST(scanned, reference), "reference = fit")
    fit <- fitVST(scanned, reference = reference)
    expect_identical(coef(fit), coef(reference))
    stable <- applyVST(scanned, fit)
    expectNear(colMeans(stable - applyVST(d$x, reference)), 0, 0.04)

    one <- scanned[sample(8000), 5, drop = FALSE]
    for (given in list(reference, fit)) {
      alone <- stabilized(one, reference = given)
      expect_equal(alone[rownames(stable), 1], stable[, 5], tolerance = 1e-3)
    }
    some <- stabilized(scanned[1:4000, ], reference = reference)
    expectNear(colMeans(some - stable[1:4000, ]), 0, 0.04)
  }
})

test_that("a reference rejects what does not go with it", {
  set.seed(5)
  x <- modelArrays(200)$x
  fit <- fitVST(x)
  expect_error(fitVST(x, reference = x), "`reference` must be the result")
  expect_error(fitVST(x, reference = fit, method = "inoue"), "`method` is settled")
  expect_error(fitVST(unname(x[-1, ]), reference = fit), "shares 0 rows")
  expect_error(fitVST(x, reference = fit, strata = rep(1:2, 100)), "has none")
  expect_error(fitVST(log2(pmax(x[, 1, drop = FALSE], 1)), reference = fit), "logged")
  expect_error(confint(fitVST(x, reference = fit)), "reference")
})

test_that("each stratum has its own calibration and background", {
  set.seed(6)
  d <- modelArrays(9000)
  tip <- sample(c("near", "far", "{odd}"), 9000, TRUE)
  x <- d$x
  for (one in unique(tip)) x[tip == one, ] <- distort(x[tip == one, ]) + 500 * (one == "far")
  fit <- fitVST(x, d$groups, strata = tip)
  expect_gt(coef(fit)["far", "mu.q"] - coef(fit)["near", "mu.q"], 400)
  expectNear(coef(fit)[, "sigma.z"], 0.2, 0.01)
  stable <- applyVST(x, fit)
  expect_lt(unevenness(stable, d$groups), 1.15)
  expect_equal(invertVST(stable, fit), x)

  expect_identical(applyVST(x[50:1, ], fit), stable[50:1, ])
  unnamed <- `rownames<-`(x[1:50, ], NULL)
  expect_error(applyVST(unnamed, fit), "Give `strata`")
  expect_equal(applyVST(unnamed, fit, strata = tip[1:50]), stable[1:50, ], ignore_attr = TRUE)
  again <- stabilized(3 * x[9000:1, 1:2], reference = fit)
  expectNear(colMeans(again - stable[9000:1, 1:2]), 0, 0.02)
  expect_error(fitVST(x, strata = replace(tip, 1:3, "{tiny}")), "stratum \"\\{tiny\\}\", but has 3")
  expect_error(fitVST(x, strata = replace(tip, 2, NA)), "`strata` is missing.*gene2")
})

test_that("a plex may lack whole samples", {
  set.seed(7)
  d <- modelArrays(4000)
  plex <- rep(1:2, 2000)
  x <- distort(d$x)
  x[plex == 1, c(1, 5)] <- NA
  fit <- fitVST(x, d$groups, strata = plex)
  expectNear(coef(fit)[, "sigma.z"], 0.2, 0.01)
  expect_identical(is.na(applyVST(x, fit)), is.na(x))
})

test_that("a fit on controls serves all rows, however they are named", {
  set.seed(8)
  control <- seq_len(3000) <= 500
  d <- modelArrays(3000, change = log(2) * !control)
  x <- distort(d$x)
  stable <- stabilized(x, d$groups, subset = control)
  expectNear(mean(groupDifference(stable, d$groups)[!control & d$level > 7]), 1, 0.12)
  expect_equal(stable, applyVST(x, fitVST(x[control, ], d$groups)), tolerance = 1e-4)
  named <- rev(setNames(control, rownames(x)))
  for (subset in list(500:1, -(501:3000), rownames(x)[control], named)) {
    expect_identical(stabilized(x, d$groups, subset = subset), stable)
  }
  table <- data.frame(x, control)
  fit <- fitVST(table, subset = "control", value.columns = 1:8)
  expect_identical(coef(fit), coef(fitVST(x, subset = control)))
  expect_error(fitVST(x, subset = c("gene1", "other")), "lacks: \"other\"")
  expect_error(fitVST(x, subset = c(TRUE, FALSE)), "2 values, but there are 3000 rows")
  expect_error(fitVST(x, subset = logical(3000)), "no row of `subset`")
  for (bad in list(0:20, c(1, NA), 2990:3010, c(-1, 2), 1.5, list(1))) {
    expect_error(fitVST(x, subset = bad), "`subset` must be")
  }
})
