test_that("confidence, stability, cohesion and membership follow their definitions", {
  set.seed(1)
  draws <- noisyDraws(25, 20, 8, switch.rate = 0.4)
  labels <- factor(c("alone", sample(letters[1:3], 24, TRUE)))
  actual <- clusterSummary(draws, labels)

  confidence <- rowMeans(apply(draws, 1, function(z) {
    vapply(seq_along(z), function(i) {
      coclustered <- setdiff(which(z == z[i]), i)
      fellows <- setdiff(which(labels == labels[i]), i)
      either <- union(coclustered, fellows)
      if (length(either)) length(intersect(coclustered, fellows)) / length(either) else 1
    }, 0)
  }))
  expect_equal(actual$confidence, setNames(confidence, colnames(draws)))

  stability <- rowMeans(apply(draws, 1, function(z) {
    overlap <- table(labels, z)
    apply(overlap / (outer(rowSums(overlap), colSums(overlap), "+") - overlap), 1, max)
  }))
  p <- computeCoClustering(draws)
  cohesion <- tapply(1:25, labels, function(i) if (length(i) > 1) mean(as.dist(p[i, i])) else NA)
  expect_equal(actual$clusters, data.frame(
    cluster = factor(levels(labels)), size = tabulate(labels), distinct = NA,
    stability = unname(stability), cohesion = as.vector(cohesion),
    membership = as.vector(
      tapply(computeMemberships(draws, labels)[cbind(1:25, labels)], labels, mean)
    )
  ))
  expect_identical(as.data.frame(actual), actual$clusters)
  expect_null(actual$profiles)
  expect_true(all(tapply(confidence, labels, mean) <= cohesion, na.rm = TRUE))
})

test_that("the credible ball is the smallest that holds its level, and its bounds lie in it", {
  set.seed(2)
  draws <- noisyDraws(30, 60, reshape = 0.7, switch.rate = 0.05)
  clusters <- apply(draws, 1, function(z) length(unique(z)))
  for (loss in lossNames) {
    actual <- clusterSummary(draws, loss = loss, level = 0.8)
    expect_identical(actual$labels, clusterLabels(draws, loss))
    losses <- lossesAgainst(draws, actual$labels, loss)
    expect_equal(actual$expected.loss, mean(losses))
    expect_equal(actual$ball$radius, sort(losses)[48])
    inside <- losses <= actual$ball$radius + 1e-12
    sets <- list(
      furthest = inside, coarsest = inside & clusters == min(clusters[inside]),
      finest = inside & clusters == max(clusters[inside])
    )
    for (bound in names(sets)) {
      partition <- rbind(as.integer(actual$ball[[bound]]))
      expect_equal(lossesAgainst(partition, actual$labels, loss), max(losses[sets[[bound]]]))
      expect_true(max(partition) %in% clusters[sets[[bound]]])
    }
    expect_output(print(actual), "80%\\scredible\\sball")
  }
})

test_that("draws that all agree leave no doubt", {
  actual <- clusterSummary(rbind(c(1, 1, 2, 3, 3, 3), c(2, 2, 3, 1, 1, 1)))
  expect_identical(c(actual$expected.loss, actual$ball$radius), c(0, 0))
  expect_identical(c(actual$confidence, actual$clusters$stability), rep(1, 9))
  expect_identical(actual$ball$furthest, actual$labels)
  partly <- clusterSummary(rbind(c(1, 1, 2, 3)), c(1, 1, NA, NA))
  expect_identical(c(partly$confidence, partly$clusters$stability), c(1, 1, NA, NA, 1))
  expect_output(print(partly), "^1 cluster of 2 items, and 2 in none")
  expect_error(clusterSummary(rbind(1:3), level = 95), "level")
})

test_that("partners are the most probable, then the nearest, on every instruction set", {
  set.seed(3)
  draws <- cbind(noisyDraws(300, 25, switch.rate = 0.05), loner = 99)
  geometry <- matrix(rnorm(602, 50, 10), 301)
  p <- computeCoClustering(draws)
  distance <- as.matrix(dist(geometry))
  partner <- t(vapply(1:301, function(i) setdiff(order(-p[i, ], distance[i, ]), i)[1:3], 1:3))
  probability <- matrix(p[cbind(1:301, c(partner))], 301)
  partner[301, ] <- NA
  search <- function() findPartners(readDraws(draws), geometry, 3, runtimeSettings())
  for (actual in runOnEachInstructionSet(search)) {
    expect_equal(actual$probability, probability)
    expect_identical(actual$partner, partner)
    expect_equal(p[cbind(1:300, c(actual$partner[-301, ]))], c(probability[-301, ]))
  }
})

test_that("partners from blocks have their true probability, and nearly the best", {
  set.seed(4)
  draws <- cbind(noisyDraws(900, 25, switch.rate = 0.05), loner = 99)
  geometry <- matrix(rnorm(1802), 901)
  checked <- readDraws(draws)
  blocks <- itemBlocks(checked, geometry, runtimeSettings(), single.block = FALSE, size = 100)
  expect_identical(sort(unlist(blocks)), 1:901)
  expect_lte(max(lengths(blocks)), 100)
  actual <- findPartners(checked, geometry, 1, runtimeSettings(), blocks)
  p <- computeCoClustering(draws) - diag(901)
  expect_equal(actual$probability[-901], p[cbind(1:900, actual$partner[-901])])
  expect_lt(mean(apply(p, 1, max) - actual$probability), 0.02)
})

test_that("a density minimum is detected between separate clusters, and not within a continuum", {
  set.seed(5)
  testDensityMinimum <- function(x, labels) {
    cpp_density_minima(t(x), labels, !logical(2), runtimeSettings())[1, 2]
  }
  halves <- function(n, separation) {
    cbind(rnorm(2 * n) + separation * 1:2, matrix(rnorm(6 * n, sd = 20), 2 * n))
  }
  expect_identical(testDensityMinimum(halves(60, 6), rep(1:2, 60)), 2L)
  expect_identical(testDensityMinimum(halves(5000, 3), rep(1:2, 5000)), 0L)
  for (size in list(c(30, 10), c(150, 1), c(2000, 3))) {
    for (draw in list(rnorm, runif, rexp)) {
      actual <- replicate(30, {
        x <- matrix(draw(prod(size)), size[1])
        testDensityMinimum(x, kmeans(x, 2)$cluster)
      })
      expect_lte(sum(actual == 2), 2)
    }
  }
})
