// Small symmetric and lower-triangular matrices, with rows padded for SIMD.
//
// Eigen picks its instructions at compile time, and at ten dimensions its set-up costs more than
// the arithmetic. These few operations are dispatched at run time and never allocate.
#ifndef VSTMIX_MIXTURE_MATRIX_H
#define VSTMIX_MIXTURE_MATRIX_H

#include <array>
#include <boost/align/aligned_allocator.hpp>
#include <cstddef>
#include <vector>

#include "support/runtime.h"

namespace vstmix::mixture {

template <class T>
using Buffer = std::vector<T, boost::alignment::aligned_allocator<T, simd::widest_bytes>>;

// Holds Layout::stride() numbers, of which those past the dimension stay zero.
using Vector = Buffer<double>;

// Kernels keep vectors on the stack, so their length needs a limit.
inline constexpr int max_dim = 256;

// Room for a Vector on the stack.
struct alignas(simd::widest_bytes) Coordinates : std::array<double, max_dim> {};

struct Layout {
  int dim = 0;
  bool diagonal = false;
  simd::InstructionSet instruction_set = simd::InstructionSet::baseline;
  Runtime* runtime = nullptr;

  std::size_t stride() const {
    constexpr std::size_t lanes = simd::widest_bytes / sizeof(double);
    return (dim + lanes - 1) / lanes * lanes;
  }
  Vector vector() const { return Vector(stride()); }
  // A diagonal matrix is `dim` independent blocks of order one.
  int order() const { return diagonal ? 1 : dim; }
  int blocks() const { return diagonal ? dim : 1; }
  // In many dimensions, one operation on every cluster can take seconds.
  void check_interrupt() const {
    constexpr int max_quick_order = 32;
    if (order() > max_quick_order) runtime->check_interrupt();
  }
  int first_column(int row) const { return diagonal ? row : 0; }
};

// out = x + weight * y
void combine(const Layout& layout, const double* x, double weight, const double* y, double* out);

double dot(const Layout& layout, const double* x, const double* y);

class Matrix {
 public:
  explicit Matrix(const Layout& layout);

  const Layout& layout() const { return layout_; }
  // The rows of a diagonal matrix overlap, so that only its diagonal is stored.
  double* row(int a) { return values_.data() + a * row_step_; }
  const double* row(int a) const { return values_.data() + a * row_step_; }

  void clear();
  // Copies the lower triangle to the upper.
  void mirror();
  void scale(double factor);
  void add(double weight, const Matrix& other);
  void add_outer(double weight, const double* x);
  // Adds weight * G'G.
  void add_gram(double weight, const Matrix& g);
  // The trace of the product of two symmetric matrices.
  double trace_with(const Matrix& other) const;

  // ln det of a triangular matrix.
  double log_diagonal() const;

  // out = M x. Returns the squared length of out.
  double multiply(const double* x, double* out) const;
  // Replaces x by the solution of M out = x, for a triangular M.
  void solve(double* x) const;
  // out += M'x, using the first `rows` rows.
  void add_transposed(const double* x, int rows, double* out) const;

  // Replaces a symmetric A by its whitener, the lower-triangular U with U'U = inverse(A), and
  // returns ln det A. Throws unless A is positive definite.
  double whiten();
  // Becomes the lower-triangular G with G'G = A, given the whitener of A.
  void assign_root(const Matrix& whitener);
  // Turns the whitener of A into that of A + weight * xx', and returns the rise in ln det A.
  // Returns NaN and leaves the matrix undefined if that would cancel too many digits.
  double update_whitener(double weight, const double* x);

 private:
  Layout layout_;
  std::size_t row_step_;
  Buffer<double> values_;
};

}  // namespace vstmix::mixture

#endif
