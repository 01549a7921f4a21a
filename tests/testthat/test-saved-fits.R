saved <- readRDS(test_path("fixtures", "fits-0.2.0.rds"))

test_that("a mixture saved by version 0.2.0 gives what it gave, and can be extended", {
  for (old in saved$mixtures) {
    expect_identical(clusterDraws(old$fit), old$draws)
    expect_equal(clusterMarkers(old$fit, old$labels), old$markers)
    found <- do.call(predict, c(list(old$fit, labels = old$labels), old$arguments))
    # The missing values of these items are simulated.
    expect_equal(found, old$memberships, tolerance = 1e-3)
    longer <- extendChains(old$fit, sweeps = 40)
    expect_identical(clusterDraws(longer)[1:20, ], old$draws[1:20, ])
  }
})

test_that("a transform saved by version 0.2.0 gives the values that it gave", {
  for (old in saved$transforms) {
    expect_equal(applyVST(old$x, old$fit), old$log2)
    expect_equal(applyVST(old$x, old$fit, "unit"), old$unit)
  }
})
