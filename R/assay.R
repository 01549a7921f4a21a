# The first stage: the user's container as a matrix with its annotation and design.

clusteringAssays <- c("vst.unit", "vst", "logcounts")

#' Read the values to cluster
#' @param x A container; see `?"vstmix-containers"`.
#' @param by String: whether the items are the `"rows"` or the `"columns"`.
#' @param assay.type String, integer or `NULL`: the assay or reduced dimensions to read.
#' @param value.columns,groups,batch The arguments of `fitDPMixture()`.
#' @return List with `data` (a double matrix or `dgCMatrix`, oriented as `x`, and not copied where
#'   `x` holds one), `by`, `names` (unique), `annotation` (data frame or `NULL`), `assay`,
#'   `coordinates` (logical: whether the features are reduced dimensions), `value.columns` (from
#'   `chooseColumns()`), and `groups` and `batch` (from `readDesign()`).
#' @noRd
readAssay <- function(x, by, assay.type = NULL, value.columns = NULL, groups = NULL, batch = NULL) {
  by <- checkChoice(by, c("rows", "columns"))
  margin <- itemMargin(by)
  assay <- chooseAssay(x, assay.type, clusteringAssays)
  coordinates <- isReducedDimension(x, assay)
  if (by == "rows" && coordinates) {
    raiseError(
      "Reduced dimensions describe the columns of {.arg x}, so use {.code by = \"columns\"}."
    )
  }
  columns <- chooseColumns(x, value.columns)
  data <- extractMatrix(x, assay, keep.sparse = TRUE, columns = columns)
  if (dim(data)[margin] < 2) {
    raiseError("{.arg x} must have at least two {by} to cluster.", i = "Is {.arg by} right?")
  }
  data <- nameItems(data, margin, "x")
  names <- dimnames(data)[[margin]]
  annotation <- extractAnnotation(x, margin, columns)
  if (!is.null(annotation)) rownames(annotation) <- names
  c(
    list(
      data = data, by = by, names = names, annotation = annotation, assay = assay,
      coordinates = coordinates, value.columns = columns
    ),
    readDesign(x, data, by, annotation, groups, batch)
  )
}

itemMargin <- function(by) if (by == "rows") 1L else 2L

getFeatureMargin <- function(by) 3L - itemMargin(by)

takeMargin <- function(values, margin, index) {
  if (identical(index, seq_len(dim(values)[margin]))) {
    return(values)
  }
  if (margin == 1) values[index, , drop = FALSE] else values[, index, drop = FALSE]
}

#' Count, mean and variance of the observed values in each row or column
#' @param x Double matrix or `dgCMatrix`.
#' @param margin Integer: 1 for rows, 2 for columns.
#' @param runtime List from `runtimeSettings()`.
#' @return List of three double vectors. A constant has variance 0 exactly.
#' @noRd
marginMoments <- function(x, margin, runtime) cpp_compute_moments(x, margin == 1, runtime)

#' The values with a unique name for each item, since results are looked up by name
#' @param data Double matrix or `dgCMatrix`.
#' @param margin Integer, the margin of the items.
#' @param name String, the argument's name.
#' @noRd
nameItems <- function(data, margin, name) {
  given <- dimnames(data)[[margin]]
  names <- if (is.null(given)) as.character(seq_len(dim(data)[margin])) else uniqueNames(given)
  if (identical(names, given)) {
    return(data)
  }
  repeats <- which(duplicated(given, incomparables = c(NA, "")))
  if (length(repeats)) {
    raiseWarning(
      "{length(repeats)} item{?s} of {.arg {name}} repeat{?s/} an earlier name.",
      i = "Repeats gain a suffix: the second {.val {given[repeats[1]]}} is
           {.val {names[repeats[1]]}}."
    )
  }
  if (margin == 1) rownames(data) <- names else colnames(data) <- names
  data
}
