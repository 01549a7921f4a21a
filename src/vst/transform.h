// A fitted transform and its inverse, on whole matrices.
#ifndef VSTMIX_VST_TRANSFORM_H
#define VSTMIX_VST_TRANSFORM_H

#include <vector>

#include "support/runtime.h"
#include "vst/measurements.h"
#include "vst/model.h"

namespace vstmix::vst {

struct TransformOptions {
  double unit = 1;          // The result is z over this,
  bool linear = false;      // or else exp(z). Counts are then only calibrated.
  bool inverse = false;     // Whether to go from such results back to raw values.
  std::vector<int> strata;  // Of each row. Empty if the model has only one.
};

// Writes x.size() values to `out`. The model has one sample for each column of x. Censored values
// are imputed, and the inverse returns them to their bounds. Only counts may be sparse.
void transform(const Measurements& x, const Model& model, const TransformOptions& options,
               Runtime& runtime, double* out);

}  // namespace vstmix::vst

#endif
