// One model of all the items, from which each chain takes the items that it samples.
#ifndef VSTMIX_MIXTURE_VIEW_H
#define VSTMIX_MIXTURE_VIEW_H

#include "mixture/problem.h"

namespace vstmix::mixture {

// Items that are scored against a chain's clusters, and are not part of its posterior.
struct NewItems {
  Items items;
  MeasurementErrorModel measurement_errors;
};

struct View {
  Layout layout;
  std::string model;
  MatrixView points;  // items by dimensions
  MeasurementErrorModel measurement_errors;
  Prior prior;
  Moves moves;

  int count() const { return static_cast<int>(points.rows); }
  // `chosen` is increasing.
  NewItems select_items(const std::vector<int>& chosen) const;
  Problem make_problem(const std::vector<int>& chosen) const;
};

// Borrows the items of `problem`.
View make_view(const Problem& problem);

// A simple random sample of `size` indices below `count`, in increasing order.
std::vector<int> draw_subsample(int count, int size, Random& random);

}  // namespace vstmix::mixture

#endif
