# Each kernel is compiled once for each instruction set. Other files test the results against their
# definitions. These tests take the branches of the kernels that depend on the width of a pack, and
# show as skipped for an instruction set that this processor lacks.

# The value of f() on one instruction set, from a fixed seed.
runOnInstructionSet <- function(instruction.set, f) {
  testthat::skip_if_not(
    instruction.set %in% listInstructionSets(), paste("The processor has no", instruction.set)
  )
  withr::with_options(list(vstmix.simd = instruction.set), withr::with_seed(1, f()))
}

expectAsBaseline <- function(instruction.set, f, tolerance) {
  testthat::expect_equal(
    runOnInstructionSet(instruction.set, f), runOnInstructionSet("baseline", f),
    tolerance = tolerance
  )
}

# Every result that follows from a fitted transform.
transformResults <- function(x, ...) {
  fit <- fitVST(x, ...)
  unit <- applyVST(x, fit, "unit")
  lapply(list(applyVST(x, fit), unit, invertVST(unit, fit, "unit")), as.matrix)
}

for (instruction.set in instructionSets) {
  test_that(paste("dissimilarities are right on both sides of a panel's edge:", instruction.set), {
    runOnInstructionSet(instruction.set, function() {
      for (items in c(3, 127, 129)) {
        draws <- noisyDraws(items)
        points <- matrix(rnorm(3 * items), 3)
        actual <- cpp_dissimilarities(readDraws(draws), seq_len(items), points, runtimeSettings())
        expect_equal(actual, c(as.dist(1 - computeCoClustering(draws)) + dist(t(points))^2 / 2))
      }
    })
  })
}

for (instruction.set in setdiff(instructionSets, "baseline")) {
  test_that(paste("fits with bounds, strata and a spline match the baseline:", instruction.set), {
    expectAsBaseline(instruction.set, tolerance = 1e-6, function() {
      simulated <- humpedArrays(1503)
      x <- pmin(pmax(distort(simulated$x), 30), 8000)
      x[sample(length(x), 100)] <- NA
      list(
        transformResults(x, simulated$groups, strata = rep(1:3, 501), trend = "spline"),
        transformResults(x, simulated$groups, method = "variance", outlier.rate = "auto")
      )
    })
  })

  test_that(paste("counts fit as on the baseline:", instruction.set), {
    expectAsBaseline(instruction.set, tolerance = 1e-6, function() {
      counts <- modelCounts(1001)
      list(
        transformResults(counts$x, counts$groups, trend = "spline"),
        transformResults(counts$x, method = "likelihood")
      )
    })
  })

  test_that(paste("new samples meet a reference as on the baseline:", instruction.set), {
    expectAsBaseline(instruction.set, tolerance = 1e-6, function() {
      lapply(list(distort(modelArrays(1001)$x), modelCounts(1001)$x), function(x) {
        transformResults(x[, 7:8], reference = fitVST(x[, 1:6]))
      })
    })
  })

  # The dimensions lie on both sides of the widest pack, and of the rows that are unrolled.
  test_that(paste("chains and predictions with NA values match the baseline:", instruction.set), {
    for (kind in mixtureKinds[c("student", "student.diagonal", "student.shared", "rasmussen")]) {
      expectAsBaseline(instruction.set, tolerance = 1e-4, function() {
        lapply(c(7, 9, 19), function(d) {
          x <- simulateMixture(53, 3, d, centre.sd = 1)$x
          x[sample(length(x), 10)] <- NA
          fit <- do.call(fitShort, c(list(x, n.pcs = NULL, sweeps = 6, draws = 3), kind))
          list(clusterDraws(fit), predict(fit, x[1:17, ]))
        })
      })
    }
  })
}
