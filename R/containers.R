#' Data that the package accepts
#'
#' Every function that takes data accepts any of the objects below. [applyVST()] gives back the same
#' kind of object, with all its annotation. Missing values (`NA` and `NaN`) are allowed, and
#' infinite values are rejected.
#'
#' | Object | Where the values are | Annotation that `groups` and `labels` may name |
#' |---|---|---|
#' | Matrix, `Matrix`, `DelayedArray`, `SVT_SparseMatrix` | The matrix itself | None |
#' | Data frame, tibble | The columns of measurements | The other columns, which describe the rows |
#' | `SummarizedExperiment` and subclasses | The assay `assay.type` | `colData()`, `rowData()` |
#' | DESeq2's `DESeqDataSet` | Likewise, by default `counts` | `colData()`, `rowData()` |
#' | edgeR's `DGEList` | `counts` | `samples`, `genes` |
#' | tximport's list | `counts`, or the element `assay.type` | None |
#' | `ExpressionSet`, `AffyBatch` | `exprs()`, or the element `assay.type` | `pData()`, `fData()` |
#' | `NChannelSet` | All channels, side by side | `pData()`, `fData()` |
#' | limma's `EListRaw`, `EList` | `E` | `targets`, `genes` |
#' | limma's `RGList` | `R`, then `G`, side by side | `targets`, `genes` |
#'
#' If you give no `assay.type`, the transform reads the first assay. Clustering looks for the assays
#' `"vst.unit"`, `"vst"` and `"logcounts"` in that order, and reads the first assay if there is none
#' of them. For a `SingleCellExperiment`, `assay.type` may also name reduced dimensions such as
#' `"PCA"`, which then replace the features.
#'
#' A `DelayedArray` is read into memory block by block, and the one that comes back is held there
#' too. Sparse counts stay sparse in every class.
#'
#' @section Tables:
#' A table may come straight from [read.csv()] or [read.delim()]. Use `value.columns` to say which
#' columns hold the measurements, by name, by position or with a logical vector. They are read in
#' the order of the table. The other columns are annotation, and pass through unchanged.
#'
#' Without `value.columns`, every numeric column is read, unless one of these leaves a doubt:
#' * A column is unlike the samples beside it, as protein length is unlike intensities.
#' * A column is a total, mean or other summary of other columns.
#' * There are several families of columns for the same runs, such as `Intensity` and `iBAQ`.
#' * The table is in long format, with a row for each feature in each sample.
#' * A column holds numbers that were read as text, or the header was read as a row.
#'
#' The error then names the columns, and offers a `value.columns` that you can paste.
#'
#' @section How a table is assessed:
#' The assessment rests on the values and on the pattern of the names, and not on what any word in a
#' name means. A column is unlike the samples if its values are ten times as large or as small, have
#' a very different shape, or would fail the transform's check of samples. A column that is numbered
#' like the samples, as `run3` is among `run1` to `run6`, counts as a sample even if it failed or is
#' empty.
#'
#' The assessment can err both ways, so give `value.columns` in scripts that must not depend on it:
#' * It needs at least ten rows, and for clustering at least three columns that look like samples,
#'   or two that are numbered. Tables of unlike measurements, such as `iris` and `USArrests`, are
#'   therefore clustered on all their numeric columns. Only integers with a far wider range
#'   than the rest are questioned.
#' * Two conditions whose replicates share a strong batch effect look like two quantities for the
#'   same runs. The last choice in the error reads them all.
#'
#' A fit remembers the role of each column, so [applyVST()] and `predict()` need no `value.columns`
#' for a table with the same columns. They assess any column that the fit has not seen, and never
#' leave it out without a warning.
#'
#' No column that could hold measurements is left out silently. A printed fit names the columns that
#' it read, and a warning names each of these that it took as annotation:
#' * An empty column, or a logical one that has missing values or is numbered like the samples.
#'   Readers give that type to a run whose first values are missing. A logical column among the
#'   samples is an error.
#' * Integers that are unlike the samples, if their header ends in `ID`, or if they are distinct and
#'   in the first two columns.
#'
#' Any other logical column, such as `treated`, is annotation and needs no warning. Nor does a first
#' column of distinct integers, if it has no header or one that ends in `ID`. If the table has no
#' row names, they come from such a column, or from the text column that tells most rows apart. A
#' row of totals or means at the top or the foot of the table is rejected.
#'
#' @section Weights and offsets:
#' A value of weight zero is missing, for the transform and for clustering. Weights come from the
#' element `weights` of limma's and edgeR's classes, or from an assay of that name. [applyVST()]
#' still transforms such a value and keeps its weight, and [weightedLog2()] multiplies its own
#' weights by the container's.
#'
#' Offsets by gene and sample correct counts for transcript length, GC content and the like. The
#' transform takes the first of these that is a matrix: `normalizationFactors`, `offset` (on the
#' natural log scale), `avgTxLength`, and tximport's or tximeta's `length`. It ignores lengths if
#' `countsFromAbundance` says that the counts are already corrected. A fit remembers its offsets.
#' Size factors and library sizes are ignored, because the fit estimates a gain for each sample.
#'
#' The transform fits its own background, so it does not subtract those of limma's classes, and it
#' leaves them out of the result. An `EListRaw` or a `DGEList` comes back as an `EList`, and
#' tximport's list gains the element `vst`.
#'
#' @section Several channels:
#' Each channel of an `RGList` or an `NChannelSet` counts as a sample, and its name gains a suffix
#' such as `.R` or `.G`. You may give `groups` one value for each channel. If you give one value for
#' each slide instead, the red and the green channels of a group form two separate groups.
#' `groups = "target"` takes the groups from the annotation columns `Cy5` and `Cy3`.
#'
#' limma takes the logarithms of an `RGList` itself, as affy does of an `AffyBatch`. By default,
#' [applyVST()] therefore returns those two classes on the linear scale.
#' @name vstmix-containers
NULL

#' The family of classes that an object belongs to
#' @param x Any object.
#' @return String: `"matrix"`, `"tximport"`, `"nchannel"`, or one of the `kinds` below.
#' @noRd
containerKind <- function(x) {
  if (!isS4(x)) {
    tximport <- is.list(x) && all(c("counts", "countsFromAbundance") %in% names(x))
    return(if (is.data.frame(x)) "table" else if (tximport) "tximport" else "matrix")
  }
  kinds <- c(
    SummarizedExperiment = "summarized", eSet = "eset", EListRaw = "elist", EList = "elist",
    RGList = "rglist", DGEList = "dgelist", DataFrame = "table"
  )
  if (methods::is(x, "NChannelSet") && length(channelNames(x)) > 1) {
    return("nchannel")
  }
  c(kinds[vapply(names(kinds), methods::is, NA, object = x)], "matrix")[[1]]
}

isSparse <- function(x) isS4(x) && methods::is(x, "sparseMatrix")

#' The values that a container holds, with `NA` for those of weight zero
#' @param x A container; see `?"vstmix-containers"`.
#' @param assay.type String, integer or `NULL`: the assay to read.
#' @param prefer Character vector or `NULL`: assays to try in turn when `assay.type` is `NULL`.
#' @param keep.sparse Logical: whether sparse values come back as a `dgCMatrix`.
#' @param name String, the argument's name.
#' @param check.finite Logical: whether to reject infinite values. A caller that reads every value
#'   anyway may instead call `checkFinite()` when it meets one.
#' @param keep.integer Logical: whether a plain integer matrix comes back as it is.
#' @param columns The result of `chooseColumns()`.
#' @return Double matrix. A plain double matrix is not copied.
#' @noRd
extractMatrix <- function(x, assay.type = NULL, prefer = NULL, keep.sparse = FALSE, name = "x",
                          check.finite = TRUE, keep.integer = FALSE,
                          columns = chooseColumns(x, name = name)) {
  assay <- chooseAssay(x, assay.type, prefer, name)
  values <- extractUnmaskedMatrix(x, assay, columns, keep.sparse, keep.integer, name)
  values <- maskZeroWeights(values, extractWeights(x, values, name))
  if (check.finite) checkFinite(values, name)
  values
}

#' The values that a container holds, whatever their weights
#' @param assay The result of `chooseAssay()`.
#' @inheritParams extractMatrix
#' @noRd
extractUnmaskedMatrix <- function(x, assay, columns, keep.sparse, keep.integer, name = "x") {
  values <- switch(containerKind(x),
    tximport = x[[assay]],
    summarized = summarizedValues(x, assay),
    eset = Biobase::assayDataElement(x, assay),
    elist = x$E,
    dgelist = x$counts,
    rglist = ,
    nchannel = joinChannels(x, name),
    table = tableValues(x, columns, name),
    if (is.null(columns)) x else x[, columns, drop = FALSE]
  )
  numericMatrix(values, keep.sparse, keep.integer, name)
}

#' The numbers of features and samples, or of slides if `x` has several channels
#' @param x A container.
#' @noRd
getContainerDim <- function(x) {
  unname(switch(containerKind(x),
    tximport = dim(x$counts),
    # The dimensions of an AffyBatch are those of its chip.
    eset = dim(Biobase::assayDataElement(x, chooseAssay(x, NULL))),
    dim(x)
  ))
}

# An assay of a SummarizedExperiment, or `NULL` if it has none of that name.
getOptionalAssay <- function(x, assay.name) {
  if (assay.name %in% SummarizedExperiment::assayNames(x)) {
    SummarizedExperiment::assay(x, assay.name, withDimnames = FALSE)
  }
}

#' The assay to read
#' @inheritParams extractMatrix
#' @return String, the index of an unnamed assay, or `NULL` for containers without assays.
#' @noRd
chooseAssay <- function(x, assay.type, prefer = NULL, name = "x") {
  kind <- containerKind(x)
  if (kind == "summarized") {
    count <- length(SummarizedExperiment::assays(x, withDimnames = FALSE))
    assays <- SummarizedExperiment::assayNames(x)
  } else if (kind == "eset") {
    assays <- Biobase::assayDataElementNames(x)
    assays <- assays[order(assays != "exprs")]
    count <- length(assays)
  } else if (kind == "tximport") {
    assays <- union("counts", names(Filter(function(field) length(dim(field)) == 2, x)))
    count <- length(assays)
  } else if (kind == "nchannel" && !is.null(assay.type)) {
    raiseError(
      "All channels of {.arg {name}} are read, so leave out {.arg assay.type}.",
      i = "To use one of them, pass the result of {.fn Biobase::channel}."
    )
  } else {
    return(NULL)
  }
  if (is.null(assay.type)) {
    if (count == 0) raiseError("{.arg {name}} has no assay.")
    assay.type <- c(match(intersect(prefer, assays), assays), 1)[1]
  }
  if (isNumber(assay.type)) {
    index <- checkCount(assay.type, max = count)
    return(if (isTRUE(nzchar(assays[index]))) assays[index] else index)
  }
  choices <- c(assays, reducedDimensionNames(x))
  if (!is.character(assay.type) || !isTRUE(assay.type %in% choices)) {
    raiseError(
      "{.arg assay.type} must name an assay of {.arg {name}}, not {describe(assay.type)}.",
      i = if (length(choices)) "It has {.val {choices}}." else "Its assays go by number."
    )
  }
  assay.type
}

reducedDimensionNames <- function(x) {
  if (methods::is(x, "SingleCellExperiment")) SingleCellExperiment::reducedDimNames(x)
}

#' Whether an assay's name stands for reduced dimensions
#' @param x A container.
#' @param assay The result of `chooseAssay()`.
#' @noRd
isReducedDimension <- function(x, assay) {
  isTRUE(assay %in% reducedDimensionNames(x)) && !assay %in% SummarizedExperiment::assayNames(x)
}

summarizedValues <- function(x, assay) {
  if (isReducedDimension(x, assay)) {
    return(t(as.matrix(SingleCellExperiment::reducedDim(x, assay))))
  }
  SummarizedExperiment::assay(x, assay)
}

#' A container that holds new values
#' @param x A container.
#' @param values Double matrix or `dgCMatrix`, shaped as `extractMatrix(x)`.
#' @param assay.name String: the assay that a SummarizedExperiment gains.
#' @param logged Logical: whether the values are on a log-like scale, which limma's classes record.
#' @inheritParams extractMatrix
#' @return The kind of container that `x` is.
#' @noRd
replaceMatrix <- function(x, values, assay.name, logged = assay.name == "vst",
                          columns = chooseColumns(x)) {
  switch(containerKind(x),
    summarized = ,
    tximport = setAssay(x, values, assay.name),
    eset = setAssay(x, values, if (methods::is(x, "NChannelSet")) channelNames(x) else "exprs"),
    elist = {
      fields <- unclass(x)
      fields$E <- values
      fields$Eb <- NULL
      methods::new(if (logged) "EList" else "EListRaw", fields)
    },
    dgelist = {
      fields <- list(E = as.matrix(values))
      fields$weights <- extractWeights(x, values)
      newEList(fields, x, if (logged) "EList" else "EListRaw")
    },
    rglist = ,
    nchannel = replaceChannels(x, values),
    table = replaceTableValues(x, values, columns),
    replaceMatrixValues(x, values, columns)
  )
}

#' Whether a container can hold a further assay under any name
#' @inheritParams replaceMatrix
#' @noRd
hasAssays <- function(x) {
  containerKind(x) %in% c("summarized", "tximport") || methods::is(x, "ExpressionSet")
}

#' A SummarizedExperiment, eSet or tximport list with one assay set, or removed if `values` is
#' `NULL`
#' @inheritParams replaceMatrix
#' @noRd
setAssay <- function(x, values, assay.name) {
  if (containerKind(x) == "eset") {
    return(replaceElements(x, stats::setNames(list(values), assay.name)))
  }
  if (containerKind(x) == "tximport") {
    return(`[[<-`(x, assay.name, values))
  }
  if (!is.null(values) && !identical(dim(values), dim(x))) {
    raiseError("{.arg assay.type} must name an assay here, not reduced dimensions.")
  }
  SummarizedExperiment::assay(x, assay.name, withDimnames = FALSE) <- values
  x
}

replaceElements <- function(x, elements) {
  # An unlocked environment is shared with the caller's object, so work on a copy.
  storage <- Biobase::storageMode(x)
  Biobase::storageMode(x) <- "list"
  for (name in names(elements)) {
    Biobase::assayDataElement(x, name, validate = FALSE) <- elements[[name]]
  }
  Biobase::storageMode(x) <- storage
  x
}

#' One of limma's containers, with the annotation and design matrix of another container
#' @param fields Named list of matrices.
#' @param x A container.
#' @param class String.
#' @inheritParams extractMatrix
#' @noRd
newEList <- function(fields, x, class = "EList", columns = NULL) {
  fields$genes <- extractAnnotation(x, 1, columns)
  fields$targets <- extractAnnotation(x, 2, columns)
  if (containerKind(x) %in% c("elist", "dgelist")) fields$design <- x[["design"]]
  methods::new(methods::getClass(class, where = asNamespace("limma")), fields)
}

#' What a container says about its rows or columns
#' @param x A container.
#' @param margin Integer: 1 for rows, 2 for columns.
#' @inheritParams extractMatrix
#' @return Data frame with one row for each, or `NULL` if it says nothing.
#' @noRd
extractAnnotation <- function(x, margin, columns = chooseColumns(x)) {
  rows <- margin == 1
  fields <- switch(containerKind(x),
    summarized = if (rows) SummarizedExperiment::rowData(x) else SummarizedExperiment::colData(x),
    eset = if (rows) Biobase::fData(x) else Biobase::pData(x),
    elist = if (rows) x$genes else x$targets,
    dgelist = if (rows) x$genes else x$samples,
    rglist = if (rows) x$genes else channelTargets(x),
    nchannel = if (rows) Biobase::fData(x) else channelTargets(x),
    table = if (rows) list2DF(as.list(x)[!columns], nrow(x))
  )
  # limma's classes do not enforce the shape of their annotation.
  channel.count <- if (!rows && hasChannels(x)) length(channelNames(x)) else 1
  expected <- getContainerDim(x)[margin] * channel.count
  if (!isTRUE(nrow(fields) == expected)) {
    return(NULL)
  }
  if (is.matrix(fields)) fields <- as.data.frame(fields)
  # Nested tables and S4 columns would tie a saved fit to other packages.
  fields <- Filter(isPlainColumn, lapply(as.list(fields), decodeRuns))
  if (length(fields)) list2DF(lapply(fields, unname))
}

decodeRuns <- function(column) {
  if (isS4(column) && methods::is(column, "Rle")) as.vector(column) else column
}

isPlainColumn <- function(column) is.atomic(column) && length(dim(column)) < 2
