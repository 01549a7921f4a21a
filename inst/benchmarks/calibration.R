# Whether pairs belong together as often as their co-clustering probability says.
#
#   Rscript inst/benchmarks/calibration.R

source(system.file("benchmarks", "timing.R", package = "vstmix"))

# Five overlapping classes of falling size. With `tail.df`, each item has a separate variance.
simulate <- function(items, features, shift, tail.df = Inf) {
  class <- sample(5, items, TRUE, 1 / 1:5)
  item.sd <- if (is.finite(tail.df)) sqrt(tail.df / rchisq(items, tail.df)) else 1
  centres <- matrix(rnorm(5 * features, sd = shift), 5)
  list(x = centres[class, ] + item.sd * rnorm(items * features), class = class)
}

calibration <- function(shape) {
  pairs <- do.call(rbind, replicate(40, simplify = FALSE, {
    data <- do.call(simulate, shape)
    fit <- fitDPMixture(data$x)
    cbind(p = 1 - c(as.dist(fit)), together = c(dist(data$class)) == 0)
  }))
  band <- function(low, high) colMeans(pairs[pairs[, "p"] > low & pairs[, "p"] <= high, ])
  fractions <- c(band(0.05, 0.5), band(0.5, 0.95))
  as.list(setNames(fractions, c("low p", "together", "high p", "together")))
}

set.seed(1)
showTable(
  "The mean p of pairs with p from 0.05 to 0.5 and from 0.5 to 0.95, and the fraction of each that
  belong together, over 40 simulations.",
  lapply(FUN = calibration, list(
    `160 items, 4 features` = list(160, 4, 1.8),
    `200 items, 8 features, heavy tails` = list(200, 8, 1.3, 5),
    `100 items, 300 features` = list(100, 300, 0.25),
    `50 items, 2,000 features` = list(50, 2000, 0.17)
  ))
)
