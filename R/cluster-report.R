#' @rdname clusterSummary
#' @param row.names,optional,... Not used.
#' @export
as.data.frame.ClusterSummary <- function(x, row.names = NULL, optional = FALSE, ...) x$clusters

# More clusters than this are counted, and not listed.
maxPrinted <- 20

#' @export
print.ClusterSummary <- function(x, ...) {
  count <- nrow(x$clusters)
  unlabelled <- sum(is.na(x$labels))
  writeLines(c(paste0(
    cli::pluralize("{count} cluster{?s} of {length(x$labels) - unlabelled} item{?s}"),
    if (unlabelled > 0) sprintf(", and %d in none", unlabelled)
  ), ""))
  print(utils::head(x$clusters, maxPrinted), digits = 2, row.names = FALSE)
  if (count > maxPrinted) writeLines(sprintf("and %d more", count - maxPrinted))
  for (paragraph in c(describeClusters(x), describeAnnotation(x$annotation), describeBall(x))) {
    writeLines(c("", strwrap(paragraph)))
  }
  invisible(x)
}

# Below this cohesion, the draws separate most of a cluster's pairs.
minCohesion <- 0.5

#' The first few of some names, as one string
#' @param names Vector or factor.
#' @noRd
truncateNames <- function(names) {
  shown <- toString(encodeString(as.character(utils::head(names, 10))))
  if (length(names) > 10) paste(shown, "and others") else shown
}

#' What a summary's table means
#' @param x A `ClusterSummary`.
#' @return Character vector of paragraphs.
#' @noRd
describeClusters <- function(x) {
  clusters <- x$clusters
  pieces <- sum(!clusters$distinct)
  is.stable <- round(clusters$stability, 2) >= 0.75
  is.loose <- clusters$cohesion < minCohesion & !is.na(clusters$cohesion)
  loose <- truncateNames(clusters$cluster[is.loose])
  outliers <- truncateNames(x$outliers)
  is.comparable <- clusters$size >= minComparisonSize
  c(
    if (identical(x$signal.rank, 0L) && !any(clusters$distinct[is.comparable])) {
      "The data show no signal: no principal component is larger than noise alone would make it,
       and no cluster is distinct."
    },
    if (nrow(clusters) > 1 && isTRUE(pieces == 0)) {
      "Every cluster is distinct: a density minimum separates it from the others."
    } else if (nrow(clusters) > 1 && !is.na(pieces)) {
      cli::pluralize(
        "{pieces} cluster{?s} {?is/are} not distinct: no density minimum separates {?it/them} from
         some neighbour, so {?it/each} may be a piece of a continuum and not a class."
      )
    },
    cli::pluralize(
      "A stability of 0.75 or more is good, and {sum(is.stable)} cluster{?s} reach{?es/} it. Under
       0.5, most draws split the cluster or merge it with another."
    ),
    if (any(is.loose)) {
      cli::pluralize(
        "{sum(is.loose)} cluster{?s} ha{?s/ve} a cohesion under 0.5, so a pair of {?its/their} items
         is apart in most draws: {loose}."
      )
    },
    if (length(x$outliers)) {
      cli::pluralize("{length(x$outliers)} item{?s} {?is/are} outlying: {outliers}.")
    },
    cli::pluralize(
      "{sum(x$confidence < 0.5, na.rm = TRUE)} item{?s} ha{?s/ve} a confidence under 0.5."
    )
  )
}

#' The annotation that goes best with the clusters
#' @param annotation Data frame from `matchAnnotation()`, or `NULL`.
#' @noRd
describeAnnotation <- function(annotation) {
  if (is.null(annotation)) {
    return(NULL)
  }
  best <- utils::head(annotation, 5)
  paste0(
    "Fraction of each annotation's variation that the clusters explain: ",
    toString(sprintf("%s %.0f%%", encodeString(best$annotation), 100 * best$explained)), "."
  )
}

#' How far the draws lie from the partition
#' @inheritParams describeClusters
#' @noRd
describeBall <- function(x) {
  amount <- function(loss) {
    if (x$loss == "vi") sprintf("%.3g bits", loss) else sprintf("%.3g%% of pairs", 100 * loss)
  }
  range <- unique(c(nlevels(x$ball$coarsest), nlevels(x$ball$finest)))
  sprintf(
    "The expected %s is %s. The %g%% credible ball has a radius of %s, and its draws have %s %s.",
    c(vi = "variation of information", binder = "Binder loss")[[x$loss]], amount(x$expected.loss),
    100 * x$ball$level, amount(x$ball$radius), paste(range, collapse = " to "),
    if (max(range) == 1) "cluster" else "clusters"
  )
}
