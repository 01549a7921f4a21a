# A schedule keeps `draws` draws, `thin` sweeps apart, the last of them at sweep `sweeps`.

keptSweeps <- function(schedule) schedule$sweeps - schedule$thin * ((schedule$draws - 1):0)

#' The schedule that the user asked for
#' @inheritParams fitDPMixture
#' @return Function of the default number of draws and the number of items.
#' @noRd
firstSchedule <- function(sweeps, burn.in, draws) {
  if (is.null(sweeps)) {
    if (!is.null(burn.in)) {
      raiseError("{.arg burn.in} needs {.arg sweeps}.", i = "Give both, or leave both to the checks.")
    }
    if (isTRUE(draws < minDraws)) {
      raiseError(
        "Judging convergence takes at least {minDraws} {.arg draws}, not {draws}.",
        i = "Give {.arg sweeps} to keep fewer."
      )
    }
    return(function(default, items) {
      draws <- draws %||% default
      # Chains all start with too many clusters, and cannot show that by disagreeing. So the first
      # third is discarded.
      steps <- ceiling(1.5 * draws)
      thin <- max(1, round(firstSweeps(items) / steps))
      list(sweeps = thin * steps, thin = thin, draws = as.numeric(draws))
    })
  }
  sweeps <- as.numeric(checkCount(sweeps))
  burn.in <- if (is.null(burn.in)) sweeps %/% 5 else checkCount(burn.in, 0, sweeps - 1)
  if (isTRUE(draws > sweeps - burn.in)) {
    raiseError(
      "{.arg draws} is {draws}, but only {sweeps - burn.in} sweep{?s} follow{?s/} the burn-in.",
      i = "Raise {.arg sweeps} or lower {.arg draws}."
    )
  }
  function(default, items) {
    draws <- as.numeric(draws %||% min(default, sweeps - burn.in))
    list(sweeps = sweeps, thin = (sweeps - burn.in) %/% draws, draws = draws)
  }
}

manyItems <- 20000

# A chain of many items has already run on a share of them, and has less of its start to forget.
firstSweeps <- function(items) if (items > manyItems) 110 else 375

#' Chains for each view
#'
#' Chains of many clusters settle into different ones. More chains average over that, where longer
#' ones would not, so a fit with few views gets more of them as far as its items allow.
#' @param fit A `DPMixtureFit`.
#' @param automatic Logical: whether the chains are to stop by themselves.
#' @noRd
defaultChains <- function(fit, automatic) {
  if (automatic && length(getItemNames(fit)) <= manyItems) max(4, 16 %/% length(getViews(fit))) else 4
}

#' Draws for each chain: so many that their own sampling error is a small part of that allowed
#' @param fit A `DPMixtureFit`.
#' @param chains Whole number, for each view.
#' @noRd
defaultDraws <- function(fit, chains) {
  chains <- chains * length(getViews(fit))
  needed <- max(50, round(0.625 / getRunState(fit)$precision^2 / chains))
  max(minDraws + 5, min(needed, 4e7 %/% (length(getItemNames(fit)) * chains)))
}

# Twice as long, with as many draws. Those that fall in the old run were kept by it too.
doubledSchedule <- function(schedule) {
  schedule$sweeps <- schedule$sweeps + schedule$thin * ceiling(schedule$sweeps / schedule$thin)
  schedule$thin <- 2 * schedule$thin
  schedule
}

longerSchedule <- function(schedule, draws) {
  schedule$sweeps <- schedule$sweeps + draws * schedule$thin
  schedule$draws <- schedule$draws + draws
  schedule
}

#' The sweeps, over all chains, after which automatic stopping gives up
#'
#' It is a number of visits to items, so a seed gives the same result on any machine. A sweep of few
#' items costs mostly its updates of the clusters, and is counted as one of 250.
#' @param fit A `DPMixtureFit` with chains.
#' @noRd
sweepLimit <- function(fit) {
  computeSweepLimit(getRunState(fit)$precision, length(getItemNames(fit)), sum(viewSweeps(fit)))
}

computeSweepLimit <- function(precision, item.count, planned.sweeps) {
  visits <- 1e8 * max(1, (defaultPrecision / precision)^2)
  max(visits / max(item.count, 250), 4 * planned.sweeps)
}

defaultPrecision <- 0.025

viewSweeps <- function(fit) {
  vapply(chainsByView(fit), function(chains) {
    sum(vapply(chains, function(chain) chain$target$sweeps, 0))
  }, 0)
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
