#' The weights that a container gives its values
#' @param x A container.
#' @param values Its matrix.
#' @param name String, the argument's name.
#' @return Double matrix shaped as `values`, or `NULL`.
#' @noRd
extractWeights <- function(x, values, name = "x") {
  kind <- containerKind(x)
  weights <- if (kind %in% c("elist", "rglist", "dgelist")) {
    x[["weights"]]
  } else if (kind == "summarized" && identical(dim(values), dim(x))) {
    getOptionalAssay(x, "weights")
  }
  if (is.null(weights)) {
    return(NULL)
  }
  # limma also takes one weight for each row or column.
  if (is.null(dim(weights)) && length(weights) %in% dim(x)) {
    weights <- limma::asMatrixWeights(weights, dim(x))
  }
  weights <- as.matrix(weights)
  if (!is.numeric(weights) && !is.logical(weights) || !identical(dim(weights), dim(x))) {
    raiseError(
      "The {.field weights} of {.arg {name}} must have a number for each spot, row or column."
    )
  }
  # The channels of a slide share its weights.
  matrix(replace(as.numeric(weights), is.na(weights), 0), nrow(values), ncol(values))
}

#' Set the values of weight zero to `NA`
#' @param values Matrix, which may be sparse. It is not copied unless it must change.
#' @param weights The result of `extractWeights()`.
#' @noRd
maskZeroWeights <- function(values, weights) {
  if (any(weights <= 0)) values[weights <= 0] <- NA
  values
}
