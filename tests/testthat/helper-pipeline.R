# Items in rows, with a few strong directions under the noise.
lowRank <- function(n, p, rank = 3, noise = 0.3) {
  withr::with_seed(n + p, {
    signal <- matrix(rnorm(n * rank), n) %*% (matrix(rnorm(rank * p), rank) * rank:1)
    x <- signal + rep(rnorm(p, 5), each = n) + rnorm(n * p, sd = noise)
  })
  `dimnames<-`(x, list(paste0("item", seq_len(n)), paste0("feature", seq_len(p))))
}

# The stages of a fit up to one embedding.
runPipeline <- function(x, n.pcs = 5, standardize = FALSE, by = "rows", assay.type = NULL,
                        n.features = NULL, num.threads = 2, ...) {
  runtime <- runtimeSettings(num.threads)
  assay <- readAssay(x, by, assay.type, ...)
  preprocessed <- fitPreprocessor(assay, n.features, TRUE, runtime)
  embedding <- fitEmbeddings(preprocessed, assay, n.pcs %||% 0, standardize, runtime)[[1]]
  c(preprocessed, list(assay = assay, embedding = embedding))
}

computeEmbedding <- function(...) runPipeline(...)$embedding

computeScores <- function(...) computeEmbedding(...)$scores

projectNewData <- function(stages, newdata) {
  query <- readNewAssay(stages$assay, stages$preprocessor$selected, newdata)
  runtime <- runtimeSettings()
  items <- applyPreprocessor(stages$preprocessor, stages$assay, query$data, query$batch, runtime)
  projectItems(stages$embedding, items, runtime)
}

# A fit's values without their batch effects, features by items.
readCorrectedValues <- function(fit) {
  features <- readFeatures(fit, runtimeSettings(), selected.only = TRUE)
  readFeatureValues(features, seq_along(features$rows), seq_along(getItemNames(fit)))
}

# Items with a column each, imputed by a given model.
imputeColumns <- function(values, model = NULL) {
  applyPreprocessor(list(imputation = model), list(by = "columns"), values, NULL, runtimeSettings())
}

makeSparse <- function(x) extractMatrix(Matrix::Matrix(x, sparse = TRUE), keep.sparse = TRUE)
