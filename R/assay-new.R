#' Read new items, with the selected features of a fit
#' @param assay List from `readAssay()`, for the fitted items.
#' @param selected Integer vector, the indices of the features that the fit used.
#' @param newdata A container oriented as the fitted data were, or a numeric vector for one item.
#' @param batch As in `predict.DPMixtureFit()`.
#' @inheritParams readAssay
#' @return List with `data` (a double matrix or `dgCMatrix`, oriented as `assay$data`, with unique
#'   names for the items) and `batch` (a factor with an element for each item, or `NULL`).
#' @noRd
readNewAssay <- function(assay, selected, newdata, assay.type = NULL, value.columns = NULL,
                         batch = NULL) {
  margin <- itemMargin(assay$by)
  if (is.numeric(newdata) && length(dim(newdata)) < 2) {
    newdata <- if (margin == 1) t(newdata) else as.matrix(newdata)
  }
  columns <- chooseColumns(newdata, value.columns, assay, "newdata")
  data <- extractMatrix(
    newdata, assay.type %||% assay$assay, clusteringAssays,
    keep.sparse = TRUE, name = "newdata", columns = columns
  )
  data <- takeMargin(data, 3 - margin, findFeatures(assay$data, selected, data, 3 - margin))
  data <- nameItems(data, margin, "newdata")
  if (!isItemBatch(assay)) {
    if (!is.null(batch)) raiseError("{.arg batch} needs a fit whose items had a {.arg batch}.")
    return(list(data = data, batch = NULL))
  }
  annotation <- extractAnnotation(newdata, margin, columns)
  batch <- batch %||% annotation[intersect(assay$batch$column, names(annotation))]
  if (length(batch) == 0) {
    raiseError("The fit removed batches, so give the {.arg batch} of each item of {.arg newdata}.")
  }
  batch <- knownClasses(batch, "batch", if (margin == 1) annotation else newdata, data, margin)
  validateBatchSizes(droplevels(batch[!batch %in% assay$batch$labels]))
  list(data = data, batch = batch)
}

#' Where a fit's features are in new data: by name if both have names, else by position
#' @param fitted Double matrix or `dgCMatrix`, the data that the fit was given.
#' @param selected Integer vector, the indices of the features that it used.
#' @param data Double matrix or `dgCMatrix`.
#' @param margin Integer, the margin of the features.
#' @return Integer vector, one index for each selected feature.
#' @noRd
findFeatures <- function(fitted, selected, data, margin) {
  given <- dimnames(data)[[margin]]
  expected <- dimnames(fitted)[[margin]][selected]
  count <- dim(data)[margin]
  fitted.count <- dim(fitted)[margin]
  side <- c("rows", "columns")[margin]
  unnamed <- is.null(given) || is.null(expected)
  if (count == fitted.count && (unnamed || identical(given, dimnames(fitted)[[margin]]))) {
    return(selected)
  }
  if (count == length(selected) && (unnamed || identical(given, expected))) {
    return(seq_len(count))
  }
  hint <- if (dim(data)[3 - margin] == fitted.count) "If it is transposed, use {.fn t}."
  if (unnamed) {
    raiseError(
      "{.arg newdata} has {count} {side}, but the fit has {fitted.count} features.",
      i = hint
    )
  }
  indices <- matchNames(expected, given)
  if (anyNA(indices)) {
    raiseError(
      "The {side} of {.arg newdata} lack {sum(is.na(indices))} of the fit's {length(indices)}
       features, such as {.val {utils::head(expected[is.na(indices)], 5)}}.",
      i = c(hint, "Add features that were not measured as {.code NA}.")[1]
    )
  }
  repeated <- intersect(expected, c(given[duplicated(given)], expected[duplicated(expected)]))
  if (length(repeated)) {
    raiseError(
      "The feature name {.val {repeated[1]}} is repeated, so it cannot be matched.",
      i = "Give {.arg newdata} the features of the fitted data in the same order."
    )
  }
  indices
}
