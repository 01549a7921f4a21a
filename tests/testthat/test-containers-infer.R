set.seed(1)
x <- proteinRuns()
namings <- list(
  colnames(x), paste0(rep(c("WT_", "KO_"), each = 3), 1:3),
  c("liver", "brain", "heart", "lung", "kidney", "spleen")
)
sizes <- round(exp(rnorm(300, 6, 0.7)))

# The first offer is the runs, whether the table is transformed or clustered.
expectOffer <- function(table, runs, cause) {
  for (read in list(fitVST, fitDPMixture)) {
    expect_identical(offeredColumns(table, cause, read)[[1]], colnames(runs))
  }
}

expectRead <- function(x, table = asTable(x)) {
  for (samples.only in c(FALSE, TRUE)) {
    columns <- expect_silent(chooseColumns(table, arrays = samples.only))
    expect_equal(extractMatrix(table, columns = columns), x)
  }
}

test_that("a column unlike the rest is named, whatever it and the runs are called", {
  for (runs in namings) {
    colnames(x) <- runs
    expectOffer(asTable(x, size = sizes), x, "size.* unlike")
    expectOffer(asTable(x, a.b = runif(300, 9, 200), c.d = runif(300, 4, 11)), x, "a.b.*c.d")
    expectOffer(asTable(x, batch = 1:2), x, "batch")
    counts <- replace(x, TRUE, rpois(1800, x / 3e4))
    expectOffer(asTable(counts, Length = sizes, Effective = sizes - 50.5), x, "Length.*Effective")
    for (y in list(log2(x), log2(x / rowMeans(x)))) {
      for (odd in list(runif(300), rowSums(peptideCounts(x)), runif(300, 9, 200))) {
        offers <- offeredColumns(asTable(y, odd = odd), "odd.* unlike", fitDPMixture)
        expect_identical(offers, list(runs, c(runs, "odd")))
      }
    }
  }
})

test_that("two numbered runs are enough for another column to stand out", {
  expectOffer(asTable(x[, 1:2], MW = runif(300, 9, 200)), x[, 1:2], "MW.* unlike")
})

test_that("among many genes, a column that would decide the clusters is named", {
  genes <- replicate(60, paste(sample(LETTERS, 5), collapse = ""))
  y <- matrix(rnorm(2400, runif(60, 2, 14), runif(60, 0.1, 1.5)), 40, 60, TRUE, list(NULL, genes))
  expect_identical(extractMatrix(as.data.frame(y)), y)
  offers <- offeredColumns(data.frame(y, age = runif(40, 20, 80)), "age.* unlike", fitDPMixture)
  expect_identical(offers[[1]], genes)
})

test_that("integers that describe the items are not clustered on", {
  numbered <- as.data.frame(matrix(rnorm(2400, 8), 60))
  genes <- setNames(numbered, replicate(40, paste(sample(LETTERS, 5), collapse = "")))
  for (values in list(numbered, genes)) {
    table <- data.frame(values, age = sample(30:80, 60, TRUE), grade = 7:9)
    expect_identical(offeredColumns(table, "age", fitDPMixture)[[1]][1:40], names(values))
  }
  codes <- sample(1e5, 150)
  offers <- offeredColumns(data.frame(iris[5], codes, iris[1:4]), "codes.* unlike", fitDPMixture)
  expect_identical(offers[[1]], names(iris)[1:4])
  for (key in list(list(patient_id = codes), list(caseID = rep(1:50, 3)), list(number = 1:150))) {
    offers <- offeredColumns(data.frame(iris[1:2], key, iris[3:4]), names(key), extractMatrix)
    expect_identical(offers[[1]], names(iris)[1:4])
  }
  expect_error(extractMatrix(data.frame(ID = 1:30, case_id = 31:60)), "case_id")
  counts <- `colnames<-`(round(x / 1000), c("mock_IM", "vac_IM", "mock_ID", "vac_ID", "a", "b"))
  expectRead(counts)
})

test_that("no column that could hold measurements is left out silently", {
  counts <- `colnames<-`(round(x[1:40, ]), c("mut_ID", "mut_IM", "wt_ID", "wt_IM", "a", "b"))
  expectRead(counts, as.data.frame(counts))
  expect_identical(colnames(extractMatrix(data.frame(counts, row.names = NULL))), colnames(counts))
  for (table in list(data.frame(dose = 1:30, iris[1:30, 1:4]), asTable(x[1:30, ], dose = 1:30))) {
    offeredColumns(table, "dose", extractMatrix)
  }
  expect_warning(read <- extractMatrix(asTable(x, EntrezID = sample(1e4, 300))), "EntrezID")
  expect_identical(read, x)
  # Readers that guess a type from leading missing values turn the numbers below them into TRUE.
  expect_warning(extractMatrix(asTable(x, spleen = rep(c(NA, TRUE), each = 150))), "spleen")
  expect_warning(extractMatrix(asTable(x[1:5, ], run7 = TRUE)), "run7")
  for (column in c("run3", "run6")) {
    offeredColumns(replace(asTable(x), column, c(TRUE, NA)), paste0(column, ".*TRUE"))
  }
  expect_output(print(fitVST(asTable(x))), "Columns: +run1, run2, run3, run4, run5, run6 \\(6 of 7")
})

test_that("a logical column that cannot be a sample needs no warning", {
  expectRead(x, asTable(x, significant = x[, 1] > 1e6))
  expect_silent(values <- extractMatrix(data.frame(iris[1:4], treated = c(TRUE, FALSE))))
  expect_identical(values, as.matrix(iris[1:4]))
})

test_that("a summary of the runs is named", {
  summaries <- list(sum, mean, median, max, sd, function(v) exp(mean(log(v))), function(v) {
    mean(v[1:3])
  })
  for (runs in namings) {
    colnames(x) <- runs
    for (summary in summaries) {
      expectOffer(asTable(x, extra = signif(apply(x, 1, summary), 4)), x, "extra")
    }
    expectOffer(asTable(x, both = rowSums(x), half = rowMeans(x)), x, "both.*half.* total")
    x[sample(1800, 400)] <- NA
    expectOffer(asTable(x, all = rowSums(x, na.rm = TRUE)), x, "all.* total")
    expectOffer(asTable(x, part = rowMeans(x[, 2:4], na.rm = TRUE)), x, "part.* total")
    expectRead(replace(x, sample(1800, 900), NA))
    x <- proteinRuns()
  }
})

test_that("a total over runs that were removed is known by its name", {
  kept <- renamed(x[, 1:3], "iBAQ %s")
  expectOffer(asTable(kept, iBAQ = rowSums(x)), kept, "iBAQ.* total")
  expectRead(`colnames<-`(x, make.unique(rep("WT", 6))))
})

test_that("a second quantity is found even if it is much noisier", {
  area <- renamed(x, "%s.Area")
  height <- renamed(x * exp(rnorm(1800, sd = 0.5)) / 3, "%s.Height")
  expectOffer(asTable(area, height), area, "families")
  summed <- renamed(x[, 1:3] * exp(rnorm(900, sd = 0.5)) / 3, "Summed %s.Area")
  expectOffer(asTable(area[, 1:3], summed), area[, 1:3], "families")
})

test_that("several quantities for the same runs are offered one by one", {
  formats <- list(
    c("%s Intensity", "%s MaxLFQ Intensity"), c("LFQ intensity %s", "iBAQ %s"),
    c("%s", "%s_norm"), c("%s.PG.MS2Quantity", "%s.PG.MS1Quantity")
  )
  for (runs in namings) {
    colnames(x) <- runs
    for (format in formats) {
      first <- renamed(x, format[1])
      second <- renamed(jittered(x) / 2, format[2])
      offers <- offeredColumns(asTable(first, second), "families")
      expect_identical(offers[1:2], list(colnames(first), colnames(second)))
    }
  }
})

test_that("the tables of search engines and scanners point to their runs", {
  for (runs in namings) {
    colnames(x) <- runs
    lfq <- renamed(round(replace(x, x < 3e5, 0)), "LFQ intensity %s")
    maxquant <- asTable(
      renamed(peptideCounts(x), "Peptides %s"),
      Score = rexp(300, 0.02), Length = sizes, Intensity = rowSums(x) / 2,
      renamed(round(jittered(x) / 2), "Intensity %s"), lfq, Reverse = NA, id = 0:299
    )
    expectOffer(maxquant, lfq, "LFQ intensity")
    signal <- renamed(90 + x / 1e5, "%s.AVG_Signal")
    p <- renamed(pnorm(90 + x / 1e5, 100, 15, lower.tail = FALSE), "%s.Detection Pval")
    expectOffer(asTable(cbind(signal, p)[, c(rbind(1:6, 7:12))]), signal, "AVG_Signal")
  }
})

test_that("runs are read, however they are named, rounded or spoiled", {
  for (runs in c(namings, list(c("Start", "T1", "T2", "T3", "T4", "End")))) {
    colnames(x) <- runs
    expectRead(round(x / 1000))
    expectRead(t(t(x) * c(1, 3, 0.5, 2, 0.4, 1)))
    expectRead(replace(x, 301:600, round(x[, 2])))
    expectRead(log2(x) - rowMeans(log2(x)))
  }
  failed <- cbind(proteinRuns(paste0("run", 1:5)), run6 = sample(x[, 6]))
  expectRead(failed)
  expect_warning(fitVST(asTable(failed)), "run6.*does not agree")
})

test_that("designs whose names cross are not taken for several quantities", {
  hours <- proteinRuns(paste0(rep(c("WT_", "KO_"), each = 6), c(0, 1, 2, 4, 8, 24), "h"))
  expectRead(hours * exp(outer(rnorm(300) * (runif(300) < 0.3), rep(0:5, 2)) * 0.4))
  names <- paste0(rep(c("WT", "KO"), each = 6), rep(c("_liver_", "_brain_"), each = 3), 1:3)
  expectRead(proteinRuns(names) * exp(outer(rnorm(300), grepl("liver", names))))
  expectRead(proteinRuns(paste0("P", 1:5, rep(c("_tumour", "_normal"), each = 5))))
})

test_that("replicate sets of very different depths are read", {
  barcodes <- replicate(80, paste(sample(c("A", "C", "G", "T"), 16, TRUE), collapse = ""))
  sets <- proteinRuns(barcodes)
  expectRead(replace(sets, TRUE, rpois(24000, t(t(sets) * exp(rnorm(80, -15, 1.5))))))
})

test_that("tables of unlike measurements are read whole", {
  tables <- list(
    iris[1:4], mtcars, USArrests, faithful, swiss, quakes, airquality, trees, women, longley,
    attitude, as.data.frame(state.x77)
  )
  for (table in tables) expect_equal(unname(extractMatrix(table)), unname(as.matrix(table)))
  expect_identical(extractMatrix(iris), as.matrix(iris[1:4]))
})

test_that("long format is rejected, and visits of subjects are not", {
  long <- data.frame(
    Run = rep(colnames(x), each = 300), Protein = rownames(x), Quantity = c(x), LFQ = c(jittered(x))
  )
  numbered <- transform(long, Protein = rep(sample(1e5, 300), 6))
  for (table in list(long, long[1:3], long[sample(1800, 1200), ], numbered)) {
    offeredColumns(table, "long format.*Protein.*Run")
    offeredColumns(table, "long format", fitDPMixture)
  }
  visits <- data.frame(subject = paste0("s", 1:50), visit = gl(3, 50), iris[1:4])
  expect_identical(colnames(extractMatrix(visits)), names(iris)[1:4])
})

test_that("an empty column is a run only if it is named like one", {
  expect_warning(read <- extractMatrix(throughFile(asTable(x, Description = ""))), "Description")
  expect_equal(read, x)
  x[, 3] <- NA
  expectRead(x, read.csv(text = paste0(capture.output(write.csv(x)), ",")))
})

test_that("a run with a word for every value is named", {
  for (runs in namings) {
    table <- asTable(`colnames<-`(x, runs), Organism = "Homo sapiens")
    table[[4]] <- "Filtered"
    offeredColumns(table, paste0(runs[3], ".*Filtered.*na.strings"))
  }
})

test_that("a title above the header points to skip", {
  for (runs in list(colnames(x), 1:6)) {
    lines <- capture.output(write.csv(asTable(`colnames<-`(x, runs)), row.names = FALSE))
    offeredColumns(read.csv(text = c("Table S1,,,,,,", lines)), "title.*skip")
  }
})

test_that("the names of columns stay text in a error", {
  offeredColumns(asTable(x, `{stop()}` = sizes), "\\{stop\\(\\)\\}")
})
