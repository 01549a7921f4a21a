// Finds the samples that did not measure what the others did, before they can bend a fit.
//
// Ranks make the assessment independent of any calibration or transform.
#ifndef VSTMIX_VST_QUALITY_H
#define VSTMIX_VST_QUALITY_H

#include <vector>

#include "support/matrix_view.h"
#include "support/runtime.h"

namespace vstmix::vst {

enum class Fault : int { none = 0, empty = 1, unrelated = 2, logged = 3, blank = 4 };

struct SampleQuality {
  // Spearman's correlation with all other samples or, if higher, with its replicates. NaN if
  // unknown.
  double agreement;
  double brightness;  // The mean size of its values.
  Fault fault;
};

// A sample of the rows will do. `groups` holds the columns of each group.
std::vector<SampleQuality> assess_samples(const MatrixView& x,
                                          const std::vector<std::vector<int>>& groups,
                                          Runtime& runtime);

}  // namespace vstmix::vst

#endif
