# Four modules over five times in triplicate, with abundances that dwarf their shapes.
timeCourse <- function(noise = 0.3) {
  module <- rep(1:4, 40)
  time <- rep(c(0, 1, 2, 6, 24), each = 3)
  shapes <- rbind(-2:2, 2:-2, c(-1, 2, 0, 0, -1), c(1, -1, 2, -1, -1))
  x <- rnorm(160, 9, 3) + shapes[module, factor(time)] + rnorm(2400, sd = noise)
  list(x = x, module = module, time = time, shapes = shapes)
}

test_that("positions are the centred means of the conditions, weighted by their replicates", {
  set.seed(1)
  made <- timeCourse()
  x <- made$x[, -(1:2)]
  time <- made$time[-(1:2)]
  fit <- fitShort(x, groups = time, sweeps = 600)
  fitted <- t(fitted(lm(t(x) ~ factor(time))))
  expect_equal(c(dist(fit$plan$embeddings[[1]]$scores)), c(dist(fitted - rowMeans(fitted))))
  expect_true(samePartition(clusterLabels(fit), made$module))
  expect_equal(max.col(predict(fit, x + 50, labels = made$module)), made$module)
})

test_that("an item whose replicates disagree stays in doubt", {
  set.seed(2)
  made <- timeCourse()
  made$x[1, ] <- made$x[5, ] + c(-10, 0.1, 10) * rep(1:5 / 4, each = 3)
  memberships <- predict(fitShort(made$x, groups = made$time, sweeps = 1000), labels = made$module)
  expect_lt(memberships[1, 1], 0.8)
  expect_gt(memberships[5, 1], 0.95)
})

test_that("proteins seen in one condition only join those that rise in it", {
  set.seed(3)
  groups <- rep(c("control", "bait", "mock"), each = 3)
  change <- rep(c(6, 3, -3, 0), c(30, 60, 60, 250))
  level <- c(rnorm(30, 17), rnorm(370, 24, 2))
  x <- level + outer(change, groups == "bait") + rnorm(3600, sd = 0.3)
  x[runif(3600) < plogis(2 * (20 - x))] <- NA
  kept <- rowSums(!is.na(x)) >= 3
  p <- coClustering(fitShort(x[kept, ], groups = groups, sweeps = 600))
  only <- rowSums(!is.na(x[kept, groups != "bait"])) == 0
  with <- tapply(colMeans(p[only, !only]), change[kept][!only], mean)
  expect_gt(sum(only), 10)
  expect_gt(with[["3"]], 0.4)
  expect_lt(with[["-3"]], 0.02)
})

test_that("profiles show centred shapes, on an axis of the conditions' values", {
  set.seed(4)
  made <- timeCourse()
  fit <- fitShort(made$x, groups = made$time)
  figure <- expectDrawable(plot(fit, "profiles", labels = made$module))
  expect_identical(figure$data$x, rep(unique(made$time), 4))
  expect_equal(figure$data$value, c(t(made$shapes - rowMeans(made$shapes))), tolerance = 0.05)
  expect_identical(nrow(figure$layers[[1]]$data), 160L * 5L)
  expect_equal(c(clusterSummary(fit, made$module)$profiles), figure$data$value)

  named <- fitShort(made$x, groups = paste0(made$time, "h"))
  expect_identical(axisText(plot(named, "profiles"), "x"), paste0(unique(made$time), "h"))
  heatmap <- expectDrawable(plot(named, "heatmap"))
  expect_identical(axisText(heatmap, "y")[1:5], paste0(unique(made$time), "h"))
})

test_that("groups that cannot be used are rejected with the cause", {
  x <- timeCourse()$x
  groups <- gl(5, 3)
  expect_error(fitShort(x, by = "columns", groups = groups), "rows are clustered")
  expect_error(fitShort(x, groups = rep(1, 15)), "one condition")
  expect_error(fitShort(x, groups = groups[-1]), "14 values")
  expect_error(fitShort(x, groups = groups, n.features = 5), "your samples")
  expect_error(fitShort(x, groups = groups, n.pcs = NULL), "cannot take")
})
