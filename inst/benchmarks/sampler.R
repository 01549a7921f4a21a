# Effective samples per second on one posterior, and the paper's run, beside BNPmix and bayesm.
#
#   Rscript inst/benchmarks/sampler.R [maximum CPU seconds for a chain, default 6]

source(system.file("benchmarks", "timing.R", package = "vstmix"))
source(system.file("benchmarks", "peers.R", package = "vstmix"))
seconds <- as.numeric(c(commandArgs(TRUE), 6)[1])
prior <- list(alpha = 1, kappa = 0.2, df = 16, scale = 8)
chains <- 4

reportAbsent(c("bayesm", "BNPmix"))
installed <- isInstalled(sub(" .*", "", names(peerSamplers)))
cpuSeconds <- function(expr) sum(system.time(expr)[1:2])

# Clusters of unequal size and shape, drawn from the prior but with closer means.
simulate <- function(n, k, d = 10) {
  class <- c(seq_len(k), sample(k, n - k, TRUE, 1 / sqrt(seq_len(k))))
  x <- matrix(rnorm(n * d), n)
  for (j in seq_len(k)) {
    root <- chol(solve(rWishart(1, prior$df, diag(1 / prior$scale, d))[, , 1]))
    x[class == j, ] <- (x[class == j, ] + rep(rnorm(d, sd = 1.8), each = sum(class == j))) %*% root
  }
  x
}

# The minimum effective sample size of K, entropy and the largest cluster. It is computed across
# chains, so chains that are stuck apart earn next to none.
effectiveSamples <- function(runs) {
  traces <- simplify2array(lapply(runs, apply, 1, function(labels) {
    fractions <- table(labels) / length(labels)
    c(length(fractions), -sum(fractions * log(fractions)), max(fractions))
  }))
  min(apply(traces, 1, posterior::ess_bulk), na.rm = TRUE)
}

measure <- function(name, x) {
  sampler <- peerSamplers[[name]]
  pilot <- 10
  while ((spent <- cpuSeconds(sampler(x, prior, pilot, 5))) < seconds / 10) pilot <- 3 * pilot
  sweeps <- 2 * max(10, min(round(pilot * seconds / spent / 2), 4000))
  spent <- cpuSeconds({
    runs <- replicate(chains, sampler(x, prior, sweeps, min(sweeps / 2, 2000)), simplify = FALSE)
  })
  ess <- effectiveSamples(runs)
  data.frame(
    items = nrow(x), sampler = name, sweeps, us.per.sweep = 1e6 * spent / sweeps / chains, ess,
    ess.per.second = ess / spent
  )
}

set.seed(1)
for (size in list(c(127, 8), c(1000, 12), c(6000, 15))) {
  x <- simulate(size[1], size[2])
  result <- do.call(rbind, lapply(names(peerSamplers)[installed], measure, x))
  result$vstmix.ahead <- result$ess.per.second[1] / result$ess.per.second
  print(result, digits = 3, row.names = FALSE)
}

set.seed(2)
x <- simulate(127, 8)
paper <- cpuSeconds(vstmix::fitDPMixture(
  x,
  model = "rasmussen", chains = 1, sweeps = 330000, burn.in = 33000, draws = 100, verbose = FALSE
))
cat(sprintf("The paper's 330,000 sweeps at 127 x 10: %.1f s\n", paper))
if (isInstalled("bayesm")) {
  # bayesm learns its hyperparameters here too. A tenth of the run is timed.
  theirs <- 10 * cpuSeconds(quietly(bayesm::rDPGibbs(
    Prior = list(), Data = list(y = x), Mcmc = list(R = 33000, keep = 330, nprint = 0)
  )))
  cat(sprintf("As many bayesm sweeps: %.0f s, %.1f times as long\n", theirs, theirs / paper))
}
