example <- withr::with_seed(1, humpedArrays(2000))
x <- withr::with_seed(2, distort(example$x))
fits <- lapply(c("quadratic", "spline"), function(trend) fitVST(x, example$groups, trend = trend))

test_that("the three scales are the paper's h, g and log2 h", {
  fit <- plainFit(example$x, example$groups)
  h <- paperH(example$x, coef(fit))
  for (instruction.set in listInstructionSets()) {
    withr::local_options(vstmix.simd = instruction.set)
    expect_equal(applyVST(example$x, fit, "linear"), h, tolerance = 1e-12)
    expect_equal(applyVST(example$x, fit, "log2"), log2(h), tolerance = 1e-12)
    expect_equal(applyVST(example$x, fit, "unit"), paperG(example$x, coef(fit)), tolerance = 1e-12)
  }
})

test_that("the spline is the integral of its slopes, and acts on the unit scale alone", {
  spline <- fits[[2]]
  slope <- approxfun(spline$model$knots, spline$model$slopes, rule = 2)
  integral <- function(from) {
    20 - (20 - from) * mean(slope(from + (20 - from) * (1:20000 - 0.5) / 20000))
  }
  expected <- vapply(log(applyVST(x[1:20, ], spline, "linear")), integral, 0)
  unit <- applyVST(x[1:20, ], spline, "unit")
  expect_equal(c(unit) * spline$model$spline.sigma, expected, tolerance = 1e-5)
  for (scale in c("log2", "linear")) {
    expect_identical(applyVST(x, spline, scale), applyVST(x, fits[[1]], scale))
  }
  expect_identical(coef(spline), coef(fits[[1]]))
})

test_that("containers gain the unit scale for clustering, and never keep a stale one", {
  containers <- everyContainer(x)[c("SummarizedExperiment", "ExpressionSet")]
  preferred <- function(container) extractMatrix(container, prefer = c("vst.unit", "vst"))
  for (container in containers) {
    stable <- applyVST(container, fits[[2]])
    expect_identical(preferred(stable), applyVST(x, fits[[2]], "unit"))
    expect_identical(extractMatrix(stable, prefer = "vst"), applyVST(x, fits[[2]]))
    raw <- invertVST(stable, fits[[2]])
    expect_equal(preferred(applyVST(raw, fits[[1]])), applyVST(x, fits[[1]]))
  }
  expect_identical(Biobase::assayDataElementNames(raw), "exprs")
})

test_that("the transform rises strictly and inverts, far beyond the fitted range", {
  grid <- matrix(sinh(seq(-60, 60, by = 0.03)), 4001, 8)
  for (fit in fits) {
    for (scale in c("log2", "unit", "linear")) {
      for (stable in runOnEachInstructionSet(function() applyVST(grid, fit, scale))) {
        expect_true(all(diff(stable) > 0))
        back <- invertVST(stable, fit, scale)
        expect_lt(max(abs(back - grid) / (abs(grid) + 100)), 1e-11)
      }
    }
  }
})

test_that("any number of rows is transformed alike", {
  long <- x[rep_len(1:2000, 70000), ]
  expected <- applyVST(x, fits[[2]])[rep_len(1:2000, 70000), ]
  for (n in c(1, 7, 512, 513, 32768, 70000)) {
    expect_identical(applyVST(long[1:n, , drop = FALSE], fits[[2]]), expected[1:n, , drop = FALSE])
  }
})

test_that("samples are known by name, or by position without names", {
  fit <- fits[[1]]
  stable <- applyVST(x, fit)
  expect_identical(applyVST(x[, c(5, 2)], fit), stable[, c(5, 2)])
  expect_identical(applyVST(unname(x), fit), unname(stable))
  expect_error(applyVST(unname(x[, 1:3]), fit), "3 samples and `fit` has 8")
  expect_error(applyVST(cbind(x, `{new}` = 1), fit), "no calibration for \"\\{new\\}\"")
  expect_error(applyVST(t(x), fit), "transposed")

  twins <- `colnames<-`(x, rep(c("a", "b"), each = 4))
  fit <- fitVST(twins, example$groups, trend = "quadratic")
  expect_identical(unname(applyVST(twins, fit)), unname(stable))
  expect_error(applyVST(twins[, 8:1], fit), "several samples called \"b\"")
  expect_identical(dim(applyVST(cbind(other = 1:3), plainFit(x))), c(3L, 1L))
})

test_that("another batch under the same names is rejected, and other rows are not", {
  set.seed(3)
  fit <- fits[[1]]
  again <- modelArrays(2000, level = example$level)$x
  for (batch in list(again, distort(again), distort(modelArrays(2000)$x), unname(distort(again)))) {
    expect_error(applyVST(batch, fit), "another batch.*reference = fit")
  }
  expect_error(applyVST(cbind(x[, -3], array3 = again[, 3]), fit), "fitted to, in\\s+\"array3\"")
  expect_equal(applyVST(signif(x, 4), fit), applyVST(x, fit), tolerance = 1e-3)
  odd <- seq(1, 2000, 2)
  half <- fitVST(x[odd, ], example$groups)
  expect_identical(applyVST(unname(x[-odd, ]), half), unname(applyVST(x, half)[-odd, ]))
})

test_that("infinite values are rejected in every direction", {
  for (value in c(-Inf, Inf)) {
    expect_error(applyVST(replace(x, 2003, value), fits[[1]]), "infinite.*gene3.*array2")
    expect_error(invertVST(replace(x * 0, 3, value), fits[[1]]), "infinite")
    expect_error(fitVST(replace(log(abs(x)), 3, value), input.scale = "log"), "infinite")
  }
})

test_that("values that no transform gives are not inverted", {
  expect_error(invertVST(x, fits[[1]]), "never gives")
  expect_error(invertVST(x, fits[[1]], "linear"), "never gives")
  expect_error(applyVST(x, fits[[1]], "other"), "`scale` must be")
})

test_that("an edited or truncated fit gives an error", {
  fit <- fitVST(x, example$groups, trend = "spline", strata = rep(1:2, 1000), subset = 1:1500)
  expect_error(applyVST(fit, x), "`fit` must be the result of `fitVST\\(\\)`")
  expect_error(print(replace(fit, "format.version", 4)), "later version")
  needed <- setdiff(names(fit), c("groups", "rows", "iterations"))
  for (name in needed) {
    expect_error(applyVST(x, `[[<-`(fit, name, NULL)), "edited|invalid", class = "vstmix_error")
  }
  for (value in list(NA, "text", -Inf, list(1), 1:5 * 1e9, matrix(NaN, 2, 2))) {
    for (name in c(needed, "groups", "rows")) {
      expect_error(summary(`[[<-`(fit, name, value)), "edited|invalid", class = "vstmix_error")
    }
    for (name in names(fit$model)) {
      edited <- fit
      edited$model[[name]] <- value
      expect_error(applyVST(x, edited), "edited|invalid", class = "vstmix_error")
    }
  }
})
