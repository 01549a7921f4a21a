# How a run that has not converged goes on. An ensemble gains members. Chains of one posterior are
# run twice as long.

# An ensemble starts with at least so many members, and so many rounds of its views.
minMembers <- 24
minRounds <- 3
# The error of p falls with the square root of the members. A step aims this much beyond the target,
# so that few steps are needed, and at most doubles them, since the error is itself an estimate.
growthMargin <- 1.05

isEnsemble <- function(fit) getPlan(fit)$is.ensemble

getViewWeights <- function(fit) vapply(getViews(fit), `[[`, 0L, "weight")

#' The rounds of members so far, or the chains of each view. A round has `weight` chains of each.
#' @param fit A `DPMixtureFit`.
#' @noRd
countRounds <- function(fit) length(getChains(fit)) / sum(getViewWeights(fit))

#' A fit with further work planned, or `NULL` at its limit of sweeps
#' @param fit A `DPMixtureFit` with a `sweep.limit`.
#' @param error List from `probabilityError()`.
#' @param settings List from `runtimeSettings()`.
#' @noRd
planFurtherWork <- function(fit, error, settings) {
  if (!isEnsemble(fit)) {
    views <- worthwhileViews(fit, error)
    return(if (length(views)) retarget(fit, views, doubledSchedule))
  }
  excess <- max(error$mean, error$worst / worstItemFactor) / allowedError(fit)
  rounds <- countRounds(fit)
  affordable <- floor(rounds * (getRunState(fit)$sweep.limit / sum(viewSweeps(fit)) - 1))
  added <- min(ceiling(rounds * (growthMargin * excess^2 - 1)), rounds, affordable)
  if (added > 0) addMembers(fit, added, settings)
}

#' An ensemble with more rounds of members
#'
#' Their seeds continue from those of the fit, so the result does not depend on R's generator.
#' @param rounds Integer.
#' @inheritParams planFurtherWork
#' @noRd
addMembers <- function(fit, rounds, settings) {
  chains <- getChains(fit)
  seeds <- Map(chainsByView(fit), getViewWeights(fit), f = function(members, weight) {
    max(vapply(members, `[[`, 0, "seed")) + seq_len(rounds * weight)
  })
  schedule <- chains[[1]]$target
  checkDrawMemory(fit, length(unlist(seeds)) * schedule$draws)
  stage <- max(vapply(chains, `[[`, 0L, "stage")) + 1L
  setChains(fit, sortChains(c(chains, startChains(fit, seeds, schedule, stage, settings))))
}

#' The views to run twice as long: those where a sweep cuts the error most, within the limit
#' @param fit A `DPMixtureFit` with a `sweep.limit`.
#' @param error List from `probabilityError()`.
#' @noRd
worthwhileViews <- function(fit, error) {
  sweeps <- viewSweeps(fit)
  gain <- error$contribution / sweeps
  ranked <- order(gain, decreasing = TRUE)
  ranked <- ranked[gain[ranked] >= max(gain) / 2]
  ranked[sum(sweeps) + cumsum(sweeps[ranked]) <= getRunState(fit)$sweep.limit]
}
