# Missing, censored and rounded values leave an item's position uncertain. The sampler is told in
# which directions and by how much; see `src/support/error_term.h`.

errorTermNames <- c(
  "item", "direction", "precision", "weighted.mean", "half.width", "limit", "logistic.scale"
)

#' The measurement errors of some items in one view
#' @param items List from `fitPreprocessor()` or `applyPreprocessor()`.
#' @param embedding List from `fitEmbedding()`, for these or other items.
#' @param points Double matrix of these items by the view's dimensions.
#' @param conditions Factor or `NULL`, from `buildDesign()`.
#' @param runtime List from `runtimeSettings()`.
#' @param rounding.steps Double vector with an element for each feature, or `NULL` to estimate them.
#' @param distinct.items Integer vector: the items whose ties count in that estimate.
#' @return List with `terms` (a matrix with the columns `errorTermNames`, in order of item), the
#'   matrix of `directions` that they index, and `rounding.steps`.
#' @noRd
computeMeasurementErrors <- function(items, embedding, points, conditions, runtime,
                                     rounding.steps = NULL, distinct.items = NULL) {
  dims <- seq_len(ncol(points))
  axes <- if (hasComponents(embedding)) t(embedding$rotation[, dims]) else diag(length(dims))
  errors <- cpp_compute_measurement_errors(items, runtime, options = list(
    standardize = embedding$standardize, axes = axes, scores = points,
    mean = colMeans(embedding$scores)[dims], variance = embedding$variance[dims],
    rounding.steps = rounding.steps, distinct.items = distinct.items, conditions = conditions,
    replicate.variance = embedding$replicate.variance %||% NA_real_
  ))
  colnames(errors$terms) <- errorTermNames
  errors
}

#' The measurement errors of some of the items, which are numbered anew
#' @param errors List from `computeMeasurementErrors()`.
#' @param kept Increasing integer vector, the items.
#' @noRd
subsetErrors <- function(errors, kept) {
  errors$terms[, "item"] <- match(errors$terms[, "item"], kept)
  errors$terms <- errors$terms[!is.na(errors$terms[, "item"]), , drop = FALSE]
  errors
}
