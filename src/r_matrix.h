// Glue shared by the entry points: R's matrices as views.
#ifndef VSTMIX_R_MATRIX_H
#define VSTMIX_R_MATRIX_H

#include <Rcpp/Lightest>

#include "support/matrix_view.h"

namespace vstmix {

inline MatrixView view(const Rcpp::NumericMatrix& x, bool transpose = false) {
  const MatrixView full{x.begin(), static_cast<std::size_t>(x.nrow()),
                        static_cast<std::size_t>(x.ncol())};
  return transpose ? full.transposed() : full;
}

}  // namespace vstmix

#endif
