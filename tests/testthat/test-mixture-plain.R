# Default fits to data whose clusters are plain to see, or plainly absent.

fitColumns <- function(x, ...) fitShort(x, by = "columns", ..., sweeps = 600)

expectRecovered <- function(fit, class) {
  known <- !is.na(class)
  expect_true(samePartition(unname(clusterLabels(fit))[known], class[known]))
  p <- withinBetween(fit, class)
  expect_gt(p[["within"]], 0.8)
  expect_lt(p[["between"]], 0.1)
}

test_that("small groups of samples are detected, and are distinct", {
  set.seed(1)
  for (class in list(rep(1:2, 3), rep(1:2, 6), rep(1:8, 3), rep(1:2, c(97, 3)))) {
    fit <- fitColumns(simulateExpression(class, 2000))
    expectRecovered(fit, class)
    expect_true(all(clusterSummary(fit)$clusters$distinct))
    expect_output(print(fit), sprintf("%d principal components? holds? signal", max(class) - 1))
  }
  class <- rep(1:3, 5)
  expectRecovered(fitColumns(t(matrix(rnorm(60), 15) + 12 * class)), class)
})

test_that("many small classes are found, even if no component holds only noise", {
  set.seed(2)
  for (case in list(c(60, 5, 200, 1), c(40, 8, 500, 0.6), c(100, 3, 20, 4))) {
    class <- rep(seq_len(case[1]), case[2])
    x <- simulateExpression(class, case[3], case[4])
    expectRecovered(fitDPMixture(x, by = "columns", precision = 0.05), class)
  }
})

test_that("hundreds of plain clusters are there from the start", {
  set.seed(3)
  data <- simulateMixture(2400, 200, 5, centre.sd = 40)
  fit <- fitShort(data$x, sweeps = 100, draws = 20)
  expect_true(samePartition(unname(clusterLabels(fit)), data$class))
})

test_that("noisy samples and outliers leave the classes as they are", {
  set.seed(4)
  class <- rep(1:3, 30)
  x <- simulateExpression(class, 1000, 0.4)
  expectRecovered(fitColumns(x + rep(c(5, 0), c(1e4, 8e4)) * rnorm(9e4)), replace(class, 1:10, NA))
  fit <- fitColumns(replace(x, cbind(7:8, 11:12), c(1e13, -99999)))
  expectRecovered(fit, class)
  expect_output(print(fit), "2 outliers were winsorized")
})

test_that("one heavy-tailed class is one cluster, and its tail weight is learned", {
  set.seed(5)
  tails <- function(fit) median(vapply(fittedDraws(fit), function(d) tail(d$parameters, 1), 0))
  heavy <- fitShort(matrix(rnorm(4000), 400) / sqrt(rchisq(400, 4) / 4), sweeps = 600)
  expect_gt(max(table(clusterLabels(heavy))), 390)
  expect_equal(tails(heavy), 4, tolerance = 0.3)
  expect_gt(tails(fitShort(matrix(rnorm(4000), 400), sweeps = 600)), 15)
})

test_that("the pieces of a continuum are not distinct, in print or in plots", {
  set.seed(6)
  fit <- fitColumns(8 + outer(rnorm(300), runif(200, -1, 1)) + rnorm(60000))
  cluster.summary <- clusterSummary(fit)
  expect_gt(nrow(cluster.summary$clusters), 1)
  expect_false(any(cluster.summary$clusters$distinct))
  expect_output(print(cluster.summary), "not distinct")
  expect_true("Cluster 1*" %in% axisText(plot(fit), "y"))
  expect_match(plot(fit, "components")$labels$caption, "Not distinct")
})

test_that("noise is reported to hold no signal", {
  set.seed(7)
  fit <- fitColumns(simulateExpression(rep(1, 40), 1000))
  expect_output(print(fit), "No principal component holds signal")
  expect_identical(clusterSummary(fit)$clusters$distinct, FALSE)
})

test_that("an item that lacks the separating value is in doubt, in every model", {
  set.seed(8)
  class <- rep(1:2, 100)
  x <- rbind(rnorm(200) + 8 * class, matrix(rnorm(600), 3))
  x[1, 1:30] <- NA
  for (kind in mixtureKinds[c("student", "full", "shared", "rasmussen")]) {
    p <- coClustering(do.call(fitColumns, c(list(x), kind)))[1:30, -(1:30)]
    expect_lt(max(abs(tapply(colMeans(p), class[-(1:30)], mean) - 0.5)), 0.15)
  }
  # The same where many features are reduced, and the items lack all that separate the classes.
  x <- matrix(rnorm(8000), 40) + outer(rep(c(3, 0), c(8, 32)), class)
  x[1:8, 1:30] <- NA
  p <- coClustering(fitColumns(x, standardize = FALSE))[1:30, -(1:30)]
  expect_lt(max(abs(tapply(colMeans(p), class[-(1:30)], mean) - 0.5)), 0.2)
})

test_that("items with missing values make no spurious clusters between far ones", {
  set.seed(13)
  data <- simulateMixture(600, 6, 8, centre.sd = 10)
  fit <- fitShort(replace(data$x, sample(4800, 600), NA), sweeps = 400)
  expect_true(samePartition(unname(clusterLabels(fit)), data$class))
  expect_lt(mean(mixtureTraces(fit)$clusters), 7.5)
})

test_that("proteins that fall below detection join those that fall", {
  set.seed(9)
  for (runs in c(8, 16)) {
    class <- rep(1:3, 80)
    x <- runif(240, 23, 28) + outer(c(-3, 0, 3)[class], rep(0:1, runs / 2)) +
      rnorm(240 * runs, sd = 0.3)
    incomplete <- replace(x, runif(length(x)) < plogis(21.5, x, 0.3), NA)
    gone <- rowSums(is.na(incomplete)) == runs / 2 & class == 1
    fit <- fitShort(incomplete, sweeps = 600)
    p <- tapply(colMeans(coClustering(fit)[gone, !gone]), class[!gone], mean)
    expect_gt(p[[1]], 4 * p[[2]])
    expect_lt(p[[3]], 0.02)
    expect_output(print(fit), "taken as low")
  }
})

test_that("rounded values make no spurious clusters", {
  set.seed(10)
  class <- rep(1:2, 200)
  x <- rbind(rnorm(400) + 10 * class, rnorm(400), rnorm(400))
  expectRecovered(fitColumns(round(x)), class)
  expect_lt(withinBetween(fitColumns(rbind(x, sample(5, 400, TRUE))), class)[["between"]], 0.05)
})

test_that("the tree's first cut is a certain posterior's, whatever the shape of the clusters", {
  set.seed(11)
  class <- rep(1:2, 75)
  for (features in 2:4) {
    noise <- matrix(rnorm(150 * (features - 1), sd = 30), features - 1)
    tree <- as.hclust(fitColumns(rbind(noise, 12 * class + rnorm(150))))
    expect_true(samePartition(unname(cutree(tree, 2)), class))
  }
})

test_that("raw counts and intensities are rejected by default, and their logarithms are not", {
  set.seed(12)
  mean <- exp(rnorm(1000, 3, 2) + matrix(rnorm(12000, sd = 0.2), 1000))
  counts <- matrix(rpois(12000, mean), 1000)
  expect_error(fitColumns(counts), "raw counts.*fitVST")
  expect_error(fitShort(counts %/% 100), "raw counts.*fitVST")
  expect_error(fitShort(mean + rnorm(12000, sd = 5)), "raw intensities.*fitVST")
  centred <- t(prcomp(mean)$x)
  for (x in list(log2(counts + 1), log2(mean) + 60, t(USArrests), t(state.x77), centred)) {
    expect_s3_class(fitShort(x, by = "columns", sweeps = 1, draws = 1), "DPMixtureFit")
  }
  expect_s3_class(fitColumns(counts, check.scale = FALSE), "DPMixtureFit")

  skip_if_not_installed("SummarizedExperiment")
  assays <- list(counts = counts, logcounts = log1p(counts))
  both <- SummarizedExperiment::SummarizedExperiment(assays)
  expect_output(print(fitColumns(both)), "of the assay \"logcounts\"")
  expect_error(fitColumns(both, assay.type = "counts"), "assay.*counts.*raw counts")
})
