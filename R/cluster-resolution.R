# Minimum size of one of the `k` requested clusters, as a fraction of an even split.
minEvenFraction <- 0.5

# A matrix of draws has no data, so all its items are given one position.
drawsGeometry <- function(fit, draws) {
  if (is.null(fit)) matrix(0, draws$items, 1) else itemGeometry(fit)
}

defaultTree <- function(fit, draws, settings) {
  linkItems(draws, drawsGeometry(fit, draws), "combined", "average", settings)
}

#' A tree, ready to be cut into any number of clusters
#' @param tree An `hclust` from `defaultTree()`.
#' @param fit A `DPMixtureFit`, or `NULL` for a matrix of draws.
#' @param labels Factor from `estimateLabels()`.
#' @inheritParams estimateLabels
#' @return Function of `k` and `min.size`, which gives `k` clusters as `clusterLabels()` does.
#' @noRd
treeCutter <- function(tree, fit, draws, labels, settings) {
  sizes <- tabulate(labels)
  distinct <- if (!is.null(fit)) sizes[distinctClusters(fit, draws, labels, settings)]
  branches <- branchSizes(tree$merge)
  points <- t(drawsGeometry(fit, draws))
  function(k, min.size = 1) {
    if (k == sum(sizes >= min.size)) {
      return(withoutSmall(labels, min.size))
    }
    min.branch.size <- min(
      minEvenFraction * draws$items / k, sizes[min(k, length(sizes))],
      utils::head(distinct[distinct >= minComparisonSize], k)
    )
    cuts <- countCuts(branches, k, min.branch.size, min.size)
    roots <- branchRoots(tree$merge[seq_len(draws$items - 1 - cuts), , drop = FALSE], draws$items)
    joinBranches(numberBySize(roots), k, min.size, draws, points, settings)
  }
}

#' The items under each merge of a tree
#' @param merge Integer matrix, as in an `hclust`.
#' @return Matrix of the same shape: the size of each merge's two branches.
#' @noRd
branchSizes <- function(merge) {
  n <- nrow(merge) + 1
  nodes <- ifelse(merge < 0, -merge, n + merge)
  size <- rep(1, 2 * n - 1)
  for (m in seq_len(n - 1)) size[n + m] <- size[nodes[m, 1]] + size[nodes[m, 2]]
  array(size[nodes], dim(merge))
}

#' How many top merges to undo so that `k` branches have at least `min.branch.size` items
#'
#' If no cut has that many, smaller branches count too, down to `min.size`.
#' @param branches Matrix from `branchSizes()`.
#' @param k,min.size Integers.
#' @param min.branch.size Number.
#' @noRd
countCuts <- function(branches, k, min.branch.size, min.size) {
  min.branch.size <- max(min.branch.size, min.size)
  gained <- rowSums(branches >= min.branch.size) - (rowSums(branches) >= min.branch.size)
  counts <- (nrow(branches) + 1 >= min.branch.size) + cumsum(c(0, rev(gained)))
  cuts <- match(k, utils::head(counts, k + maxCompared)) - 1
  if (!is.na(cuts)) {
    return(cuts)
  }
  if (min.branch.size == min.size) {
    raiseError(
      "No cut of the tree gives {k} cluster{?s} of at least {min.size} items.",
      i = "Lower {.arg k} or {.arg min.size}."
    )
  }
  countCuts(branches, k, min.branch.size / 2, min.size)
}

#' Join each lesser branch to the one of the `k` largest with the lowest mean dissimilarity
#' @param branch Factor from `numberBySize()`.
#' @param points Double matrix, the geometry's dimensions by items.
#' @inheritParams countCuts
#' @inheritParams estimateLabels
#' @return Factor named by item.
#' @noRd
joinBranches <- function(branch, k, min.size, draws, points, settings) {
  count <- nlevels(branch)
  target <- seq_len(count)
  if (count > k) {
    apart <- withinLimits(
      cpp_group_dissimilarities(draws, seq_along(branch), points, as.integer(branch), settings)
    )
    apart <- as.matrix(structure(apart, Size = count, class = "dist"))
    target[-seq_len(k)] <- max.col(-apart[-seq_len(k), seq_len(k), drop = FALSE], "first")
  }
  target[tabulate(branch) < min.size] <- NA
  stats::setNames(numberBySize(target[branch]), draws$names)
}

#' Clusters numbered from the largest down
#' @param labels Vector with a cluster, or `NA`, for each item.
#' @return Factor.
#' @noRd
numberBySize <- function(labels) {
  codes <- match(labels, unique(labels[!is.na(labels)]))
  by.size <- order(tabulate(codes), decreasing = TRUE)
  structure(match(codes, by.size), levels = as.character(seq_along(by.size)), class = "factor")
}

#' Labels in which the items of small clusters are `NA`
#' @param labels Factor from `estimateLabels()`.
#' @inheritParams countCuts
#' @noRd
withoutSmall <- function(labels, min.size) {
  sizes <- tabulate(labels)
  if (sizes[1] < min.size) {
    raiseError("{.arg min.size} is {min.size}, but the largest cluster has {sizes[1]} item{?s}.")
  }
  if (all(sizes >= min.size)) labels else factor(labels, levels(labels)[sizes >= min.size])
}
