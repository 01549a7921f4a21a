#' How each chain moved
#' @param traces Data frame from `mixtureTraces()`.
#' @noRd
plotTraces <- function(traces) {
  titles <- c(
    clusters = "Clusters", alpha = "Concentration", log.density = "Log density", entropy = "Entropy"
  )
  # More points than this would only be drawn over each other.
  runs <- split(seq_len(nrow(traces)), traces[c("view", "chain")], drop = TRUE)
  traces <- traces[unlist(lapply(runs, function(rows) {
    rows[evenlySpaced(length(rows), 400)]
  })), ]
  views <- length(unique(traces$view))
  if (views > 1) {
    # Views model different numbers of coordinates, so their densities share no scale.
    traces$log.density <- traces$log.density - stats::ave(traces$log.density, traces$view)
    titles[["log.density"]] <- "Log density, centred"
  }
  points <- data.frame(
    traces[c("view", "sweep")],
    chain = factor(traces$chain), value = unlist(traces[names(titles)], use.names = FALSE),
    statistic = factor(rep(titles, each = nrow(traces)), titles), row.names = NULL
  )
  chains <- nlevels(points$chain)
  marks <- if (all(lengths(runs) == 1)) {
    ggplot2::geom_point()
  } else {
    ggplot2::geom_line(linewidth = 0.25, alpha = 0.75)
  }

  ggplot2::ggplot(points, ggplot2::aes(.data$sweep, .data$value, colour = .data$chain)) +
    marks +
    ggplot2::facet_grid(
      statistic ~ view,
      scales = "free", switch = "y",
      labeller = ggplot2::labeller(view = ggplot2::label_wrap_gen(14))
    ) +
    ggplot2::scale_x_continuous(n.breaks = if (views > 1) 3 else 5, labels = countOf) +
    ggplot2::scale_colour_manual(
      name = "Chain", values = rep_len(safeColours, chains),
      guide = if (chains > 8) {
        "none"
      } else {
        ggplot2::guide_legend(nrow = 1, override.aes = list(linewidth = 1, alpha = 1))
      }
    ) +
    ggplot2::labs(x = "Sweep", y = NULL) +
    makePlotTheme(
      legend.position = "bottom", axis.text = ggplot2::element_text(size = 6.5),
      strip.placement = "outside", axis.text.x = if (views > 2) uprightText(6.5)
    )
}

#' The posterior of the number of clusters
#' @inheritParams plotTraces
#' @noRd
plotClusterCounts <- function(traces) {
  tabulateFractions <- function(by) {
    counts <- proportions(table(traces[c(by, "clusters")]), seq_along(by))
    fractions <- as.data.frame(counts, responseName = "fraction")
    fractions$clusters <- as.integer(as.character(fractions$clusters))
    fractions[!is.na(fractions$fraction) & fractions$fraction > 0, ]
  }
  ggplot2::ggplot(tabulateFractions("view"), ggplot2::aes(.data$clusters, .data$fraction)) +
    ggplot2::geom_col(fill = safeColours[5], width = 0.85) +
    ggplot2::geom_point(data = tabulateFractions(c("view", "chain")), size = 0.5, alpha = 0.5) +
    (if (length(unique(traces$view)) > 1) ggplot2::facet_wrap("view", ncol = 2, dir = "v")) +
    ggplot2::scale_x_continuous(breaks = function(limits) unique(round(pretty(limits)))) +
    ggplot2::scale_y_continuous(expand = ggplot2::expansion(c(0, 0.05))) +
    ggplot2::labs(
      x = "Number of clusters", y = "Posterior probability", caption = "Points are single chains."
    ) +
    makePlotTheme()
}
