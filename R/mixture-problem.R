maxDimensions <- function() cpp_mixture_limits()$dimensions

# The sampler saves its state at multiples of this many sweeps, and replays any sweeps since.
restartInterval <- function() cpp_mixture_limits()$restart.interval

# With at most this many items for each dimension, the learned scale fits the present clusters so
# closely that splits and merges must move it too. With more, that costs more than it gains.
pinningItems <- 8

#' A view as the sampler reads it
#' @param view List with `covariance`, `points`, `errors` and `prior`, from `makeView()`.
#' @param settings List with `model`, from `getModelSettings()`.
#' @noRd
mixtureProblem <- function(view, settings) {
  shared <- view$covariance == "shared"
  model <- if (settings$model == "rasmussen") "rasmussen" else if (shared) "shared" else "conjugate"
  sampled <- c(
    unlist(view$prior$learned), model == "rasmussen", view$prior$tail.df > 0,
    nrow(view$errors$terms) > 0
  )
  pinned <- model == "conjugate" && view$covariance == "full" && view$prior$learned$scale &&
    nrow(view$points) <= pinningItems * ncol(view$points)
  moves <- list(
    proposals = if (pinned) 4L else min(max(nrow(view$points) %/% 128L, 2L), 16L),
    # An update costs more than a scan of a hundred items.
    update.interval = if (shared) 1L else if (any(sampled)) 3L else 0L,
    scale.shifts = if (pinned) 0.5 else 0,
    scan = TRUE, always.anneal = FALSE
  )
  c(
    view[c("points", "errors", "prior")],
    list(model = model, diagonal = view$covariance == "diagonal", moves = moves)
  )
}

listProblems <- function(fit) lapply(getViews(fit), mixtureProblem, getModelSettings(fit))
