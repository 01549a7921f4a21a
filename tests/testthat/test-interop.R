# Results go straight into the packages that analysts use next.
items <- withr::with_seed(1, {
  class <- rep(c("a", "b", "c"), 15)
  x <- matrix(rnorm(12, sd = 8), 3)[factor(class), ] + rnorm(180)
  `dimnames<-`(x, list(paste0("item", 1:45), paste0("feature", 1:4)))
})
class <- setNames(factor(class), rownames(items))
fit <- withr::with_seed(1, suppressWarnings(fitDPMixture(items, chains = 2, sweeps = 300)))
tree <- as.hclust(fit)

test_that("limma finds the planted changes in an EListRaw and an RGList", {
  skip_if_not_installed("limma")
  withr::local_seed(1)
  arm <- rep(0:1, 4)
  level <- c(rep(8, 20), rnorm(980, 5, 1.5))
  signal <- level + outer(rep(c(log(4), 0), c(20, 980)), arm) + rnorm(8000, sd = 0.15)
  raw <- methods::new("EListRaw", list(
    E = exp(signal) + rnorm(8000, 30, 15), targets = data.frame(arm),
    genes = data.frame(changed = 1:1000 <= 20)
  ))
  stable <- weightedLog2(raw, fitVST(raw, "arm"))
  top <- limma::topTable(limma::eBayes(limma::lmFit(stable, cbind(1, arm))), "arm", number = 20)
  expect_true(all(top$changed))
  expect_equal(mean(top$logFC), 2, tolerance = 0.05)

  channels <- methods::new("RGList", list(R = raw$E[, arm == 1], G = raw$E[, arm == 0]))
  ratios <- limma::MA.RG(applyVST(channels, fitVST(channels, rep("slide", 4))))
  expect_equal(mean(limma::lmFit(ratios)$coefficients[1:20]), 2, tolerance = 0.05)
})

test_that("pheatmap takes the tree, the distances and the labels", {
  skip_if_not_installed("pheatmap")
  withr::local_pdf(NULL)
  drawn <- pheatmap::pheatmap(
    coClustering(fit),
    cluster_rows = tree, clustering_distance_cols = as.dist(fit), cutree_rows = 3,
    annotation_row = data.frame(cluster = clusterLabels(fit))
  )
  names <- drawn$gtable$grobs[[match("row_names", drawn$gtable$layout$name)]]$label
  expect_identical(names, tree$labels[tree$order])
  expect_true(samePartition(cutree(drawn$tree_col, 3), class))
})

test_that("ComplexHeatmap orders by the tree and splits by the labels", {
  skip_if_not_installed("ComplexHeatmap")
  withr::local_pdf(NULL)
  rows <- function(...) {
    ComplexHeatmap::row_order(ComplexHeatmap::draw(ComplexHeatmap::Heatmap(items, ...)))
  }
  expect_identical(rows(cluster_rows = tree), tree$order)
  labels <- clusterLabels(fit)
  expect_identical(lapply(rows(row_split = labels), sort)[levels(labels)], split(1:45, labels))
})

test_that("dendextend cuts, colours and compares the tree", {
  skip_if_not_installed("dendextend")
  dendrogram <- dendextend::color_branches(as.dendrogram(tree), k = 3)
  expect_true(samePartition(dendextend::cutree(dendrogram, 3), class))
  expect_equal(dendextend::cor_cophenetic(dendrogram, tree), 1)
  turned <- dendextend::rotate(dendrogram, 45:1)
  expect_equal(LeafHarmony(turned, class)[tree$labels], LeafHarmony(tree, class))
  expect_equal(unname(LeafDisparity(turned, tree)), numeric(45))
})

test_that("the tree survives a trip through ape and Newick", {
  skip_if_not_installed("ape")
  phylo <- ape::read.tree(text = ape::write.tree(ape::as.phylo(tree)))
  expect_true(ape::is.ultrametric(phylo, 1e-6))
  expect_true(ape::is.monophyletic(phylo, names(class)[class == "b"]))
  expect_identical(DendrogramPurity(phylo, class), 1)
  expect_equal(unname(LeafDisparity(phylo, tree, ties = "binary")), numeric(45))
})

test_that("bluster runs the mixture", {
  skip_if_not_installed("bluster")
  param <- DPMixtureParam(chains = 2, sweeps = 300)
  expect_s4_class(param, "BlusterParam")
  expect_output(methods::show(param), "DPMixtureParam.*chains: 2")
  result <- withr::with_seed(1, suppressWarnings(bluster::clusterRows(items, param, full = TRUE)))
  expect_identical(clusterDraws(result$objects$fit), clusterDraws(fit))
  expect_identical(result$clusters, clusterLabels(fit))

  withr::local_seed(1)
  expect_null(names(suppressWarnings(bluster::clusterRows(unname(items), param))))
  swept <- suppressWarnings(bluster::clusterSweep(items, param, n.pcs = 2:3, full = TRUE))
  used <- vapply(swept$objects, function(result) result$fit$plan$views[[1]]$dims, 0L)
  expect_identical(unname(used), 2:3)
  expect_error(DPMixtureParam(by = "columns"), "no argument named.*by")
  expect_error(param[["centers"]] <- 3, "no argument named.*centers")
  param[["k"]] <- 5
  expect_identical(nlevels(suppressWarnings(bluster::clusterRows(items, param))), 5L)
})
