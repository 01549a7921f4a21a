#' The features of a fit as tables and plots show them
#'
#' They are free of any batch effect, and keep their outliers and missing values. If the fit has
#' `groups`, they are each item's mean in each condition, less the mean of those.
#' @param fit A `DPMixtureFit`.
#' @param settings List from `runtimeSettings()`.
#' @param selected.only Logical: whether to leave out the features that were not modelled. Otherwise
#'   those come last.
#' @return List with `items` (from `applyPreprocessor()`), `rows` (the features' order in those),
#'   their `names` (`NULL` if they have none), and the `limit` of detection, which may be infinite.
#' @noRd
readFeatures <- function(fit, settings, selected.only = FALSE) {
  assay <- getAssay(fit)
  preprocessor <- getPreprocessor(fit)
  limit <- preprocessor$imputation$limit %||% Inf
  conditions <- buildDesign(assay, preprocessor$selected)$conditions
  if (!is.null(conditions)) {
    items <- preprocessFittedItems(preprocessor, assay, settings)
    values <- cpp_read_values(items, seq_along(conditions), seq_along(assay$names))
    means <- rowsum(values, conditions) / tabulate(conditions)
    centred <- means - rep(colMeans(means), each = nrow(means))
    items <- applyPreprocessor(list(), list(by = "columns"), centred, NULL, settings)
    return(list(items = items, rows = seq_len(nrow(means)), names = rownames(means), limit = limit))
  }
  margin <- getFeatureMargin(assay$by)
  shown <- preprocessor$selected
  # Batches of features are defined on the selected ones alone, and the others have no value.
  if (!selected.only && (is.null(assay$batch) || isItemBatch(assay))) {
    shown <- union(shown, seq_len(dim(assay$data)[margin]))
  }
  correction <- list(selected = sort(shown), correction = preprocessor$correction)
  list(
    items = preprocessFittedItems(correction, assay, settings),
    rows = match(shown, correction$selected), limit = limit,
    names = dimnames(assay$data)[[margin]][shown] %||% if (!selected.only) as.character(shown)
  )
}

#' A dense matrix of some features by some items
#' @param features List from `readFeatures()`.
#' @param positions,items Integer vectors.
#' @noRd
readFeatureValues <- function(features, positions, items) {
  cpp_read_values(features$items, features$rows[positions], items)
}

#' Each feature's moments in each group of items
#' @param weights Double matrix, items by groups.
#' @inheritParams readFeatureValues
#' @inheritParams readFeatures
#' @return List of matrices of features by groups: `weight` (of the observed values), `mean` (`NA`
#'   where that is zero) and `squares` (about the mean).
#' @noRd
computeGroupMoments <- function(features, weights, settings) {
  moments <- cpp_compute_group_moments(features$items, weights, settings)
  moments$mean[moments$weight == 0] <- NA
  lapply(moments, function(moment) moment[features$rows, , drop = FALSE])
}

#' Each feature's mean and variance within each cluster
#' @param labels Factor with an element for each item.
#' @inheritParams computeGroupMoments
#' @return List of the matrices `count`, `mean` and `variance`, features by clusters.
#' @noRd
computeClusterMoments <- function(features, labels, settings) {
  weights <- indicators(labels)
  moments <- computeGroupMoments(features, replace(weights, is.na(weights), 0), settings)
  dimnames(moments$mean) <- list(features$names, levels(labels))
  variance <- moments$squares / pmax(moments$weight - 1, 1)
  list(count = moments$weight, mean = moments$mean, variance = variance)
}
