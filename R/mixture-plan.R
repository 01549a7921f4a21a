# The planning stage. A view is one posterior: the leading components of one embedding.

# The paper models this many components.
rasmussenComponents <- 10

#' The embeddings of the items, and the views of them to be sampled
#' @param preprocessed List from `fitPreprocessor()`.
#' @param assay List from `readAssay()`.
#' @param settings List from `modelSettings()`.
#' @param runtime List from `runtimeSettings()`.
#' @inheritParams fitDPMixture
#' @return List with `embeddings`; `points`, a list of lists with the `values` of distinct items and
#'   each item's `index` among them; `views`, from `makeViews()`; `subsample.size`; `is.ensemble`,
#'   whether precision comes from more chains and not longer ones; and any `separation`, from
#'   `findSeparation()`.
#' @noRd
planEnsemble <- function(preprocessed, assay, n.pcs, standardize, subsample.size, settings,
                         runtime) {
  n.pcs <- checkComponents(n.pcs)
  if (identical(n.pcs, "auto") && settings$model == "rasmussen") n.pcs <- rasmussenComponents
  is.automatic <- identical(n.pcs, "auto")
  subsample.size <- subsample.size %||% if (is.automatic) defaultSubsampleSize else Inf
  if (!identical(subsample.size, Inf)) subsample.size <- checkCount(subsample.size, min = 2)
  is.default <- is.automatic && is.finite(subsample.size)

  selected <- preprocessed$preprocessor$selected
  conditions <- buildDesign(assay, selected)$conditions
  if (is.null(n.pcs)) validateRawFeatures(length(selected), conditions)
  feature.count <- if (is.null(conditions)) length(selected) else nlevels(conditions) - 1
  shape.weight <- computeShapeWeight(standardize, feature.count, conditions, assay$coordinates)
  modes <- chooseScalingModes(standardize, is.default && shape.weight > 0)
  max.components <- if (is.null(n.pcs)) 0 else max(embeddedComponents, if (!is.automatic) n.pcs)
  embeddings <- fitEmbeddings(preprocessed, assay, max.components, modes, runtime)

  separation <- if (is.default) findSeparation(preprocessed, embeddings, conditions, runtime)
  embeddings <- updateSignalRank(embeddings, separation)

  item.count <- min(length(unique(embeddings[[1]]$duplicates)), subsample.size)
  table <- if (is.default) {
    chooseDefaultViews(embeddings, item.count, feature.count, settings$covariance, shape.weight)
  } else {
    listRequestedViews(embeddings, n.pcs, item.count, feature.count, settings$covariance)
  }
  parts <- lapply(unname(split(table, table$embedding)), function(rows) {
    makeViews(preprocessed, embeddings[[rows$embedding[1]]], rows, conditions, settings, runtime)
  })
  points <- lapply(parts, `[[`, "points")
  views <- unlist(recursive = FALSE, lapply(seq_along(parts), function(p) {
    lapply(parts[[p]]$views, c, list(points = p))
  }))
  list(
    embeddings = embeddings, points = points, views = views,
    subsample.size = as.numeric(subsample.size), is.ensemble = is.finite(subsample.size),
    separation = separation
  )
}

#' The weight of standardized profiles beside raw ones, from 0 to 1
#' @param feature.count Integer.
#' @param coordinates Logical: whether the features are reduced dimensions, which have no shape.
#' @inheritParams validateRawFeatures
#' @inheritParams planEnsemble
#' @noRd
computeShapeWeight <- function(standardize, feature.count, conditions, coordinates) {
  if (!identical(standardize, "auto") || nlevels(conditions) > 2) {
    return(1)
  }
  if (coordinates) 0 else interpolateRange(feature.count, shapeFeatureRange)
}

#' The views that `n.pcs` asks for, or the middle default one
#' @inheritParams chooseDefaultViews
#' @inheritParams planEnsemble
#' @return Data frame as from `chooseDefaultViews()`.
#' @noRd
listRequestedViews <- function(embeddings, n.pcs, item.count, feature.count, covariance) {
  if (covariance == "auto") covariance <- "full"
  do.call(rbind, lapply(seq_along(embeddings), function(e) {
    available <- ncol(embeddings[[e]]$scores)
    dims <- if (identical(n.pcs, "auto")) {
      item.count <- min(item.count, defaultSubsampleSize)
      listDefaultViews(embeddings[[e]], item.count, feature.count, covariance)$dims[2]
    } else {
      unique(pmin(n.pcs %||% available, available))
    }
    data.frame(embedding = e, dims, covariance, weight = 1L)
  }))
}

checkComponents <- function(n.pcs) {
  if (is.null(n.pcs) || identical(n.pcs, "auto")) {
    return(n.pcs)
  }
  if (length(n.pcs) == 0) raiseError("{.arg n.pcs} is empty.")
  sort(vapply(unname(n.pcs), checkCount, 0L, max = maxDimensions(), name = "n.pcs"))
}

#' Stop unless the features can be modelled as they are
#' @param feature.count Integer.
#' @param conditions Factor or `NULL`, from `buildDesign()`.
#' @noRd
validateRawFeatures <- function(feature.count, conditions) {
  if (!is.null(conditions)) {
    raiseError("{.code n.pcs = NULL} models the columns as they are, so cannot take {.arg groups}.")
  }
  if (feature.count > maxDimensions()) {
    raiseError(
      "{.arg x} has {feature.count} features, and a mixture can model at most {maxDimensions()}.",
      i = "Set {.arg n.pcs} to cluster on principal components."
    )
  }
}

#' The values of `standardize` to fit
#' @param has.shape Logical: whether `"auto"` includes standardized profiles.
#' @inheritParams planEnsemble
#' @noRd
chooseScalingModes <- function(standardize, has.shape) {
  if (identical(standardize, "auto")) {
    return(c(FALSE, if (has.shape) TRUE))
  }
  if (!is.logical(standardize) || length(standardize) == 0 || anyNA(standardize)) {
    raiseError("{.arg standardize} must be logical or \"auto\", not {describe(standardize)}.")
  }
  sort(unique(standardize))
}

#' An embedding for each scaling mode, except one in which all items are equal
#' @param modes Logical vector, the values of `standardize`.
#' @inheritParams fitEmbedding
#' @noRd
fitEmbeddings <- function(preprocessed, assay, max.components, modes, runtime) {
  embeddings <- lapply(modes, function(standardize) {
    fitEmbedding(preprocessed, assay, max.components, standardize, runtime)
  })
  if (ncol(embeddings[[1]]$scores) == 0) {
    raiseError(
      "All {assay$by} of {.arg x} are the same{if (modes[1]) ' once standardized' else ''},
       so there is nothing to cluster.",
      i = if (modes[1]) "To cluster on level and variance, use {.code standardize = FALSE}."
    )
  }
  reportItems(
    raiseWarning, assay$names[modes[1] & preprocessed$items$moments$variance == 0], "x",
    "{n} item{?s} {?is/are} constant: {.val {items}}.",
    i = "Standardizing gives every constant item the same flat profile."
  )
  Filter(function(embedding) ncol(embedding$scores) > 0, embeddings)
}

#' The views of one embedding
#' @param embedding List from `fitEmbedding()`.
#' @param table Data frame from `chooseDefaultViews()`, with the rows of that embedding.
#' @inheritParams validateRawFeatures
#' @inheritParams planEnsemble
#' @return List with the `points` that they share, and the `views`. Each is a list of its row of
#'   `table`, `errors` (from `computeMeasurementErrors()`) and `prior` (from `resolvePrior()`).
#' @noRd
makeViews <- function(preprocessed, embedding, table, conditions, settings, runtime) {
  # A fixed scale asks for the posterior of the values exactly as they are.
  learned <- is.null(settings$prior$scale)
  scores <- unname(embedding$scores[, seq_len(max(table$dims)), drop = FALSE])
  items <- seq_len(nrow(scores))
  distinct <- which(embedding$duplicates == items)
  # Items that are equal in one or two features, or in rounded ones, are so by chance.
  modelled <- if (learned && length(preprocessed$preprocessor$selected) > 2) distinct else items
  errors <- lapply(table$dims, function(dims) {
    computeMeasurementErrors(
      preprocessed$items, embedding, takeMargin(scores, 2, seq_len(dims)), conditions, runtime,
      distinct.items = if (learned) modelled
    )
  })
  if (all(errors[[which.max(table$dims)]]$rounding.steps > 0)) modelled <- items
  index <- if (identical(modelled, items)) items else match(embedding$duplicates, modelled)
  values <- takeMargin(scores, 1, modelled)
  views <- lapply(seq_len(nrow(table)), function(row) {
    dims <- seq_len(table$dims[row])
    settings$covariance <- table$covariance[row]
    min.variance <- if (learned) computeMinVariance(scores, distinct, dims, runtime) else 0
    list(
      embedding = table$embedding[row], dims = length(dims), covariance = settings$covariance,
      weight = as.integer(table$weight[row]), errors = subsetErrors(errors[[row]], modelled),
      prior = resolvePrior(settings, takeMargin(values, 2, dims), min.variance)
    )
  })
  list(points = list(values = values, index = index), views = views)
}

#' The minimum fraction of the data's variance that the learned scale may have
#'
#' It yields to the spacing of the items, or distant groups would hide the structure within each.
#' @param scores Double matrix, items by components.
#' @param distinct,dims Integer vectors: the rows that are no duplicates, and the view's columns.
#' @inheritParams planEnsemble
#' @noRd
computeMinVariance <- function(scores, distinct, dims, runtime) {
  # The bound needs only the order of magnitude of the spacing.
  points <- scores[distinct[evenlySpaced(length(distinct), manyItems)], dims, drop = FALSE]
  spacing <- cpp_estimate_squared_spacing(points, runtime)
  min(max(spacing / max(marginMoments(points, 2, runtime)$variance), 1e-10, na.rm = TRUE), 1e-4)
}

#' The items that are no duplicate of an earlier one
#' @param fit A `DPMixtureFit`.
#' @noRd
getDistinctItems <- function(fit) which(!duplicated(getPoints(fit, getViews(fit)[[1]])$index))

#' The cluster of each of a view's points, as an integer
#' @param points List from `getPoints()`.
#' @param labels Factor with an element for each item.
#' @noRd
pointLabels <- function(points, labels) {
  as.integer(labels)[match(seq_len(nrow(points$values)), points$index)]
}

viewNames <- function(fit) {
  is.mixed <- length(unique(lapply(getViews(fit), `[[`, "covariance"))) > 1
  vapply(getViews(fit), function(view) {
    embedding <- getEmbeddings(fit)[[view$embedding]]
    paste0(
      view$dims, if (hasComponents(embedding)) " PC" else " feature", if (view$dims > 1) "s",
      if (embedding$standardize) ", standardized",
      if (is.mixed && view$covariance != "full") paste(",", view$covariance)
    )
  }, "")
}
