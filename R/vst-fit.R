vstMethods <- c("information", "inoue", "variance", "likelihood")
vstCalibrations <- c("affine", "median", "none")
vstTrends <- c("auto", "quadratic", "spline")

#' Fit a variance-stabilizing transform
#'
#' Calibrates raw intensities or sequencing counts across samples, and fits how their variance
#' depends on their mean. Pass the fit to [applyVST()] for values whose noise is the same at every
#' level, or to [weightedLog2()] for true fold changes that limma can test. A sample may be a
#' microarray, a run of a mass spectrometer or a sequencing library.
#'
#' For intensities, the model is that of Inoue et al. (2004). Each value is a log-normal signal plus
#' additive noise. The signal has the standard deviation `sigma.z` on the log scale, and the noise
#' has the mean `mu.q` and the standard deviation `sigma.q`. For counts, Poisson noise takes the
#' place of the additive noise.
#'
#' The fit learns from the variance within each *replicate set*, which means the values of one
#' feature in one group of replicates. It trims the replicate sets whose variances are least likely,
#' so that bad spots do not bend it. `vignette("methods-transform")` has the formulas.
#'
#' @section Kinds of values:
#' The printed fit says which kind it found.
#'
#' | Values | What the fit does |
#' |---|---|
#' | Raw intensities, rounded or not | Fits a gain and a background for each sample |
#' | Counts, including salmon's or RSEM's fractional ones | Fits a gain for each sample |
#' | Counts with a background, as from nCounter | Fits them like intensities |
#' | Counts per million, or over other size factors | Restores the counts if it can |
#' | `log2(count + 1)`, with `input.scale = "log2"` | Restores the counts |
#' | Other logarithms | Stops, unless `input.scale` names the base |
#' | TPM, FPKM and percentages | Stops, and says what to use instead |
#' | The same, filtered so that under 1% are zero | Fits them like intensities |
#'
#' Counts in a container are corrected for its transcript lengths or other offsets; see
#' [vstmix-containers].
#'
#' @section Data:
#' * Missing values are allowed. A replicate set needs two values to be used, and the fit needs ten
#'   rows in each stratum.
#' * A sample that is empty, blank, already logged or unrelated to the others takes no part in the
#'   fit, and a warning names it. [summary.VSTFit()] shows the quality of each sample.
#' * A value on a floor or at saturation is censored. This means that the fit knows only that the
#'   true value lies beyond it.
#' * Constant rows, replicate sets with tied values, spots of weight zero and rows of counts that
#'   are nearly all zero take no part in the fit. They are still transformed like the rest.
#' * Calibration assumes that the unchanged features are the largest set that moves together, and at
#'   least two fifths of all features. If that is not so, give the unchanged ones as `subset`.
#' * The fit does not depend on the unit of intensity, the order of the rows or columns, the number
#'   of threads or the random seed.
#' * The data may have up to 100,000 samples and \eqn{2^{31} - 1} values. Sparse counts stay sparse,
#'   and only their stored values count towards that limit.
#'
#' @param x Raw intensities or counts, with features in rows and samples in columns: a matrix, a
#'   data frame or another of the [containers][vstmix-containers].
#' @param groups Vector or factor that gives each sample's group of replicates, or a string that
#'   names an annotation column. If it is `NULL`, or if no group has two samples, all samples are
#'   treated as one group.
#' @param method String, the estimator. The equations are those of the paper.
#'   * `"information"` uses the paper's information-normalized loss, scored at each replicate set's
#'     mean.
#'   * `"inoue"` uses that loss exactly as printed (Eq. 19), which overestimates `mu.q`.
#'   * `"variance"` uses the likelihood of the variances (Eq. 12). It needs groups of four or more.
#'   * `"likelihood"` is the conventional estimator (Eq. 11), which trims nothing.
#' @param outlier.rate Number from 0 to 0.5, the fraction of replicate sets to trim. `"auto"`
#'   chooses the fraction under which the replicate sets' variances best match their expected
#'   distribution.
#' @param calibrate String, how to make the samples comparable. `"affine"` multiplies each sample by
#'   the gain that levels the unchanged features, and adds an offset if intensities show a need for
#'   one. `"median"` scales the samples to one median, as the paper does. `"none"` leaves them as
#'   they are.
#' @param trend String, the curve of variance against mean that the unit scale and the weights use.
#'   `"quadratic"` is the paper's curve, and `"spline"` also follows the data where they leave that
#'   curve. `"auto"` takes the spline only if it predicts held-out features better. The choice does
#'   not affect the log2 scale.
#' @param reference An earlier `VSTFit`, or `NULL`. Give it to put new samples on the scale of that
#'   fit. Its transform is kept, and each sample of `x` is calibrated to its features, which are
#'   matched by name. One sample is then enough. `method`, `outlier.rate`, `calibrate`, `trend` and
#'   `strata` are taken from the reference.
#' @param assay.type String or integer: the assay to read, by default the first.
#' @param num.threads Integer, the most threads to use.
#' @param strata Vector or factor that divides the rows, for example by print tip, or a string that
#'   names a row annotation. Each stratum gets its own calibration, `mu.q` and `sigma.q`.
#' @param subset The rows to fit on, such as spike-ins or controls: a logical vector, positions,
#'   names, or a string that names a logical row annotation. The fitted transform still applies to
#'   all rows. Fewer than 50 rows, such as a few housekeeping genes or internal standards, give only
#'   the gains, and the variances are then fitted on all rows.
#' @param zeros String: whether a zero stands for a `"missing"` value or was `"measured"`. `"auto"`
#'   takes zeros as measured, but stops with an error if they lie far from their replicates.
#' @param input.scale String, what the values are. Use `"linear"` for raw intensities and `"counts"`
#'   for sequencing counts. For logged values, name the logarithm to undo: `"log2"`, `"log10"` or
#'   `"log"`. `"auto"` determines the kind of values from their distribution and from how their
#'   variance depends on their mean; see the section on kinds of values.
#' @param max.iterations Integer, the most iterations to spend on the quadratic curve, and
#'   again on the spline. A fit that needs more gives a warning.
#' @param value.columns Names, positions or a logical vector: the columns of a table that hold the
#'   measurements. The fit remembers them. With `NULL`, the table is read only if it is clear which
#'   columns those are; see [vstmix-containers].
#' @return A `VSTFit`. It is a list of plain R data, and it includes the values that were fitted, as
#'   the result of `lm()` does. See [summary.VSTFit()], [plot.VSTFit()], [confint.VSTFit()] and
#'   [trimmedCells()].
#' @references Inoue M, Nishimura S, Hori G, Nakahara H, Saito M, Yoshihara Y and Amari S (2004).
#'   Improved parameter estimation for variance-stabilizing transformation of gene-expression
#'   microarray data.
#' @examples
#' set.seed(1)
#' level <- rnorm(2000, 5, 1.8)
#' raw <- replicate(6, exp(level + rnorm(2000, sd = 0.2)) + rnorm(2000, 20, 30))
#' fit <- fitVST(raw, groups = c("a", "a", "a", "b", "b", "b"))
#' fit
#' stable <- applyVST(raw, fit)
#'
#' # A later sample, three times as bright, on the same scale
#' later <- 3 * cbind(exp(level + rnorm(2000, sd = 0.2)) + rnorm(2000, 20, 30))
#' head(cbind(stable[, 1], applyVST(later, fitVST(later, reference = fit))))
#'
#' # A table in which only some columns are samples
#' genes <- data.frame(gene = paste0("g", 1:2000), length = sample(9000, 2000), run = raw)
#' fit <- fitVST(genes, value.columns = startsWith(names(genes), "run"))
#' head(applyVST(genes, fit), 3)
#' @export
fitVST <- function(x, groups = NULL, method = c("information", "inoue", "variance", "likelihood"),
                   outlier.rate = 0.1, calibrate = c("affine", "median", "none"),
                   trend = c("auto", "quadratic", "spline"), reference = NULL, assay.type = NULL,
                   num.threads = getOption("vstmix.threads", 2), strata = NULL, subset = NULL,
                   zeros = c("auto", "missing", "measured"),
                   input.scale = c("auto", "linear", "log2", "log10", "log", "counts"),
                   max.iterations = 200, value.columns = NULL) {
  settings <- runtimeSettings(num.threads)
  fit <- list(
    method = checkChoice(method, vstMethods),
    outlier.rate = checkOutlierRate(outlier.rate),
    calibrate = checkChoice(calibrate, vstCalibrations),
    trend = checkChoice(trend, vstTrends),
    zeros = checkChoice(zeros, zeroMeanings),
    input.scale = checkChoice(input.scale, inputScales),
    max.iterations = checkCount(max.iterations, max = 1e4)
  )
  if (!is.null(reference)) {
    reference <- openVSTFit(reference, "reference")
    fit <- inheritSettings(fit, reference, names(match.call()))
  }
  fit <- readValues(fit, x, assay.type, value.columns, reference)
  fit$groups <- resolveGroups(groups, x, fit$data)
  if (is.null(fit$groups) && is.null(reference)) validateOrientation(fit$data)
  fit <- interpretValues(fit, x, settings, reference)
  strata <- resolveStrata(strata, x, fit$data)
  fit$strata <- if (is.null(reference)) strata else strataUnder(reference, fit$data, strata)
  fit <- assignSubset(fit, resolveSubset(subset, x, fit$data), reference)
  if (is.null(reference)) checkReplicates(fit) else fit <- alignReference(fit, reference, settings)
  fit <- inspectData(fit, settings, reference)
  valid <- dropFailedSamples(fit)
  valid$model <- findBounds(valid, settings)
  result <- runVST(valid, settings, reference)
  checkVSTResult(result, valid)
  if (!is.null(fit$controls)) result$model <- calibrateOnControls(result$model, valid)
  finishVST(fit, result)
}

checkOutlierRate <- function(outlier.rate) {
  if (identical(outlier.rate, "auto")) {
    return(NA_real_)
  }
  if (!isNumber(outlier.rate) || outlier.rate < 0 || outlier.rate > 0.5) {
    raiseError(
      "{.arg outlier.rate} must be a number from 0 to 0.5 or {.val auto}, not
       {describe(outlier.rate)}."
    )
  }
  as.numeric(outlier.rate)
}

finishVST <- function(fit, result) {
  if (!result$converged) {
    raiseWarning(
      "The transform has not converged after {result$iterations} iteration{?s}.",
      i = "Raise {.arg max.iterations}, and look at {.code plot(fit)}.",
      i = if (is.null(fit$groups)) "If the samples are not all replicates, give {.arg groups}."
    )
  }
  asked <- vstOptions(fit)
  fit$automatic <- c(outlier.rate = is.na(asked$outlier.rate), trend = fit$trend == "auto")
  fit$outlier.rate <- result$outlier.rate
  fit$trend <- if (length(result$model$knots)) "spline" else "quadratic"
  fit$model <- addFailedSamples(result$model, fit)
  fit$medians <- colMeans(result$medians * result$model$gain, na.rm = TRUE)
  fit$set.counts <- c(usable = sum(result$usable), tied = result$tied, censored = result$censored)
  fit[c("iterations", "converged")] <- result[c("iterations", "converged")]
  do.call(newVSTFit, fit)
}
