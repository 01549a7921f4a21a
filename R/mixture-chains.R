# A chain is a list of its `view`, `seed`, `subsample` (the points that it samples, or `NULL` for
# all), the `stage` of the run that added it, its `state` and last sweep `reached`; its `target`
# schedule and the last one it has `done`; and its draws: `labels` (all points by draws), the
# `levels` of the weights (sampled points by draws), `parameters` and `trace`.

traceNames <- c("clusters", "alpha", "log.density", "entropy")

#' Chains at dispersed starts
#' @param fit A `DPMixtureFit`.
#' @param seeds List with a numeric vector for each view.
#' @param schedule List from `chooseSchedule()`.
#' @param stage Integer.
#' @param settings List from `runtimeSettings()`.
#' @noRd
startChains <- function(fit, seeds, schedule, stage, settings) {
  problems <- listProblems(fit)
  tasks <- unlist(recursive = FALSE, lapply(seq_along(problems), function(v) {
    clusters <- startingClusters(problems[[v]], length(seeds[[v]]), isEnsemble(fit), settings)
    Map(
      list,
      problem = v, seed = seeds[[v]], clusters = clusters, is.short = isEnsemble(fit),
      subsample.size = problems[[v]]$subsample.size
    )
  }))
  Map(tasks, withSampler(cpp_start_chains(problems, tasks, settings)), f = function(task, start) {
    list(
      view = task$problem, seed = task$seed, subsample = start$subsample, stage = stage,
      state = start$state, reached = 0, target = schedule, done = NULL,
      labels = matrix(0L, nrow(problems[[task$problem]]$points), 0), parameters = list(),
      levels = matrix(raw(), length(start$state$levels), 0),
      trace = matrix(0, 0, 5, dimnames = list(NULL, c("sweep", traceNames)))
    )
  })
}

sortChains <- function(chains) chains[order(vapply(chains, `[[`, 0L, "view"))]

# Unless more are apparent, a start has at most these.
maxStartingClusters <- 80
clustersPerDimension <- 4

#' How many clusters each chain starts from
#'
#' Merging is easy, but from too few clusters the learned scale grows to fit them, and then resists
#' every split. So chains start from more than they will need, and only the paper's single chain
#' starts from one.
#' @param problem List from `mixtureProblem()`.
#' @param chains Integer.
#' @param is.short Logical: whether they are too short to merge many clusters in few dimensions.
#' @param settings List from `runtimeSettings()`.
#' @noRd
startingClusters <- function(problem, chains, is.short, settings) {
  if (!is.short && chains == 1 && problem$model == "rasmussen") {
    return(1)
  }
  n <- problem$subsample.size
  learned <- problem$prior$learned$scale
  apparent <- if (learned) withSampler(cpp_apparent_clusters(problem, n, settings)) else 1
  short.limit <- if (is.short) clustersPerDimension * problem$dims
  minimum <- min(2 * sqrt(n), maxStartingClusters, short.limit)
  max.clusters <- min(max(minimum, 2 * apparent), n / 2)
  ceiling(max.clusters * (0.5 + 0.5 * seq_len(chains) / chains))
}

#' Evaluate a call to the sampler, and give its errors a cause and a fix
#' @param expr Expression.
#' @noRd
withSampler <- function(expr) {
  tryCatch(
    expr,
    "std::invalid_argument" = function(e) raiseInvalidFitError(conditionMessage(e)),
    "std::bad_alloc" = function(e) {
      raiseError("The sampler ran out of memory.", i = "Lower {.arg draws} or {.arg num.threads}.")
    },
    "std::domain_error" = function(e) {
      raiseError(
        "A covariance of the mixture is not positive definite, to within rounding.",
        i = "If {.arg prior} fixes {.arg mean} or {.arg scale}, they are far from those of the data.
             Leave them to be learned."
      )
    }
  )
}

checkDrawMemory <- function(fit, draws) {
  parameters <- max(vapply(getViews(fit), function(view) view$dims^2 * view$prior$learned$scale, 0))
  item.count <- length(getItemNames(fit))
  bytes <- 2 * draws * (5 * item.count + 4 * parameters + 150)
  withinMemory(
    bytes, sprintf("Keeping %s draws of %s items", countOf(draws), countOf(item.count)),
    "Keep fewer `draws`, or run fewer `chains`."
  )
}

chainsByView <- function(fit) {
  unname(split(getChains(fit), vapply(getChains(fit), `[[`, 0L, "view")))
}

sweepsLeft <- function(fit) {
  vapply(getChains(fit), function(chain) chain$target$sweeps - chain$reached, 0)
}

#' What the sampler needs to take a chain further
#' @param chain A chain.
#' @param sweeps Number of sweeps to add.
#' @noRd
chainTask <- function(chain, sweeps) {
  last <- chain$reached + sweeps
  keep <- keptSweeps(chain$target)
  list(
    problem = chain$view, seed = chain$seed, subsample = chain$subsample, state = chain$state,
    last.sweep = last, keep = keep[keep > chain$reached & keep <= last]
  )
}

#' A chain with the result of a task added
#' @param chain A chain.
#' @param task List from `chainTask()`.
#' @param result List from the sampler.
#' @noRd
advanceChain <- function(chain, task, result) {
  chain$state <- result$state
  chain$reached <- task$last.sweep
  if (length(task$keep)) {
    chain$labels <- cbind(chain$labels, result$labels)
    chain$levels <- cbind(chain$levels, result$levels)
    chain$parameters <- c(chain$parameters, result$parameters)
    chain$trace <- rbind(chain$trace, cbind(task$keep, result$trace))
  }
  if (chain$reached < chain$target$sweeps) {
    return(chain)
  }
  chain$done <- chain$target
  takeDraws(chain, which(chain$trace[, "sweep"] %in% keptSweeps(chain$target)))
}

#' A fit in which some chains have gone further
#' @param fit A `DPMixtureFit`.
#' @param indices Integer vector, the chains.
#' @param tasks,results Lists with an element for each.
#' @noRd
advanceChains <- function(fit, indices, tasks, results) {
  chains <- getChains(fit)
  chains[indices] <- Map(advanceChain, chains[indices], tasks, results)
  setChains(fit, chains)
}

takeDraws <- function(chain, index) {
  if (identical(index, seq_along(chain$parameters))) {
    return(chain)
  }
  chain$labels <- chain$labels[, index, drop = FALSE]
  chain$levels <- chain$levels[, index, drop = FALSE]
  chain$parameters <- chain$parameters[index]
  chain$trace <- chain$trace[index, , drop = FALSE]
  chain
}

#' The fit with only the draws that summaries use
#'
#' A chain that was stopped early holds draws of two schedules. Chains must also have as many draws
#' as each other, or the views would lose their weights. For the same reason, members count only
#' once all of their stage have finished.
#' @param fit A `DPMixtureFit`.
#' @noRd
settledFit <- function(fit) {
  fit <- openMixtureFit(fit)
  stages <- vapply(getChains(fit), `[[`, 0L, "stage")
  is.unfinished <- vapply(getChains(fit), function(chain) is.null(chain$done), NA)
  fit <- setChains(fit, getChains(fit)[stages < max(2, min(stages[is.unfinished], Inf))])
  usable <- lapply(getChains(fit), function(chain) {
    which(chain$trace[, "sweep"] %in% keptSweeps(chain$done %||% chain$target))
  })
  count <- min(lengths(usable))
  setChains(fit, Map(takeDraws, getChains(fit), lapply(usable, utils::head, count)))
}

drawsPerChain <- function(fit) length(getChains(fit)[[1]]$parameters)

sampledFit <- function(fit) {
  fit <- settledFit(fit)
  if (drawsPerChain(fit) == 0) {
    raiseError("The fit was stopped before every chain had a draw.", i = "Run {.fn extendChains}.")
  }
  fit
}

#' The sampled partitions
#'
#' @param fit A `DPMixtureFit`.
#' @return Integer matrix with a row for each draw and a named column for each item. The rows run
#'   through each chain of each view in turn. Clusters are numbered from 1 within a draw, and the
#'   numbers mean nothing between draws.
#' @examples
#' fit <- fitDPMixture(iris[, 1:4], sweeps = 500)
#' draws <- clusterDraws(fit)
#' mean(draws[, 1] == draws[, 2] & draws[, 2] == draws[, 3])
#' @export
clusterDraws <- function(fit) gatherDraws(fit, runtimeSettings())

gatherDraws <- function(fit, settings) {
  fit <- sampledFit(fit)
  indices <- lapply(getChains(fit), function(chain) {
    getPoints(fit, getViews(fit)[[chain$view]])$index
  })
  draws <- cpp_gather_draws(getChains(fit), indices, settings)
  colnames(draws) <- getItemNames(fit)
  draws
}

#' The scalar summaries of every draw
#' @param fit A `DPMixtureFit`.
#' @return Data frame with `view` (factor), `chain` (within its view), `sweep` and `traceNames`.
#' @noRd
mixtureTraces <- function(fit) {
  fit <- sampledFit(fit)
  names <- viewNames(fit)
  view <- vapply(getChains(fit), `[[`, 0L, "view")
  data.frame(
    view = rep(factor(names, names)[view], each = drawsPerChain(fit)),
    chain = rep(stats::ave(view, view, FUN = seq_along), each = drawsPerChain(fit)),
    do.call(rbind, lapply(getChains(fit), `[[`, "trace"))
  )
}
