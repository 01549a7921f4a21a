# The heatmap is one panel whose rows are one unit high, and whose width is about one.

# What can be read at knitr's default size.
shownMarkers <- 30
maxTracks <- 12
maxTrackClasses <- 8
maxHeatmapItems <- 600
minClusterWidth <- 0.03
clusterSpacing <- 0.006
trackSpacing <- 0.5
barHeight <- 2
# Colours saturate at this many standard deviations.
heatLimit <- 2.5

#' Markers by items, split by cluster, below tracks of annotation
#' @param fit A `DPMixtureFit`.
#' @param shown List from `shownClusters()`.
#' @param tracks Named list from `readTracks()`.
#' @param position Numeric vector: each item's position in the tree.
#' @param markers Integer or `NULL`: how many to show for each cluster.
#' @param settings List from `runtimeSettings()`.
#' @noRd
plotHeatmap <- function(fit, shown, tracks, position, markers, settings) {
  columns <- heatmapColumns(shown$classes, position)
  features <- readFeatures(fit, settings)
  assay <- getAssay(fit)
  chosen <- if (is.null(assay$groups)) {
    bestMarkers(features, shown, markers, settings)
  } else {
    order(profileAxis(features$names, assay$groups)$x)
  }
  # A few markers get taller rows, or the tracks would outweigh them.
  height <- max(1, shownMarkers / length(chosen))
  values <- readFeatureValues(features, chosen, seq_along(assay$names))
  moments <- marginMoments(values, 1, settings)
  z <- (values[, columns$item, drop = FALSE] - moments$mean) / sqrt(moments$variance)
  tiles <- data.frame(
    xmin = columns$xmin[col(z)], xmax = columns$xmax[col(z)], ymin = -height * c(row(z)),
    z = pmax(-heatLimit, pmin(heatLimit, c(z)))
  )
  certainty <- clusterCertainty(shown, settings)
  drawn <- c(
    list(barTrack(certainty$values, columns, 0:1, "grey35")),
    lapply(rev(tracks), function(track) {
      if (is.factor(track)) classTrack(track, columns) else barTrack(track, columns)
    })
  )
  stack <- stackTracks(drawn)
  rows <- height * length(chosen) + stack$height
  size <- min(7, 270 / rows)
  title <- if (is.null(assay$groups)) "Markers" else "Conditions"
  named <- length(assay$names) <= maxNames
  upright <- max(nchar(shown$short)) > 3 || length(shown$short) > 9

  edges <- ggplot2::aes(xmin = .data$xmin, xmax = .data$xmax, ymin = .data$ymin)
  ggplot2::ggplot(mapping = edges) +
    ggplot2::geom_rect(ggplot2::aes(ymax = .data$ymin + height, fill = .data$z), tiles) +
    ggplot2::geom_rect(ggplot2::aes(ymax = .data$ymax), stack$marks, fill = stack$marks$colour) +
    ggplot2::scale_fill_gradient2(
      name = "Standard\ndeviations", low = "#08457E", high = "#C63D00", na.value = "grey75",
      limits = c(-1, 1) * heatLimit
    ) +
    ggplot2::scale_x_continuous(
      breaks = if (named) (columns$xmin + columns$xmax) / 2,
      labels = if (named) shorten(assay$names, 16)[columns$item], expand = c(0, 0),
      sec.axis = ggplot2::dup_axis(
        breaks = unname(tapply(columns$xmin + columns$xmax, columns$cluster, mean)) / 2,
        labels = shown$short
      )
    ) +
    ggplot2::scale_y_continuous(
      breaks = c(height * (0.5 - seq_along(chosen)), stack$breaks),
      expand = ggplot2::expansion(add = c(0, trackSpacing)),
      labels = c(shorten(features$names[chosen]), stack$names),
      sec.axis = ggplot2::dup_axis(
        breaks = c(stack$middles, -height * length(chosen) / 2),
        labels = c(certainty$title, rev(shorten(names(tracks), 16)), title)
      )
    ) +
    ggplot2::labs(caption = joinCaptions(
      if (nrow(columns) < sum(!is.na(shown$classes))) {
        sprintf("%d of %s items are shown, evenly spaced.", nrow(columns), countOf(ncol(values)))
      },
      if (any(vapply(tracks, nlevels, 0L) > maxTrackClasses)) {
        sprintf("A track shows its %d largest classes.", maxTrackClasses)
      },
      attr(shown$classes, "caption")
    )) +
    makePlotTheme(
      panel.border = ggplot2::element_blank(), axis.ticks = ggplot2::element_blank(),
      axis.title = ggplot2::element_blank(), legend.key.width = ggplot2::unit(0.7, "lines"),
      axis.text.x.bottom = uprightText(min(7, 300 / nrow(columns))),
      axis.text.x.top = ggplot2::element_text(
        size = 7, face = "bold", angle = 90 * upright, hjust = 0.5 * !upright, vjust = 0.5 * upright
      ),
      axis.text.y.left = ggplot2::element_text(size = size, colour = "grey15"),
      axis.text.y.right = ggplot2::element_text(size = min(8, 1.4 * size), face = "bold")
    )
}

#' The items to draw, from left to right
#' @param classes Factor from `largestClasses()`.
#' @inheritParams plotHeatmap
#' @return Data frame with `item`, `cluster`, `xmin` and `xmax`.
#' @noRd
heatmapColumns <- function(classes, position) {
  members <- split(order(position), classes[order(position)])
  widths <- pmax(lengths(members) / sum(lengths(members)), minClusterWidth)
  members <- Map(members, widths, f = function(indices, width) {
    indices[evenlySpaced(length(indices), round(width * maxHeatmapItems))]
  })
  cluster <- rep(seq_along(members), lengths(members))
  width <- unname(widths / lengths(members))[cluster]
  right <- cumsum(width) + clusterSpacing * cluster
  data.frame(item = unlist(members, use.names = FALSE), cluster, xmin = right - width, xmax = right)
}

#' The best markers of the shown clusters
#' @param features List from `readFeatures()`.
#' @inheritParams plotHeatmap
#' @return Integer vector of their positions.
#' @noRd
bestMarkers <- function(features, shown, markers, settings) {
  markers <- markers %||% max(1, min(10, shownMarkers %/% nlevels(shown$classes)))
  memberships <- fittedMemberships(shown$draws, shown$labels, settings)
  ranked <- rankMarkers(features, memberships, shown$labels, settings)
  leadingMarkers(ranked[ranked$cluster %in% shown$labels[!is.na(shown$classes)], ], markers)
}

#' The two kinds of track: a row of marks for each class, or a bar for each item
#' @param values Factor or numeric vector with an element for each item.
#' @param columns Data frame from `heatmapColumns()`.
#' @param limits Numeric vector, the values at the bottom and the top.
#' @param colour String.
#' @return List with its `height`, the `breaks` and `names` of its rows, and `marks`, a data frame
#'   of coloured rectangles.
#' @noRd
classTrack <- function(values, columns) {
  classes <- largestClasses(values, maxTrackClasses)
  breaks <- nlevels(classes) + 0.5 - seq_len(nlevels(classes))
  row <- as.integer(classes)[columns$item]
  every.row <- columns[rep(seq_len(nrow(columns)), length(breaks)), ]
  marks <- rbind(
    rectangles(every.row, rep(breaks, each = nrow(columns)) - 0.42, 0.84, "grey95"),
    rectangles(columns, breaks[row] - 0.42, 0.84, classColours(classes)[row])
  )
  list(height = length(breaks), breaks = breaks, names = shorten(levels(classes)), marks = marks)
}

barTrack <- function(values, columns, limits = range(values, finite = TRUE), colour = "#1C6AAE") {
  fraction <- (as.numeric(values[columns$item]) - as.numeric(limits[1])) / diff(as.numeric(limits))
  # The minimum value keeps a stub, which tells it from a missing one.
  height <- barHeight * (0.06 + 0.94 * pmax(0, pmin(1, replace(fraction, is.nan(fraction), 1))))
  ground <- rectangles(columns, 0, barHeight, "grey95")
  list(
    height = barHeight, breaks = barHeight / 2,
    names = paste(format(limits, digits = 2, trim = TRUE), collapse = " to "),
    marks = rbind(ground, rectangles(columns, 0, height, colour))
  )
}

rectangles <- function(columns, ymin, height, colour) {
  stats::na.omit(data.frame(columns[c("xmin", "xmax")], ymin, ymax = ymin + height, colour))
}

#' Tracks stacked vertically
#' @param tracks List of results of `classTrack()` and `barTrack()`, lowest first.
#' @return One such result, with the `middles` of the tracks.
#' @noRd
stackTracks <- function(tracks) {
  heights <- vapply(unname(tracks), `[[`, 0, "height")
  bottoms <- cumsum(heights + trackSpacing) - heights
  marks <- Map(tracks, bottoms, f = function(track, bottom) {
    track$marks[c("ymin", "ymax")] <- track$marks[c("ymin", "ymax")] + bottom
    track$marks
  })
  joined <- function(parts) unlist(parts, use.names = FALSE)
  list(
    height = sum(heights + trackSpacing), middles = bottoms + heights / 2,
    breaks = joined(Map(`+`, lapply(tracks, `[[`, "breaks"), bottoms)),
    names = joined(lapply(tracks, `[[`, "names")), marks = do.call(rbind, unname(marks))
  )
}

#' The annotation to show
#' @param labels As in `plot.DPMixtureFit()`.
#' @inheritParams plotHeatmap
#' @return Named list of factors and of numbers or dates, each with an element for each item.
#' @noRd
readTracks <- function(labels, fit) {
  assay <- getAssay(fit)
  n <- length(assay$names)
  if (methods::is(labels, "DataFrame")) labels <- as.data.frame(labels, optional = TRUE)
  columns <- if (is.data.frame(labels)) {
    lapply(stats::setNames(seq_along(labels), names(labels)), function(j) labels[j])
  } else if (is.character(labels) && is.null(names(labels)) &&
    (length(labels) != n || all(labels %in% names(assay$annotation)))) {
    if (length(labels) > maxTracks) alignAnnotation(labels, assay$names, n, "labels", "items")
    lapply(stats::setNames(nm = labels), annotationColumn, assay$annotation, "labels", 1)
  } else if (!is.null(labels)) {
    list(Class = labels)
  }
  if (length(columns) > maxTracks) {
    raiseError("{.arg labels} has {length(columns)} columns, and at most {maxTracks} can be shown.")
  }
  Map(columns, names(columns), f = function(column, name) {
    values <- annotationVector(column, "labels")
    values <- alignAnnotation(values, assay$names, n, "labels", "items")
    if (all(is.na(values))) raiseError("{.val {name}} in {.arg labels} is missing for every item.")
    if (isContinuous(values)) unname(values) else asClasses(values)
  })
}
