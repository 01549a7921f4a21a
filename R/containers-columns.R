#' The columns of a table that hold measurements
#' @param x A container.
#' @param value.columns The user's argument, or `NULL`.
#' @param fit A fit, or `NULL`. The columns that it has seen keep their roles.
#' @param name String, the argument's name.
#' @param arrays Logical: whether the columns must all be samples, as for the transform.
#' @return Logical vector, named as the columns; or `NULL` if `x` holds only measurements.
#' @noRd
chooseColumns <- function(x, value.columns = NULL, fit = NULL, name = "x", arrays = FALSE) {
  table <- containerKind(x) == "table"
  if (!table && !is.matrix(x)) {
    if (containerKind(x) == "matrix") checkShape(x, name)
    if (is.null(value.columns)) {
      return(NULL)
    }
    raiseError(
      "{.arg value.columns} is for data frames and matrices, but {.arg {name}} is {describe(x)}.",
      i = "Choose its samples with {.code {name}[, columns]}."
    )
  }
  checkShape(x, name)
  chosen <- if (!is.null(value.columns)) {
    indices <- resolveIndices(value.columns, x, 2, "value.columns", name)
    if (length(indices) == 0) raiseError("{.arg value.columns} picks no column of {.arg {name}}.")
    seq_len(ncol(x)) %in% indices
  } else if (!is.null(colnames(x)) && identical(colnames(x), names(fit$value.columns))) {
    fit$value.columns
  } else if (table) {
    recallColumns(x, fit, name, arrays)
  }
  if (!is.null(chosen)) stats::setNames(chosen, colnames(x))
}

#' The measurements of a table, some of whose columns a fit may have seen
#' @inheritParams chooseColumns
#' @return Logical vector.
#' @noRd
recallColumns <- function(x, fit, name, samples.only) {
  names <- colnames(x) %||% character(ncol(x))
  measured <- c(colnames(fit$data), names(Filter(isTRUE, fit$value.columns)))
  known <- names %in% measured
  unseen <- !known & !names %in% names(fit$value.columns)
  types <- vapply(as.list(x), columnType, "", USE.NAMES = FALSE)
  added <- unseen & types != "other"
  if (!any(added)) {
    return(if (any(known)) known else inferColumns(x, types, name, samples.only))
  }
  types[!known & !unseen] <- "other"
  tryCatch(known | inferColumns(x, types, name, samples.only), vstmix_error = function(unclear) {
    if (!any(known) || !all(measured %in% names)) stop(unclear)
    raiseWarning(
      "{.val {names[added]}} {?is/are} not read, since the fit has not seen {?it/them}.",
      i = "To choose the columns of {.arg {name}} yourself, give {.arg value.columns}."
    )
    known
  })
}

#' The columns that a fit read, for printing
#' @param columns The result of `chooseColumns()`.
#' @return String, or `NULL` if the data were not a table.
#' @noRd
describeColumns <- function(columns) {
  if (!is.null(columns)) {
    listed <- (names(columns) %||% seq_along(columns))[columns]
    if (length(listed) > 24) listed <- c(listed[1:12], "...", utils::tail(listed, 12))
    sprintf("%s (%d of %d)", toString(listed), sum(columns), length(columns))
  }
}
