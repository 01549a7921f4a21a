#' A tree coloured by how well each leaf fits its class
#'
#' Draws the tree above a row of marks for each class. Leaves and marks are coloured by
#' [LeafHarmony()], so that leaves far from the rest of their class stand out. Grey leaves have no
#' class, or are alone in theirs. Up to 80 leaves are named, and up to 21 classes marked.
#'
#' @param tree An `hclust`, a fit from [fitDPMixture()], or a `dendrogram` or `phylo` that
#'   [as.hclust()] can convert.
#' @inheritParams DendrogramPurity
#' @return A ggplot object.
#' @examples
#' plotHarmony(hclust(dist(iris[1:4]), "average"), iris$Species)
#' @importFrom rlang .data %||%
#' @export
plotHarmony <- function(tree, labels, ties = c("collapse", "binary")) {
  drawn <- drawableTree(tree, "tree")
  branches <- readTree(drawn, "tree")
  if (inherits(tree, "DPMixtureFit")) branches$annotation <- tree$annotation
  scored <- scoreHarmony(branches, labels, ties)
  n <- branches$leaves
  nodes <- layOutNodes(drawn)
  classes <- largestClasses(scored$classes)
  rows <- classRows(classes, nodes$position, -0.02, min(0.08, 0.9 / nlevels(classes)))
  rows$marks$value <- scored$harmony[rows$marks$leaf]
  purity <- mean(scored$harmony, na.rm = TRUE)

  ggplot2::ggplot() +
    scoredTree(treeSegments(nodes, scored$harmony), n) +
    rows$guides +
    markLayer(rows) +
    scoreScale("Leaf\nharmony", c(1, 0)) +
    nameAxis(drawn$labels, nodes$position) +
    ggplot2::scale_y_continuous(breaks = rows$breaks, labels = rows$names, expand = c(0.005, 0)) +
    ggplot2::labs(
      subtitle = if (!is.na(purity)) sprintf("Dendrogram purity %.2f", purity),
      caption = attr(classes, "caption")
    ) +
    treeTheme(n)
}

#' Two trees face to face, coloured by where they disagree
#'
#' Joins each leaf to itself in the other tree by a line coloured by [LeafDisparity()]. Branches are
#' turned so that few lines cross. Up to 80 leaves are named, and up to 10,000 joined.
#'
#' @param tree1,tree2 Each an `hclust`, a fit from [fitDPMixture()], or a `dendrogram` or `phylo`
#'   that [as.hclust()] can convert.
#' @param titles Character vector of length 2, written above the trees.
#' @inheritParams LeafDisparity
#' @return A ggplot object.
#' @examples
#' distances <- dist(scale(USArrests))
#' plotDisparity(
#'   hclust(distances, "average"), hclust(distances, "ward.D2"),
#'   titles = c("Average", "Ward")
#' )
#' @export
plotDisparity <- function(tree1, tree2, ties = c("collapse", "binary"),
                          titles = c("First tree", "Second tree"),
                          num.threads = getOption("vstmix.threads", 2)) {
  if (!is.character(titles) || length(titles) != 2) {
    raiseError("{.arg titles} must be two strings, not {describe(titles)}.")
  }
  trees <- list(drawableTree(tree1, "tree1"), drawableTree(tree2, "tree2"))
  disparity <- unname(LeafDisparity(trees[[1]], trees[[2]], ties, num.threads))
  twins <- matchLeaves(readTree(trees[[1]], "tree1"), readTree(trees[[2]], "tree2"))
  nodes <- untangle(trees, twins)
  n <- max(lengths(twins))
  in.second <- twins[[2]]
  in.second[is.na(in.second)] <- length(twins[[1]]) + seq_len(sum(is.na(in.second)))
  values <- list(disparity[seq_along(twins[[1]])], disparity[in.second])

  names <- lapply(trees, function(tree) if (n <= maxNames) shorten(tree$labels, 20))
  # The lines span -0.5 to 0.5. Then come the names, and then the trees.
  start <- 0.53 + 0.007 * nameSize(n) * max(0, nchar(unlist(names)))
  links <- data.frame(
    x = -0.5, xend = 0.5, y = downThePage(nodes[[1]]$position, nodes[[1]]),
    yend = downThePage(nodes[[2]]$position[twins[[1]]], nodes[[2]]), value = values[[1]]
  )
  links <- links[order(links$value), ]
  # Past this many, more lines would only hide the others.
  links <- links[evenlySpaced(nrow(links), 10000), ]

  ggplot2::ggplot() +
    segmentLayer(links[!is.na(links$yend), ], n, lineWidth(n), alpha = min(1, 15 / sqrt(n))) +
    facingTree(nodes[[1]], names[[1]], values[[1]], -1, start, n) +
    facingTree(nodes[[2]], names[[2]], values[[2]], 1, start, n) +
    scoreScale("Leaf\ndisparity", c(0, max(disparity, 0.1))) +
    ggplot2::scale_x_continuous(
      breaks = c(-1, 1) * (start + 0.5), labels = titles, position = "top", expand = c(0.01, 0)
    ) +
    ggplot2::scale_y_continuous(breaks = NULL, expand = c(0.01, 0)) +
    treeTheme(n) +
    ggplot2::theme(axis.text.x.top = ggplot2::element_text(size = 10, angle = 0, hjust = 0.5))
}

#' Turn each tree in turn towards the other's order of leaves
#' @param trees List of two `hclust` objects.
#' @param twins List from `matchLeaves()`.
#' @return List of two results of `layOutNodes()`.
#' @noRd
untangle <- function(trees, twins) {
  nodes <- list(layOutNodes(trees[[1]]), NULL)
  for (side in c(2, 1, 2, 1, 2)) {
    nodes[[side]] <- layOutNodes(trees[[side]], nodes[[3 - side]]$position[twins[[side]]])
  }
  nodes
}

downThePage <- function(x, nodes) (0.5 - x) / length(nodes$position)

#' One side of two trees face to face
#' @param nodes List from `layOutNodes()`.
#' @param names Character vector, empty for no names.
#' @param values Numeric vector that colours the leaves.
#' @param side Number: -1 for the left, 1 for the right.
#' @param start Number, the distance of the leaves from the middle.
#' @param n Integer, the leaves of the larger tree.
#' @return List of layers.
#' @noRd
facingTree <- function(nodes, names, values, side, start, n) {
  segments <- treeSegments(nodes, values)
  segments[c("x", "xend", "y", "yend")] <- c(
    side * (start + segments[c("y", "yend")]), downThePage(segments[c("x", "xend")], nodes)
  )
  list(
    scoredTree(segments, n),
    if (length(names)) {
      ggplot2::annotate(
        "text", side * (start - 0.025), downThePage(nodes$position, nodes),
        label = names, hjust = (1 + side) / 2, size = nameSize(n) / ggplot2::.pt, colour = "grey15"
      )
    }
  )
}
