#include "embedding/eigenpairs.h"

#include <Spectra/SymEigsSolver.h>

#include <Eigen/Eigenvalues>

#include "support/random.h"

namespace vstmix::embedding {
namespace {

// Spectra advises a basis of over twice the requested pairs. Convergence takes a few restarts.
constexpr int min_basis_size = 20;
constexpr int max_restarts = 1000;
constexpr double spectra_tolerance = 1e-10;
// Up to this many rows more than that basis, the full decomposition is faster.
constexpr int direct_margin = 60;

// The width of a panel in sparse products, and a multiple of that in dense ones.
constexpr int block_width = 24;
// The residual of each eigenpair, relative to its eigenvalue. That is far below the sampling error
// of a component, and components that stand above the noise converge much further meanwhile.
constexpr double lanczos_tolerance = 0.01;
// Relative to the largest eigenvalue, a smaller residual is rounding error.
constexpr double relative_rounding = 1e-12;

// The form in which Spectra takes a matrix.
struct SpectraOperator {
  const MatrixXd& square;
  double unit;
  Runtime& runtime;

  Index rows() const { return square.rows(); }
  Index cols() const { return square.rows(); }
  void perform_op(const double* x, double* y) const {
    runtime.check_interrupt();
    VectorXd::Map(y, rows()).noalias() =
        square.selfadjointView<Eigen::Lower>() * (VectorXd::Map(x, rows()) / unit);
  }
};

void fill_randomly(Eigen::Ref<VectorXd> vector, Random& random) {
  for (Index i = 0; i < vector.size(); ++i) vector[i] = random.uniform() - 0.5;
}

void subtract_projection(const MatrixXd& basis, MatrixXd& block, Runtime& runtime) {
  block -= matrix::multiply(basis, matrix::multiply_transposed(basis, block, runtime), runtime);
}

// Makes `block` orthonormal, and orthogonal to `basis`, by two rounds of Gram-Schmidt. Where the
// matrix has low rank a column vanishes, and a random one replaces it.
void orthonormalize(const MatrixXd& basis, MatrixXd& block, Random& random, Runtime& runtime) {
  for (int round = 0; round < 2; ++round) {
    const VectorXd lengths = block.colwise().norm();
    subtract_projection(basis, block, runtime);
    for (Index k = 0; k < block.cols(); ++k) {
      auto column = block.col(k);
      for (Index j = 0; j < k; ++j) column -= block.col(j).dot(column) * block.col(j);
      if (column.norm() <= relative_rounding * lengths[k]) fill_randomly(column, random);
      column.normalize();
    }
  }
}

}  // namespace

Eigenpairs compute_eigenpairs(const MatrixXd& square, int count, Runtime& runtime) {
  const int size = static_cast<int>(square.rows());
  // Spectra's tolerance is absolute near zero, so it works in units of the mean eigenvalue.
  SpectraOperator scaled{square, square.trace() / size, runtime};
  if (scaled.unit > 0 && size > direct_margin + 2 * count) {
    Spectra::SymEigsSolver<double, Spectra::LARGEST_ALGE, SpectraOperator> solver(
        &scaled, count, std::max(2 * count + 1, min_basis_size));
    solver.init();
    const bool converged = solver.compute(max_restarts, spectra_tolerance) == count;
    if (converged) return {solver.eigenvalues() * scaled.unit, solver.eigenvectors()};
  }
  const Eigen::SelfAdjointEigenSolver<MatrixXd> solver(square);
  count = std::min(count, size);
  return {solver.eigenvalues().tail(count).reverse(),
          solver.eigenvectors().rightCols(count).rowwise().reverse(),
          solver.info() == Eigen::Success};
}

Eigenpairs run_block_lanczos(const BlockProduct& product, const LanczosOptions& options,
                             Runtime& runtime) {
  Random random(0);
  MatrixXd basis(options.size, 0);
  MatrixXd projected;
  MatrixXd block(options.size, block_width);
  for (Index k = 0; k < block.cols(); ++k) fill_randomly(block.col(k), random);
  for (int step = 1;; ++step) {
    const Index width = std::min<Index>(block_width, options.size - basis.cols());
    const Index basis_size = basis.cols() + width;
    block.conservativeResize(Eigen::NoChange, width);
    orthonormalize(basis, block, random, runtime);
    basis.conservativeResize(Eigen::NoChange, basis_size);
    basis.rightCols(width) = block;

    block = product(block);
    const MatrixXd coupling = matrix::multiply_transposed(basis, block, runtime);
    projected.conservativeResize(basis_size, basis_size);
    projected.rightCols(width) = coupling;
    projected.bottomRows(width) = coupling.transpose();
    block -= matrix::multiply(basis, coupling, runtime);

    const bool is_last = step >= options.max_steps || basis_size == options.size;
    if (!is_last && basis_size < 3 * Index{options.count}) continue;
    // Only the last block of the basis has a product outside it, which gives the residuals.
    Eigenpairs pairs = compute_eigenpairs(projected, options.count, runtime);
    const Eigen::ArrayXd residuals =
        matrix::multiply(block, pairs.vectors.bottomRows(width), runtime).colwise().norm();
    pairs.converged = (residuals <= lanczos_tolerance * pairs.values.array().abs() +
                                        relative_rounding * pairs.values[0])
                          .all();
    if (!pairs.converged && !is_last) continue;
    pairs.vectors = matrix::multiply(basis, pairs.vectors, runtime);
    return pairs;
  }
}

}  // namespace vstmix::embedding
