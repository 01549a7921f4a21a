#' `advanceOnThreads()` for a BiocParallel back end, with one job for each chain
#' @inheritParams advanceOnThreads
#' @noRd
advanceOnWorkers <- function(fit, problems, run, record) {
  left <- sweepsLeft(fit)
  jobs <- lapply(which(left > 0), function(index) {
    task <- chainTask(getChains(fit)[[index]], left[index])
    list(index = index, problem = problems[[task$problem]], task = task)
  })
  collect <- function(job) {
    fit <<- advanceChains(fit, job$index, list(job$task), list(job$result))
    record(fit)
  }
  failure <- tryCatch(runJobs(jobs, run, collect), error = identity)
  if (any(sweepsLeft(fit) > 0)) raiseWorkerError(fit, failure, run$checkpoint)
  fit
}

#' Run jobs on workers, and pass on each result as it arrives, so that a lost worker loses one chain
#' @param jobs List of arguments for `runJob()`.
#' @param run List from `runOptions()`.
#' @param collect Function that is given the result of each job.
#' @noRd
runJobs <- function(jobs, run, collect) {
  widest <- instructionSets[run$settings$instruction.set + 1]
  workers <- BiocParallel::bpnworkers(run$backend)
  # bpiterate() does not take foreach back ends, and fails on batchtools with one worker.
  if (workers == 1 || methods::is(run$backend, "DoparParam")) {
    for (batch in split(jobs, (seq_along(jobs) - 1) %/% workers)) {
      lapply(BiocParallel::bplapply(batch, runJob, widest = widest, BPPARAM = run$backend), collect)
    }
    return(invisible())
  }
  sent <- 0
  BiocParallel::bpiterate(
    function() if ((sent <<- sent + 1) <= length(jobs)) jobs[[sent]], runJob,
    widest = widest, BPPARAM = run$backend, init = 0, reduce.in.order = FALSE,
    REDUCE = function(nothing, job) {
      if (!inherits(job, "condition")) collect(job)
      nothing
    }
  )
}

#' Run one chain on a worker
#' @param job List with the chain's `index`, `problem` and `task`.
#' @param widest String, the widest instruction set that the caller uses.
#' @noRd
runJob <- function(job, widest) {
  settings <- runtimeSettings(1, widest)
  task <- replace(job$task, "problem", 1L)
  result <- withSampler(cpp_run_chains(list(job$problem), list(task), settings))[[1]]
  list(index = job$index, task = job$task[c("last.sweep", "keep")], result = result)
}

raiseWorkerError <- function(fit, failure, checkpoint) {
  lasting <- !is.null(checkpoint) && saveAtomically(fit, checkpoint)
  path <- if (lasting) checkpoint else tempfile("vstmix-", fileext = ".rds")
  if (!lasting) saveRDS(fit, path, compress = FALSE)
  cause <- if (inherits(failure, "condition")) conditionMessage(failure) else "no result came back"
  lost <- sum(sweepsLeft(fit) > 0)
  raiseError(
    "A worker failed, leaving {lost} of {length(getChains(fit))} chain{?s} unfinished: {cause}",
    i = "The other chains are kept. Go on with {.code extendChains(readRDS({deparse(path)}))}.",
    i = if (!lasting) "That file goes when R quits; a {.arg checkpoint} lasts."
  )
}
