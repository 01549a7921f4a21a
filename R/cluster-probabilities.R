#' The probability that two items belong together
#'
#' For each pair of items, the fraction of the posterior draws in which they are in one cluster.
#'
#' The matrix takes 8 bytes for each pair: 0.75 GiB for 10,000 items and 75 GiB for 100,000. If the
#' system will not grant that memory, you get an error at once. [clusterLabels()] and average
#' linkage by [as.hclust()][as.hclust.DPMixtureFit] need no such matrix.
#'
#' @param x A fit from [fitDPMixture()], or the draws of any sampler: a numeric matrix with a row
#'   for each draw and a column for each item. Labels are integers from 1 to 65,535 (or to the
#'   number of items, if that is more), and need not agree between draws. The label 0 is rejected,
#'   since some samplers mean a cluster by it and others none: add 1 if it is a cluster.
#' @param subset The items to keep, as names, positions or a logical vector. `NULL` keeps all.
#' @param num.threads Integer, the maximum number of threads.
#' @return Symmetric numeric matrix with ones on its diagonal, named by item.
#' @examples
#' draws <- rbind(c(a = 1, b = 1, c = 2, d = 2), c(1, 1, 1, 2), c(3, 3, 1, 1), c(1, 2, 3, 3))
#' coClustering(draws)
#' coClustering(draws, subset = c("a", "c"))
#' @export
coClustering <- function(x, subset = NULL, num.threads = getOption("vstmix.threads", 2)) {
  settings <- runtimeSettings(num.threads)
  draws <- readDraws(x, settings)
  items <- chooseItems(subset, draws)
  names <- draws$names[items]
  withinMemory(
    8 * length(items)^2, sprintf("The co-clustering matrix of %s items", countOf(length(items))),
    "Choose fewer items with `subset`. clusterLabels() and as.hclust() need no such matrix.",
    cpp_coclustering(draws, items, if (!is.null(names)) list(names, names), settings)
  )
}
