set.seed(1)
x <- proteinRuns()
table <- asTable(x, Score = rexp(300), Length = sample(2000, 300), set = c("a", "b"))
runs <- colnames(x)
plain <- fitVST(x)
fit <- fitVST(table, value.columns = runs)
briefFit <- function(x, ...) withr::with_seed(1, fitShort(x, ...))

test_that("names, positions and a logical vector pick the same columns, in the table's order", {
  choices <- list(rev(runs), factor(runs), 2:7, -c(1, 8:10), startsWith(names(table), "run"))
  for (columns in choices) {
    expect_identical(fitVST(table, value.columns = columns), fit)
  }
  expect_identical(coef(fit), coef(plain))
})

test_that("a wrong choice of columns is named", {
  expectRejection <- function(columns, cause) {
    expect_error(fitVST(table, value.columns = columns), cause, class = "vstmix_error")
  }
  expectRejection(c("run1", "run9"), "lacks.*run9")
  expectRejection(grep("LFQ", names(table)), "picks no column")
  expectRejection(1:7, "Protein.*no numbers")
  for (columns in list(0:3, 2:11, c(2, -3), 2.5, NA, c(TRUE, FALSE), list(2, 3))) {
    expectRejection(columns, "value.columns.*positions from 1 to 10")
  }
  experiment <- everyContainer(x)$SummarizedExperiment
  expect_error(fitVST(experiment, value.columns = 1:3), "data frames and matrices")
})

test_that("a transform remembers its columns, and passes the others through", {
  stable <- expect_silent(applyVST(table, fit))
  expect_identical(stable, asTable(applyVST(x, plain), table[8:10]))
  expect_equal(invertVST(stable, fit), table)
  expect_identical(applyVST(table[1:3, 10:1], fit), stable[1:3, 10:1])
  expect_identical(applyVST(table[c(1:4, 8)], fit), stable[c(1:4, 8)])
  expect_identical(applyVST(table, plain, value.columns = runs), stable)
  expect_identical(fitVST(table, strata = "set", value.columns = runs)$strata, factor(table$set))
  skip_if_not_installed("limma")
  weighted <- weightedLog2(table, fit)
  expect_identical(weighted$E, weightedLog2(x, plain)$E)
  expect_identical(weighted$genes, table[c(1, 8:10)])
})

test_that("the columns of a matrix may be chosen too", {
  complete <- cbind(x, Score = table$Score)
  stable <- applyVST(complete, fitVST(complete, value.columns = 1:6))
  expect_identical(stable, cbind(applyVST(x, plain), Score = table$Score))
})

test_that("columns that a fit has not seen are never passed over in silence", {
  expect_warning(stable <- applyVST(cbind(table, p = runif(300)), fit), "\"p\" is not read")
  expect_identical(stable[1:10], applyVST(table, fit))
  expect_error(applyVST(cbind(table, run7 = jittered(x[, 1])), fit), "no calibration.*run7")
  later <- renamed(jittered(x), "later.%s")
  expect_identical(
    fitVST(asTable(later, table[8:10]), reference = fit)$model,
    fitVST(later, reference = plain)$model
  )
})

test_that("a mixture remembers its columns, and keeps the others as annotation", {
  y <- log2(x)
  table[runs] <- y
  for (by in c("rows", "columns")) {
    expected <- briefFit(y, by = by)
    mixture <- briefFit(table, by = by, value.columns = runs)
    expect_identical(clusterDraws(mixture), clusterDraws(expected))
    expect_identical(predict(mixture, table), predict(expected, y))
    expect_identical(predict(expected, table, value.columns = 2:7), predict(expected, y))
  }
  expect_identical(rownames(predict(mixture, table[c(1:2, 8:9)])), "run1")
  expect_identical(as.data.frame(briefFit(table, value.columns = runs))$Score, table$Score)
})
