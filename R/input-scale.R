# What kind of values a matrix holds. fitVST() and fitDPMixture() both ask diagnoseInputScale().

# No logarithm of an intensity or a count reaches this.
maxLogarithm <- 64

#' Classify the values of a matrix by their distribution and their mean-variance relation
#'
#' `src/vst/value_profile.h` defines the statistics. Samples that fail quality control are ignored.
#' @param values Matrix or `dgCMatrix` of finite values, with features in rows.
#' @param settings The result of `runtimeSettings()`.
#' @param declared.counts Logical: whether the caller or the container says that they are counts.
#' @return List: the `profile`; the `read.sizes` by which to divide each column to restore counts,
#'   or `NULL`; and the `kind`, which is one of
#'   * `"counts"`, possibly fractional, or `"background counts"` if they have an additive background
#'   * `"intensities"`
#'   * `"relative abundances"`, such as TPM, whose depths are unknown
#'   * `"bounded fractions"`, such as methylation levels
#'   * `"transformed"`: logarithms, or other values whose variance does not follow their mean.
#' @noRd
diagnoseInputScale <- function(values, settings, declared.counts = FALSE) {
  profile <- profileValues(values, settings)
  if (isTRUE(profile$zero.fraction > 0 && profile$negative.fraction == 0) && !isInteger(profile)) {
    read.sizes <- estimateReadSizes(values, settings)
    restored <- if (!is.null(read.sizes)) profileValues(divideValues(values, read.sizes), settings)
    if (!is.null(restored) && followsCountModel(restored)) {
      return(list(kind = "counts", profile = profile, read.sizes = read.sizes))
    }
    if (hasFixedTotal(values)) {
      return(list(kind = "relative abundances", profile = profile))
    }
  }
  declared.counts <- declared.counts && isTRUE(profile$negative.fraction < maxNegativeFraction)
  kind <- if (declared.counts || followsCountModel(profile)) {
    if (hasBackground(profile)) "background counts" else "counts"
  } else if (isBounded(profile)) {
    "bounded fractions"
  } else if (isTransformed(profile)) {
    "transformed"
  } else if (hasSmallReadSize(profile)) {
    "relative abundances"
  } else {
    "intensities"
  }
  list(kind = kind, profile = profile)
}

#' An evenly spaced subsample, without the empty rows of a sparse matrix
#' @inheritParams diagnoseInputScale
#' @param transpose Logical: whether to subsample the transpose of `values`.
#' @return Double matrix of at most 100 columns, and 500 to 2,000 rows if there are that many.
#' @noRd
subsampleValues <- function(values, transpose = FALSE) {
  shape <- if (transpose) rev(dim(values)) else dim(values)
  columns <- evenlySpaced(shape[2], 100)
  rows <- seq_len(shape[1])
  if (transpose || isSparse(values)) {
    values <- if (transpose) values[columns, , drop = FALSE] else values[, columns, drop = FALSE]
    if (transpose) values <- if (isSparse(values)) Matrix::t(values) else t(values)
    columns <- seq_along(columns)
  }
  if (isSparse(values) && length(values@i)) rows <- which(tabulate(values@i + 1L) > 0)
  rows <- rows[evenlySpaced(length(rows), min(2000, max(500, 2e4 %/% length(columns))))]
  denseMatrix(unname(as.matrix(values[rows, columns, drop = FALSE])), "x")
}

#' The statistics of `cpp_vst_profile()`, and the `sample.maxima` of the columns that vary
#' @inheritParams diagnoseInputScale
#' @noRd
profileValues <- function(values, settings) {
  ranges <- computeSampleRanges(values, settings)
  subsample <- subsampleValues(values)
  # Enough rows to find a sample that is empty, logged or unrelated.
  quality <- computeSampleQuality(subsample[evenlySpaced(nrow(subsample), 200), , drop = FALSE])
  valid <- quality$fault == "none"
  if (mean(valid) >= 0.5) subsample <- subsample[, valid, drop = FALSE]
  profile <- cpp_vst_profile(subsample)
  profile$sample.maxima <- ranges[ranges[, "min"] < ranges[, "max"], "max"]
  profile$maximum <- stats::median(profile$sample.maxima)
  profile
}

# A tenth of continuous values are near an integer. Of the estimates of salmon or RSEM, all are that
# have no ambiguous read.
isInteger <- function(profile) isTRUE(profile$integer.fraction > 0.35)

# Fewer negative values than this are errors among counts, and do not make them intensities.
maxNegativeFraction <- 0.001

#' Whether values run down to a few reads, with at least Poisson variance and no additive noise
#' @param profile The result of `profileValues()`.
#' @noRd
followsCountModel <- function(profile) {
  # Unless the table was filtered or has a background, its lowest rows have under one read.
  elevated <- isTRUE(profile$low.mean >= 1)
  negative <- profile$negative.fraction > if (elevated) 0 else maxNegativeFraction
  if (!isFALSE(negative) || profile$small.fraction < 0.002) {
    return(FALSE)
  }
  poisson <- !isTRUE(profile$min.fano * getFanoMargin(profile) < 0.7)
  additive <- hasAdditiveNoise(profile)
  if (isInteger(profile)) {
    return(!additive && (poisson || !elevated))
  }
  # Without integers, only a Fano factor near 1 shows that the unit is one read.
  isTRUE(all(
    poisson, !additive, profile$zero.fraction > 0, profile$low.mean <= 2, profile$low.fano < 3,
    profile$high.fano > profile$low.fano, profile$maximum >= maxLogarithm,
    # Intensities that were clipped at zero have such values in some unit, but the factor falls.
    profile$min.fano * getFanoMargin(profile) > 0.7 * profile$low.fano
  ))
}

# The factor by which chance may change a Fano factor.
getFanoMargin <- function(profile) exp(3 * profile$fano.error)

# Additive noise makes the Fano factor fall with the mean. If the values were clipped at zero, they
# have a spike there and are level above it, whereas counts with many zeros have many ones.
hasAdditiveNoise <- function(profile) {
  if (profile$zero.fraction < 0.01) {
    # A background that differs from the size factors adds to the Fano factor, but is not noise.
    low.fano <- profile$low.fano / (1 + max(profile$background.effect, 0, na.rm = TRUE))
    return(isTRUE(low.fano / getFanoMargin(profile) > max(2, 1.3 * profile$min.fano)))
  }
  profile$zero.fraction > 3 * profile$one.fraction &&
    profile$one.fraction < 1.5 * profile$tail.fraction
}

# Gains alone calibrate counts, unless they leave the lowest rows with differences between samples
# that are this fraction of the variance within them.
hasBackground <- function(profile) isTRUE(profile$low.mean >= 1 && profile$background.effect > 0.1)

# TPM and FPKM have sampling zeros and a rising Fano factor like counts, but a read is worth under
# 1.
hasSmallReadSize <- function(profile) {
  isTRUE(all(
    profile$negative.fraction == 0, profile$zero.fraction > 0.02, !isInteger(profile),
    profile$low.mean < 1, profile$low.fano < 1, profile$min.fano > 0.7 * profile$low.fano,
    profile$maximum >= maxLogarithm
  ))
}

# Fractions and percentages fill their range, and vary least at both ends of it.
isBounded <- function(profile) {
  bound <- if (isTRUE(profile$maximum <= 1)) 1 else 100
  isTRUE(all(
    profile$negative.fraction == 0, profile$sample.maxima <= bound,
    profile$high.mean > 0.8 * bound, profile$low.mean < 0.3 * bound, profile$sd.ratio < 1
  ))
}

# Raw values have a long upper tail, in which the variance rises with the mean.
isTransformed <- function(profile) {
  # Intensities that were rescaled to at most 1 may be a narrow panel, and logarithms exceed that.
  small <- profile$maximum > 1.5 && profile$maximum < maxLogarithm
  long.tail <- profile$mean.ratio > 3 && profile$skewness > 2
  # The variance of sparse logarithms rises too, but more slowly than their mean.
  rises <- !isTRUE(profile$sd.ratio <= 2) &&
    !isTRUE(profile$zero.fraction > 0.5 && profile$sd.ratio^2 < profile$mean.ratio)
  isTRUE(small && profile$varying.rows >= 10 && !isTRUE(long.tail && rises))
}

#' The value of one read in each column, if the values are counts over size factors
#' @inheritParams diagnoseInputScale
#' @return Numeric vector or `NULL`. A few columns may lack the evidence, and get the median.
#' @noRd
estimateReadSizes <- function(values, settings) {
  sizes <- cpp_vst_read_sizes(values, settings)
  if (mean(is.na(sizes)) <= 0.2) replace(sizes, is.na(sizes), stats::median(sizes, na.rm = TRUE))
}

# Whether most columns sum to 1, 100, 10,000 or a million, to within 1%.
hasFixedTotal <- function(values) {
  totals <- if (isSparse(values)) Matrix::colSums(values, TRUE) else colSums(values, TRUE)
  any(colMeans(abs(outer(totals, 100^(0:3), "/") - 1) < 0.01) > 0.5)
}

# How to proceed from relative abundances.
relativeAbundanceAdvice <- c(
  i = "For TPM, FPKM or percentages, give {.fn fitVST} the counts instead, or tximport's list.",
  i = "Without counts, skip {.fn fitVST}: cluster {.code log2(1 + 1e6 * proportions(x, 2))}, or test
       it with {.code limma::eBayes(trend = TRUE)}."
)

#' Stop at raw values, whose few largest features would decide the clusters
#' @param data Double matrix or `dgCMatrix`, with its features in the rows or in the columns.
#' @param assay String, integer or `NULL`: the assay that `data` came from.
#' @param runtime List from `runtimeSettings()`.
#' @noRd
validateTransformedScale <- function(data, assay, runtime) {
  if (isTRUE(assay %in% clusteringAssays)) {
    return(invisible())
  }
  diagnosis <- diagnoseInputScale(data, runtime)
  # The third largest, so that an outlier or two cannot decide.
  maximum <- min(utils::tail(sort(diagnosis$profile$sample.maxima), 3), Inf)
  if (!isRawScale(diagnosis, maximum)) {
    diagnosis <- diagnoseInputScale(subsampleValues(data, transpose = TRUE), runtime)
  }
  if (!isRawScale(diagnosis, maximum)) {
    return(invisible())
  }
  content <- switch(diagnosis$kind,
    intensities = "raw intensities",
    `relative abundances` = "TPM, percentages or other relative abundances",
    "raw counts"
  )
  raiseError(
    paste(
      if (is.null(assay)) "{.arg x} seems" else "The assay {.val {assay}} of {.arg x} seems",
      "to hold {content}: the standard deviation of its values rises steeply with their mean, so a
       few of the largest would decide the clusters."
    ),
    if (diagnosis$kind == "relative abundances") {
      relativeAbundanceAdvice
    } else {
      c(i = "Stabilize the variance first, with {.code applyVST(x, fitVST(x), \"unit\")}.")
    },
    i = "If the features are in unlike units, {.fn scale} them. To cluster the values as they are,
         use {.code check.scale = FALSE}."
  )
}

#' Whether the highest rows have several times the mean and standard deviation of the median row
#' @param diagnosis The result of `diagnoseInputScale()`.
#' @param maximum Number, the size of the largest values.
#' @noRd
isRawScale <- function(diagnosis, maximum) {
  profile <- diagnosis$profile
  min.ratio <- switch(diagnosis$kind,
    `relative abundances` = 2,
    # Scores on a short scale are integers too.
    counts = ,
    `background counts` = if (maximum >= 10 || !is.null(diagnosis$read.sizes)) 2 else Inf,
    # The unit scale of precise counts reaches the hundreds, where true differences are large too.
    if (maximum < maxLogarithm) Inf else if (maximum < 1000) 8 else 2
  )
  # A few columns are more often measurements in unlike units, as are columns of unlike means.
  if (length(profile$sample.maxima) <= 10) min.ratio <- max(min.ratio, 3)
  isTRUE(all(
    profile$varying.rows >= 30, profile$sample.mean.ratio <= 10,
    # Components and other centred values are as often negative as positive.
    profile$net.sign > 0.5,
    profile$mean.ratio > min.ratio, profile$sd.ratio > min.ratio
  ))
}
