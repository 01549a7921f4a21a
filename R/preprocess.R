# The preprocessing stage; see `src/preprocess/preprocessor.h`. Its result for some items is a list
# with a `pointer` to their linear operator, features by items, and the `moments` of each item.

#' Learn the preprocessing from the items of an assay, and apply it to them
#' @param assay List from `readAssay()`.
#' @param n.features Integer or `NULL`: keep only this many of the most variable features.
#' @param winsorize Logical: whether to winsorize outliers.
#' @param runtime List from `runtimeSettings()`.
#' @return List with the preprocessed `items` and the `preprocessor`. That is a list with `selected`
#'   (indices of features), `outlier.count`, and where they apply `limits` (`lower` and `upper`),
#'   `imputation` and `correction`. The last has the `effects` of the items' batches on all
#'   features, the `axes` and `positions` of their alignment, and the corrected `center`.
#' @noRd
fitPreprocessor <- function(assay, n.features, winsorize, runtime) {
  if (!is.null(n.features)) n.features <- checkCount(n.features)
  has.feature.batch <- !is.null(assay$batch) && !isItemBatch(assay)
  if (!is.null(n.features) && (has.feature.batch || !is.null(assay$groups))) {
    raiseError(
      "{.arg n.features} would choose among the columns, which are your samples.",
      i = "To cluster fewer rows, subset {.arg x}."
    )
  }
  validateMagnitude(assay$data, "x")
  margin <- getFeatureMargin(assay$by)
  candidates <- seq_len(dim(assay$data)[margin])
  if (anyNA(assay$data)) candidates <- which(marginMoments(assay$data, margin, runtime)$count > 0)
  if (length(candidates) == 0) raiseError("Every value of {.arg x} is missing.")
  design <- buildDesign(assay, candidates)
  validateBatches(design)
  options <- list(
    winsorize = winsorize, candidates = candidates, design = design,
    max.features = n.features %||% length(candidates)
  )
  input <- orientValues(assay$data, assay$by)
  result <- cpp_fit_preprocessor(input$values, input$transpose, options, runtime)
  validateItems(result$items, assay$names, length(result$preprocessor$selected), "x")
  if (isItemBatch(assay)) reportConfounding(assay, ncol(result$preprocessor$correction$axes) > 0)
  result
}

#' Apply a fitted preprocessor to any items
#' @param preprocessor List from `fitPreprocessor()`. A step whose element is `NULL` is left out.
#' @param data Double matrix or `dgCMatrix` with the selected features, oriented as `assay$data`.
#' @param batch Factor or `NULL`, the batch of each item. One that the fit has not seen is aligned.
#' @inheritParams fitPreprocessor
#' @return The preprocessed items.
#' @noRd
applyPreprocessor <- function(preprocessor, assay, data, batch, runtime) {
  if (isItemBatch(assay)) {
    batch <- droplevels(batch)
    known <- match(levels(batch), levels(assay$batch$labels))
    effects <- preprocessor$correction$effects
    preprocessor$correction$effects <- effects[preprocessor$selected, known, drop = FALSE]
  }
  input <- orientValues(data, assay$by)
  design <- buildDesign(assay, preprocessor$selected, batch)
  cpp_apply_preprocessor(input$values, input$transpose, preprocessor, design, runtime)
}

#' `applyPreprocessor()` for some of the fitted items
#' @param indices Integer vector, the items.
#' @inheritParams applyPreprocessor
#' @noRd
preprocessFittedItems <- function(preprocessor, assay, runtime, indices = seq_along(assay$names)) {
  data <- takeMargin(assay$data, itemMargin(assay$by), indices)
  data <- takeMargin(data, getFeatureMargin(assay$by), preprocessor$selected)
  applyPreprocessor(preprocessor, assay, data, assay$batch$labels[indices], runtime)
}

#' Values as C++ reads them: features by items, or a dense matrix that it is to transpose
#' @inheritParams applyPreprocessor
#' @inheritParams readAssay
#' @noRd
orientValues <- function(data, by) {
  if (by == "rows" && isSparse(data)) {
    return(list(values = Matrix::t(data), transpose = FALSE))
  }
  list(values = data, transpose = by == "rows")
}

#' Stop if sums of squared values would overflow
#' @inheritParams applyPreprocessor
#' @param name String, the argument's name.
#' @noRd
validateMagnitude <- function(data, name) {
  values <- if (isSparse(data)) data@x else data
  largest <- max(max(values, 0, na.rm = TRUE), -min(values, 0, na.rm = TRUE))
  if (!is.finite(largest^2 * prod(dim(data)))) {
    raiseError("The values of {.arg {name}} are too large to square.", i = "Take logarithms.")
  }
}

#' Name the items that have too few observed values
#' @param items Preprocessed items.
#' @param names Character vector, their names.
#' @param feature.count Integer.
#' @inheritParams validateMagnitude
#' @noRd
validateItems <- function(items, names, feature.count, name) {
  counts <- items$moments$count
  reportItems(
    raiseError, names[counts == 0], name,
    "{n} item{?s} of {.arg {name}} {cli::qty(n)}ha{?s/ve} only missing values: {.val {items}}.",
    i = "Remove {cli::qty(n)}{?it/them}."
  )
  reportItems(
    raiseWarning, names[counts < max(min(3, feature.count / 2), feature.count / 10)], name,
    "{n} item{?s} ha{?s/ve} too few values to be projected reliably: {.val {items}}.",
    i = "{cli::qty(n)}{?Its/Their} probabilities allow for the missing values, so expect them to be
         low."
  )
}

#' Signal a condition about some items, if there are any
#' @param signal Function, `raiseError()` or `raiseWarning()`.
#' @param affected Character vector, the items' names.
#' @param name String, the argument's name.
#' @param ... The message, which may use `items`, their number `n`, and `name`.
#' @noRd
reportItems <- function(signal, affected, name, ...) {
  items <- cli::cli_vec(affected, list(`vec-trunc` = 10))
  n <- length(items)
  if (n > 0) signal(..., .envir = environment())
}
