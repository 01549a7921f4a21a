# Intensities of proteins in replicate runs.
proteinRuns <- function(runs = paste0("run", 1:6), proteins = 300) {
  size <- proteins * length(runs)
  x <- exp(rnorm(proteins, 15, 2) + rnorm(size, sd = 0.2)) + abs(rnorm(size, 0, 2e4))
  matrix(x, proteins, dimnames = list(sprintf("P%05d", seq_len(proteins)), runs))
}

# A table with the row names of `x` as its first column, and further columns after `x`.
asTable <- function(x, ...) {
  data.frame(Protein = rownames(x), x, ..., check.names = FALSE, row.names = NULL)
}

renamed <- function(x, format) `colnames<-`(x, sprintf(format, colnames(x)))

jittered <- function(x) x * exp(rnorm(length(x), sd = 0.2))

# Small counts that rise with the intensities `x`, as those of peptides do.
peptideCounts <- function(x) replace(x, TRUE, 1 + rpois(length(x), x^0.4 / 100))

# The names of the columns in each `value.columns` that the error of a table offers.
offeredColumns <- function(table, cause, read = fitVST) {
  message <- conditionMessage(testthat::expect_error(read(table), class = "vstmix_error"))
  message <- gsub("\\s+", " ", message)
  testthat::expect_match(message, cause)
  offers <- regmatches(message, gregexpr("(?<=value.columns = )[^`]+", message, perl = TRUE))[[1]]
  lapply(offers, function(code) names(table)[eval(str2lang(code))])
}
