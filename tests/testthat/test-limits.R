set.seed(1)
x <- simulateMixture(60, 3, 3)$x
seeded <- function(...) withr::with_seed(2, fitShort(x, ...))

test_that("a time limit is an error, and leaves a checkpoint and a usable session", {
  expected <- seeded()
  for (threads in 1:2) {
    path <- withr::local_tempfile()
    limited <- function() {
      on.exit(setTimeLimit())
      setTimeLimit(elapsed = 1)
      seeded(sweeps = 2e9, checkpoint = path, num.threads = threads)
    }
    ended <- tryCatch(limited(), error = conditionMessage, interrupt = function(i) "interrupt")
    expect_identical(ended, gettext("reached elapsed time limit", domain = "R"))
    expect_true(openMixtureFit(readRDS(path))$run.state$running)
    expect_identical(seeded(), expected)
  }
})

test_that("a checkpoint directory that vanishes gives one warning, and the complete fit", {
  directory <- withr::local_tempdir()
  run <- runOptions(file.path(directory, "fit.rds"), 1, NULL, FALSE)
  unfinished <- retarget(seeded(), 1, longerSchedule, 20)
  unlink(directory, recursive = TRUE)
  messages <- capture_warnings(fit <- runEnsemble(unfinished, run))
  expect_length(messages, 1)
  expect_match(messages, "checkpoint.*not written")
  expect_identical(fit, runEnsemble(unfinished, runOptions(NULL, 1, NULL, FALSE)))
})

test_that("saving resumes once the directory is back", {
  path <- file.path(withr::local_tempdir(), "below", "fit.rds")
  save <- checkpointSaver(path)
  # More often than R has connections, in case a failure leaves one behind.
  expect_warning(for (i in 1:200) save("first", now = TRUE), "not written")
  dir.create(dirname(path))
  expect_silent(save("second", now = TRUE))
  expect_identical(readRDS(path), "second")
  expect_identical(list.files(dirname(path)), "fit.rds")
})

test_that("memory that the system cannot allocate is an error before any work", {
  expect_error(
    withinMemory(2^60, "The matrix", "Use less.", stop("it was tried")),
    "The matrix needs 1 EiB.*Use less",
    class = "vstmix_error"
  )
  expect_identical(withinMemory(1e6, "The matrix", "Use less.", "done"), "done")
  expect_error(withinMemory(1e6, "The matrix", "Use less.", stop("another fault")), "another fault")
})
