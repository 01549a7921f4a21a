test_that("k gives exactly k clusters, numbered by size, for any k and any order of the items", {
  set.seed(1)
  fit <- groupedFit()$fit
  for (k in c(1:5, 20, 45)) {
    labels <- clusterLabels(fit, k = k)
    expect_identical(levels(labels), as.character(seq_len(k)))
    expect_false(is.unsorted(-table(labels), na.rm = FALSE) || anyNA(labels))
    expect_identical(names(labels), fit$names)
  }
  expect_identical(clusterLabels(fit, k = 3), clusterLabels(fit))
  expect_true(all(rowSums(table(clusterLabels(fit), clusterLabels(fit, k = 2)) > 0) == 1))
  expect_error(clusterLabels(fit, k = 46), "from 1 to 45")

  draws <- rbind(c(1, 1, 2, 2, 3, 3), c(1, 1, 2, 2, 3, 3), c(1, 1, 1, 1, 3, 3))
  for (order in list(1:6, c(5, 1, 3, 6, 2, 4))) {
    expect_true(samePartition(clusterLabels(draws[, order], k = 2), draws[3, order]))
  }
})

test_that("outliers do not use up k, and a rare class that stands apart is kept", {
  set.seed(2)
  class <- rep(1:2, 60)
  x <- matrix(rnorm(360), 120) + 9 * class
  fit <- fitShort(rbind(x, c(90, -90, 0), c(-60, 0, 90)))
  expect_true(samePartition(clusterLabels(fit, k = 2)[1:120], class))
  expect_identical(unname(which(is.na(clusterLabels(fit, k = 2, min.size = 5)))), 121:122)

  class <- rep(1:3, c(300, 300, 12))
  x <- matrix(rexp(612 * 3)^1.3, 612) + rbind(0, c(40, 0, 0), c(0, 40, 0))[class, ]
  fit <- fitShort(x)
  expect_gt(nlevels(clusterLabels(fit)), 3)
  expect_true(samePartition(clusterLabels(fit, k = 3), class))
})

test_that("the items of clusters under min.size are NA, and every summary takes such labels", {
  set.seed(3)
  class <- rep(1:3, c(20, 15, 6))
  x <- simulateExpression(class)
  fit <- fitShort(x, by = "columns")
  labels <- clusterLabels(fit, min.size = 7)
  expect_equal(unname(labels), factor(class, 1:2))
  expect_error(clusterLabels(fit, min.size = 21), "largest cluster has 20")
  expect_error(clusterLabels(fit, k = 3, min.size = 15), "No cut")

  expect_identical(clusterSummary(fit, labels)$clusters$distinct, c(TRUE, TRUE))
  expect_identical(is.na(as.data.frame(fit, labels = labels)$confidence), class == 3)
  expect_equal(max.col(predict(fit, labels = labels)), class)
  expect_equal(max.col(predict(fit, x, labels = labels)), class)
  expect_identical(levels(clusterMarkers(fit, labels)$cluster), c("1", "2"))
  for (type in c("coclustering", "heatmap", "components", "profiles")) {
    expectDrawable(plot(fit, type, clusters = labels))
  }
})

test_that("the memberships of fitted items are the votes of their co-clustered items", {
  set.seed(4)
  fit <- fitShort(matrix(rnorm(60), 30), prior = mixturePrior(alpha = 5))
  labels <- c("alone", NA, NA, sample(c("new", "old"), 27, TRUE))
  memberships <- predict(fit, labels = labels)
  expect_equal(unname(memberships), computeMemberships(clusterDraws(fit), labels))
  expect_identical(dimnames(memberships), list(fit$names, c("alone", "new", "old", "new.1")))
  expect_identical(predict(fit, labels = labels, num.threads = 1), memberships)
})

test_that("the pieces of a small class are not distinct", {
  set.seed(5)
  fit <- fitShort(simulateExpression(rep(1:2, each = 3)), by = "columns")
  expect_identical(clusterSummary(fit, c(1, 1, 1, 2, 2, 3))$clusters$distinct[2:3], c(FALSE, FALSE))
})

test_that("annotation is scored by an adjusted R squared", {
  set.seed(6)
  made <- groupedFit()
  fit <- made$fit
  size <- rnorm(45) + (made$group == "a")
  kind <- ifelse(runif(45) < 0.7, made$group, "a")
  fit$annotation <- data.frame(size, kind, same = made$group, id = fit$names, constant = 1)
  annotation.scores <- clusterSummary(fit, made$group)$annotation
  indicators <- model.matrix(~ 0 + kind)
  residual <- function(model) sum(residuals(model)^2) / model$df.residual
  explained <- setNames(annotation.scores$explained, annotation.scores$annotation)
  expect_equal(explained, sort(decreasing = TRUE, c(
    same = 1, size = summary(lm(rank(size) ~ made$group))$adj.r.squared,
    kind = 1 - residual(lm(indicators ~ made$group)) / residual(lm(indicators ~ 1))
  )))
  expect_output(print(clusterSummary(fit)), "same\\s100%")
  skip_if_not_installed("knitr")
  expect_match(knitr::kable(clusterSummary(fit))[1], "distinct")
})
