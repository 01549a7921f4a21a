# Chains are judged by what users read: whether they agree on the co-clustering probabilities p.

minDraws <- 20
# Pairs of this many evenly spaced items give the error to a few percent.
checkedItems <- 200
# Pairs that are nearly never together are the great majority, and would hide the rest.
minCheckedProbability <- 0.1
# A chain that is stuck may misplace only some items, so the worst twentieth have a limit too: this
# many times that of a typical pair.
worstItemFactor <- 3

#' One view's estimate of p, and its variance from the spread between chains
#'
#' A single chain is cut in halves.
#' @param v Integer, the view's number.
#' @param fit A `DPMixtureFit` whose chains have equally many draws.
#' @return List of the matrices `p` and `variance`, for the checked items.
#' @noRd
diagnoseView <- function(v, fit) {
  index <- getViews(fit)[[v]]$index
  distinct <- getDistinctItems(fit)
  points <- index[distinct[evenlySpaced(length(distinct), checkedItems)]]
  chains <- chainsByView(fit)[[v]]
  settings <- runtimeSettings(1)
  draws <- lapply(chains, function(chain) cpp_gather_draws(list(chain), list(points), settings))
  if (length(draws) == 1) {
    late <- seq_len(nrow(draws[[1]])) > nrow(draws[[1]]) / 2
    draws <- list(draws[[1]][!late, , drop = FALSE], draws[[1]][late, , drop = FALSE])
  }
  estimates <- lapply(draws, function(labels) {
    checked <- list(labels = labels, largest = max(labels))
    cpp_coclustering(checked, seq_along(points), NULL, settings)
  })
  p <- Reduce(`+`, estimates) / length(estimates)
  squares <- Reduce(`+`, lapply(estimates, function(estimate) (estimate - p)^2))
  list(p = p, variance = squares / (length(estimates) * (length(estimates) - 1)))
}

diagnoseViews <- function(fit) lapply(seq_along(getViews(fit)), diagnoseView, fit)

#' The standard error of the mean p of some views
#' @param checks List of results of `diagnoseView()`.
#' @return List. An item's error is the root mean square of that of its checked pairs. `typical` is
#'   the mean of these over the pairs, and `worst` what a twentieth of the items exceed. `contribution` is
#'   each view's part in it.
#' @noRd
probabilityError <- function(checks) {
  total <- function(part) Reduce(`+`, lapply(checks, `[[`, part))
  checked <- total("p") / length(checks) > minCheckedProbability
  diag(checked) <- FALSE
  variance <- total("variance") * checked / length(checks)^2
  pairs <- rowSums(checked)
  by.item <- sqrt(rowSums(variance) / pmax(pairs, 1))
  contribution <- vapply(checks, function(check) sum(check$variance * checked / pmax(by.item, 1e-12)), 0)
  list(
    typical = sum(by.item * pairs) / max(sum(pairs), 1),
    worst = stats::quantile(by.item, 0.95, names = FALSE), contribution = contribution / max(sum(contribution), 1e-12)
  )
}

#' The error that a fit may have. With few draws, even independent ones exceed its `precision`.
#' @inheritParams diagnoseView
#' @noRd
allowedError <- function(fit) {
  max(getRunState(fit)$precision, 0.6 / sqrt(drawsPerChain(fit) * length(getChains(fit))))
}

#' What is short of the requested precision
#' @param error List from `probabilityError()`.
#' @inheritParams diagnoseView
#' @return Character vector, which is empty if the chains have converged.
#' @noRd
failedChecks <- function(fit, error) {
  allowed <- allowedError(fit)
  c(
    character(),
    if (error$typical > allowed) {
      sprintf("The Monte Carlo error of p is %.3f, and %.3f is requested.", error$typical, allowed)
    },
    if (error$worst > worstItemFactor * allowed) {
      sprintf("The chains disagree about some items, whose p has an error of %.2f.", error$worst)
    }
  )
}

warnUnconverged <- function(failed) {
  raiseWarning(
    "The chains reached their limit of sweeps before they converged.",
    stats::setNames(failed, rep("*", length(failed))),
    i = "To go on, run {.code fit <- extendChains(fit)}. If the error stays, some chains are stuck
         in different clusterings, and p is as uncertain as it says."
  )
}

#' The worst R-hat and effective sample size of a view's traces
#' @param chains List of that view's chains.
#' @noRd
traceDiagnostics <- function(chains) {
  traces <- lapply(traceNames, function(name) {
    do.call(cbind, lapply(chains, function(chain) chain$trace[, name]))
  })
  # posterior's R-hat is NA if either of its two parts is, as when K takes just two values.
  rhat <- vapply(traces, posterior::rhat, 0)
  rhat[is.na(rhat)] <- vapply(traces[is.na(rhat)], posterior::rhat_basic, 0)
  # posterior warns when it caps an estimate for draws that alternate.
  ess <- suppressWarnings(vapply(traces, posterior::ess_bulk, 0))
  list(rhat = max(1, rhat, na.rm = TRUE), ess = min(length(traces[[1]]), ess, na.rm = TRUE))
}
