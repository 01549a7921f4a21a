#' Run a fit's chains further
#'
#' The chains go on exactly where they stopped, even if the fit was saved and read again. The result
#' is the same as that of one uninterrupted run.
#'
#' With `sweeps = NULL`, a run that was cut short is finished. An ensemble that had finished gets
#' twice as many members, or as many as a new `precision` needs. The chains of one posterior are
#' made twice as long, and keep the same number of draws, at a longer interval. Sampling then goes
#' on until p is precise enough, or until it reaches a new limit.
#'
#' @param fit A `DPMixtureFit`.
#' @param sweeps Integer, the number of sweeps to add to each chain, or `NULL`. It is rounded up so
#'   that it gives an integer number of further draws. If the chains differ in length, it is the
#'   number for the longest, and the others gain as many draws as that one does.
#' @param checkpoint String or `NULL`: a file to overwrite with the fit as it runs.
#' @param precision Number or `NULL`: a new `precision`, as in [fitDPMixture()]. Any draws or
#'   members that it needs are added.
#' @inheritParams fitDPMixture
#' @return A `DPMixtureFit`.
#' @examples
#' fit <- fitDPMixture(iris[, 1:4], sweeps = 500, draws = 100)
#' extendChains(fit, sweeps = 400)
#' @export
extendChains <- function(fit, sweeps = NULL, checkpoint = NULL,
                         num.threads = getOption("vstmix.threads", 2),
                         BPPARAM = NULL, # nolint: object_name_linter.
                         verbose = interactive(), precision = NULL) {
  fit <- openMixtureFit(fit)
  if (!is.null(precision)) fit <- setRunState(fit, precision = checkNumber(precision, 0.001, 0.5))
  run <- runOptions(checkpoint, num.threads, BPPARAM, verbose)
  views <- seq_along(getViews(fit))
  targets <- sapply(getChains(fit), function(chain) unlist(chain$target[c("thin", "draws")]))
  if (!is.null(sweeps)) {
    added <- ceiling(checkCount(sweeps) / max(targets["thin", ]))
    checkDrawMemory(fit, sum(targets["draws", ] + added))
    fit <- retarget(fit, views, longerSchedule, added)
    fit <- setRunState(fit, sweep.limit = NULL)
  } else if (!getRunState(fit)$running) {
    if (!canDiagnose(fit, targets["draws", 1])) {
      raiseError(
        "Testing convergence takes at least {minDraws} draws, and the chains keep
         {targets['draws', 1]}.",
        i = "Add draws with {.arg sweeps}."
      )
    }
    fit <- setRunState(fit, sweep.limit = sweepLimit(fit))
    added <- defaultDraws(fit, countRounds(fit)) - targets["draws", 1]
    fit <- if (isEnsemble(fit)) {
      if (is.null(precision)) addMembers(fit, countRounds(fit), run$settings) else fit
    } else if (!is.null(precision) && added > 0) {
      retarget(fit, views, longerSchedule, added)
    } else {
      retarget(fit, views, doubledSchedule)
    }
  }
  runEnsemble(fit, run)
}

#' Join the chains of several fits
#'
#' Use this after a job array, in which each job fits the same data and model under its own seed and
#' saves its fit. The result has the draws of all the fits, and so is more precise.
#'
#' @param ... Objects of class `DPMixtureFit`, or one list of them. They must have the same data,
#'   model and number of draws per chain, and different seeds.
#' @return A `DPMixtureFit` with all the chains.
#' @examples
#' fits <- lapply(1:2, function(seed) {
#'   set.seed(seed)
#'   fitDPMixture(iris[, 1:4], chains = 2, sweeps = 500)
#' })
#' combineChains(fits)
#' @export
combineChains <- function(...) {
  fits <- list(...)
  if (length(fits) == 1 && is.list(fits[[1]]) && !is.object(fits[[1]])) fits <- fits[[1]]
  if (length(fits) == 0) raiseError("There are no fits to combine.")
  fits <- lapply(fits, openMixtureFit)
  for (i in seq_along(fits)) checkCombinable(fits[[i]], fits[[1]], i)
  fit <- fits[[1]]
  chains <- unlist(lapply(unname(fits), `[[`, "chains"), recursive = FALSE)
  if (anyDuplicated(vapply(chains, `[[`, 0, "seed"))) {
    raiseError(
      "Some of the chains are duplicates, which would agree whether or not they have converged.",
      i = "Give each job its own {.fn set.seed}, and each fit once."
    )
  }
  fit <- setChains(fit, sortChains(chains))
  fit <- setRunState(fit, running = any(sweepsLeft(fit) > 0))
  fit <- setRunState(fit, sweep.limit = NULL)
  fit
}

#' Raise an error for a fit whose chains sample other posteriors than the first fit's
#' @param fit,first Objects of class `DPMixtureFit`.
#' @param i Integer, the position of `fit`.
#' @noRd
checkCombinable <- function(fit, first, i) {
  # Components computed on other processors agree only to rounding.
  same <- function(part) isTRUE(all.equal(part(fit), part(first), tolerance = 1e-7))
  differs <- !c(
    data = same(function(x) getAssay(x)[c("by", "data")]),
    model = same(function(x) {
      list(getModelSettings(x), unique(lapply(getViews(x), `[[`, "covariance")))
    }),
    components = same(function(x) list(viewNames(x), isEnsemble(x), listProblems(x))),
    `number of draws per chain` = same(function(x) getChains(x)[[1]]$target$draws)
  )
  if (any(differs)) {
    raiseError(
      "Fit {i} differs from the first in its {names(which(differs))[1]}.",
      i = "Run every job with the same call, changing only the seed."
    )
  }
}
