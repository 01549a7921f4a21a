#' Any kind of tree as an `hclust` that can be drawn
#' @inheritParams readTree
#' @return An `hclust`.
#' @noRd
drawableTree <- function(tree, name) {
  if (inherits(tree, "DPMixtureFit")) {
    return(stats::as.hclust(tree))
  }
  branches <- readTree(tree, name)
  layOutTree(branches, "binary")
  # The converter for phylo trees is registered only once its package is loaded.
  if (inherits(tree, "phylo")) requireNamespace("ape", quietly = TRUE)
  tree <- tryCatch(stats::as.hclust(tree), error = function(e) {
    raiseError(
      "{.arg {name}} cannot be drawn: {conditionMessage(e)}",
      i = "Plots need a tree that {.fn as.hclust} can convert."
    )
  })
  if (any(tree$merge >= row(tree$merge))) raiseTreeError(name, "a merge comes before its child")
  if (!all(is.finite(tree$height))) raiseTreeError(name, "it has an infinite height")
  tree$labels <- branches$labels
  tree
}

#' Where a tree's nodes stand
#' @param tree An `hclust`.
#' @param key Numeric vector with a value for each leaf. Of two children, the one with the smaller
#'   mean goes first.
#' @return List: `children`, an integer matrix of nodes numbered leaves first; for each node
#'   its `size`, the position of its `first` leaf, `x`, and `height` (scaled from 0 to 1); and
#'   `position`, the leaves' `x`.
#' @noRd
layOutNodes <- function(tree, key = match(seq_len(nrow(tree$merge) + 1), tree$order)) {
  n <- nrow(tree$merge) + 1L
  nodes <- ifelse(tree$merge < 0, -tree$merge, tree$merge + n)
  a <- nodes[, 1]
  b <- nodes[, 2]
  merges <- seq_len(n - 1)
  size <- rep(1, 2 * n - 1)
  total <- c(replace(key, is.na(key), mean(c(key, n / 2), na.rm = TRUE)), numeric(n - 1))
  for (m in merges) {
    size[n + m] <- size[a[m]] + size[b[m]]
    total[n + m] <- total[a[m]] + total[b[m]]
  }
  turned <- total[b] / size[b] < total[a] / size[a]
  left <- ifelse(turned, b, a)
  right <- ifelse(turned, a, b)
  x <- rep(1, 2 * n - 1)
  for (m in rev(merges)) {
    x[left[m]] <- x[n + m]
    x[right[m]] <- x[n + m] + size[left[m]]
  }
  first <- x
  for (m in merges) x[n + m] <- (x[left[m]] + x[right[m]]) / 2
  height <- tree$height - min(0, tree$height)
  list(
    children = cbind(left, right), size = size, first = first, x = x, position = x[seq_len(n)],
    height = c(numeric(n), height / max(height, 1e-300))
  )
}

#' The lines of a tree with its leaves at height 0 and its root at 1
#' @param nodes List from `layOutNodes()`.
#' @param values Numeric vector with a score for each leaf, or `NULL`.
#' @return Data frame with `x`, `y`, `xend` and `yend`. With `values` it also has `stem`, which
#'   marks the lines that reach height 0, and `value`, the mean score of their leaves.
#' @noRd
treeSegments <- function(nodes, values = NULL) {
  n <- length(nodes$position)
  # A subtree too narrow to see is drawn as one line.
  wide <- nodes$size > max(1, n / 200)
  merges <- which(wide[-seq_len(n)])
  left <- nodes$children[merges, 1]
  right <- nodes$children[merges, 2]
  child <- c(left, right)
  top <- nodes$height[n + merges]
  segments <- data.frame(
    x = nodes$x[c(left, child)], xend = nodes$x[c(right, child)], y = rep(top, 3),
    yend = c(top, (nodes$height * wide)[child])
  )
  if (is.null(values)) {
    return(segments)
  }
  values <- values[order(nodes$position)]
  sumOver <- function(terms) {
    before <- c(0, cumsum(terms))
    before[nodes$first[child] + nodes$size[child]] - before[nodes$first[child]]
  }
  means <- sumOver(replace(values, is.na(values), 0)) / sumOver(!is.na(values))
  # Rounding must not carry a mean off the colour scale.
  segments$value <- c(rep(NA, length(top)), pmin(pmax(means, 0), max(0, values, na.rm = TRUE)))
  segments$stem <- c(logical(length(top)), !wide[child])
  segments
}
