// Counts that were divided by a size factor, as counts per million are, remain multiples of the
// value of one read. Dividing by that value restores the counts, and so each sample's depth.
#ifndef VSTMIX_VST_READ_SIZES_H
#define VSTMIX_VST_READ_SIZES_H

#include <vector>

#include "support/runtime.h"
#include "vst/measurements.h"

namespace vstmix::vst {

// The value of one read in each column, or NaN if the column's small values are not multiples of
// its smallest positive one.
std::vector<double> estimate_read_sizes(const Measurements& x, Runtime& runtime);

}  // namespace vstmix::vst

#endif
