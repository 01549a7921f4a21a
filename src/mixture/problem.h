// One posterior, and one point of it.
#ifndef VSTMIX_MIXTURE_PROBLEM_H
#define VSTMIX_MIXTURE_PROBLEM_H

#include <cstdint>
#include <string>

#include "mixture/hierarchy.h"
#include "mixture/measurement_errors.h"

namespace vstmix::mixture {

struct Moves {
  int proposals = 0;        // split-merge proposals in a sweep
  int update_interval = 0;  // sweeps between updates of the parameters; 0 if there are none
  double scale_shifts = 0;  // the fraction of proposals that move the scale too; see scale_shift.h
  // Tests try split-merge alone, and its annealed variant alone, since the scan would hide a fault.
  bool scan = true;
  bool always_anneal = false;
};

// What all chains of one posterior share.
struct Problem {
  Layout layout;
  std::string model;  // a name in the table of model.cpp
  Items items;        // as observed
  MeasurementErrorModel measurement_errors;
  Prior prior;
  Moves moves;
};

struct Sample {
  std::vector<int> labels;                 // from zero
  std::vector<double> parameters;          // in the order of Model::visit()
  std::vector<std::uint8_t> levels;        // of the items' weights; empty for Gaussian clusters
  std::vector<double> measurement_errors;  // one for each term of the MeasurementErrorModel
};

}  // namespace vstmix::mixture

#endif
