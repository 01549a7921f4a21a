example <- withr::with_seed(1, modelArrays(4000))
x <- example$x
groups <- example$groups
brighter <- rep(c(1, 1.6), each = 4)

test_that("a censored value stands at its expectation under the censored likelihood", {
  cut <- pmin(pmax(distort(x, brighter, 0), 60), 4000)
  fit <- fitVST(cut, groups, trend = "quadratic")
  stable <- applyVST(cut, fit, "unit")
  bare <- paperG(distort(cut, c(fit$model$gain), c(fit$model$offset)), coef(fit))
  side <- (cut == 4000) - (cut == 60)
  expect_equal(stable[side == 0], bare[side == 0])
  partly <- which(rowSums(side != 0) %in% 1:7)
  for (row in c(head(partly[rowSums(side)[partly] < 0], 15), head(which(rowSums(side) %in% 1:7)))) {
    y <- bare[row, ]
    s <- side[row, ]
    logLikelihood <- function(m) sum(log(ifelse(s == 0, dnorm(y, m), pnorm(s * (m - y)))))
    m <- optimize(logLikelihood, mean(y) + c(-4, 4), maximum = TRUE, tol = 1e-8)$maximum
    expected <- vapply(which(s != 0), function(j) {
      ends <- sort(y[j] + c(0, 15 * s[j]))
      integrate(function(z) z * dnorm(z, m), ends[1], ends[2], abs.tol = 0)$value /
        pnorm(s[j] * (m - y[j]))
    }, 0)
    expectNear(stable[row, s != 0], expected, 1e-3)
  }
  censored <- stable[rowSums(side) == -8, ]
  expect_lt(diff(range(censored)), 1e-9)
  expect_lt(censored[1], min(bare))
  expect_equal(invertVST(stable, fit, "unit"), cut)
})

test_that("floors and saturation do not bend the fit", {
  cases <- list(
    pmax(x, 0), pmax(x, 50), distort(pmax(x, 20), rep(c(0.8, 1.25), 4), 0), pmin(x, 3000),
    pmin(pmax(x, 20), 2000)
  )
  for (cut in cases) {
    fit <- fitVST(cut, groups)
    expectNear(coef(fit), coef(fitVST(x, groups)), c(15, 0.008, 3))
  }
  expect_output(print(fit), "on a floor or saturated")
})

test_that("floors and saturation make no discoveries, and hide no true change", {
  skip_if_not_installed("limma")
  set.seed(2)
  changed <- seq_len(5000) <= 100
  level <- c(rep(6, 100), rnorm(4900, 5, 1.8))
  raw <- distort(modelArrays(5000, change = log(4) * changed, level = level)$x, brighter, 0)
  discoveries <- function(p) sum(p.adjust(p, "BH") < 0.05)
  for (cut in list(pmax(raw, 100), pmin(raw, 3000), pmin(pmax(raw, 50), 5000))) {
    for (fit in list(fitVST(cut, groups), fitVST(cut))) {
      for (values in list(applyVST(cut, fit), weightedLog2(cut, fit))) {
        p <- limmaTest(values, groups)$p
        expect_lt(discoveries(p[!changed]), 5)
        expect_gt(sum(p[changed] < 1e-3), 95)
      }
    }
  }
  # The test can fail: calibrating the floor as if it were measured does.
  naive <- log2(distort(pmax(raw, 100), 1 / brighter, 0))
  expect_gt(discoveries(limmaTest(naive, groups)$p[!changed]), 500)
})

test_that("each stratum has its own floor, even outside the subset that is fitted", {
  plex <- rep(1:2, 2000)
  cut <- pmax(distort(x, brighter, 0), c(40, 90)[plex])
  fit <- fitVST(cut, groups, strata = plex, subset = example$level > 6)
  expect_equal(fit$model$floor, matrix(rep(c(40, 90), each = 8), 8))
  floored <- rowSums(cut == c(40, 90)[plex]) == 8
  expect_lt(max(rowVariances(applyVST(cut, fit)[floored, ])), 1e-18)
})

test_that("the unit scale is flat down to a floor", {
  set.seed(3)
  d <- humpedArrays(8000)
  expect_lt(unevenness(stabilized(pmax(d$x, 0), d$groups, scale = "unit"), d$groups), 1.25)
})

test_that("gains are found in very noisy data that lie mostly on a floor", {
  set.seed(4)
  gain <- exp(rnorm(40, sd = 0.5))
  noisy <- exp(rnorm(1500, 3, 2) + matrix(rnorm(60000, sd = 1.5), 1500))
  fit <- expect_no_warning(fitVST(pmax(distort(noisy, gain, 0), 30)))
  expect_lt(sd(log(fit$model$gain * gain)), 0.2)
})
