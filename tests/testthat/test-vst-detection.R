skip_if_not_installed("limma")
groups <- gl(2, 5)
absent <- 1:60

# The first 60 proteins are absent from the first group. Detection is logistic in the log intensity.
simulateDetection <- function(midpoints = 12.5, random.fraction = 0) {
  x <- exp(c(rnorm(60, 17.5, 0.7), rnorm(2940, 15, 2)) + matrix(rnorm(30000, sd = 0.2), 3000))
  colnames(x) <- paste0("run", 1:10)
  chance <- (1 - random.fraction) * plogis(2 * (log(x) - rep(midpoints, each = 3000)))
  x[absent, groups == 1] <- NA
  replace(x, runif(30000) > chance, NA)
}
x <- withr::with_seed(1, simulateDetection())
fit <- fitVST(x, groups)
result <- weightedLog2(x, fit, missing = "censored")

test_that("an undetected group gets one value, and measured values do not change", {
  plain <- weightedLog2(x, fit)
  expect_identical(result$E[!is.na(x)], plain$E[!is.na(x)])
  expect_identical(result$weights[!is.na(x)], plain$weights[!is.na(x)])
  sizes <- applyBySet(x, groups, rowSizes)
  expect_equal(applyBySet(result$E, groups, rowSizes), pmax(sizes, rowSums(sizes) > 0))
  expect_identical(result$weights > 0, !is.na(result$E))
  expect_equal(weightedLog2(x[9:1, 10:1], fit, missing = "censored")$E, result$E[9:1, 10:1])
})

test_that("the detection curves are those of the simulation", {
  midpoints <- rep(c(12.5, 14), each = 5)
  logged <- log2(withr::with_seed(2, simulateDetection(midpoints, 0.1)))
  model <- cpp_vst_fit_detection(logged, split(1:10, groups))
  curves <- model$curves
  expectNear((model$mean - model$sd * curves[, 1] / curves[, 2]) * log(2), midpoints, 0.3)
  expectNear(curves[, 2] / model$sd / log(2), 2, 0.6)
  expectNear(plogis(curves[, 3]), 0.9, 0.035)
})

test_that("the value is the posterior mean of a level that no sample detected", {
  means <- applyBySet(log(x), groups, function(set) rowMeans(set, TRUE))
  density <- function(level) {
    dnorm(level, mean(means, na.rm = TRUE), sd(means, TRUE)) * plogis(-2 * (level - 12.5))^5
  }
  expected <- integrate(function(l) l * density(l), 5, 20)$value / integrate(density, 5, 20)$value
  expectNear(rowMeans(result$E[absent, 1:5], TRUE), expected / log(2), 0.3)
})

test_that("absent proteins are found, and chance non-detection makes no discoveries", {
  set.seed(3)
  cases <- list(x, simulateDetection(rep(c(14, 12.5), each = 5)), simulateDetection(12.5, 0.05))
  for (values in cases) {
    p <- limmaTest(weightedLog2(values, fitVST(values, groups), missing = "censored"), groups)$p
    called <- which(p.adjust(p, "BH") < 0.05)
    expect_gt(sum(called %in% absent), 50)
    expect_lt(mean(!called %in% absent), 0.12)
  }
  expect_true(all(is.na(limmaTest(weightedLog2(x, fit), groups)$p[absent])))
})

test_that("a value of weight zero is excluded, not undetected", {
  weights <- replace(matrix(1, 3000, 10), cbind(1, 1:5), 0)
  flagged <- methods::new("EListRaw", list(E = x, weights = weights))
  imputed <- weightedLog2(flagged, fit, missing = "censored")$E
  expect_identical(unname(rowSizes(imputed[1:2, 1:5])), c(0, 1))
})

test_that("censoring needs groups and intensities", {
  expect_error(weightedLog2(x, fitVST(x), missing = "censored"), "`groups`")
  counts <- withr::with_seed(4, modelCounts(200))
  fit <- fitVST(counts$x, counts$groups)
  expect_error(weightedLog2(counts$x, fit, missing = "censored"), "fitted to\\s+counts")
})
