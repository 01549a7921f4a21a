# The most values that sparse or on-disk data may be expanded to: 16 GiB of doubles.
maxDenseValues <- .Machine$integer.max

#' Any matrix-like values as a double matrix
#' @param values Matrix, `Matrix` or other two-dimensional object.
#' @inheritParams extractMatrix
#' @noRd
numericMatrix <- function(values, keep.sparse, keep.integer, name) {
  checkShape(values, name)
  sparse <- keep.sparse && isStoredSparse(values)
  if (!sparse) validateDenseSize(values, name)
  if (inherits(values, "DelayedArray")) values <- readDelayedMatrix(values, sparse)
  if (sparse) {
    asSparseMatrix(values)
  } else if (keep.integer && is.integer(values) && !is.object(values)) {
    values
  } else {
    denseMatrix(values, name)
  }
}

# Whether a matrix of any class stores only its nonzero values.
isStoredSparse <- function(x) {
  if (inherits(x, "DelayedArray")) {
    return(DelayedArray::is_sparse(x))
  }
  isSparse(x) || inherits(x, "SparseArray")
}

replaceStoredValues <- function(x, stored) methods::initialize(x, x = stored, factors = list())

asSparseMatrix <- function(x) {
  loadNamespace("Matrix")
  if (!isSparse(x)) x <- methods::as(x, "CsparseMatrix")
  Reduce(methods::as, c("dMatrix", "generalMatrix", "CsparseMatrix"), x)
}

#' New values as the kind of matrix that `x` is
#' @inheritParams replaceMatrix
#' @noRd
replaceMatrixValues <- function(x, values, columns) {
  if (!is.null(columns)) {
    x[, columns] <- values
    x
  } else if (inherits(x, "DelayedArray")) {
    DelayedArray::DelayedArray(values)
  } else if (inherits(x, "SparseArray") && isSparse(values)) {
    methods::as(values, class(x))
  } else if (inherits(x, "Matrix") && !isS4(values)) {
    Matrix::Matrix(values, doDiag = FALSE)
  } else {
    values
  }
}

checkShape <- function(values, name) {
  supported <- !is.object(values) || is.matrix(values) || is.data.frame(values) ||
    any(vapply(c("Matrix", "DelayedArray", "SparseArray", "DataFrame"), inherits, NA, x = values))
  if (!supported || length(dim(values)) != 2) {
    raiseError(
      "{.arg {name}} must be a matrix, a data frame or a supported container, not an object of
       class {.cls {class(values)}}.",
      i = "See {.code ?\"vstmix-containers\"} for what is accepted."
    )
  }
  if (any(dim(values) == 0)) {
    raiseError("{.arg {name}} is empty, with {nrow(values)} row{?s} and {ncol(values)} column{?s}.")
  }
}

validateDenseSize <- function(values, name) {
  if (!is.matrix(values) && prod(dim(values)) > maxDenseValues) {
    raiseError(
      "{.arg {name}} would take {round(prod(dim(values)) / 2^27)} GiB as a dense matrix.",
      i = "The limit is 16 GiB. Keep fewer rows or columns."
    )
  }
}

denseMatrix <- function(values, name) {
  if (!is.matrix(values)) {
    validateDenseSize(values, name)
    values <- as.matrix(values)
  }
  if (is.double(values) && !is.object(values)) {
    return(values)
  }
  if (!is.numeric(values) && !(is.logical(values) && all(is.na(values)))) {
    type <- if (is.object(values)) class(values)[1] else typeof(values)
    raiseError(
      "{.arg {name}} must hold numbers, not values of type {.cls {type}}.",
      i = if (is.character(values)) {
        "One text column makes {.fn as.matrix} turn every column to text. Pass the data frame."
      }
    )
  }
  numbers <- asDouble(values)
  attributes(numbers) <- list(dim = dim(values), dimnames = dimnames(values))
  numbers
}

#' Numbers of any storage as doubles
#'
#' Unless bit64 is loaded, R reads the bits of its integers as tiny doubles.
#' @param x Numeric vector or matrix.
#' @noRd
asDouble <- function(x) {
  if (inherits(x, "integer64")) loadNamespace("bit64")
  as.double(x)
}

checkFinite <- function(values, name) {
  stored <- if (isSparse(values)) values@x else values
  # A sum needs no scratch memory, and only infinite or enormous values make it infinite.
  if (is.finite(sum(stored, na.rm = TRUE)) || !any(is.infinite(stored))) {
    return(invisible())
  }
  indices <- which(is.infinite(stored))
  first <- if (isSparse(values)) {
    c(values@i[indices[1]] + 1, findInterval(indices[1] - 1, values@p))
  } else {
    arrayInd(indices[1], dim(values))
  }
  raiseError(
    "{.arg {name}} has {length(indices)} infinite value{?s}, the first in row
     {.val {marginNames(values, 1)[first[1]]}}, column {.val {marginNames(values, 2)[first[2]]}}.",
    i = "The logarithm of zero gives {.code -Inf}. Set such values to {.code NA}, or transform the
         raw values with {.fn applyVST}."
  )
}

#' Names for messages
#' @param values Matrix.
#' @param margin Integer: 1 for rows, 2 for columns.
#' @return Character vector of names or, without them, an integer vector of positions.
#' @noRd
marginNames <- function(values, margin) {
  names <- dimnames(values)[[margin]]
  if (is.null(names)) seq_len(dim(values)[margin]) else names
}
