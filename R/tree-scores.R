#' How well a tree keeps known classes together
#'
#' `LeafHarmony()` scores how well each leaf sits among its class, and `DendrogramPurity()`
#' scores the whole tree. Purity is 1 when each class fills a subtree of its own. A leaf with low
#' harmony may be unusual, or wrongly labelled.
#'
#' To find a leaf's harmony, pair it with another leaf of its class, and take the smallest subtree
#' that holds both. Some fraction of the leaves in that subtree belong to the class. The harmony is
#' the mean of this fraction over all such partners, and the purity is the mean harmony of the
#' leaves.
#'
#' A leaf that is alone in its class has no partner, so its harmony is `NA` and it stays out of the
#' mean. It still counts towards the size of the subtrees that hold it. Leaves whose label is `NA`
#' are removed from the tree before anything is scored.
#'
#' Both scores are exact. Their time grows almost in proportion to the number of leaves, for any
#' number of classes and any shape of tree. A tree may have up to ten million leaves.
#'
#' @param tree An `hclust`, a `dendrogram`, an \pkg{ape} `phylo`, or a fit from [fitDPMixture()],
#'   which stands for its default tree. The root of a `phylo` is taken to be where it is stored.
#' @param labels Vector or factor with the class of each leaf. If it has names, they are matched to
#'   those of the leaves. Otherwise it must follow the order of the data that were clustered, or of
#'   `tip.label` for a `phylo`. If `tree` is a fit, it may be the name of an annotation column.
#' @param ties String, what to do with merges at the same height. `"collapse"` joins a merge to its
#'   parent if both have the same height, because `hclust()` orders such merges only by the order of
#'   its input. `"binary"` takes every merge as it is stored.
#' @param weight String. `"leaf"` gives every leaf the same weight, as the paper does. `"pair"`
#'   gives the same weight to every pair of leaves of one class, so that large classes count for
#'   more.
#' @return `DendrogramPurity()` returns one number from 0 to 1. `LeafHarmony()` returns such a
#'   number for each leaf, named by leaf and in the order of the data.
#' @seealso [plotHarmony()] draws the result. [LeafDisparity()] compares two trees without classes.
#' @examples
#' tree <- hclust(dist(iris[1:4]), "average")
#' DendrogramPurity(tree, iris$Species)
#'
#' harmony <- LeafHarmony(tree, iris$Species)
#' tapply(harmony, iris$Species, mean)
#' @export
DendrogramPurity <- function(tree, labels, ties = c("collapse", "binary"),
                             weight = c("leaf", "pair")) {
  weight <- checkChoice(weight, c("leaf", "pair"))
  scored <- scoreHarmony(readTree(tree, "tree"), labels, ties)
  if (all(is.na(scored$harmony))) {
    raiseError(
      "No two leaves have the same value of {.arg labels}, so the tree has no purity.",
      i = "Give each leaf its class, not its name."
    )
  }
  if (weight == "leaf") {
    return(mean(scored$harmony, na.rm = TRUE))
  }
  mates <- tabulate(scored$classes)[scored$classes] - 1
  stats::weighted.mean(scored$harmony, mates, na.rm = TRUE)
}

#' @rdname DendrogramPurity
#' @export
LeafHarmony <- function(tree, labels, ties = c("collapse", "binary")) {
  branches <- readTree(tree, "tree")
  stats::setNames(scoreHarmony(branches, labels, ties)$harmony, branches$labels)
}

#' Each leaf's class and harmony
#' @param branches List from `readTree()`.
#' @inheritParams DendrogramPurity
#' @return List with the factor `classes` and the numeric vector `harmony`.
#' @noRd
scoreHarmony <- function(branches, labels, ties) {
  ties <- checkChoice(ties, c("collapse", "binary"))
  if (is.null(labels)) raiseError("{.arg labels} must give each leaf's class, not NULL.")
  classes <- resolveAnnotation(
    labels, branches$annotation, branches$labels, branches$leaves, "labels",
    margin = 1, noun = "leaves"
  )
  harmony <- cpp_leaf_harmony(layOutTree(branches, ties, keep = !is.na(classes)), classes)
  harmony[is.na(harmony)] <- NA_real_
  list(classes = classes, harmony = harmony)
}

#' Where two trees of the same items disagree
#'
#' Scores each leaf by how differently two trees position it. No classes are needed.
#'
#' Each subtree of one tree is matched to the most similar subtree of the other. Similarity is the
#' Jaccard index, which is the number of leaves that two subtrees share, divided by the number that
#' are in either. A leaf's disparity in one tree is one minus the mean index of the subtrees that
#' hold it, from the leaf itself up to the root. The result is the smaller of its disparities in the
#' two trees, so it does not matter which tree comes first.
#'
#' Leaves are matched by name. If both trees have the same names in the same order, or neither has
#' any, they are matched by position. A leaf that is in only one tree gets its disparity in that
#' tree. The result is exact, and its time grows almost in proportion to the number of leaves, of
#' which there may be up to ten million.
#'
#' @param tree1,tree2 Each an `hclust`, a `dendrogram`, an \pkg{ape} `phylo`, or a fit from
#'   [fitDPMixture()], which stands for its default tree.
#' @inheritParams DendrogramPurity
#' @param num.threads Integer, the maximum number of threads.
#' @return Numeric vector named by leaf: those of `tree1`, then any that only `tree2` has. It is 0
#'   where the trees agree, and approaches 1 where they do not.
#' @seealso [plotDisparity()] draws the result. [DendrogramPurity()] scores a tree against classes.
#' @examples
#' distances <- dist(scale(USArrests))
#' disparity <- LeafDisparity(hclust(distances, "average"), hclust(distances, "ward.D2"))
#' head(sort(disparity, decreasing = TRUE))
#' @export
LeafDisparity <- function(tree1, tree2, ties = c("collapse", "binary"),
                          num.threads = getOption("vstmix.threads", 2)) {
  ties <- checkChoice(ties, c("collapse", "binary"))
  settings <- runtimeSettings(num.threads)
  first <- readTree(tree1, "tree1")
  second <- readTree(tree2, "tree2")
  twins <- matchLeaves(first, second)
  sides <- cpp_leaf_disparity(
    layOutTree(first, ties), layOutTree(second, ties), twins[[1]], twins[[2]], settings
  )
  extra <- which(is.na(twins[[2]]))
  disparity <- c(pmin(sides[[1]], sides[[2]][twins[[1]]], na.rm = TRUE), sides[[2]][extra])
  if (!is.null(first$labels) || !is.null(second$labels)) {
    names(disparity) <- c(leafNames(first), leafNames(second)[extra])
  }
  disparity
}
