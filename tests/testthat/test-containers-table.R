x <- namedValues(30)
entrez <- withr::with_seed(2, sample(1e5:2e5, 30))
entrez[1] <- 1e5
by.entrez <- `rownames<-`(x, sprintf("%.0f", entrez))
withColumns <- function(..., values = x) data.frame(..., values, row.names = NULL)

test_that("the identifier column gives the row names", {
  expect_equal(extractMatrix(throughFile(x, row.names = TRUE)), x)
  expect_equal(extractMatrix(throughFile(x, row.names = TRUE, stringsAsFactors = TRUE)), x)
  expect_equal(extractMatrix(throughFile(x, row.names = TRUE, check.names = FALSE)), x)
  expect_equal(extractMatrix(throughFile(withColumns(symbol = rownames(x)), row.names = TRUE)), x)
  expect_identical(extractMatrix(withColumns(kind = c("a", "b"), symbol = rownames(x))), x)
  expect_identical(extractMatrix(withColumns(symbol = rownames(x))[11:20, ]), x[11:20, ])
  expect_null(rownames(extractMatrix(withColumns(kind = c("a", "b")))))
  rownames(x)[2] <- "gene1"
  expect_identical(extractMatrix(withColumns(symbol = rownames(x))), x)
})

test_that("a first column of numeric identifiers gives the row names", {
  for (name in c("ID", "ID_REF", "EntrezID", "Entrez.Gene", "gene_id", "X", "locus")) {
    table <- setNames(withColumns(entrez), c(name, colnames(x)))
    declared <- name %in% c("ID", "EntrezID", "gene_id", "X")
    expect_warning(values <- extractMatrix(table), if (declared) NA else name)
    expect_identical(values, by.entrez, label = name)
  }
  expect_identical(extractMatrix(withColumns(id = rownames(by.entrez))), by.entrez)
  expect_warning(values <- extractMatrix(withColumns(spot = 1:30, locus = entrez)), "spot.*locus")
  expect_identical(values, by.entrez)
  expect_warning(values <- extractMatrix(withColumns(locus = entrez, values = round(x))), "locus")
  expect_identical(values, round(by.entrez))
  mixed <- c(rownames(by.entrez)[-1], "novel")
  expect_identical(rownames(extractMatrix(data.frame(mixed, iris[1:30, 1:4]))), mixed)
})

test_that("numbers that may or may not be identifiers are rejected", {
  offeredColumns(data.frame(x[, 1:2], locus = entrez, x[, 3:4]), "locus", extractMatrix)
  offeredColumns(data.frame(locus = entrez, x), "locus", extractMatrix)
  flowers <- data.frame(tag = entrez, iris[1:30, 1:4])
  expect_identical(offeredColumns(flowers, "identifier", extractMatrix)[[1]], names(iris)[1:4])
  expect_identical(colnames(extractMatrix(cbind(plant_id = entrez, flowers[-1]))), names(iris)[1:4])
})

test_that("measurements are not mistaken for identifiers", {
  expect_identical(extractMatrix(as.data.frame(round(x * 1000))), round(x * 1000))
  expect_null(rownames(extractMatrix(withColumns(values = round(x * 1000))[-1])))
  expect_identical(unname(extractMatrix(unname(as.data.frame(x)))), unname(x))
  x[, 1] <- 0
  x[, 3] <- 0:1
  expect_identical(extractMatrix(as.data.frame(x)), x)
})

test_that("64-bit integers are read by value", {
  skip_if_not_installed("bit64")
  table <- as.data.frame(round(x))
  table$array2 <- bit64::as.integer64(table$array2)
  expect_identical(extractMatrix(table), round(x))
  table <- withColumns(id = bit64::as.integer64("9007199254740992") + 1:30)
  expect_identical(rownames(extractMatrix(table))[1], "9007199254740993")
})

test_that("numbers read as text are rejected by column", {
  spoiled <- list(
    sub(".", ",", x[, 2], fixed = TRUE), as.character(x[, 2]), factor(x[, 2]),
    replace(x[, 2], 1:25, "#N/A"), format(100 * x[, 2], big.mark = ","), replace(x[, 2], 3, "<LOD")
  )
  for (column in spoiled) {
    table <- as.data.frame(x)
    table$array2 <- column
    expect_error(extractMatrix(table), "array2.*numbers as text")
  }
  expect_error(extractMatrix(data.frame(a.b = c("g;1", "h;2"))), "no column of measurements.*sep")
})

test_that("annotation columns are kept apart and come back in place", {
  runs <- withr::with_seed(1, proteinRuns())
  table <- asTable(
    runs,
    Chr = c(1:19, "X"), ok = TRUE, day = as.Date("2020-01-01"), batch = factor(1:2)
  )
  columns <- expect_silent(chooseColumns(table))
  expect_identical(extractMatrix(table, columns = columns), runs)
  expect_identical(extractAnnotation(table, 1, columns), table[-(2:7)])
  replaced <- replaceMatrix(table, 2 * runs, "vst", columns = columns)
  expect_identical(replaced, asTable(2 * runs, table[8:11]))
})

test_that("a spreadsheet's row of totals or means is rejected", {
  expectRejection <- function(values, row) {
    expect_error(extractMatrix(throughFile(values, row.names = TRUE)), paste0(row, ".*total"))
  }
  expectRejection(rbind(x, Summe = colSums(x), NA), "Summe")
  expectRejection(rbind(x, Mittel = signif(colMeans(x), 5), Summe = colSums(x)), "Mittel")
  expectRejection(rbind(all = colSums(x), x), "all")
  expectRejection(rbind(x[1:10, ], Total = colSums(x)), "Total")
})
