groups <- gl(2, 6)
controls <- 301:306
# Most genes triple, so only the controls show each sample's loading.
simulation <- withr::with_seed(1, {
  loading <- rlnorm(12, 0, 0.4)
  changed <- c(runif(300) < 0.7, logical(6))
  level <- c(rnorm(300, 5, 1.8), rnorm(6, 8, 0.5))
  mean <- distort(exp(level + log(3) * outer(changed, groups == 2)), loading, 0)
  dimnames(mean) <- list(paste0("gene", 1:306), paste0("sample", 1:12))
  list(
    loading = loading, changed = changed, level = level,
    counts = replace(mean, TRUE, rnbinom(length(mean), 100, mu = mean)),
    intensities = mean * rlnorm(length(mean), 0, 0.1) + rnorm(length(mean), 200, 10)
  )
})
computeGainErrors <- function(fit) {
  errors <- log(c(fit$model$gain) * simulation$loading)
  errors - mean(errors)
}

test_that("a few controls give the gains, and all rows give the variances", {
  for (x in simulation[c("counts", "intensities")]) {
    expect_gt(sd(computeGainErrors(fitVST(x, groups))), 0.4)
    fit <- fitVST(x, groups, subset = controls)
    expectNear(computeGainErrors(fit), 0, 0.13)
    expect_identical(coef(fit), coef(fitVST(x, groups)))
    expect_output(print(fit), "on 6 control rows")
    change <- groupDifference(applyVST(x, fit), groups)
    expectNear(median(change[simulation$changed & simulation$level > 7.5]), log2(3), 0.15)
    # The backgrounds stay aligned.
    expectNear(median(change[!simulation$changed & simulation$level < 3]), 0, 0.15)
  }
})

test_that("one control gives its own ratios, and an unstable one has little influence", {
  x <- simulation$counts
  single <- applyVST(x, fitVST(x, groups, subset = 301), "linear")[301, ]
  expectNear(single / mean(single), 1, 0.002)
  x[302, ] <- x[302, ] * c(1, 6)[groups]
  expectNear(computeGainErrors(fitVST(x, groups, subset = controls)), 0, 0.16)
  x[controls, 3] <- NA
  expect_error(fitVST(x, groups, subset = controls), "sample3.*`subset`")
})

test_that("new samples are calibrated on the controls of their reference", {
  x <- simulation$counts
  reference <- fitVST(x[, 1:6], subset = controls)
  later <- fitVST(x[306:1, 7:12], reference = reference)
  gains <- c(reference$model$gain, later$model$gain)
  expectNear(computeGainErrors(list(model = list(gain = gains))), 0, 0.15)
  expect_error(fitVST(x[1:300, 7:12], reference = reference), "control rows")
})
