# Four classes with five markers each, of which the first two share a far larger split.
markedData <- function(class = rep(1:4, 15)) {
  x <- simulateExpression(class, 200, shift = 0)
  for (k in 1:4) x[5 * k - 4:0, class == k] <- x[5 * k - 4:0, class == k] + 4
  x[101:160, class <= 2] <- x[101:160, class <= 2] + 10
  list(x = x, class = class)
}

bestOf <- function(markers, k, count = 5) head(markers$feature[markers$cluster == k], count)

test_that("effects follow their definition, with items weighted by membership", {
  set.seed(1)
  x <- simulateMixture(60, 3, 4, centre.sd = 1.5)$x
  x[3, 2] <- NA
  fit <- fitShort(x)
  labels <- clusterLabels(fit, k = 3)
  weights <- predict(fit, labels = labels)[, 1:3]
  expect_gt(mean(weights > 0.05 & weights < 0.95), 0.1)
  markers <- clusterMarkers(fit, labels)
  for (feature in 1:4) {
    seen <- !is.na(x[, feature])
    w <- weights[seen, ]
    means <- apply(w, 2, weighted.mean, x = x[seen, feature])
    squares <- colSums(w * outer(x[seen, feature], means, "-")^2)
    variances <- (squares + 4 * sum(squares) / (sum(w) - 3)) / (colSums(w) + 3)
    for (k in 1:3) {
      effects <- ((means[k] - means) / sqrt((variances[k] + variances) / 2))[-k]
      is.extreme <- abs(sum(sign(effects))) == 2
      nearest <- which.min(abs(effects))
      expect_equal(
        unlist(markers[markers$cluster == k & markers$feature == feature, -(1:2)]),
        c(
          is.extreme * effects[nearest], is.extreme * (means[k] - means[-k][nearest]),
          mean(effects), means[k]
        ),
        ignore_attr = TRUE
      )
    }
  }
  expect_identical(order(markers$cluster, -markers$effect), 1:12)
  expect_error(clusterMarkers(fit, rep(1, 60)), "only one cluster")
})

test_that("a large split does not mask cluster-specific markers, in any input format", {
  set.seed(2)
  made <- markedData()
  made$x[200, ] <- 7.1
  fit <- fitShort(made$x, by = "columns")
  markers <- clusterMarkers(fit, made$class)
  for (k in 1:4) expect_setequal(bestOf(markers, k), paste0("gene", 5 * k - 4:0))
  expect_lt(max(abs(markers$effect[markers$feature == "gene200"])), 1e-6)

  turned <- fit
  turned[c("data", "by")] <- list(t(fit$data), "rows")
  expect_equal(clusterMarkers(turned, made$class), markers)
  skip_if_not_installed("Matrix")
  fit$data <- Matrix::Matrix(fit$data, sparse = TRUE)
  varying <- function(markers) `rownames<-`(markers[markers$feature != "gene200", ], NULL)
  expect_equal(varying(clusterMarkers(fit, made$class)), varying(markers))
})

test_that("features that n.features left out are ranked, and are free of the batch too", {
  set.seed(3)
  class <- rep(1:2, 40)
  batch <- 1 + (runif(80) < c(0.2, 0.8)[class])
  x <- rbind(
    simulateExpression(class, 100, shift = 2),
    quiet = rnorm(80, sd = 0.05) + 0.5 * class, technical = rnorm(80, sd = 0.05) + 0.5 * batch
  )
  fit <- fitShort(x, by = "columns", n.features = 50, batch = batch)
  markers <- clusterMarkers(fit, class)
  expect_setequal(markers$feature, rownames(x))
  expect_false("quiet" %in% rownames(fit$data)[getPreprocessor(fit)$selected])
  second <- markers[markers$cluster == 2, ]
  expect_equal(second$difference[match(c("quiet", "technical"), second$feature)], c(0.5, 0),
    tolerance = 0.1
  )
  expect_true("quiet" %in% axisText(plot(fit, "heatmap", markers = 40), "y"))
})

test_that("a protein that is seen in one class only marks it", {
  set.seed(4)
  class <- rep(1:2, 10)
  x <- simulateExpression(class, 400, shift = 0.7) + rnorm(400, sd = 2)
  x[1, ] <- ifelse(class == 1, rnorm(20, 16), 0)
  x[runif(8000) < plogis(2 * (5 - x))] <- NA
  fit <- fitShort(x[rowSums(!is.na(x)) > 0, ], by = "columns")
  expect_identical(bestOf(clusterMarkers(fit, class), 1, 1), "gene1")
})

test_that("the heatmap shows each cluster's markers, with annotation beside the clusters", {
  set.seed(5)
  made <- markedData()
  fit <- fitShort(made$x, by = "columns")
  notes <- data.frame(sex = gl(2, 30, labels = c("f", "m")), age = 21:80, row.names = fit$names)
  plot.object <- plot(fit, "heatmap", labels = notes, clusters = made$class, markers = 5)
  expectDrawable(plot.object)
  rows <- axisText(plot.object, "y")
  expect_setequal(rows[1:5], paste0("gene", 1:5))
  expect_identical(rows[-(1:20)], c("0 to 1", "21 to 80", "f", "m"))
  expect_identical(
    plot.object$scales$get_scales("y")$secondary.axis$labels,
    c("Membership", "age", "sex", "Markers")
  )
  items <- axisText(plot.object, "x")
  expect_equal(made$class[match(items, fit$names)], rep(1:4, each = 15))
  z <- t(scale(t(made$x)))[rows[1:20], items]
  expect_equal(dataWith(plot.object, "z")$z, pmin(pmax(c(z), -2.5), 2.5))

  marks <- function(...) dataWith(plot(fit, "heatmap", ...), "colour")
  fit$annotation <- notes
  expect_identical(marks(labels = notes[60:1, ]), marks(labels = notes))
  expect_identical(marks(labels = c("sex", "age")), marks(labels = notes))
  expect_error(marks(labels = c("sex", "stage")), "stage")
  expect_error(marks(labels = notes[-1, ]), "59 of the 60")
})

test_that("shortened names stay distinct and within their width", {
  paths <- sprintf("/data/project/batch_one/raw/run_%d.mzML", 1:12)
  expect_identical(shorten(paths), sprintf(".../run_%d.mzML", 1:12))
  set.seed(6)
  for (trial in 1:100) {
    parts <- function() strrep(sample(c("a", "b/"), 8, TRUE, c(0.9, 0.1)), sample(c(0, 30), 1))
    names <- unique(paste0(parts(), sample(3, 8, TRUE), parts(), sample(2, 8, TRUE), parts()))
    expect_true(!anyDuplicated(shorten(names)) && all(nchar(shorten(names)) <= 26))
  }
  expect_identical(shorten(c("liver", "skin")), c("liver", "skin"))
})
