# Out-of-distribution detection for new items; see `src/embedding/novelty.h`.

# About this many fitted items serve as the reference, with at least so many from each cluster.
referenceItems <- 500
minReferenceItems <- 5

#' Fitted items to compare new ones with, in order of cluster and with every cluster present
#' @param fit A `DPMixtureFit`.
#' @param labels Factor with an element for each fitted item.
#' @return Integer vector.
#' @noRd
chooseReferenceItems <- function(fit, labels) {
  items <- getDistinctItems(fit)
  items <- items[order(getEmbeddings(fit)[[1]]$scores[items, 1])]
  unlist(use.names = FALSE, lapply(split(items, labels[items], drop = TRUE), function(members) {
    count <- round(referenceItems * length(members) / length(items))
    members[evenlySpaced(length(members), max(minReferenceItems, count))]
  }))
}

#' How well the residuals of new items suit each cluster
#' @param items List from `applyPreprocessor()`, the new items.
#' @param settings List from `runtimeSettings()`.
#' @inheritParams chooseReferenceItems
#' @return Double matrix of new items by clusters: the in-distribution likelihood ratio, at most 1.
#' @noRd
computeInDistributionRatios <- function(fit, items, labels, settings) {
  preprocessor <- getPreprocessor(fit)
  dims <- max(vapply(getViews(fit), `[[`, 0L, "dims"))
  indices <- chooseReferenceItems(fit, labels)
  if (length(preprocessor$selected) <= max(dims, fewFeatures) || length(indices) < 4) {
    return(matrix(1, length(items$moments$count), nlevels(labels)))
  }
  reference <- preprocessFittedItems(preprocessor, getAssay(fit), settings, indices)
  on.exit(cpp_release_items(reference))
  cpp_compute_in_distribution_ratios(reference, items, settings, options = list(
    component.count = dims, standardize = getEmbeddings(fit)[[1]]$standardize,
    clusters = labels[indices], cluster.count = nlevels(labels)
  ))
}
