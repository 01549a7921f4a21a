// Calibration on a few control rows, such as housekeeping genes or internal standards.
//
// The model is ln x = row effect + sample effect + noise, fitted by weighted least squares. A row's
// weight is one over the sum of its residual variance and the median of those variances, so a
// control that is unstable or has an outlier has little influence.
#ifndef VSTMIX_VST_CONTROLS_H
#define VSTMIX_VST_CONTROLS_H

#include <vector>

#include "support/matrix_view.h"

namespace vstmix::vst {

// The sample effects, which average zero. Values that are not positive count as missing, and a
// sample with no other value has NaN.
std::vector<double> estimate_sample_effects(const MatrixView& controls);

}  // namespace vstmix::vst

#endif
