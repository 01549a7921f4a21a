# How the transform's benchmarks score a result.

# The largest over the smallest median standard deviation within groups, in 20 bands of intensity.
flatness <- function(stable, groups) {
  replicate.sets <- do.call(rbind, lapply(split(seq_along(groups), groups), function(columns) {
    df <- length(columns) - 1
    replicate.sd <- apply(stable[, columns], 1, sd) * sqrt(df / qchisq(0.5, df))
    data.frame(level = rowMeans(stable[, columns]), replicate.sd)
  }))
  medians <- tapply(replicate.sets$replicate.sd, cut(rank(replicate.sets$level), 20), median)
  max(medians) / min(medians)
}

# What limma concludes from `values`, in which the `changed` rows have doubled in the second group.
recovery <- function(values, set) {
  if (is.null(values)) {
    return(rep(NA, 3))
  }
  model <- suppressWarnings(limma::eBayes(limma::lmFit(values, cbind(1, set$groups))))
  hits <- set$changed[order(model$p.value[, 2])]
  c(
    median(model$coefficients[set$changed, 2]),
    mean((cumsum(hits) / seq_along(hits))[hits]),
    mean(model$p.value[!set$changed, 2] < 0.05)
  )
}

# `methods(x, groups)` returns a named list of values for limma, with NULL for an absent peer.
showRecovery <- function(sets, methods) {
  scores <- simplify2array(lapply(sets, function(set) {
    vapply(methods(set$x, set$groups), recovery, numeric(3), set)
  }))
  titles <- c(
    "Median log2 fold change that limma finds (1 is true)",
    "Average precision of its p-values (1 is best)",
    "Fraction of unchanged features with p below 0.05"
  )
  for (k in seq_along(titles)) {
    cat("", titles[k], sep = "\n")
    print(round(t(scores[k, , ]), 2))
  }
}
