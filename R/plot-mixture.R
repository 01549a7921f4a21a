#' Plots of a mixture fit
#'
#' Each is a ggplot object that can be restyled, in colours that stay distinct in colour blindness.
#'
#' @section Types:
#' * `"coclustering"` shows the probabilities of [coClustering()] in the order of the tree. Above
#'   them are the tree, and a row of marks for each cluster. With `labels`, each class gets a
#'   row, and the clusters share one in shades of grey.
#' * `"heatmap"` shows each cluster's best [markers][clusterMarkers], with the items split by
#'   cluster. Each marker is scaled to its mean and standard deviation, and a missing value is grey.
#'   Above them are the items' confidence, and a track for each annotation in `labels`. Classes get
#'   a row of marks each. Dates, and numbers other than a few distinct integers, get bars. If the
#'   fit has `groups`, the rows are its conditions.
#' * `"resolutions"` helps to choose `k` for [clusterLabels()]. Each row is one `k`, and each block
#'   a cluster. Look for the lowest row in which the blocks are dark and distinct.
#' * `"components"` shows the items on two principal components, faded by their confidence. They are
#'   coloured by cluster, or by `labels` with each cluster's name at its centre.
#' * `"profiles"` shows each cluster's mean in the original features, over faint lines for up to 50
#'   of its items. With `labels`, it shows those classes. The rows of the data are centred first, so
#'   that abundance does not hide shape. If the fit has `groups`, the axis has the conditions, which
#'   are positioned by value if they are numbers. Of more than 100 features, about 50 that best mark
#'   the clusters are shown as a heatmap.
#' * `"traces"` shows how each chain moved. Chains of one posterior that have mixed overlap and
#'   show no trend. The members of an ensemble are short, and differ.
#' * `"clusters"` shows the posterior of the number of clusters, with a point for each chain. It
#'   counts the model's components, of which one real class may need several.
#'
#' The 21 largest clusters or classes are shown, or 12 in profiles. Of the default clusters, those
#' with under 0.5% of the items are left out. Up to 80 items are named, and in heatmaps about 600
#' evenly spaced items stand for any more. An asterisk marks a cluster that is not distinct. If you
#' give `clusters`, an item's membership replaces its confidence. [clusterSummary()]
#' defines all three terms.
#'
#' @param x A fit from [fitDPMixture()].
#' @param type String, the plot.
#' @param labels Known classes of the items: a vector or factor, or the name of an annotation
#'   column. `"heatmap"` also takes several such names, or a data frame of up to 12 columns.
#' @param tree The tree that orders the items: an `hclust` of the same items, or `NULL` for that of
#'   [as.hclust()][as.hclust.DPMixtureFit].
#' @param components Two integers, the components to draw.
#' @param num.threads Integer, the maximum number of threads.
#' @param clusters The clusters to show, such as the result of `clusterLabels(x, k = 4)`: a vector
#'   or factor, or the name of an annotation column. `NULL` takes the default of [clusterLabels()].
#' @param markers Integer, the number of markers to show for each cluster, or `NULL` for about 30 in
#'   all.
#' @param ... Not used.
#' @return A ggplot object.
#' @seealso [plotHarmony()] and [plotDisparity()] draw a tree's scores.
#' @examples
#' set.seed(1)
#' fit <- fitDPMixture(iris[1:4], chains = 2, sweeps = 500)
#' plot(fit, labels = iris$Species)
#' plot(fit, "heatmap", labels = iris["Species"])
#' plot(fit, "resolutions")
#' plot(fit, "components", clusters = clusterLabels(fit, k = 2))
#' plot(fit, "profiles")
#' plot(fit, "traces")
#' @export
plot.DPMixtureFit <- function(x,
                              type = c(
                                "coclustering", "heatmap", "resolutions", "components", "profiles",
                                "traces", "clusters"
                              ),
                              labels = NULL, tree = NULL, components = c(1, 2),
                              num.threads = getOption("vstmix.threads", 2), clusters = NULL,
                              markers = NULL, ...) {
  rlang::check_dots_empty()
  type <- checkChoice(type, eval(formals(plot.DPMixtureFit)$type))
  settings <- runtimeSettings(num.threads)
  if (!is.null(markers)) markers <- checkCount(markers)
  if (type %in% c("traces", "clusters")) {
    draw <- if (type == "traces") plotTraces else plotClusterCounts
    return(draw(mixtureTraces(x)))
  }
  fit <- openMixtureFit(x)
  draws <- readDraws(fit, settings)
  if (type == "resolutions") {
    return(plotResolutions(fit, draws, settings))
  }
  max.clusters <- if (type == "profiles") maxProfiles else maxClasses
  classes <- if (!is.null(labels) && type != "heatmap") {
    largestClasses(itemClasses(labels, fit, draws, defaultLoss, settings), max.clusters)
  }
  shown <- shownClusters(clusters, fit, draws, max.clusters, settings)
  nodes <- function() layOutItems(tree %||% defaultTree(fit, draws, settings), draws)
  switch(type,
    coclustering = plotCoClustering(draws, nodes(), shown$classes, classes, settings),
    heatmap = plotHeatmap(fit, shown, readTracks(labels, fit), nodes()$items, markers, settings),
    components = plotComponents(getEmbeddings(fit)[[1]], components, shown, classes, settings),
    profiles = plotProfiles(fit, classes %||% shown$classes, settings)
  )
}

notDistinctNote <- "* Not distinct: no density minimum separates it from a neighbour."
# Outliers are singleton clusters, and would crowd out the rest.
minShownFraction <- 0.005

#' The clusters of a plot
#' @param clusters As in `plot.DPMixtureFit()`.
#' @param fit A `DPMixtureFit`.
#' @param draws List from `readDraws()`.
#' @param max.clusters Integer, the maximum number of clusters to show.
#' @param settings List from `runtimeSettings()`.
#' @return List with `labels` (of all clusters), `classes` (from `largestClasses()`, with levels
#'   such as "Cluster 2*"), the `short` versions of those levels, `default` (logical) and `draws`.
#' @noRd
shownClusters <- function(clusters, fit, draws, max.clusters, settings) {
  labels <- itemClasses(clusters, fit, draws, defaultLoss, settings, "clusters")
  if (is.null(clusters)) {
    large.count <- sum(tabulate(labels) >= minShownFraction * draws$items)
    max.clusters <- max(1, min(max.clusters, large.count))
  }
  classes <- largestClasses(labels, max.clusters)
  pieces <- nlevels(labels) > 1 & !distinctClusters(fit, draws, labels, settings)
  pieces <- pieces[match(levels(classes), levels(labels))]
  numbered <- all(grepl("^[0-9]+$", levels(classes)))
  short <- paste0(shorten(levels(classes), 20), ifelse(pieces, "*", ""))
  levels(classes) <- paste0(if (numbered) "Cluster ", short)
  note <- if (any(pieces)) notDistinctNote
  attr(classes, "caption") <- joinCaptions(attr(classes, "caption"), note)
  list(
    labels = labels, classes = classes, short = short, default = is.null(clusters), draws = draws
  )
}

#' How sure each item's cluster is
#' @param shown List from `shownClusters()`.
#' @inheritParams shownClusters
#' @return List with a `title` and the `values`.
#' @noRd
clusterCertainty <- function(shown, settings) {
  title <- if (shown$default) "Confidence" else "Membership"
  agreement <- measureAgreement(shown$draws, shown$labels, "vi", settings)
  list(title = title, values = pmin(agreement[[tolower(title)]], 1))
}

#' Where a tree's nodes stand, and the items among them
#' @param tree Any kind of tree.
#' @inheritParams shownClusters
#' @return List from `layOutNodes()`, with the position of each of the `items`.
#' @noRd
layOutItems <- function(tree, draws) {
  tree <- drawableTree(tree, "tree")
  items <- list(leaves = draws$items, labels = draws$names, name = "x")
  leaf <- matchLeaves(items, readTree(tree, "tree"))
  if (anyNA(unlist(leaf))) raiseError("The leaves of {.arg tree} are not the items of the fit.")
  nodes <- layOutNodes(tree)
  c(nodes, list(items = nodes$position[leaf[[1]]]))
}
