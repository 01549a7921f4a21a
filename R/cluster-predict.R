#' Cluster memberships of fitted or new items
#'
#' Gives a matrix with a row for each item and a column for each cluster, whose rows sum to 1.
#'
#' Without `newdata`, these are the memberships of the fitted items. In each draw, an item's
#' co-clustered items vote for the clusters that they are labelled with, and the votes are averaged
#' over the draws. Draws that leave the item alone count towards `"new"`.
#'
#' A new item joins one of a draw's clusters or opens its own, with the probability that the model
#' gives. That cluster's items then vote in the same way. New items are classified one at a time,
#' and do not change the fit. Missing values are sampled as in the fit.
#'
#' An item of an unseen class can fall among the fitted ones on their principal components, and
#' differ in all else. So where there are more than 10 features, what the components leave of its
#' profile is compared with what they leave of the fitted items. If that remainder is much larger
#' than is expected in a cluster, or is much more concentrated in a few features, the probability of
#' that cluster passes to `"new"`. A much noisier sample of a known class is therefore new too.
#'
#' @param object A `DPMixtureFit`.
#' @param newdata A container oriented as the fitted data were, or a numeric vector for one item.
#'   Features are matched by name, and may have missing values. `NULL` takes the fitted items.
#' @inheritParams fitDPMixture
#' @inheritParams clusterSummary
#' @param batch If the fit's items had batches, those of the new items: a vector or factor, or the
#'   name of an annotation column. `NULL` takes the column that the fit was given. A known batch has
#'   its fitted effect removed. Any other is first laid over the fitted items, which takes at least
#'   two items and works better with many.
#' @param value.columns Names, positions or a logical vector: the columns of a table `newdata` that
#'   hold measurements. With `NULL`, the columns that the fit has seen keep their roles.
#' @param ... Not used.
#' @return Numeric matrix with a row for each item, a column for each cluster, and a last column
#'   `"new"` for belonging to none of them.
#' @examples
#' set.seed(1)
#' fit <- fitDPMixture(iris[-c(1, 51), 1:4], sweeps = 1000)
#' round(head(predict(fit)), 2)
#' round(predict(fit, rbind(iris[c(1, 51), 1:4], odd = c(1, 9, 1, 9))), 2)
#' @export
predict.DPMixtureFit <- function(object, newdata = NULL, loss = c("modularity", "vi", "binder"),
                                 assay.type = NULL, num.threads = getOption("vstmix.threads", 2),
                                 value.columns = NULL, labels = NULL, batch = NULL, ...) {
  rlang::check_dots_empty()
  fit <- sampledFit(object)
  settings <- runtimeSettings(num.threads)
  if (is.null(newdata) && !is.null(batch)) raiseError("{.arg batch} needs {.arg newdata}.")
  query <- if (!is.null(newdata)) {
    selected <- getPreprocessor(fit)$selected
    readNewAssay(getAssay(fit), selected, newdata, assay.type, value.columns, batch)
  }
  draws <- readDraws(fit, settings)
  labels <- itemClasses(labels, fit, draws, checkChoice(loss, lossNames), settings)
  memberships <- if (is.null(query)) {
    fittedMemberships(draws, labels, settings)
  } else {
    newMemberships(fit, query, labels, settings)
  }
  colnames(memberships) <- make.unique(c(levels(labels), "new"))
  memberships
}

#' The memberships of the fitted items; see `src/summary/membership.h`
#' @param draws List from `readDraws()`.
#' @inheritParams sumMemberships
#' @return Double matrix, items by clusters and then one more.
#' @noRd
fittedMemberships <- function(draws, labels, settings) {
  memberships <- withinMemory(
    8 * draws$items * nlevels(labels),
    sprintf("A matrix of %s items by %s clusters", countOf(draws$items), countOf(nlevels(labels))),
    "Use fewer clusters.",
    cpp_fitted_memberships(draws, clusterCodes(labels), nlevels(labels), settings)
  )
  rownames(memberships) <- draws$names
  memberships
}

#' The memberships of new items
#' @param query List from `readNewAssay()`.
#' @inheritParams sumMemberships
#' @noRd
newMemberships <- function(fit, query, labels, settings) {
  assay <- getAssay(fit)
  preprocessor <- getPreprocessor(fit)
  if (is.null(preprocessor$imputation) && anyNA(query$data)) {
    indices <- chooseReferenceItems(fit, labels)
    reference <- preprocessFittedItems(preprocessor, assay, settings, indices)
    preprocessor$imputation <- cpp_fit_imputation(reference, settings)
  }
  # An extreme value of a new item is evidence that it is out of distribution.
  preprocessor$limits <- NULL
  validateMagnitude(query$data, "newdata")
  items <- applyPreprocessor(preprocessor, assay, query$data, query$batch, settings)
  on.exit(cpp_release_items(items))
  names <- dimnames(query$data)[[itemMargin(assay$by)]]
  validateItems(items, names, length(preprocessor$selected), "newdata")
  weights <- sumMemberships(fit, items, labels, settings) *
    cbind(computeInDistributionRatios(fit, items, labels, settings), 1)
  rownames(weights) <- names
  weights / rowSums(weights)
}

#' Memberships by position in the views, summed over the draws
#' @param fit A `DPMixtureFit` from `sampledFit()`.
#' @param items List from `applyPreprocessor()`, the new items.
#' @param labels Factor with an element for each fitted item.
#' @param settings List from `runtimeSettings()`.
#' @return Double matrix, new items by clusters and then one more.
#' @noRd
sumMemberships <- function(fit, items, labels, settings) {
  embeddings <- getEmbeddings(fit)
  scores <- lapply(embeddings, projectItems, items, settings)
  conditions <- buildDesign(getAssay(fit), getPreprocessor(fit)$selected)$conditions
  none <- nlevels(labels) + 1L
  sumView <- function(view, problem, chains) {
    points <- scores[[view$embedding]][, seq_len(view$dims), drop = FALSE]
    errors <- computeMeasurementErrors(
      items, embeddings[[view$embedding]], points, conditions, settings, view$errors$rounding.steps
    )
    groups <- pointLabels(getPoints(fit, view), clusterCodes(labels))
    if (isEnsemble(fit)) chains <- lapply(chains, prepareMember, groups, problem, countRounds(fit))
    withSampler(cpp_memberships(problem, chains, groups, none, points, errors, settings))
  }
  sums <- Map(sumView, getViews(fit), listProblems(fit), chainsByView(fit))
  # Joining items that are in no cluster comes to the same as opening one.
  memberships <- unname(t(rowsum(Reduce(`+`, sums), c(seq_len(none), none))))
  constrainMemberships(memberships, scores, fit, labels, settings)
}

# An ensemble classifies new items with about this many draws of each view.
predictionDraws <- 100
# A member's subsample may lack a small cluster, so it gains this many of each cluster's points.
representativeCount <- 5
# The level of a weight of one; see `src/mixture/tails.h`.
unitLevel <- as.raw(6)

#' A member with the draws and the points that classify new items
#' @param chain A chain.
#' @param groups Integer vector, the cluster of each of the view's points.
#' @param problem List from `mixtureProblem()`.
#' @param rounds Number from `countRounds()`.
#' @noRd
prepareMember <- function(chain, groups, problem, rounds) {
  draw.count <- ceiling(predictionDraws / rounds)
  chain <- takeDraws(chain, evenlySpaced(length(chain$parameters), draw.count))
  # Rasmussen's model has a sampled mean for each of the chain's own clusters, and for no other.
  if (is.null(chain$subsample) || problem$model == "rasmussen") {
    return(chain)
  }
  rare <- which(tabulate(groups[chain$subsample], max(groups))[groups] < representativeCount)
  added <- unlist(lapply(split(rare, groups[rare]), utils::head, representativeCount))
  subsample <- sort(union(chain$subsample, added))
  if (nrow(chain$levels) > 0) {
    levels <- matrix(unitLevel, length(subsample), ncol(chain$levels))
    levels[match(chain$subsample, subsample), ] <- chain$levels
    chain$levels <- levels
  }
  chain$subsample <- subsample
  chain
}
