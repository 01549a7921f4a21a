# Times every function, method and plot, beside the fastest installed peer.
#
#   Rscript inst/benchmarks/all.R [quick]
#
# Install the package first. Times are processor time on one thread, unless a table says otherwise.
# `quick` makes the larger inputs a fifth as large. sampler.R, summaries.R and vsn.R compare the
# quality of the results.

for (file in c("timing.R", "peers.R", "operations.R")) {
  source(system.file("benchmarks", file, package = "vstmix"))
}
shrink <- if ("quick" %in% commandArgs(TRUE)) 5 else 1
instruction.sets <- vstmix:::listInstructionSets()
cat(R.version.string, "on", R.version$platform, "with", toString(instruction.sets), "\n")
reportAbsent(c("vsn", "BNPmix", "bayesm", "mcclust", "salso", "fastcluster"))
set.seed(20)

callOn <- function(call, input) function() eval(call, input, globalenv())
millisecondsOf <- function(run, ...) 1000 * secondsOf(run, ...)

# The time of the fastest of the installed peers, named by it.
fastestPeer <- function(peers, input) {
  packages <- strsplit(as.character(names(peers)), "+", fixed = TRUE)
  usable <- vapply(packages, function(needed) all(isInstalled(needed)), NA)
  for (package in unlist(packages[usable])) suppressMessages(loadNamespace(package))
  peers <- peers[usable]
  times <- vapply(peers, function(call) millisecondsOf(callOn(call, input)), 0)
  if (length(times)) times[which.min(times)] else NA
}

## Three sizes ----

acrossSizes <- function(operation, inputs) {
  runs <- lapply(inputs, callOn, call = operation$call)
  times <- vapply(runs, millisecondsOf, 0)
  footprint <- footprintOf(runs[[3]])
  peer <- unlist(lapply(unname(inputs[seq_len(operation$peer.sizes)]), fastestPeer,
    peers = operation$peers
  ))[1:3]
  drawn <- identical(operation$call[[1]], quote(render))
  c(as.list(times), list(
    growth = times[[3]] / times[[2]], MB = ceiling(footprint[["megabytes"]]),
    `R %` = if (times[[3]] > 1000 && !drawn) round(footprint[["outside"]]) else NA,
    peer = sub("stats", "prcomp", paste(setdiff(names(peer), c("", NA)), collapse = "/")),
    `times as fast` = if (is.na(peer[1])) "" else paste(figure(peer / times), collapse = " / ")
  ))
}

sizes <- c(small = 0.1, medium = 1 / shrink, large = 10 / shrink)
listed <- function(counts) toString(format(counts, big.mark = ",", trim = TRUE, scientific = FALSE))
features <- 11000 * sizes
intensities <- lapply(features, transformInput, 20)
showTable(
  sprintf(
    "Transform of %s features on 20 samples, in milliseconds. Growth is large over medium. Peak
    memory is for the large input, as is the fraction outside the C++ core (R %%) of runs over a
    second.",
    listed(features)
  ),
  lapply(transformOperations, acrossSizes, intensities)
)

items <- 600 * sizes
mixtures <- Map(mixtureInput, items, 80, c(4, 9, 16))
showTable(
  sprintf(
    "Mixture of %s items on 80 features with the defaults, in milliseconds.", listed(items)
  ),
  lapply(mixtureOperations, acrossSizes, mixtures)
)

## Threads and instruction sets ----

withOptions <- function(settings, value) {
  old <- options(settings)
  on.exit(options(old))
  value
}

measureOnEachInstructionSet <- function(measure) {
  lapply(setNames(nm = instruction.sets), function(instruction.set) {
    withOptions(list(vstmix.simd = instruction.set), measure())
  })
}

acrossHardware <- function(operation, input) {
  run <- callOn(operation$call, input)
  times <- measureOnEachInstructionSet(function() millisecondsOf(run, clock = TRUE))
  two <- withOptions(list(vstmix.threads = 2), millisecondsOf(run, clock = TRUE))
  c(times, `gain from two threads` = times[[length(times)]] / two)
}

threaded <- c(
  "fitDPMixture", "predict, every item", "coClustering", "clusterLabels", "as.data.frame",
  "as.hclust", "LeafDisparity"
)
showTable("The large inputs on each instruction set, in milliseconds on the clock.", c(
  lapply(transformOperations[c("fitVST", "applyVST")], acrossHardware, intensities$large),
  lapply(mixtureOperations[threaded], acrossHardware, mixtures$large)
))

## Shapes ----

transformShape <- function(features, samples, missing = 0, ..., with.peer = !...length()) {
  x <- simulateArrays(features / shrink, samples, missing)
  run <- function() applyVST(x, fitVST(x, replicateGroups(x), ...))
  time <- millisecondsOf(run)
  peer <- if (with.peer) fastestPeer(transformOperations[[1]]$peers, list(x = x)) else NA
  list(
    features = listed(nrow(x)), samples = listed(samples), ms = time,
    `ns per value` = 1e6 * time / length(x), MB = ceiling(footprintOf(run)[["megabytes"]]),
    `times as fast as vsn` = peer / time
  )
}

showTable("fitVST + applyVST on other shapes, and with other estimators.", list(
  `two samples` = transformShape(200000, 2),
  `six samples` = transformShape(30000, 6),
  `a hundred samples` = transformShape(8000, 100),
  `a thousand samples` = transformShape(8000, 1000, with.peer = FALSE),
  `20% missing` = transformShape(11000, 20, 0.2),
  default = transformShape(40000, 40, with.peer = FALSE),
  `method inoue` = transformShape(40000, 40, method = "inoue"),
  `method variance` = transformShape(40000, 40, method = "variance"),
  `method likelihood` = transformShape(40000, 40, method = "likelihood"),
  `trend spline` = transformShape(40000, 40, trend = "spline"),
  `outlier.rate auto` = transformShape(40000, 40, outlier.rate = "auto"),
  `calibrate median` = transformShape(40000, 40, calibrate = "median")
))

# A sampler that has not found the clusters has less to do. bayesm stops if it finds over 200.
secondsPerCluster <- function(sampler, x) {
  draws <- NULL
  seconds <- secondsOf(function() {
    draws <<- tryCatch(sampleWith(sampler, x), error = function(e) if (sampler != "bayesm") stop(e))
  })
  if (is.null(draws)) Inf else seconds / clustersIn(draws)
}

clustersIn <- function(draws) mean(apply(draws, 1, function(labels) length(unique(labels))))

# Sweeps are timed once the chains have found the clusters, with everything that a sweep does.
mixtureShape <- function(dimensions, clusters, missing = 0, ...) {
  x <- simulateItems(max(3000 / shrink, 10 * clusters), dimensions, clusters, missing, apart = 30)
  fit <- NULL
  start <- function() {
    fitDPMixture(x, n.pcs = NULL, subsample.size = Inf, chains = 2, sweeps = 160, draws = 4, ...)
  }
  time <- millisecondsOf(function() fit <<- start())
  cluster.count <- clustersIn(clusterDraws(fit))
  perItem <- function() {
    1e9 * secondsOf(function() extendChains(fit, 128)) / 256 / nrow(x) / cluster.count
  }
  peers <- c("bayesm", "BNPmix slice")[isInstalled(c("bayesm", "BNPmix"))]
  compared <- length(peers) && missing == 0 && !...length()
  c(
    list(K = round(cluster.count), `fit ms` = time), measureOnEachInstructionSet(perItem),
    `labels ms` = millisecondsOf(function() clusterLabels(fit)),
    `tree ms` = millisecondsOf(function() as.hclust(fit)),
    `times as fast` = if (compared) {
      min(vapply(peers, secondsPerCluster, 0, x)) / secondsPerCluster("vstmix", x)
    } else {
      NA
    }
  )
}

showTable(
  sprintf(
    "Two chains of 160 sweeps on %s items (at least 10 a cluster), in 10 dimensions and 12 clusters
    unless stated. Under each instruction set are a sweep's nanoseconds per item and cluster found
    (K). The last column compares 40 sweeps, per cluster found, with the faster of bayesm and
    BNPmix.",
    listed(3000 / shrink)
  ),
  c(
    lapply(c(`2 dimensions` = 2, `5 dimensions` = 5, `10 dimensions` = 10), mixtureShape, 12),
    lapply(c(`20 dimensions` = 20, `50 dimensions` = 50), mixtureShape, 12),
    lapply(c(`2 clusters` = 2, `50 clusters` = 50, `200 clusters` = 200), mixtureShape,
      dimensions = 10
    ),
    list(
      `10% missing` = mixtureShape(10, 12, 0.1),
      diagonal = mixtureShape(10, 12, covariance = "diagonal"),
      shared = mixtureShape(10, 12, covariance = "shared"),
      conjugate = mixtureShape(10, 12, model = "conjugate"),
      rasmussen = mixtureShape(10, 12, model = "rasmussen")
    )
  )
)

## Containers ----

# The sampler never sees the container, so it runs for one sweep.
throughContainer <- function(wrap, intensities, mixture) {
  raw <- wrap(intensities$x)
  items <- wrap(mixture$x)
  fit <- fitVST(raw, intensities$groups)
  stable <- applyVST(raw, fit)
  brief <- function() fitDPMixture(items, n.pcs = 10, chains = 1, sweeps = 1)
  clustered <- brief()
  vapply(batch = 0.01, FUN = millisecondsOf, FUN.VALUE = 0, list(
    fitVST = function() fitVST(raw, intensities$groups), applyVST = function() applyVST(raw, fit),
    invertVST = function() invertVST(stable, fit), fitDPMixture = brief,
    predict = function() predict(clustered, items)
  ))
}

bySize <- function(times) lapply(asplit(times, 1), function(x) paste(figure(x), collapse = "/"))
packages <- vapply(containers, `[[`, "", 1)
reportAbsent(unique(c(packages, "bluster")))
wrappers <- c(matrix = identity, lapply(containers[isInstalled(packages)], `[[`, 2))
for (package in packages[isInstalled(packages)]) suppressMessages(loadNamespace(package))
showTable(
  "Through each container, in milliseconds for the small/medium/large input. The mixture runs for
  one sweep.",
  lapply(wrappers, function(wrap) {
    bySize(mapply(throughContainer, list(wrap), intensities, mixtures))
  })
)

if (isInstalled("bluster")) {
  viaBluster <- operation(bluster::clusterRows(scores, DPMixtureParam()))
  showTable("Through bluster.", list(clusterRows = acrossSizes(viaBluster, mixtures)[1:6]))
}
spent <- proc.time()
cat(sprintf("\nAll this took %.0f seconds, %.0f of processor time.\n", spent[[3]], sum(spent[1:2])))
