# What the zeros among intensities mean. Unlike the kind of values, that depends on the groups and
# the reference, and is still undetermined if the caller gives `input.scale`.

#' Stop if zeros stand for missing values
#' @inheritParams runVST
#' @param ranges The result of `computeSampleRanges()`.
#' @noRd
validateMeasuredZeros <- function(fit, ranges) {
  valid <- isValidSample(fit)
  has.zeros <- isLogged(fit) || sum(ranges[valid, "zeros"]) > 0
  if (fit$zeros != "auto" || fit$kind != "intensities" || !has.zeros) {
    return(invisible())
  }
  rows <- evenlySpaced(nrow(fit$data), max(100, 5e4 / ncol(fit$data)))
  # A logarithm of zero is 1 on the linear scale.
  values <- fit$data[rows, valid, drop = FALSE] - if (isLogged(fit)) 1 else 0
  # The reference stands in for the replicate that a lone sample lacks.
  if (ncol(values) == 1) values <- cbind(values, fit$target[rows, "level"])
  columns <- split(seq_len(ncol(values)), fit$groups[valid] %||% 1, drop = TRUE)
  zero <- !is.na(values) & values == 0
  others <- replace(values, zero, NA)
  # Among rounded values, zeros are about as common as their neighbours.
  neighbours <- sum(abs(others) == min(abs(others), Inf, na.rm = TRUE), na.rm = TRUE)
  if (sum(zero) <= 2 * neighbours) {
    return(invisible())
  }
  scaled <- others / rep(colMeans(abs(others), TRUE), each = nrow(others))
  if (clearOfZero(others) || farFromReplicates(zero, scaled, columns) ||
    zerosAtAnyLevel(scaled[rowSums(zero) > 0, , drop = FALSE])) {
    raiseError(
      "The zeros in {.arg x} lie far below the other values of their features, so they are not
       measured intensities.",
      i = "If they stand for undetected intensities, use {.code zeros = \"missing\"}.",
      i = "If {.arg x} holds filtered or estimated counts, use {.code input.scale = \"counts\"}.",
      relativeAbundanceAdvice,
      i = "To fit them as measured intensities anyway, use {.code zeros = \"measured\"}."
    )
  }
}

#' Whether values thin out towards zero
#'
#' Values that were cut off at zero run evenly down to it, so the number below t grows as the first
#' power of t. Those that were too faint to detect have a higher power.
#' @param values Numeric vector. Only its distinct values count, so rounding does not matter.
#' @param max.fraction Number, the most of them to assess by, as a fraction.
#' @param max.count Integer, the same as a count.
#' @return Number: the standard errors by which Hill's estimate of the power exceeds 1.
#' @noRd
thinningAtZero <- function(values, max.fraction, max.count) {
  smallest <- sort(unique(c(values)))
  count <- min(max.count, floor(max.fraction * length(smallest)))
  if (count < 5 || smallest[1] < 0) {
    return(0)
  }
  power <- 1 / mean(log(smallest[count + 1] / smallest[seq_len(count)]))
  (power - 1) * sqrt(count)
}

clearOfZero <- function(values) stats::median(apply(values, 2, thinningAtZero, 1 / 3, 30)) > 3

# A measured zero lies within the noise of its replicates.
farFromReplicates <- function(zero, scaled, columns) {
  sets <- computeSetMoments(scaled, columns)
  sets$zeros <- unlist(lapply(columns, function(group) rowSums(zero[, group, drop = FALSE])))
  complete <- sets[which(sets$zeros == 0 & sets$variance > 0), ]
  if (nrow(complete) < 10) complete <- sets[which(sets$variance > 0), ]
  nearest <- abs(complete$mean) <= stats::quantile(abs(complete$mean), 0.1, names = FALSE)
  # The upper quartile, because the variance of two or three values is usually too small.
  noise <- sqrt(stats::quantile(complete$variance[nearest], 0.75, names = FALSE))
  mixed <- sets[sets$size > 0, ]
  far <- sum(mixed$zeros[which(mixed$mean > 4 * noise)])
  far >= 3 && far > sum(mixed$zeros) / 3
}

# Without replicates, true differences pass for noise. But rows that noise takes down to zero lie
# near it, nine in ten within about twice their median. Noise with long tails spreads them too, so
# their values must also thin out.
zerosAtAnyLevel <- function(rows) {
  level <- stats::quantile(rowMeans(rows, TRUE), c(0.5, 0.9), na.rm = TRUE, names = FALSE)
  isTRUE(level[2] > 3.5 * level[1]) && thinningAtZero(rows, 0.1, 300) > 1
}
