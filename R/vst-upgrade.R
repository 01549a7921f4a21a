# Migration of saved transforms. No other file knows an earlier format.

#' Migrate a transform to the present format, so that it gives the values that it gave
#' @param fit A `VSTFit` of an earlier format.
#' @noRd
upgradeVSTFit <- function(fit) {
  fields <- unclass(fit)
  if (fields$format.version == 1) fields <- upgradeVSTFormat1(fields)
  do.call(newVSTFit, upgradeVSTFormat2(fields))
}

# Format 1, of version 0.1.0, had no counts, bounds or sample quality. Its spline acted on every
# scale, which format 2 recorded as `squeezed`.
upgradeVSTFormat1 <- function(fields) {
  unbounded <- matrix(NA_real_, NROW(fields$model$gain), NCOL(fields$model$gain))
  fields$model[c("family", "spline.sigma", "floor", "ceiling")] <-
    list("intensities", fields$model$sigma, unbounded, unbounded)
  fields$kind <- "intensities"
  # That version fitted every sample.
  fields$quality <- assessSamples(fields, seq_len(nrow(fields$data)), runtimeSettings(1))
  fields$quality$fault <- "none"
  fields$squeezed <- identical(fields$trend, "spline")
  fields
}

# Format 2, of version 0.2.0, had one spline, and knew two kinds of values.
upgradeVSTFormat2 <- function(fields) {
  fields$model$log2.spline <- identitySpline
  if (fields$squeezed) {
    fields$model$log2.spline <- getSpline(fields$model, "unit")
    raiseWarning(
      "The transform comes from vstmix 0.1.0, whose spline shrinks fold changes on the log2 and
       linear scales.",
      i = "It still gives the values of that version. On those two scales they differ from the
           values of a new fit, even one that has it as {.arg reference}.",
      i = "Call {.fn fitVST} on the original data to replace it."
    )
  }
  fields$kind <- fields$model$family
  fields$set.counts <- fields$cells
  fields[setdiff(names(fields), c("format.version", "squeezed", "cells"))]
}
