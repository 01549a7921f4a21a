# Six features on two components, and one profile with two missing values.
axes <- qr.Q(qr(lowRank(6, 2)))
signal <- c(5, 2)
covariance <- axes %*% (signal * t(axes)) + diag(0.5, 6)
model <- list(
  center = 1:6 / 2, loadings = t(axes) * sqrt(signal), noise = 0.5,
  limit = Inf, logistic.scale = 1
)
profile <- c(NA, 1, -2, NA, 4, 0)
seen <- !is.na(profile)
slopes <- covariance[!seen, seen] %*% solve(covariance[seen, seen])
conditional <- list(
  mean = model$center[!seen] + drop(slopes %*% (profile - model$center)[seen]),
  covariance = covariance[!seen, !seen] - slopes %*% covariance[seen, !seen]
)

test_that("a missing value's estimate is its Gaussian conditional mean", {
  filled <- cpp_read_values(imputeColumns(cbind(0, profile), model), 1:6, 1:2)
  expect_equal(unname(filled), cbind(0, replace(profile, !seen, conditional$mean)))
})

test_that("a censored value's estimate is near its mean given that it went missing", {
  withr::local_seed(1)
  model[c("limit", "logistic.scale")] <- list(-0.5, 0.6)
  values <- conditional$mean + t(chol(conditional$covariance)) %*% matrix(rnorm(4e5), 2)
  chances <- plogis(-0.5, values[1, ], 0.6) * plogis(-0.5, values[2, ], 0.6)
  expected <- drop(values %*% chances) / sum(chances)
  filled <- cpp_read_values(imputeColumns(cbind(profile), model), 1:6, 1)[!seen]
  expect_lt(max(abs(filled - expected)), 0.25 * min(conditional$mean - expected))
})

test_that("an item's errors, with all items' distribution as prior, give back its posterior", {
  filled <- replace(profile, !seen, conditional$mean)
  position <- crossprod(axes, filled - model$center)
  variance <- signal + 0.5
  embedding <- list(scores = t(c(0, 0)), variance = variance, rotation = axes, standardize = FALSE)
  items <- imputeColumns(cbind(profile), model)
  errors <- computeMeasurementErrors(items, embedding, t(position), NULL, runtimeSettings())
  directions <- errors$directions
  precision <- crossprod(directions / variance, directions) + diag(errors$terms[, "precision"])
  expect_equal(
    directions %*% solve(precision, t(directions)),
    t(axes[!seen, ]) %*% conditional$covariance %*% axes[!seen, ]
  )
  expect_equal(errors$terms[, "weighted.mean"], drop(crossprod(directions / variance, position)))
})

test_that("missing values are recovered to near the noise", {
  for (size in list(c(300, 30), c(50, 400))) {
    x <- lowRank(size[1], size[2])
    hidden <- withr::with_seed(1, sample(length(x), length(x) / 4))
    items <- runPipeline(replace(x, hidden, NA), NULL)
    filled <- items$embedding$scores
    expect_identical(filled[-hidden], x[-hidden])
    expect_lt(sqrt(mean((filled[hidden] - x[hidden])^2)), 2 * 0.3)
    expect_equal(sqrt(items$preprocessor$imputation$noise), 0.3, tolerance = 0.4)
  }
})

test_that("the dropout curve is recovered by rows or columns, and only where there is one", {
  fitDropout <- function(x) cpp_fit_imputation(imputeColumns(x), runtimeSettings())
  withr::local_seed(2)
  x <- rnorm(3000, 25, 2) + matrix(rnorm(24000, sd = 0.6), 3000)
  incomplete <- replace(x, runif(24000) < plogis(22, x, 0.8), NA)
  incomplete <- incomplete[rowSums(!is.na(incomplete)) > 0, ]
  for (curve in list(fitDropout(incomplete), fitDropout(t(incomplete)))) {
    expect_lt(abs(curve$limit - 22), 0.4)
    expect_lt(abs(curve$logistic.scale - 0.8), 0.2)
  }
  expect_identical(fitDropout(replace(x, sample(24000, 2000), NA))$limit, Inf)
  # Few features may be in unlike units, so missing values in the lowest say nothing.
  expect_identical(fitDropout(replace(t(x) + 1:8 * 10, 8 * 1:300 + 1, NA))$limit, Inf)
})

test_that("only coarse rounding of a feature that the view keeps is modelled", {
  computeErrors <- function(x) getViews(fitShort(x, sweeps = 1, draws = 1))[[1]]$errors
  withr::local_seed(3)
  x <- cbind(rnorm(300), sample(5, 300, TRUE) / 2, round(rnorm(300), 3))
  expect_equal(computeErrors(x)$rounding.steps, c(0, 0.5, 0))
  wide <- round(t(simulateExpression(rep(1:2, 20))))
  expect_identical(nrow(computeErrors(wide)$terms), 0L)
})

test_that("missing values add no signal components, whether or not they are missing at random", {
  set.seed(9)
  for (classes in c(1, 2, 4)) {
    x <- simulateExpression(rep_len(seq_len(classes), 20), 800, shift = 0.7) + rnorm(800, sd = 2)
    for (chance in list(0.2, plogis(2 * (6 - x)))) {
      incomplete <- replace(x, runif(length(x)) < chance, NA)
      expect_equal(computeEmbedding(incomplete, 30, by = "columns")$signal.rank, classes - 1)
    }
  }
})
