# Well-separated classes as cannot-link constraints; see `src/embedding/separation.h`.

# An item whose measurement error has more than this fraction of the total variance could lie in
# any set, so it is unconstrained.
maxCertainVariance <- 0.01
# Many small classes can leave no component of noise to compare with, and so hide the signal rank.
# Up to this many items, all components are therefore searched as well.
maxUnrankedItems <- 5000

#' The well-separated sets of items
#' @param embeddings List of results of `fitEmbedding()`.
#' @param conditions Factor or `NULL`, from `buildDesign()`.
#' @inheritParams fitEmbedding
#' @return `NULL` if there are none. Otherwise a list with the `embedding` and `dims` that give the
#'   most sets, the items that are their `anchors`, the `anchor.sets`, and the `sets` of all items.
#' @noRd
findSeparation <- function(preprocessed, embeddings, conditions, runtime) {
  uncertain <- findUncertainItems(preprocessed, embeddings[[1]], conditions, runtime)
  separations <- lapply(seq_along(embeddings), function(e) {
    embedding <- embeddings[[e]]
    candidates <- setdiff(embedding$duplicates, uncertain)
    rank <- embedding$signal.rank
    all.dims <- if (rank == 0 || length(candidates) <= maxUnrankedItems) ncol(embedding$scores)
    lapply(setdiff(c(rank, all.dims), 0), function(dims) {
      separation <- cpp_separate_sets(embedding$scores, dims, candidates, runtime)
      if (!is.null(separation)) c(separation, list(embedding = e, dims = dims))
    })
  })
  separations <- Filter(Negate(is.null), unlist(separations, recursive = FALSE))
  if (length(separations) == 0) {
    return(NULL)
  }
  best <- separations[[which.max(vapply(separations, function(x) max(x$anchor.sets), 0))]]
  best$sets[uncertain] <- -abs(best$sets[uncertain])
  best
}

#' The items whose position is too uncertain to constrain
#' @param embedding List from `fitEmbedding()`.
#' @inheritParams findSeparation
#' @return Integer vector.
#' @noRd
findUncertainItems <- function(preprocessed, embedding, conditions, runtime) {
  errors <- computeMeasurementErrors(
    preprocessed$items, embedding, embedding$scores, conditions, runtime,
    distinct.items = unique(embedding$duplicates)
  )
  terms <- errors$terms
  variance <- colSums(errors$directions^2)[terms[, "direction"]] / terms[, "precision"]
  unique(terms[variance > maxCertainVariance * sum(embedding$variance), "item"])
}

#' Embeddings whose signal rank is at least what their separated sets span
#' @param separation List from `findSeparation()`, or `NULL`.
#' @inheritParams findSeparation
#' @noRd
updateSignalRank <- function(embeddings, separation) {
  if (!is.null(separation)) {
    e <- separation$embedding
    spanned <- min(separation$dims, max(separation$anchor.sets) - 1L)
    embeddings[[e]]$signal.rank <- max(embeddings[[e]]$signal.rank, spanned)
  }
  embeddings
}

#' Move the membership of new items to the clusters of their own separated set
#' @param memberships Double matrix, new items by clusters and then one for a new cluster.
#' @param scores List with a matrix of the new items for each embedding.
#' @param fit A `DPMixtureFit`.
#' @param labels Factor with an element for each fitted item.
#' @param runtime List from `runtimeSettings()`.
#' @noRd
constrainMemberships <- function(memberships, scores, fit, labels, runtime) {
  separation <- getPlan(fit)$separation
  if (is.null(separation)) {
    return(memberships)
  }
  dims <- seq_len(separation$dims)
  fitted.scores <- getEmbeddings(fit)[[separation$embedding]]$scores
  anchors <- fitted.scores[separation$anchors, dims, drop = FALSE]
  points <- scores[[separation$embedding]][, dims, drop = FALSE]
  sets <- cpp_assign_sets(points, anchors, separation$anchor.sets, runtime)
  fitted.sets <- factor(abs(separation$sets), seq_len(max(separation$anchor.sets)))
  is.allowed <- table(fitted.sets, labels) > 0
  clusters <- seq_len(nlevels(labels))
  joined <- memberships[, clusters, drop = FALSE]
  allowed <- joined * (is.allowed[abs(sets), , drop = FALSE] | sets < 0)
  allowed.totals <- pmax(rowSums(allowed), .Machine$double.xmin)
  memberships[, clusters] <- allowed * rowSums(joined) / allowed.totals
  lost <- rowSums(allowed) == 0
  memberships[lost, -clusters] <- rowSums(joined)[lost] + memberships[lost, -clusters]
  memberships
}
