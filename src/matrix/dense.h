// Dense matrices that the pipeline owns, and their products on the SIMD kernels.
#ifndef VSTMIX_MATRIX_DENSE_H
#define VSTMIX_MATRIX_DENSE_H

#include <Eigen/Core>
#include <algorithm>
#include <vector>

#include "matrix/product.h"

namespace vstmix {

using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;

namespace matrix {

inline MatrixView make_view(const MatrixXd& x) {
  return {x.data(), static_cast<std::size_t>(x.rows()), static_cast<std::size_t>(x.cols())};
}

inline MatrixXd multiply(const MatrixView& a, const MatrixView& b, Runtime& runtime) {
  MatrixXd result = MatrixXd::Zero(static_cast<Index>(a.rows), static_cast<Index>(b.columns));
  if (a.columns > 0) add_product(a, b.transposed(), result.data(), runtime);
  return result;
}

inline MatrixXd multiply(const MatrixXd& a, const MatrixXd& b, Runtime& runtime) {
  return multiply(make_view(a), make_view(b), runtime);
}

// a'b
inline MatrixXd multiply_transposed(const MatrixXd& a, const MatrixXd& b, Runtime& runtime) {
  return multiply(make_view(a).transposed(), make_view(b), runtime);
}

inline MatrixXd gather_rows(const MatrixXd& x, const std::vector<int>& rows) {
  MatrixXd gathered(rows.size(), x.cols());
  for (Index k = 0; k < gathered.rows(); ++k) gathered.row(k) = x.row(rows[k]);
  return gathered;
}

// `values` must not be empty.
inline double compute_median(std::vector<double> values) {
  const auto upper = values.begin() + static_cast<std::ptrdiff_t>(values.size() / 2);
  std::nth_element(values.begin(), upper, values.end());
  return values.size() % 2 == 1 ? *upper : (*upper + *std::max_element(values.begin(), upper)) / 2;
}

}  // namespace matrix
}  // namespace vstmix

#endif
