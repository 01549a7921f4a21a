#' The offsets by gene and sample that a container of counts holds
#'
#' The sources are tried in the order in which DESeq2 and edgeR prefer them.
#' @param x A container.
#' @param assay The result of `chooseAssay()`. Offsets apply only to the assay `"counts"`.
#' @return `NULL`, or a list: the name of the `source`, and the double matrix `log.factors`, which
#'   is added to the natural logarithm of each expected count. It is `NA` where it is unknown.
#' @noRd
extractOffsets <- function(x, assay) {
  kind <- containerKind(x)
  if (kind != "dgelist" && !(kind %in% c("summarized", "tximport") && identical(assay, "counts"))) {
    return(NULL)
  }
  # Counts that tximport derived from abundances are already corrected for length.
  fields <- if (kind == "summarized") x@metadata else x
  corrected <- !identical(fields[["countsFromAbundance"]] %||% "no", "no")
  sources <- c("normalizationFactors", "offset", if (!corrected) c("avgTxLength", "length"))
  for (source in sources) {
    offsets <- if (kind == "summarized") getOptionalAssay(x, source) else x[[source]]
    # A vector holds library sizes, which the gains replace.
    if (is.null(dim(offsets))) next
    offsets <- denseMatrix(as.matrix(offsets), source)
    if (!identical(dim(offsets), getContainerDim(x))) {
      raiseError("The {.field {source}} of {.arg x} must have the dimensions of its counts.")
    }
    # RSEM reports a length of zero for a gene that is shorter than the reads.
    if (source != "offset") offsets <- log(pmax(offsets, 0))
    offsets[!is.finite(offsets)] <- NA
    return(list(source = if (source == "avgTxLength") "length" else source, log.factors = offsets))
  }
}
