// Outliers: single values that no other item supports, such as a typing error or a code for
// missing.
#ifndef VSTMIX_PREPROCESS_WINSORIZATION_H
#define VSTMIX_PREPROCESS_WINSORIZATION_H

#include "matrix/storage.h"

namespace vstmix::preprocess {

// An interval for each feature.
struct Limits {
  VectorXd lower;
  VectorXd upper;
};

// Each feature's range without its two highest and two lowest values (fewer under ten items), so
// any three items that agree lie inside it. With too few values it is the whole real line.
Limits compute_trimmed_ranges(const matrix::Storage& x);

// A value is an outlier if it lies outside its trimmed range by more than 3 + 90 / items times the
// width of that range, and of those of nine tenths of the features.
Limits compute_outlier_limits(const Limits& trimmed_ranges, int item_count);

// The values outside `limits`, sorted by item, each with the nearest value inside.
std::vector<matrix::Entry> find_outliers(const matrix::Storage& x, const Limits& limits);

}  // namespace vstmix::preprocess

#endif
