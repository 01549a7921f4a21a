test_that("co-clustering matches its definition for any shape, instruction set and threads", {
  set.seed(1)
  shapes <- list(c(1, 1, 2), c(2, 3, 2), c(65, 256, 3), c(129, 600, 2), c(700, 3, 2000))
  for (shape in shapes) {
    draws <- noisyDraws(shape[1], shape[2], shape[3], switch.rate = 0.05)
    expected <- computeCoClustering(draws)
    for (actual in runOnEachInstructionSet(function() coClustering(draws))) {
      expect_equal(actual, expected, ignore_attr = shape[1] == 1, tolerance = 0)
    }
    expect_identical(coClustering(draws, num.threads = 1), actual)
  }
})

test_that("labels may be non-consecutive, be doubles or come in a data frame", {
  set.seed(2)
  draws <- noisyDraws(30)
  expected <- coClustering(draws)
  expect_identical(coClustering(draws * 256), expected)
  expect_identical(coClustering(65536L - draws), expected)
  expect_identical(coClustering(as.data.frame(draws)), expected)
  expect_identical(coClustering(unname(draws)), unname(expected))
})

test_that("a subset is the same part of the full matrix, however it is given", {
  set.seed(3)
  draws <- noisyDraws(20)
  full.matrix <- coClustering(draws)
  flags <- setNames(1:20 %in% c(3, 7), colnames(draws))
  for (subset in list(c(7, 3), -2, c("item9", "item1"), 5, unname(flags), flags)) {
    expect_identical(coClustering(draws, subset), full.matrix[subset, subset, drop = FALSE])
  }
  expect_identical(coClustering(draws, rev(flags)), full.matrix[flags, flags])
  expect_identical(coClustering(draws, factor(c("item7", "item3"))), full.matrix[c(7, 3), c(7, 3)])
  for (subset in list(0, 21, c(1, -2), 1.5, NA, "nobody", TRUE, logical(20), integer(), list(1))) {
    expect_error(coClustering(draws, subset), "subset", class = "vstmix_error")
  }
  colnames(draws)[2] <- "item1"
  expect_error(coClustering(draws, "item1"), "Several items")
})

test_that("malformed draws are rejected", {
  draws <- matrix(1:2, 4, 6)
  expect_error(coClustering(replace(draws, 5, NA)), "missing")
  expect_error(coClustering(replace(draws, 5, NaN)), "missing")
  expect_error(coClustering(draws - 1L), "x + 1", fixed = TRUE)
  expect_error(coClustering(replace(draws, 5, -Inf)), "start at 1")
  expect_error(coClustering(replace(draws, 5, .Machine$integer.max)), "limit")
  expect_error(coClustering(replace(draws, 5, 1e300)), "limit")
  expect_error(coClustering(draws + 0.5), "not integers")
  expect_error(coClustering(draws[0, ]), "0 draws")
  expect_error(coClustering(1:4), "matrix")
  expect_error(coClustering(data.frame(id = "{a}", b = 1)), "Column \"id\"")
})

test_that("a matrix that cannot fit is rejected with its size and the alternative", {
  draws <- matrix(1L, 1, 3e6)
  expect_error(coClustering(draws), "(?s)3,000,000 items.*65.5\\s+TiB.*subset", perl = TRUE)
  expect_equal(coClustering(draws, 1:2), matrix(1, 2, 2))
})
