test_that("a fit stands for its draws, its tree and its annotation", {
  set.seed(1)
  made <- groupedFit()
  fit <- made$fit
  p <- computeCoClustering(clusterDraws(fit))
  expect_equal(coClustering(fit), p)
  expect_identical(clusterLabels(fit), clusterLabels(clusterDraws(fit)))
  expect_equal(as.dist(fit, upper = TRUE), as.dist(1 - p, upper = TRUE), ignore_attr = "call")

  tree <- as.hclust(fit)
  # The r of ?fitDPMixture. The means are winsorized by 5% at each end.
  computeWinsorizedMean <- function(x) mean(pmin(pmax(x, sort(x)[3]), sort(x)[43]))
  evened <- apply(fit$plan$embeddings[[1]]$scores, 2, function(x) {
    (x - computeWinsorizedMean(x)) / sum((x - computeWinsorizedMean(x))^2)^0.25
  })
  lifted <- cbind(evened, 0.3 * sqrt(computeWinsorizedMean(rowSums(evened^2))))
  expected <- hclust(as.dist(1 - p + (1 - cov2cor(tcrossprod(lifted))) / 2), "average")
  expect_equal(c(cophenetic(tree)), c(cophenetic(expected)))
  expect_identical(tree$labels, rownames(made$x))
  expect_equal(unname(cutree(tree, 3)), as.integer(factor(made$group)))
  expect_equal(max(as.hclust(fit, "coclustering", "complete")$height), 1 - min(p))
  expect_identical(LeafHarmony(fit, "group"), LeafHarmony(tree, made$group))
  expect_true(all(LeafDisparity(fit, tree) == 0))
  withr::local_pdf(NULL)
  expect_no_error(plot(tree))
  expect_error(as.hclust(fit, linkage = "single"), "must be empty.*linkage")
})

test_that("profiles are the means of the observed values, for rows and for columns", {
  set.seed(2)
  for (by in c("rows", "columns")) {
    made <- groupedFit(by = by)
    expected <- sapply(split(as.data.frame(made$x), made$group), colMeans, na.rm = TRUE)
    expect_equal(clusterSummary(made$fit, "group")$profiles, expected)
  }
})

test_that("the table has a row for each item, with its partners and annotation", {
  set.seed(3)
  made <- groupedFit()
  table <- as.data.frame(made$fit, partners = 1)
  cluster.summary <- clusterSummary(made$fit)
  p <- coClustering(made$fit) - diag(45)
  expect_equal(table, data.frame(
    item = rownames(p), cluster = unname(cluster.summary$labels),
    confidence = unname(cluster.summary$confidence),
    membership = predict(made$fit)[cbind(1:45, cluster.summary$labels)], partner1 = table$partner1,
    probability1 = unname(apply(p, 1, max)), group = made$group, cluster.1 = 45:1
  ))
  expect_equal(p[cbind(table$item, table$partner1)], table$probability1)
  expect_equal(ncol(as.data.frame(made$fit, partners = 0)), 6)
  expect_equal(ncol(as.data.frame(made$fit, partners = 100)), 6 + 2 * 44)
  expect_identical(data.frame(made$fit), as.data.frame(made$fit))
})

test_that("the heatmap holds the probabilities in the order of the tree", {
  set.seed(4)
  made <- groupedFit()
  p <- coClustering(made$fit)
  other <- hclust(dist(made$x[45:1, ]))
  for (tree in list(NULL, other)) {
    plot.object <- plot(made$fit, labels = "group", tree = tree)
    if (is.null(tree)) tree <- as.hclust(made$fit)
    order <- tree$labels[tree$order]
    expect_equal(dataWith(plot.object, "p")$p, c(p[order, order]))
    marks <- dataWith(plot.object, "row")
    expect_identical(order[marks$xmin + 0.5], rownames(p))
    expect_identical(axisText(plot.object, "y")[marks$row], made$group)
  }
  expect_error(plot(made$fit, tree = hclust(dist(made$x[-1, ]))), "not the items")
  expect_error(plot(made$fit, "components", components = c(1, 9)), "components")
  expect_error(plot(made$fit, labels = rep(NA, 45)), "every item")
})

test_that("every plot can be drawn, for one feature or many and for unknown classes", {
  set.seed(5)
  for (features in c(1, 120)) {
    made <- groupedFit(features)
    for (type in c("coclustering", "heatmap", "resolutions", "components", "profiles")) {
      expectDrawable(plot(made$fit, type, labels = if (features > 1) c(NA, 1:44)))
    }
    expectDrawable(plot(made$fit, "traces"))
    fractions <- expectDrawable(plot(made$fit, "clusters"))$data
    totals <- as.vector(tapply(fractions$fraction, fractions$view, sum))
    expect_equal(totals, rep(1, length(made$fit$plan$views)))
  }
  expectDrawable(plotHarmony(made$fit, "group"))
})

test_that("the traces of a single draw are points", {
  plot.object <- plot(fitDPMixture(iris[1:4], sweeps = 20, draws = 1), "traces")
  expect_no_message(expectDrawable(plot.object))
  expect_s3_class(plot.object$layers[[1]]$geom, "GeomPoint")
})

test_that("an invalid fit is rejected by every summary", {
  set.seed(6)
  fit <- groupedFit()$fit
  truncated <- fit
  truncated$chains[[1]]$labels <- fit$chains[[1]]$labels[-1, ]
  summaries <- list(coClustering, clusterLabels, clusterSummary, as.hclust, as.dist, as.data.frame)
  for (summarize in c(summaries, plot)) expect_error(summarize(truncated), class = "vstmix_error")
  fit$chains[[1]]$labels[3] <- NA
  for (summarize in summaries) expect_error(summarize(fit), "missing labels")
})
