# What the values of a table's columns say about them. Throughout, `values` is a double matrix with
# some hundred rows of the table, and `stems` comes from `nameStems()`.

#' The size and shape of each column's values, apart from zeros, which may stand for missing values
#' @return Data frame. `size` is the log of the large values, and `dispersion` the log of the range
#'   relative to them, which no gain changes. `negative` and `integer` are the fractions of negative
#'   values and of integers.
#' @noRd
columnProfiles <- function(values) {
  profiles <- apply(values, 2, function(column) {
    sorted <- sort.int(column[column != 0], method = "quick")
    ends <- sorted[pmax(1, ceiling(c(0.1, 0.9) * length(sorted)))]
    size <- max(abs(ends))
    c(
      size = log(size), dispersion = log(max(diff(ends) / size, 0.001)),
      negative = mean(sorted < 0), integer = mean(sorted == trunc(sorted))
    )
  })
  as.data.frame(t(profiles))
}

# With this fraction of negative values, a column holds log ratios or other centred values.
ratioNegativeFraction <- 0.3

#' Which columns have a size and shape near those of one
#' @param profiles The result of `columnProfiles()`.
#' @param column Integer.
#' @param size,dispersion Numbers, the factors by which they may differ. Most samples of an
#'   experiment are within the defaults.
#' @noRd
nearProfile <- function(profiles, column, size = 3, dispersion = 1.5) {
  members <- profiles[column, ]
  signs.differ <- pmin(profiles$negative, members$negative) == 0 &
    pmax(profiles$negative, members$negative) > ratioNegativeFraction
  near <- abs(profiles$size - members$size) < log(size) &
    abs(profiles$dispersion - members$dispersion) < log(dispersion) & !signs.differ
  near %in% TRUE
}

#' The set of columns that is most like the samples of one experiment
#' @return List. `alike` (logical) marks the set, `core` (integer) are its most representative
#'   columns, and `agreement` is their median rank correlation.
#' @noRd
alikeColumns <- function(values, stems, profiles) {
  tried <- evenlySpaced(ncol(values), 60)
  correlations <- rankCorrelations(values[, tried, drop = FALSE])
  # Samples have many neighbours that follow them closely, and are often numbered.
  votes <- (0.02 + pmax(correlations, 0, na.rm = TRUE)^8) * (1 + isRepeated(stems)[tried])
  near <- vapply(tried, function(j) nearProfile(profiles, j)[tried], logical(length(tried)))
  diag(near) <- FALSE
  best <- order(-colSums(votes * near), -profiles$size[tried])[1]
  centre <- tried[best]
  # Integers among fractions may be a rounded run, but are more often an age or a count.
  rounded <- profiles$integer == 1 & profiles$integer[centre] < 0.5
  close <- ifelse(rounded, nearProfile(profiles, centre), nearProfile(profiles, centre, 10, 2.5))
  # A failed run is still a run, if it is named like a valid one.
  alike <- stems %in% stems[c(centre, which(close))]
  # Log ratios need not agree with each other.
  if (isTRUE(profiles$negative[centre] < ratioNegativeFraction)) {
    alike[alike] <- !unrelatedColumns(values[, alike, drop = FALSE], stems[alike])
  }
  list(
    alike = alike, core = which(alike & nearProfile(profiles, centre)),
    agreement = stats::median(correlations[near[, best] & alike[tried], best], na.rm = TRUE)
  )
}

rankCorrelations <- function(values) {
  ranks <- apply(values, 2, rank, na.last = "keep")
  # A constant column has none, which is no cause for a warning.
  suppressWarnings(stats::cor(ranks, use = "pairwise.complete.obs"))
}

#' The columns that would fail the transform's check of samples, as would all those named like them
#'
#' Each stem is checked alone against the columns that agree best, so that two related columns of
#' annotation cannot vouch for each other.
#' @noRd
unrelatedColumns <- function(values, stems) {
  ranked <- order(computeSampleQuality(values)$agreement, decreasing = TRUE, na.last = NA)
  best <- utils::head(ranked, min(20, max(2, length(ranked) %/% 2)))
  suspects <- utils::head(setdiff(stems[rev(ranked)], stems[best]), 20)
  fails <- vapply(suspects, function(stem) {
    members <- utils::head(which(stems == stem), 20)
    groups <- list(seq_along(best), length(best) + seq_along(members))
    all(computeSampleQuality(values[, c(best, members)], groups)$fault[groups[[2]]] != "none")
  }, NA)
  stems %in% suspects[fails]
}

#' The columns that stand out even in a table of unlike measurements
#'
#' Among many features, these are the few whose range is far wider than any other, or that alone
#' hold integers. A few features may well be in unlike units, so there only integers of a
#' vastly wider range stand out, as identifiers and lengths do.
#' @inheritParams nearProfile
#' @return Logical vector.
#' @noRd
foreignColumns <- function(profiles) {
  range <- profiles$size + profiles$dispersion
  integer <- profiles$integer %in% 1
  isAboveSeparation <- function(max.count, factor) {
    widest <- utils::head(sort(range, decreasing = TRUE), max.count)
    range %in% widest[seq_len(max(which(-diff(widest) > log(factor)), 0))]
  }
  if (length(range) < 20) {
    wider <- range > max(range[!integer], -Inf, na.rm = TRUE)
    return(any(!integer) & isAboveSeparation(sum(wider, na.rm = TRUE) + 1, 50))
  }
  isAboveSeparation(length(range) / 5, 4) |
    (integer & mean(profiles$integer < 0.5, na.rm = TRUE) > 0.8)
}

#' The columns that are a total, mean or other summary of several others
#' @return Logical vector.
#' @noRd
summaryColumns <- function(values, stems) {
  columns <- seq_along(stems)
  sets <- Filter(function(set) length(set) > 1, unname(split(columns, stems)))
  # A summary has a name of its own, or stands at an end of the table.
  replicated <- columns %in% unlist(sets[lengths(sets) > 2])
  suspects <- c(rev(which(!replicated)), range(columns))
  suspects <- unique(c(utils::head(suspects, 8), utils::tail(suspects, 8)))
  isSummary <- function(column, others) {
    sources <- c(list(others, which(replicated)), split(others, others < column), sets)
    sources <- unique(lapply(utils::head(sources, 12), intersect, others))
    any(vapply(sources, function(j) summarizes(values[, column], values[, j, drop = FALSE]), NA))
  }
  # A total over more runs than are left shows only in its name. One summary can hide another, so
  # the search starts again after each.
  summaries <- which(headsRest(stems))
  repeat {
    remaining <- setdiff(suspects, summaries)
    column <- Find(function(j) isSummary(j, columns[-c(j, summaries)]), remaining)
    if (is.null(column)) break
    summaries <- c(summaries, column)
  }
  columns %in% summaries
}

# The total, mean, geometric mean, standard deviation, median and maximum of a row.
summarizeRow <- function(row) {
  x <- row[!is.na(row)]
  c(sum(x), mean(x), exp(mean(log(abs(x)))), stats::sd(x), stats::median(x), max(x))
}

#' Whether a column follows from several others ten times as closely as from any one of them
#'
#' A sample cannot, since it has noise of its own.
#' @param column Numeric vector.
#' @param others Double matrix.
#' @noRd
summarizes <- function(column, others) {
  dispersion <- rowMeans(abs(others - rowMeans(others, na.rm = TRUE)), na.rm = TRUE)
  # Rounding matters least in the rows that vary most.
  rows <- which(dispersion > 0 & column != 0)
  rows <- rows[dispersion[rows] >= stats::median(dispersion[rows])]
  if (length(rows) < 10) {
    return(FALSE)
  }
  few <- rows[evenlySpaced(length(rows), 20)]
  misfit <- function(guesses) colMeans(abs(column[few] - guesses) / dispersion[few], na.rm = TRUE)
  block <- others[few, , drop = FALSE]
  gains <- colSums(abs(column[few]) + 0 * block, na.rm = TRUE) / colSums(abs(block), na.rm = TRUE)
  bar <- min(misfit(block * rep(gains, each = length(few))), 1, na.rm = TRUE) / 10
  if (any(misfit(t(apply(block, 1, summarizeRow))) < bar)) {
    return(TRUE)
  }
  if (length(rows) < 10 + 4 * ncol(others)) {
    return(FALSE)
  }
  # Regression finds the mean of any subset, which is unchanged if it replaces the missing values.
  others <- ifelse(is.na(others), column, others)
  fit <- stats::lm.fit(others[rows, ] / dispersion[rows], column[rows] / dispersion[rows])
  # In centred rows, each column is minus the sum of the rest.
  all(fit$coefficients > -0.01, na.rm = TRUE) && mean(abs(fit$residuals)) < bar / 2
}

#' How much noise two families of columns have in common
#'
#' The difference between a run and the one most like it is mostly noise. Two conditions do not
#' share their noise, but two quantities that were computed from the same runs do.
#' @param first,second Double matrices, with the same runs in the same order.
#' @return Number: about the correlation of the noise that most pairs of runs reach, or `NA`.
#' @noRd
sharedNoise <- function(first, second) {
  # The less noisy family shows best which runs are alike.
  correlations <- pmax(rankCorrelations(first), rankCorrelations(second), na.rm = TRUE)
  diag(correlations) <- NA
  shared <- vapply(seq_len(ncol(first)), function(run) {
    pair <- c(run, order(-correlations[, run])[1])
    four <- cbind(first[, pair], second[, pair])
    four <- four[which(rowSums(four == 0) == 0), , drop = FALSE]
    if (nrow(four) < 30) {
      return(NA_real_)
    }
    ranks <- apply(four, 2, rank)
    noise <- ranks[, c(1, 3)] - ranks[, c(2, 4)]
    correlation <- rankCorrelations(noise)[2]
    # Extra noise in one family dilutes the correlation. Few runs are too little to allow for that.
    sizes <- colSums(abs(noise))
    dilution <- if (ncol(first) > 3) sqrt(max(sizes) / min(sizes)) else 1
    # Within three standard errors of zero, it may be chance.
    if (isTRUE(correlation^2 * nrow(noise) > 9)) correlation * dilution else 0
  }, 0)
  stats::quantile(shared, 1 / 3, na.rm = TRUE, names = FALSE)
}
