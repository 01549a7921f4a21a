# In the order of the core's codes.
sampleFaults <- c(
  none = "", empty = "is empty or constant", unrelated = "does not agree with the other samples",
  logged = "looks already logged",
  blank = "looks like a blank or an empty channel: it is dim, and most of its values are noise"
)

# This many rows give a correlation to within 0.05.
qualityRowCount <- 500

#' How well each sample agrees with the others
#' @param values Matrix.
#' @param groups List of integer vectors: the columns of each group of replicates.
#' @param settings The result of `runtimeSettings()`.
#' @return Data frame with a row for each sample: `agreement`, `brightness` and `fault`, which is
#'   one of the names of `sampleFaults`.
#' @noRd
computeSampleQuality <- function(values, groups = list(seq_len(ncol(values))),
                         settings = runtimeSettings(1)) {
  statistics <- cpp_vst_quality(values, groups, settings)
  fault <- names(sampleFaults)[statistics[, 3] + 1]
  list2DF(list(agreement = statistics[, 1], brightness = statistics[, 2], fault = fault))
}

#' Assess each sample, before any fit
#' @param rows Integer vector, from `informativeRows()`. A `subset` of controls may be too few, or
#'   too alike, to rank.
#' @inheritParams runVST
#' @return As `computeSampleQuality()`.
#' @noRd
assessSamples <- function(fit, rows, settings, reference = NULL) {
  rows <- rows[evenlySpaced(length(rows), qualityRowCount)]
  values <- as.matrix(fit$data[rows, , drop = FALSE])
  columns <- groupColumns(fit)
  if (!is.null(reference)) {
    earlier <- dropFailedSamples(reference)$data
    known <- matchMargin(fit$data, earlier, 1)[rows]
    # The reference's samples outnumber a small batch, and so determine the median agreement.
    earlier <- as.matrix(earlier[replace(known, is.na(known), 1), evenlySpaced(ncol(earlier), 50)])
    earlier[is.na(known), ] <- NA
    columns <- if (is.null(fit$groups)) {
      list(seq_len(ncol(values) + ncol(earlier)))
    } else {
      c(columns, list(ncol(values) + seq_len(ncol(earlier))))
    }
    values <- cbind(values, earlier)
  }
  quality <- computeSampleQuality(values, columns, settings)[seq_len(ncol(fit$data)), ]
  # The variance function of counts allows for a shallow sample, however few reads it has.
  if (isCounts(fit)) quality$fault[quality$fault == "blank"] <- "none"
  # A sample with few values may have none among the rows that were sampled.
  present <- colSums(!is.na(values))[seq_len(ncol(fit$data))]
  for (j in which(quality$fault == "empty" & present < 2)) {
    if (sum(!is.na(unique(fit$data[, j]))) > 2) quality$fault[j] <- "none"
  }
  quality
}

isValidSample <- function(fit) fit$quality$fault == "none"

#' Name the samples that stay out of the fit, and stop if too few are left
#' @inheritParams runVST
#' @noRd
reportFaults <- function(fit) {
  failed <- which(!isValidSample(fit))
  if (length(failed) == 0) {
    return(invisible())
  }
  shown <- utils::head(failed, 20)
  names <- marginNames(fit$data, 2)[shown]
  faults <- sampleFaults[fit$quality$fault[shown]]
  lines <- sprintf("{.val {names[%d]}} %s.", seq_along(shown), faults)
  names(lines) <- rep("x", length(lines))
  if (sum(isValidSample(fit)) < if (is.null(fit$target)) 2 else 1) {
    raiseError("{.arg x} has too few valid samples to fit.", lines)
  }
  raiseWarning(
    "{length(failed)} sample{?s} took no part in the fit.", lines,
    i = "Correct or remove {cli::qty(length(failed))}{?it/them} before any analysis.
         {.code summary(fit)$arrays} shows each sample's quality."
  )
}

perSampleFields <- c("gain", "offset", "floor", "ceiling")

#' A model for some of its samples
#' @param model List: a fit's `model`.
#' @param samples Integer or logical vector.
#' @noRd
selectSamples <- function(model, samples) {
  fields <- intersect(perSampleFields, names(model))
  model[fields] <- lapply(model[fields], function(table) table[samples, , drop = FALSE])
  model
}

#' A fit as if its failed samples had never been there
#' @param fit A `VSTFit`, finished or not.
#' @noRd
dropFailedSamples <- function(fit) {
  valid <- isValidSample(fit)
  if (all(valid)) {
    return(fit)
  }
  fit$data <- fit$data[, valid, drop = FALSE]
  if (!is.null(fit$groups)) fit$groups <- droplevels(fit$groups[valid])
  if (!anyDuplicated(fit$groups)) fit$groups <- NULL
  fit$quality <- fit$quality[valid, ]
  if (!is.null(fit$offsets)) fit$offsets$factors <- fit$offsets$factors[, valid, drop = FALSE]
  if (!is.null(fit$model)) fit$model <- selectSamples(fit$model, valid)
  fit
}

#' A model of the valid samples, extended to the failed ones
#'
#' No calibration suits a failed sample, so it gets the gain that matches its brightness.
#' @param model List: the model of `dropFailedSamples(fit)`.
#' @inheritParams dropFailedSamples
#' @noRd
addFailedSamples <- function(model, fit) {
  valid <- isValidSample(fit)
  brightness <- fit$quality$brightness
  gain <- stats::median(brightness[valid] * model$gain, na.rm = TRUE) / brightness[!valid]
  model <- selectSamples(model, ifelse(valid, cumsum(valid), NA))
  model$gain[!valid, ] <- ifelse(is.finite(gain) & fit$calibrate != "none", gain, 1)
  model$offset[!valid, ] <- 0
  model
}
