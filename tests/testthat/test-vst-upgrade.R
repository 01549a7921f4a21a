saved <- readRDS(test_path("fixtures", "vst-fit.rds"))
raw <- saved$fit$data

test_that("a fit of version 0.1.0 gives the values that it gave, and says what they are", {
  expect_warning(stable <- applyVST(raw, saved$fit), "0.1.0.*shrinks fold changes")
  expect_equal(stable, saved$stable, tolerance = 1e-12)
  fit <- suppressWarnings(openVSTFit(saved$fit))
  expect_equal(invertVST(stable, fit), raw)
  expect_equal(applyVST(raw, fit, "unit"), saved$stable * log(2) / saved$fit$model$sigma)
  expect_equal(applyVST(raw, fit, "linear"), 2^saved$stable)
  expect_output(print(summary(fit)), "spline")
  for (type in c("trend", "arrays")) expectDrawable(plot(fit, type))
  skip_if_not_installed("limma")
  expect_true(all(weightedLog2(raw, fit)$weights > 0))
})

test_that("a new fit takes the spline of a 0.1.0 reference on the unit scale only", {
  expect_warning(fit <- fitVST(2 * raw, reference = saved$fit), "0.1.0")
  unit <- expect_no_warning(applyVST(2 * raw, fit, "unit"))
  expectNear(mean(unit * saved$fit$model$sigma / log(2) - saved$stable), 0, 0.05)
  rows <- fit$strata == "left"
  calibrated <- distort(2 * raw[rows, ], fit$model$gain[, 1], fit$model$offset[, 1])
  expect_equal(applyVST(2 * raw, fit)[rows, ], log2(paperH(calibrated, coef(fit)["left", ])))
})

test_that("fits of every format open with the fields of a new fit", {
  transforms <- readRDS(test_path("fixtures", "fits-0.2.0.rds"))$transforms
  for (old in c(list(saved), transforms)) {
    fit <- suppressWarnings(openVSTFit(old$fit))
    new <- fitVST(fit$data, fit$groups, strata = fit$strata)
    expect_named(fit, names(new))
    expect_setequal(names(fit$model), names(new$model))
  }
})
