#' Plot variance against mean, or the quality of the samples
#'
#' Shows whether the transform has made the variance even. Each point is a replicate set, which
#' means the values of one feature in one group of replicates. The solid line is the running median
#' of the replicate sets' variances, corrected so that it estimates the true variance however few
#' values a replicate set has. The dashed line is what the fit expects. Every panel shows the means
#' as calibrated intensities, so that the panels line up. For large data, an even sample of the
#' replicate sets is drawn.
#'
#' @param x A `VSTFit`, from [fitVST()].
#' @param type String, the plot to draw.
#'   * `"trend"` shows the data before and after the transform.
#'   * `"comparison"` follows Figure 2 of Inoue et al. (2004). It shows the raw data, the logarithms
#'     of their positive values, the conventional transform of Eq. 11, this fit, and ideal normal
#'     data.
#'   * `"arrays"` shows each sample's rank correlation with the others, and marks the samples that
#'     the fit left out. The other two plots name those samples in a caption.
#' @param ... Must be empty.
#' @return A ggplot object.
#' @examples
#' set.seed(1)
#' level <- rnorm(2000, 5, 1.8)
#' raw <- replicate(4, exp(level + rnorm(2000, sd = 0.2)) + rnorm(2000, 20, 30))
#' fit <- fitVST(raw)
#' plot(fit)
#' plot(fit, type = "comparison")
#' plot(fit, type = "arrays")
#' @export
plot.VSTFit <- function(x, type = c("trend", "comparison", "arrays"), ...) {
  rlang::check_dots_empty()
  x <- openVSTFit(x, "x")
  type <- checkChoice(type, c("trend", "comparison", "arrays"))
  if (type == "arrays") {
    return(plotSampleQuality(x))
  }
  failed <- marginNames(x$data, 2)[!isValidSample(x)]
  caption <- if (length(failed)) paste("Left out of the fit:", toString(failed, 80))
  plotVariances(dropFailedSamples(x), type) + ggplot2::labs(caption = caption)
}

plotVariances <- function(x, type) {
  panels <- variancePanels(x, type)
  axis <- intensityAxis(panels[[1]]$mean)
  byPanel <- function(parts) {
    panel <- factor(rep(names(parts), vapply(parts, nrow, 0L)), names(panels))
    data.frame(do.call(rbind, unname(parts)), panel)
  }
  unit <- setdiff(names(panels)[-1], "Logarithm")
  expected <- rep(list(data.frame(mean = range(panels[[1]]$mean), variance = 1)), length(unit))
  names(expected) <- unit
  if (is.null(x$strata)) expected[[names(panels)[1]]] <- expectedVariance(x, panels[[1]]$mean)
  shown <- lapply(panels, selectPlottedSets)
  # The panels on the unit scale share their range, so that slopes can be compared.
  span <- range(unlist(lapply(shown[unit], `[[`, "variance")))
  frame <- lapply(expected[unit], replace, "variance", list(span))
  count <- nrow(shown[[1]])
  title <- if (isCounts(x)) "Mean count" else "Mean intensity"

  ggplot2::ggplot(byPanel(shown), ggplot2::aes(axis$position(.data$mean), .data$variance)) +
    ggplot2::geom_blank(data = byPanel(frame)) +
    ggplot2::geom_point(
      ggplot2::aes(colour = .data$status),
      shape = 16, size = if (count > 2000) 0.6 else 1.1, alpha = if (count > 2000) 0.35 else 0.7
    ) +
    ggplot2::geom_line(
      ggplot2::aes(linetype = "Running median"), byPanel(lapply(panels, runningMedian)),
      colour = safeColours[1], linewidth = 0.9
    ) +
    ggplot2::geom_line(ggplot2::aes(linetype = "Expected"), byPanel(expected), linewidth = 0.45) +
    ggplot2::facet_wrap("panel", ncol = 3, scales = "free_y") +
    ggplot2::scale_x_continuous(title, axis$position(axis$breaks), labels = axis$labels) +
    ggplot2::scale_y_log10("Variance within replicates", labels = numberLabels) +
    ggplot2::scale_colour_manual(NULL, values = c(Kept = "grey55", Trimmed = safeColours[6])) +
    ggplot2::scale_linetype_manual(NULL, values = c(Expected = 2, `Running median` = 1)) +
    ggplot2::guides(
      colour = ggplot2::guide_legend(order = 1, override.aes = list(size = 2, alpha = 1)),
      linetype = ggplot2::guide_legend(
        order = 2,
        override.aes = list(colour = c("black", safeColours[1]), linewidth = c(0.45, 0.9))
      )
    ) +
    makePlotTheme(legend.position = "bottom")
}

#' The replicate sets of each panel
#' @param fit A `VSTFit`.
#' @param type String.
#' @return Named list of data frames: `size`, `mean` (an intensity), `variance` and `trimmed`.
#' @noRd
variancePanels <- function(fit, type) {
  sets <- tabulateReplicateSets(fit)
  if (nrow(sets) < 3) {
    raiseError("{.arg x} has no replicates, so it has no variances to plot.")
  }
  design <- vstDesign(fit)
  rows <- which(tabulate(sets$row) > 0)
  enough <- max(500, min(5e4 / length(design$columns), 1e6 / ncol(fit$data)))
  rows <- rows[evenlySpaced(length(rows), enough)]
  sets <- sets[sets$row %in% rows, ]
  strata <- if (is.null(fit$strata)) rep(1L, length(rows)) else as.integer(fit$strata)[rows]
  byRow <- function(table) t(table)[strata, , drop = FALSE]
  raw <- as.matrix(fit$data[rows, , drop = FALSE])
  raw <- raw * byRow(fit$model$gain) + byRow(fit$model$offset)
  position <- match(sets$row, rows)
  panel <- function(values, back = identity, trimmed = FALSE) {
    moments <- computeSetMoments(values, design$columns)
    moments <- moments[position + length(rows) * (sets$group - 1), ]
    moments$mean <- back(moments$mean)
    moments$trimmed <- trimmed
    moments[which(moments$variance > 0), ]
  }
  before <- panel(raw, trimmed = sets$trimmed)
  after <- sets[c("size", "mean", "variance", "trimmed")]
  after$mean <- onCommonScale(sets$mean, fit$model, strata[position], "log2", inverse = TRUE)
  if (type == "trend") {
    return(list(`Before: calibrated values` = before, `After: unit scale` = after))
  }

  plain <- replace(fit, c("method", "calibrate", "trend"), c("likelihood", "none", "quadratic"))
  plain[c("data", "rows", "strata", "target")] <- list(raw, NULL, NULL, NULL)
  plain$model <- findBounds(plain, runtimeSettings())
  baseline <- if (nrow(raw) >= 10) runVST(plain, runtimeSettings())$model
  if (length(baseline) == 0) {
    raiseError("{.arg x} has too few usable replicate sets for the conventional fit.")
  }
  conventional <- matrix(onCommonScale(raw, baseline, NULL, "unit"), nrow(raw))
  # Multiples of the golden ratio are evenly spread, and leave R's generator alone.
  chance <- (seq_len(nrow(after)) * (sqrt(5) - 1) / 2) %% 1
  ideal <- after
  ideal$variance <- stats::qchisq(chance, after$size - 1) / (after$size - 1)
  ideal$trimmed <- FALSE
  panels <- list(
    Raw = before,
    Logarithm = panel(log(replace(raw, raw <= 0, NA)), exp),
    Conventional = panel(conventional, function(z) onCommonScale(z, baseline, NULL, "unit", TRUE)),
    Proposed = after,
    Ideal = ideal
  )
  Filter(function(sets) nrow(sets) > 2, panels)
}

selectPlottedSets <- function(sets) {
  sets <- sets[evenlySpaced(nrow(sets), 10000), ]
  # A few variances near zero would squeeze the rest into a corner.
  sets$variance <- pmax(sets$variance, stats::quantile(sets$variance, 0.002, names = FALSE))
  sets$status <- ifelse(sets$trimmed, "Trimmed", "Kept")
  sets[order(sets$trimmed), c("mean", "variance", "status")]
}

runningMedian <- function(sets) {
  sets <- sets[order(sets$mean), ]
  n <- nrow(sets)
  half <- min((n - 1) %/% 2, ceiling(n^(2 / 3) / 2))
  smooth <- stats::runmed(medianUnbiased(sets), 2 * half + 1)
  # Nearer the ends, there is less than one bandwidth of data.
  inner <- half + evenlySpaced(n - 2 * half, 150)
  data.frame(mean = sets$mean[inner], variance = smooth[inner])
}

#' The variance function that a transform flattens, from its slope
#' @param fit A `VSTFit` without strata.
#' @param means Numeric vector of calibrated intensities, whose range to cover.
#' @noRd
expectedVariance <- function(fit, means) {
  ends <- onCommonScale(range(means), fit$model, NULL, "unit")
  stable <- seq(ends[1], ends[2], length.out = 200)
  raw <- onCommonScale(stable, fit$model, NULL, "unit", inverse = TRUE)
  data.frame(mean = (raw[-1] + raw[-200]) / 2, variance = (diff(raw) / diff(stable))^2)
}

#' An axis that is logarithmic, except around zero if the values reach it
#' @param means Numeric vector.
#' @return List: the function `position`, and `breaks` with their `labels`.
#' @noRd
intensityAxis <- function(means) {
  ends <- range(means)
  linear <- if (ends[1] > 0) ends[1] / 10 else stats::quantile(abs(means[means != 0]), 0.2)[[1]]
  position <- function(x) asinh(x / linear)
  powers <- 10^seq(ceiling(log10(2 * linear)), length.out = 40)
  within <- function(breaks) breaks[breaks >= ends[1] & breaks <= ends[2]]
  if (length(within(powers)) > 5) powers <- powers[c(TRUE, FALSE)]
  breaks <- within(c(-powers, 0, powers))
  if (length(breaks) < 2) breaks <- pretty(ends, 4)
  list(position = position, breaks = breaks, labels = numberLabels(breaks))
}

# Short numbers as they are, and other powers of ten with a raised exponent.
numberLabels <- function(breaks) {
  power <- log10(abs(breaks))
  raised <- is.finite(power) & abs(power - round(power)) < 1e-9
  raised <- raised & any(abs(power[raised]) > 3.5)
  text <- sprintf("'%s'", vapply(breaks, format, ""))
  text[raised] <- sprintf("%s10^%.0f", ifelse(breaks[raised] < 0, "-", ""), power[raised])
  str2expression(text)
}
