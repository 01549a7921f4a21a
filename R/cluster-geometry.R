# Items are given this last coordinate, in units of their winsorized root-mean-square distance from
# the centre. Without it, those near the centre would have arbitrary angles, and one dimension would
# have only two.
geometryLift <- 0.3

#' Positions whose halved squared distance is the tree's (1 - r) / 2; see
#' `vignette("methods-mixture")`
#'
#' That is under 1, so it cannot outweigh a certain posterior.
#' @param fit A `DPMixtureFit`.
#' @return Double matrix of items by dimensions, whose rows have squared length 1/2.
#' @noRd
itemGeometry <- function(fit) {
  parts <- lapply(getEmbeddings(fit), function(embedding) {
    scores <- unname(embedding$scores)
    if (hasComponents(embedding)) scores <- utils::head(scores, c(NA, embeddedComponents))
    cpp_spherical_positions(scores, geometryLift)
  })
  do.call(cbind, parts) / sqrt(2 * length(parts))
}
