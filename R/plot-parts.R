# Parts that several plots share.

# Past these, names and classes could not be read.
maxNames <- 80
maxClasses <- 21

# Okabe and Ito's colours less yellow and grey, then three of Paul Tol's: both sets were chosen for
# colour blindness. Further classes repeat them, so plots also tell classes by position or shape.
safeColours <- c(
  "#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#000000", "#999933",
  "#882255", "#332288"
)

classColours <- function(classes) rep_len(safeColours, nlevels(classes))

#' A scale from good (dark blue) to bad (orange)
#' @param name String, the legend's title.
#' @param limits Numeric vector: the good end, then the bad.
#' @noRd
scoreScale <- function(name, limits) {
  ggplot2::scale_colour_viridis_c(
    name = name, option = "plasma", end = 0.78, direction = sign(diff(limits)),
    limits = range(limits), na.value = "grey65"
  )
}

probabilityScale <- function(name) {
  ggplot2::scale_fill_gradientn(
    name = name, limits = c(0, 1 + 1e-9),
    colours = c("#F6F8FA", "#B5D4E9", "#5BA3D0", "#1C6AAE", "#08265A")
  )
}

makePlotTheme <- function(...) {
  ggplot2::theme_bw(base_size = 10) +
    ggplot2::theme(
      panel.grid = ggplot2::element_blank(),
      strip.background = ggplot2::element_blank(),
      legend.title = ggplot2::element_text(size = 9, margin = ggplot2::margin(b = 4)),
      plot.caption = ggplot2::element_text(colour = "grey35")
    ) +
    ggplot2::theme(...)
}

uprightText <- function(size) {
  ggplot2::element_text(size = size, angle = 90, hjust = 1, vjust = 0.5, colour = "grey15")
}

treeTheme <- function(n) {
  makePlotTheme(
    panel.border = ggplot2::element_blank(), axis.ticks = ggplot2::element_blank(),
    axis.title = ggplot2::element_blank(), axis.text.x = uprightText(nameSize(n)),
    axis.text.y = ggplot2::element_text(size = 7, colour = "grey15")
  )
}

nameSize <- function(n) min(8, 330 / n)

lineWidth <- function(n) max(0.2, min(0.45, 3 / sqrt(n)))

#' Names cut to a width, and still as distinct as they were
#'
#' Long names lose first the start and then the end that they share, and last their middle.
#' @param text Vector.
#' @param width Integer, the number of characters.
#' @noRd
shorten <- function(text, width = 24) {
  text <- encodeString(as.character(text))
  long <- unique(text[nchar(text) > width])
  if (length(long) == 0) {
    return(text)
  }
  letters <- strsplit(long, "")
  excess <- max(lengths(letters)) - width + 3
  shared <- sharedLength(letters)
  directory.end <- max(0, which(letters[[1]][seq_len(shared)] %in% c("/", "\\")))
  start <- max(min(shared, excess), directory.end - 1)
  backwards <- lapply(letters, function(x) rev(utils::tail(x, length(x) - start)))
  end <- min(sharedLength(backwards), excess)
  short <- if (start > 3) paste0("...", substring(long, start + 1)) else long
  if (max(nchar(short)) > width && end > 3) {
    short <- paste0(substr(short, 1, nchar(short) - end), "...")
  }
  half <- (width - 3) %/% 2
  last <- substring(short, nchar(short) - half + 1)
  middle <- paste0(substr(short, 1, width - 3 - half), "...", last)
  short <- make.unique(ifelse(nchar(short) > width, middle, short), sep = " ")
  ifelse(text %in% long, short[match(text, long)], text)
}

#' How many first letters two or more names share
#' @param letters List of character vectors.
#' @noRd
sharedLength <- function(letters) {
  positions <- seq_len(if (length(letters) > 1) min(lengths(letters)) else 0)
  differs <- Reduce(`|`, lapply(letters, function(characters) {
    characters[positions] != letters[[1]][positions]
  }))
  match(TRUE, c(differs, TRUE)) - 1
}

#' Keep the largest classes
#' @param classes Factor.
#' @param max.classes Integer, the maximum number of classes to keep.
#' @return Factor in which the other classes are `NA`, with a `caption` attribute that says so.
#' @noRd
largestClasses <- function(classes, max.classes = maxClasses) {
  kept <- utils::head(order(tabulate(classes, nlevels(classes)), decreasing = TRUE), max.classes)
  caption <- if (nlevels(classes) > max.classes) {
    sprintf("The %d largest of %s groups are shown.", max.classes, countOf(nlevels(classes)))
  }
  structure(factor(classes, levels(classes)[sort(kept)]), caption = caption)
}

#' A row of marks for each class, below a tree
#'
#' Rows name their classes directly, which works for more classes than colours can tell apart.
#' @param classes Factor from `largestClasses()`, in the order of the leaves.
#' @param position Integer vector: each leaf's position from the left.
#' @param top,height Numbers: where the rows start, and the height of each.
#' @return List: `marks`, a data frame of rectangles with each one's `leaf` and `row`; their
#'   `alpha`; `guides`, a layer; and the `breaks` and `names` of the rows.
#' @noRd
classRows <- function(classes, position, top, height) {
  rows <- stats::reorder(classes, position, stats::median)
  leaf <- which(!is.na(rows))
  row <- as.integer(rows)[leaf]
  breaks <- top - height * (seq_len(nlevels(rows)) - 0.5)
  # A mark narrower than this would vanish in print. One that is widened is also made paler.
  half <- max(0.5, length(position) / 2000)
  marks <- data.frame(
    leaf = leaf, row = row, xmin = position[leaf] - half, xmax = position[leaf] + half,
    ymin = breaks[row] - 0.42 * height, ymax = breaks[row] + 0.42 * height
  )
  guides <- ggplot2::annotate(
    "rect",
    xmin = 0.5, xmax = length(position) + 0.5, ymin = breaks - 0.42 * height,
    ymax = breaks + 0.42 * height, fill = "grey95"
  )
  list(
    marks = marks, alpha = sqrt(0.5 / half), guides = if (length(breaks)) guides,
    breaks = breaks, names = shorten(levels(rows))
  )
}

# Rectangles take their fill from the colour scale, which leaves the fill scale to a heatmap.
markLayer <- function(rows) {
  ggplot2::geom_rect(
    ggplot2::aes(
      xmin = .data$xmin, xmax = .data$xmax, ymin = .data$ymin, ymax = .data$ymax,
      colour = .data$value, fill = ggplot2::after_scale(.data$colour)
    ),
    rows$marks,
    linetype = 0, alpha = rows$alpha
  )
}

#' Lines from the columns `x`, `y`, `xend` and `yend`
#' @param segments Data frame. If it has the column `value`, that gives the colour.
#' @param n Integer, the number of leaves.
#' @param ... For `geom_segment()`.
#' @noRd
segmentLayer <- function(segments, n, linewidth = lineWidth(n), ...) {
  ends <- ggplot2::aes(.data$x, .data$y, xend = .data$xend, yend = .data$yend, colour = .data$value)
  if (is.null(segments$value)) ends$colour <- NULL
  ggplot2::geom_segment(ends, segments, linewidth = linewidth, lineend = "round", ...)
}

#' A tree in grey, with its leaves' lines in colour
#' @param segments Data frame from `treeSegments()`.
#' @inheritParams segmentLayer
#' @return List of layers.
#' @noRd
scoredTree <- function(segments, n) {
  list(
    segmentLayer(segments[!segments$stem, names(segments) != "value"], n, colour = "grey30"),
    segmentLayer(segments[segments$stem, ], n, linewidth = 1.8 * lineWidth(n))
  )
}

nameAxis <- function(names, position) {
  shown <- !is.null(names) && length(position) <= maxNames
  ggplot2::scale_x_continuous(
    breaks = if (shown) position, labels = if (shown) shorten(names), expand = c(0.003, 0)
  )
}

joinCaptions <- function(...) if (length(c(...))) paste(c(...), collapse = "\n")
