lossNames <- c("modularity", "vi", "binder")
defaultLoss <- lossNames[1]

# Every table and plot of a fit needs its labels, and the search is most of their time. The last
# result is kept here under a hash of all that it depends on, so that fits stay plain data.
lastSearch <- new.env()

#' One clustering that sums up the posterior
#'
#' Gives each item a cluster. By default the clusters are the communities of a graph in which each
#' pair of items is linked by its co-clustering probability p. Parts of a community are split if the
#' mean p between them is under 0.18, and communities are joined if p between them is over 0.55
#' times that within them. So groups that the draws keep apart get labels of their own, and noise is
#' not cut up. An outlier that the draws leave alone stays alone.
#'
#' With `loss = "vi"` or `"binder"`, the result is the clustering that differs least from the draws
#' on average. These losses suit a concentrated posterior. Where it is diffuse, as for co-expressed
#' genes, the first tends to one large cluster and the second to many tiny ones.
#'
#' @section A chosen number of clusters:
#' Classes may be nested, and a gradient has no natural number of pieces, so you may want a number
#' of your own. With `k`, the tree of [as.hclust()][as.hclust.DPMixtureFit] is cut until
#' it has `k` sizeable branches, and each smaller branch joins the most similar one. A few outlying
#' items therefore do not use up a cluster, as they would with [cutree()].
#'
#' A branch is sizeable if it has at least half as many items as `k` equal clusters would have. A
#' smaller one counts too if it is as large as the `k`-th of the default clusters, or as large as a
#' distinct one, so a rare class that stands apart is kept. If `k` is the default number of
#' clusters, the result is the default one. `plot(fit, "resolutions")` helps to choose `k`.
#'
#' @section The search:
#' The search cannot prove that it has found the best clustering. Its time grows in proportion to
#' the number of items. It uses no random numbers from R, so the same draws give the same clusters,
#' in any order of items and on any number of threads. The last result is remembered, so further
#' tables and plots of a fit do not repeat it. A draw may have up to 2,000 clusters.
#' `vignette("methods-mixture", "vstmix")` has the details.
#'
#' @inheritParams coClustering
#' @param loss String, the rule for the labels. `"modularity"` finds communities. `"vi"` minimizes
#'   the variation of information, and then dissolves small clusters that the draws do not hold
#'   together. `"binder"` minimizes the number of pairs that are wrongly together or apart, and
#'   leaves an item alone if it is not consistently co-clustered with any other.
#' @param k Integer, the number of clusters to make, or `NULL` to let the draws decide.
#' @param min.size Integer. The items of smaller clusters get `NA`. With `k`, there are `k`
#'   clusters of at least this size, and the items of smaller branches get `NA`.
#' @return Factor named by item. Its levels are numbered from the largest cluster down.
#' @seealso [clusterSummary()] says how certain the clusters are.
#' @examples
#' draws <- rbind(c(a = 1, b = 1, c = 2, d = 2), c(1, 1, 1, 2), c(3, 3, 1, 1), c(1, 2, 3, 3))
#' clusterLabels(draws)
#'
#' set.seed(1)
#' fit <- fitDPMixture(iris[1:4])
#' table(clusterLabels(fit, k = 2), iris$Species)
#' @export
clusterLabels <- function(x, loss = c("modularity", "vi", "binder"),
                          num.threads = getOption("vstmix.threads", 2), k = NULL, min.size = 1) {
  loss <- checkChoice(loss, lossNames)
  settings <- runtimeSettings(num.threads)
  min.size <- checkCount(min.size)
  fit <- if (inherits(x, "DPMixtureFit")) openMixtureFit(x)
  draws <- readDraws(fit %||% x, settings)
  max.k <- if (is.null(fit)) draws$items else length(getDistinctItems(fit))
  if (!is.null(k)) k <- checkCount(k, max = max.k)
  labels <- estimateLabels(draws, loss, settings)
  if (is.null(k) || draws$items == 1) {
    return(withoutSmall(labels, min.size))
  }
  treeCutter(defaultTree(fit, draws, settings), fit, draws, labels, settings)(k, min.size)
}

#' The point estimate of the partition
#' @param draws List from `readDraws()`.
#' @param loss String, one of `lossNames`.
#' @param settings List from `runtimeSettings()`.
#' @param absorb Logical: whether to dissolve small clusters that the draws do not hold together.
#' @return Factor named by item.
#' @noRd
estimateLabels <- function(draws, loss, settings, absorb = loss == "vi") {
  key <- rlang::hash(list(draws$labels, loss, absorb, settings))
  if (!identical(lastSearch$key, key)) {
    labels <- withinLimits(
      cpp_estimate_partition(draws, match(loss, lossNames) - 2L, absorb, settings)
    )
    list2env(list(key = key, labels = labels), lastSearch)
  }
  labels <- lastSearch$labels
  levels <- as.character(seq_len(max(labels)))
  structure(labels, names = draws$names, levels = levels, class = "factor")
}

#' The classes that the user gave, or else the fit's default clusters
#' @param labels As in `clusterSummary()`.
#' @param fit A `DPMixtureFit` or `NULL`.
#' @param name String, the argument's name.
#' @inheritParams estimateLabels
#' @return Factor named by item, with no unused level.
#' @noRd
itemClasses <- function(labels, fit, draws, loss, settings, name = "labels") {
  if (is.null(labels)) {
    return(estimateLabels(draws, loss, settings))
  }
  classes <- resolveAnnotation(labels, getAnnotation(fit), draws$names, draws$items, name, 1)
  if (all(is.na(classes))) raiseError("{.arg {name}} is missing for every item.")
  stats::setNames(classes, draws$names)
}

# Items in no cluster take the number after the last.
clusterCodes <- function(labels) replace(as.integer(labels), is.na(labels), nlevels(labels) + 1L)

#' Per item, cluster and draw: how well the draws agree with a partition
#' @param labels Factor with no unused level. Items with `NA` count as one more cluster.
#' @inheritParams estimateLabels
#' @return List of the numeric vectors `confidence`, `membership`, `stability`, `cohesion`,
#'   `distance` (in Binder's loss if that is `loss`, and otherwise in bits), `clusters` and `alone`.
#' @noRd
measureAgreement <- function(draws, labels, loss, settings) {
  agreement <- withinLimits(cpp_agreement(
    draws, clusterCodes(labels), nlevels(labels), as.integer(loss == "binder"), settings
  ))
  for (name in c("confidence", "membership")) agreement[[name]][is.na(labels)] <- NA
  for (name in c("stability", "cohesion")) length(agreement[[name]]) <- nlevels(labels)
  agreement
}
