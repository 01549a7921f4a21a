# Which views the default ensemble averages over. Every rule is continuous in the numbers of items
# and features, up to rounding.

# Members sample this many items. More would tile each class with more components, and cost more.
defaultSubsampleSize <- 1000

# Views with a full covariance take these components for up to `baseItems` items, and more with the
# fourth root of the items.
baseComponents <- c(5, 7, 10)
baseItems <- 64
# Views with a shared or diagonal covariance afford twice the middle number of components. Small
# data gain nothing from them, so they enter one after the other between these numbers of items.
wideCovariances <- c("shared", "diagonal")
wideItemRange <- c(100, 200)
# Few features have little shape, so standardized views enter one by one over this range of them.
shapeFeatureRange <- c(10, 30)
# A covariance needs this many items for each dimension, unless the signal is seen to end.
itemsPerDimension <- 3

#' The position of a number in a range, from 0 at or below its start to 1 at or above its end
#' @param x Number.
#' @param range Numeric vector of length 2.
#' @noRd
interpolateRange <- function(x, range) min(max((x - range[1]) / diff(range), 0), 1)

#' The number of components that may hold clusters, although their variance is that of noise
#'
#' Few features may be in unlike units or scaled to one variance, which hides their signal from the
#' signal rank. This covers every component of 10 features, and none of over 100.
#' @param feature.count Integer.
#' @noRd
countUnresolvedComponents <- function(feature.count) 100 %/% feature.count

#' The maximum number of components that a default view takes
#'
#' A component of noise costs each cluster as much as one of signal, so unresolved components are
#' added to a signal only at one for every ten items.
#' @param embedding List from `fitEmbedding()`.
#' @param item.count,feature.count Integers: the items of a member, and the features.
#' @noRd
computeMaxDimensions <- function(embedding, item.count, feature.count) {
  rank <- embedding$signal.rank
  # Standardizing assumes that the features are in one unit.
  unresolved <- countUnresolvedComponents(feature.count)
  if (embedding$standardize && unresolved < feature.count) unresolved <- 0
  requested <- if (rank == 0) unresolved else max(rank, min(unresolved, item.count %/% 10 - 2))
  is.open.ended <- requested > rank || rank >= item.count %/% 2
  item.limit <- if (is.open.ended) item.count %/% itemsPerDimension
  max(1, min(ncol(embedding$scores), requested, item.limit))
}

#' The default views of one embedding
#' @param covariance String, as in `fitDPMixture()`.
#' @inheritParams computeMaxDimensions
#' @return Data frame with `dims` and `covariance`, whose rows may repeat.
#' @noRd
listDefaultViews <- function(embedding, item.count, feature.count, covariance) {
  max.dims <- computeMaxDimensions(embedding, item.count, feature.count)
  dims <- round(baseComponents * max(1, item.count / baseItems)^(1 / 4))
  views <- data.frame(
    dims = pmin(dims, max.dims), covariance = if (covariance == "auto") "full" else covariance
  )
  wide.dims <- min(2 * dims[2], max.dims)
  if (covariance != "auto" || wide.dims <= max(dims)) {
    return(views)
  }
  count <- round(length(wideCovariances) * interpolateRange(item.count, wideItemRange))
  rbind(views, data.frame(dims = wide.dims, covariance = wideCovariances)[seq_len(count), ])
}

#' The views of the default ensemble
#' @param embeddings List of results of `fitEmbedding()`.
#' @param shape.weight Number from 0 to 1, the weight of standardized profiles beside raw ones.
#' @inheritParams listDefaultViews
#' @return Data frame with `embedding`, `dims`, `covariance` and `weight`: the view's members in
#'   each round of the ensemble.
#' @noRd
chooseDefaultViews <- function(embeddings, item.count, feature.count, covariance, shape.weight) {
  hasSignal <- function(embedding) {
    embedding$signal.rank > 0 || countUnresolvedComponents(feature.count) >= feature.count
  }
  used <- which(vapply(embeddings, hasSignal, NA))
  if (length(used) == 0) used <- 1L
  views <- do.call(rbind, lapply(used, function(e) {
    views <- listDefaultViews(embeddings[[e]], item.count, feature.count, covariance)
    weight <- if (e == used[1]) 1 else shape.weight
    cbind(embedding = e, views)[seq_len(round(weight * nrow(views))), ]
  }))
  keys <- do.call(paste, views)
  counts <- tabulate(match(keys, unique(keys)))
  divisor <- max(Filter(function(k) all(counts %% k == 0), seq_len(min(counts))))
  cbind(views[!duplicated(keys), ], weight = counts %/% divisor)
}
