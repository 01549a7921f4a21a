minimizeLoss <- function(draws, loss) {
  estimateLabels(readDraws(draws), loss, runtimeSettings(), absorb = FALSE)
}

test_that("the labels have the minimum loss among all partitions of a few items", {
  set.seed(1)
  grid <- as.matrix(expand.grid(lapply(1:6, seq_len)))
  partitions <- grid[apply(grid, 1, function(z) all(z == match(z, unique(z)))), ]
  expect_equal(nrow(partitions), 203)
  for (trial in 1:4) {
    draws <- noisyDraws(6, 6, 3, switch.rate = 0.4)
    for (loss in c("vi", "binder")) {
      min.loss <- min(apply(partitions, 1, function(z) mean(lossesAgainst(draws, z, loss))))
      expect_equal(mean(lossesAgainst(draws, minimizeLoss(draws, loss), loss)), min.loss)
    }
  }
})

test_that("the loss is no more than mcclust finds, or than that of any draw", {
  skip_if_not_installed("mcclust")
  set.seed(2)
  for (trial in 1:3) {
    draws <- noisyDraws(120, 30, 6, switch.rate = 0.35, reshape = 0.8)
    p <- computeCoClustering(draws)
    candidates <- rbind(draws, mcclust::minbinder(p)$cl, mcclust::minbinder(p, method = "comp")$cl)
    for (loss in c("vi", "binder")) {
      min.loss <- min(apply(candidates, 1, function(z) mean(lossesAgainst(draws, z, loss))))
      expect_lte(mean(lossesAgainst(draws, minimizeLoss(draws, loss), loss)), min.loss + 1e-12)
    }
  }
})

test_that("labels depend on neither instruction set, threads, item order nor R's generator", {
  set.seed(3)
  draws <- noisyDraws(150, 300, 20, switch.rate = 0.4)
  shuffle <- sample(150)
  seed <- .Random.seed
  for (loss in lossNames) {
    expected <- clusterLabels(draws, loss, num.threads = 1)
    for (actual in runOnEachInstructionSet(function() clusterLabels(draws, loss))) {
      expect_identical(actual, expected)
    }
    expect_identical(clusterLabels(draws[, shuffle], loss), expected[shuffle])
    expect_false(is.unsorted(-table(expected)))
  }
  expect_identical(.Random.seed, seed)
})

test_that("clusters too small for the sample of items are still detected", {
  set.seed(4)
  truth <- sample(c(rep(1:3, 7000), 4, 5, 5, 6, 6, 6))
  draws <- t(replicate(20, sample(6)[replace(truth, sample(21006, 200), sample(3, 200, TRUE))]))
  for (loss in lossNames) {
    labels <- clusterLabels(draws, loss)
    expect_identical(match(labels, labels), match(truth, truth))
  }
})

test_that("a search of very many labels reaches the same low loss on any number of threads", {
  set.seed(9)
  few <- noisyDraws(200, 250, switch.rate = 0.2)
  # Duplicates make the search expensive, but leave the best partition as it was.
  draws <- unname(few[, rep(1:200, 200)])
  actual <- lapply(1:2, function(threads) {
    estimateLabels(readDraws(draws), "vi", runtimeSettings(threads), absorb = FALSE)
  })
  expect_identical(actual[[1]], actual[[2]])
  expect_identical(actual[[1]], rep(actual[[1]][1:200], 200))
  best <- estimateLabels(readDraws(few), "vi", runtimeSettings(), absorb = FALSE)
  loss <- function(labels) mean(lossesAgainst(few, labels, "vi"))
  expect_equal(loss(actual[[1]][1:200]), loss(best), tolerance = 1e-3)
})

test_that("members of unstable clusters are reassigned, and stable small clusters stay", {
  set.seed(5)
  # Item 61 wanders and is often alone. Items 62 and 63 are always a pair, and 64 is always alone.
  draws <- t(replicate(200, c(rep(1:3, 20), sample(c(1:3, 6), 1, prob = c(2, 4, 2, 4)), 4, 4, 5)))
  expect_identical(sum(table(minimizeLoss(draws, "vi")) == 1), 2L)
  expect_true(samePartition(as.integer(clusterLabels(draws)), c(rep(1:3, 20), 2, 4, 4, 5)))
  expect_identical(clusterLabels(draws, "binder"), minimizeLoss(draws, "binder"))
})

test_that("the search is remembered, and only for the same draws and loss", {
  set.seed(6)
  draws <- noisyDraws(60, switch.rate = 0.4)
  labels <- clusterLabels(draws)
  original <- cpp_estimate_partition
  withr::defer(utils::assignInNamespace("cpp_estimate_partition", original, "vstmix"))
  utils::assignInNamespace("cpp_estimate_partition", function(...) stop("searched"), "vstmix")
  expect_identical(clusterSummary(draws)$labels, labels)
  expect_error(clusterLabels(draws, "binder"), "searched")
  expect_error(clusterLabels(replace(draws, 1, draws[1] + 1)), "searched")
})

test_that("one draw, one item and all items apart give themselves", {
  expect_identical(clusterLabels(cbind(a = 7, b = 3, c = 3)), factor(c(a = 2, b = 1, c = 1)))
  expect_identical(clusterLabels(matrix(1:3)), factor(1))
  expect_equal(nlevels(clusterLabels(rbind(1:300, 300:1))), 300)
  expect_error(clusterLabels(rbind(1:2001)), "2,000 clusters", class = "vstmix_error")
  expect_error(clusterLabels(rbind(1:70000)), "65,535 clusters", class = "vstmix_error")
  expect_error(clusterLabels(rbind(1:3), "rand"), "loss")
})
