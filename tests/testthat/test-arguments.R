test_that("validators return clean values", {
  expect_identical(checkCount(3), 3L)
  expect_identical(checkNumber(1L, 0, 1), 1)
  expect_identical(checkChoice(c("rows", "columns"), c("rows", "columns")), "rows")
  expect_identical(checkChoice("col", c("rows", "columns")), "columns")
})

test_that("validators name the argument and show its value as text", {
  chains <- 2.5
  expect_error(checkCount(chains), "chains.*integer.*2.5", class = "vstmix_error")
  by <- "{stop()}"
  expect_error(checkChoice(by, c("rows", "columns")), "{stop()}", fixed = TRUE)
  expect_error(checkFlag(NA, "verbose"), "verbose.*NA")
  expect_error(checkNumber(c(1, 2), name = "alpha"), "alpha.*length 2")
})

test_that("the option caps the instruction set", {
  instruction.sets <- unlist(runOnEachInstructionSet(function() runtimeSettings(1)$instruction.set))
  expect_identical(instruction.sets, seq_along(listInstructionSets()) - 1L)
  withr::local_options(vstmix.simd = "neon")
  expect_error(runtimeSettings(1), "vstmix.simd")
})

test_that("a decimal comma changes no result, and causes no warning", {
  set.seed(1)
  raw <- proteinRuns(proteins = 1200)
  analyse <- function() {
    set.seed(2)
    transform <- fitVST(asTable(raw))
    fit <- fitDPMixture(applyVST(raw, transform), groups = rep(c(0.5, 2.5, 1000), 2), sweeps = 100)
    cluster.summary <- clusterSummary(fit)
    capture.output(transform, summary(transform), fit, summary(fit), cluster.summary)
    expectDrawable(plot(transform))
    for (type in c("coclustering", "heatmap", "profiles", "traces")) expectDrawable(plot(fit, type))
    list(coef(transform), cluster.summary$clusters, plot(fit, "profiles")$data$x)
  }
  expected <- analyse()
  withr::local_options(OutDec = ",")
  expect_identical(expect_no_warning(analyse()), expected)
})
