findSets <- function(points) {
  cpp_separate_sets(points, ncol(points), seq_len(nrow(points)), runtimeSettings())$sets
}

test_that("continuous data have no separated sets, whatever their shape or dimension", {
  set.seed(1)
  generators <- list(rnorm, runif, rexp, function(n) rt(n, 3))
  cases <- expand.grid(n = c(12, 100, 800), d = c(1, 2, 5, 20), generator = seq_along(generators))
  has.sets <- Map(cases$n, cases$d, generators[cases$generator], f = function(n, d, generate) {
    replicate(5, !is.null(findSets(matrix(generate(n * d), n))))
  })
  expect_lte(sum(unlist(has.sets)), 1)
})

test_that("separated sets are the classes, in any order, and leave an outlier unconstrained", {
  set.seed(2)
  for (sizes in list(c(200, 40, 6, 6), c(5000, 30, 8))) {
    class <- sample(rep(seq_along(sizes), sizes))
    points <- rbind(diag(25, 8)[class, ] + rnorm(8 * length(class)), c(25, 0, 0, 0, 0, 0, 0, 200))
    for (sets in runOnEachInstructionSet(function() findSets(points))) {
      expect_true(samePartition(abs(head(sets, -1)), class))
      expect_gt(mean(sets > 0), 0.98)
      expect_lt(tail(sets, 1), 0)
    }
  }
})

test_that("well-separated classes are never merged, and new items join their own", {
  set.seed(3)
  sizes <- c(60, 40, 30, 20, 15, 10, 10, 8, 8, 6, 6, 6, 5, 5, 4, 4, 4, 4)
  class <- rep(seq_along(sizes), sizes + 1)
  x <- simulateExpression(class, 1000, 0.8)
  is.new <- !duplicated(class)
  fit <- fitDPMixture(x[, !is.new], by = "columns", precision = 0.05)
  expect_identical(withinBetween(fit, class[!is.new])[["between"]], 0)
  expect_true(samePartition(unname(clusterLabels(fit)), class[!is.new]))
  expect_output(print(fit), "18 well-separated sets")
  memberships <- predict(fit, x[, is.new], labels = class[!is.new])
  expect_identical(max.col(memberships), seq_along(sizes))
})

test_that("a rare class that most subsamples miss has its own cluster, also for new items", {
  set.seed(4)
  for (trial in 1:3) {
    class <- rep(1:4, c(4000, 3000, 1000, 13))
    x <- simulateExpression(class, 30, 2)
    fit <- fitDPMixture(x[, 1:8012], by = "columns", subsample.size = 300, precision = 0.05)
    expect_true(samePartition(unname(clusterLabels(fit)), class[1:8012]))
    expect_gt(predict(fit, x[, 8013])[, "4"], 0.8)
  }
})

test_that("held-out items that open clusters stay with their own class", {
  set.seed(5)
  class <- rep(1:3, c(2000, 5, 5))
  x <- diag(40, 3)[class, ] + rnorm(3 * length(class))
  fit <- fitDPMixture(x, n.pcs = NULL, subsample.size = 200, precision = 0.1)
  p <- coClustering(fit, c(1, 2001:2010))
  expect_gt(mean(p[2:6, 2:6]), 0.75)
  expect_lt(max(p[1, -1]), 0.1)
})
