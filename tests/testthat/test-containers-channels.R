skip_if_not_installed("limma")
changed <- seq_len(3000) <= 100
x <- withr::with_seed(1, {
  level <- c(rep(8, 100), rnorm(2900, 6, 1.8))
  distort(modelArrays(3000, change = log(4) * changed, level = level)$x)
})
slide <- function(columns) `colnames<-`(x[, columns], paste0("slide", seq_along(columns)))
slides <- methods::new("RGList", list(R = slide(5:8), G = slide(1:4)))

test_that("an RGList gives limma true ratios by default", {
  fit <- fitVST(slides)
  stable <- applyVST(slides, fit)
  ratios <- limma::normalizeWithinArrays(stable, method = "none")$M
  expectNear(tapply(rowMeans(ratios), changed, median), c(0, 2), 0.06)
  expect_equal(invertVST(stable, fit), slides)
  expect_equal(applyVST(slides, fit, "log2")$R, log2(stable$R))
  expect_identical(weightedLog2(slides, fit)$targets$channel, rep(c("R", "G"), each = 4))
})

test_that("spots of weight zero stay out of the fit", {
  set.seed(2)
  weights <- matrix(sample(c(0, 0.5, 1), 12000, TRUE, c(0.15, 0.15, 0.7)), 3000)
  spoil <- function(values, flag) replace(values, weights == 0, flag)
  flagged <- methods::new("RGList", list(R = spoil(slides$R, 5e4), G = spoil(slides$G, 7)))
  flagged$weights <- weights
  absent <- methods::new("RGList", list(R = spoil(slides$R, NA), G = spoil(slides$G, NA)))
  expect_identical(fitVST(flagged)$model, fitVST(absent)$model)

  single <- methods::new("EListRaw", list(E = flagged$R, weights = weights))
  fit <- fitVST(single)
  expect_identical(fit$model, fitVST(absent$R)$model)
  expect_identical(applyVST(single, fit)$weights, weights)
  expect_equal(weightedLog2(single, fit)$weights, weights * weightedLog2(absent$R, fit)$weights)
  expect_identical(applyVST(single, fit)$E[weights > 0], applyVST(absent$R, fit)[weights > 0])
  expect_equal(invertVST(applyVST(single, fit), fit)$E, single$E)
  single$weights <- 1:3
  expect_error(fitVST(single), "weights.*each spot")
})

test_that("every channel of an NChannelSet is a sample", {
  skip_if_not_installed("Biobase")
  channels <- list(R = slide(1:2), G = slide(3:4), B = slide(5:6), Rb = slide(1:2) * 0)
  set <- do.call(methods::new, c("NChannelSet", channels))
  set$day <- c("one", "two")
  joined <- x[, c(1, 2, 5, 6, 3, 4)]
  colnames(joined) <- paste0("slide", 1:2, ".", rep(c("R", "B", "G"), each = 2))
  expect_identical(extractMatrix(set), joined)
  fit <- fitVST(set, "channel")
  stable <- applyVST(set, fit)
  expect_true(methods::validObject(stable))
  expect_equal(extractMatrix(stable), stabilized(joined, gl(3, 2)))
  expect_setequal(Biobase::assayDataElementNames(stable), c("R", "G", "B"))
  expect_equal(extractMatrix(invertVST(stable, fit)), joined)
  expect_identical(extractMatrix(set), joined)
  expect_identical(nlevels(fitVST(set, c("a", "a"))$groups), 3L)
  expect_identical(extractAnnotation(set, 2)$day, rep(c("one", "two"), 3))
  expect_error(fitVST(set, assay.type = "R"), "All channels")

  red <- Biobase::selectChannels(set, c("R", "Rb"))
  expect_identical(extractMatrix(applyVST(red, fitVST(red))), stabilized(slide(1:2)))
})
