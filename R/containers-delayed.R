#' Read a `DelayedMatrix` into memory, one block of columns at a time
#'
#' `DelayedArray::setAutoBlockSize()` sets the size of a block.
#' @param x A `DelayedMatrix`.
#' @param sparse Logical: whether to read it as sparse.
#' @return `dgCMatrix` if `sparse`, and otherwise a matrix of the type of `x`.
#' @noRd
readDelayedMatrix <- function(x, sparse) {
  grid <- DelayedArray::colAutoGrid(x)
  readBlock <- function(index) DelayedArray::read_block(x, grid[[index]], as.sparse = sparse)
  values <- if (sparse) {
    bindSparseColumns(lapply(seq_along(grid), function(index) asSparseMatrix(readBlock(index))))
  } else {
    values <- matrix(vector(DelayedArray::type(x), 1), nrow(x), ncol(x))
    last <- 0
    for (index in seq_along(grid)) {
      block <- readBlock(index)
      values[, last + seq_len(ncol(block))] <- block
      last <- last + ncol(block)
    }
    values
  }
  if (!is.null(dimnames(x))) dimnames(values) <- dimnames(x)
  values
}

#' Concatenate sparse blocks with one allocation, where `cbind()` needs one for each block
#' @param blocks List of `dgCMatrix` with equal numbers of rows.
#' @noRd
bindSparseColumns <- function(blocks) {
  concatenate <- function(f) unlist(lapply(blocks, f), use.names = FALSE)
  sizes <- concatenate(function(block) diff(block@p))
  methods::new(
    "dgCMatrix",
    i = concatenate(function(block) block@i), p = c(0L, cumsum(sizes)),
    x = concatenate(function(block) block@x), Dim = c(nrow(blocks[[1]]), length(sizes))
  )
}
