#' How well the clusters account for each column of a fit's annotation
#' @param fit A `DPMixtureFit`.
#' @param labels Factor with an element for each item.
#' @return Data frame with `annotation` and `explained`, best first; or `NULL` if no column has
#'   values that can be compared.
#' @noRd
matchAnnotation <- function(fit, labels) {
  assay <- getAssay(fit)
  columns <- as.list(assay$annotation)
  if (isItemBatch(assay) && is.null(assay$batch$column)) columns$`(batch)` <- assay$batch$labels
  explained <- vapply(columns, computeExplainedFraction, 0, labels)
  explained <- sort(explained, decreasing = TRUE)
  if (length(explained)) data.frame(annotation = names(explained), explained = unname(explained))
}

#' The fraction of a column's variation that lies between clusters, less what chance would put there
#'
#' Numbers count by their ranks, and classes by their indicators. The correction for chance is that
#' of an adjusted R squared.
#' @param values Vector or factor with an element for each item.
#' @inheritParams matchAnnotation
#' @return Number, or `NA` for a column that is constant or names the items.
#' @noRd
computeExplainedFraction <- function(values, labels) {
  values <- if (isContinuous(values)) rank(values, "keep") else asClasses(values)
  known <- !is.na(values) & !is.na(labels)
  values <- values[known]
  labels <- as.integer(labels[known])
  n <- length(values)
  sizes <- tabulate(labels)
  kinds <- length(unique(values))
  if (kinds < 2 || n <= sum(sizes > 0) || (is.factor(values) && kinds > max(n / 2, 2))) {
    return(NA_real_)
  }
  if (is.factor(values)) {
    pair <- labels + length(sizes) * as.numeric(values)
    first <- match(pair, pair)
    within <- n - sum(tabulate(first)[first] / sizes[labels])
    total <- n - sum(tabulate(values)^2) / n
  } else {
    within <- sum((values - stats::ave(values, labels))^2)
    total <- sum((values - mean(values))^2)
  }
  max(0, 1 - within / total * (n - 1) / (n - sum(sizes > 0)))
}

# A few distinct integers are more likely codes, as of a batch or a grade, than measurements.
maxCodes <- 6

#' Whether annotation is a measurement, and not a set of classes
#' @param values Vector or factor.
#' @noRd
isContinuous <- function(values) {
  if (inherits(values, c("Date", "POSIXct", "difftime"))) {
    return(TRUE)
  }
  is.numeric(values) && !is.object(values) &&
    (length(unique(values[!is.na(values)])) > maxCodes || any(values %% 1 != 0, na.rm = TRUE))
}
