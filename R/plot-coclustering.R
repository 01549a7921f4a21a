#' The co-clustering heatmap
#' @param draws List from `readDraws()`.
#' @param nodes List from `layOutItems()`.
#' @param clusters,classes Factors from `largestClasses()`. The second may be `NULL`.
#' @param settings List from `runtimeSettings()`.
#' @noRd
plotCoClustering <- function(draws, nodes, clusters, classes, settings) {
  n <- draws$items
  position <- nodes$items
  side <- min(n, maxHeatmapItems)
  centres <- 0.5 + (seq_len(side) - 0.5) * n / side
  tiles <- data.frame(
    x = centres, y = rep((0.5 - centres) / n, each = side),
    p = c(cpp_coclustering(draws, order(position)[round(centres)], NULL, settings))
  )
  shown <- if (is.null(classes)) nlevels(clusters) else nlevels(classes) + 1.3
  height <- min(0.055, 0.6 / shown)
  groups <- classes %||% clusters
  rows <- list(classRows(groups, position, 0.01 + height * shown, height))
  rows[[1]]$marks$value <- classColours(groups)[groups[rows[[1]]$marks$leaf]]
  if (!is.null(classes)) rows[[2]] <- clusterRow(clusters, position, 0.01 + height, height)
  joined <- function(part) unlist(lapply(rows, `[[`, part))
  segments <- treeSegments(nodes)
  segments[c("y", "yend")] <- 0.018 + height * shown + 0.22 * segments[c("y", "yend")]

  ggplot2::ggplot() +
    ggplot2::geom_raster(ggplot2::aes(.data$x, .data$y, fill = .data$p), tiles) +
    segmentLayer(segments, n, 0.8 * lineWidth(n), colour = "grey30") +
    lapply(rows, function(row.set) list(row.set$guides, markLayer(row.set))) +
    ggplot2::scale_colour_identity() +
    probabilityScale("Co-clustering\nprobability") +
    nameAxis(draws$names, position) +
    ggplot2::scale_y_continuous(
      breaks = joined("breaks"), labels = joined("names"), expand = c(0.003, 0)
    ) +
    ggplot2::labs(caption = joinCaptions(
      if (side < n) sprintf("The heatmap shows %d of %s items, evenly spaced.", side, countOf(n)),
      attr(groups, "caption")
    )) +
    treeTheme(n) +
    ggplot2::theme(axis.text.y = ggplot2::element_text(size = min(7, 100 / shown)))
}

#' All the clusters in one row, where neighbours differ in shade
#' @param clusters Factor from `largestClasses()`.
#' @inheritParams classRows
#' @return List as from `classRows()`.
#' @noRd
clusterRow <- function(clusters, position, top, height) {
  row <- classRows(factor(ifelse(is.na(clusters), NA, "Clusters")), position, top, height)
  turn <- as.integer(stats::reorder(clusters, position, stats::median))
  shades <- c("grey15", "grey65", "grey35", "grey80", "grey50")
  row$marks$value <- rep_len(shades, nlevels(clusters))[turn[row$marks$leaf]]
  row
}
