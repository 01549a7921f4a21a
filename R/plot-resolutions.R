# The plot runs to the default number of clusters, within these limits.
shownResolutions <- c(8, 15)
# A smaller fraction of the width cannot hold a cluster's size.
minLabelledFraction <- 0.06

#' The clusters at each `k`, and how well the draws support them
#' @param fit A `DPMixtureFit`.
#' @param draws List from `readDraws()`.
#' @param settings List from `runtimeSettings()`.
#' @noRd
plotResolutions <- function(fit, draws, settings) {
  default <- estimateLabels(draws, "vi", settings)
  max.k <- min(max(nlevels(default), shownResolutions[1]), shownResolutions[2])
  counts <- seq_len(min(max.k, length(getDistinctItems(fit))))[-1]
  tree <- defaultTree(fit, draws, settings)
  cut <- treeCutter(tree, fit, draws, default, settings)
  blocks <- do.call(rbind, lapply(counts, function(k) {
    labels <- cut(k)
    membership <- measureAgreement(draws, labels, "vi", settings)$membership
    segments <- data.frame(
      k = k, size = tabulate(labels), distinct = distinctClusters(fit, draws, labels, settings),
      membership = c(tapply(membership, labels, mean))
    )[order(tapply(order(tree$order), labels, stats::median)), ]
    cbind(segments, right = cumsum(segments$size))
  }))
  distinct <- tapply(blocks$distinct, blocks$k, sum)
  wide <- blocks[blocks$size >= minLabelledFraction * draws$items, ]

  ggplot2::ggplot(blocks, ggplot2::aes(.data$right - .data$size / 2, .data$k)) +
    ggplot2::geom_tile(
      ggplot2::aes(width = .data$size, fill = .data$membership),
      height = 0.85, colour = "white", linewidth = 0.6
    ) +
    ggplot2::geom_text(
      data = wide, label = paste0(countOf(wide$size), ifelse(wide$distinct, "", "*")), size = 2.6,
      colour = ifelse(wide$membership > 0.7, "white", "black")
    ) +
    probabilityScale("Mean\nmembership") +
    ggplot2::scale_x_continuous(breaks = NULL, expand = c(0, 0)) +
    ggplot2::scale_y_reverse(
      breaks = counts, expand = c(0.005, 0),
      labels = paste0("k = ", counts, ifelse(counts == nlevels(default), " (default)", "")),
      sec.axis = ggplot2::dup_axis(labels = paste(distinct, "distinct"))
    ) +
    ggplot2::labs(x = NULL, y = NULL, caption = joinCaptions(
      "Each block is a cluster, with its size.", notDistinctNote
    )) +
    makePlotTheme(panel.border = ggplot2::element_blank(), axis.ticks = ggplot2::element_blank())
}
