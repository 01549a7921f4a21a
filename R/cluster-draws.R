#' The draws of a fit or of any sampler, checked
#' @param x A `DPMixtureFit`, or a matrix or data frame with a row for each draw.
#' @param settings List from `runtimeSettings()`.
#' @return List: `labels`, an integer matrix of draws by items; `largest`, its largest value;
#'   `items`, their number; and `names`, the items' names or `NULL`.
#' @noRd
readDraws <- function(x, settings = runtimeSettings()) {
  if (inherits(x, "DPMixtureFit")) x <- gatherDraws(x, settings)
  if (is.data.frame(x)) x <- drawsFromFrame(x)
  if (!is.matrix(x) || !is.numeric(x) || inherits(x, "integer64")) {
    raiseError(
      "{.arg x} must be a fit or a numeric matrix of cluster labels, not {describe(x)}.",
      i = "Give a row for each draw and a column for each item."
    )
  }
  if (!length(x)) raiseError("{.arg x} has {nrow(x)} draw{?s} of {ncol(x)} item{?s}.")
  limits <- if (is.integer(x)) cpp_label_range(x) else c(min(x), max(x))
  checkLabelRange(limits, ncol(x))
  if (!is.integer(x)) {
    integers <- array(as.integer(x), dim(x), dimnames(x))
    if (any(integers != x)) raiseLabelError("labels that are not integers")
    x <- integers
  }
  list(labels = x, largest = as.integer(limits[2]), items = ncol(x), names = colnames(x))
}

drawsFromFrame <- function(x) {
  numeric <- vapply(x, function(column) is.numeric(column) && !is.object(column), NA)
  if (!all(numeric)) {
    raiseError(
      "Column {.val {names(x)[!numeric][1]}} of {.arg x} does not hold cluster labels.",
      i = "Keep only the items' columns, as plain numbers."
    )
  }
  as.matrix(x)
}

checkLabelRange <- function(limits, items) {
  if (anyNA(limits)) raiseLabelError("missing labels", "Drop the draws or items that have them.")
  if (limits[1] < 1) {
    # Some samplers count clusters from 0, and others give 0 to the items that are in none.
    raiseLabelError(
      paste("the label", format(limits[1])),
      "Labels start at 1. If 0 is a cluster like any other, use `x + 1`."
    )
  }
  max.label <- max(items, 65535L)
  if (limits[2] > max.label) {
    raiseLabelError(
      sprintf("the label %s, past the limit of %d", format(limits[2]), max.label),
      "Number each draw's clusters from 1."
    )
  }
}

raiseLabelError <- function(cause, fix = "Give the sampler's cluster labels, or a fit.") {
  raiseError("The draws in {.arg x} hold {cause}.", i = "{fix}")
}

#' Positions of the chosen items
#' @param subset Names, positions or a logical vector; `NULL` for all.
#' @param draws List from `readDraws()`.
#' @return Integer vector.
#' @noRd
chooseItems <- function(subset, draws) {
  all <- seq_len(draws$items)
  if (is.null(subset)) {
    return(all)
  }
  if (is.factor(subset)) subset <- as.character(subset)
  if (anyNA(subset)) {
    raiseError("{.arg subset} has missing values.", i = "Drop them with {.fn which}.")
  }
  chosen <- if (is.character(subset)) {
    itemsByName(subset, draws$names)
  } else if (is.logical(subset) && length(subset) == draws$items) {
    if (is.null(names(subset)) || identical(names(subset), draws$names)) {
      which(subset)
    } else {
      sort(itemsByName(names(subset)[subset], draws$names))
    }
  } else if (is.numeric(subset) && (all(subset %in% all) || all(-subset %in% all))) {
    all[subset]
  } else {
    raiseError(
      "{.arg subset} must hold names, positions from 1 to {draws$items}, or {draws$items} logical
       values, not {describe(subset)}."
    )
  }
  if (!length(chosen)) raiseError("{.arg subset} chooses no item.")
  unname(chosen)
}

itemsByName <- function(requested, names) {
  indices <- matchNames(requested, as.character(names))
  if (anyNA(indices)) {
    raiseError("{.arg subset} names no item in {.val {utils::head(requested[is.na(indices)], 5)}}.")
  }
  repeated <- intersect(names[indices], names[duplicated(names)])
  if (length(repeated)) {
    raiseError(
      "Several items are named {.val {repeated[1]}}.",
      i = "Give positions in {.arg subset}."
    )
  }
  indices
}
