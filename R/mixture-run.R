#' The checked arguments that say how chains are run, none of which changes their draws
#' @inheritParams fitDPMixture
#' @param backend A `BiocParallelParam` or `NULL`.
#' @noRd
runOptions <- function(checkpoint, num.threads, backend, verbose) {
  if (!is.null(checkpoint)) {
    if (!is.character(checkpoint) || length(checkpoint) != 1 || is.na(checkpoint)) {
      raiseError("{.arg checkpoint} must be the name of a file, not {describe(checkpoint)}.")
    }
    directory <- dirname(checkpoint)
    if (dir.exists(checkpoint) || !dir.exists(directory) || file.access(directory, 2) != 0) {
      raiseError(
        "The {.arg checkpoint} {.file {checkpoint}} is not a file in a writable directory."
      )
    }
  }
  if (!is.null(backend) && !methods::is(backend, "BiocParallelParam")) {
    raiseError("{.arg BPPARAM} must be a BiocParallel back end or NULL, not {describe(backend)}.")
  }
  list(
    checkpoint = checkpoint, settings = runtimeSettings(num.threads), backend = backend,
    verbose = checkFlag(verbose)
  )
}

#' Run the chains to their targets, and on until convergence if the fit has a `sweep.limit`
#' @param fit A `DPMixtureFit`.
#' @param run List from `runOptions()`.
#' @noRd
runEnsemble <- function(fit, run) {
  saveCheckpoint <- checkpointSaver(run$checkpoint)
  # Only completed steps are recorded, so an interrupt always finds a consistent fit.
  record <- function(newer) {
    fit <<- newer
    saveCheckpoint(fit)
  }
  on.exit(saveCheckpoint(fit, now = TRUE))
  withRestarts(
    withCallingHandlers(
      runStages(fit, run, record),
      interrupt = function(condition) if (rlang::is_interactive()) invokeRestart("keepFit")
    ),
    keepFit = function() {
      raiseWarning("Interrupted: this is the fit so far.", i = "Go on with {.fn extendChains}.")
    }
  )
  fit
}

#' @param record Function that is given the fit after each step.
#' @inheritParams runEnsemble
#' @noRd
runStages <- function(fit, run, record) {
  problems <- listProblems(fit)
  advance <- if (is.null(run$backend)) advanceOnThreads else advanceOnWorkers
  fit <- setRunState(fit, running = TRUE)
  record(fit)
  checks <- vector("list", length(getViews(fit)))
  changed <- seq_along(getViews(fit))
  failed <- NULL
  while (length(changed)) {
    fit <- advance(fit, problems, run, record)
    if (is.null(getRunState(fit)$sweep.limit)) break
    checks[changed] <- lapply(changed, diagnoseView, fit)
    error <- probabilityError(checks)
    failed <- failedChecks(fit, error)
    changed <- if (length(failed)) worthwhileViews(fit, error)
    fit <- retarget(fit, changed, doubledSchedule)
  }
  fit <- setRunState(fit, running = FALSE)
  record(fit)
  if (length(failed)) warnUnconverged(failed)
}

#' The fit with new targets for the chains of some views
#' @param views Integer vector.
#' @param change Function from a schedule, and `...`, to another.
#' @noRd
retarget <- function(fit, views, change, ...) {
  setChains(fit, lapply(getChains(fit), function(chain) {
    if (chain$view %in% views) chain$target <- change(chain$target, ...)
    chain
  }))
}

#' Take every chain to its target, in rounds of about a second
#'
#' A chain resumes exactly, so where the rounds end does not change its draws.
#' @param problems List from `mixtureProblem()`, by view.
#' @inheritParams runStages
#' @noRd
advanceOnThreads <- function(fit, problems, run, record) {
  total.sweeps <- sweepsLeft(fit)
  if (run$verbose) {
    longest <- max(vapply(getChains(fit), function(chain) chain$target$sweeps, 0))
    title <- sprintf("Sampling to sweep %s", countOf(longest))
    cli::cli_progress_bar(title, total = sum(total.sweeps))
  }
  interval <- restartInterval()
  step.fraction <- 1e6 / max(sum(total.sweeps) * length(getItemNames(fit)), 1)
  while (any((left <- sweepsLeft(fit)) > 0)) {
    # The longest go first, so that the threads finish together.
    active <- order(left, decreasing = TRUE)[seq_len(sum(left > 0))]
    replayed <- vapply(getChains(fit), `[[`, 0, "reached") %% interval
    steps <- pmin(left, interval * ceiling(step.fraction * total.sweeps / interval) - replayed)
    tasks <- Map(chainTask, getChains(fit)[active], steps[active])
    started <- proc.time()[["elapsed"]]
    results <- withSampler(cpp_run_chains(problems, tasks, run$settings))
    elapsed <- max(proc.time()[["elapsed"]] - started, 0.02)
    step.fraction <- max(steps[active] / total.sweeps[active]) / elapsed
    fit <- advanceChains(fit, active, tasks, results)
    record(fit)
    if (run$verbose) cli::cli_progress_update(inc = sum(steps))
  }
  fit
}

#' A function that saves a fit to `path`, spending at most a twentieth of the time on it
#'
#' A failure is only a warning, since the fit in memory is still valid.
#' @param path String or `NULL`.
#' @noRd
checkpointSaver <- function(path) {
  due <- 0
  working <- TRUE
  function(fit, now = FALSE) {
    started <- proc.time()[["elapsed"]]
    if (is.null(path) || (!now && started < due)) {
      return(invisible())
    }
    saved <- saveAtomically(fit, path)
    if (working && !saved) {
      raiseWarning(
        "The {.arg checkpoint} {.file {path}} was not written.",
        i = "Its directory may be gone, or its disk full.",
        i = "The run goes on, and will try again. Save its result with {.fn saveRDS}."
      )
    }
    working <<- saved
    due <<- started + 20 * (proc.time()[["elapsed"]] - started)
  }
}

#' Replace a file by a saved object in one step, so that a crash never leaves half of one
#' @param object Any object.
#' @param path String.
#' @return Logical: whether it was written.
#' @noRd
saveAtomically <- function(object, path) {
  partial <- tempfile(basename(path), dirname(path))
  on.exit(unlink(partial))
  write <- function() {
    saveRDS(object, partial, compress = FALSE)
    file.rename(partial, path)
  }
  # A time limit must wait, or its error would pass for a failure to write.
  suspendInterrupts(tryCatch(suppressWarnings(write()), error = function(e) FALSE))
}
