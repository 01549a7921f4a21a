#' Each sample's group
#' @param groups The argument of `fitVST()`.
#' @param x The container.
#' @param values Its matrix.
#' @return Factor, or `NULL` if each row is one replicate set.
#' @noRd
resolveGroups <- function(groups, x, values) {
  groups <- resolveAnnotation(groups, x, colnames(values), ncol(values), "groups", noun = "samples")
  if (anyNA(groups)) {
    raiseError(
      "{.arg groups} is missing for
       {.val {utils::head(marginNames(values, 2)[is.na(groups)], 5)}}.",
      i = "Give a sample with no replicate a group of its own."
    )
  }
  if (anyDuplicated(groups)) groups
}

#' Each row's stratum
#' @param strata The argument of `fitVST()`.
#' @inheritParams resolveGroups
#' @return Factor or `NULL`.
#' @noRd
resolveStrata <- function(strata, x, values) {
  strata <- resolveAnnotation(strata, x, rownames(values), nrow(values), "strata", 1, "rows")
  if (anyNA(strata)) {
    raiseError(
      "{.arg strata} is missing for {sum(is.na(strata))} row{?s}, the first being
       {.val {marginNames(values, 1)[is.na(strata)][1]}}.",
      i = "Give every row a stratum."
    )
  }
  strata
}

#' The rows to fit on
#' @param subset The argument of `fitVST()`.
#' @inheritParams resolveGroups
#' @return Rising integer vector, or `NULL` for all rows.
#' @noRd
resolveSubset <- function(subset, x, values) {
  if (is.null(subset)) {
    return(NULL)
  }
  n <- nrow(values)
  if (is.factor(subset)) subset <- as.character(subset)
  if (is.character(subset) && length(subset) == 1 && !subset %in% rownames(values)) {
    subset <- annotationColumn(subset, x, "subset", 1)
  }
  if (is.logical(subset)) {
    return(which(unname(alignAnnotation(subset, rownames(values), n, "subset", "rows"))))
  }
  resolveIndices(subset, values, 1, "subset")
}

groupColumns <- function(fit) {
  columns <- seq_len(ncol(fit$data))
  if (is.null(fit$groups)) list(columns) else split(columns, fit$groups)
}

#' The floor and the saturation level of each sample in each stratum
#' @inheritParams runVST
#' @return List of two matrices, `floor` and `ceiling`, with `NaN` where there is none.
#' @noRd
findBounds <- function(fit, settings) {
  strata <- max(1, nlevels(fit$strata))
  if (!isCounts(fit)) {
    return(cpp_vst_bounds(fit$data, as.integer(fit$strata), strata, settings))
  }
  none <- matrix(NaN, ncol(fit$data), strata)
  list(floor = none, ceiling = none)
}

#' The design as the core takes it
#' @param fit A `VSTFit` without failed samples, finished or not.
#' @return List: the `columns` of each group, the `rows` to fit in each stratum, the `floor` and
#'   `ceiling` of each sample, and the `unit`.
#' @noRd
vstDesign <- function(fit) {
  rows <- if (is.null(fit$rows)) seq_len(nrow(fit$data)) else fit$rows
  list(
    columns = groupColumns(fit),
    rows = if (is.null(fit$strata)) list(rows) else split(rows, fit$strata[rows]),
    floor = fit$model$floor,
    ceiling = fit$model$ceiling,
    # Counts have a unit of their own, which is one read.
    unit = if (isCounts(fit)) 1 else fit$unit
  )
}

checkDesign <- function(design, fit) {
  sizes <- lengths(design$rows)
  if (min(sizes) < 10) {
    raiseError(
      "The fit needs 10 rows{inStratum(fit, which.min(sizes))}, but has {min(sizes)}.",
      i = if (!is.null(fit$strata)) "Merge small {.arg strata}.",
      i = if (isCounts(fit)) "Rows of counts that are nearly all zero are not fitted.",
      i = if (!is.null(fit$rows) && !isCounts(fit)) "Widen {.arg subset}.",
      i = if (ncol(fit$data) > nrow(fit$data)) "If {.arg x} is transposed, use {.fn t}."
    )
  }
}

checkReplicates <- function(fit) {
  if (ncol(fit$data) < 2) {
    raiseError(
      "{.arg x} has one sample, but variances need two.",
      i = "To calibrate it to an earlier fit, give that as {.arg reference}."
    )
  }
  smallest <- min(lengths(groupColumns(fit)))
  if (fit$method == "variance" && smallest <= 3) {
    raiseError(
      "{.code method = \"variance\"} needs more than three samples in every group, but one of the
       {.arg groups} has {smallest}.",
      i = "Its likelihood then peaks at a variance of zero. The default method takes any size."
    )
  }
}
