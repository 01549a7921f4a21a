#' @export
print.DPMixtureFit <- function(x, ...) {
  fit <- settledFit(x)
  writeLines(describeFit(fit))
  if (drawsPerChain(fit) > 0) {
    clusters <- stats::quantile(mixtureTraces(fit)$clusters, c(0.05, 0.95), type = 1)
    writeLines(sprintf("  90%% of draws have %d to %d clusters", clusters[1], clusters[2]))
  }
  if (canDiagnose(fit) && !getRunState(fit)$running) {
    error <- probabilityError(diagnoseViews(fit))
    writeLines(sprintf(
      "  %s; the Monte Carlo error of p is about %.3f",
      if (length(failedChecks(fit, error))) "Not converged (see summary())" else "Converged",
      error$mean
    ))
  }
  invisible(x)
}

describeFit <- function(fit) {
  assay <- getAssay(fit)
  settings <- getModelSettings(fit)
  views <- viewNames(fit)
  covariances <- unique(vapply(getViews(fit), `[[`, "", "covariance"))
  details <- c(
    sprintf("Columns read: %s", describeColumns(assay$value.columns)),
    describeSignal(fit), describeValues(fit),
    sprintf(
      "Model: %s, %s covariance, %s", settings$model,
      if (length(covariances) > 1) "full or simpler" else covariances, describePrior(settings$prior)
    ),
    paste(if (length(views) > 1) "Mean of views:" else "View:", paste(views, collapse = "; ")),
    describeChains(fit),
    if (getRunState(fit)$running) "The run was cut short; extendChains() finishes it"
  )
  c(
    sprintf(
      "Dirichlet-process mixture of %s %s, on %s features%s", countOf(length(assay$names)),
      assay$by, countOf(length(getPreprocessor(fit)$selected)),
      if (is.null(assay$assay)) "" else paste(" of the assay", describe(assay$assay))
    ),
    strwrap(details, indent = 2, exdent = 4)
  )
}

describeChains <- function(fit) {
  chains <- getChains(fit)
  sweeps <- unique(range(vapply(chains, `[[`, 0, "reached")))
  subsample <- if (isEnsemble(fit)) chains[[1]]$subsample
  sprintf(
    "%s draws from %d chain%s of %s sweeps%s", countOf(drawsPerChain(fit) * length(chains)),
    length(chains), if (length(chains) > 1) "s" else "", paste(countOf(sweeps), collapse = " to "),
    if (is.null(subsample)) "" else sprintf(", each on %s items", countOf(length(subsample)))
  )
}

describeSignal <- function(fit) {
  signal <- getSignalRank(fit)
  if (is.null(signal) || length(getPreprocessor(fit)$selected) == 1) {
    return(NULL)
  }
  if (signal > 0) {
    computed <- ncol(getEmbeddings(fit)[[1]]$scores)
    bound <- if (signal >= max(computed, embeddedComponents)) "At least " else ""
    return(cli::pluralize("{bound}{signal} principal component{?s} hold{?s/} signal"))
  }
  if (length(getPreprocessor(fit)$selected) > fewFeatures) {
    "No principal component holds signal: none is larger than noise alone would make it. Unless a
     cluster is distinct, the data show no groups."
  } else {
    "No principal component holds signal by its variance alone. With so few features, there may be
     clusters all the same."
  }
}

describeValues <- function(fit) {
  assay <- getAssay(fit)
  preprocessor <- getPreprocessor(fit)
  batch.count <- nlevels(assay$batch$labels)
  set.count <- max(getPlan(fit)$separation$anchor.sets, 0L)
  outlier.count <- preprocessor$outlier.count
  rounded <- sum(getViews(fit)[[1]]$errors$rounding.steps > 0)
  c(
    if (!is.null(assay$groups)) {
      sprintf("Profiles are centred, over %d conditions", nlevels(assay$groups))
    },
    if (!is.null(assay$batch)) {
      cli::pluralize("The effect{?s} of {batch.count} batch{?es} {?was/were} removed")
    },
    if (!is.null(preprocessor$imputation)) {
      low <- is.finite(preprocessor$imputation$limit)
      paste0("Missing values are sampled", if (low) ", and taken as low: they go with low values")
    },
    if (set.count > 0) sprintf("%d well-separated sets of items are kept apart", set.count),
    if (rounded > 0) cli::pluralize("{rounded} feature{?s} {?is/are} taken as rounded"),
    if (outlier.count > 0) cli::pluralize("{outlier.count} outlier{?s} {?was/were} winsorized")
  )
}

#' Whether a mixture's chains have converged
#'
#' The chains of a fit run independently. The differences between them say how much the
#' co-clustering probabilities p would change under another seed, which is called their Monte Carlo
#' error. It falls as an ensemble gains members, and as the chains of one posterior get longer.
#'
#' That error is measured on up to 200 evenly spaced items, for the pairs with p above 0.1. The fit
#' has converged if two conditions hold. First, the mean error of those pairs is at most the
#' `precision` given to [fitDPMixture()]. Second, 19 items in 20 have at most three times that
#' error, which catches a chain that is stuck in another clustering of some items. If you fix so few
#' draws that even independent ones could not reach `precision`, a larger error is allowed.
#'
#' For chains of one posterior, the table also gives the worst R-hat and effective sample size over
#' four traces: the number of clusters K, the concentration alpha, the log density and the entropy
#' of the cluster sizes. They matter if you report K itself, and do not decide convergence. The
#' members of an ensemble are short and are not meant to agree on K, so they have neither.
#'
#' @param object A `DPMixtureFit` with at least 20 draws in each chain, or in all for an ensemble.
#' @param x A `DPMixtureFit`.
#' @param ... Not used.
#' @return `summary()` gives a list that prints in plain words, with `views` (data frame: the
#'   chains, their sweeps, the median and 90% interval of K, the worst R-hat and effective sample
#'   size, and the error of p in each view), `error` (of the mean p), `converged` (logical) and
#'   `failed` (character vector).
#'
#'   `as_draws()` gives the traces as a [posterior::draws_array()]. With several views, variables
#'   are indexed by view, as in `clusters[2]`, and each view has as many chains as the one with the
#'   fewest.
#' @examples
#' set.seed(1)
#' fit <- fitDPMixture(iris[, 1:4])
#' summary(fit)
#' posterior::summarise_draws(posterior::as_draws(fit))
#' @export
summary.DPMixtureFit <- function(object, ...) {
  rlang::check_dots_empty()
  fit <- sampledFit(object)
  if (!canDiagnose(fit)) {
    raiseError(
      "Testing convergence takes at least {minDraws} draws in each chain, not
       {drawsPerChain(fit)}.",
      i = "Add some with {.code extendChains(fit, sweeps)}."
    )
  }
  checks <- diagnoseViews(fit)
  error <- probabilityError(checks)
  views <- do.call(rbind, Map(chainsByView(fit), checks, f = function(chains, check) {
    traces <- do.call(rbind, lapply(chains, `[[`, "trace"))
    k <- stats::quantile(traces[, "clusters"], c(0.5, 0.05, 0.95), names = FALSE, type = 1)
    data.frame(
      sweeps = max(traces[, "sweep"]), k = k[1], k.low = k[2], k.high = k[3],
      if (isEnsemble(fit)) list(rhat = NA_real_, ess = NA_real_) else traceDiagnostics(chains),
      error = probabilityError(list(check))$mean, chains = length(chains)
    )
  }))
  rownames(views) <- viewNames(fit)
  failed <- failedChecks(fit, error)
  structure(
    list(
      description = describeFit(fit), views = views, error = error$mean,
      converged = length(failed) == 0, failed = failed
    ),
    class = "summary.DPMixtureFit"
  )
}

#' @export
print.summary.DPMixtureFit <- function(x, ...) {
  views <- x$views
  writeLines(c(x$description, ""))
  table <- data.frame(
    Chains = views$chains, Sweeps = countOf(views$sweeps),
    `K (90% interval)` = sprintf("%.0f (%.0f to %.0f)", views$k, views$k.low, views$k.high),
    `R-hat` = sprintf("%.2f", views$rhat), ESS = round(views$ess),
    `Error of p` = sprintf("%.3f", views$error),
    row.names = rownames(views), check.names = FALSE
  )
  print(if (anyNA(views$rhat)) table[setdiff(names(table), c("R-hat", "ESS"))] else table)
  verdict <- if (x$converged) {
    "The co-clustering probabilities are as precise as requested."
  } else {
    c("The chains have not converged; extendChains() runs them further.", paste("*", x$failed))
  }
  writeLines(c("", strwrap(exdent = 2, c(
    verdict,
    sprintf(
      "Another seed would move an average co-clustering probability by about %.3f (its Monte Carlo
       error is %.3f).", 2 / sqrt(pi) * x$error, x$error
    ),
    "K is how many components the model uses, not the true number of classes: a skewed or curved
     class takes several."
  ))))
  invisible(x)
}

#' @rdname summary.DPMixtureFit
#' @exportS3Method posterior::as_draws
as_draws.DPMixtureFit <- function(x, ...) { # nolint: object_name_linter.
  traces <- mixtureTraces(x)
  views <- nlevels(traces$view)
  # An array needs as many chains of each view.
  chains <- min(tapply(traces$chain, traces$view, max))
  traces <- traces[traces$chain <= chains, ]
  variables <- traceNames
  if (views > 1) variables <- sprintf("%s[%d]", rep(traceNames, each = views), seq_len(views))
  posterior::as_draws_array(array(
    unlist(traces[traceNames], use.names = FALSE),
    c(nrow(traces) / views / chains, chains, length(variables)), list(NULL, NULL, variables)
  ))
}
