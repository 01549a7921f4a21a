skip_if_not_installed("edgeR")
counts <- withr::with_seed(1, modelCounts(500))
weights <- withr::with_seed(2, matrix(sample(c(0, 0.5, 1), 4000, TRUE, c(1, 4, 15)), 500))
masked <- replace(counts$x, weights == 0, NA)

test_that("a value of weight zero is missing in every container that has weights", {
  skip_if_not_installed("SummarizedExperiment")
  dge <- edgeR::DGEList(counts$x)
  dge$weights <- weights
  assays <- list(counts = counts$x, weights = weights)
  containers <- list(
    dge, methods::new("EListRaw", list(E = counts$x, weights = weights)),
    SummarizedExperiment::SummarizedExperiment(assays)
  )
  fit <- fitVST(masked, counts$groups)
  for (x in containers) {
    expect_identical(extractMatrix(x), masked + 0)
    expect_identical(fitVST(x, counts$groups)$model, fit$model)
    expect_identical(extractMatrix(applyVST(x, fit), prefer = "vst"), applyVST(masked, fit))
    expect_equal(weightedLog2(x, fit)$weights, weightedLog2(masked, fit)$weights * weights)
  }
})

test_that("spots of weight zero do not reach the mixture", {
  logged <- log2(counts$x + 1)
  flagged <- methods::new("EList", list(E = replace(logged, weights == 0, 30), weights = weights))
  sampleDraws <- function(x) withr::with_seed(1, clusterDraws(fitShort(x, by = "columns")))
  expect_identical(sampleDraws(flagged), sampleDraws(replace(logged, weights == 0, NA)))
})

test_that("weights may be given by sample, and a design is kept", {
  design <- stats::model.matrix(~ counts$groups)
  x <- methods::new("EListRaw", list(E = counts$x, weights = (1:8) / 8, design = design))
  fit <- fitVST(x)
  result <- weightedLog2(x, fit)
  expect_equal(result$weights, distort(weightedLog2(counts$x, fit)$weights, (1:8) / 8, 0))
  expect_identical(result$design, design)
})
