x <- namedValues()
resolve <- function(value, container = x, names = colnames(x)) {
  resolveAnnotation(value, container, names, 4, "groups")
}
arms <- factor(c("a", "b", "a", "b"))
named <- setNames(arms, colnames(x))

test_that("classes match by name, or by position without names", {
  expect_null(resolve(NULL))
  expect_identical(resolve(as.character(arms)), arms)
  expect_identical(resolve(rev(named)), arms)
  expect_identical(resolve(c(other = "c", rev(setNames(as.character(arms), colnames(x))))), arms)
  expect_identical(resolve(data.frame(arm = arms, row.names = colnames(x))[4:1, , FALSE]), arms)
  expect_identical(resolve(rev(setNames(arms, paste0("HL-", 1:4))), x, paste0("HL.", 1:4)), arms)
  expect_identical(resolve(setNames(arms, rep("n", 4)), x, make.unique(rep("n", 4))), arms)
})

test_that("unused levels go, and blanks are missing", {
  expect_identical(resolve(factor(arms, c("z", "a", "b"))), arms)
  expect_identical(resolve(c("a", "", NA, "a")), factor(c("a", NA, NA, "a")))
  expect_identical(resolve(c(1, NaN, NA, 1)), factor(c(1, NA, NA, 1)))
})

test_that("classes that do not fit are rejected with the cause", {
  expect_error(resolve(arms[-1]), "groups.*3 values.*4 columns")
  expect_error(resolve(rep(1:2, 6)), "transposed")
  expect_error(resolve(named[-2]), "match 3 of the 4.*array2")
  expect_error(resolve(named, names = NULL), "match 0 of the 4")
  expect_error(resolve(c(named, setNames(arms[2], "array1"))), "repeated name.*array1")
  expect_error(resolve(as.list(arms)), "must be a vector")
  expect_error(resolve("arm"), "arm.*not there")
})

test_that("a string names an annotation column", {
  containers <- everyContainer(x)
  for (name in c("SummarizedExperiment", "SingleCellExperiment", "ExpressionSet", "EListRaw")) {
    expect_identical(resolve("arm", containers[[name]]), arms)
    expect_error(resolve("{dose}", containers[[name]]), "\\{dose\\}.*arm")
  }
  for (container in containers[setdiff(names(containers), c("matrix", "sparse", "dense"))]) {
    sets <- resolveAnnotation("set", container, rownames(x), 12, "labels", margin = 1)
    expect_identical(sets, factor(paste0("set", rep(1:3, 4))))
  }
})
