# The loss that clusterLabels() reaches, beside mcclust and salso. A loss ratio under 1 means that
# vstmix found the lower loss. Under VI it accepts a slightly higher loss to dissolve unstable
# clusters. all.R times every summary.
#
#   Rscript inst/benchmarks/summaries.R

source(system.file("benchmarks", "timing.R", package = "vstmix"))
reportAbsent(c("mcclust", "salso"))

peers <- list(
  `mcclust, binder` = function(draws) mcclust::minbinder(mcclust::comp.psm(draws))$cl,
  `salso, binder` = function(draws) salso::salso(draws, salso::binder(), nCores = 1),
  `salso, vi` = function(draws) salso::salso(draws, salso::VI(), nCores = 1)
)
peers <- peers[isInstalled(sub(",.*", "", names(peers)))]

compare <- function(name, draws) {
  loss <- sub(".*, ", "", name)
  expected <- function(labels) clusterSummary(draws, as.integer(labels), loss)$expected.loss
  ours <- function() clusterLabels(draws, loss)
  theirs <- function() peers[[name]](draws)
  list(
    `loss ratio` = sprintf("%.3f", expected(ours()) / expected(theirs())),
    `times as fast` = secondsOf(theirs) / secondsOf(ours)
  )
}

set.seed(1)
for (shape in if (length(peers)) list(c(100, 40, 5), c(500, 6, 8), c(2000, 10, 20))) {
  x <- simulateItems(shape[1], shape[2], shape[3], apart = 6)
  draws <- clusterDraws(fitDPMixture(x, chains = 2, sweeps = 300, draws = 200))
  showTable(
    sprintf("%d draws of %d items", nrow(draws), ncol(draws)),
    lapply(setNames(nm = names(peers)), compare, draws)
  )
}
