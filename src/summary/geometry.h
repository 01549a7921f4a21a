// Items as points. Each is a column of a MatrixView, which may have no rows.
#ifndef VSTMIX_SUMMARY_GEOMETRY_H
#define VSTMIX_SUMMARY_GEOMETRY_H

#include <cstddef>

#include "support/matrix_view.h"

namespace vstmix::summary {

inline double squared_distance(const double* a, const double* b, std::size_t dimensions) {
  double total = 0;
  for (std::size_t d = 0; d < dimensions; ++d) total += (a[d] - b[d]) * (a[d] - b[d]);
  return total;
}

// Puts items on a sphere. Each coordinate of `scores` is centred and divided by the square root of
// its standard deviation. A last coordinate of `lift` times the items' winsorized root-mean-square
// length is added, and each item is scaled to length one. Here items are rows, in `scores` and in
// the result.
void spherical_positions(const MatrixView& scores, double lift, double* result);

}  // namespace vstmix::summary

#endif
