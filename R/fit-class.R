# The class DPMixtureFit: its constructor, accessors and validation. No other file reads its fields,
# except `fit-migration.R`, which converts those of earlier formats.

mixtureFormat <- 3L

assayFields <- c(
  "data", "by", "names", "annotation", "assay", "coordinates", "value.columns", "groups", "batch"
)

#' Construct a fit
#' @param assay List from `readAssay()`.
#' @param preprocessor List from `fitPreprocessor()`.
#' @param plan List from `planEnsemble()`.
#' @param settings List from `modelSettings()`.
#' @param run.state List with `precision` (number), `running` (logical) and `sweep.limit` (number,
#'   or `NULL` for a run of fixed length).
#' @param chains List of chains; see `mixture-chains.R`.
#' @noRd
newMixtureFit <- function(assay, preprocessor, plan, settings, run.state, chains = list()) {
  fields <- list(
    preprocessor = preprocessor, plan = plan, settings = settings, run.state = run.state,
    chains = chains
  )
  assay <- stats::setNames(assay[assayFields], assayFields)
  structure(c(list(format.version = mixtureFormat), assay, fields), class = "DPMixtureFit")
}

getAssay <- function(fit) unclass(fit)[assayFields]

getItemNames <- function(fit) fit$names

getAnnotation <- function(fit) fit$annotation

getPreprocessor <- function(fit) fit$preprocessor

getPlan <- function(fit) fit$plan

getEmbeddings <- function(fit) fit$plan$embeddings

getViews <- function(fit) fit$plan$views

getPoints <- function(fit, view) fit$plan$points[[view$points]]

getModelSettings <- function(fit) fit$settings

getRunState <- function(fit) fit$run.state

getChains <- function(fit) fit$chains

setChains <- function(fit, chains) {
  fit$chains <- chains
  fit
}

#' Change parts of a fit's run state
#' @param fit A `DPMixtureFit`.
#' @param ... Named elements of the run state.
#' @noRd
setRunState <- function(fit, ...) {
  fit$run.state[...names()] <- list(...)
  fit
}

#' Stop unless an object is a valid fit
#'
#' This covers every size and index that R or C++ relies on. The sampler checks the values it loads.
#' @param fit Any object.
#' @return `fit` in the present format.
#' @noRd
openMixtureFit <- function(fit) {
  openFit(fit, "fit", "DPMixtureFit", "fitDPMixture", mixtureFormat, migrateMixtureFit, list(
    settings = isValidSetup, items = isValidAssay, preprocessor = isValidPreprocessor,
    embeddings = function(fit) areAllValid(fit$plan$embeddings, isValidEmbedding, fit),
    plan = isValidPlan, points = function(fit) areAllValid(fit$plan$points, isValidPoints, fit),
    views = function(fit) areAllValid(fit$plan$views, isValidView, fit),
    chains = function(fit) {
      sizes <- lengths(chainsByView(fit))
      identical(as.numeric(sizes), round(countRounds(fit)) * getViewWeights(fit)) &&
        areAllValid(fit$chains, isValidChain, fit)
    }
  ))
}

areAllValid <- function(parts, isValid, ...) {
  length(parts) > 0 && all(vapply(parts, isValid, NA, ...))
}

hasShape <- function(x, ...) is.double(x) && identical(dim(x) %||% length(x), as.integer(c(...)))

isValidSetup <- function(fit) {
  all(
    isTRUE(fit$settings$model %in% mixtureModels), inherits(fit$settings$prior, "MixturePrior"),
    rlang::is_bool(fit$run.state$running), isNumber(fit$run.state$sweep.limit %||% 0),
    isNumber(fit$run.state$precision)
  )
}

isValidAssay <- function(fit) {
  size <- dim(fit$data)
  c(
    data = (is.double(fit$data) || methods::is(fit$data, "dgCMatrix")) && length(size) == 2,
    names = is.character(fit$names) && isTRUE(size[itemMargin(fit$by)] == length(fit$names)),
    annotation = is.null(fit$annotation) || isTRUE(nrow(fit$annotation) == length(fit$names)),
    groups = isValidFactor(fit$groups, size[getFeatureMargin(fit$by)]),
    batch = is.null(fit$batch) ||
      (is.factor(fit$batch$labels) && isValidFactor(fit$batch$labels, size[fit$batch$margin]))
  )
}

isValidPreprocessor <- function(fit) {
  model <- fit$preprocessor
  total <- dim(fit$data)[getFeatureMargin(fit$by)]
  count <- length(model$selected)
  correction <- model$correction
  c(
    `preprocessor$selected` = count > 0 && all(model$selected %in% seq_len(total)),
    `preprocessor$limits` = is.null(model$limits) ||
      (hasShape(model$limits$lower, count) && hasShape(model$limits$upper, count)),
    `preprocessor$imputation` = is.null(model$imputation) || all(
      hasShape(model$imputation$center, count),
      hasShape(model$imputation$loadings, NROW(model$imputation$loadings), count)
    ),
    `preprocessor$correction` = !isItemBatch(fit) || all(
      hasShape(correction$effects, total, nlevels(fit$batch$labels)),
      hasShape(correction$axes, count, NCOL(correction$axes)), hasShape(correction$center, count),
      hasShape(correction$positions, length(fit$names), NCOL(correction$axes))
    )
  )
}

isValidEmbedding <- function(embedding, fit) {
  scores <- embedding$scores
  count <- length(fit$preprocessor$selected)
  all(
    hasShape(scores, length(fit$names), ncol(scores)), is.finite(sum(scores)),
    rlang::is_bool(embedding$standardize), hasShape(embedding$variance, ncol(scores)),
    if (hasComponents(embedding)) {
      c(hasShape(embedding$center, count), hasShape(embedding$rotation, count, ncol(scores)))
    } else {
      c(ncol(scores) == count, is.null(embedding$center))
    }
  )
}

isValidPlan <- function(fit) {
  separation <- fit$plan$separation
  items <- seq_along(fit$names)
  c(
    `plan$is.ensemble` = rlang::is_bool(fit$plan$is.ensemble),
    `plan$subsample.size` = isTRUE(fit$plan$subsample.size >= 2),
    `plan$separation` = is.null(separation) || all(
      length(separation$sets) == length(items), separation$anchors %in% items,
      length(separation$anchors) == length(separation$anchor.sets),
      range(abs(separation$sets), abs(separation$anchor.sets)) %in% 1:max(separation$anchor.sets),
      separation$dims %in% seq_len(ncol(fit$plan$embeddings[[separation$embedding]]$scores))
    )
  )
}

isValidPoints <- function(points, fit) {
  index <- points$index
  all(
    is.integer(index), length(index) == length(fit$names), is.double(points$values),
    identical(range(index), c(1L, nrow(points$values))), tabulate(index) > 0,
    is.finite(sum(points$values))
  )
}

isValidView <- function(view, fit) {
  scores <- fit$plan$embeddings[[view$embedding]]$scores
  available <- min(ncol(scores), ncol(getPoints(fit, view)$values))
  all(
    isTRUE(view$dims %in% seq_len(available)), isTRUE(view$covariance %in% mixtureCovariances),
    is.finite(sum(view$errors$directions)), !anyNA(view$errors$terms),
    hasShape(view$errors$rounding.steps, length(fit$preprocessor$selected)),
    is.finite(unlist(view$prior, use.names = FALSE))
  )
}

isValidChain <- function(chain, fit) {
  draws <- length(chain$parameters)
  points <- nrow(getPoints(fit, fit$plan$views[[chain$view]])$values)
  all(
    chain$view >= 1, is.integer(chain$stage), length(chain$stage) == 1,
    is.integer(chain$labels), identical(dim(chain$labels), c(points, draws)),
    is.raw(chain$levels), identical(dim(chain$levels), c(length(chain$state$levels), draws)),
    identical(dim(chain$trace), c(draws, 5L)), is.finite(chain$trace),
    chain$trace[, "clusters"] >= 1, chain$trace[, "clusters"] <= points,
    identical(colnames(chain$trace), c("sweep", traceNames)),
    isValidSchedule(chain$target), is.null(chain$done) || isValidSchedule(chain$done),
    chain$target$draws == fit$chains[[1]]$target$draws, isNumber(chain$seed),
    isNumber(chain$reached), chain$reached <= chain$target$sweeps,
    identical(chain$state$sweep, chain$reached - chain$reached %% restartInterval()),
    chain$reached < chain$target$sweeps || draws == chain$target$draws
  )
}

isValidSchedule <- function(schedule) {
  numbers <- unlist(schedule[c("sweeps", "thin", "draws")])
  length(numbers) == 3 && all(numbers >= 1, numbers < 1e15, numbers == round(numbers)) &&
    schedule$thin * schedule$draws <= schedule$sweeps && schedule$draws <= .Machine$integer.max
}
