// The largest eigenvalues of a cross-product, and their vectors. Starts are fixed, so equal input
// gives equal results.
#ifndef VSTMIX_EMBEDDING_EIGENPAIRS_H
#define VSTMIX_EMBEDDING_EIGENPAIRS_H

#include <functional>

#include "matrix/dense.h"

namespace vstmix::embedding {

struct Eigenpairs {
  VectorXd values;  // decreasing
  MatrixXd vectors;
  bool converged = true;
};

// Up to `count` eigenpairs of a symmetric matrix, to ten digits. A large one goes to Spectra's
// Lanczos method, whose headers are used directly: loading its R package outlasts a small fit.
Eigenpairs compute_eigenpairs(const MatrixXd& square, int count, Runtime& runtime);

// Multiplies a block of vectors by a symmetric matrix with no negative eigenvalue.
using BlockProduct = std::function<MatrixXd(const MatrixXd&)>;

struct LanczosOptions {
  int size = 0;   // the rows of the matrix
  int count = 0;  // of the requested eigenpairs
  int max_steps = 0;
};

// The block Lanczos method with full reorthogonalization (Golub and Underwood 1977). Spectra takes
// one vector at a time, and so reads the data ten times as often and cannot use SIMD on sparse
// data.
Eigenpairs run_block_lanczos(const BlockProduct& product, const LanczosOptions& options,
                             Runtime& runtime);

}  // namespace vstmix::embedding

#endif
