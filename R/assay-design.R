#' The known conditions and batches of the samples
#' @param x The user's container.
#' @param data Double matrix or `dgCMatrix`, its values.
#' @param annotation Data frame or `NULL`, that of the items.
#' @inheritParams fitDPMixture
#' @return List with `groups` (factor or `NULL`) and `batch`. That is `NULL`, or a list of the
#'   factor `labels`, the `margin` of `data` that they describe, and any annotation `column` they
#'   came from.
#' @noRd
readDesign <- function(x, data, by, annotation, groups, batch) {
  if (!is.null(groups) && by == "columns") {
    raiseError(
      "{.arg groups} gives the conditions over which rows are clustered.",
      i = "Use {.code by = \"rows\"}, or show known classes with {.code plot(fit, labels = )}."
    )
  }
  design <- list(groups = knownClasses(groups, "groups", x, data, 2))
  if (nlevels(design$groups) == 1) {
    raiseError("{.arg groups} has one condition, so the rows have no shape to be clustered on.")
  }
  if (is.null(batch)) {
    return(design)
  }
  of.rows <- by == "rows" && is.null(groups) && describesRows(batch, data, annotation)
  labels <- knownClasses(batch, "batch", if (of.rows) annotation else x, data, 2 - of.rows)
  column <- if (rlang::is_string(batch)) batch
  c(design, list(batch = list(labels = labels, margin = 2 - of.rows, column = column)))
}

#' Whether `batch` describes the rows to be clustered, and not their columns
#' @inheritParams readDesign
#' @noRd
describesRows <- function(batch, data, annotation) {
  if (rlang::is_string(batch)) {
    return(batch %in% names(annotation))
  }
  if (NROW(batch) != ncol(data) || nrow(data) != ncol(data)) {
    return(NROW(batch) != ncol(data))
  }
  given <- names(annotationVector(batch, "batch"))
  matches <- vapply(dimnames(data), function(names) length(given) > 0 && all(names %in% given), NA)
  matches <- matches & lengths(dimnames(data)) > 0
  if (sum(matches) != 1) {
    raiseError(
      "{.arg x} has as many rows as columns, so {.arg batch} could describe either.",
      i = "Name its values by the rows or the columns that they belong to."
    )
  }
  matches[[1]]
}

#' A class for every row or column, none of them missing
#' @param value,name,margin As in `resolveAnnotation()`.
#' @inheritParams readDesign
#' @return Factor or `NULL`.
#' @noRd
knownClasses <- function(value, name, x, data, margin) {
  names <- dimnames(data)[[margin]]
  classes <- resolveAnnotation(value, x, names, dim(data)[margin], name, margin)
  if (anyNA(classes)) {
    unknown <- utils::head(marginNames(data, margin)[is.na(classes)], 5)
    raiseError(
      "{.arg {name}} is missing for {.val {unknown}}.",
      i = "Give each a value, or leave them out."
    )
  }
  classes
}

#' Whether the batches are those of the items, and not of their features
#' @param assay List from `readAssay()`.
#' @noRd
isItemBatch <- function(assay) isTRUE(assay$batch$margin == itemMargin(assay$by))

indicators <- function(classes) diag(nlevels(classes))[classes, , drop = FALSE]

#' The design of some features, as the C++ stages read it
#'
#' With `groups`, items are positioned by how they differ between conditions. Their level, and the
#' differences among replicates, take no part. A condition's weight on the axes grows with its
#' replicates, as its precision does.
#' @inheritParams isItemBatch
#' @param features Integer vector, the indices of the features.
#' @param item.batch Factor or `NULL`: the batch of each item, if the items have batches.
#' @return List with the factors `batch` and `conditions`, the logical `is.item.batch`, and
#'   `condition.axes`: orthonormal columns that span the differences between conditions. All but
#'   the logical may be `NULL`.
#' @noRd
buildDesign <- function(assay, features, item.batch = assay$batch$labels) {
  selectFeatures <- function(classes) if (!is.null(classes)) droplevels(classes[features])
  conditions <- selectFeatures(assay$groups)
  axes <- if (!is.null(conditions)) {
    qr.Q(qr(cbind(1, indicators(conditions)[, -1, drop = FALSE])))[, -1, drop = FALSE]
  }
  list(
    batch = if (isItemBatch(assay)) item.batch else selectFeatures(assay$batch$labels),
    is.item.batch = isItemBatch(assay), conditions = conditions, condition.axes = axes
  )
}
