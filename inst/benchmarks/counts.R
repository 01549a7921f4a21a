# Simulated sequencing counts: flatness and speed beside DESeq2's vst, fold changes beside voom.
#
#   Rscript inst/benchmarks/counts.R

source(system.file("benchmarks", "timing.R", package = "vstmix"))
source(system.file("benchmarks", "scores.R", package = "vstmix"))
reportAbsent(c("DESeq2", "edgeR", "limma", "Matrix"))

# Negative binomial counts whose dispersion falls with the mean and varies between genes. The
# fraction `doubled` of the genes doubles in the second half of the samples.
simulateCounts <- function(genes, samples, doubled = 0, level = 3.5) {
  mean <- exp(rnorm(genes, level, 2.3))
  dispersion <- (0.03 + 0.3 / sqrt(1 + mean)) * exp(rnorm(genes, sd = 0.5))
  changed <- runif(genes) < doubled
  second <- seq_len(samples) > samples / 2
  x <- vapply(seq_len(samples), function(j) {
    expected <- mean * (1 + changed * second[j]) * exp(rnorm(1, sd = 0.3))
    as.integer(rnbinom(genes, 1 / dispersion, mu = expected))
  }, integer(genes))
  list(x = named(x, 0), changed = changed, groups = second)
}

deseq2 <- function(set) {
  samples <- data.frame(group = factor(set$groups))
  experiment <- DESeq2::DESeqDataSetFromMatrix(set$x, samples, ~group)
  function() SummarizedExperiment::assay(DESeq2::vst(experiment, blind = FALSE))
}

set.seed(1)
sizes <- c(`20,000 x 6` = 6, `20,000 x 24` = 24, `20,000 x 100` = 100)
showTable("The unit scale, beside DESeq2's vst.", lapply(sizes, function(samples) {
  set <- simulateCounts(20000, samples)
  seen <- rowMeans(set$x) >= 2
  ours <- function() applyVST(set$x, fitVST(set$x, set$groups), "unit")
  theirs <- if (isInstalled("DESeq2")) deseq2(set)
  score <- function(run) sprintf("%.2f", flatness(run()[seen, ], set$groups))
  seconds <- secondsOf(ours)
  list(
    flatness = score(ours), `DESeq2's` = if (is.null(theirs)) NA else score(theirs),
    ms = 1000 * seconds, `times as fast` = if (is.null(theirs)) NA else secondsOf(theirs) / seconds
  )
}))

if (isInstalled("limma")) {
  sets <- lapply(c(`10% doubled` = 0.1, `40% doubled` = 0.4), function(doubled) {
    set <- simulateCounts(20000, 8, doubled)
    kept <- rowMeans(set$x) >= 5
    list(x = set$x[kept, ], changed = set$changed[kept], groups = set$groups)
  })
  showRecovery(sets, function(x, groups) {
    fit <- fitVST(x, groups)
    voom <- if (isInstalled("edgeR")) {
      limma::voom(edgeR::calcNormFactors(edgeR::DGEList(x)), cbind(1, groups))
    }
    list(`voom, TMM` = voom, applyVST = applyVST(x, fit), weightedLog2 = weightedLog2(x, fit))
  })
}

if (isInstalled("Matrix")) {
  cells <- Matrix::Matrix(simulateCounts(15000, 4000, level = -3.5)$x, sparse = TRUE)
  run <- function() applyVST(cells, fitVST(cells), "unit")
  showTable("Sparse counts of single cells.", list(`15,000 x 4,000` = list(
    `% stored` = 100 * length(cells@x) / prod(dim(cells)), seconds = secondsOf(run),
    `peak MB added` = footprintOf(run)[["megabytes"]], `MB if dense` = prod(dim(cells)) / 2^17
  )))
}
