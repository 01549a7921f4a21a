# The embedding stage; see `src/embedding/embedding.h`.

# Up to this many features are few: they may be in unlike units, and their variances then say little
# about which components hold signal.
fewFeatures <- 10
# Enough for the tree's geometry, and to tell many small classes apart.
embeddedComponents <- 30

#' The items' coordinates on their principal components
#'
#' Gives the positions that the mixture was fitted to, after winsorizing, feature selection, batch
#' correction and imputation. Use them for UMAP or t-SNE, or store them in a `SingleCellExperiment`
#' with `reducedDim(sce, "vstmix") <- getEmbedding(fit)`.
#'
#' If the fit averages over raw and standardized profiles, these are the components of the raw ones.
#' A fit with `n.pcs = NULL` has no components, and gives its features.
#'
#' @param fit A fit from [fitDPMixture()].
#' @param n.pcs Integer, the number of leading components. `NULL` takes those that hold signal or
#'   were modelled, and at least two where the data span two.
#' @return Numeric matrix with a named row for each item and a column for each component.
#' @examples
#' set.seed(1)
#' fit <- fitDPMixture(iris[1:4], sweeps = 200)
#' plot(getEmbedding(fit, 2), col = clusterLabels(fit))
#' @export
getEmbedding <- function(fit, n.pcs = NULL) {
  fit <- openMixtureFit(fit)
  embedding <- getEmbeddings(fit)[[1]]
  available <- ncol(embedding$scores)
  modelled <- vapply(getViews(fit), `[[`, 0L, "dims")
  n.pcs <- n.pcs %||% min(available, max(2, embedding$signal.rank, modelled))
  embedding$scores[, seq_len(checkCount(n.pcs, max = available)), drop = FALSE]
}

#' Embed preprocessed items
#' @param preprocessed List from `fitPreprocessor()`.
#' @param assay List from `readAssay()`.
#' @param max.components Integer, or 0 for the features as they are. Data with very many classes get
#'   four times as many.
#' @param standardize Logical: whether to centre and scale each item's profile.
#' @param runtime List from `runtimeSettings()`.
#' @param ... Further options, such as the solver's `max.steps`.
#' @return List with `scores` (items by components; fewer than `max.components` if the data span
#'   fewer), `variance` (of each column of `scores`), `total.variance`, `standardize` and
#'   `duplicates` (for each item, the first that is identical to it). With components, it also has
#'   `center` (per feature), `rotation` (features by components), `signal.rank` and each item's
#'   `noise.variance`. With `groups`, it has the `replicate.variance` of the median item.
#' @noRd
fitEmbedding <- function(preprocessed, assay, max.components, standardize, runtime, ...) {
  selected <- preprocessed$preprocessor$selected
  if (standardize && length(selected) < 3) {
    raiseError(
      "Standardizing leaves no shape to cluster on with only {length(selected)} feature{?s}.",
      i = "Use {.code standardize = FALSE}, or check {.arg by}."
    )
  }
  options <- c(
    list(max.components = max.components, standardize = standardize, ...),
    buildDesign(assay, selected)
  )
  embedding <- cpp_fit_embedding(preprocessed$items, options, runtime)
  if (!embedding$converged) {
    raiseWarning(
      "The eigenvalue solver did not converge, so the principal components are approximate.",
      i = "Keep fewer features with {.arg n.features}, or fewer components with {.arg n.pcs}."
    )
  }
  feature.names <- marginNames(assay$data, getFeatureMargin(assay$by))[selected]
  validateItemWeights(embedding$weights, preprocessed$items, assay$names, feature.names)
  dimnames(embedding$scores) <- list(assay$names, if (max.components > 0) {
    sprintf("PC%d", seq_len(ncol(embedding$scores)))
  } else if (is.character(feature.names)) {
    feature.names
  })
  embedding[c("converged", "weights")] <- NULL
  embedding
}

#' The largest signal rank among a fit's embeddings, or `NULL` if none has one
#' @param fit A `DPMixtureFit`.
#' @noRd
getSignalRank <- function(fit) {
  ranks <- unlist(lapply(getEmbeddings(fit), `[[`, "signal.rank"))
  if (length(ranks)) max(ranks)
}

hasComponents <- function(embedding) !is.null(embedding$rotation)

#' The scores of any preprocessed items in a fitted embedding
#' @param embedding List from `fitEmbedding()`.
#' @param items List from `applyPreprocessor()`.
#' @inheritParams fitEmbedding
#' @return Double matrix, items by components.
#' @noRd
projectItems <- function(embedding, items, runtime) cpp_project_items(items, embedding, runtime)

# Below this weight, a covariance of the item and the others would lose all its digits.
minItemWeight <- 1e-11

#' Stop if some items are too distant from the rest for double precision
#' @param weights Double vector or `NULL`, the items' weights in the PCA.
#' @param item.names,feature.names Vectors of names or indices.
#' @inheritParams projectItems
#' @noRd
validateItemWeights <- function(weights, items, item.names, feature.names) {
  distant <- which(weights > 0 & weights < minItemWeight)
  if (length(distant) == 0) {
    return(invisible())
  }
  item <- distant[which.min(weights[distant])]
  values <- cpp_read_values(items, seq_along(feature.names), c(item, which.max(weights)))
  feature <- which.max(abs(values[, 1] - values[, 2]))
  # Where most items are nearly the same, ordinary ones are distant too.
  if (abs(values[feature, 1]) > 100 * max(abs(values[, 2]), 1)) {
    raiseError(
      "{length(distant)} item{?s} of {.arg x} lie{?s/} over 300,000 times as far out as the others.
       One is {.val {item.names[item]}}, which has {.val {values[feature, 1]}} for feature
       {.val {feature.names[feature]}}.",
      i = "If that number stands for a missing value, replace it by {.code NA}."
    )
  }
}
