# The pattern of a table's column names. Nothing here knows what any word means.

# Names that any locale can match.
plainNames <- function(names) iconv(as.character(names), to = "ASCII", sub = "byte")

# Readers call a column without a header "X", "X.1" or "...1".
lacksHeader <- function(names) grepl("^(X(\\.[0-9]+)?|\\.\\.\\.[0-9]+|)$", plainNames(names))

#' Names without their numbering, so that "WT_1", "WT_2", "WT_b" and "WT" are the same
#' @param names Character vector. Digits inside a word, as in "MS1Quantity", are no numbering.
#' @noRd
nameStems <- function(names) {
  numbering <- "[0-9]++(?![A-Za-z]{4})|(?<![A-Za-z0-9])[A-Za-z](?![A-Za-z])"
  stems <- sub("[^A-Za-z]+$", "", gsub(numbering, "#", plainNames(names), perl = TRUE))
  # Barcodes have no stem in common, but many of them have one length.
  size <- nchar(stems)
  barcode <- !isRepeated(stems) & size >= 10
  barcode <- barcode & size %in% which(tabulate(size[barcode]) >= 20)
  replace(stems, barcode, size[barcode])
}

isRepeated <- function(x) x %in% x[duplicated(x)]

nameWords <- function(names) lapply(strsplit(tolower(plainNames(names)), "[^a-z]+"), setdiff, "")

# Whether most of the names have some word in common, as "LFQ.liver" and "LFQ.brain" do.
shareWord <- function(names) max(table(unlist(nameWords(names))), 0) > 0.6 * length(names)

# Whether one of two names has all the words of the other.
nestedNames <- function(names) {
  words <- nameWords(names)
  length(unique(unlist(words))) == max(lengths(words))
}

#' Which names differ only in their numbering from one of the chosen
#' @param names Character vector.
#' @param chosen Logical vector.
#' @noRd
namedLike <- function(names, chosen) {
  stems <- nameStems(names)
  stems %in% stems[chosen] & !lacksHeader(names)
}

# Which stem all the others extend by further words, as "iBAQ.liver" extends "iBAQ".
headsRest <- function(stems) {
  words <- paste0(gsub("[^A-Za-z]+", " ", stems), " ")
  shortest <- which.min(nchar(words))
  rest <- words[-shortest]
  heads <- length(rest) > 1 && all(startsWith(rest, words[shortest]) & rest != words[shortest])
  heads & seq_along(stems) == shortest
}

#' The ways in which names form several families for the same runs
#'
#' "Area.liver", "Area.brain", "Height.liver" and "Height.brain" are two families for two runs.
#' Any stretch of words in a name may be what names its run, so each is tried.
#' @param names Character vector.
#' @param example Integer, the position of a name that belongs to a run.
#' @return List of integer matrices: positions of names, with runs in rows and families in columns.
#'   Each has an attribute `run`, the words of the example that name its run.
#' @noRd
nameGrids <- function(names, example) {
  names <- plainNames(names)
  words <- gregexpr("[A-Za-z0-9]+", names[example])[[1]]
  spans <- expand.grid(first = words, last = words + attr(words, "match.length") - 1)
  spans <- spans[spans$first > 0 & spans$first <= spans$last, ]
  Filter(length, Map(nameGrid, spans$first, spans$last, MoreArgs = list(names, example)))
}

nameGrid <- function(first, last, names, example) {
  run <- substr(names[example], first, last)
  holders <- regexpr(paste0("(?<![A-Za-z0-9])\\Q", run, "\\E(?![A-Za-z0-9])"), names, perl = TRUE)
  holders[example] <- first
  indices <- c(example, setdiff(which(holders > 0), example))
  before <- substr(names[indices], 1, holders[indices] - 1)
  after <- substring(names[indices], holders[indices] + nchar(run))
  # Families that differ only in their numbering are replicates.
  if (length(indices) < 2 || anyDuplicated(nameStems(paste0(before, "run", after)))) {
    return(NULL)
  }
  matching <- names[startsWith(names, before[1]) & endsWith(names, after[1])]
  runs <- substr(matching, first, nchar(matching) - nchar(after[1]))
  family <- rep(seq_along(indices), each = length(runs))
  grid <- matrix(match(paste0(before[family], runs, after[family]), names), length(runs))
  # "a.Intensity" and "a.MaxLFQ.Intensity" end alike, but "a.MaxLFQ" is no run.
  grid <- grid[rowSums(!is.na(grid)) > 1 & !grid[, 1] %in% grid[, -1], , drop = FALSE]
  grid <- grid[, colSums(!is.na(grid)) > nrow(grid) / 2, drop = FALSE]
  if (min(dim(grid)) > 1) structure(grid, run = run)
}
