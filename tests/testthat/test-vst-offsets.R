skip_if_not_installed("DESeq2")
skip_if_not_installed("edgeR")
groups <- gl(2, 4)
# No gene changes its expression. The first 100 are three times as long in the second group.
imported <- withr::with_seed(1, {
  length <- rlnorm(1500, 7, 0.6) * matrix(rlnorm(12000, 0, 0.05), 1500)
  length[1:100, groups == 2] <- 3 * length[1:100, groups == 2]
  dimnames(length) <- list(paste0("gene", 1:1500), paste0("sample", 1:8))
  mean <- distort(rlnorm(1500, -3, 2) * length, rlnorm(8, 0, 0.3), 0)
  counts <- replace(length, TRUE, rnbinom(12000, 30, mu = mean))
  list(abundance = counts / length, counts = counts, length = length, countsFromAbundance = "no")
})
fit <- fitVST(imported, groups)
stable <- applyVST(imported, fit)$vst
deseq <- suppressMessages(DESeq2::DESeqDataSetFromTximport(imported, data.frame(groups), ~groups))

test_that("a change of length is not a change of expression", {
  countCalls <- function(x) {
    sum(p.adjust(limmaTest(weightedLog2(x, fitVST(x, groups)), groups)$p, "BH") < 0.05)
  }
  expect_lt(countCalls(imported), 3)
  expect_gt(countCalls(imported$counts), 50)
  expect_identical(stable == 0, imported$counts == 0)
  expect_identical(unique(weightedLog2(imported, fit)$E[imported$counts == 0]), -1)
  expect_output(print(fit), "Offsets: .*length")
})

test_that("the linear scale is DESeq2's normalized counts", {
  normalized <- DESeq2::counts(suppressMessages(DESeq2::estimateSizeFactors(deseq)), TRUE)
  ratios <- log(applyVST(imported, fit, "linear")$vst / normalized)[normalized > 0]
  expectNear(ratios, mean(ratios), 0.03)
})

test_that("a longer transcript has more reads, and so more weight", {
  rows <- which(rowMeans(imported$counts[1:100, ]) < 8)
  ratio <- function(weights) rowMeans(weights[, 5:8]) / rowMeans(weights[, 1:4])
  weights <- weightedLog2(imported, fit)$weights
  others <- 100 + which(rowMeans(imported$counts[-(1:100), ]) < 8)
  expect_gt(median(ratio(weights[rows, ])) / median(ratio(weights[others, ])), 1.5)
})

test_that("every source of offsets gives the same result", {
  containers <- list(
    deseq, suppressMessages(DESeq2::estimateSizeFactors(deseq)),
    SummarizedExperiment::SummarizedExperiment(imported[c("counts", "abundance", "length")]),
    edgeR::scaleOffset(edgeR::DGEList(imported$counts), log(imported$length))
  )
  for (x in containers) {
    result <- applyVST(x, fitVST(x, groups))
    expect_equal(extractMatrix(result, prefer = "vst"), stable, tolerance = 1e-6)
    expect_equal(extractMatrix(invertVST(result, fit), prefer = "intensity"), imported$counts,
      tolerance = 1e-5
    )
  }
})

test_that("lengths are not applied twice, and a length of zero is ignored", {
  scaled <- replace(imported, "countsFromAbundance", "lengthScaledTPM")
  expect_identical(stabilized(scaled, groups)$vst, stabilized(imported$counts, groups))
  imported$length[200, ] <- imported$length[201, 1] <- 0
  expectNear(stabilized(imported, groups)$vst[-(200:201), ], stable[-(200:201), ], 0.01)
  imported$length <- imported$length[-1, ]
  expect_error(fitVST(imported), "length.*dimensions")
})

test_that("offsets follow subsets, sparse counts, new rows and new samples", {
  expect_identical(applyVST(imported$counts[50:1, 8:5], fit), stable[50:1, 8:5])
  sparse <- Matrix::Matrix(imported$counts, sparse = TRUE)
  expect_equal(as.matrix(applyVST(sparse, fit)), stable)
  partial <- fitVST(deseq[-(1:20), ], groups)
  expectNear(extractMatrix(applyVST(deseq, partial), "vst"), stable, 0.05)
  expect_error(applyVST(imported$counts, partial), "offsets")

  reference <- fitVST(deseq[, 1:4])
  earlier <- rowMeans(extractMatrix(applyVST(deseq[, 1:4], reference), "vst"))
  later <- extractMatrix(stabilized(deseq[, 8], reference = reference), "vst")
  expectNear(median((later - earlier)[1:100]), 0, 0.1)
})
