// A first look at each sample, from which R assesses what kind of data it was given.
#ifndef VSTMIX_VST_COLUMN_RANGES_H
#define VSTMIX_VST_COLUMN_RANGES_H

#include <limits>
#include <vector>

#include "support/runtime.h"
#include "vst/measurements.h"

namespace vstmix::vst {

// Missing values are left out. The zeros that a sparse matrix does not store are counted.
struct ColumnRange {
  double min = std::numeric_limits<double>::infinity();
  double max = -std::numeric_limits<double>::infinity();
  int present = 0;
  int zeros = 0;
};

std::vector<ColumnRange> column_ranges(const Measurements& x, Runtime& runtime);

}  // namespace vstmix::vst

#endif
