# What all.R times. An operation is a call, which is evaluated among the objects of an input.

operation <- function(call, ..., peer.sizes = 3) {
  list(call = substitute(call), peers = eval(substitute(alist(...))), peer.sizes = peer.sizes)
}

render <- function(plot.object) {
  png(file <- tempfile(), 1050, 900, res = 150)
  on.exit(unlink(file))
  print(plot.object)
  dev.off()
}

printed <- function(x) capture.output(print(x))

transformInput <- function(features, samples, missing = 0) {
  x <- simulateArrays(features, samples, missing)
  groups <- replicateGroups(x)
  fit <- fitVST(x, groups)
  list(x = x, groups = groups, fit = fit, stable = applyVST(x, fit))
}

transformOperations <- list(
  `fitVST + applyVST` = operation(
    applyVST(x, fitVST(x, groups)),
    vsn = vsn::justvsn(x, verbose = FALSE)
  ),
  fitVST = operation(fitVST(x, groups)),
  `fitVST, to a reference` = operation(fitVST(x[, 1:2], reference = fit)),
  applyVST = operation(applyVST(x, fit)),
  weightedLog2 = operation(weightedLog2(x, fit)),
  invertVST = operation(invertVST(stable, fit)),
  trimmedCells = operation(trimmedCells(fit)),
  `confint, 20 draws` = operation(confint(fit, draws = 20)),
  coef = operation(coef(fit)),
  print = operation(printed(fit)),
  summary = operation(printed(summary(fit))),
  `plot, trend` = operation(render(plot(fit))),
  `plot, comparison` = operation(render(plot(fit, "comparison")))
)

mixtureInput <- function(items, features, clusters) {
  x <- simulateItems(items, features, clusters)
  fit <- fitDPMixture(x)
  list(
    x = x, fit = fit, draws = clusterDraws(fit),
    classes = attr(x, "class.of.item"),
    other = fitDPMixture(x),
    scores = getEmbedding(fit, 10), positions = vstmix:::itemGeometry(fit),
    tree = as.hclust(fit), plain = fastcluster::hclust.vector(x, "ward")
  )
}

# One chain on a posterior that the peers can sample too. sampler.R compares how well they mix.
sampleWith <- function(sampler, x, sweeps = 40) {
  peerSamplers[[sampler]](x, list(alpha = 1, kappa = 0.1, df = ncol(x) + 6, scale = 5), sweeps, 10)
}

linkPairs <- function(p, positions = NULL) {
  apart <- as.dist(1 - p)
  fastcluster::hclust(if (is.null(positions)) apart else apart + dist(positions)^2 / 2, "average")
}

findComponents <- function(x, count) {
  internal <- asNamespace("vstmix")
  runtime <- internal$runtimeSettings()
  assay <- internal$readAssay(x, "rows")
  preprocessed <- internal$fitPreprocessor(assay, NULL, TRUE, runtime)
  internal$fitEmbedding(preprocessed, assay, count, FALSE, runtime)
}

# A peer is named by its packages. mcclust needs minutes for the large input.
mixtureOperations <- list(
  fitDPMixture = operation(fitDPMixture(x)),
  `  with 3 batches` = operation(fitDPMixture(x, batch = seq_len(nrow(x)) %% 3)),
  `  with 8 groups` = operation(fitDPMixture(x, groups = seq_len(ncol(x)) %% 8)),
  `  its components` = operation(
    findComponents(x, 30),
    stats = prcomp(x, rank. = 30)
  ),
  `  one chain, 200 sweeps` = operation(
    sampleWith("vstmix", scores, 200),
    bayesm = sampleWith("bayesm", scores, 200), BNPmix = sampleWith("BNPmix slice", scores, 200)
  ),
  extendChains = operation(extendChains(fit)),
  combineChains = operation(combineChains(fit, other)),
  `predict, every item` = operation(predict(fit, x)),
  `predict, fitted items` = operation(predict(fit)),
  print = operation(printed(fit)),
  summary = operation(printed(summary(fit))),
  as_draws = operation(posterior::as_draws(fit)),
  mixturePrior = operation(printed(mixturePrior(scale = diag(10)))),
  clusterDraws = operation(clusterDraws(fit)),
  coClustering = operation(coClustering(draws), mcclust = mcclust::comp.psm(draws), peer.sizes = 2),
  clusterLabels = operation(clusterLabels(fit)),
  `clusterLabels, VI` = operation(
    clusterLabels(draws, "vi"),
    salso = salso::salso(draws, salso::VI(), nCores = 1), peer.sizes = 2
  ),
  `clusterLabels, Binder` = operation(
    clusterLabels(draws, "binder"),
    mcclust = mcclust::minbinder(mcclust::comp.psm(draws)),
    salso = salso::salso(draws, salso::binder(), nCores = 1), peer.sizes = 2
  ),
  `clusterLabels, k = 3` = operation(clusterLabels(fit, k = 3)),
  clusterMarkers = operation(clusterMarkers(fit)),
  clusterSummary = operation(printed(clusterSummary(fit))),
  as.data.frame = operation(as.data.frame(fit)),
  as.dist = operation(as.dist(fit)),
  as.hclust = operation(
    as.hclust(fit),
    `mcclust+fastcluster` = linkPairs(mcclust::comp.psm(draws), positions),
    peer.sizes = 2
  ),
  `  peer given our p` = operation(
    as.hclust(fit),
    fastcluster = linkPairs(coClustering(fit), positions)
  ),
  `  likewise, on 1 - p` = operation(
    as.hclust(fit, "coclustering"),
    fastcluster = linkPairs(coClustering(fit))
  ),
  DendrogramPurity = operation(DendrogramPurity(tree, classes)),
  LeafHarmony = operation(LeafHarmony(tree, classes)),
  LeafDisparity = operation(LeafDisparity(tree, plain)),
  `plot, coclustering` = operation(render(plot(fit, labels = classes))),
  `plot, heatmap` = operation(render(plot(fit, "heatmap", labels = classes))),
  `plot, resolutions` = operation(render(plot(fit, "resolutions"))),
  `plot, components` = operation(render(plot(fit, "components"))),
  `plot, profiles` = operation(render(plot(fit, "profiles"))),
  `plot, traces` = operation(render(plot(fit, "traces"))),
  `plot, clusters` = operation(render(plot(fit, "clusters"))),
  plotHarmony = operation(render(plotHarmony(tree, classes))),
  plotDisparity = operation(render(plotDisparity(tree, plain)))
)

# Each container's package, and how to put a matrix into it.
containers <- list(
  data.frame = list("base", function(x) data.frame(id = rownames(x), x, row.names = NULL)),
  tibble = list("tibble", function(x) tibble::as_tibble(x, rownames = "id")),
  dgCMatrix = list("Matrix", function(x) Matrix::Matrix(x, sparse = TRUE)),
  ExpressionSet = list("Biobase", function(x) Biobase::ExpressionSet(x)),
  EListRaw = list("limma", function(x) new("EListRaw", list(E = x))),
  EList = list("limma", function(x) new("EList", list(E = x))),
  RGList = list("limma", function(x) {
    red <- seq_len(ncol(x) / 2)
    new("RGList", list(R = x[, red], G = unname(x[, -red])))
  }),
  SummarizedExperiment = list("SummarizedExperiment", function(x) {
    SummarizedExperiment::SummarizedExperiment(list(values = x))
  }),
  SingleCellExperiment = list("SingleCellExperiment", function(x) {
    SingleCellExperiment::SingleCellExperiment(list(values = x))
  })
)
