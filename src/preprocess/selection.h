// The choice of the most variable features.
#ifndef VSTMIX_PREPROCESS_SELECTION_H
#define VSTMIX_PREPROCESS_SELECTION_H

#include "preprocess/winsorization.h"

namespace vstmix::preprocess {

struct SelectionOptions {
  std::vector<int> candidates;  // increasing
  int max_features = 0;
  std::vector<int> batches;  // of the items, from zero; empty for none
};

// The candidates with the largest variance within batches, in increasing order. Values count only
// up to `trimmed_ranges`, so one or two extreme ones cannot select a feature.
std::vector<int> select_features(const matrix::Storage& x, const Limits& trimmed_ranges,
                                 const SelectionOptions& options);

}  // namespace vstmix::preprocess

#endif
