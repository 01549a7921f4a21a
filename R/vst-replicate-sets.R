#' The replicate sets that a fit trimmed
#'
#' A replicate set holds the values of one feature in one group of replicates. [fitVST()] trims a
#' fixed fraction of the replicate sets, `outlier.rate`, choosing those whose variances are least
#' likely. Even clean data therefore have trimmed replicate sets. Look for bad spots at the top of
#' the table. If the table names one sample far more often than the others, that sample is probably
#' bad.
#'
#' @param fit A `VSTFit`, from [fitVST()].
#' @return A data frame with a row for each trimmed replicate set, starting with the largest
#'   variance:
#' * `row`, `feature` and `group` say which replicate set it is, and `size` is its number of values.
#' * `mean` is the replicate set's mean on the log2 scale.
#' * `variance` is its variance on the unit scale, where 1 is expected.
#' * `side` says whether that variance is too `"high"` or too `"low"`.
#' * `array` is the sample whose value lies furthest from the replicate set's mean. It is given only
#'   if the variance is too high and the replicate set has at least three values.
#' @examples
#' set.seed(1)
#' level <- rnorm(2000, 5, 1.8)
#' raw <- replicate(4, exp(level + rnorm(2000, sd = 0.2)) + rnorm(2000, 20, 30))
#' raw[7, 2] <- 60000
#' head(trimmedCells(fitVST(raw)), 3)
#' @export
trimmedCells <- function(fit) {
  fit <- dropFailedSamples(openVSTFit(fit))
  sets <- tabulateReplicateSets(fit, only.trimmed = TRUE)
  sets <- sets[order(sets$variance, decreasing = TRUE), ]
  groups <- if (is.null(fit$groups)) "all" else levels(fit$groups)
  data.frame(
    row = sets$row,
    feature = as.character(marginNames(fit$data, 1)[sets$row]),
    group = factor(groups, groups)[sets$group],
    size = sets$size,
    mean = sets$mean,
    variance = sets$variance,
    side = factor(c("low", "high"), c("high", "low"))[1 + (sets$variance > 1)],
    array = as.character(marginNames(fit$data, 2))[findFurthestSample(sets, fit)]
  )
}

#' A fit's usable replicate sets
#' @param fit A `VSTFit` without failed samples.
#' @param only.trimmed Logical.
#' @inheritParams runVST
#' @return Data frame: `row`, `group`, `size`, `mean` (log2), `variance` (unit) and `trimmed`.
#' @noRd
tabulateReplicateSets <- function(fit, only.trimmed = FALSE, settings = runtimeSettings()) {
  design <- vstDesign(fit)
  options <- vstOptions(fit)
  list2DF(cpp_vst_replicate_sets(fit$data, design, fit$model, options, only.trimmed, settings))
}

#' The column to blame for each replicate set's high variance
#' @param sets Data frame, from `tabulateReplicateSets()`.
#' @inheritParams tabulateReplicateSets
#' @return Integer vector, with `NA` where the variance is low or the replicate set too small to
#'   tell.
#' @noRd
findFurthestSample <- function(sets, fit) {
  sample.indices <- rep(NA_integer_, nrow(sets))
  columns <- groupColumns(fit)
  telling <- which(sets$variance > 1 & sets$size > 2)
  rows <- unique(sets$row[telling])
  # The means of `sets` are on the log2 scale without any spline.
  fit$model$log2.spline <- identitySpline
  values <- as.matrix(fit$data[rows, , drop = FALSE])
  stable <- transformValues(values, fit, "log2", fit$strata[rows], runtimeSettings())
  for (same in split(telling, sets$group[telling])) {
    group <- columns[[sets$group[same[1]]]]
    distance <- abs(stable[match(sets$row[same], rows), group, drop = FALSE] - sets$mean[same])
    sample.indices[same] <- group[max.col(replace(distance, is.na(distance), -1), "first")]
  }
  sample.indices
}

#' Variances scaled so that their median estimates the true variance, whatever the replicate set's
#' size
#' @param sets Data frame with `variance` and `size`.
#' @noRd
medianUnbiased <- function(sets) {
  df <- seq_len(max(sets$size, 2) - 1)
  sets$variance * (df / stats::qchisq(0.5, df))[sets$size - 1]
}

flatnessOf <- function(sets) {
  bands <- min(20, nrow(sets) %/% 50)
  if (bands < 2) {
    return(NA_real_)
  }
  band <- ceiling(bands * rank(sets$mean, ties.method = "first") / nrow(sets))
  medians <- vapply(split(medianUnbiased(sets), as.integer(band)), stats::median, 0)
  sqrt(max(medians) / min(medians))
}

doublingOf <- function(sets, fit) {
  fractions <- c(0.25, 0.5, 0.75, 0.99)
  chosen <- sets[order(sets$mean)[pmax(1, round(fractions * nrow(sets)))], ]
  strata <- fit$strata[chosen$row]
  units <- rep(NA_real_, 4)
  if (nrow(sets) > 0) {
    raw <- onCommonScale(chosen$mean, fit$model, strata, "log2", inverse = TRUE)
    units <- onCommonScale(raw + abs(raw), fit$model, strata, "log2") - chosen$mean
  }
  stats::setNames(units, paste0(100 * fractions, "%"))
}
