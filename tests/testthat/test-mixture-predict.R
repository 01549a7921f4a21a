set.seed(1)
two <- simulateMixture(25, 2, 2, centre.sd = 3)$x
new <- rbind(a = c(0, 0), b = two[1, ], c = c(6, -6))
hyper <- list(alpha = 1.5, mean = c(0, 0), kappa = 0.2, df = 5, scale = diag(4, 2))

# `weigh` gives a draw's weight for each of its clusters and then for a new one.
definedMemberships <- function(fit, points, weigh) {
  labels <- clusterLabels(fit)
  expected <- t(apply(points, 1, function(point) {
    rowMeans(sapply(fittedDraws(fit), function(draw) {
      weights <- prop.table(weigh(draw, point))
      c(head(weights, -1) %*% prop.table(table(draw$labels, labels), 1), tail(weights, 1))
    }))
  }))
  `colnames<-`(expected, c(levels(labels), "new"))
}

fitFixed <- function(model, covariance, draws = 2, ...) {
  prior <- do.call(mixturePrior, modifyList(hyper, list(...)))
  fitShort(two, n.pcs = NULL, model = model, covariance = covariance, prior = prior, draws = draws)
}

# The density of the items with one more in each cluster in turn, summed over its weight.
conjugateWeights <- function(draw, point, covariance, levels = 1, probabilities = 1) {
  z <- draw$labels
  vapply(seq_len(max(z) + 1), function(k) {
    sum(probabilities * vapply(levels, function(weight) {
      exp(logJoint(rbind(two, point), c(z, k), hyper, covariance, c(draw$weights, weight)))
    }, 0))
  }, 0)
}

logGaussian <- function(x, mean, covariance) {
  -(mahalanobis(x, mean, covariance) + c(determinant(2 * pi * covariance)$modulus)) / 2
}

lowerTriangle <- function(values) matrix(c(values[1], values[2], 0, values[3]), 2)

test_that("memberships match their definition, for each covariance with and without tails", {
  set.seed(1)
  levels <- 2^(-6:2)
  for (model in c("student", "conjugate")) {
    level.prior <- if (model == "student") prop.table((levels * exp(-levels))^1.5) else levels == 1
    for (covariance in mixtureCovariances) {
      fit <- fitFixed(model, covariance, tail.df = if (model == "student") 3)
      expected <- definedMemberships(fit, new, function(draw, point) {
        if (covariance != "shared") {
          used <- level.prior > 0
          return(conjugateWeights(draw, point, covariance, levels[used], level.prior[used]))
        }
        # A shared precision is part of the draw.
        shared.covariance <- solve(crossprod(lowerTriangle(draw$parameters)))
        total <- hyper$kappa + c(rowsum(draw$weights, draw$labels), 0)
        centres <- rbind(rowsum(two * draw$weights, draw$labels), 0) / total
        c(tabulate(draw$labels), hyper$alpha) * vapply(seq_along(total), function(k) {
          sum(level.prior * vapply(1 / levels + 1 / total[k], function(variance) {
            exp(logGaussian(point, centres[k, ], variance * shared.covariance))
          }, 0))
        }, 0)
      })
      for (actual in runOnEachInstructionSet(function() predict(fit, new))) {
        expect_equal(actual, expected, tolerance = 1e-5)
      }
    }
  }
})

test_that("memberships match their definition in Rasmussen's model", {
  set.seed(2)
  fit <- fitFixed("rasmussen", "full", draws = 20, kappa = NULL)
  density <- function(residuals) {
    exp(logMatrixStudent(residuals, diag(nrow(residuals)), hyper$df, hyper$scale))
  }
  expected <- definedMemberships(fit, new, function(draw, point) {
    means <- matrix(draw$parameters[-(1:3)], 2)
    joining <- vapply(seq_len(ncol(means)), function(k) {
      deviations <- sweep(two[draw$labels == k, , drop = FALSE], 2, means[, k])
      nrow(deviations) * density(rbind(deviations, point - means[, k])) / density(deviations)
    }, 0)
    # A new cluster's mean is drawn from its prior, and gives a bivariate Student density.
    offsets <- point - solve(lowerTriangle(draw$parameters), matrix(rnorm(40000), 2))
    c(joining, hyper$alpha * density(t(c(0, 0))) * mean((1 + colSums(offsets^2) / 4)^-3))
  })
  expect_lt(max(abs(predict(fit, new) - expected)), 0.02)
})

test_that("a missing value is summed over", {
  set.seed(3)
  fit <- fitFixed("conjugate", "full", draws = 100)
  incomplete <- cbind(NA, quantile(two[, 2], c(0.25, 0.75), names = FALSE))
  few <- `[[<-`(fit, "chains", lapply(fit$chains, takeDraws, seq(10, 100, 10)))
  labels <- clusterLabels(fit)
  expected <- t(apply(incomplete, 1, function(point) {
    rowMeans(sapply(fittedDraws(few), function(draw) {
      weights <- rowSums(sapply(seq(-12, 12), function(first) {
        conjugateWeights(draw, c(first, point[2]), "full")
      }))
      weights <- prop.table(weights)
      c(head(weights, -1) %*% prop.table(table(draw$labels, labels), 1), tail(weights, 1))
    }))
  }))
  expect_lt(max(abs(predict(fit, incomplete) - expected)), 0.1)
})

test_that("an out-of-distribution item is new, even if its scores match the fitted items'", {
  set.seed(4)
  class <- rep(1:3, 30)
  x <- simulateExpression(class, 1000, 0.4)
  fit <- fitShort(x[, 1:60], by = "columns")
  members <- x[, 61:90]
  expect_lt(mean(predict(fit, members)[, "new"]), 0.05)
  axes <- fit$plan$embeddings[[1]]$rotation[, 1:2]
  # One differs a little in every gene, and the other much in five.
  for (difference in list(rnorm(1000), rep(c(8, 0), c(5, 995)))) {
    out.of.distribution <- members + drop(difference - axes %*% crossprod(axes, difference))
    expect_gt(min(predict(fit, out.of.distribution)[, "new"]), 0.9)
  }
})

test_that("held-out items join their class in every model, and outliers open a cluster", {
  set.seed(2)
  data <- simulateMixture(126, 3, 4, centre.sd = 8)
  held <- 121:126
  for (kind in mixtureKinds) {
    fit <- do.call(fitShort, c(list(data$x[-held, ]), kind))
    between <- colMeans(data$x) + c(9, -9, 9, -9)
    actual <- predict(fit, rbind(data$x[held, ], between))
    expected <- c(as.character(clusterLabels(fit)[data$class[held]]), "new")
    expect_identical(colnames(actual)[max.col(actual)], expected)
    expect_equal(unname(rowSums(actual)), rep(1, 7))
    expect_equal(unname(predict(fit, rbind(rep(1e4, 4), 1e20))[, "new"]), c(1, 1), tolerance = 1e-3)
  }
})

test_that("predictions average over views, and take missing values", {
  set.seed(3)
  data <- simulateMixture(63, 3, 40, centre.sd = 2)
  fit <- fitShort(t(data$x[1:60, ]), by = "columns")
  new <- t(data$x[61:63, ])
  new[1:5, 1] <- NA
  actual <- predict(fit, new)
  expect_identical(colnames(actual)[max.col(actual)], as.character(clusterLabels(fit)[1:3]))
  expect_error(predict(fit, new[-1, ]), "39.*40")
})
