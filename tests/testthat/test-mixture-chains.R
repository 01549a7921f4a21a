set.seed(1)
overlapping <- simulateMixture(60, 3, 3, centre.sd = 2)$x
wide <- lowRank(40, 20, rank = 12)
# Missing values and rounding add measurement errors to what a chain must save.
imperfect <- replace(round(overlapping), 1:9, NA)
seeded <- function(x, ...) withr::with_seed(2, fitShort(x, ...))
# One posterior, whose chains are made longer and not more numerous.
runPosterior <- function(...) seeded(overlapping, chains = 4, subsample.size = Inf, ...)
fitViews <- function() seeded(wide, n.pcs = c(5, 7, 10), standardize = c(FALSE, TRUE))

# Raises an interrupt after so many steps of chains.
interruptAfter <- function(steps, ...) {
  interruptWhen(function(chain) (steps <<- steps - 1) == -1, ..., frame = parent.frame())
}

test_that("an extended fit is one uninterrupted run, also after saving", {
  path <- withr::local_tempfile()
  for (kind in mixtureKinds) {
    for (x in list(replace(wide, 1:9, NA), imperfect)) {
      run <- function(...) do.call(seeded, c(list(x, burn.in = 11, ...), kind))
      saveRDS(run(sweeps = 41, draws = 10), path)
      expect_identical(extendChains(readRDS(path), sweeps = 60), run(sweeps = 101, draws = 30))
    }
  }
})

test_that("automatic runs stop when p is precise, and keep the draws of one long run", {
  fit <- runPosterior(sweeps = NULL, draws = NULL)
  expect_true(summary(fit)$converged)
  expect_lte(summary(fit)$error, 0.025)
  longer <- extendChains(fit)
  sweeps <- summary(longer)$views$sweeps
  expect_gte(sweeps, 2 * summary(fit)$views$sweeps)
  burn.in <- sweeps - 250 * diff(mixtureTraces(longer)$sweep[1:2])
  uninterrupted <- runPosterior(sweeps = sweeps, burn.in = burn.in, draws = 250)
  expect_identical(clusterDraws(longer), clusterDraws(uninterrupted))
})

test_that("views of unequal length keep equal weight when extended", {
  fit <- runEnsemble(retarget(fitViews(), 2, doubledSchedule), runOptions(NULL, 1, NULL, FALSE))
  traces <- mixtureTraces(extendChains(fit, sweeps = 60))
  expect_identical(as.vector(table(traces$view)), rep(2L * 60L, 6))
})

test_that("a finer precision takes more draws and sweeps, at first or later", {
  run <- function(...) runPosterior(sweeps = NULL, draws = NULL, ...)
  rough <- run(precision = 0.05)
  for (fine in list(run(precision = 0.01), extendChains(rough, precision = 0.01))) {
    expect_lte(summary(fine)$error, 0.01)
    expect_gt(nrow(clusterDraws(fine)), nrow(clusterDraws(rough)))
  }
})

test_that("sweeps go to the view whose chains disagree", {
  fit <- fitViews()
  fit$run.state$sweep.limit <- 1e6
  error <- list(contribution = c(0.05, 0.7, 0.05, 0.1, 0.05, 0.05))
  expect_identical(worthwhileViews(fit, error), 2L)
  fit$run.state$sweep.limit <- sum(viewSweeps(fit))
  expect_length(worthwhileViews(fit, error), 0)
})

test_that("a chain that is truly stuck is caught, though most items are settled", {
  set.seed(5)
  data <- simulateMixture(200, 20, 3, centre.sd = 60)
  fit <- seeded(data$x, n.pcs = 3, chains = 4, sweeps = 320, burn.in = 70, draws = 250)
  expect_true(summary(fit)$converged)
  # One chain joins two classes, and the moves that would part them are switched off.
  fit$chains[[1]]$state$labels <- pmax(data$class - 1L, 1L)
  original <- mixtureProblem
  withr::defer(utils::assignInNamespace("mixtureProblem", original, "vstmix"))
  utils::assignInNamespace(ns = "vstmix", "mixtureProblem", function(...) {
    modifyList(original(...), list(moves = list(proposals = 0, scan = FALSE)))
  })
  for (doubling in 1:3) fit <- retarget(fit, 1, doubledSchedule)
  fit$run.state[c("running", "sweep.limit", "precision")] <- list(TRUE, 50000, 0.04)
  expect_warning(fit <- extendChains(fit), "disagree about some items.*extendChains")
  expect_lt(summary(fit)$error, 0.04)
  expect_false(summary(fit)$converged)
  expect_output(print(summary(fit)), "not converged.*disagree.*not the true number")
})

test_that("the Monte Carlo error predicts the standard deviation between seeds", {
  set.seed(3)
  fits <- replicate(12, fitShort(overlapping, chains = 4, sweeps = 500), simplify = FALSE)
  p <- 1 - vapply(fits, as.dist, numeric(60 * 59 / 2))
  seed.sd <- sqrt(mean(apply(p[rowMeans(p) > 0.1, ], 1, var)))
  mean.error <- mean(vapply(fits, function(fit) summary(fit)$error, 0))
  expect_equal(mean.error / seed.sd, 1, tolerance = 0.3)
})

test_that("posterior reads the traces by view and chain", {
  fit <- fitViews()
  draws <- posterior::as_draws(fit)
  traces <- mixtureTraces(fit)
  expect_identical(dim(draws), c(50L, 2L, 24L))
  expected <- traces$alpha[as.integer(traces$view) == 3 & traces$chain == 2]
  expect_equal(as.vector(draws[, 2, "alpha[3]"]), expected)
  expect_identical(posterior::variables(posterior::as_draws(seeded(overlapping))), traceNames)
})

test_that("an interrupt keeps the work so far, and the run can be finished", {
  run <- function() seeded(overlapping, sweeps = 20000, burn.in = 0)
  uninterrupted <- run()
  interruptAfter(2)
  expect_warning(cut <- run(), "Interrupted")
  expect_output(print(cut), "cut short")
  kept <- nrow(clusterDraws(cut)) / 2
  expect_true(kept > 0 && kept < 50)
  expect_identical(clusterDraws(cut)[seq_len(kept), ], clusterDraws(uninterrupted)[seq_len(kept), ])
  expect_identical(extendChains(cut), uninterrupted)
})

test_that("outside an interactive session an interrupt ends the call", {
  interruptAfter(0, interactive = FALSE)
  expect_identical(tryCatch(seeded(overlapping), interrupt = function(e) "ended"), "ended")
})

# A fit in another process, once its checkpoint shows that it is under way.
startedRun <- function(path, sweeps) {
  process <- callr::r_bg(args = list(overlapping, path, sweeps), function(x, path, sweeps) {
    run <- function(...) {
      set.seed(2)
      vstmix::fitDPMixture(x, chains = 2, draws = 50, ...)
    }
    ended <- tryCatch(run(sweeps = sweeps, checkpoint = path), interrupt = function(e) TRUE)
    list(ended = ended, next.fit = run(sweeps = 200))
  })
  while (process$is_alive() && (!file.exists(path) || readRDS(path)$chains[[1]]$reached == 0)) {
    Sys.sleep(0.02)
  }
  process
}

test_that("a killed run resumes from its checkpoint", {
  skip_on_cran()
  skip_if_not_installed("callr")
  path <- withr::local_tempfile()
  startedRun(path, 1e5)$kill()
  expect_identical(extendChains(readRDS(path))$chains, seeded(overlapping, sweeps = 1e5)$chains)
  expect_error(seeded(overlapping, checkpoint = path), "exists already")
  expect_error(seeded(overlapping, checkpoint = file.path(path, "below")), "writable")
})

test_that("a real Ctrl-C ends a long run, and the next fit is valid", {
  skip_on_cran()
  skip_if_not_installed("callr")
  skip_on_os("windows")
  process <- startedRun(withr::local_tempfile(), 2e9)
  withr::defer(process$kill())
  process$interrupt()
  process$wait(60000)
  expect_identical(process$get_result(), list(ended = TRUE, next.fit = seeded(overlapping)))
})

test_that("fits work in forked processes", {
  skip_on_os("windows")
  expected <- seeded(overlapping)
  forked <- parallel::mclapply(1:2, function(i) seeded(overlapping), mc.cores = 2)
  expect_identical(forked, list(expected, expected))
})

test_that("combined fits hold every chain, and must be of one posterior", {
  set.seed(4)
  a <- fitShort(wide)
  b <- fitShort(wide, sweeps = 300)
  both <- combineChains(a, b)
  expect_equal(coClustering(both), (coClustering(a) + coClustering(b)) / 2)
  expect_identical(combineChains(list(a, b)), both)
  expect_identical(posterior::nchains(posterior::as_draws(extendChains(both, sweeps = 8))), 4L)
  expect_error(combineChains(a, a), "duplicates")
  expect_error(combineChains(a, fitShort(wide + 1)), "Fit 2.*data")
  expect_error(combineChains(a, fitShort(wide, covariance = "shared")), "model")
  expect_error(combineChains(a, fitShort(wide, n.pcs = 5)), "components")
  expect_error(combineChains(a, fitShort(wide, draws = 60)), "draws")
  expect_error(combineChains(a, 1), "fitDPMixture")
})

test_that("edited fits give an R error", {
  fit <- seeded(overlapping, model = "rasmussen")
  edits <- alist(
    fit$format.version <- 4L, fit$names <- fit$names[-1], fit$plan$views <- list(),
    fit$plan$embeddings[[1]]$rotation <- NULL, fit$plan$embeddings[[1]]$center <- 1,
    fit$plan$embeddings[[1]]$rotation <- diag(2), fit$annotation <- data.frame(a = 1:3),
    fit$data <- fit$data[, 1:2], fit$data[1] <- "a", fit$plan$points[[1]]$index[2] <- -5L,
    fit$chains <- NULL, fit$chains[[1]]$subsample <- 60:1, fit$plan$views[[1]]$weight <- 3L,
    fit$plan$separation <- list(sets = 1), fit$settings$model <- "other",
    fit$run.state$running <- NA,
    fit$plan$embeddings[[1]]$scores[1] <- NaN, fit$plan$views[[1]]$dims <- 9L,
    fit$plan$points[[1]]$index[2] <- 1000000L, fit$plan$points[[1]]$index[2] <- NA,
    fit$plan$views[[1]]$prior$covariance[] <- 0, fit$plan$points[[1]]$values[1] <- NA,
    fit$plan$views[[1]]$errors$terms <- cbind(99, 1, 0, 0, 1, 1, 1),
    fit$chains[[1]]$state$errors <- 1,
    fit$chains[[1]]$state$levels <- as.raw(1), fit$run.state$precision <- NULL,
    fit$plan$views[[1]]$prior$mean <- 1,
    fit$plan$views[[1]]$prior$min.variance <- -1, fit$chains[[1]]$view <- 2L,
    fit$chains[[1]]$labels <- fit$chains[[1]]$labels[-1, ], fit$chains[[1]]$reached <- 1e18,
    fit$chains[[1]]$target$thin <- 0, fit$chains[[1]]$state$labels[1] <- NA,
    fit$chains[[1]]$state$labels[1] <- 59L, fit$chains[[1]]$state$labels <- 1L,
    fit$chains[[1]]$state$random[] <- as.raw(0), fit$chains[[1]]$state$parameters <- 1,
    fit$chains[[1]]$state$parameters[1] <- -1, fit$chains[[1]]$state$parameters[] <- NaN,
    fit$chains[[1]]$state$parameters[-(1:2)] <- 0
  )
  for (edit in edits) {
    expect_error(local({
      eval(edit)
      extendChains(fit, sweeps = 50)
    }), class = "vstmix_error", label = deparse(edit))
  }
})

test_that("fits saved in format 1 load completely and can be extended", {
  for (saved in readRDS(test_path("fixtures", "mixture-fits.rds"))) {
    fit <- saved$fit
    expect_identical(clusterDraws(fit), saved$draws)
    # Clusters of equal size may be numbered either way.
    expect_equal(
      unname(apply(predict(fit, fit$data[1:3, ] + 0.5, "vi"), 1, sort)),
      unname(apply(saved$memberships, 1, sort)),
      # A new cluster's weight is estimated by simulation in Rasmussen's model.
      tolerance = if (fit$model == "rasmussen") 0.02 else 1e-4
    )
    longer <- extendChains(fit, sweeps = 600)
    expect_identical(clusterDraws(longer)[1:5, ], saved$draws[1:5, ])
    expect_s3_class(summary(longer), "summary.DPMixtureFit")
    expect_s3_class(as.hclust(longer), "hclust")
    expect_type(clusterSummary(fit)$clusters$distinct, "logical")
    expect_equal(sum(predict(fit, replace(fit$data[1, ], 2, NA))), 1)
    expect_output(print(fit), "18 rows, on 12 features")
    expect_identical(nrow(as.data.frame(fit)), 18L)
    expectDrawable(plot(fit, "components"))
  }
})
