# Classes whose chance of being in the second batch differs.
batchedData <- function(chances = c(0.15, 0.5, 0.85), n = 90, shift = 0.6) {
  class <- rep_len(seq_along(chances), n)
  batch <- c("first", "second")[1 + (runif(n) < chances[class])]
  clean <- simulateExpression(class, shift = shift)
  list(x = clean + outer(rnorm(300), batch == "second"), class = class, batch = batch)
}

test_that("classes survive, however they are spread over the batches", {
  set.seed(1)
  for (chances in list(c(0.15, 0.5, 0.85), c(0.15, 0.85), c(0, 0.5, 0.7), c(0, 0.5, 1))) {
    made <- batchedData(chances)
    fit <- fitShort(made$x, by = "columns", batch = made$batch)
    expect_true(samePartition(clusterLabels(fit), made$class))
    # The effect is near that of a regression that knows the classes, and far from centring's.
    known <- coef(lm(t(made$x) ~ factor(made$class) + made$batch))["made$batchsecond", ]
    centring <- coef(lm(t(made$x) ~ made$batch))[2, ]
    estimate <- getPreprocessor(fit)$correction$effects %*% c(-1, 1)
    expect_lt(sum((estimate - known)^2), 0.25 * sum((centring - known)^2))
  }
  expect_output(print(fit), "effects of 2 batches were removed")
  expect_identical(clusterSummary(fit)$annotation$annotation, "(batch)")
})

test_that("the correction is the same for rows, in any order, and by an annotation's name", {
  set.seed(2)
  made <- batchedData()
  made$x[5, made$batch == "first"] <- NA
  corrected <- function(...) readCorrectedValues(fitShort(..., sweeps = 2, draws = 1))
  expected <- corrected(made$x, by = "columns", batch = made$batch)
  expect_identical(is.na(expected), unname(is.na(made$x)))
  order <- sample(90)
  table <- data.frame(t(made$x), site = made$batch)[order, ]
  expect_equal(corrected(table, batch = "site"), expected[, order], tolerance = 1e-6)
})

test_that("predict() removes a known batch, and aligns an unseen one", {
  set.seed(3)
  made <- batchedData(n = 150)
  old <- 1:90
  fit <- fitShort(made$x[, old], by = "columns", batch = made$batch[old])
  classify <- function(x, batch) max.col(predict(fit, x, labels = made$class[old], batch = batch))
  expect_equal(classify(made$x[, -old], made$batch[-old]), made$class[-old])
  expect_equal(classify(made$x[, 91], made$batch[91]), made$class[91])

  third <- which(made$batch == "first" & seq_len(150) > 90)
  shifted <- made$x[, third] + rnorm(300)
  expect_equal(classify(shifted, rep("third", length(third))), made$class[third])
  expect_error(predict(fit, made$x[, -old]), "give the `batch`")
  expect_error(classify(made$x[, 91], "third"), "only one")
  plain <- fitShort(made$x[, old], by = "columns")
  expect_error(predict(plain, made$x, batch = made$batch), "needs a fit")
})

test_that("total confounding is reported, and batches that cannot be estimated are rejected", {
  set.seed(4)
  made <- batchedData(c(0, 1))
  expect_warning(fitShort(made$x, by = "columns", batch = made$batch), "confounded")
  made <- batchedData()
  table <- data.frame(t(made$x), site = made$batch, treated = made$batch == "first")
  expect_warning(fitShort(table, batch = "site"), "confounded with the annotation \"treated\"")
  expect_error(fitShort(table, batch = 1:90), "only one")
  expect_error(fitShort(table, batch = c(NA, made$batch[-1])), "missing for \"item1\"")
  expect_error(fitShort(table, batch = made$batch[-1]), "89 values")
})

test_that("rows lose the batches of their columns as a linear model estimates them", {
  set.seed(5)
  groups <- gl(3, 4)
  batch <- c(1, 1, 1, 2, 1, 1, 2, 2, 1, 2, 2, 2)
  x <- matrix(rnorm(600), 50) + outer(rnorm(50, sd = 3), batch)
  x[1, 1] <- NA
  fit <- fitShort(x, groups = groups, batch = batch)
  effect <- apply(x, 1, function(row) coef(lm(row ~ groups + batch))[["batch"]])
  corrected <- preprocessFittedItems(getPreprocessor(fit), getAssay(fit), runtimeSettings())
  values <- replace(t(cpp_read_values(corrected, 1:12, 1:50)), 1, NA)
  expect_equal(values, x - outer(effect, batch - 1.5), tolerance = 1e-3)
  shifted <- x[2:6, ] + outer(1:5, batch)
  expect_equal(predict(fit, shifted), predict(fit, x[2:6, ]), tolerance = 1e-3)
  expect_error(fitShort(x, groups = groups, batch = groups == 1), "confounded with `groups`")
})

test_that("in a square matrix, the names of `batch` say whether it is of rows or of columns", {
  set.seed(6)
  x <- matrix(rnorm(144), 12, dimnames = list(letters[1:12], LETTERS[1:12]))
  batch <- rep(1:2, 6)
  expect_error(fitShort(x, batch = batch), "could describe either")
  expect_identical(fitShort(x, batch = setNames(batch, LETTERS[1:12]))$batch$margin, 2)
  x[1:6, 1:6] <- x[1:6, 1:6] + 9
  expect_identical(fitShort(x, batch = setNames(batch, letters[1:12]))$batch$margin, 1)
})

test_that("a fit whose batches or data were edited is rejected", {
  set.seed(7)
  made <- batchedData()
  fit <- fitShort(made$x, by = "columns", batch = made$batch, n.features = 100)
  expect_identical(nrow(clusterMarkers(fit, made$class)), 900L)
  for (part in c("center", "effects", "axes", "positions")) {
    edited <- fit
    edited$preprocessor$correction[[part]] <- head(fit$preprocessor$correction[[part]], -1)
    expect_error(clusterMarkers(edited), "correction.*invalid")
  }
  fit$data <- fit$data[, -1]
  expect_error(clusterMarkers(fit), "invalid")
})
