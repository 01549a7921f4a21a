# Flatness of the variance and recovery of fold changes, beside vsn. all.R compares their speed.
#
#   Rscript inst/benchmarks/vsn.R

source(system.file("benchmarks", "timing.R", package = "vstmix"))
source(system.file("benchmarks", "scores.R", package = "vstmix"))
reportAbsent(c("vsn", "Biobase", "limma"))
peer <- isInstalled("vsn")

loadSet <- function(name, package) get(data(list = name, package = package, envir = environment()))

realSets <- function() {
  sets <- list()
  if (isInstalled("Biobase")) {
    set <- loadSet("sample.ExpressionSet", "Biobase")
    sets$`Biobase example` <- list(x = Biobase::exprs(set), groups = set$type)
  }
  if (peer) {
    sets$`vsn kidney` <- list(x = Biobase::exprs(loadSet("kidney", "vsn")), groups = c(1, 1))
    set <- loadSet("lymphoma", "vsn")
    sets$`vsn lymphoma` <- list(x = Biobase::exprs(set), groups = sub("-.*", "", set$sample))
  }
  sets
}

cat("Flatness of the even rows, fitted on the odd rows (1 is flat)\n")
print(round(digits = 2, do.call(rbind, lapply(realSets(), function(set) {
  odd <- seq_len(nrow(set$x)) %% 2 == 1
  ours <- function(scale, ...) {
    flatness(applyVST(set$x[!odd, ], fitVST(set$x[odd, ], set$groups, ...), scale), set$groups)
  }
  theirs <- if (peer) vsn::predict(vsn::vsn2(set$x[odd, ], verbose = FALSE), set$x[!odd, ])
  c(
    vsn = if (peer) flatness(theirs, set$groups) else NA,
    paper = ours("unit", method = "inoue", calibrate = "median", trend = "quadratic"),
    log2 = ours("log2"),
    unit = ours("unit")
  )
}))))

# Replicate samples, in the second half of which some features' signal has doubled.
plantedSets <- function(fraction) {
  plant <- function(signal, noise = 0) {
    changed <- runif(nrow(signal)) < fraction
    second <- seq_len(ncol(signal)) > ncol(signal) / 2
    x <- signal * (1 + outer(changed, second)) + noise
    list(x = x * rep(exp(rnorm(ncol(x), sd = 0.2)), each = nrow(x)), changed = changed,
         groups = second)
  }
  level <- rnorm(10000, 6, 1.8)
  signal <- function(sd) exp(level + matrix(rnorm(80000, sd = sd), 10000))
  sets <- list(
    `simulated arrays` = plant(signal(0.2), rnorm(80000, 20, 30)),
    # As in mass spectrometry, the relative noise falls slowly with the intensity.
    `simulated proteins` = plant(signal(0.25 * exp((6 - level) / 5)))
  )
  if (isInstalled("Biobase")) {
    set <- loadSet("sample.ExpressionSet", "Biobase")
    sets$`Biobase cases` <- plant(Biobase::exprs(set)[, set$type == "Case"][, 1:14])
  }
  stats::setNames(sets, sprintf("%s, %.0f%% doubled", names(sets), 100 * fraction))
}

medianLog2 <- function(x) {
  logs <- log2(pmax(x, min(x[x > 0])))
  sweep(logs, 2, apply(logs - rowMeans(logs), 2, median))
}

if (isInstalled("limma")) {
  set.seed(1)
  showRecovery(c(plantedSets(0.1), plantedSets(0.4)), function(x, groups) {
    fit <- fitVST(x, groups)
    list(
      vsn = if (peer) vsn::justvsn(x, verbose = FALSE), `log2, median` = medianLog2(x),
      applyVST = applyVST(x, fit), weightedLog2 = weightedLog2(x, fit)
    )
  })
}
