maxProfiles <- 12
maxProfileLines <- 50
maxProfileFeatures <- 100

#' Each cluster's mean in the original features
#' @param fit A `DPMixtureFit`.
#' @param classes Factor from `largestClasses()`.
#' @param settings List from `runtimeSettings()`.
#' @noRd
plotProfiles <- function(fit, classes, settings) {
  assay <- getAssay(fit)
  shown <- readFeatures(fit, settings, selected.only = TRUE)
  moments <- computeClusterMoments(shown, classes, settings)
  sizes <- tabulate(classes, nlevels(classes))
  features <- marginNames(moments$mean, 1)
  titles <- sprintf("%s (n = %s)", shorten(levels(classes)), countOf(sizes))
  # One or two values have a level, but no shape.
  centred <- length(features) > 2 || !is.null(assay$groups)
  if (centred && assay$by == "rows") {
    level <- colMeans(moments$mean, na.rm = TRUE)
    moments$mean <- sweep(moments$mean, 2, level)
    # Without `groups`, level can be all that sets a cluster apart.
    if (is.null(assay$groups)) titles <- paste0(titles, sprintf("\nlevel %.3g", level))
  }
  if (length(features) > maxProfileFeatures) {
    return(profileHeatmap(moments, sizes, features, titles, attr(classes, "caption"), settings))
  }
  items <- lapply(split(seq_along(classes), classes), function(indices) {
    indices[evenlySpaced(length(indices), maxProfileLines)]
  })
  members <- readFeatureValues(shown, seq_along(features), unlist(items))
  if (centred && assay$by == "rows") members <- sweep(members, 2, colMeans(members, na.rm = TRUE))
  if (centred && assay$by == "columns") {
    level <- c(computeGroupMoments(shown, matrix(1, length(classes)), settings)$mean)
    members <- members - level
    moments$mean <- moments$mean - level
  }
  axis <- profileAxis(features, assay$groups)
  profileLines(moments$mean, members, rep(seq_along(items), lengths(items)), axis, titles) +
    ggplot2::labs(
      x = NULL, y = if (centred) "Difference from the row's mean" else "Value",
      caption = attr(classes, "caption")
    )
}

#' Where the features or conditions lie along a profile
#' @param features Vector of their names.
#' @param groups Factor or `NULL`, the fit's conditions.
#' @return List with their `x`, their `names`, and `numeric`: whether `x` are their values.
#' @noRd
profileAxis <- function(features, groups) {
  # factor() writes numbers with the decimal mark that the user has chosen.
  text <- gsub(getOption("OutDec"), ".", features, fixed = TRUE, useBytes = TRUE)
  values <- suppressWarnings(as.numeric(text))
  if (is.character(features) && all(is.finite(values)) && !anyDuplicated(values)) {
    return(list(x = values, names = features, numeric = TRUE))
  }
  # Alphabetical levels, as of "10h" and "2h", were not chosen, so the columns give the order.
  sorted <- !is.null(groups) && !is.unsorted(levels(groups))
  x <- if (sorted) match(levels(groups), unique(groups)) else seq_along(features)
  list(x = x, names = shorten(features, 16), numeric = FALSE)
}

#' Mean profiles over those of some members
#' @param means,members Double matrices of features by clusters, and by items.
#' @param cluster Integer vector with an element for each of `members`.
#' @param axis List from `profileAxis()`.
#' @param titles Character vector that names the clusters.
#' @noRd
profileLines <- function(means, members, cluster, axis, titles) {
  points <- function(values, cluster) {
    data.frame(
      x = axis$x, value = c(values), line = c(col(values)),
      cluster = factor(cluster[col(values)], seq_along(titles))
    )
  }
  count <- length(axis$x)
  columns <- min(ceiling(sqrt(length(titles))), if (count > 20) 3 else 4)
  named <- order(axis$x)[seq(1, count, by = ceiling(count * columns / 52))]
  draw <- if (count == 1) ggplot2::geom_point else ggplot2::geom_line
  # Doses that span two or more powers of ten would crowd one end of a linear axis.
  logged <- axis$numeric && min(axis$x) > 0 && max(axis$x) >= 100 * min(axis$x) &&
    stats::median(axis$x) < max(axis$x) / 5
  scale <- if (logged) {
    ggplot2::scale_x_log10(labels = function(x) sprintf("%g", x))
  } else if (!axis$numeric) {
    ggplot2::scale_x_continuous(breaks = axis$x[named], labels = axis$names[named])
  }
  mapping <- ggplot2::aes(.data$x, .data$value, group = .data$line)
  ggplot2::ggplot(points(means, seq_along(titles)), mapping) +
    draw(data = points(members, cluster), colour = "grey45", alpha = 0.2, na.rm = TRUE) +
    draw(colour = safeColours[1], na.rm = TRUE) +
    ggplot2::geom_point(colour = safeColours[1], size = 3 / sqrt(count), na.rm = TRUE) +
    ggplot2::facet_wrap(
      "cluster",
      ncol = columns, labeller = ggplot2::as_labeller(stats::setNames(titles, seq_along(titles)))
    ) +
    scale +
    makePlotTheme(
      axis.text.x = if (axis$numeric) ggplot2::element_text(size = 6.5) else uprightText(6.5),
      strip.text = ggplot2::element_text(size = 7.5, margin = ggplot2::margin(1, 0, 2))
    )
}

#' The features that best separate the clusters, where lines could not show them all
#' @param moments List from `computeClusterMoments()`.
#' @param sizes Integer vector, the clusters' sizes.
#' @param features,titles Vectors that name the features and the clusters.
#' @param caption String or `NULL`.
#' @inheritParams plotProfiles
#' @noRd
profileHeatmap <- function(moments, sizes, features, titles, caption, settings) {
  weights <- (!is.na(moments$mean)) * rep(sizes, each = length(features))
  average <- function(values) rowSums(values * weights, na.rm = TRUE) / rowSums(weights)
  # The median keeps features that barely vary from looking decisive.
  within <- average(moments$variance)
  within <- array(within + stats::median(within, na.rm = TRUE) + 1e-300, dim(weights))
  markers <- contrastClusters(moments$mean, within, sizes, settings)
  chosen <- leadingMarkers(markers, 50 %/% length(sizes))
  centred <- (moments$mean - average(moments$mean))[chosen, , drop = FALSE]
  position <- seq_along(chosen)
  tiles <- data.frame(cluster = c(col(centred)), feature = position, difference = c(centred))
  names <- shorten(features[chosen])
  among <- sprintf("%d of %s features", length(chosen), countOf(length(features)))

  ggplot2::ggplot(tiles, ggplot2::aes(.data$feature, .data$cluster, fill = .data$difference)) +
    ggplot2::geom_tile(width = 1, height = 1) +
    ggplot2::scale_fill_gradient2(
      name = "Difference\nfrom the\noverall mean", low = "#08457E", high = "#C63D00",
      na.value = "grey65", limits = c(-1, 1) * max(abs(centred), 1e-300, na.rm = TRUE)
    ) +
    ggplot2::scale_x_continuous(breaks = position, labels = names, expand = c(0, 0)) +
    ggplot2::scale_y_reverse(breaks = seq_along(titles), labels = titles, expand = c(0, 0)) +
    ggplot2::labs(x = NULL, y = NULL, caption = joinCaptions(
      paste("The", among, "that best mark each group."), caption
    )) +
    makePlotTheme(axis.text.x = uprightText(6.5), axis.ticks = ggplot2::element_blank())
}
