#' A table of a fit's items
#'
#' One row for each item, with its cluster, the confidence of that, and the items that it is most
#' often clustered with. Among more than 5,000 items, an item's partners are sought among the 500 to
#' 1,000 of its cluster that lie near it, so that the time grows only linearly with the items.
#'
#' @param x A fit from [fitDPMixture()].
#' @param row.names Character vector or `NULL`, as in [as.data.frame()].
#' @param optional,... Not used.
#' @param partners Integer up to 100: how many partners to list. Among partners of equal
#'   probability, those nearest in the data come first.
#' @inheritParams clusterSummary
#' @return Data frame with the columns:
#' * `item`, the item's name.
#' * `cluster`, from `labels` or [clusterLabels()].
#' * `confidence` and `membership`, as [clusterSummary()] defines them.
#' * `partner1`, `probability1` and so on: a partner's name, and the probability that the two
#'   belong together. The name is `NA` once the probability is 0.
#' * Any annotation that came with the data.
#' @examples
#' set.seed(1)
#' fit <- fitDPMixture(scale(USArrests), chains = 2, sweeps = 500)
#' items <- as.data.frame(fit, partners = 2)
#' head(items[order(items$confidence), ])
#' @export
as.data.frame.DPMixtureFit <- function(x, row.names = NULL, optional = FALSE, ..., partners = 3,
                                       loss = c("vi", "binder"),
                                       num.threads = getOption("vstmix.threads", 2),
                                       labels = NULL) {
  partners <- checkCount(partners, min = 0, max = 100)
  loss <- checkChoice(loss, lossNames)
  settings <- runtimeSettings(num.threads)
  x <- openMixtureFit(x)
  draws <- readDraws(x, settings)
  labels <- itemClasses(labels, x, draws, loss, settings)
  table <- data.frame(
    item = draws$names, cluster = unname(labels),
    measureAgreement(draws, labels, loss, settings)[c("confidence", "membership")]
  )
  nearest <- findPartners(draws, itemGeometry(x), min(partners, draws$items - 1), settings)
  for (rank in seq_len(ncol(nearest$partner))) {
    table[[paste0("partner", rank)]] <- draws$names[nearest$partner[, rank]]
    table[[paste0("probability", rank)]] <- nearest$probability[, rank]
  }
  annotation <- getAnnotation(x)
  if (length(annotation)) {
    table[utils::tail(make.unique(c(names(table), names(annotation))), -ncol(table))] <- annotation
  }
  row.names(table) <- row.names
  table
}

#' Each item's most probable partners
#' @param draws List from `readDraws()`.
#' @param geometry Numeric matrix of items by dimensions, which breaks ties.
#' @param count Integer, fewer than the items.
#' @param settings List from `runtimeSettings()`.
#' @param blocks List from `itemBlocks()`.
#' @return List of two matrices of items by rank: `partner` (integer) and `probability`.
#' @noRd
findPartners <- function(draws, geometry, count, settings,
                         blocks = itemBlocks(draws, geometry, settings)) {
  if (count == 0) {
    return(list(partner = matrix(0L, draws$items, 0)))
  }
  # The items of a small cluster may have their best partners outside it.
  outsiders <- unlist(blocks)[evenlySpaced(draws$items, blockSize / 4)]
  others <- lapply(blocks, function(members) {
    if (length(members) < length(outsiders)) setdiff(outsiders, members) else integer()
  })
  nearest <- withinLimits(cpp_partners(draws, blocks, others, t(geometry), count, settings))
  nearest$partner[nearest$probability == 0] <- NA
  nearest
}
