example <- withr::with_seed(1, modelArrays(4000))
x <- example$x
groups <- example$groups
clean <- stabilized(x, groups)

test_that("rows with missing values contribute what they have", {
  set.seed(1)
  incomplete <- replace(x, sample(length(x), 0.4 * length(x)), c(NA, NaN))
  fit <- fitVST(incomplete, groups)
  expect_equal(fit$set.counts[["usable"]], sum(applyBySet(incomplete, groups, rowSizes) > 1))
  stable <- applyVST(incomplete, fit)
  expect_identical(is.na(stable), is.na(incomplete))
  expect_identical(is.nan(stable), is.nan(incomplete))
  expectNear(mean(abs(stable - clean), na.rm = TRUE), 0, 0.06)
})

test_that("empty rows, constant rows and empty samples change nothing", {
  more <- rbind(x, matrix(NA, 50, 8), matrix(20, 700, 8), matrix(0, 30, 8), matrix(1:40, 40, 8))
  expect_equal(stabilized(more, groups)[1:4000, ], clean, tolerance = 1e-5)
  wider <- cbind(x, empty = NA, lost = NA)
  expect_warning(stable <- stabilized(wider, c(as.character(groups), "a", "c")), "lost")
  expect_equal(stable[, 1:8], clean, tolerance = 1e-5)
  expect_true(all(is.na(stable[, 9:10])))
})

test_that("ties do not bend the fit", {
  tied <- x
  tied[1:800, 1:4] <- x[1:800, 1] * (1 + 1e-9 * col(x)[1:800, 1:4])
  for (values in list(tied, round(x, -1))) {
    expectNear(coef(fitVST(values, groups)), coef(fitVST(x, groups)), c(15, 0.008, 3))
  }
  expect_output(print(fitVST(tied, groups)), "800 replicate sets tied")
})

test_that("zeros that stand for missing values are rejected until `zeros` settles them", {
  set.seed(3)
  proteins <- exp(rnorm(2000, 18, 1.7) + matrix(rnorm(16000, sd = 0.2), 2000))
  missing <- runif(16000) < plogis(17.5 - log(proteins))
  # A pull-down, whose groups differ far more than its replicates do.
  baits <- rnorm(600, 15, 1.8) + matrix(rnorm(1200, sd = 1.2), 600)[, groups]
  pull.down <- exp(baits + rnorm(4800, sd = 0.4))
  pull.down[runif(4800) > plogis(log(pull.down) - rep(c(14.5, 16.5), each = 2400))] <- 0
  cases <- list(replace(proteins, missing, 0), replace(x, sample(length(x), 1000), 0), pull.down)
  for (zeroed in cases) {
    expect_error(fitVST(zeroed, groups), "zeros = \"missing\"")
    expect_error(fitVST(zeroed), "zeros = \"missing\"")
    expected <- stabilized(replace(zeroed, zeroed == 0, NA), groups)
    expect_identical(stabilized(zeroed, groups, zeros = "missing"), expected)
    expect_true(all(is.finite(stabilized(zeroed, groups, zeros = "measured"))))
  }
  counts <- matrix(rnbinom(16000, 10, mu = exp(rnorm(2000, 2, 2))), 2000)
  scaled <- distort(counts, offset = 0)
  long.tailed <- pmax(x + 30 * rt(length(x), 3) - 50, 0)
  for (measured in list(counts, scaled, round(x), pmax(x, 0), round(pmax(x, 0)), long.tailed)) {
    expect_true(all(is.finite(stabilized(measured, groups))))
    expect_true(all(is.finite(stabilized(measured))))
  }
})

test_that("logged data are rejected until `input.scale` settles them", {
  positive <- x + 200
  expected <- stabilized(positive, groups)
  for (scale in c("log2", "log10", "log")) {
    logged <- match.fun(scale)(positive)
    expect_error(fitVST(logged, groups), "already logged.*`input.scale`")
    fit <- fitVST(logged, groups, input.scale = scale)
    expect_equal(applyVST(logged, fit), expected, tolerance = 1e-6)
    expect_equal(invertVST(expected, fit), logged, tolerance = 1e-6)
  }
  expect_error(fitVST(clean), "already logged")
  expect_error(fitVST(x, input.scale = "log2"), "no logarithm")
  expect_s3_class(fitVST(clean, input.scale = "linear"), "VSTFit")
  expect_s3_class(fitVST(x / max(x) * 20), "VSTFit")
  expect_error(applyVST(clean, fitVST(x, groups)), "already logged or transformed")
})

test_that("groups may be named, unused, single or absent", {
  named <- rev(setNames(as.character(groups), colnames(x)))
  expect_identical(stabilized(x, named), clean)
  expect_identical(stabilized(x, factor(groups, c("unused", "a", "b"))), clean)
  expect_identical(stabilized(x, 1:8), stabilized(x))
  expect_identical(stabilized(x, rep("all", 8)), stabilized(x))
  lone <- distort(x, c(rep(1, 7), 3), 0)
  stable <- stabilized(lone, c(1, 1, 1, 1, 2, 2, 2, 3))
  expectNear(mean(stable[, 8] - stable[, 1]), 0, 0.03)
})

test_that("bad input is rejected by name", {
  expect_error(fitVST(x, groups[-1]), "7 values, but there are 8 samples")
  expect_error(fitVST(x, replace(groups, 3, NA)), "`groups` is missing for \"array3\"")
  expect_error(fitVST(x, rep(1:2, c(3, 5)), method = "variance"), "more than three samples")
  expect_error(fitVST(replace(x, 5, Inf)), "infinite")
  expect_error(fitVST(x[, 1, drop = FALSE]), "one sample")
  expect_error(fitVST(x[1:9, ]), "needs 10 rows")
  expect_error(fitVST(x * NA), "only missing")
  expect_error(fitVST(x[, c(1, 1)]), "usable replicate sets.*duplicate")
  expect_error(fitVST(cbind(x[, 1], 3 * x[, 1])), "usable replicate sets.*duplicate")
  expect_error(fitVST(x * 1e200), "Rescale")
  expect_error(fitVST(t(x)), "transposed")
  expect_error(fitVST(t(x), groups), "transposed")
  expect_error(fitVST(matrix(1, 1, 100001)), "100,000 samples")
  expect_error(fitVST("x"), "`x` must be a matrix")
  bad <- list(
    method = "other", outlier.rate = 10, outlier.rate = NA, calibrate = TRUE, trend = 1,
    zeros = NA, input.scale = "log3", max.iterations = 0, num.threads = 0.5
  )
  for (i in seq_along(bad)) {
    expect_error(do.call(fitVST, c(list(x), bad[i])), names(bad)[i], class = "vstmix_error")
  }
})

test_that("a wide panel is not taken for a transposed matrix", {
  set.seed(4)
  wide <- distort(modelArrays(30, rep(1, 300))$x)
  expectNear(coef(fitVST(wide))[["sigma.z"]], 0.2, 0.02)
})

test_that("an outlier bends nothing", {
  for (value in c(1e9, -1e9, 1e300)) {
    stable <- stabilized(replace(x, 1, value), groups)
    expect_true(all(is.finite(stable)))
    expectNear(stable[-1], clean[-1], 0.02)
  }
})

test_that("every container gives the matrix's result, and keeps its class and annotation", {
  small <- x[1:300, ] + 200
  strata <- paste0("set", rep_len(1:3, 300))
  expected <- stabilized(small, groups)
  for (given in everyContainer(small, as.character(groups))) {
    annotated <- !is.null(extractAnnotation(given, 2))
    fit <- fitVST(given, if (annotated) "arm" else groups)
    stable <- applyVST(given, fit)
    expect_equal(extractMatrix(stable, prefer = "vst"), expected)
    expect_identical(extractAnnotation(stable, 1), extractAnnotation(given, 1))
    expect_identical(class(stable)[1], sub("EListRaw", "EList", sub("dgC", "dge", class(given)[1])))
    expect_equal(extractMatrix(invertVST(stable, fit), prefer = "intensity"), small)
    if (!is.null(extractAnnotation(given, 1))) {
      expect_equal(coef(fitVST(given, strata = "set")), coef(fitVST(small, strata = strata)))
    }
  }
  complete <- `storage.mode<-`(round(small), "integer")
  expect_identical(stabilized(complete, groups), stabilized(round(small), groups))
})

test_that("the assay that was fitted is the one transformed", {
  skip_if_not_installed("SummarizedExperiment")
  se <- SummarizedExperiment::SummarizedExperiment(list(other = x^2, raw = x))
  stable <- applyVST(se, fitVST(se, groups, assay.type = "raw"))
  expect_identical(SummarizedExperiment::assay(stable, "vst"), clean)
})
