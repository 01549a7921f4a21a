# From raw arrays to scored trees: Rscript tools/demo.R FIGURE
library(vstmix)
figure <- commandArgs(trailingOnly = TRUE)[1]
set.seed(1)

heading <- function(text) cat("\n==", text, "\n\n")

rawArrays <- function() {
  if (requireNamespace("Biobase", quietly = TRUE)) {
    heading("Raw Affymetrix arrays from Biobase")
    arrays <- get(data("sample.ExpressionSet", package = "Biobase", envir = environment()))
    return(Biobase::exprs(arrays))
  }
  heading("Simulated arrays, because Biobase could not be installed")
  level <- rnorm(500, 5, 1.5) + outer(sample(-1:1, 500, TRUE, c(1, 8, 1)), rep(0:1, each = 6))
  exp(level + rnorm(6000, sd = 0.2)) + rnorm(6000, 20, 15)
}

cellLines <- function() {
  if (requireNamespace("ISLR", quietly = TRUE)) {
    heading("NCI-60 cell lines from ISLR")
    # Two cell lines were measured three times, and the repeats are labelled by line.
    tissue <- sub("MCF7.*", "BREAST", sub("K562.*", "LEUKEMIA", ISLR::NCI60$labs))
    return(list(x = t(ISLR::NCI60$data), tissue = replace(tissue, tissue == "UNKNOWN", NA)))
  }
  heading("Simulated cell lines, because ISLR could not be installed")
  tissue <- rep(1:6, 10)
  list(x = matrix(rnorm(6000), 1000)[, tissue] + rnorm(60000, sd = 4), tissue = LETTERS[tissue])
}

raw <- rawArrays()
transform <- fitVST(raw)
print(transform)
stable <- applyVST(raw, transform, "unit")

heading("Their 100 most variable genes")
print(fitDPMixture(stable[order(-apply(stable, 1, var))[1:100], ], by = "rows"))

lines <- cellLines()
fit <- fitDPMixture(lines$x, by = "columns")
print(fit)
cat("\n")
print(clusterSummary(fit))
trees <- list(
  vstmix = as.hclust(fit),
  `1 - p alone` = as.hclust(fit, "coclustering"),
  `Pearson linkage` = hclust(as.dist(1 - cor(lines$x)), "average")
)

heading("Dendrogram purity, then mean leaf harmony for each tissue")
scores <- function(tree) {
  harmony <- tapply(LeafHarmony(tree, lines$tissue), lines$tissue, mean)
  c(Purity = DendrogramPurity(tree, lines$tissue), harmony)
}
print(round(do.call(cbind, lapply(trees, scores)), 3))
disparity <- LeafDisparity(trees$vstmix, trees$`Pearson linkage`)
cat("\nMean leaf disparity between vstmix and Pearson linkage:", round(mean(disparity), 3), "\n")

ggplot2::ggsave(figure, plot(fit, labels = lines$tissue), width = 8, height = 8, dpi = 120)
cat("The co-clustering heatmap is in", figure, "\n")
