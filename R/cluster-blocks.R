# Up to this many items, every pair is compared. More are compared within blocks of similar items.
maxCompared <- 5000
blockSize <- 1000

#' Blocks of items within which all pairs can be compared
#' @param draws List from `readDraws()`.
#' @param geometry Numeric matrix of items by dimensions.
#' @param settings List from `runtimeSettings()`.
#' @param single.block Logical: whether to keep all the items in one block.
#' @param size Integer, the maximum block size otherwise.
#' @return List of integer vectors, in an order that the order of the input does not affect.
#' @noRd
itemBlocks <- function(draws, geometry, settings, single.block = draws$items <= maxCompared,
                       size = blockSize) {
  if (!is.finite(sum(geometry))) {
    raiseError(
      "The fit's scores are invalid: expected finite values.",
      i = "Fit it anew with {.fn fitDPMixture}."
    )
  }
  items <- do.call(order, lapply(seq_len(ncol(geometry)), function(d) geometry[, d]))
  if (single.block) {
    return(list(items))
  }
  clusters <- split(items, estimateLabels(draws, "vi", settings)[items])
  unlist(recursive = FALSE, use.names = FALSE, lapply(clusters, function(members) {
    split(members, cpp_spatial_blocks(t(geometry[members, , drop = FALSE]), size))
  }))
}

#' Average linkage in two stages: within each block, and then among the branches that this leaves
#' @param items Integer vector, the items of each block in turn.
#' @param sizes Integer vector, the blocks' sizes.
#' @param branches Integer, the number of branches at which the first stage ends.
#' @inheritParams pairDistances
#' @return List with `merge` and `height` as in an `hclust` of `items`, but not in order of height.
#' @noRd
linkBlocks <- function(draws, items, points, sizes, settings, branches = 3000) {
  within <- cpp_link_within_blocks(draws, items, points, sizes, branches, settings)
  roots <- branchRoots(within$merge, length(items))
  nodes <- unique(roots)
  branch <- match(roots, nodes)
  distances <- structure(
    cpp_group_dissimilarities(draws, items, points, branch, settings),
    Size = length(nodes), class = "dist"
  )
  top <- fastcluster::hclust(distances, "average", members = tabulate(branch))
  above <- ifelse(top$merge < 0, nodes[abs(top$merge)], top$merge + nrow(within$merge))
  list(merge = rbind(within$merge, above), height = c(within$height, top$height))
}

#' The highest node above each leaf of a forest, numbered as in an `hclust`
#' @param merge Integer matrix of two columns.
#' @param n Integer, the number of leaves.
#' @noRd
branchRoots <- function(merge, n) {
  up <- seq_len(n + nrow(merge))
  up[ifelse(merge < 0, -merge, n + merge)] <- n + row(merge)
  # Each pass doubles the length of the jumps.
  while (!identical(higher <- up[up], up)) up <- higher
  up <- up[seq_len(n)]
  ifelse(up > n, up - n, -up)
}
