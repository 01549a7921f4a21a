# Minimum cluster size for the density-minimum test.
minComparisonSize <- 3
# An empty interval separates two clusters if their mean co-clustering probability is below this.
maxBetweenProbability <- 0.05

#' Whether a density minimum separates each cluster from every other
#' @param fit A `DPMixtureFit` in the present format.
#' @param draws List from `readDraws()`.
#' @param labels Factor with an element for each item.
#' @param settings List from `runtimeSettings()`.
#' @return Logical vector with an element for each level of `labels`.
#' @noRd
distinctClusters <- function(fit, draws, labels, settings) {
  embedding <- vapply(getViews(fit), `[[`, 0L, "embedding")
  widest <- which(!duplicated(embedding, fromLast = TRUE))
  chains <- chainsByView(fit)
  named <- seq_len(nlevels(labels))
  sizes <- tabulate(labels[getDistinctItems(fit)], nlevels(labels))
  # The items in no cluster count as one more cluster, which is never a comparison cluster.
  is.comparison <- c(sizes >= min(minComparisonSize, max(sizes)), if (anyNA(labels)) FALSE)
  labels <- factor(clusterCodes(labels))
  minima <- Reduce(pmax, lapply(widest, function(v) {
    view <- getViews(fit)[[v]]
    points <- sampledPoints(view, chains[[v]][[1]]$state$errors)
    cpp_density_minima(points, pointLabels(view, labels), is.comparison, settings)
  }))
  separated <- minima == 2
  compared <- !diag(nlevels(labels)) & rep(is.comparison, each = nlevels(labels))
  distinct <- rowSums(compared) > 0
  tiny <- c(sizes < minComparisonSize, if (nlevels(labels) > length(named)) FALSE)
  if (any(minima == 1, tiny)) {
    between <- betweenClusters(draws, labels, settings)
    apart <- between < maxBetweenProbability | diag(nlevels(labels))
    separated <- separated | (minima == 1 & apart)
    # Tiny clusters are not compared with each other, so the draws decide whether they are distinct.
    distinct[tiny] <- distinct[tiny] & rowSums(!apart)[tiny] == 0
  }
  unname(distinct & rowSums(compared & !separated) == 0)[named]
}

#' The mean co-clustering probability between each two clusters, from a few items of each
#' @inheritParams distinctClusters
#' @noRd
betweenClusters <- function(draws, labels, settings) {
  max.items <- max(1, 2000 %/% nlevels(labels))
  items <- lapply(split(seq_along(labels), labels), function(members) {
    members[evenlySpaced(length(members), min(max.items, 20))]
  })
  p <- cpp_coclustering(draws, unlist(items), NULL, settings)
  cluster <- rep(seq_along(items), lengths(items))
  rowsum(t(rowsum(p, cluster)), cluster) / tcrossprod(lengths(items))
}

#' A view's points at a chain's sampled positions, so that rounding creates no density minima
#' @param view An element of `getViews()`.
#' @param measurement.errors Double vector, a chain's value for each term of the view's measurement
#'   error model.
#' @return Double matrix, dimensions by points.
#' @noRd
sampledPoints <- function(view, measurement.errors) {
  points <- view$points
  terms <- view$errors$terms
  shifts <- t(view$errors$directions)[terms[, "direction"], , drop = FALSE] *
    measurement.errors
  moved <- unique(terms[, "item"])
  points[moved, ] <- points[moved, ] + rowsum(shifts, terms[, "item"])
  t(points)
}
