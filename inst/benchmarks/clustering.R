# Default fits to labelled data: the time until there are labels, their quality, and how far two
# seeds differ, beside linkage, Louvain, mclust and ConsensusClusterPlus. The last two columns are
# the adjusted Rand index when the number of classes is given.
#
#   Rscript inst/benchmarks/clustering.R [DIRECTORY]
#
# DIRECTORY holds .rds files, each a list with `x` (features by items) and `label` (a factor).
# Without it, the data come from ISLR and ALL.

source(system.file("benchmarks", "timing.R", package = "vstmix"))
reportAbsent(c("mclust", "bluster", "ConsensusClusterPlus"))
if (isInstalled("mclust")) suppressPackageStartupMessages(library(mclust))

labelledSets <- function(directory) {
  if (is.na(directory)) {
    khan <- ISLR::Khan
    data("ALL", package = "ALL", envir = environment())
    return(list(
      all = list(x = Biobase::exprs(ALL), label = interaction(substr(ALL$BT, 1, 1), ALL$mol.biol)),
      nci60 = list(x = t(ISLR::NCI60$data), label = factor(ISLR::NCI60$labs)),
      khan = list(x = t(rbind(khan$xtrain, khan$xtest)), label = factor(c(khan$ytrain, khan$ytest)))
    ))
  }
  files <- list.files(directory, "[.]rds$", full.names = TRUE)
  sets <- setNames(lapply(files, readRDS), sub("[.]rds$", "", basename(files)))
  Filter(function(set) !is.null(set$label), sets)
}

adjustedRand <- function(labels, classes) {
  counts <- table(labels, classes)
  pairs <- function(n) sum(choose(n, 2))
  sides <- c(pairs(rowSums(counts)), pairs(colSums(counts)))
  chance <- prod(sides) / pairs(sum(counts))
  (pairs(counts) - chance) / (mean(sides) - chance)
}

timed <- function(expr) {
  seconds <- sum(system.time(value <- expr)[1:2])
  list(seconds = seconds, value = value)
}

runPeer <- function(package, expr) {
  if (isInstalled(package)) timed(expr) else list(seconds = NA, value = NULL)
}

# Its cost grows so fast with the items that it is run on the smaller sets only.
consensusLabels <- function(centred) {
  pdf(NULL)
  on.exit(dev.off())
  suppressMessages(ConsensusClusterPlus::ConsensusClusterPlus(centred, maxK = 9, reps = 100))
}

measure <- function(set) {
  # Files are often sorted by class, which flatters any tree that has ties.
  order <- sample(ncol(set$x))
  x <- set$x[, order]
  classes <- set$label[order]
  runs <- replicate(2, simplify = FALSE, timed({
    fit <- suppressWarnings(fitDPMixture(x, by = "columns"))
    list(fit = fit, labels = clusterLabels(fit))
  }))
  fit <- runs[[1]]$value$fit
  p <- lapply(runs, function(run) 1 - as.dist(run$value$fit))

  centred <- x - rowMeans(x, na.rm = TRUE)
  centred[is.na(centred)] <- 0
  components <- timed(if (min(dim(x)) > 100) {
    crossprod(centred, RSpectra::svds(centred, 20)$u)
  } else {
    prcomp(t(centred), rank. = 20)$x
  })
  scores <- components$value
  gaussian <- runPeer("mclust", Mclust(head(scores, c(NA, 10)), verbose = FALSE)$classification)
  louvain <- runPeer("bluster", suppressWarnings(bluster::clusterRows(
    scores, bluster::NNGraphParam(k = min(10, ncol(x) %/% 3), cluster.fun = "louvain")
  )))
  consensus <- if (ncol(x) <= 200) runPeer("ConsensusClusterPlus", consensusLabels(centred))$seconds
  agreement <- function(labels) if (is.null(labels)) NA else adjustedRand(labels, classes)
  tree <- as.hclust(fit)
  k <- nlevels(droplevels(classes))
  c(
    items = ncol(x), seconds = mean(vapply(runs, `[[`, 0, "seconds")),
    mclust.seconds = components$seconds + gaussian$seconds, consensus.seconds = c(consensus, NA)[1],
    converged = mean(vapply(runs, function(run) summary(run$value$fit)$converged, NA)),
    seeds = mean(abs(p[[1]] - p[[2]])[pmax(p[[1]], p[[2]]) > 0.1]),
    purity = DendrogramPurity(tree, classes),
    linkage = DendrogramPurity(fastcluster::hclust(as.dist(1 - cor(centred)), "average"), classes),
    ari = agreement(runs[[1]]$value$labels), louvain = agreement(louvain$value),
    mclust = agreement(gaussian$value), given.k = agreement(clusterLabels(fit, k = k)),
    cutree = agreement(cutree(tree, k))
  )
}

set.seed(1)
result <- t(vapply(labelledSets(commandArgs(TRUE)[1]), measure, numeric(13)))
print(round(rbind(result, mean = colMeans(result), median = apply(result, 2, median)), 3))
smaller <- !is.na(result[, "consensus.seconds"])
cat("\nTotal seconds on the", sum(smaller), "sets that ConsensusClusterPlus was run on:\n")
print(colSums(result[smaller, 2:4, drop = FALSE]))
