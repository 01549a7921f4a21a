// Glue shared by the pipeline's entry points: R's vectors and matrices as Eigen's, and back.
#ifndef VSTMIX_R_EIGEN_H
#define VSTMIX_R_EIGEN_H

#include "preprocess/preprocessor.h"
#include "r_matrix.h"

namespace vstmix {

// NULL is an empty vector or matrix.
inline VectorXd read_vector(SEXP x) {
  if (Rf_isNull(x)) return {};
  const Rcpp::NumericVector values(x);
  return VectorXd::Map(values.begin(), values.size());
}

inline MatrixXd read_matrix(SEXP x) {
  if (Rf_isNull(x)) return {};
  const Rcpp::NumericMatrix values(x);
  return MatrixXd::Map(values.begin(), values.nrow(), values.ncol());
}

// R counts from 1, and C++ from 0.
inline std::vector<int> read_indices(SEXP x) {
  std::vector<int> indices = Rf_isNull(x) ? std::vector<int>() : Rcpp::as<std::vector<int>>(x);
  for (int& index : indices) --index;
  return indices;
}

inline Rcpp::NumericVector write_vector(const VectorXd& x) {
  return {x.data(), x.data() + x.size()};
}

inline Rcpp::NumericMatrix write_matrix(const MatrixXd& x) {
  return {static_cast<int>(x.rows()), static_cast<int>(x.cols()), x.data()};
}

inline Rcpp::IntegerVector write_indices(const std::vector<int>& x) {
  Rcpp::IntegerVector indices(x.begin(), x.end());
  for (int& index : indices) ++index;
  return indices;
}

// An element of a list, or NULL if it has none of that name.
inline SEXP get_element(const Rcpp::List& list, const char* name) {
  return list.containsElementNamed(name) ? SEXP(list[name]) : R_NilValue;
}

// `items` comes from fitPreprocessor() or applyPreprocessor() in R.
inline const preprocess::PreprocessedItems& read_items(const Rcpp::List& items) {
  return *Rcpp::XPtr<preprocess::PreprocessedItems>(get_element(items, "pointer")).checked_get();
}

}  // namespace vstmix

#endif
