x <- namedValues()

test_that("every container gives the same matrix, and takes a new one with its annotation intact", {
  containers <- everyContainer(x)
  for (name in names(containers)) {
    before <- containers[[name]]
    expect_identical(extractMatrix(before), x, label = name)
    after <- replaceMatrix(before, log(x), "vst")
    expect_identical(extractMatrix(after, prefer = "vst"), log(x), label = name)
    expect_identical(extractMatrix(before), x, label = name)
    for (margin in 1:2) {
      expect_identical(extractAnnotation(after, margin), extractAnnotation(before, margin))
    }
    if (!name %in% c("EListRaw", "sparse")) expect_identical(class(after), class(before))
  }
  expect_s4_class(replaceMatrix(containers$EListRaw, log(x), "vst"), "EList")
  expect_s4_class(replaceMatrix(containers$EList, x, "raw"), "EListRaw")
})

test_that("a plain double matrix is not copied", {
  skip_if_not(capabilities("profmem"))
  withr::defer(untracemem(x))
  expect_identical(tracemem(extractMatrix(x)), tracemem(x))
})

test_that("other matrices become plain doubles", {
  counts <- round(x)
  expect_identical(extractMatrix(`storage.mode<-`(counts, "integer")), counts)
  expect_identical(extractMatrix(as.table(counts)), counts)
  skip_if_not_installed("bit64")
  wide <- bit64::as.integer64(counts)
  attributes(wide) <- c(attributes(counts), class = "integer64")
  expect_identical(extractMatrix(wide), counts)
})

test_that("what is not a matrix of numbers is rejected", {
  expect_error(extractMatrix(1:3), "`x` must be a matrix")
  expect_error(extractMatrix(list(E = x), name = "newdata"), "`newdata` must be a matrix")
  expect_error(extractMatrix(array(1, c(2, 2, 2))), "must be a matrix")
  expect_error(extractMatrix(x[0, ]), "0 rows and 4 columns")
  expect_error(extractMatrix(cbind(rownames(x), x)), "character.*data frame")
  expect_error(extractMatrix(x > 100), "logical")
})

test_that("an unsupported class is named", {
  skip_if_not_installed("limma")
  ratios <- methods::new("MAList", list(M = x, A = x))
  for (object in list(ratios, stats::dist(x), stats::lm(dist ~ speed, cars))) {
    for (fit in list(fitVST, fitDPMixture)) {
      expect_error(fit(object), class(object), class = "vstmix_error")
    }
  }
})

test_that("an AffyBatch has its annotation, and comes back on the linear scale", {
  skip_if_not_installed("affy")
  raw <- withr::with_seed(1, modelArrays(400))
  annotation <- data.frame(arm = raw$groups, row.names = colnames(raw$x))
  batch <- methods::new(
    methods::getClass("AffyBatch", where = asNamespace("affy")),
    exprs = raw$x, phenoData = Biobase::AnnotatedDataFrame(annotation), nrow = 20, ncol = 20
  )
  result <- stabilized(batch, "arm", scale = c("log2", "unit", "linear"))
  expect_equal(Biobase::exprs(result), stabilized(raw$x, raw$groups, scale = "linear"))
})

test_that("infinite values are located in every container", {
  x["gene5", "array3"] <- -Inf
  x[1] <- NA
  for (container in everyContainer(x)) {
    for (keep.sparse in c(FALSE, TRUE)) {
      expect_error(extractMatrix(container, keep.sparse = keep.sparse), "infinite.*gene5.*array3")
    }
  }
  expect_error(extractMatrix(cbind(Inf, -Inf)), "2 infinite values")
  expect_identical(extractMatrix(x, check.finite = FALSE), x)
  expect_silent(extractMatrix(cbind(1e308, 1e308)))
})

test_that("sparse values too large to expand are rejected at once", {
  skip_if_not_installed("Matrix")
  huge <- Matrix::sparseMatrix(1, 1, x = 1, dims = c(1e5, 1e5))
  expect_error(extractMatrix(huge), "75 GiB")
  expect_s4_class(extractMatrix(huge, keep.sparse = TRUE), "dgCMatrix")
})

test_that("a DelayedArray comes back as one", {
  skip_if_not_installed("DelayedArray")
  raw <- withr::with_seed(1, proteinRuns())
  delayed <- DelayedArray::DelayedArray(raw)
  stable <- applyVST(delayed, fitVST(delayed))
  expect_s4_class(stable, "DelayedMatrix")
  expect_identical(as.matrix(stable), applyVST(raw, fitVST(raw)))
})

test_that("a DelayedArray is read in blocks from memory or a file, and stays sparse if it is", {
  skip_if_not_installed("HDF5Array")
  counts <- withr::with_seed(1, modelCounts(300, rep(1, 40), level = rnorm(300, -1, 2))$x)
  sparse <- Matrix::Matrix(counts, sparse = TRUE)
  expected <- stabilized(sparse)
  block.size <- DelayedArray::getAutoBlockSize()
  withr::defer(suppressMessages(DelayedArray::setAutoBlockSize(block.size)))
  suppressMessages(DelayedArray::setAutoBlockSize(300 * 7 * 8))
  store <- function(...) HDF5Array::writeHDF5Array(counts, with.dimnames = TRUE, ...)
  for (delayed in list(DelayedArray::DelayedArray(sparse / 2) * 2, store(as.sparse = TRUE))) {
    expect_identical(extractMatrix(delayed, keep.sparse = TRUE), sparse)
    stable <- stabilized(delayed)
    expect_s4_class(stable, "DelayedMatrix")
    expect_identical(DelayedArray::seed(stable), expected)
  }
  expect_identical(extractMatrix(store(), keep.sparse = TRUE, keep.integer = TRUE), counts)
})

test_that("a sparse DelayedArray that is too large to expand is read", {
  skip_if_not_installed("DelayedArray")
  huge <- Matrix::sparseMatrix(c(1, 5e4), c(7, 5e4), x = c(2, 3), dims = c(5e4, 5e4))
  expect_identical(extractMatrix(DelayedArray::DelayedArray(huge), keep.sparse = TRUE), huge)
  expect_error(extractMatrix(DelayedArray::DelayedArray(huge)), "19 GiB")
})

test_that("assays go by name, number or preference", {
  experiment <- replaceMatrix(everyContainer(x)$SingleCellExperiment, log(x), "vst")
  SingleCellExperiment::reducedDim(experiment, "PCA") <- t(x[1:2, ])
  expect_identical(extractMatrix(experiment), x)
  expect_identical(extractMatrix(experiment, 2), log(x))
  expect_identical(extractMatrix(experiment, "raw", prefer = "vst"), x)
  expect_identical(extractMatrix(experiment, "PCA"), x[1:2, ])
  expect_error(extractMatrix(experiment, "tpm"), "assay.type.*tpm.*raw.*vst.*PCA")
  expect_error(extractMatrix(experiment, 3), "assay.type.*1 to 2")
  expect_error(replaceMatrix(experiment, x[1:2, ], "vst"), "reduced dimensions")
  expect_identical(extractMatrix(SummarizedExperiment::SummarizedExperiment(x), prefer = "vst"), x)
  expect_error(extractMatrix(SummarizedExperiment::SummarizedExperiment()), "no assay")
})

test_that("an ExpressionSet that shares its environment is left as it was", {
  before <- everyContainer(x)$ExpressionSet
  Biobase::storageMode(before) <- "environment"
  expect_identical(Biobase::exprs(replaceMatrix(before, log(x), "vst")), log(x))
  expect_identical(Biobase::exprs(before), x)
})

test_that("each channel of an RGList is a sample", {
  skip_if_not_installed("limma")
  targets <- data.frame(Cy5 = c("mutant", "control"), Cy3 = c("control", "mutant"), day = "one")
  green <- `colnames<-`(x[, 3:4], c("array1", "array2"))
  slides <- methods::new("RGList", list(R = x[, 1:2], G = green, Rb = green, targets = targets))
  values <- extractMatrix(slides)
  expect_identical(unname(values), unname(x))
  expect_identical(colnames(values), c("array1.R", "array2.R", "array1.G", "array2.G"))
  expect_identical(
    unclass(replaceMatrix(slides, 2 * values, "vst"))[c("R", "G", "targets")],
    list(R = 2 * x[, 1:2], G = 2 * green, targets = targets)
  )
  groups <- function(by) as.character(resolveAnnotation(by, slides, colnames(values), 4, "groups"))
  expect_identical(groups("target"), c("mutant", "control", "control", "mutant"))
  expect_identical(groups("day"), c("one.R", "one.R", "one.G", "one.G"))
  expect_identical(groups(c(array2 = "b", array1 = "a")), c("a.R", "b.R", "a.G", "b.G"))
})
