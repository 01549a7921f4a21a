#' Items on two components
#' @param embedding List from `fitEmbedding()`.
#' @param components As in `plot.DPMixtureFit()`.
#' @param shown List from `shownClusters()`.
#' @param classes Factor from `largestClasses()`, or `NULL` to colour by cluster.
#' @param settings List from `runtimeSettings()`.
#' @noRd
plotComponents <- function(embedding, components, shown, classes, settings) {
  certainty <- clusterCertainty(shown, settings)
  confidence <- replace(certainty$values, is.na(certainty$values), 0)
  clusters <- shown$classes
  noun <- if (is.null(classes)) "Cluster" else "Class"
  caption <- joinCaptions(attr(classes, "caption"), attr(clusters, "caption"))
  levels(clusters) <- shown$short
  classes <- classes %||% clusters
  scores <- embedding$scores
  if (!is.numeric(components) || length(components) != 2 ||
    !all(components %in% seq_len(max(2, ncol(scores))))) {
    raiseError("{.arg components} must be two integers from 1 to {ncol(scores)}.")
  }
  titles <- shorten(marginNames(scores, 2), 40)
  if (hasComponents(embedding)) {
    titles <- sprintf("%s (%.0f%%)", titles, 100 * embedding$variance / embedding$total.variance)
  }
  if (ncol(scores) == 1) {
    scores <- cbind(scores, confidence)
    titles <- c(titles, certainty$title)
  }
  n <- nrow(scores)
  points <- data.frame(
    x = unname(scores[, components[1]]), y = unname(scores[, components[2]]),
    class = addNA(unname(classes), ifany = TRUE), confidence = confidence
  )
  kept <- seq_len(nlevels(classes))
  levels(points$class) <- seq_len(nlevels(points$class))
  names <- c(shorten(levels(classes)), if (anyNA(classes)) "Other")
  crowded <- n > 300
  marks <- if ((crowded || noun == "Class") && nlevels(clusters) > 1) {
    centreLabels(points, clusters, if (crowded) 0.5 else -0.2)
  }

  ggplot2::ggplot(points, ggplot2::aes(.data$x, .data$y)) +
    # Few points are drawn over the names, and many under them.
    (if (!crowded) marks) +
    ggplot2::geom_point(
      ggplot2::aes(colour = .data$class, shape = .data$class, alpha = .data$confidence),
      size = max(0.4, min(2.6, 9 / n^0.25)), stroke = 0.2
    ) +
    (if (crowded) marks) +
    ggplot2::scale_colour_manual(
      name = noun, values = c(classColours(classes), "grey55"), labels = names
    ) +
    ggplot2::scale_shape_manual(name = noun, values = c(15 + kept %% 3, 18), labels = names) +
    ggplot2::scale_alpha(certainty$title, range = c(0.15, 1), limits = 0:1, breaks = 1:4 / 4) +
    ggplot2::guides(
      colour = classLegend(names, override.aes = list(size = 2.4)), shape = classLegend(names),
      alpha = ggplot2::guide_legend(order = 2, override.aes = list(size = 2.4, shape = 16))
    ) +
    ggplot2::labs(
      x = titles[components[1]], y = titles[components[2]], caption = caption
    ) +
    makePlotTheme(legend.key.size = ggplot2::unit(0.9, "lines"))
}

classLegend <- function(names, ...) {
  ggplot2::guide_legend(order = 1, ncol = 1 + (length(names) > 14), ...)
}

# Among many small points, or where colour shows other classes, a cluster is named at its centre.
centreLabels <- function(points, clusters, vjust) {
  centres <- stats::aggregate(points[c("x", "y")], list(cluster = clusters), stats::median)
  # A name that would touch an earlier one is left out.
  ranges <- vapply(points[c("x", "y")], function(values) diff(range(values)), 0)
  apart <- as.matrix(stats::dist(scale(centres[-1], FALSE, pmax(ranges, 1e-300)), "maximum"))
  centres <- centres[rowSums(apart < 0.045 & lower.tri(apart)) == 0, ]
  ggplot2::geom_label(
    data = centres, label = as.character(centres$cluster),
    vjust = vjust, size = 2.8, alpha = 0.85, label.padding = ggplot2::unit(0.12, "lines")
  )
}
