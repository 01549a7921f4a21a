skip_if_not_installed("BiocParallel")

set.seed(1)
x <- simulateMixture(40, 3, 3)$x
seeded <- function(..., chains = 3) withr::with_seed(2, fitShort(x, chains = chains, ...))
onLoopback <- function(workers, ...) {
  BiocParallel::SnowParam(workers, manager.hostname = "127.0.0.1", ...)
}

test_that("socket workers give the draws of a local run", {
  expect_identical(seeded(BPPARAM = BiocParallel::SerialParam()), seeded())
  automatic <- function(...) seeded(sweeps = NULL, draws = NULL, ...)
  expect_identical(automatic(BPPARAM = onLoopback(2)), automatic())
})

test_that("a batchtools registry gives the draws of a local run", {
  skip_if_not_installed("batchtools")
  skip_on_os("windows")
  for (workers in 1:2) {
    registry <- BiocParallel::batchtoolsRegistryargs(file.dir = withr::local_tempfile())
    cluster <- c("interactive", "multicore")[workers]
    backend <- BiocParallel::BatchtoolsParam(workers, cluster = cluster, registryargs = registry)
    # batchtools waits seconds for each job, so there are as few as possible.
    actual <- suppressMessages(seeded(BPPARAM = backend, chains = workers))
    expect_identical(actual, seeded(chains = workers))
  }
})

test_that("a foreach back end gives the draws of a local run", {
  skip_if_not_installed("doParallel")
  skip_on_os("windows")
  doParallel::registerDoParallel(cores = 2)
  withr::defer(foreach::registerDoSEQ())
  expect_identical(seeded(BPPARAM = BiocParallel::DoparParam()), seeded())
})

test_that("a worker's timeout is an error", {
  backend <- onLoopback(2, timeout = 1L)
  expect_error(seeded(sweeps = 2e9, BPPARAM = backend), "worker failed", class = "vstmix_error")
})

test_that("a lost worker gives a clear error, and the finished chains are kept", {
  skip_on_cran()
  original <- runJob
  withr::defer(utils::assignInNamespace("runJob", original, "vstmix"))
  dying <- function(job, widest) {
    if (job$index == 3) tools::pskill(Sys.getpid(), tools::SIGKILL)
    asNamespace("vstmix")$runJob(job, widest)
  }
  environment(dying) <- globalenv()
  utils::assignInNamespace("runJob", dying, "vstmix")
  path <- withr::local_tempfile()
  expect_error(seeded(BPPARAM = onLoopback(2), checkpoint = path), "worker failed.*extendChains")
  kept <- readRDS(path)
  expect_true(any(sweepsLeft(kept) == 0) && sweepsLeft(kept)[3] > 0)
  expect_identical(extendChains(kept), seeded())
})
