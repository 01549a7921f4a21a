#' How certain a clustering is, and what its clusters look like
#'
#' Compares one clustering with the draws of a fit. It says how far you can trust the clustering as
#' a whole, each of its clusters, and the assignment of each item.
#'
#' @section The measures:
#' * A cluster is **distinct** if a density minimum separates it from every other cluster of three
#'   or more items. Otherwise it may be one piece of a gradient, or of a skewed class. Two clusters
#'   are separated if, along their linear discriminant, an interval between them is significantly
#'   less dense than the middle of each, and under half as dense. Gaussian clusters need to be about
#'   four standard deviations apart for that. For clusters too small for the test, a wide empty
#'   interval is enough if the draws almost never join them. A lone cluster is not distinct.
#' * An item's **confidence** is 1 if every draw puts it with exactly the other items of its
#'   cluster. It is low if the item wavers between clusters, or if the draws split or merge its
#'   cluster. It is the mean Jaccard index between the items co-clustered with it in a draw and the
#'   other items of its cluster. The Jaccard index of two sets is the fraction of all their items
#'   that are in both.
#' * A cluster's **stability** is 1 if every draw holds exactly that cluster. It falls as draws
#'   split the cluster, merge it or exchange its items. It is the mean Jaccard index with the most
#'   similar cluster of a draw. A value of 0.75 or more is good.
#' * Its **cohesion** is the mean co-clustering probability of its pairs of items.
#' * An item's **membership** is the fraction of its co-clustered items in a draw that belong to its
#'   cluster, on average, and a cluster's is the mean over its items. Unlike the three measures
#'   above, it does not fall when the draws split a cluster, so it is the one to read after choosing
#'   a small `k`.
#' * The **credible ball** is to a clustering what a credible interval is to a number. It holds the
#'   draws that are nearest to the given clustering, as measured by `loss`, and is just wide enough
#'   to hold the fraction `level` of them. Three draws within it show how else the items could be
#'   clustered. They are the furthest of all, the furthest of those with the fewest clusters, and
#'   the furthest of those with the most.
#'
#' @inheritParams clusterLabels
#' @param labels The partition to use: a vector or factor with each item's cluster, or the name of a
#'   fit's annotation column. `NULL` takes that of [clusterLabels()]. An item with `NA` is in no
#'   cluster.
#' @param level Number from 0 to 1, the posterior probability of the credible ball.
#' @return List of class `ClusterSummary`:
#' * `labels`, `confidence`: a factor and a numeric vector, named by item.
#' * `clusters`: data frame with the columns `cluster`, `size`, `distinct`, `stability`,
#'   `cohesion` and `membership`. [as.data.frame()] and `knitr::kable()` give this table. A matrix
#'   of draws has no data to test for density minima, so `distinct` is then `NA`.
#' * `annotation`: data frame that says which `annotation` columns go with the clusters. `explained`
#'   is the fraction of a column's variation that lies between clusters, beyond what chance would
#'   give: 1 if each cluster has a single value, and 0 if the column is unrelated to them. Numbers
#'   count by their ranks. It is `NULL` if the data came with no annotation.
#' * `profiles`: matrix of features by clusters, the mean of the observed values less any batch
#'   effect. If the fit has `groups`, its rows are the conditions, and each item's mean is
#'   subtracted. It is `NULL` for a matrix of draws.
#' * `loss`, `expected.loss`: the loss's name, and its mean over the draws. The variation of
#'   information is in bits, and Binder's loss is the fraction of pairs on which partitions
#'   disagree. Items in no cluster count as one more cluster here, and in the ball.
#' * `ball`: list with `level`, `radius`, and the factors `furthest`, `coarsest` and `finest`.
#' @seealso [as.data.frame()][as.data.frame.DPMixtureFit] gives a table of the items.
#' @examples
#' set.seed(1)
#' fit <- fitDPMixture(iris[1:4], chains = 2, sweeps = 500)
#' result <- clusterSummary(fit)
#' result
#' result$profiles
#' table(result$labels, result$ball$finest)
#'
#' # Any other partition can be measured too.
#' clusterSummary(fit, labels = iris$Species)$clusters
#' @export
clusterSummary <- function(x, labels = NULL, loss = c("vi", "binder"), level = 0.95,
                           num.threads = getOption("vstmix.threads", 2)) {
  loss <- checkChoice(loss, lossNames)
  level <- checkNumber(level, 0, 1)
  settings <- runtimeSettings(num.threads)
  fit <- if (inherits(x, "DPMixtureFit")) openMixtureFit(x)
  draws <- readDraws(fit %||% x, settings)
  labels <- itemClasses(labels, fit, draws, loss, settings)
  agreement <- measureAgreement(draws, labels, loss, settings)
  clusters <- data.frame(
    cluster = factor(levels(labels), levels(labels)), size = tabulate(labels),
    distinct = if (is.null(fit)) NA else distinctClusters(fit, draws, labels, settings),
    stability = agreement$stability,
    cohesion = replace(agreement$cohesion, is.nan(agreement$cohesion), NA),
    membership = as.vector(tapply(agreement$membership, labels, mean))
  )
  profiles <- if (!is.null(fit)) {
    computeClusterMoments(readFeatures(fit, settings, selected.only = TRUE), labels, settings)
  }
  structure(list(
    labels = labels, confidence = stats::setNames(agreement$confidence, draws$names),
    clusters = clusters, annotation = if (!is.null(fit)) matchAnnotation(fit, labels),
    profiles = profiles$mean, loss = loss, expected.loss = mean(agreement$distance),
    ball = credibleBall(draws, agreement, level)
  ), class = "ClusterSummary")
}

#' The radius and the bounds of the credible ball
#' @param draws List from `readDraws()`.
#' @param agreement List from `measureAgreement()`.
#' @param level Number, its probability.
#' @noRd
credibleBall <- function(draws, agreement, level) {
  distance <- agreement$distance
  radius <- stats::quantile(distance, level, type = 1, names = FALSE)
  inside <- which(distance <= radius * (1 + 1e-10))
  furthest <- function(among) {
    stats::setNames(numberBySize(draws$labels[among[which.max(distance[among])], ]), draws$names)
  }
  clusters <- agreement$clusters[inside]
  list(
    level = level, radius = radius, furthest = furthest(inside),
    coarsest = furthest(inside[clusters == min(clusters)]),
    finest = furthest(inside[clusters == max(clusters)])
  )
}
