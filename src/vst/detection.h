// Missing values as censored ones: the probability that a sample detects a feature, and what
// follows for a replicate set in which nothing was detected.
//
// Sample j detects a feature of standardized log2 level u with the probability
//
//   P_j(u) = logistic(c_j) logistic(a_j + b_j u)
//
// whose first factor allows for values that are missing at random. The curve is fitted to whether
// each value was detected, given the mean of its detected replicates. Sets with no detected value
// therefore do not enter it, and true absences cannot bias it.
#ifndef VSTMIX_VST_DETECTION_H
#define VSTMIX_VST_DETECTION_H

#include <array>
#include <vector>

#include "support/matrix_view.h"
#include "vst/weighted.h"

namespace vstmix::vst {

using DetectionCurve = std::array<double, 3>;  // a, b and c.

struct DetectionModel {
  // Of the log2 means of the detected sets. They standardize u, whose prior is standard normal.
  double mean = 0;
  double sd = 1;
  std::vector<DetectionCurve> curves;  // By sample.
};

// `groups` holds the columns of each group of replicates.
DetectionModel fit_detection(const MatrixView& log2, const std::vector<std::vector<int>>& groups);

struct ImputationOptions {
  std::vector<std::vector<int>> groups;
  // Shaped as the values: 1 if a value was not detected, and 0 if it was measured or excluded.
  MatrixView undetected;
};

// Gives each undetected set of a row that was detected elsewhere one value: the posterior mean of
// its level, weighted by the posterior precision once for each undetected sample. One value adds no
// residual degrees of freedom to a linear model, where equal values would deflate its variance. The
// weight is limited so that no contrast with a detected set is more significant than the
// probability of detecting nothing at that set's level.
void impute_undetected(const DetectionModel& model, const ImputationOptions& options,
                       const WeightedValues& values);

}  // namespace vstmix::vst

#endif
