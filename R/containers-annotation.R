#' A class for each row or column
#' @param value Vector or factor, matched by name if it has names and by position if not; or one
#'   string that names an annotation column of `x`; or `NULL`.
#' @param x A container, a data frame of annotation (with `margin = 1`), or `NULL`.
#' @param names Character vector or `NULL`: the names of the things to classify.
#' @param n Integer, their number.
#' @param name String, the argument's name.
#' @param margin Integer: 1 if they are the rows of `x`, 2 if its columns.
#' @param noun String: what messages call them, in the plural.
#' @return Factor of length `n` with no unused level, in which blanks are `NA`; or `NULL`.
#' @noRd
resolveAnnotation <- function(value, x, names, n, name, margin = 2,
                              noun = if (margin == 2) "columns" else "items") {
  if (is.null(value)) {
    return(NULL)
  }
  channels <- if (margin == 2 && hasChannels(x)) channelNames(x)
  if (is.character(value) && length(value) == 1 && n > 1) {
    per.slide <- length(channels) > 0 && !value %in% c("channel", "target")
    value <- annotationColumn(value, x, name, margin)
    if (per.slide) value <- value[seq_len(ncol(x))]
  }
  value <- annotationVector(value, name)
  if (length(channels) > 0 && length(value) == ncol(x)) {
    slides <- asClasses(alignAnnotation(value, slideNames(x), length(value), name, "slides"))
    return(droplevels(interaction(rep(slides, length(channels)), rep(channels, each = ncol(x)))))
  }
  other <- if (length(getContainerDim(x)) == 2) getContainerDim(x)[3 - margin]
  transposed <- margin == 2 && isTRUE(length(value) == other)
  asClasses(alignAnnotation(value, names, n, name, noun, transposed))
}

annotationColumn <- function(column, x, name, margin) {
  from.table <- containerKind(x) == "table" && margin == 1
  annotation <- if (from.table) x else extractAnnotation(x, margin, columns = NULL)
  choices <- names(annotation)
  if (!column %in% choices) {
    raiseError(
      "{.arg {name}} names the annotation column {.val {column}}, which is not there.",
      i = if (length(choices)) "Choose from {.val {choices}}." else "Give one value for each."
    )
  }
  unname(annotation[[column]])
}

annotationVector <- function(value, name) {
  value <- decodeRuns(value)
  if (length(dim(value)) == 2 && ncol(value) == 1) {
    automatic <- is.data.frame(value) && !is.character(attr(value, "row.names"))
    column <- if (is.matrix(value)) value[, 1] else value[[1]]
    value <- stats::setNames(column, if (!automatic) rownames(value))
  }
  if (!isPlainColumn(value)) {
    raiseError(
      "{.arg {name}} must be a vector, a factor or the name of an annotation column,
       not {describe(value)}."
    )
  }
  if (inherits(value, "integer64")) stats::setNames(identifierText(value), names(value)) else value
}

alignAnnotation <- function(value, names, n, name, noun, transposed = FALSE) {
  given <- names(value)
  in.order <- is.null(given) || identical(given, names) || identical(uniqueNames(given), names)
  if (in.order && length(value) == n) {
    return(value)
  }
  hint <- if (transposed) "It matches the rows. If the data are transposed, use {.fn t}."
  if (in.order) {
    raiseError("{.arg {name}} has {length(value)} value{?s}, but there are {n} {noun}.", i = hint)
  }
  if (is.null(names)) names <- as.character(seq_len(n))
  indices <- matchNames(names, given)
  if (anyNA(indices)) {
    raiseError(
      "The names of {.arg {name}} match {sum(!is.na(indices))} of the {n} {noun}.",
      x = "It has no value for {.val {utils::head(names[is.na(indices)], 5)}}.",
      i = c(hint, "Name a value for each, or use {.fn unname} to match by position.")[1]
    )
  }
  # A repeated name is harmless as long as it always has the same value.
  codes <- match(value, value)
  clashing <- intersect(given[codes != codes[match(given, given)]], given[indices])
  if (length(clashing)) {
    raiseError(
      "{.arg {name}} gives different values to the repeated name {.val {clashing[1]}}.",
      i = "Make the names unique, or use {.fn unname} to match by position."
    )
  }
  value[indices]
}

#' Positions of names in a table of names
#'
#' `read.csv()` rewrites column names such as `HL-60`, so they also match in that form.
#' @param names,table Character vectors.
#' @return Integer vector, with `NA` for a name that is not there.
#' @noRd
matchNames <- function(names, table) {
  indices <- match(names, table)
  if (!anyNA(indices) || !all(validEnc(c(names, table)))) {
    return(indices)
  }
  rewritten <- match(make.names(names), make.names(table))
  if (anyNA(rewritten) || anyDuplicated(make.names(unique(table)))) indices else rewritten
}

#' The rows or columns that an argument selects
#' @param value Names, indices or a logical vector.
#' @param x Matrix or data frame.
#' @param margin Integer: 1 for rows, 2 for columns.
#' @param argument,name Strings: the names of the arguments that gave `value` and `x`.
#' @return Increasing integer vector.
#' @noRd
resolveIndices <- function(value, x, margin, argument, name = "x") {
  n <- dim(x)[margin]
  noun <- c("rows", "columns")[margin]
  if (isText(value)) {
    value <- as.character(value)
    names <- as.character(dimnames(x)[[margin]])
    indices <- matchNames(value, names)
    if (anyNA(indices)) {
      raiseError(
        "{.arg {argument}} names {noun} that {.arg {name}} lacks:
         {.val {utils::head(value[is.na(indices)], 5)}}.",
        i = "It takes complete names. To match a part of them, use {.fn grep}."
      )
    }
    return(which(names %in% names[indices]))
  }
  flags <- is.logical(value) && length(value) == n && !anyNA(value)
  if (!flags && !arePositions(value, n)) {
    raiseError(
      "{.arg {argument}} must be names, positions from 1 to {n}, or TRUE or FALSE for each of the
       {n} {noun}, not {describe(value)}."
    )
  }
  sort(unique(seq_len(n)[value]))
}

#' Names that tell things apart
#' @param names Character vector. A blank becomes its position, and a repeat gains a suffix.
#' @noRd
uniqueNames <- function(names) {
  blank <- is.na(names) | !nzchar(names)
  names[blank] <- which(blank)
  if (anyDuplicated(names)) make.unique(names) else names
}

asClasses <- function(value) {
  classes <- factor(unname(value), exclude = c(NA, if (is.double(value)) NaN))
  if ("" %in% levels(classes)) factor(classes, exclude = c("", NA)) else classes
}
