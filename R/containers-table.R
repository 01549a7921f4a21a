#' What a column of a table holds
#' @param column Any vector.
#' @return String: `"numbers"`; `"logical"`; `"empty"`; `"digits"` or `"decimals"` for text that
#'   mostly spells integers or other numbers, however they are punctuated; or `"other"`.
#' @noRd
columnType <- function(column) {
  if (is.numeric(column) || is.logical(column)) {
    # Readers make an empty column logical.
    empty <- is.na(column[1]) && all(is.na(column))
    return(if (empty) "empty" else if (is.numeric(column)) "numbers" else "logical")
  }
  words <- if (isText(column)) distinctWords(column)
  words <- words[evenlySpaced(length(words), 2000)]
  numbers <- words[spellsNumber(words)]
  if (length(numbers) == 0 || length(numbers) < length(words) / 2) {
    return("other")
  }
  if (!all(grepl("^[0-9]+$", numbers, useBytes = TRUE))) {
    return("decimals")
  }
  # No reader makes a factor of numbers alone, so the user meant them as codes.
  if (is.factor(column) && length(numbers) == length(words)) "other" else "digits"
}

isText <- function(column) is.character(column) || is.factor(column)

# A word for "missing" thus counts once, however often it stands.
distinctWords <- function(column) {
  words <- unique(as.character(column))
  words[!is.na(words) & nzchar(words)]
}

spellsNumber <- function(words) {
  number <- "^[[:space:]<>]*[-+]?[.,]?[0-9][0-9.,' ]*([eE][-+]?[0-9]+)?[[:space:]%]*$"
  grepl(number, words, useBytes = TRUE)
}

areIntegers <- function(column) {
  inherits(column, "integer64") ||
    (is.numeric(column) && all(column == trunc(column), na.rm = TRUE))
}

# Whether a column could number the rows.
isKey <- function(column) areIntegers(column) && !anyDuplicated(column[!is.na(column)])

#' A table's columns of measurements
#' @param x Data frame.
#' @inheritParams extractMatrix
#' @return Double matrix, with identifiers as row names.
#' @noRd
tableValues <- function(x, columns, name) {
  data <- as.list(x)[columns]
  readable <- vapply(data, function(column) is.numeric(column) || all(is.na(column)), NA)
  if (!all(readable)) raiseTextError(data[!readable], name)
  nested <- names(data)[lengths(data) != nrow(x)]
  if (length(nested)) {
    raiseError("Column {.val {nested[1]}} of {.arg {name}} is itself a matrix. Pass that matrix.")
  }
  values <- unlist(lapply(data, asDouble), use.names = FALSE)
  dim(values) <- c(nrow(x), length(data))
  dimnames(values) <- list(tableRowNames(x, columns), names(data))
  validateNoSummaryRow(values, name)
  values
}

#' Stop at columns that should hold numbers
#' @param columns Named list of vectors.
#' @param name String, the argument's name.
#' @noRd
raiseTextError <- function(columns, name) {
  words <- distinctWords(columns[[1]])
  numbers <- spellsNumber(words)
  example <- c(words[!numbers], grep(",", words, value = TRUE, useBytes = TRUE), words)[1]
  content <- if (any(numbers)) "numbers as text," else "no numbers, only values"
  raiseError(
    "Column {.val {names(columns)[1]}} of {.arg {name}} holds {content} such as {.val {example}}.",
    i = "If it is data, read the file with the right {.arg dec}, {.arg na.strings} and
         {.arg skip}, and with one row of headings.",
    i = "If it is not, give {.arg value.columns} without it."
  )
}

#' Stop at a row of totals or means at the top or the foot of a table
#' @param values Double matrix.
#' @param name String, the argument's name.
#' @noRd
validateNoSummaryRow <- function(values, name) {
  block <- unname(values[, evenlySpaced(ncol(values), 5), drop = FALSE])
  filled <- which(rowSums(!is.na(block)) > 0)
  # A total that was taken before some rows were removed is known only by its name.
  titles <- "^((grand )?totals?|sum|mean|average):?$"
  for (row in unique(c(utils::head(filled, 1), utils::tail(filled, 4)))) {
    others <- block[if (row == filled[1]) -row else seq_len(row - 1), , drop = FALSE]
    equals <- function(summary) {
      within <- function(scale) isTRUE(all(abs(block[row, ] - summary) < 0.001 * scale))
      within(abs(summary)) && within(apply(others, 2, stats::sd, na.rm = TRUE))
    }
    titled <- isTRUE(grepl(titles, rownames(values)[row], ignore.case = TRUE, useBytes = TRUE))
    # In a smaller table, a row can equal either summary by chance.
    testable <- ncol(others) > 1 && sum(filled != row) >= 20
    if (titled || (testable && (equals(colSums(others, TRUE)) || equals(colMeans(others, TRUE))))) {
      raiseError(
        "Row {.val {marginNames(values, 1)[row]}} of {.arg {name}} looks like a total or mean of the
         other rows.",
        i = "Remove it, with {.code {name}[-{row}, ]}.",
        i = if (titled) "If it is data, rename it."
      )
    }
  }
}

#' A table's row names or, if it has none, the column that tells most rows apart
#' @inheritParams tableValues
#' @noRd
tableRowNames <- function(x, columns) {
  if (hasRowNames(x)) {
    return(rownames(x))
  }
  fields <- as.list(x)
  keys <- cumsum(columns) == 0 & seq_along(columns) <= 2
  keys[keys] <- vapply(fields[keys], isKey, NA) & !namedLike(colnames(x), columns)[keys]
  candidates <- lapply(fields[keys | vapply(fields, isText, NA)], identifierText)
  distinct <- lengths(lapply(candidates, distinctWords))
  # Row numbers, as write.csv() adds them, give way to any other identifier.
  distinct[vapply(candidates, identical, NA, as.character(seq_len(nrow(x))))] <- nrow(x) / 2 + 0.25
  if (any(distinct > nrow(x) / 2)) {
    return(candidates[[which.max(distinct)]])
  }
  if (!isS4(x) && .row_names_info(x) > 0) rownames(x)
}

hasRowNames <- function(x) is.character(if (isS4(x)) rownames(x) else attr(x, "row.names"))

# as.character() would write 100000 as "1e+05".
identifierText <- function(column) {
  if (inherits(column, "integer64")) loadNamespace("bit64")
  if (!is.double(column) || is.object(column)) {
    return(as.character(column))
  }
  replace(sprintf("%.0f", column), is.na(column), NA)
}

#' A table with new values in its columns of measurements
#' @inheritParams replaceMatrix
#' @noRd
replaceTableValues <- function(x, values, columns) {
  dimnames(values) <- NULL
  fields <- lapply(seq_len(ncol(values)), function(j) values[, j])
  # The data frame method takes seconds on wide tables. Other classes need their own.
  if (identical(class(x), "data.frame")) {
    return(`class<-`(replace(unclass(x), columns, fields), "data.frame"))
  }
  x[, unname(which(columns))] <- fields
  x
}
