link <- function(draws, geometry, dissimilarity = "combined", method = "average", threads = 2,
                 dense = NULL) {
  draws <- readDraws(draws)
  settings <- runtimeSettings(threads)
  blocks <- if (!is.null(dense)) itemBlocks(draws, geometry, settings, dense, size = 50)
  linkItems(draws, geometry, dissimilarity, method, settings, blocks)
}

randomGeometry <- function(n, dimensions = 3) matrix(rnorm(n * dimensions, sd = 0.3), n)

heightsOfPairs <- function(tree) as.matrix(cophenetic(tree))

# Whether each merge's height is the mean dissimilarity of its halves. A merge that is one of
# several at a height may pair its branches in any way.
expectAverageHeights <- function(tree, dissimilarity) {
  sets <- cladeMatrix(tree, "binary")
  rows <- ifelse(tree$merge < 0, -tree$merge, tree$merge + ncol(sets))
  means <- apply(rows, 1, function(pair) mean(dissimilarity[sets[pair[1], ], sets[pair[2], ]]))
  single <- !tree$height %in% tree$height[duplicated(tree$height)]
  expect_equal(tree$height[single], means[single])
}

test_that("every method gives the tree of hclust()", {
  set.seed(1)
  draws <- noisyDraws(140)
  geometry <- randomGeometry(140, 5)
  distances <- as.dist(1 - computeCoClustering(draws)) + dist(geometry)^2 / 2
  for (method in linkageMethods) {
    tree <- link(draws, geometry, method = method)
    expect_equal(heightsOfPairs(tree), heightsOfPairs(hclust(distances, method)))
    expect_identical(tree$order, order.dendrogram(as.dendrogram(tree)))
  }
})

test_that("with one branch per item, two stages give the same tree on every instruction set", {
  set.seed(2)
  shapes <- list(c(2, 2, 0.3), c(3, 2, 0.3), c(40, 100, 0.3), c(700, 6, 0.02), c(1200, 4, 0.4))
  for (shape in shapes) {
    draws <- noisyDraws(shape[1], 30, shape[2], shape[3])
    geometry <- randomGeometry(shape[1], sample(1:12, 1))
    expected <- link(draws, geometry, dense = TRUE)
    for (actual in runOnEachInstructionSet(function() link(draws, geometry, dense = FALSE))) {
      expect_equal(actual, expected)
    }
    expect_identical(link(draws, geometry, dense = FALSE, threads = 1), actual)
  }
})

test_that("each block is linked as hclust() would link it alone", {
  set.seed(8)
  draws <- noisyDraws(200)
  geometry <- randomGeometry(200)
  dissimilarity <- 1 - computeCoClustering(draws) + as.matrix(dist(geometry))^2 / 2
  blocks <- split(sample(200), rep(1:4, c(1, 2, 77, 120)))
  items <- unlist(blocks)
  expected <- sort(unlist(use.names = FALSE, lapply(blocks[-1], function(block) {
    hclust(as.dist(dissimilarity[block, block]), "average")$height
  })))
  for (branches in c(1, 30)) {
    actual <- cpp_link_within_blocks(
      readDraws(draws), items, t(geometry[items, ]), lengths(blocks), branches, runtimeSettings()
    )
    expect_equal(actual$height, head(expected, 200 - branches))
  }
})

test_that("two stages join their branches at mean dissimilarities", {
  set.seed(7)
  draws <- noisyDraws(400, 30, 5, switch.rate = 0.1, reshape = 0)
  geometry <- randomGeometry(400)
  checked <- readDraws(draws)
  blocks <- itemBlocks(checked, geometry, runtimeSettings(), single.block = FALSE, size = 50)
  items <- unlist(blocks)
  tree <- linkBlocks(checked, items, t(geometry[items, ]), lengths(blocks), runtimeSettings(), 40)
  dissimilarity <- 1 - computeCoClustering(draws) + as.matrix(dist(geometry))^2 / 2
  members <- list()
  for (m in seq_along(tree$height)) {
    sides <- lapply(tree$merge[m, ], function(node) if (node < 0) items[-node] else members[[node]])
    members[[m]] <- unlist(sides)
    tree$height[m] <- tree$height[m] - mean(dissimilarity[sides[[1]], sides[[2]]])
  }
  expect_lt(max(abs(tree$height)), 1e-12)
  expect_identical(sort(members[[399]]), 1:400)
})

test_that("heights on 1 - p are mean dissimilarities, in spite of ties", {
  set.seed(3)
  for (switch.rate in c(0.005, 0.2)) {
    draws <- noisyDraws(300, 50, 5, switch.rate)
    for (dense in c(TRUE, FALSE)) {
      tree <- link(draws, randomGeometry(300), "coclustering", dense = dense)
      expect_false(is.unsorted(tree$height))
      expectAverageHeights(tree, 1 - computeCoClustering(draws))
    }
  }
})

test_that("tied merges are balanced and follow the geometry", {
  set.seed(4)
  cluster <- rep(1:40, each = 25)
  position <- matrix(cluster + runif(1000, 0, 0.5))
  shuffle <- sample(1000)
  for (dense in c(TRUE, FALSE)) {
    tree <- link(rbind(cluster[shuffle]), position[shuffle, , drop = FALSE], "coclustering",
      dense = dense
    )
    expect_identical(tree$height, rep(c(0, 1), c(960, 39)))
    expect_false(is.unsorted(position[shuffle][tree$order]))
    expect_lte(treeDepth(tree), 14)
    expect_equal(DendrogramPurity(tree, cluster[shuffle]), 1)
    same <- link(matrix(1L, 3, 1024), matrix(0.1, 1024, 2), dense = dense)
    expect_equal(treeDepth(same), 10)
    expect_true(all(same$height == 0))
  }
})

test_that("the order of the input does not change the tree", {
  set.seed(5)
  draws <- noisyDraws(200, 8, switch.rate = 0.1)
  geometry <- randomGeometry(200)
  shuffle <- sample(200)
  for (dissimilarity in c("combined", "coclustering")) {
    for (dense in c(TRUE, FALSE)) {
      a <- link(draws, geometry, dissimilarity, dense = dense)
      b <- link(draws[, shuffle], geometry[shuffle, ], dissimilarity, dense = dense)
      expect_identical(b$labels, a$labels[shuffle])
      expect_identical(b$labels[b$order], a$labels[a$order])
      expect_true(all(LeafDisparity(a, b, "binary") == 0))
    }
  }
})

test_that("average linkage passes the limit that the other methods state", {
  set.seed(6)
  cluster <- sample(50, 70000, TRUE)
  geometry <- randomGeometry(70000, 1)
  tree <- link(rbind(cluster, cluster), geometry, "coclustering")
  expect_equal(DendrogramPurity(tree, cluster), 1)
  expect_error(link(rbind(cluster), geometry, method = "ward.D2"), "65,536")
})
