# Clocks, simulated data and tables for the benchmarks.

library(vstmix)
options(vstmix.threads = 1, width = 130)

# Loading a package slows every later garbage collection, so this loads none.
isInstalled <- function(packages) nzchar(vapply(packages, function(p) system.file(package = p), ""))

reportAbsent <- function(packages) {
  absent <- packages[!isInstalled(packages)]
  if (length(absent)) cat("Not installed, so not timed:", toString(absent), "\n")
}

# The package remembers its last search for labels, which a repeated call must not gain from.
forgetLabels <- function() assign("key", NULL, asNamespace("vstmix")$lastSearch)

# Seconds per call of `run`: processor time, or time on the clock. Quick calls are repeated in
# batches that the clock can measure, and the best of three batches counts.
secondsOf <- function(run, clock = FALSE, batch = 0.04) {
  spent <- function(calls) {
    taken <- system.time(gcFirst = FALSE, for (i in seq_len(calls)) {
      forgetLabels()
      run()
    })
    if (clock) taken[[3]] else taken[[1]] + taken[[2]]
  }
  first <- spent(1)
  if (first > 1) {
    return(first)
  }
  calls <- ceiling(batch / max(first, 0.001))
  min(replicate(if (first > 0.2) 1 else 3, spent(calls)) / calls, if (first > 0.2) first)
}

# The megabytes that a call adds at its peak, and the percentage of its time outside the C++ core.
# Principal components count as outside. Only Linux tells the peak of memory that R does not own.
footprintOf <- function(run) {
  linux <- file.exists("/proc/self/clear_refs")
  resident <- function() {
    if (!linux) {
      return(0)
    }
    as.numeric(gsub("\\D", "", grep("^VmHWM", readLines("/proc/self/status"), value = TRUE))) / 1024
  }
  heap <- function(usage) sum(usage[, ncol(usage)])
  profile <- tempfile()
  on.exit(unlink(profile))
  before <- heap(gc(reset = TRUE))
  if (linux) cat("5", file = "/proc/self/clear_refs")
  before <- c(before, resident())
  Rprof(profile, interval = 0.01)
  run()
  Rprof(NULL)
  stacks <- readLines(profile)[-1]
  core <- grepl("\"cpp_", stacks) & !grepl("\"(projectProfiles|readProfiles)\"", stacks)
  c(megabytes = max(c(heap(gc()), resident()) - before), outside = 100 * mean(!core))
}

# Raw intensities with additive and multiplicative noise, and a gain for each sample.
simulateArrays <- function(features, samples, missing = 0) {
  level <- rnorm(features, 5, 1.8)
  x <- vapply(exp(rnorm(samples, sd = 0.2)), function(gain) {
    gain * (exp(rnorm(features, level, 0.2)) + rnorm(features, 20, 30))
  }, level)
  named(x, missing)
}

replicateGroups <- function(x) (seq_len(ncol(x)) - 1) %/% 4

# Items in rows, in clusters of unequal size and variance whose centres are about `apart` apart.
simulateItems <- function(items, features, clusters, missing = 0, apart = 9) {
  class <- c(seq_len(clusters), sample(clusters, items - clusters, TRUE, seq_len(clusters)^-0.5))
  centres <- matrix(rnorm(clusters * features, sd = apart / sqrt(2 * features)), clusters)
  noise <- rnorm(items * features, sd = runif(clusters, 0.6, 1.2)[class])
  structure(named(centres[class, , drop = FALSE] + noise, missing), class.of.item = factor(class))
}

named <- function(x, missing) {
  dimnames(x) <- list(paste0("r", seq_len(nrow(x))), paste0("c", seq_len(ncol(x))))
  replace(x, sample(length(x), missing * length(x)), NA)
}

# Two significant digits, and a dash for what was not measured.
figure <- function(x) {
  ifelse(is.na(x), "-", vapply(signif(x, 2), format, "", scientific = FALSE, big.mark = ","))
}

# `rows` is a named list of lists, each with the same fields.
showTable <- function(title, rows) {
  entries <- lapply(rows, vapply, function(x) if (is.character(x)) x else figure(x), "")
  cat("", strwrap(title, 100), sep = "\n")
  print(do.call(rbind, entries), quote = FALSE, right = TRUE)
}
