# From the values as they were given to the linear scale of the model, and back.

logBases <- c(log2 = 2, log10 = 10, log = exp(1))
inputScales <- c("auto", "linear", names(logBases), "counts")
zeroMeanings <- c("auto", "missing", "measured")
fittedKinds <- c("intensities", "counts", "background counts")

# Relative abundances with fewer zeros have lost the rows of a few reads, in which the unknown depth
# biases the values. The model of intensities fits the remaining rows.
maxFilteredZeroFraction <- 0.01

isLogged <- function(fit) fit$input.scale %in% names(logBases)

#' Determine the kind of a fit's values, and bring them to the scale of the model
#' @param fit An unfinished fit, whose `data` are as they were given.
#' @param x The container.
#' @inheritParams runVST
#' @return `fit`, with its `kind`, `pseudocount`, `read.sizes` and `offsets`.
#' @noRd
interpretValues <- function(fit, x, settings, reference) {
  fit$data <- undoLogarithm(fit$data, fit)
  diagnosis <- diagnoseFitInput(fit, x, settings, reference)
  fit$kind <- reference$kind %||% diagnosis$kind
  # Values of another kind are fitted as intensities if the caller says so.
  if (!fit$kind %in% fittedKinds) fit$kind <- "intensities"
  if (isCounts(fit)) {
    fit$pseudocount <- diagnosis$pseudocount
    fit$read.sizes <- diagnosis$read.sizes
    if (!isLogged(fit)) fit$input.scale <- "counts"
    fit$data <- restoreCounts(fit$data, fit, seq_len(ncol(fit$data)))
  } else {
    fit$data <- denseMatrix(fit$data, "x")
  }
  fit$offsets <- centreOffsets(extractOffsets(x, fit$assay), fit, reference)
  fit$data <- divideValues(fit$data, fit$offsets$factors)
  fit
}

#' The diagnosis under the caller's settings. It stops at values that the transform cannot fit
#' @param fit An unfinished fit, whose `data` are on the linear scale.
#' @inheritParams interpretValues
#' @return As `diagnoseInputScale()`, with the `pseudocount` of logged values.
#' @noRd
diagnoseFitInput <- function(fit, x, settings, reference) {
  if (fit$input.scale == "linear") {
    return(list(kind = "intensities"))
  }
  values <- fit$data
  # log(count + pseudocount) has its minimum at a count of zero, and a pseudocount is at most 1.
  pseudocount <- if (isLogged(fit)) min(values, 1, na.rm = TRUE)
  if (isLogged(fit)) values <- values - pseudocount
  named <- containerKind(x) == "dgelist" || identical(fit$assay, "counts")
  declared <- fit$input.scale == "counts" || (named && !isLogged(fit))
  diagnosis <- c(diagnoseInputScale(values, settings, declared), pseudocount = pseudocount)
  filtered <- diagnosis$kind == "relative abundances" && !identical(reference$kind, "counts") &&
    diagnosis$profile$zero.fraction < maxFilteredZeroFraction
  if (fit$input.scale == "counts") {
    if (diagnosis$kind != "background counts") diagnosis$kind <- "counts"
  } else if (filtered || (fit$zeros == "missing" && diagnosis$kind %in% fittedKinds)) {
    diagnosis$kind <- "intensities"
  } else {
    validateFittedKind(diagnosis$kind, fit)
  }
  diagnosis
}

validateFittedKind <- function(kind, fit) {
  override <- c(i = "If they are raw intensities, use {.code input.scale = \"linear\"}.")
  if (kind == "relative abundances" && fit$zeros == "auto") {
    raiseError(
      "{.arg x} seems to hold TPM, FPKM, counts per million or percentages. Such values do not show
       how many reads each stands for.",
      relativeAbundanceAdvice,
      i = "If they are normalized intensities instead, say what a zero means with {.arg zeros}."
    )
  }
  if (kind == "bounded fractions" && !isLogged(fit)) {
    raiseError(
      "{.arg x} seems to hold fractions or percentages, such as methylation levels: its variance
       falls towards both ends of its range.",
      i = "Skip {.fn fitVST}, and cluster or test {.code asin(sqrt(x))}. Divide percentages by 100
           first.",
      override
    )
  }
  if (kind == "transformed" && !isLogged(fit)) {
    raiseError(
      "{.arg x} looks already logged: its values are small, and lack the long upper tail of raw
       values, in which the variance rises with the mean.",
      i = "To undo the logarithm, set {.arg input.scale} to {.or {.val {names(logBases)}}}.",
      override
    )
  }
}

#' Values on the linear scale, with `NA` for zeros that are missing values
#' @param values Matrix or `dgCMatrix`. It is not copied unless it must change.
#' @param fit List with the strings `zeros` and `input.scale`.
#' @noRd
undoLogarithm <- function(values, fit) {
  if (fit$zeros == "missing") {
    values <- denseMatrix(values, "x")
    values[which(values == 0)] <- NA
  }
  if (!isLogged(fit)) {
    return(values)
  }
  values <- denseMatrix(values, "x")
  checkFinite(values, "x")
  largest <- max(values, -Inf, na.rm = TRUE)
  if (largest * log2(logBases[[fit$input.scale]]) > 200) {
    raiseError(
      "{.arg input.scale} is {.val {fit$input.scale}}, but {.arg x} reaches {signif(largest, 3)},
       which is no logarithm of an intensity.",
      i = "For raw intensities, use {.code input.scale = \"linear\"}."
    )
  }
  exp(values * log(logBases[[fit$input.scale]]))
}

#' Undo the pseudocount and the size factors that a fit found
#' @param values The result of `undoLogarithm()`.
#' @param fit A `VSTFit`, finished or not.
#' @param samples Integer vector, from `matchSamples()`.
#' @noRd
restoreCounts <- function(values, fit, samples) {
  if (!is.null(fit$pseudocount)) values <- pmax(values - fit$pseudocount, 0)
  divideValues(values, getReadSizes(fit, samples))
}

# A new sample, which only a fit without calibration accepts, gets the median.
getReadSizes <- function(fit, samples) {
  if (!is.null(fit$read.sizes)) {
    replace(fit$read.sizes[samples], is.na(samples), stats::median(fit$read.sizes))
  }
}

#' Values on the scale on which they were given
#' @param values Matrix or `dgCMatrix` on the scale of the model.
#' @param factors The result of `getOffsetFactors()`.
#' @inheritParams restoreCounts
#' @noRd
toInputScale <- function(values, fit, samples, factors) {
  for (multiplier in list(factors, getReadSizes(fit, samples))) {
    if (!is.null(multiplier)) values <- divideValues(values, 1 / multiplier)
  }
  if (!isLogged(fit)) {
    return(values)
  }
  log(denseMatrix(values, "x") + (fit$pseudocount %||% 0), logBases[[fit$input.scale]])
}

#' Divide values by factors
#' @param values Matrix or `dgCMatrix`.
#' @param factors Double matrix of the same shape, a number for each column, or `NULL`.
#' @noRd
divideValues <- function(values, factors) {
  if (is.null(factors)) {
    return(values)
  }
  if (!isSparse(values)) {
    return(values / if (is.matrix(factors)) factors else rep(factors, each = nrow(values)))
  }
  indices <- rep(seq_len(ncol(values)), diff(values@p))
  if (is.matrix(factors)) indices <- cbind(values@i + 1L, indices)
  replaceStoredValues(values, values@x / factors[indices])
}
