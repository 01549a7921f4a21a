example <- withr::with_seed(1, modelArrays(1500, outliers = 0.02))
x <- example$x
groups <- example$groups
fit <- fitVST(x, groups)

test_that("print says what was fitted to what", {
  lines <- capture.output(expect_invisible(print(fit)))
  expect_length(lines, 6)
  expect_match(lines[2], "1,500 features on 8 samples in 2 groups")
  expect_match(lines[4], "information, trimming 10% of replicate sets")
  stratified <- fitVST(x, strata = rep(1:3, 500), subset = 1:900, outlier.rate = "auto")
  expect_output(print(stratified), "3 strata, fitted on 900 rows.*sets \\(chosen.*mu.q = .* to ")
  expect_output(print(summary(stratified)), "stratum")
  expect_output(print(summary(fitVST(x[, 1, drop = FALSE], reference = fit))), "to a reference")
})

test_that("the trimmed replicate sets are the least likely ones under Eq. 20", {
  set.seed(2)
  incomplete <- replace(x, sample(length(x), 2000), NA)
  fit <- plainFit(incomplete, groups)
  table <- trimmedCells(fit)
  scores <- paperScores(incomplete, groups, coef(fit), "inoue")
  index <- table$row + nrow(x) * (as.integer(table$group) - 1)
  usable <- sum(!is.na(scores))
  expect_setequal(index, order(scores)[seq_len(usable - round(0.9 * usable))])
  means <- applyBySet(applyVST(incomplete, fit), groups, function(z) rowMeans(z, TRUE))
  expect_equal(table$mean, means[index], tolerance = 1e-6)
  variances <- applyBySet(applyVST(incomplete, fit, "unit"), groups, rowVariances)
  expect_equal(table$variance, variances[index], tolerance = 1e-5)
  expect_identical(table$feature, rownames(x)[table$row])
  expect_identical(nrow(trimmedCells(fitVST(x, outlier.rate = 0))), 0L)
})

test_that("selection is exact when the order of the rows misleads its sample", {
  set.seed(3)
  for (period in c(19, 21, 23, 25)) {
    noisy <- seq_len(3000) %% period == 1
    d <- modelArrays(3000, rep(1, 4), level = rep(9, 3000), sigma.z = ifelse(noisy, 2, 0.2))
    expect_identical(nrow(trimmedCells(plainFit(d$x))), 300L)
  }
})

test_that("the table finds a bad spot and a bad sample", {
  set.seed(4)
  x[7, 2] <- 1e6
  smeared <- sample(8:1500, 100)
  x[smeared, 6] <- x[smeared, 6] * 3 + 300
  fit <- fitVST(x, groups)
  worst <- trimmedCells(fit)[1, ]
  expect_identical(c(worst$feature, worst$array), c("gene7", "array2"))
  outlying <- summary(fit)$arrays$outlying
  expect_gt(outlying[6], 4 * max(outlying[-6]))
})

test_that("summary measures flatness and the compression of fold changes", {
  d <- withr::with_seed(5, humpedArrays(8000))
  expect_lt(summary(fitVST(d$x, d$groups))$flatness, 1.3)
  expect_gt(summary(fitVST(d$x, d$groups, trend = "quadratic"))$flatness, 1.6)
  theta <- coef(fit)
  middle <- median(x)
  expected <- log2(paperH(2 * middle, theta) / paperH(middle, theta))
  expectNear(summary(fit)$doubling[c("50%", "99%")], c(expected, 1), 0.02)
})

test_that("bootstrap intervals are as wide as the estimates vary", {
  set.seed(6)
  sds <- apply(replicate(60, coef(plainFit(modelArrays(1000)$x, groups))), 1, sd)
  small <- plainFit(modelArrays(1000)$x, groups)
  limits <- confint(small)
  expect_identical(dimnames(limits), list(names(sds), c("2.5 %", "97.5 %")))
  expectNear((limits[, 2] - limits[, 1]) / 3.92 / sds, 1, 0.35)
  # Enough rows for the bootstrap to draw fewer.
  limits <- confint(plainFit(modelArrays(64000)$x, groups), draws = 60)
  expectNear((limits[, 2] - limits[, 1]) / 3.92 / (sds / 8), 1, 0.45)
})

test_that("intervals follow their arguments and the seed", {
  intervals <- function(fit, ...) withr::with_seed(1, confint(fit, ..., draws = 20))
  wide <- intervals(fit)
  expect_identical(intervals(fit, "sigma.z"), wide[2, , drop = FALSE])
  expect_identical(intervals(fit, c(3, 1)), wide[c(3, 1), ])
  expect_true(all(intervals(fit, level = 0.5)[, 1] > wide[, 1]))
  stratified <- fitVST(x, groups, strata = rep(c("u", "v"), 750))
  expect_identical(rownames(intervals(stratified, "mu.q")), c("u:mu.q", "v:mu.q"))
  expect_error(intervals(fit, "other"), "`parm`")
  expect_error(intervals(fit, level = 95), "`level`")
  expect_error(confint(fit, drws = 50), "drws")
})

test_that("the plots show the replicate sets, the trimmed ones marked, and a flat median", {
  layer <- function(figure, index) ggplot2::layer_data(figure, index)
  figure <- plot(fit)
  points <- split(layer(figure, 2), layer(figure, 2)$PANEL)
  expect_identical(unname(vapply(points, nrow, 0L)), c(3000L, 3000L))
  expect_identical(sort(as.vector(table(points[[2]]$colour))), c(300L, 2700L))
  medians <- split(layer(figure, 3)$y, layer(figure, 3)$PANEL)
  expect_gt(diff(range(medians[[1]])), 2)
  expectNear(medians[[2]], 0, 0.2)

  comparison <- plot(fit, type = "comparison")
  panels <- c("Raw", "Logarithm", "Conventional", "Proposed", "Ideal")
  expect_identical(levels(comparison$data$panel), panels)
  medians <- split(layer(comparison, 3)$y, layer(comparison, 3)$PANEL)
  expect_gt(diff(range(medians[[2]])), 0.8)
  expectNear(medians[[5]], 0, 0.2)
})

test_that("odd fits draw without warnings", {
  withr::local_pdf(NULL)
  fits <- list(
    fitVST(x[1:12, 1:2]), fitVST(x - 1e6, groups), fitVST(x * 1e-9, strata = rep(1:2, 750)),
    fitVST(replace(pmax(x, 30), seq(1, 12000, 7), NA), groups, trend = "spline"),
    fitVST(x[, 1:2], reference = fit)
  )
  for (one in fits) {
    for (type in c("trend", "comparison")) expect_no_warning(print(plot(one, type)))
  }
  expect_error(plot(fitVST(x[, 1, drop = FALSE], reference = fit)), "no replicates")
  expect_error(plot(fit, type = "other"), "`type`")
})
