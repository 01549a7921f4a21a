# Draws in which each item leaves its class with probability `noise`, and each class is cut at
# random into `pieces`.
simulateDraws <- function(class, pieces = 1, noise = 0, count = 200) {
  t(replicate(count, {
    labels <- ifelse(runif(length(class)) < noise, sample(class), class)
    (labels - 1) * pieces + sample(pieces, length(class), TRUE)
  }))
}

computeModularity <- function(p, labels) {
  diag(p) <- 0
  sum((p - tcrossprod(rowSums(p)) / sum(p))[outer(labels, labels, "==")]) / sum(p)
}

test_that("default labels have the highest modularity of all partitions of a few items", {
  set.seed(1)
  partitions <- everyPartition(7)
  for (trial in 1:10) {
    draws <- simulateDraws(sample(rep(1:3, c(3, 2, 2))), noise = 0.25)
    best <- max(apply(partitions, 1, computeModularity, p = coClustering(draws)))
    expect_equal(computeModularity(coClustering(draws), as.integer(clusterLabels(draws))), best)
  }
})

test_that("default labels do not collapse where the posterior is diffuse", {
  set.seed(2)
  class <- rep(1:6, 50)
  draws <- simulateDraws(class, pieces = 3, noise = 0.3)
  expect_lt(max(coClustering(draws)[upper.tri(diag(300))]), 0.5)
  expect_true(samePartition(clusterLabels(draws), class))
})

test_that("default labels keep small groups apart beside a large one", {
  set.seed(3)
  class <- rep(1:9, c(600, rep(5, 8)))
  # The small groups are all in one cluster in a tenth of the draws.
  draws <- rbind(simulateDraws(class, count = 180), simulateDraws(pmin(class, 2), count = 20))
  expect_true(samePartition(clusterLabels(draws[sample(200), ]), class))
})

test_that("default labels do not cut up noise, or the large class beside a small one", {
  set.seed(4)
  for (pieces in c(2, 4, 10)) {
    expect_identical(nlevels(clusterLabels(simulateDraws(rep(1, 200), pieces))), 1L)
  }
  class <- rep(1:2, c(280, 20))
  expect_true(samePartition(clusterLabels(simulateDraws(class, 2)), class))
})

test_that("degenerate draws have their plain labels", {
  expect_identical(as.integer(clusterLabels(matrix(1, 3, 1))), 1L)
  expect_identical(nlevels(clusterLabels(matrix(1:6, 4, 6, byrow = TRUE))), 6L)
  expect_true(samePartition(clusterLabels(t(c(2, 2, 7, 7, 7, 1))), c(1, 1, 2, 2, 2, 3)))
  expect_error(clusterLabels(t(1:2500)), "2,000 clusters")
})

test_that("a summary names loose clusters and outlying items, and says when there is no signal", {
  set.seed(5)
  draws <- cbind(simulateDraws(rep(1:2, 20), pieces = 4), 9)
  result <- clusterSummary(draws)
  expect_identical(result$outliers, 41L)
  text <- paste(capture.output(result), collapse = " ")
  expect_match(text, "2 clusters have a cohesion under 0.5.*1 item is outlying: 41")
  expect_no_match(text, "firm|no signal")

  x <- simulateExpression(rep(1, 40), 1000)
  expect_output(print(clusterSummary(fitShort(x, by = "columns"))), "The data show no signal")
  x <- simulateExpression(rep(1:2, 20), 1000)
  x[, 7] <- x[, 7] + rnorm(1000, sd = 3)
  expect_identical(clusterSummary(fitShort(x, by = "columns"))$outliers, "item7")
})
