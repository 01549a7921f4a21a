# Fits that earlier releases saved. Each step keeps the posterior and the draws.

#' A fit of any earlier format in the present one
#' @param fit A `DPMixtureFit` of format 1 or 2.
#' @noRd
migrateMixtureFit <- function(fit) {
  if (fit$format.version == 1) fit <- migrateFormat1(fit)
  migrateFormat2(fit)
}

#' From format 1 to format 2
#'
#' Format 1 had only Gaussian clusters and no measurement errors. It separated ties by fixed
#' offsets, which stay in the points. It kept distant outliers from the sampler, under
#' negative indices, and gave each a cluster. They now follow the sampled points, which are the
#' subsample of each chain.
#' @inheritParams migrateMixtureFit
#' @noRd
migrateFormat1 <- function(fit) {
  fit[c("features", "assay")] <- fit$projections[[1]][c("features", "assay")]
  fit$prior <- do.call(mixturePrior, unclass(fit$prior))
  fit$views <- lapply(fit$views, function(view) {
    modelled <- view$index > 0 & !duplicated(view$index)
    scores <- fit$projections[[view$projection]]$scores
    view$prior[c("tail.df", "tail.df.prior")] <- list(0, numeric(3))
    view$prior$learned$tail.df <- FALSE
    outliers <- match(-seq_len(max(-view$index, 0)), view$index)
    points <- unname(scores[c(which(modelled), outliers), seq_len(view$dims), drop = FALSE])
    sampled <- seq_len(sum(modelled))
    points[sampled, ] <- points[sampled, ] + view$offsets
    list(
      projection = view$projection, dims = view$dims, points = points,
      index = ifelse(view$index > 0, view$index, sum(modelled) - view$index),
      steps = numeric(length(fit$features$kept)), prior = view$prior,
      errors = list(terms = matrix(0, 0, 7), directions = matrix(0, view$dims, 0))
    )
  })
  fit$chains <- lapply(fit$chains, function(chain) {
    chain$state[c("levels", "errors")] <- list(raw(), numeric())
    chain$levels <- matrix(raw(), 0, ncol(chain$labels))
    chain$subsample <- seq_len(nrow(chain$labels))
    outliers <- seq_len(nrow(fit$views[[chain$view]]$points) - nrow(chain$labels))
    chain$labels <- rbind(chain$labels, outer(outliers, as.integer(chain$trace[, "clusters"]), "+"))
    chain
  })
  fit$precision <- defaultPrecision
  if (!is.null(fit$work.limit)) {
    sweeps <- sum(vapply(fit$chains, function(chain) chain$target$sweeps, 0))
    fit$sweep.limit <- computeSweepLimit(fit$precision, length(fit$names), sweeps)
  }
  fit
}

#' From format 2 to format 3
#'
#' Format 2 held the selected features with their batch effects removed, and the others apart.
#' @inheritParams migrateMixtureFit
#' @noRd
migrateFormat2 <- function(fit) {
  runtime <- runtimeSettings()
  selected <- fit$features$kept
  others <- setdiff(seq_len(fit$features$count), selected)
  transposeRows <- function(x) if (fit$by == "columns") x else if (isS4(x)) Matrix::t(x) else t(x)
  values <- transposeRows(fit$data)
  # Format 1 kept no other features.
  other.values <- matrix(NA_real_, length(others), ncol(values))
  if (!is.null(fit$left.out)) other.values <- transposeRows(fit$left.out)
  original.order <- order(c(selected, others))
  imputation <- fit$gaps[c("center", "loadings", "noise")]
  if (!is.null(imputation)) imputation[c("limit", "logistic.scale")] <- fit$gaps$dropout
  preprocessor <- list(
    selected = selected, outlier.count = fit[["wild"]] %||% 0L, imputation = imputation
  )

  assay <- unclass(fit)[intersect(assayFields, names(fit))]
  assay$batch <- fit$batch[c("labels", "margin", "column")]
  # A feature that was not selected here has no value, so any class serves for it.
  extendFactor <- function(x) x[match(seq_along(original.order), selected, nomatch = 1)]
  assay$groups <- extendFactor(fit$groups)
  if (isItemBatch(fit)) {
    design <- list(batch = fit$batch$labels, is.item.batch = TRUE, condition.axes = NULL)
    effects <- fit$batch$effects
    if (length(others)) {
      positions <- fit$batch$positions
      other.effects <- cpp_estimate_batch_effects(other.values, design, positions, runtime)
      effects <- rbind(effects, other.effects)
    }
    preprocessor$correction <- c(fit$batch[c("axes", "positions")], list(
      effects = effects[original.order, , drop = FALSE],
      center = marginMoments(values, 1, runtime)$mean
    ))
    values <- values + fit$batch$effects[, fit$batch$labels, drop = FALSE]
  } else if (!is.null(fit$batch)) {
    assay$batch$labels <- extendFactor(fit$batch$labels)
  }
  if (length(others)) {
    values <- rbind(values, other.values)[original.order, , drop = FALSE]
    rownames(values) <- fit$features$names
  }
  assay$data <- transposeRows(values)

  plan <- list(
    embeddings = lapply(fit$projections, migrateProjection),
    points = lapply(fit$views, function(view) list(values = view$points, index = view$index)),
    views = Map(migrateView, fit$views, seq_along(fit$views), fit$covariance),
    subsample.size = Inf, is.ensemble = FALSE
  )
  chains <- lapply(fit$chains, c, list(stage = 1L))
  run.state <- list(precision = fit$precision, running = fit$running, sweep.limit = fit$sweep.limit)
  newMixtureFit(assay, preprocessor, plan, unclass(fit)[c("model", "prior")], run.state, chains)
}

migrateProjection <- function(projection) {
  components <- seq_len(ncol(projection$scores))
  c(
    projection[c("scores", "variance", "total.variance", "standardize")],
    if (projection$rotated) {
      list(center = projection$center, rotation = projection$rotation[, components, drop = FALSE])
    },
    list(signal.rank = projection[["signal"]], replicate.variance = projection[["noise"]])
  )
}

migrateView <- function(view, points, covariance) {
  colnames(view$errors$terms) <- errorTermNames
  names(view$prior)[names(view$prior) == "least.variance"] <- "min.variance"
  list(
    embedding = view$projection, dims = view$dims, covariance = covariance, weight = 1L,
    errors = c(view$errors, list(rounding.steps = view$steps)), prior = view$prior, points = points
  )
}
