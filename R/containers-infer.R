#' The columns of measurements in a table that leaves no doubt about them
#'
#' `?"vstmix-containers"` states the rule.
#' @param x Data frame.
#' @param types Character vector, from `columnType()`. Columns of type `"other"` are annotation.
#' @inheritParams chooseColumns
#' @return Logical vector.
#' @noRd
inferColumns <- function(x, types, name, samples.only) {
  fields <- as.list(x)
  names(fields) <- names <- colnames(x) %||% paste0("V", seq_along(fields))
  numeric <- which(types == "numbers")
  # Up to two leading columns could be numeric identifiers, if another numeric column follows.
  keys <- seq_len(max(0, min(2, length(numeric) - 1)))
  keys <- keys[cumsum(!keys %in% numeric | !vapply(fields[keys], isKey, NA)) == 0]
  named <- Filter(function(j) areIntegers(fields[[j]]), numeric[endsInID(names[numeric])])
  indices <- numeric[vapply(fields[numeric], isRowIndex, NA)]
  # These leave no doubt, whereas a sample may be called "mut_ID", and a dose may run from 1 to n.
  declared <- keys[lacksHeader(names[keys]) | keys %in% intersect(named, indices)]
  types[c(declared, which(types == "empty" & lacksHeader(names)))] <- "other"
  keys <- setdiff(if (hasRowNames(x)) intersect(keys, named) else keys, declared)
  validateParsing(fields, types, name)

  digits <- which(types == "digits")
  assessment <- classifyColumns(fields, which(types %in% c("numbers", "digits")), samples.only)
  # Digits are annotation if they are unlike the samples, or are text though no word forced that.
  codes <- if (assessment$samples) {
    assessment$unlike
  } else {
    Filter(function(j) all(spellsNumber(distinctWords(fields[[j]]))), digits)
  }
  # So is a first column that tells the rows apart, where nothing else does.
  if (!hasRowNames(x) && !anyDuplicated(fields[[1]])) codes <- c(codes, 1)
  if (!all(digits %in% codes)) raiseTextError(fields[setdiff(digits, codes)], name)
  identifiers <- intersect(keys, named)
  if (assessment$samples) identifiers <- intersect(c(keys, named), assessment$unlike)
  chosen <- setdiff(which(types == "numbers"), identifiers)
  if (length(chosen) == 0) {
    raiseError(
      "{.arg {name}} has no column of measurements, only {.val {names}}.",
      i = "If it came from a file, check {.arg sep}, {.arg dec} and {.arg skip}."
    )
  }
  validateWideFormat(fields, chosen, assessment$samples, name)

  # Without samples to compare them with, these could be identifiers or measurements.
  first <- if (nrow(x) >= 20) intersect(keys, 1)
  if (!assessment$samples) assessment$key <- intersect(c(first, named, indices), chosen)
  assessment$unlike <- intersect(assessment$unlike, chosen)
  if (any(lengths(assessment[names(doubtWordings)]) > 0)) {
    raiseAmbiguousColumnsError(names, chosen, assessment, name)
  }
  # A first column that is named as an identifier gives the row names, and so is read.
  if (!hasRowNames(x)) types[Reduce(intersect, list(1, keys, named, identifiers))] <- "other"
  resolveOtherColumns(fields, seq_along(fields) %in% chosen, types, assessment$samples, name)
}

endsInID <- function(names) grepl("(^|[^A-Za-z])id$|(^|[^A-Z])I[Dd]$", plainNames(names))

isRowIndex <- function(column) {
  is.numeric(column) && isTRUE(column[2] == 2) && isTRUE(all(column == seq_along(column)))
}

#' Stop at the signs of a file that was read with the wrong arguments
#' @param fields Named list, the columns of a table.
#' @inheritParams inferColumns
#' @noRd
validateParsing <- function(fields, types, name) {
  numeric <- which(types %in% c("numbers", "digits", "decimals"))
  if (sum(lacksHeader(names(fields)[numeric])) > max(1, length(numeric) / 2)) {
    raiseError(
      "Most columns of {.arg {name}} have no header, so its first row may be the header.",
      i = "If the file has a title above its header, read it with {.arg skip}.",
      i = "If every row is data, use {.code {pasteable(numeric)}}."
    )
  }
  unparsed <- types == "decimals" | (types == "digits" & !"numbers" %in% types)
  if (any(unparsed)) raiseTextError(fields[unparsed], name)
}

#' What speaks against reading all of some columns
#' @param candidates Integer vector, the columns that hold numbers.
#' @inheritParams validateParsing
#' @inheritParams chooseColumns
#' @return List. `samples` (logical) says whether the table is one of samples. The other fields may
#'   be absent, and hold indices: the columns `unlike` the rest, those that are a `summary` of it,
#'   and a list of `families` for the same runs.
#' @noRd
classifyColumns <- function(fields, candidates, samples.only) {
  n <- NROW(fields[[1]])
  if (length(candidates) < 2 || n < 10) {
    return(list(samples = FALSE))
  }
  rows <- evenlySpaced(n, qualityRowCount)
  values <- vapply(fields[candidates], USE.NAMES = FALSE, as.double(rows), FUN = function(column) {
    suppressWarnings(if (isText(column)) as.double(paste(column[rows])) else asDouble(column)[rows])
  })
  values[is.infinite(values)] <- NA
  names <- names(fields)[candidates]
  stems <- nameStems(names)
  profiles <- columnProfiles(values)
  similarity <- alikeColumns(values, stems, profiles)
  if (!samples.only && !holdsSamples(similarity, names, stems, n)) {
    return(list(samples = FALSE, unlike = candidates[foreignColumns(profiles)]))
  }
  alike <- which(similarity$alike)
  list(
    samples = TRUE, unlike = candidates[!similarity$alike],
    summary = candidates[alike[summaryColumns(values[, alike, drop = FALSE], stems[alike])]],
    families = lapply(findFamilies(values, names, similarity), function(family) candidates[family])
  )
}

#' Whether a table has a set of columns that measure one thing, so that others can stand out
#' @param similarity The result of `alikeColumns()`.
#' @param names,stems Character vectors: the columns' names, and their `nameStems()`.
#' @param n Integer, the table's rows.
#' @noRd
holdsSamples <- function(similarity, names, stems, n) {
  core <- similarity$core
  if (length(core) < 2) {
    return(FALSE)
  }
  fraction <- length(core) / length(names)
  numbered <- mean(isRepeated(stems)[core]) > 0.7
  # Among many kinds of measurement, a few are bound to agree.
  related <- numbered || (length(core) > 2 && (fraction > 0.4 || shareWord(names[core])))
  agreeing <- related && isTRUE(similarity$agreement > 0.8)
  uniform <- if (numbered) mean(similarity$alike) > 0.5 else fraction > 0.75
  uniform <- uniform && length(core) >= if (numbered) 3 else 5
  # Columns under many different names are genes or the like, which differ widely.
  (agreeing && n > length(names)) || (uniform && length(unique(stems)) < 20)
}

#' Families of columns that hold different quantities for the same runs
#' @param values Double matrix.
#' @inheritParams holdsSamples
#' @return List of integer vectors, the largest values first; or `NULL`.
#' @noRd
findFamilies <- function(values, names, similarity) {
  examples <- utils::head(similarity$core, 1)
  examples <- union(examples, similarity$core[ceiling(length(similarity$core) * 1:3 / 3)])
  grids <- unlist(lapply(examples, nameGrids, names = names), recursive = FALSE)
  getFractions <- function(grid) colMeans(array(similarity$alike[grid], dim(grid)), na.rm = TRUE)
  grids <- Filter(x = grids, function(grid) {
    # Many like families for a few bare numbers are conditions, with a batch for each replicate.
    batches <- grepl("^[0-9]+$", attr(grid, "run")) && sum(getFractions(grid)) > nrow(grid)
    mean(similarity$core %in% grid) > 0.5 && !batches
  })
  # The best grids mix no kinds in a family. They are tried by their numbers of names and of runs.
  pure <- vapply(grids, function(grid) all(getFractions(grid) %in% 0:1), NA)
  if (any(pure)) grids <- grids[pure]
  ranked <- order(-vapply(grids, function(grid) sum(!is.na(grid)), 0), -vapply(grids, nrow, 0))
  for (grid in utils::head(grids[ranked], 8)) {
    runs <- grid[evenlySpaced(nrow(grid), 8), ]
    for (family in 2:min(ncol(grid), 12)) {
      # Paired samples share some noise too. "LFQ intensity" beside "Intensity" needs less proof.
      min.correlation <- if (nestedNames(names[runs[1, c(1, family)]])) 0.2 else 0.4
      if (isTRUE(sharedNoise(values[, runs[, 1]], values[, runs[, family]]) > min.correlation)) {
        families <- lapply(asplit(grid, 2), sort)
        return(families[order(-vapply(families, function(j) mean(abs(values[, j]), 0, TRUE), 0))])
      }
    }
  }
}

#' Stop at a table with a row for each feature in each run
#'
#' No column tells its rows apart, but two together do.
#' @param chosen Integer vector, the columns that would be read.
#' @param samples Logical: whether those were taken for samples.
#' @inheritParams validateParsing
#' @noRd
validateWideFormat <- function(fields, chosen, samples, name) {
  # A wide table has numbered runs, or an identifier.
  if (max(table(nameStems(names(fields)[chosen]))) > 2) {
    return(invisible())
  }
  n <- NROW(fields[[1]])
  text <- vapply(fields, isText, NA)
  labels <- text | (seq_along(fields) <= 3 & vapply(fields, is.numeric, NA))
  codes <- lapply(fields[labels], function(column) match(column, unique(column)))
  levels <- vapply(codes, max, 0)
  text <- text[labels]
  if (any(levels[text] > 0.7 * n)) {
    return(invisible())
  }
  # Rows to cluster may be the visits of some dozen subjects.
  min.levels <- if (samples || length(chosen) <= 2) 20 else 100
  for (feature in which(levels >= min.levels & levels <= 0.7 * n)) {
    # A run has a row for a good fraction of the features.
    runs <- which((text | text[feature]) & levels * levels[feature] < 5 * n)
    crosses <- function(run) mean(duplicated(codes[[feature]] + n * as.double(codes[[run]]))) < 0.05
    run <- Find(crosses, runs)
    if (is.null(run)) next
    raiseError(
      "{.arg {name}} seems to be in long format, with a row for each
       {.val {names(codes)[feature]}} in each {.val {names(codes)[run]}}.",
      i = "Make it wide, with one column for each sample, by {.fn reshape} or
           {.fn tidyr::pivot_wider}.",
      i = "If it is as it should be, use {.code {pasteable(chosen)}}."
    )
  }
}

#' Add the runs that have no value, and name every other column that could hold measurements
#' @param chosen Logical vector.
#' @inheritParams validateWideFormat
#' @noRd
resolveOtherColumns <- function(fields, chosen, types, samples, name) {
  named <- namedLike(names(fields), chosen)
  # A run may have one word, such as "Filtered", in place of every value, or be typed as logical.
  inside <- c(FALSE, utils::head(chosen, -1)) & c(chosen[-1], FALSE)
  isUnreadable <- function(j) {
    types[j] == "logical" || (isText(fields[[j]]) && length(distinctWords(fields[[j]])) == 1)
  }
  unreadable <- Filter(isUnreadable, which(samples & (named | inside)))
  if (length(unreadable)) raiseTextError(fields[unreadable], name)
  chosen <- chosen | (types == "empty" & named)
  # A reader types a run as logical only if it has missing values, so `treated` needs no warning.
  sample.like <- types == "logical" & (named | vapply(fields, anyNA, NA))
  omitted <- names(fields)[!chosen & (types %in% c("numbers", "empty") | sample.like)]
  if (length(omitted)) {
    raiseWarning(
      "{cli::qty(omitted)}Column{?s} {.val {omitted}} {?is/are} taken as annotation.",
      i = "To choose the columns of {.arg {name}} yourself, give {.arg value.columns}."
    )
  }
  chosen
}

doubtWordings <- c(
  families = "Several families of columns vary together, as quantities of the same runs do.",
  unlike = "{.val {shown$unlike}} {?is/are} unlike the other columns.",
  summary = "{.val {shown$summary}} {?looks/look} like a total, mean or other summary of the rest.",
  key = "{.val {shown$key}} could be an identifier."
)

#' Stop with the doubts about a table, and each choice of columns that would settle them
#' @param names Character vector, the names of its columns.
#' @param assessment List from `classifyColumns()`, perhaps with a doubtful `key`.
#' @inheritParams validateWideFormat
#' @noRd
raiseAmbiguousColumnsError <- function(names, chosen, assessment, name) {
  doubts <- Filter(length, assessment[names(doubtWordings)])
  choices <- doubts$families %||% list(setdiff(chosen, unlist(doubts)))
  choices <- utils::head(Filter(length, choices), 8)
  show <- function(columns, limit) cli::cli_vec(names[unlist(columns)], list("vec-trunc" = limit))
  shown <- c(lapply(choices, show, 6), lapply(doubts, show, 12))
  offers <- sprintf(
    "For {.val {shown[[%d]]}}, use {.code %s}.", seq_along(choices), vapply(choices, pasteable, "")
  )
  raiseError(
    "It is not clear which columns of {.arg {name}} hold the measurements.",
    rlang::set_names(doubtWordings[names(doubts)], "x"), rlang::set_names(offers, "i"),
    i = "To read every numeric column, use {.code {pasteable(chosen)}}."
  )
}

#' The argument that picks some columns, as a user would type it
#'
#' It gives positions, since a line break in a message would spoil a name that has spaces.
#' @param columns Rising integer vector.
#' @noRd
pasteable <- function(columns) {
  stretches <- split(columns, cumsum(c(1, diff(columns) != 1)))
  parts <- vapply(stretches, function(members) paste(unique(range(members)), collapse = ":"), "")
  paste("value.columns =", if (length(parts) == 1) parts else sprintf("c(%s)", toString(parts)))
}
