#' The features that mark each cluster
#'
#' Ranks every feature for each cluster, including those that `n.features` left out of the fit.
#'
#' A cluster is compared with each other cluster of three or more items in turn, and a feature is
#' ranked by the smallest of those differences. A marker must therefore tell its cluster from the
#' most similar one, and the genes of one large split do not fill every list. The features that are
#' highest in a cluster come first, and those that are lowest in it come last.
#'
#' An item counts towards each cluster in proportion to its membership; see
#' [predict()][predict.DPMixtureFit]. Doubtful items therefore make the effects smaller, and two
#' clusters that the draws do not tell apart have effects near zero. Any `batch` is removed first.
#' If the fit has `groups`, its features are the conditions, and each item's mean is subtracted.
#' Missing values are left out. If they go with low values, a feature that was never seen in a
#' cluster is taken to lie at the limit of detection there.
#'
#' There are no p-values. The clusters were estimated from the same data, so a test would find
#' differences between them even in pure noise. To confirm a marker, test it in other samples.
#'
#' @param fit A fit from [fitDPMixture()].
#' @inheritParams clusterSummary
#' @return Data frame with a row for each cluster and feature, and the columns:
#' * `cluster` and `feature`.
#' * `effect`: the difference from the most similar cluster, in standard deviations within the two.
#'   It is 0 if some clusters lie above this one and some below.
#' * `difference`: that same difference in the units of the data.
#' * `mean.effect`: the mean of the differences from all the other clusters, in standard deviations.
#'   It orders features of equal `effect`. Sort by it to see markers that several clusters share.
#' * `mean`: the feature's mean in the cluster.
#' @seealso `plot(fit, "heatmap")` draws the best markers; see [plot.DPMixtureFit()].
#' @examples
#' set.seed(1)
#' fit <- fitDPMixture(iris[1:4])
#' clusterMarkers(fit)
#' clusterMarkers(fit, labels = clusterLabels(fit, k = 2))
#' @export
clusterMarkers <- function(fit, labels = NULL, num.threads = getOption("vstmix.threads", 2)) {
  settings <- runtimeSettings(num.threads)
  fit <- openMixtureFit(fit)
  draws <- readDraws(fit, settings)
  labels <- itemClasses(labels, fit, draws, "vi", settings)
  features <- readFeatures(fit, settings)
  markers <- rankMarkers(features, fittedMemberships(draws, labels, settings), labels, settings)
  markers$feature <- features$names[markers$feature]
  markers
}

#' The table of `clusterMarkers()`, with each feature given by its position
#' @param features List from `readFeatures()`.
#' @param memberships Matrix from `fittedMemberships()`.
#' @param labels Factor with an element for each item.
#' @param settings List from `runtimeSettings()`.
#' @noRd
rankMarkers <- function(features, memberships, labels, settings) {
  count <- nlevels(labels)
  if (count < 2) {
    raiseError(
      "There is only one cluster, so nothing can mark it.",
      i = "To cut it all the same, give the result of {.code clusterLabels(fit, k = 2)}."
    )
  }
  moments <- computeGroupMoments(features, memberships[, seq_len(count)], settings)
  if (min(features$items$moments$count) < length(features$rows)) {
    moments$mean[computeClusterMoments(features, labels, settings)$count == 0] <- NA
  }
  means <- moments$mean
  if (is.finite(features$limit)) {
    lowest <- do.call(pmin, c(asplit(means, 2), features$limit, na.rm = TRUE))
    means[is.na(means)] <- lowest[row(means)[is.na(means)]]
  }
  markers <- contrastClusters(means, moderatedVariances(moments), tabulate(labels, count), settings)
  markers$mean <- moments$mean[cbind(markers$feature, markers$cluster)]
  markers$cluster <- factor(levels(labels), levels(labels))[markers$cluster]
  markers
}

#' Every feature's contrasts in every cluster, best first; see `src/summary/markers.h`
#' @param means,variances Double matrices, features by clusters.
#' @param sizes Integer vector, the clusters' sizes.
#' @inheritParams rankMarkers
#' @return Data frame with the integers `cluster` and `feature`, and the three contrasts.
#' @noRd
contrastClusters <- function(means, variances, sizes, settings) {
  is.comparison <- sizes >= min(minComparisonSize, sort(sizes, decreasing = TRUE)[2], na.rm = TRUE)
  contrasts <- cpp_marker_contrasts(means, variances, is.comparison, settings)
  contrasts <- c(list(cluster = col(means), feature = row(means)), contrasts)
  ranked <- order(contrasts$cluster, -contrasts$effect, -contrasts$mean.effect)
  list2DF(lapply(contrasts, function(x) replace(x[ranked], is.na(x[ranked]), NA)))
}

#' The first features of each cluster, each under the cluster that ranks it highest
#' @param markers Data frame from `contrastClusters()`.
#' @param count Integer, the number to take from each cluster.
#' @return Integer vector of their positions.
#' @noRd
leadingMarkers <- function(markers, count) {
  markers$rank <- seq_len(max(markers$feature))
  markers <- markers[markers$rank <= count, ]
  markers <- markers[order(markers$rank, -markers$effect), ]
  markers <- markers[!duplicated(markers$feature), ]
  markers$feature[order(markers$cluster)]
}

# A variance is drawn towards a wider estimate, as if that came from this many more items.
borrowedItems <- 4
# From this many features on, they are taken to be in one unit and can lend each other a variance.
minPooledFeatures <- 30

#' Variances that a small cluster or a nearly constant feature cannot make too small
#' @param moments List from `computeGroupMoments()`.
#' @return Double matrix, features by clusters.
#' @noRd
moderatedVariances <- function(moments) {
  degrees <- pmax(moments$weight - 1, 0)
  pooled <- rowSums(moments$squares) / pmax(rowSums(degrees), 1)
  if (length(pooled) >= minPooledFeatures && any(pooled > 0)) {
    borrowed <- borrowedItems / (borrowedItems + rowSums(degrees))
    pooled <- pooled + borrowed * (stats::median(pooled[pooled > 0]) - pooled)
  }
  # The floor keeps the rounding error in the means of a constant feature from being an effect.
  pooled <- pmax(pooled, 1e-12 * rowMeans(moments$mean^2, na.rm = TRUE), 1e-300)
  (moments$squares + borrowedItems * pooled) / (degrees + borrowedItems)
}
