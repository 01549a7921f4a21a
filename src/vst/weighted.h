// Logarithms that keep ratios true, with weights for the variance that they leave uneven.
//
// A calibrated value t becomes L(t), the variance function's Logarithm. By the delta method its
// weight is 1 / (L'(m)^2 V(m)), where m is the mean of its replicate set and V includes the spline.
#ifndef VSTMIX_VST_WEIGHTED_H
#define VSTMIX_VST_WEIGHTED_H

#include <vector>

#include "support/matrix_view.h"
#include "support/runtime.h"
#include "vst/model.h"

namespace vstmix::vst {

struct WeightingOptions {
  std::vector<std::vector<int>> groups;  // Each valid sample is in one.
  std::vector<double> mean_gains;        // Of the fitted samples, by stratum.
  std::vector<int> strata;               // Of each row. Empty if the model has only one.
  // The offsets by which each count has been divided, or an empty matrix. One read then stands for
  // gain / factor on the calibrated scale.
  MatrixView factors;
};

// Each has room for every value of x.
struct WeightedValues {
  double* log2;     // Missing where x is.
  double* weights;  // One over the variance of log2.
};

void weighted_log2(const MatrixView& x, const Model& model, const WeightingOptions& options,
                   Runtime& runtime, const WeightedValues& out);

}  // namespace vstmix::vst

#endif
