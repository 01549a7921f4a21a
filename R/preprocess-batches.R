# Batches that cannot be removed, or whose removal costs something else. The correction itself is in
# `src/preprocess/batches.h`.

#' Stop unless the effect of every batch can be estimated
#' @param design List from `buildDesign()`.
#' @noRd
validateBatches <- function(design) {
  if (is.null(design$batch)) {
    return(invisible())
  }
  if (!is.null(design$conditions)) {
    columns <- cbind(indicators(design$batch), design$condition.axes)
    if (qr(columns)$rank < ncol(columns)) {
      raiseError(
        "{.arg batch} is confounded with {.arg groups}: removing it would remove differences between
         conditions.",
        i = "Batches must share conditions. If they do not, leave {.arg batch} out."
      )
    }
  }
  validateBatchSizes(design$batch)
}

validateBatchSizes <- function(labels) {
  lone <- levels(labels)[tabulate(labels) == 1]
  if (length(lone)) {
    raiseError(
      "{.arg batch} is confounded with the samples: {length(lone)} batch{?es} hold{?s/} only one,
       such as {.val {lone[1]}}.",
      i = "Join such batches to others, or leave their samples out."
    )
  }
}

#' Warn if removing the batches also removes something else
#' @param structured Logical: whether the items differ by more than noise within batches.
#' @param assay List from `readAssay()`.
#' @noRd
reportConfounding <- function(assay, structured) {
  labels <- assay$batch$labels
  confounded <- names(Filter(x = as.list(assay$annotation), function(column) {
    seen <- !is.na(column)
    codes <- match(column, column)[seen]
    constant <- all(codes == codes[match(labels[seen], labels[seen])])
    constant && length(unique(codes)) > 1 && anyDuplicated(labels[seen]) > 0 &&
      !identical(as.character(column), as.character(labels))
  }))
  if (length(confounded)) {
    raiseWarning(
      "{.arg batch} is confounded with the annotation {.val {confounded}}: no batch holds two
       values.",
      i = "Differences between those values may be removed along with the batches."
    )
  } else if (!structured && nlevels(labels) > 1) {
    raiseWarning(
      "Within batches, the items differ by no more than noise.",
      i = "Any classes are confounded with {.arg batch}, and were removed along with it."
    )
  }
}
