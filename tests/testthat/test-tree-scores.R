harmonyByDefinition <- function(sets, classes) {
  sets <- sets[, !is.na(classes)]
  sets <- sets[order(rowSums(sets)), ]
  known <- classes[!is.na(classes)]
  harmony <- vapply(seq_along(known), function(leaf) {
    fractions <- vapply(setdiff(which(known == known[leaf]), leaf), function(mate) {
      mean(known[sets[which.max(sets[, leaf] & sets[, mate]), ]] == known[leaf])
    }, 0)
    if (length(fractions)) mean(fractions) else NA
  }, 0)
  replace(rep(NA_real_, length(classes)), !is.na(classes), harmony)
}

disparityByDefinition <- function(a, b) {
  both <- intersect(colnames(a), colnames(b))
  shared <- tcrossprod(a[, both] + 0, b[, both] + 0)
  jaccard <- shared / (outer(rowSums(a), rowSums(b), "+") - shared)
  in.a <- 1 - colSums(a * apply(jaccard, 1, max)) / colSums(a)
  in.b <- 1 - colSums(b * apply(jaccard, 2, max)) / colSums(b)
  leaves <- union(colnames(a), colnames(b))
  setNames(pmin(in.a[leaves], in.b[leaves], na.rm = TRUE), leaves)
}

test_that("harmony and purity follow their definitions, with ties and unknown classes", {
  set.seed(1)
  for (trial in 1:20) {
    n <- sample(6:40, 1)
    tree <- tiedTree(n, sample(c("single", "average", "centroid"), 1))
    classes <- c(1, 1, sample(c(NA, 1:6), n - 2, TRUE))
    for (ties in c("collapse", "binary")) {
      expected <- harmonyByDefinition(cladeMatrix(tree, ties), classes)
      expect_equal(LeafHarmony(tree, classes, ties), setNames(expected, tree$labels))
      expect_equal(DendrogramPurity(tree, classes, ties), mean(expected, na.rm = TRUE))
    }
  }
})

test_that("pair weights count each pair of one class once", {
  # The pairs of class a meet in fractions of 1, 3/4 and 3/4, and the pair of class b in 2/5.
  classes <- c("a", "a", "b", "a", "b")
  expect_equal(DendrogramPurity(chainTree(1:5), classes, weight = "pair"), (2.5 + 0.4) / 4)
  expect_equal(DendrogramPurity(chainTree(1:5), classes), (2.5 + 0.8) / 5)
})

test_that("a tree of nothing but ties earns nothing from sorted input", {
  tree <- hclust(dist(rep(0, 40)))
  expect_equal(DendrogramPurity(tree, rep(1:4, each = 10)), 0.25)
  expect_gt(DendrogramPurity(tree, rep(1:4, each = 10), ties = "binary"), 0.4)
})

test_that("disparity follows its definition for any shapes and leaf sets, and is symmetric", {
  set.seed(2)
  shapes <- list(tiedTree, function(n) tiedTree(n, "single"), function(n) chainTree(sample(n)))
  for (trial in 1:45) {
    a <- shapes[[trial %% 3 + 1]](sample(2:250, 1))
    b <- shapes[[trial %/% 3 %% 3 + 1]](sample(3:250, 1))
    b$labels[length(b$labels)] <- "only in b"
    ties <- sample(c("collapse", "binary"), 1)
    expected <- disparityByDefinition(cladeMatrix(a, ties), cladeMatrix(b, ties))
    expect_equal(LeafDisparity(a, b, ties), expected)
    expect_equal(LeafDisparity(b, a, ties, num.threads = 1)[names(expected)], expected)
  }
})

test_that("disparity is exact for trees that nearly agree", {
  set.seed(3)
  points <- matrix(rnorm(900), 300, dimnames = list(1:300, NULL))
  for (method in c("single", "average")) {
    a <- hclust(dist(points), method)
    b <- hclust(dist(points + rnorm(900, sd = 0.1)), method)
    expect_equal(LeafDisparity(a, b), disparityByDefinition(cladeMatrix(a), cladeMatrix(b)))
    expect_true(all(LeafDisparity(a, a) == 0))
  }
})

test_that("scores ignore the order of leaves and the kind of tree", {
  skip_if_not_installed("ape")
  set.seed(4)
  points <- matrix(rnorm(120), 60, dimnames = list(paste0("t", 1:60), NULL))
  classes <- setNames(sample(4, 60, TRUE), rownames(points))
  link <- function(x) modifyList(tree <- hclust(dist(x)), list(height = round(tree$height, 1)))
  tree <- link(points)
  other <- tiedTree(60)
  kinds <- list(
    link(points[60:1, ]), as.dendrogram(tree), rev(as.dendrogram(tree)), ape::as.phylo(tree),
    ape::di2multi(ape::as.phylo(tree))
  )
  for (kind in kinds) {
    expect_equal(LeafHarmony(kind, classes)[tree$labels], LeafHarmony(tree, classes))
    expect_equal(LeafDisparity(other, kind), LeafDisparity(other, tree))
  }
  expect_equal(LeafHarmony(kinds[[3]], unname(classes)), LeafHarmony(tree, classes))
})

test_that("trees without names, or with the same repeated names, match by position", {
  set.seed(5)
  a <- tiedTree(20)
  b <- tiedTree(20)
  expected <- unname(LeafDisparity(a, b))
  a$labels <- b$labels <- rep(c("x", "y"), 10)
  expect_equal(unname(LeafDisparity(a, b)), expected)
  expect_error(LeafDisparity(tiedTree(20), b), "tree2.*several leaves named")
  a$labels <- b$labels <- NULL
  expect_equal(LeafDisparity(a, as.dendrogram(b)), expected)
  expect_error(LeafDisparity(a, hclust(dist(1:5))), "20 and 5 leaves")
  expect_error(LeafDisparity(a, tiedTree(20)), "No leaf name")
})

test_that("deep chains need no stack", {
  n <- 50000
  tree <- chainTree(seq_len(n))
  classes <- rep(1:2, each = n / 2)
  # Leaf k of the second class meets the k - 1 before it in a fraction of k / (n / 2 + k).
  k <- seq_len(n / 2)
  expected <- (1 + sum((k - 1) * k / (n / 2 + k)) / choose(n / 2, 2)) / 2
  expect_equal(DendrogramPurity(tree, classes), expected)
  deep <- as.dendrogram(chainTree(1:3000))
  expect_true(all(LeafDisparity(deep, chainTree(1:3000)) == 0))
  set.seed(6)
  disparity <- LeafDisparity(tree, chainTree(sample(n)))
  expect_true(all(disparity >= 0 & disparity < 1))
})

test_that("labels that cannot be scored are rejected", {
  tree <- chainTree(1:6)
  expect_error(DendrogramPurity(tree, 1:6), "No two leaves")
  expect_error(DendrogramPurity(tree, rep(NA, 6)), "No two leaves")
  expect_error(DendrogramPurity(tree, NULL), "labels")
  expect_error(DendrogramPurity(tree, 1:5), "5 values.*6 leaves")
  expect_error(DendrogramPurity(tree, setNames(rep(1:2, 3), letters[1:6])), "names")
  expect_error(DendrogramPurity(dist(1:6), rep(1:2, 3)), "must be an hclust")
})

test_that("malformed trees are rejected", {
  tree <- chainTree(1:5)
  edit <- function(row, column, value) {
    tree$merge[cbind(row, column)] <- value
    tree
  }
  phylo <- function(...) structure(list(..., tip.label = letters[1:3]), class = "phylo")
  broken <- list(
    edit(c(1, 3), 1, c(2, -1)), edit(2, 1, 2), edit(1, 1, 0), edit(1, 1, -6), edit(1, 1, -2),
    edit(2, 1, 9), edit(1, 1, NA), edit(1, 1, -1.5), edit(1, 1, 1e300),
    edit(1, 1, .Machine$integer.max), modifyList(tree, list(merge = tree$merge[-4, ])),
    modifyList(tree, list(merge = NULL)), modifyList(tree, list(height = c(1, NA, 3, 4))),
    modifyList(tree, list(labels = "a")), structure(1, class = "hclust"),
    structure(list(), class = "dendrogram"), structure(list(1, "a"), class = "dendrogram"),
    structure(list(1, 2), class = "dendrogram"), phylo(), phylo(edge = cbind(c(4, 4), 1:2)),
    phylo(edge = cbind(c(4, 4, 1), 1:3)), phylo(edge = cbind(4, 1:3), edge.length = 1)
  )
  for (bad in broken) {
    expect_error(LeafDisparity(bad, bad), "tree1.*not a valid tree", class = "vstmix_error")
  }
})

test_that("random edits of a tree give a score or an error", {
  set.seed(7)
  for (trial in 1:200) {
    tree <- tiedTree(8)
    entries <- sample(14, 2)
    tree$merge[entries] <- if (trial %% 2) tree$merge[rev(entries)] else sample(-9:8, 2)
    score <- tryCatch(DendrogramPurity(tree, rep(1:2, 4)), vstmix_error = function(e) 1)
    expect_true(score > 0 && score <= 1)
  }
})
