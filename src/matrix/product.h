// Matrix products on the SIMD instruction sets. R's reference BLAS is over ten times slower.
// OpenBLAS is up to a fifth faster, but does not promise the fixed order of summation that
// repeatable fits need.
#ifndef VSTMIX_MATRIX_PRODUCT_H
#define VSTMIX_MATRIX_PRODUCT_H

#include "support/matrix_view.h"
#include "support/runtime.h"

namespace vstmix::matrix {

// Adds a times the transpose of b to the column-major matrix `result`. Every entry is summed in the
// same order, so equal rows give equal results, on any number of threads. When a is b, half of the
// work is saved.
void add_product(const MatrixView& a, const MatrixView& b, double* result, Runtime& runtime);

}  // namespace vstmix::matrix

#endif
