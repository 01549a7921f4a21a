test_that("the harmony plot marks each leaf in its class's row, with its harmony", {
  set.seed(1)
  tree <- hclust(dist(matrix(rnorm(60), 30, dimnames = list(paste0("t", 1:30), NULL))))
  classes <- c(NA, "alone", sample(c("a", "{b}", "c^2"), 28, TRUE))
  plot.object <- expectDrawable(plotHarmony(tree, classes))
  marks <- dataWith(plot.object, "row")
  expect_equal(marks$value, unname(LeafHarmony(tree, classes))[-1])
  expect_equal(tree$order[marks$xmin + 0.5], 2:30)
  expect_identical(axisText(plot.object, "y")[marks$row], classes[-1])
  expect_identical(axisText(plot.object, "x"), tree$labels)
  expect_equal(dataWith(plotHarmony(as.dendrogram(tree), classes), "row"), marks)
})

test_that("trees face to face join equal leaves, and do not cross where they agree", {
  set.seed(2)
  points <- matrix(rnorm(80), 40, dimnames = list(paste0("t", 1:40), NULL))
  tree <- hclust(dist(points))
  links <- expectDrawable(plotDisparity(tree, hclust(dist(points[40:1, ]))))$layers[[1]]$data
  expect_equal(links$y, links$yend)
  expect_equal(links$value, numeric(40))

  other <- hclust(dist(rbind(points[-(1:5), ], extra = 0)), "single")
  links <- expectDrawable(plotDisparity(tree, other))$layers[[1]]$data
  expect_equal(links$value, sort(unname(LeafDisparity(tree, other)[6:40])))
})

test_that("tiny, flat, unnamed and deep trees can be drawn", {
  expectDrawable(plotHarmony(hclust(dist(1:2)), 1:2))
  expectDrawable(plotHarmony(hclust(dist(1:3)), rep(NA, 3)))
  expectDrawable(plotDisparity(hclust(dist(rep(0, 5))), hclust(dist(1:5))))
  plot.object <- expectDrawable(plotHarmony(chainTree(1:3000), rep(1:30, 100)))
  expect_match(plot.object$labels$caption, "21 largest of 30")
})

test_that("a tree that cannot be drawn is rejected", {
  tree <- chainTree(1:4)
  expect_error(plotHarmony(asTree(tree$merge[c(1, 1, 3), ]), 1:4), "not a valid tree")
  expect_error(plotHarmony(asTree(cbind(c(2, -1, 1), -c(3, 2, 4))), 1:4), "before its child")
  expect_error(plotDisparity(tree, tree, titles = "one"), "titles")
  skip_if_not_installed("ape")
  expectDrawable(plotDisparity(ape::as.phylo(tree), tree))
  expect_error(plotHarmony(ape::rtree(4), 1:4), "cannot be drawn")
})
