#' Cluster with a Dirichlet-process mixture
#'
#' Groups the rows or the columns of `x` into clusters, and learns how many there are. The result is
#' not one clustering, but a sample of hundreds that are all plausible given the data. Each of these
#' is called a *draw*. [coClustering()], [clusterLabels()] and [as.hclust()][as.hclust.DPMixtureFit]
#' turn the draws into probabilities, labels and a tree.
#'
#' The rows or columns that you cluster are called *items*, and the values that describe them are
#' their *features*. By default the clusters have heavy tails, so a noisy item can stay in its class
#' without widening it.
#'
#' @section What the default probability means:
#' The default fit is an ensemble. Each of its *members* is a short Markov chain for a mixture of up
#' to 1,000 randomly chosen items, and assigns all other items to its clusters. **The default p is
#' the probability that a draw of a random member puts two items in one cluster.** This is bagging:
#' p averages over subsamples and starts as well as over the posterior, and is not the posterior
#' probability of one model.
#'
#' Members also differ in their *view* of the data: the number of principal components, the form of
#' the covariance, and whether each item's profile is standardized so that only its shape counts.
#' The data cannot decide among these. Groups that every view finds keep a probability near 1, while
#' a split that only one view makes gets a low one. More items support more components, up to the
#' number that stand above the noise. `print()` lists the views.
#'
#' Sets of three or more items that lie far from all others are never joined, however many or small
#' they are.
#'
#' For the probabilities of **one posterior distribution of all items**, give `subsample.size =
#' Inf`, a single `n.pcs`, or `model = "rasmussen"`. That takes much longer for thousands of items,
#' and may not converge.
#'
#' @section Imperfect values:
#' * **Missing values** are sampled along with the clusters, so an item that lacks the deciding
#'   values stays in doubt. If the items or features of low intensity lack clearly more values, as
#'   in mass spectrometry, they are taken to be missing not at random, because they were low.
#' * **Coarsely rounded values**, such as scores from 1 to 5, are sampled within their rounding
#'   interval, so that ties make no clusters.
#' * **An outlier**, far outside the range of its feature and shared by at most one other item, is
#'   winsorized to a few times that range. It cannot make `n.features` select its feature.
#' * **Identical items** count once, and always share a cluster. The exception is data in which
#'   items can be equal by chance: one or two features, or only rounded ones. A few technical
#'   replicates stay in their classes.
#'
#' `print()` tells you if a fit has missing or rounded values or outliers. If `prior` fixes `scale`,
#' only missing values get this treatment, and all others are modelled exactly as they are.
#'
#' Raw counts and intensities are rejected, because a few of the largest features would decide the
#' clusters. Transform them with [fitVST()] first.
#'
#' @section Batches:
#' `batch` removes a shift in each feature between batches of samples. Subtracting each batch's mean
#' would also remove any class that is more common in one batch than in another. So the batches are
#' first aligned on the components that vary within them, class upon class, and only what still
#' separates them is removed. `n.features` ranks the features by their variance within batches, and
#' [getEmbedding()] gives the corrected components.
#'
#' Batches must share classes for this to work. A class that fills a batch of its own cannot be told
#' from that batch's effect, and may be removed with it. There is a warning if an annotation column
#' has a single value in each batch, or if only noise is left within batches. A batch of one sample
#' is an error.
#'
#' When rows are clustered, `batch` may describe either the rows or the columns, and its length says
#' which. If there are as many rows as columns, name its values. If you also give `groups`, `batch`
#' always describes the columns. The batch effects are then estimated for each row, alongside the
#' effects of the conditions, and subtracted.
#'
#' @section Conditions and replicates:
#' With `groups`, rows are clustered by how they differ between conditions, and their abundance does
#' not count. Replicates are averaged, and a condition with more of them has more weight. A row
#' whose replicates disagree more than most has an uncertain position, and so stays in doubt. With
#' three or more conditions, the size of a change counts in half of the members, and only its shape
#' in the others. For shape alone, set `standardize = TRUE`. If there are no replicates, give each
#' column a condition of its own.
#'
#' @section When sampling stops:
#' In one *sweep*, a chain reconsiders the cluster of every item that it samples. With `sweeps =
#' NULL`, sampling goes on until the Monte Carlo error of p is within `precision`; see
#' [summary()][summary.DPMixtureFit]. An ensemble gains members until then, and the chains of one
#' posterior are run longer.
#'
#' If the error is still too large at a limit, sampling stops with a warning. The limit counts
#' sweeps and not time, so a seed gives the same result on a slow machine. In an interactive
#' session, Ctrl-C returns the fit so far, which [extendChains()] continues.
#'
#' @section Limits:
#' A view has at most 256 dimensions. Time and memory grow in proportion to the number of items, and
#' sparse data stay sparse. The draws take up to 5 bytes for each item in each draw, and if the
#' system will not grant that memory, you get an error before they are sampled.
#'
#' @param x Numeric matrix, data frame or Bioconductor container of transformed values; see
#'   [vstmix-containers].
#' @param by String: whether the items to cluster are the `"rows"` or the `"columns"`.
#' @param n.pcs `"auto"`, or integers: how many principal components to model. Several numbers
#'   are averaged over. `NULL` models the features exactly as given.
#' @param standardize `"auto"`, or logical: whether to centre and scale each item's profile, so that
#'   shape counts and level does not. `c(FALSE, TRUE)` averages over both. Outside the default
#'   ensemble, and for reduced dimensions, `"auto"` is `FALSE`.
#' @param model String. `"student"` has clusters with heavy tails, and learns how heavy they are.
#'   `"conjugate"` has Gaussian clusters. `"rasmussen"` is the Gaussian model of Wild, Rasmussen and
#'   Ghahramani, and for it `n.pcs = "auto"` means the 10 components that they used.
#' @param covariance String, for the first two models. Each cluster has its own `"full"` or
#'   `"diagonal"` covariance, or all have one `"shared"` full covariance. `"auto"` is `"full"`, to
#'   which the default ensemble adds the other two for large data with many signal components.
#' @param prior A [mixturePrior()]. By default every hyperparameter is learned.
#' @param chains Integer, the chains for each view, or `NULL` to choose. A view with more weight
#'   gets a multiple of this, and an ensemble may grow beyond it. Each chain starts from another
#'   partition. A single chain of `model = "rasmussen"` starts from one cluster, as in the paper.
#' @param sweeps Integer, the sweeps in each chain, burn-in included, or `NULL` to run until p is
#'   precise. With a number, there are 4 `chains` by default.
#' @param burn.in Integer, the first sweeps to discard, or `NULL` for a fifth. Needs `sweeps`.
#' @param draws Integer, the evenly spaced draws to keep from each chain, or `NULL` for as many as
#'   `precision` needs, and fewer for very many items.
#' @param n.features Integer or `NULL`: keep only this many of the most variable features.
#' @param assay.type String, integer or `NULL`: the assay or reduced dimensions to read. With
#'   `NULL`, the assays `"vst.unit"`, `"vst"` and `"logcounts"` are tried in that order, and then
#'   the first one.
#' @param checkpoint String or `NULL`: a new file in which to save the fit as it runs. It is
#'   replaced atomically, so after a crash `extendChains(readRDS(checkpoint))` goes on from there.
#' @param num.threads Integer, the maximum number of threads. It does not change the result.
#' @param BPPARAM A `BiocParallelParam` on whose workers to run the chains, or `NULL` for threads.
#'   The draws are the same, provided the processors have the same instruction set.
#' @param verbose Logical: whether to show a progress bar.
#' @param precision Number, the Monte Carlo error requested for an average co-clustering
#'   probability. Halving it takes about four times as long.
#' @param check.scale Logical: whether to reject values that look like raw counts or intensities.
#' @param value.columns Names, positions or a logical vector: the columns of a table that hold
#'   measurements. The fit remembers them. With `NULL`, the table is read only if it is clear which
#'   columns those are; see [vstmix-containers].
#' @param batch Vector or factor with the batch of each sample, or the name of such an annotation
#'   column, or `NULL`. Its effect is removed before clustering.
#' @param groups Vector or factor with the condition of each column, or the name of such an
#'   annotation column, or `NULL`. It is for clustering rows by the shape of their profiles.
#' @param subsample.size Integer, the items that each member of the ensemble samples, or `Inf` for
#'   the posterior of all items. `NULL` is 1,000 if `n.pcs` is `"auto"`, and otherwise `Inf`. With
#'   `Inf`, `n.pcs = "auto"` takes the middle one of the default views.
#' @return A `DPMixtureFit`. It holds plain R data, so [saveRDS()] preserves it.
#' @seealso `vignette("methods-mixture", "vstmix")` for the models and the sampler.
#' @examples
#' set.seed(1)
#' fit <- fitDPMixture(iris[, 1:4])
#' fit
#' table(clusterLabels(fit), iris$Species)
#'
#' \donttest{
#' # The paper's run and tree
#' fit <- fitDPMixture(iris[, 1:4],
#'   model = "rasmussen", chains = 1, sweeps = 330000, burn.in = 33000, draws = 100
#' )
#' tree <- as.hclust(fit, dissimilarity = "coclustering")
#' }
#' @export
fitDPMixture <- function(x, by = c("rows", "columns"), n.pcs = "auto", standardize = "auto",
                         model = c("student", "conjugate", "rasmussen"),
                         covariance = c("auto", "full", "diagonal", "shared"),
                         prior = mixturePrior(), chains = NULL, sweeps = NULL, burn.in = NULL,
                         draws = NULL, n.features = NULL, assay.type = NULL, checkpoint = NULL,
                         num.threads = getOption("vstmix.threads", 2),
                         BPPARAM = NULL, # nolint: object_name_linter.
                         verbose = interactive(), precision = 0.025, check.scale = TRUE,
                         value.columns = NULL, batch = NULL, groups = NULL,
                         subsample.size = NULL) {
  run <- runOptions(checkpoint, num.threads, BPPARAM, verbose)
  if (!is.null(checkpoint) && file.exists(checkpoint)) {
    raiseError(
      "The {.arg checkpoint} file {.file {checkpoint}} exists already.",
      i = "Go on from it with {.code extendChains(readRDS(checkpoint))}, or remove it."
    )
  }
  settings <- modelSettings(model, covariance, prior)
  precision <- checkNumber(precision, 0.001, 0.5)
  requested <- checkRunLength(chains, sweeps, burn.in, draws)

  assay <- readAssay(x, by, assay.type, value.columns, groups, batch)
  if (checkFlag(check.scale) && !assay$coordinates) {
    validateTransformedScale(assay$data, assay$assay, run$settings)
  }
  # A fixed scale asks for the posterior of the values exactly as they are.
  preprocessed <- fitPreprocessor(assay, n.features, is.null(settings$prior$scale), run$settings)
  plan <- planEnsemble(
    preprocessed, assay, n.pcs, standardize, subsample.size, settings, run$settings
  )
  cpp_release_items(preprocessed$items)
  fit <- newMixtureFit(
    assay, preprocessed$preprocessor, plan, settings[c("model", "prior")],
    list(precision = precision, running = TRUE, sweep.limit = NULL)
  )
  rounds <- chooseRounds(fit, requested)
  schedule <- chooseSchedule(fit, requested, rounds)
  checkDrawMemory(fit, rounds * sum(getViewWeights(fit)) * schedule$draws)
  seeds <- lapply(rounds * getViewWeights(fit), sample.int, n = 1e15)
  fit <- setChains(fit, startChains(fit, seeds, schedule, 1L, run$settings))
  if (is.null(sweeps)) fit <- setRunState(fit, sweep.limit = sweepLimit(fit))
  runEnsemble(fit, run)
}

#' The checked choice of model
#' @inheritParams fitDPMixture
#' @return List with `model`, `covariance` and `prior`.
#' @noRd
modelSettings <- function(model, covariance, prior) {
  model <- checkChoice(model, mixtureModels)
  covariance <- checkChoice(covariance, c("auto", mixtureCovariances))
  if (!inherits(prior, "MixturePrior")) {
    raiseError("{.arg prior} must come from {.fn mixturePrior}, not be {describe(prior)}.")
  }
  prior <- do.call(mixturePrior, unclass(prior))
  if (model == "rasmussen" && (!covariance %in% c("auto", "full") || !is.null(prior$kappa))) {
    raiseError(
      "{.code model = \"rasmussen\"} has full covariances and no {.arg kappa}.",
      i = "Use {.code model = \"conjugate\"} for those settings."
    )
  }
  if (model != "student" && !is.null(prior$tail.df)) {
    raiseError(
      "{.arg tail.df} needs {.code model = \"student\"}, since the other models are Gaussian."
    )
  }
  list(model = model, covariance = covariance, prior = prior)
}

mixtureModels <- c("student", "conjugate", "rasmussen")
mixtureCovariances <- c("full", "diagonal", "shared")
