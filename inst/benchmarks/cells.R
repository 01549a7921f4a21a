# Sparse single-cell counts through to labels, beside log-normalization, PCA and Louvain, and the
# principal components alone beside irlba.
#
#   Rscript inst/benchmarks/cells.R [CELLS...]

source(system.file("benchmarks", "timing.R", package = "vstmix"))
reportAbsent(c("bluster", "irlba"))

# Ten cell types of falling frequency, each with other means in 400 of 6,000 genes.
simulateCells <- function(cell.count, gene.count = 6000) {
  type <- sample(10, cell.count, TRUE, 1 / 1:10)
  base <- rlnorm(gene.count, sdlog = 1.5)
  cell <- rep(seq_len(cell.count), round(rlnorm(cell.count, log(1200), 0.3)))
  gene <- integer(length(cell))
  for (reads in split(seq_along(cell), type[cell])) {
    means <- base * replace(rep(1, gene.count), sample(gene.count, 400), rlnorm(400))
    gene[reads] <- sample.int(gene.count, length(reads), TRUE, means)
  }
  list(counts = Matrix::sparseMatrix(gene, cell, x = 1), type = type)
}

runVstmix <- function(counts) {
  values <- applyVST(counts, fitVST(counts), "unit")
  clusterLabels(fitDPMixture(values, by = "columns", n.features = 2000))
}

runIrlba <- function(values) {
  cells <- Matrix::t(values)
  components <- irlba::irlba(cells, 30, center = Matrix::colMeans(cells))
  components$u %*% diag(components$d)
}

runLouvain <- function(counts) {
  depth <- Matrix::colSums(counts)
  values <- log1p(counts %*% Matrix::Diagonal(x = median(depth) / depth))
  variance <- Matrix::rowMeans(values^2) - Matrix::rowMeans(values)^2
  scores <- runIrlba(values[head(order(-variance), 2000), ])
  bluster::clusterRows(scores, bluster::NNGraphParam(cluster.fun = "louvain"))
}

measureSeconds <- function(expr) sum(system.time(expr)[1:2])

measureSize <- function(cell.count) {
  data <- simulateCells(cell.count)
  logs <- log1p(data$counts)
  has.peers <- all(isInstalled(c("bluster", "irlba")))
  list(
    vstmix = measureSeconds(labels <- runVstmix(data$counts)), clusters = nlevels(labels),
    Louvain = if (has.peers) measureSeconds(runLouvain(data$counts)) else NA,
    # One sweep leaves the time of the raw and the standardized components.
    `two PCAs` = measureSeconds(fitDPMixture(
      logs, "columns", n.pcs = 30, standardize = c(FALSE, TRUE), chains = 1, sweeps = 1,
      subsample.size = 100, check.scale = FALSE
    )),
    irlba = if (has.peers) measureSeconds(runIrlba(logs)) else NA
  )
}

for (package in c("bluster", "irlba")) requireNamespace(package, quietly = TRUE)
set.seed(1)
sizes <- as.numeric(if (length(commandArgs(TRUE))) commandArgs(TRUE) else c(5000, 30000))
showTable("Seconds by the number of cells.", lapply(setNames(nm = sizes), measureSize))
