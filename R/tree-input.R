# Enough for the ten million leaves that the help pages promise, and some nodes with one child.
maxTreeNodes <- 3e7

#' Any kind of tree as a list of branches
#' @param tree An `hclust`, `dendrogram`, `phylo` or `DPMixtureFit`.
#' @param name String, the argument's name.
#' @return List. `parent` and `child` (integer) number the nodes from 0, leaves first; `tied`
#'   (logical) marks the branches of no length; `leaves` (integer) counts the leaves, `labels`
#'   (character or `NULL`) names them, and `annotation` is a fit's data frame about them.
#' @noRd
readTree <- function(tree, name) {
  annotation <- if (inherits(tree, "DPMixtureFit")) tree$annotation
  if (inherits(tree, c("DPMixtureFit", "twins"))) tree <- stats::as.hclust(tree)
  read <- if (inherits(tree, "hclust")) {
    hclustBranches
  } else if (inherits(tree, "dendrogram")) {
    dendrogramBranches
  } else if (inherits(tree, "phylo")) {
    phyloBranches
  } else {
    raiseError(
      "{.arg {name}} must be an hclust, a dendrogram, a phylo or a fit, not {describe(tree)}.",
      i = "Make a tree with {.fn hclust} or {.fn fitDPMixture}."
    )
  }
  branches <- withValidTree(name, {
    if (!is.list(tree)) malformed("it has fewer than two leaves")
    read(tree)
  })
  if (!is.null(branches$labels)) {
    branches$labels <- as.character(branches$labels)
    if (length(branches$labels) != branches$leaves) {
      raiseTreeError(name, sprintf(
        "it has %.0f labels for %.0f leaves", length(branches$labels), branches$leaves
      ))
    }
  }
  c(branches, list(annotation = annotation, name = name))
}

# R and C++ report a fault of a tree in the same way, and one handler adds the argument's name.
malformed <- function(cause) stop(errorCondition(cause, class = "std::invalid_argument"))

withValidTree <- function(name, expr) {
  tryCatch(expr, "std::invalid_argument" = function(e) raiseTreeError(name, conditionMessage(e)))
}

raiseTreeError <- function(name, cause) {
  raiseError("{.arg {name}} is not a valid tree: {cause}.", i = "Build it again from the data.")
}

#' Check a two-column matrix of node numbers
#' @param x Any object.
#' @param field String, the name of the tree's element that holds it.
#' @noRd
nodeNumbers <- function(x, field) {
  if (!is.matrix(x) || !is.numeric(x) || ncol(x) != 2 || nrow(x) < 1) {
    malformed(sprintf("`%s` is not a numeric matrix with two columns", field))
  }
  if (nrow(x) > maxTreeNodes) malformed("it is past the limit of ten million leaves")
  if (anyNA(x) || max(x, -min(x)) > 1e9 || (is.double(x) && any(x != round(x)))) {
    malformed(sprintf("`%s` holds values that are not node numbers", field))
  }
  x
}

checkLengths <- function(x, n, field) {
  if (!is.numeric(x) || length(x) != n || anyNA(x)) {
    malformed(sprintf("`%s` does not hold %.0f numbers", field, n))
  }
  as.numeric(x)
}

hclustBranches <- function(tree) {
  merge <- nodeNumbers(tree[["merge"]], "merge")
  branches <- cpp_hclust_branches(merge, checkLengths(tree[["height"]], nrow(merge), "height"))
  c(branches, list(leaves = nrow(merge) + 1L, labels = tree[["labels"]]))
}

phyloBranches <- function(tree) {
  edge <- nodeNumbers(tree[["edge"]], "edge")
  lengths <- tree[["edge.length"]]
  # ape marks an unknown length as missing.
  known <- if (is.null(lengths)) rep(1, nrow(edge)) else replace(lengths, is.na(lengths), 1)
  list(
    parent = edge[, 1] - 1L, child = edge[, 2] - 1L,
    tied = checkLengths(known, nrow(edge), "edge.length") == 0,
    leaves = length(tree[["tip.label"]]), labels = tree[["tip.label"]]
  )
}

# A dendrogram's leaves hold their positions in the data, which give their order here.
dendrogramBranches <- function(tree) {
  nodes <- cpp_dendrogram_nodes(tree, maxTreeNodes)
  leaves <- which(nodes$leaf)
  if (anyNA(nodes$index[leaves])) malformed("a leaf is not a single number")
  if (anyNA(nodes$height[!nodes$leaf])) malformed("a node has no height")
  leaves <- leaves[order(nodes$index[leaves])]
  number <- integer(length(nodes$leaf))
  number[c(leaves, which(!nodes$leaf))] <- seq_along(number) - 1L
  parent <- nodes$parent[-1]
  labels <- unlist(nodes$label[leaves], use.names = FALSE)
  # as.dendrogram() labels the leaves of a tree without names by their positions.
  if (identical(labels, seq_along(leaves))) labels <- NULL
  list(
    parent = number[parent], child = number[-1],
    tied = !nodes$leaf[-1] & nodes$height[-1] == nodes$height[parent],
    leaves = length(leaves), labels = labels
  )
}

#' The tree in the format that the scores take, checked to be one rooted tree
#' @param branches List from `readTree()`.
#' @param ties String, the tie rule.
#' @param keep Logical vector: the leaves that are not pruned.
#' @return Integer matrix with a column for each leaf kept.
#' @noRd
layOutTree <- function(branches, ties, keep = rep(TRUE, branches$leaves)) {
  tied <- if (ties == "collapse") branches$tied else logical(length(branches$tied))
  withValidTree(branches$name, cpp_make_tree(branches$parent, branches$child, tied, keep))
}

leafNames <- function(branches) {
  if (is.null(branches$labels)) as.character(seq_len(branches$leaves)) else branches$labels
}

#' Match the leaves of two trees
#' @param first,second Lists from `readTree()`.
#' @return List of two integer vectors: where each tree's leaves stand in the other, or `NA`.
#' @noRd
matchLeaves <- function(first, second) {
  if (first$leaves == second$leaves && identical(first$labels, second$labels)) {
    return(rep(list(seq_len(first$leaves)), 2))
  }
  if (is.null(first$labels) && is.null(second$labels)) {
    raiseError(
      "The trees have {first$leaves} and {second$leaves} leaves, and no names to match them by.",
      i = "Name the items before you cluster them."
    )
  }
  names <- lapply(list(first, second), function(tree) {
    labels <- leafNames(tree)
    repeated <- anyDuplicated(labels)
    if (repeated) {
      raiseError(
        "{.arg {tree$name}} has several leaves named {.val {labels[repeated]}}.",
        i = "Leaves are matched by name. Use {.fn make.unique} before you cluster."
      )
    }
    labels
  })
  forward <- match(names[[1]], names[[2]])
  if (all(is.na(forward))) {
    raiseError(
      "No leaf name of {.arg {first$name}} matches one of {.arg {second$name}}.",
      i = "Their first leaves are {.val {names[[1]][1]}} and {.val {names[[2]][1]}}."
    )
  }
  list(forward, match(seq_len(second$leaves), forward))
}
