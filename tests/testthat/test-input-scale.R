validateScale <- function(x) validateTransformedScale(x, NULL, runtimeSettings())
getKind <- function(x) diagnoseInputScale(x, runtimeSettings())$kind
countDiscoveries <- function(x, groups, ...) {
  sum(p.adjust(limmaTest(weightedLog2(x, fitVST(x, groups, ...)), groups)$p, "BH") < 0.05)
}

# No gene changes, but the second group is sequenced three times as deeply.
groups <- gl(2, 8)
counts <- withr::with_seed(1, {
  depth <- c(1, 3)[groups] * rlnorm(16, 0, 0.1)
  modelCounts(3000, groups, depth = depth, level = rnorm(3000, 2, 2.5))$x
})
lengths <- withr::with_seed(2, rlnorm(3000, 7, 0.8))
tpm <- round(1e6 * proportions(counts / lengths, 2), 2)

test_that("both fits give the same kind for the same values", {
  intensities <- round(withr::with_seed(1, proteinRuns()))
  expect_error(validateScale(intensities), "raw intensities")
  expect_output(print(fitVST(intensities)), "intensities of")
  for (x in list(counts + 0, t(counts) + 0)) expect_error(validateScale(x), "raw counts")
  expect_output(print(fitVST(counts)), "counts of")
})

test_that("no single value or failed sample decides the kind", {
  set.seed(3)
  signal <- exp(rnorm(3000, 4.5, 1.8) + rnorm(48000, sd = 0.2))
  scanned <- matrix(round(signal + rnorm(48000, rep(c(50, 80), each = 24000), 8)), 3000)
  for (value in c(3, 0, -1, 0.5, 1e9)) {
    expect_identical(getKind(replace(scanned, 1, value)), "intensities")
    expect_identical(getKind(replace(counts, 1, value)), "counts")
  }
  expect_identical(getKind(cbind(scanned, rpois(3000, 2))), "intensities")
  expect_identical(getKind(cbind(counts, rnorm(3000))), "counts")
  expect_lt(countDiscoveries(replace(scanned, 1, 3), groups), 3)
})

test_that("counts with an additive background give no false discoveries", {
  set.seed(4)
  panel <- counts[1:800, ] + rpois(12800, 8)
  expect_identical(getKind(panel), "background counts")
  expect_output(print(fitVST(panel, input.scale = "counts")), "with a background")
  expect_lt(countDiscoveries(panel, groups), 3)
  # The test can fail: gains alone make the background differ between the groups.
  scaled <- log2(distort(panel, 1 / colSums(panel), 0) + 1e-7)
  expect_gt(sum(p.adjust(limmaTest(scaled, groups)$p, "BH") < 0.05), 100)
  # Filtering raises the lowest counts too, but they still follow the depth.
  expect_identical(getKind(counts[rowMeans(counts) > 10, ]), "counts")
})

test_that("chance does not change the kind of a small table", {
  set.seed(9)
  for (sample.count in c(2, 4)) {
    simulate <- function() modelCounts(60, rep(1, sample.count), level = rnorm(60, 3, 1.5))$x
    expect_gt(mean(replicate(30, getKind(simulate())) == "counts"), 0.85)
  }
})

test_that("fractional estimates are counts", {
  set.seed(5)
  for (fraction in c(0.4, 1)) {
    estimated <- counts * (1 + (runif(3000) < fraction) * runif(48000, -0.1, 0.1))
    stable <- stabilized(estimated, groups)
    expect_identical(stable == 0, counts == 0)
    expectNear(mean(abs(stable - stabilized(counts, groups))), 0, 0.08)
  }
})

test_that("logged and normalized counts give the result of the counts themselves", {
  cpm <- 1e6 * proportions(counts, 2)
  expected <- stabilized(counts, groups)
  inputs <- list(
    log2 = log2(counts + 1), log10 = log10(counts + 0.5), auto = cpm, log = log1p(cpm / 100)
  )
  for (scale in names(inputs)) {
    x <- inputs[[scale]]
    fit <- fitVST(x, groups, input.scale = scale)
    expect_equal(fit$data, counts)
    expectNear(applyVST(x, fit), expected, 0.01)
    expect_identical(applyVST(x[9:1, 5:4], fit), applyVST(x, fit)[9:1, 5:4])
    expect_equal(invertVST(applyVST(x, fit), fit), x)
    expectNear(mean(stabilized(x[, 3, drop = FALSE], reference = fit) - expected[, 3]), 0, 0.05)
  }
  expect_error(fitVST(inputs$log2), "already logged")
  rounded <- countDiscoveries(round(inputs$log2, 2), groups, input.scale = "log2")
  expectNear(rounded, countDiscoveries(counts, groups), 2)
  skip_if_not_installed("Matrix")
  expect_equal(as.matrix(stabilized(Matrix::Matrix(cpm, sparse = TRUE))), stabilized(cpm))
})

test_that("TPM and percentages are named, with a route that works", {
  partial <- round(tpm[1:1500, ] / 50, 2)
  for (x in list(tpm, tpm / 1e4, partial)) expect_error(fitVST(x), "TPM.*log2\\(1 \\+")
  expect_error(fitVST(log2(tpm + 1), input.scale = "log2"), "TPM")
  expect_error(fitVST(tpm, reference = fitVST(counts)), "TPM")
  expect_error(validateScale(tpm), "TPM.*log2\\(1 \\+")
  expect_s3_class(fitVST(tpm, zeros = "measured"), "VSTFit")

  set.seed(6)
  two <- modelCounts(3000, groups, change = rnorm(3000) * (runif(3000) < 0.2))$x / lengths
  mixture <- fitShort(log2(1 + 1e6 * proportions(two, 2)), by = "columns")
  expect_identical(DendrogramPurity(mixture, groups), 1)

  methylation <- plogis(rnorm(2000, 0, 2.5) + matrix(rnorm(16000, 0, 0.4), 2000))
  for (x in list(methylation, 100 * methylation)) expect_error(fitVST(x), "percentages.*asin")
  expect_silent(validateScale(asin(sqrt(methylation))))
})

test_that("counts per million of expressed genes are fitted, with no false discoveries", {
  filtered <- round(1e6 * proportions(counts, 2), 2)[rowMeans(counts) > 6, ]
  expect_identical(getKind(filtered), "relative abundances")
  expect_lt(countDiscoveries(filtered, groups), 3)
  expect_error(fitVST(filtered, reference = fitVST(counts)), "counts per million")
})

test_that("intensities that were clipped at zero are intensities in any unit", {
  set.seed(10)
  signal <- exp(rnorm(2000, 5, 1.8) + matrix(rnorm(16000, sd = 0.2), 2000))
  clipped <- pmax(signal + rnorm(16000, sd = 20), 0)
  for (unit in 2^(0:8)) expect_identical(getKind(clipped / unit), "intensities")
})

test_that("the logarithms of sparse counts are not raw values", {
  sparse <- withr::with_seed(7, modelCounts(2000, rep(1, 60), level = rnorm(2000, -3, 1.8))$x)
  logged <- log1p(1e4 * proportions(sparse, 2))
  expect_silent(validateScale(logged))
  expect_error(fitVST(logged), "already logged")
})

test_that("the unit scale of technical replicates is not taken for raw values", {
  withr::local_seed(1)
  tissue <- rep(1:2, 5)
  expected <- exp(rnorm(3000, 3.5, 1.6) + matrix(rnorm(6000, sd = 0.7), 3000))[, tissue]
  counts <- matrix(rpois(30000, expected), 3000)
  expect_error(validateScale(900 * counts / max(counts)), "raw counts")
  expect_silent(validateScale(applyVST(counts, fitVST(counts, tissue), "unit")))
})

test_that("the Fano factor is Pearson's statistic over its median under a Poisson model", {
  set.seed(8)
  depth <- rlnorm(30, 0, 0.5)
  poisson <- matrix(rpois(60000, outer(rlnorm(2000, 4, 1), depth)), 2000)
  profile <- cpp_vst_profile(poisson)
  expectNear(unlist(profile[c("low.fano", "high.fano")]), 1, 0.1)
  expectNear(cpp_vst_profile(3 * poisson)$low.fano, 3 * profile$low.fano, 1e-9)
  expectNear(profile$background.effect, 0, 0.02)
})
