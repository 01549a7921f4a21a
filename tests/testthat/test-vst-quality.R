example <- withr::with_seed(1, modelArrays(3000))
x <- withr::with_seed(2, distort(example$x + 200))
groups <- example$groups
spoiled <- withr::with_seed(3, list(
  empty = rep(0, 3000), empty = rep(NA, 3000), unrelated = abs(rnorm(3000, 0, 30)),
  unrelated = sample(x[, 1]), unrelated = c(x[-1, 1], 0), logged = log2(x[, 1]),
  logged = log10(x[, 1])
))

test_that("a bad sample is named, and changes nothing for the others", {
  for (raw in list(x, pmax(x, 200))) {
    for (given in list(NULL, c(as.character(groups), "a"))) {
      clean <- fitVST(raw, given[-9])
      for (k in seq_along(spoiled)) {
        wider <- cbind(raw, `{bad}` = spoiled[[k]])
        expect_warning(fit <- fitVST(wider, given), "\"\\{bad\\}\"", class = "vstmix_warning")
        expect_identical(fit$quality$fault, c(rep("none", 8), names(spoiled)[k]))
        stable <- applyVST(wider, fit, "unit")
        expect_identical(stable[, 1:8], applyVST(raw, clean, "unit"))
        expect_identical(is.finite(stable), !is.na(wider))
      }
    }
  }
})

test_that("several samples may be bad, and a replicate may be partly scrambled", {
  set.seed(4)
  x[, 2] <- log2(x[, 2])
  x[, 7] <- rnorm(3000)
  some <- sample(3000, 1000)
  x[some, 5] <- x[sample(some), 5]
  expect_warning(fit <- fitVST(x, groups), "3 samples.*array2.*logged.*array5.*array7")
  expect_identical(coef(fit), coef(fitVST(x[, -c(2, 5, 7)], groups[-c(2, 5, 7)])))
  half <- c(x[1:1500, 1], sample(x[-(1:1500), 1]))
  expect_warning(fitVST(cbind(x[, c(1, 3, 4, 6)], half)), "half")
  expect_error(fitVST(cbind(x[, 1], dead = 0)), "too few valid samples.*dead")
})

test_that("valid samples raise no alarm, however they differ", {
  set.seed(5)
  tissue <- function(count, sd) {
    modelArrays(3000, rep(1, count), level = 5 + (example$level - 5) * 0.6 + rnorm(3000, 0, sd))$x
  }
  noisier <- modelArrays(3000, rep(1, 3), level = example$level, sigma.z = 0.9)$x
  expect_no_warning(fitVST(unname(cbind(x, tissue(2, 2)))))
  expect_no_warning(fitVST(unname(cbind(x, tissue(1, 0.8))), c(groups, factor("c"))))
  expect_no_warning(fitVST(unname(cbind(x, noisier)), c(groups, gl(1, 3))))
  expect_no_warning(fitVST(cbind(x[, -1], small = x[, 1] / 1e5), groups))
  skip_if_not_installed("Biobase")
  utils::data("sample.ExpressionSet", package = "Biobase", envir = environment())
  expect_no_warning(fitVST(sample.ExpressionSet, "type"))
})

test_that("solvent blanks and leaking channels are named, and change nothing for the others", {
  set.seed(6)
  runs <- proteinRuns(paste0("run", 1:12), 600)
  simulateBlank <- function(fraction, solvent = 0) {
    jittered(runs[, 1]) * (runif(600) < fraction) + jittered(solvent) + abs(rnorm(600, 0, 2e4))
  }
  solvent <- rlnorm(600, 11, 1)
  additions <- list(
    replicate(3, simulateBlank(0.25)), replicate(2, simulateBlank(0.45)),
    replicate(3, simulateBlank(0.05, solvent)), 0.04 * runs[, 11:12] + abs(rnorm(1200, 0, 2e4))
  )
  expected <- stabilized(runs, gl(2, 6), scale = "unit")
  for (blanks in additions) {
    colnames(blanks) <- paste0("extra", seq_len(ncol(blanks)))
    wider <- cbind(runs, blanks)
    expect_warning(fit <- fitVST(wider, rep(1:3, c(6, 6, ncol(blanks)))), "extra1.*extra2")
    expect_identical(applyVST(wider, fit, "unit")[, 1:12], expected)
    expect_warning(fit <- fitVST(wider), "extra1.*extra2")
    expect_identical(coef(fit), coef(fitVST(runs)))
  }
  expect_identical(fit$quality$fault, rep(c("none", "blank"), c(12, 2)))
})

test_that("a dim tissue and a shallow library are not blanks", {
  set.seed(7)
  runs <- proteinRuns(paste0("run", 1:8), 600)
  tissue <- runs[, 1:3] * exp(rnorm(600, sd = 1.2) + rnorm(1800, sd = 0.1)) / 10
  expect_no_warning(fitVST(unname(cbind(runs, tissue)), rep(1:2, c(8, 3))))
  expect_no_warning(fitVST(modelCounts(depth = c(0.02, rep(1, 7)))$x))
})

test_that("agreement is Spearman's correlation with the mean rank of the others", {
  ranks <- apply(x[1:400, ], 2, rank)
  expected <- vapply(1:8, function(j) cor(ranks[, j], rowMeans(ranks[, -j])), 0)
  expect_equal(summary(fitVST(x[1:400, ]))$arrays$agreement, expected)
})

test_that("new samples are assessed against their reference", {
  reference <- fitVST(x[, 1:6])
  later <- cbind(x[, 7, drop = FALSE], mixed = spoiled[[4]])
  expect_warning(fit <- fitVST(later, reference = reference), "mixed")
  alone <- stabilized(x[, 7, drop = FALSE], reference = reference)
  expect_identical(applyVST(later, fit)[, 1], alone[, 1])
  expect_error(fitVST(later[, 2, drop = FALSE], reference = reference), "mixed")
})

test_that("every view of a fit knows of its failed sample", {
  wider <- cbind(noise = spoiled[[3]], x)
  fit <- suppressWarnings(fitVST(wider, c("a", as.character(groups))))
  clean <- fitVST(x, groups)
  expect_output(print(fit), "Failed: +noise")
  table <- summary(fit)$arrays
  expect_identical(table$fault[1], "unrelated")
  expectNear(table$agreement, c(0, rep(0.97, 8)), 0.15)
  expect_identical(table$outlying, c(0L, summary(clean)$arrays$outlying))
  expect_identical(trimmedCells(fit), trimmedCells(clean))
  intervals <- function(fit) withr::with_seed(1, confint(fit, draws = 20))
  expect_identical(intervals(fit), intervals(clean))
  expect_match(expectDrawable(plot(fit))$labels$caption, "noise")
  figure <- expectDrawable(plot(fit, "arrays"))
  expect_identical(axisText(figure, "x"), colnames(wider))
  states <- figure$data$state
  expect_identical(as.character(states), c("Unrelated", rep("Fitted", 8)))
  skip_if_not_installed("limma")
  weights <- weightedLog2(wider, fit)$weights
  expect_identical(weights, cbind(noise = 0, weightedLog2(x, clean)$weights))
})

test_that("the dim controls of a pull-down are not blanks, but a group of empty channels is", {
  set.seed(12)
  groups <- rep(c("control", "bait"), c(3, 9))
  signal <- exp(rnorm(1500, 14, 2) + outer(1:1500 <= 15, groups == "bait") * 3)
  baits <- signal[, 4:12] * exp(rnorm(13500, sd = 0.25))
  controls <- 0.1 * signal[, 1:3] * exp(rnorm(4500, sd = 0.5))
  fit <- expect_silent(fitVST(cbind(controls, baits), groups))
  expect_identical(fit$quality$fault, rep("none", 12))
  for (noise in c(3e3, 1e5)) {
    leaking <- 0.03 * baits[, 1:3] + rlnorm(4500, log(noise), 0.7)
    expect_warning(fit <- fitVST(cbind(leaking, baits), groups), "blank")
    expect_identical(fit$quality$fault, rep(c("blank", "none"), c(3, 9)))
  }
})
