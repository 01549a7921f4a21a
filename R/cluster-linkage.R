linkageMethods <- c(
  "average", "single", "complete", "mcquitty", "ward.D", "ward.D2", "centroid", "median"
)

#' A tree or distances from a mixture fit
#'
#' `as.hclust()` links the items into a tree that works with [plot()], [cutree()],
#' [as.dendrogram()] and whatever else takes the result of [hclust()]. `as.dist()` gives 1 - p,
#' where p is the probability from [coClustering()].
#'
#' Between clusters p is 0, and within a clear cluster it is 1, so p alone leaves the top and the
#' bottom of a tree undecided. The default dissimilarity is therefore \eqn{(1 - p) + (1 - r) / 2},
#' where \eqn{r} is the cosine between the items' positions on their principal components;
#' `vignette("methods-mixture", "vstmix")` defines it. Heights lie between 0 and 2. The added term
#' is under 1, so a cluster that is in every draw is always one branch of the tree.
#'
#' With average linkage, a merge's height is the mean dissimilarity between the two groups that it
#' joins. On `"coclustering"`, that is the probability that an item from each is in a different
#' cluster.
#'
#' Where several merges have the same height, their order does not depend on the order of the input.
#' They are arranged as a balanced tree that keeps nearby items together. The branches of every
#' merge are then turned so that similar ones stand side by side.
#'
#' Average linkage of more than 5,000 items has two stages, so that its time and memory grow only
#' linearly. Each cluster of [clusterLabels()] is cut into blocks of up to 1,000 nearby items, which
#' are linked within themselves until 3,000 branches are left in all. Those branches are then linked
#' by their exact mean dissimilarities. A merge that would lie below one of its branches is raised
#' to that height. The other methods link up to 65,536 items, and take 8 bytes times the squared
#' number of items. If the system will not grant that memory, you get an error at once.
#'
#' @param x,m A fit from [fitDPMixture()].
#' @param dissimilarity String. `"coclustering"` is 1 - p, as in the paper. `"combined"` adds the
#'   items' geometry.
#' @param method String, any method of [hclust()].
#' @param num.threads Integer, the maximum number of threads.
#' @param ... Not used.
#' @param diag,upper Logical, as in [as.dist()].
#' @return An `hclust` whose labels are in the order of the input, or a `dist`.
#' @examples
#' set.seed(1)
#' fit <- fitDPMixture(scale(USArrests), chains = 2, sweeps = 500)
#' plot(as.hclust(fit), cex = 0.6)
#'
#' # The paper's tree.
#' paper <- as.hclust(fit, "coclustering")
#' table(cutree(paper, h = 0.5))
#' @importFrom stats as.hclust
#' @export
as.hclust.DPMixtureFit <- function(x, dissimilarity = c("combined", "coclustering"),
                                   method = "average",
                                   num.threads = getOption("vstmix.threads", 2), ...) {
  rlang::check_dots_empty()
  dissimilarity <- checkChoice(dissimilarity, c("combined", "coclustering"))
  method <- checkChoice(method, linkageMethods)
  settings <- runtimeSettings(num.threads)
  fit <- openMixtureFit(x)
  draws <- readDraws(fit, settings)
  tree <- linkItems(draws, itemGeometry(fit), dissimilarity, method, settings)
  tree$call <- call("as.hclust", if (is.name(substitute(x))) substitute(x) else quote(fit))
  tree
}

#' @rdname as.hclust.DPMixtureFit
#' @importFrom stats as.dist
#' @export
as.dist.DPMixtureFit <- function(m, diag = FALSE, upper = FALSE) {
  draws <- readDraws(m)
  style <- list(Labels = draws$names, Diag = checkFlag(diag), Upper = checkFlag(upper))
  settings <- runtimeSettings()
  withinMemory(
    4 * draws$items^2, sprintf("A dist of %s items", countOf(draws$items)),
    "as.hclust() and clusterLabels() need none, and coClustering() takes a `subset`.",
    pairDistances(draws, seq_len(draws$items), matrix(0, 0, draws$items), settings, style)
  )
}

#' 1 - p, plus half the squared distance between points
#' @param draws List from `readDraws()`.
#' @param items Integer vector, the items to take.
#' @param points Numeric matrix with a column for each of `items`, and perhaps no rows.
#' @param settings List from `runtimeSettings()`.
#' @param style List of further attributes.
#' @return A `dist`.
#' @noRd
pairDistances <- function(draws, items, points, settings, style = list()) {
  distances <- cpp_dissimilarities(draws, items, points, settings)
  attributes(distances) <- c(list(Size = length(items), class = "dist"), style)
  distances
}

#' Link items into a tree
#' @inheritParams pairDistances
#' @param geometry Numeric matrix of items by dimensions.
#' @param dissimilarity,method Strings, as in `as.hclust.DPMixtureFit()`.
#' @param blocks List from `itemBlocks()`. Only average linkage takes more than one.
#' @return An `hclust`.
#' @noRd
linkItems <- function(draws, geometry, dissimilarity, method, settings, blocks = NULL) {
  n <- draws$items
  instead <- "Average linkage has no such limit."
  if (n < 2) raiseError("A tree needs two or more items, not {n}.")
  if (method != "average" && n > 65536) {
    raiseError(
      "{.arg method} {.val {method}} links up to 65,536 items, not {countOf(n)}.",
      i = instead
    )
  }
  single.block <- method != "average" || n <= maxCompared
  blocks <- blocks %||% itemBlocks(draws, geometry, settings, single.block)
  items <- unlist(blocks)
  points <- t(geometry[items, , drop = FALSE])
  added <- if (dissimilarity == "combined") points else points[0, , drop = FALSE]
  linked <- if (length(blocks) == 1) {
    withinMemory(
      8 * n^2, sprintf("Linking %s items by method \"%s\"", countOf(n), method), instead,
      fastcluster::hclust(pairDistances(draws, items, added, settings), method)
    )
  } else {
    withinLimits(linkBlocks(draws, items, added, lengths(blocks), settings))
  }
  tree <- cpp_arrange_tree(linked$merge, linked$height, points, sort = length(blocks) > 1)
  leaf <- tree$merge < 0
  tree$merge[leaf] <- -items[-tree$merge[leaf]]
  tree$order <- items[tree$order]
  about <- list(labels = draws$names, method = method, call = NULL, dist.method = dissimilarity)
  structure(c(tree, about), class = "hclust")
}
