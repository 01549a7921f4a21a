# A default fit of many items on two threads, through to a table and a tree.
#
#   Rscript inst/benchmarks/large.R [ITEMS, default a million]

source(system.file("benchmarks", "timing.R", package = "vstmix"))
options(vstmix.threads = 2)
set.seed(1)
x <- simulateItems(as.numeric(c(commandArgs(TRUE), 1e6)[1]), 10, 15, apart = 12)
onClock <- function(expr) system.time(expr)[["elapsed"]]
footprint <- footprintOf(function() {
  seconds <- c(
    fit = onClock(fit <- fitDPMixture(x)), table = onClock(as.data.frame(fit)),
    tree = onClock(tree <- as.hclust(fit))
  )
  print(round(seconds, 1))
  cat("Purity:", round(DendrogramPurity(tree, attr(x, "class.of.item")), 3), "\n")
})
cat("Peak memory:", round(footprint[["megabytes"]] / 1024, 1), "GiB\n")
