# The components of rows that are weighted as documented, by base R.
expectComponents <- function(embedding, x) {
  distances <- colSums((t(x) - embedding$center)^2)
  weights <- pmin(1, median(distances) / distances)
  # The weights are iterated only until they have nearly settled.
  center <- colSums(x * weights) / sum(weights)
  expect_lt(sum((center - embedding$center)^2), median(distances) / 50)
  reference <- eigen(cov.wt(x, weights, center = embedding$center)$cov, TRUE)$vectors
  expect_gt(min(abs(colSums(reference[, 1:2] * embedding$rotation[, 1:2]))), 0.98)
  expect_equal(crossprod(embedding$rotation), diag(ncol(embedding$scores)))
  expect_equal(
    embedding$scores, sweep(x, 2, embedding$center) %*% embedding$rotation,
    ignore_attr = TRUE
  )
  expect_true(all(apply(embedding$rotation, 2, function(axis) axis[which.max(abs(axis))] > 0)))
  expect_equal(embedding$variance, unname(apply(embedding$scores, 2, var)))
  expect_equal(embedding$total.variance, sum(apply(x, 2, var)))
}

test_that("with equal weights, components equal prcomp's in every solver and instruction set", {
  withr::local_seed(1)
  for (size in list(c(40, 8), c(12, 300), c(250, 130), c(130, 250), c(900, 1000), c(1000, 900))) {
    # Opposite pairs of unit vectors are all equally far from their centre.
    # They also have equal noise, since their signal has one length.
    signal <- matrix(rnorm(1.5 * size[1]), ncol = 3) %*% diag(3:1)
    axes <- qr.Q(qr(matrix(rnorm(3 * size[2]), ncol = 3)))
    x <- tcrossprod(signal / sqrt(rowSums(signal^2)), axes) + rnorm(prod(size) / 2, sd = 0.02)
    if (size[1] > 500) x[runif(length(x)) > 0.2] <- 0
    x <- rbind(x, -x) / sqrt(rowSums(x^2))
    reference <- prcomp(x, rank. = 3)
    runOnEachInstructionSet(function() {
      scores <- computeScores(makeSparse(x), 30)[, 1:3]
      expect_equal(abs(scores), abs(reference$x), tolerance = 1e-4, ignore_attr = TRUE)
    })
  }
})

test_that("a solver that stops early is reported", {
  x <- withr::with_seed(1, Matrix::rsparsematrix(700, 700, 0.05))
  stages <- expect_no_warning(runPipeline(x, 30))
  embed <- function() {
    fitEmbedding(stages, stages$assay, 30, FALSE, runtimeSettings(), max.steps = 2)
  }
  expect_warning(embed(), "did not converge", class = "vstmix_warning")
})

test_that("items are weighted by their distance, with the largest loading positive", {
  for (size in list(c(40, 8), c(12, 300), c(250, 130), c(130, 250))) {
    x <- lowRank(size[1], size[2])
    expectComponents(computeEmbedding(x), x)
    expectComponents(computeEmbedding(t(x), 5, TRUE, "columns"), t(scale(t(x))))
  }
})

test_that("noisy items and outliers do not take the components", {
  withr::local_seed(1)
  class <- rep(1:3, 30)
  x <- t(simulateExpression(class, 1000, 0.4))
  noisy <- x + c(rep(5, 10), numeric(80)) * rnorm(length(x))
  outlying <- replace(x, cbind(1:60, 1:60), c(1e13, -999))
  for (faulty in list(noisy, outlying)) {
    scores <- computeScores(faulty)[-(1:10), 1:2]
    expect_gt(min(cancor(scores, computeScores(x)[-(1:10), 1:2])$cor), 0.99)
  }
  expect_identical(computeEmbedding(noisy)$signal.rank, 2L)
})

test_that("a value is winsorized only if no other items support it", {
  withr::local_seed(2)
  x <- matrix(rnorm(3000), 30)
  expect_identical(runPipeline(t(x))$preprocessor$outlier.count, 0L)
  x[1, 1:3] <- 1000
  x[2, 4:5] <- c(-1000, NA)
  widths <- apply(x, 1, function(values) diff(sort(values)[c(3, length(sort(values)) - 2)]))
  limit <- sort(x[2, ])[3] - 3.9 * max(widths[2], sort(widths)[28])
  values <- unname(computeScores(t(x), NULL))
  expect_equal(values[-5, ], t(replace(x, cbind(2, 4), limit))[-5, ])
  x[1, 1:3] <- 99999999
  expect_error(computeScores(t(x)), "3 items.*99999999.*feature.*1.*NA")
})

test_that("the components that hold signal are counted", {
  withr::local_seed(3)
  signal <- function(x) computeEmbedding(x, 30, by = "columns")$signal.rank
  for (size in list(c(6, 2000), c(15, 4), c(40, 20), c(300, 11), c(100, 300))) {
    noise <- replicate(20, signal(matrix(rnorm(prod(size)), size[2])))
    expect_lte(sum(noise), 1)
  }
  expect_identical(signal(matrix(rnorm(16000), 2000) * exp(rnorm(2000, sd = 0.5))), 0L)
  # Among many items, the noisiest features would each pass for a component.
  expect_identical(signal(matrix(rnorm(6e5), 300) * runif(300, 0.2, 1)), 0L)
  for (classes in c(2L, 5L, 20L)) {
    expect_identical(signal(simulateExpression(rep(1:classes, 3), 1000)), classes - 1L)
  }
})

test_that("the signal rank allows for the degrees of freedom of standardizing and of batches", {
  withr::local_seed(6)
  rank <- function(x, ...) {
    suppressWarnings(computeEmbedding(x, 30, by = "columns", ...))$signal.rank
  }
  for (features in c(5, 20, 31)) {
    expect_identical(rank(matrix(rnorm(200 * features), features), standardize = TRUE), 0L)
  }
  for (size in c(2, 4, 20)) {
    batch <- rep(seq_len(40 / size), each = size)
    effects <- simulateExpression(batch, 1000) - simulateExpression(rep(1, 40), 1000)
    expect_identical(rank(effects, batch = batch), 0L)
    expect_identical(rank(effects + simulateExpression(rep(1:2, 20), 1000), batch = batch), 1L)
  }
})

test_that("duplicates, technical replicates and noisy items add no signal components", {
  withr::local_seed(7)
  x <- unname(simulateExpression(rep(1:3, 20), 2000, shift = 2))
  embed <- function(x) computeEmbedding(x, 30, by = "columns")
  for (replicate.sd in c(0, 0.3, 0.5)) {
    replicates <- x[, c(1:4, 4)] + rnorm(1e4, sd = replicate.sd)
    expect_identical(embed(cbind(x, replicates))$signal.rank, 2L)
  }
  noise.sd <- c(2, 1.5, 1.3, rep(1, 57))
  noisy <- embed(x + rep(sqrt(noise.sd^2 - 1), each = 2000) * rnorm(length(x)))
  expect_identical(noisy$signal.rank, 2L)
  expect_equal(noisy$noise.variance[-(1:3)], rep(1, 57), tolerance = 0.05)
  expect_true(all(noisy$noise.variance[1:3] > 1.4))
})

test_that("fractions that sum to one but for rounding lose that dimension", {
  x <- withr::with_seed(4, matrix(rgamma(2000, 3), 500))
  expect_identical(ncol(computeScores(round(x / rowSums(x), 3))), 3L)
  expect_identical(ncol(computeScores(x * rep(10^(0:3), each = 500))), 4L)
  expect_identical(ncol(computeScores(x + 1e4 * (1:500 %% 2))), 4L)
})

test_that("sparse and dense data give the same scores, with outliers, batches and missing values", {
  withr::local_seed(1)
  for (size in list(c(30, 8), c(12, 30), c(150, 120), c(120, 150))) {
    x <- pmax(lowRank(size[1], size[2]) - 6, 0) + diag(1, size[1], size[2])
    x[, 1] <- x[, 1] + 1
    # The second outlier is a zero, which a sparse matrix does not store.
    x[, 4] <- x[, 4] + 1000
    x[cbind(c(2, 3, 5, 6), c(5, 5, 3, 4))] <- c(NA, NA, 1e4, 0)
    batch <- setNames(rep_len(1:2, size[1]), rownames(x))
    for (options in list(list(), list(batch = batch, n.features = 7), list(standardize = TRUE))) {
      score <- function(...) suppressWarnings(do.call(computeScores, c(list(..., 4), options)))
      expect_equal(score(makeSparse(x)), score(x), tolerance = 1e-6)
      expect_equal(score(makeSparse(t(x)), by = "columns"), score(x), tolerance = 1e-6)
    }
  }
})

test_that("moments of rows and columns equal base R's in both back ends", {
  withr::local_seed(2)
  for (size in list(c(1, 5), c(7, 3), c(600, 500))) {
    x <- matrix(rpois(prod(size), 0.7) * 1.5, size[1])
    x[1, 2] <- NA
    for (margin in 1:2) {
      observed <- apply(x, margin, function(values) list(values[!is.na(values)]))
      summarize <- function(f) vapply(observed, function(values) f(values[[1]]), 0)
      expected <- list(count = summarize(length), mean = summarize(mean), variance = summarize(var))
      expected <- lapply(expected, function(moment) replace(moment, is.na(moment), 0))
      runOnEachInstructionSet(function() {
        expect_equal(marginMoments(x, margin, runtimeSettings(1)), expected)
        expect_equal(marginMoments(makeSparse(x), margin, runtimeSettings(2)), expected)
      })
    }
  }
  expect_identical(marginMoments(matrix(0.1, 3, 1e5), 1, runtimeSettings())$variance, numeric(3))
})

test_that("large sparse data stay sparse", {
  skip_if_not_installed("Matrix")
  n <- 3e4
  group <- rep(1:2, n / 2)
  x <- Matrix::sparseMatrix(c(group, 1:n + 2), c(1:n, 1:n), x = rep(c(9, 1), each = n))
  items <- runPipeline(x, 1, by = "columns")
  expect_identical(items$assay$data@x, x@x)
  expect_equal(abs(cor(items$embedding$scores[, 1], group)), 1)
  expect_equal(projectNewData(items, x[, 1:4]), unname(items$embedding$scores[1:4, , drop = FALSE]))
  expect_error(fitShort(x, n.pcs = NULL, by = "columns"), "30002 features.*n.pcs")
  # As a dense matrix, the corrected values would take 7 GiB.
  batch <- rep(1:2, each = n / 2)
  x[1, batch == 2] <- x[1, batch == 2] + 20
  scores <- computeScores(x, 1, by = "columns", batch = batch)
  expect_equal(abs(cor(scores[, 1], group)), 1, tolerance = 1e-4)
})

test_that("the embedding leaves R's random numbers alone, and repeats exactly", {
  x <- lowRank(200, 150)
  x[1:20] <- NA
  withr::local_seed(1)
  seed <- .Random.seed
  expect_identical(computeScores(x, num.threads = 1), computeScores(x, num.threads = 2))
  expect_identical(.Random.seed, seed)
})

test_that("permuting items or features, or changing the unit, changes nothing else", {
  x <- lowRank(60, 20)
  x[withr::with_seed(1, sample(1200, 100))] <- NA
  for (standardize in c(FALSE, TRUE)) {
    scores <- computeScores(x, 5, standardize)
    expect_equal(computeScores(x[60:1, 20:1], 5, standardize), scores[60:1, ])
    expect_equal(computeScores(x * 1e-20, 5, standardize) * if (standardize) 1 else 1e20, scores)
    expect_equal(computeScores(x, 30, standardize), computeScores(x, 50, standardize))
  }
  x[is.na(x)] <- 5
  expect_equal(computeScores(x * (1 + 1:60 / 60) + 1:60 / 9, 5, TRUE), computeScores(x, 5, TRUE))
})

test_that("the rank is capped at what the data span", {
  x <- lowRank(30, 4)
  expect_identical(ncol(computeScores(x, 10)), 4L)
  expect_identical(ncol(computeScores(x, 10, TRUE)), 3L)
  expect_identical(ncol(computeScores(x[1:3, ], 10)), 2L)
  expect_identical(ncol(computeScores(x[, 1, drop = FALSE], 10)), 1L)
  expect_identical(ncol(computeScores(cbind(x, 2 * x, 0.1), 10)), 4L)
  expect_identical(ncol(computeScores(lowRank(200, 180, noise = 0), 10)), 3L)
  duplicates <- computeScores(unname(x[c(1, 1:30, 1), ]))
  expect_identical(duplicates[1, ], duplicates[32, ])
})

test_that("data with nothing to cluster on are rejected", {
  x <- lowRank(30, 4)
  expect_error(computeScores(matrix(0.1, 150, 150)), "All rows.*the same")
  expect_error(computeScores(outer(1:9, x[1, ]) + 0.1, 3, TRUE), "same once standardized")
  expect_error(computeScores(x[, 1:2], 2, TRUE), "2 features.*standardize = FALSE")
  expect_error(computeScores(x[1, , drop = FALSE]), "at least two rows")
  expect_error(computeScores(x * 1e200), "too large")
  expect_error(computeScores(x * NA), "Every value")
})

test_that("n.pcs = NULL keeps the coordinates", {
  x <- lowRank(30, 4)
  expect_identical(computeScores(x, NULL), x)
  expect_identical(computeScores(t(x), NULL, by = "columns"), x)
  expect_equal(computeScores(x, NULL, TRUE), t(scale(t(x)))[, ])
  expect_equal(computeEmbedding(x, NULL)$variance, unname(apply(x, 2, var)))
})

test_that("items with too little data are named, and never dropped", {
  x <- lowRank(30, 12)
  empty <- scant <- flat <- x
  empty[c(4, 9), ] <- NA
  expect_error(computeScores(empty), "2 items.*missing.*item4.*item9")
  scant[7, -1] <- NA
  for (standardize in c(FALSE, TRUE)) {
    warnings <- capture_warnings(scores <- computeScores(scant, 5, standardize))
    expect_match(warnings[1], "too few values.*item7")
    expect_true(all(is.finite(scores["item7", ])))
  }
  flat[2:3, ] <- c(0.1, 70)
  flat[3, 1] <- NA
  expect_warning(scores <- computeScores(flat, 5, TRUE), "constant.*item2.*item3")
  expect_identical(scores[2, ], scores[3, ])
  expect_silent(computeScores(flat))
})

test_that("features with no value go, and n.features keeps the most variable", {
  x <- lowRank(30, 12)
  expect_identical(computeScores(cbind(empty = NA, x), 5, TRUE), computeScores(x, 5, TRUE))
  winsorize <- function(values) pmin(pmax(values, sort(values)[3]), sort(values)[28])
  top <- sort(order(-apply(apply(x, 2, winsorize), 2, var))[1:4])
  expect_identical(runPipeline(x, n.features = 4)$preprocessor$selected, top)
  expect_identical(computeScores(x, n.features = 100), computeScores(x))
  expect_error(computeScores(x, n.features = 0), "n.features")
})

test_that("single outliers of any size select no feature", {
  withr::local_seed(8)
  x <- matrix(rnorm(12000), 200) + 3 * outer(1:200 <= 10, rep(1:2, 30))
  for (outlier in c(15, 40, -1e6)) {
    stages <- runPipeline(t(replace(x, cbind(101:120, 1:20), outlier)), n.features = 10)
    expect_identical(stages$preprocessor$selected, 1:10)
  }
})

test_that("items get unique names", {
  x <- lowRank(4, 5)
  expect_identical(rownames(computeScores(unname(x))), c("1", "2", "3", "4"))
  rownames(x) <- c("a", "a", NA, "")
  expect_warning(items <- runPipeline(x), "repeats.*a\\.1")
  expect_identical(items$assay$names, c("a", "a.1", "3", "4"))
  expect_identical(rownames(items$assay$data), items$assay$names)
})

test_that("containers bring their annotation, their vst assay and their reduced dimensions", {
  x <- namedValues()
  containers <- everyContainer(x)
  for (container in containers) expect_equal(computeScores(container), computeScores(x))
  cells <- replaceMatrix(containers$SingleCellExperiment, log(x), "vst")
  items <- runPipeline(cells, 2, by = "columns")
  expect_identical(items$assay$data, log(x))
  expect_identical(
    items$assay$annotation, data.frame(arm = cells$arm, row.names = colnames(x))
  )
  expect_equal(projectNewData(items, cells), unname(items$embedding$scores))
  expect_error(projectNewData(items, containers$SummarizedExperiment), "vst")
  SingleCellExperiment::reducedDim(cells, "UMAP") <- t(x[1:2, ])
  expect_identical(computeScores(cells, NULL, by = "columns", assay.type = "UMAP"), t(x[1:2, ]))
  expect_error(computeScores(cells, assay.type = "UMAP"), "by = \"columns\"")
})

test_that("new items land where the fitted ones did", {
  x <- lowRank(80, 30)
  incomplete <- replace(x, withr::with_seed(1, sample(2400, 240)), NA)
  for (standardize in c(FALSE, TRUE)) {
    for (n.pcs in list(NULL, 3)) {
      items <- runPipeline(x, n.pcs, standardize, n.features = 25)
      scores <- unname(items$embedding$scores)
      expect_equal(projectNewData(items, cbind(extra = 1, x[, 30:1])), scores)
      expect_equal(projectNewData(items, x[5, ])[1, ], scores[5, ])
    }
    items <- runPipeline(t(incomplete), 3, standardize, "columns")
    expect_equal(projectNewData(items, t(incomplete)), unname(items$embedding$scores))
  }
})

test_that("new data that do not match are rejected with the cause", {
  x <- lowRank(20, 6)
  items <- runPipeline(x)
  expect_error(projectNewData(items, x[, -2]), "lack 1 of.*feature2")
  expect_error(projectNewData(items, t(x)), "transposed")
  expect_error(projectNewData(items, unname(x)[, -1]), "5 columns.*6 features")
  expect_error(projectNewData(items, cbind(x, feature3 = 1)), "feature3.*repeated")
  expect_error(predict(fitShort(x), x * NA), "newdata.*missing")
})

test_that("a transformed container is clustered on the unit scale", {
  skip_if_not_installed("SummarizedExperiment")
  d <- withr::with_seed(1, humpedArrays(1000))
  fit <- fitVST(d$x, d$groups, trend = "spline")
  stable <- applyVST(SummarizedExperiment::SummarizedExperiment(list(raw = d$x)), fit)
  clustered <- fitShort(stable, by = "columns", sweeps = 1, draws = 1)
  expect_identical(clustered$data, applyVST(d$x, fit, "unit"))
})

test_that("getEmbedding() gives the corrected components that the mixture saw", {
  withr::local_seed(5)
  class <- rep(1:4, 20)
  batch <- rep(1:2, each = 40)
  x <- simulateExpression(class)
  fit <- fitShort(x + outer(rnorm(300, sd = 3), batch), by = "columns", batch = batch)
  scores <- getEmbedding(fit)
  expect_identical(dimnames(scores), list(colnames(x), c("PC1", "PC2", "PC3")))
  expect_gt(min(cancor(scores, prcomp(t(x), rank. = 3)$x)$cor), 0.99)
  expect_identical(getEmbedding(fit, 10)[, 1:3], scores)
  expect_error(getEmbedding(fit, 500), "n.pcs")
})
