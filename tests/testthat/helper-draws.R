# Draws around one partition, in which items switch clusters, and clusters split and merge.
noisyDraws <- function(items, draws = 40, clusters = 4, switch.rate = 0.3, reshape = 0.3) {
  truth <- sample(clusters, items, TRUE)
  restless <- 2 * switch.rate * runif(items)
  side <- runif(items)
  labels <- replicate(draws, {
    z <- ifelse(runif(items) < restless, sample(clusters + 1, items, TRUE), truth)
    if (runif(1) < reshape) z[z == sample(clusters, 1) & side < runif(1)] <- clusters + 2
    if (runif(1) < reshape) z[z == sample(clusters, 1)] <- sample(clusters, 1)
    sample(clusters + 2)[z]
  })
  matrix(labels, draws, byrow = TRUE, dimnames = list(NULL, paste0("item", seq_len(items))))
}

computeCoClustering <- function(draws) {
  together <- lapply(seq_len(nrow(draws)), function(s) outer(draws[s, ], draws[s, ], "=="))
  Reduce(`+`, together) / nrow(draws)
}

# Each draw's variation of information in bits, or its fraction of pairs that disagree.
lossesAgainst <- function(draws, labels, loss) {
  labels <- as.integer(labels)
  entropy <- function(z) -mean(log2(tabulate(z)[z] / length(z)))
  apply(draws, 1, function(z) {
    if (loss == "binder") {
      return(mean((dist(z) == 0) != (dist(labels) == 0)))
    }
    2 * entropy(z + max(z) * labels) - entropy(z) - entropy(labels)
  })
}

# Three clear groups of 15 items, with a missing value and a column of annotation.
groupedFit <- function(features = 4, by = "rows", ...) {
  group <- rep(c("a", "b", "c"), 15)
  x <- matrix(rnorm(3 * features, sd = 6), 3)[factor(group), , drop = FALSE] + rnorm(45 * features)
  dimnames(x) <- list(paste0("item", 1:45), paste0("feature", seq_len(features)))
  if (features > 3) x[2, 2] <- NA
  fit <- suppressWarnings(fitDPMixture(
    if (by == "rows") x else t(x), by,
    chains = 2, sweeps = 150, draws = 50, verbose = FALSE, ...
  ))
  fit$annotation <- data.frame(group = group, cluster = 45:1)
  list(fit = fit, x = x, group = group)
}

# In each draw an item's co-clustered items divide one vote among their labels, with NA last.
computeMemberships <- function(draws, labels) {
  labels <- addNA(factor(labels))
  alone <- ifelse(table(labels)[labels] == 1, as.integer(labels), nlevels(labels))
  Reduce(`+`, lapply(seq_len(nrow(draws)), function(s) {
    t(vapply(seq_along(labels), function(i) {
      votes <- as.integer(labels)[setdiff(which(draws[s, ] == draws[s, i]), i)]
      proportions(tabulate(if (length(votes)) votes else alone[i], nlevels(labels)))
    }, numeric(nlevels(labels))))
  })) / nrow(draws)
}
