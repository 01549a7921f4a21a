// Whether a density minimum separates two clusters, or they are pieces of one continuum.
//
// The items of both are projected onto the line that best separates them, each by a linear
// discriminant fitted without it. A continuum has no interval of lower density than those on both
// its sides. So an interval between the clusters is compared with the core of each. If the two were
// equally dense, an item in either would fall in that interval in proportion to its width, which is
// a binomial test.
#ifndef VSTMIX_SUMMARY_DENSITY_MINIMA_H
#define VSTMIX_SUMMARY_DENSITY_MINIMA_H

#include <vector>

#include "summary/geometry.h"
#include "support/runtime.h"

namespace vstmix::summary {

// A handful of items cannot pass the test, so a wide stretch with no item is reported too.
enum class DensityMinimum : int { none = 0, empty = 1, significant = 2 };

// For each pair of clusters of which at least one is a comparison cluster, by columns. Labels run
// from 0.
std::vector<DensityMinimum> find_density_minima(const MatrixView& points,
                                                const std::vector<int>& labels,
                                                const std::vector<bool>& is_comparison,
                                                Runtime& runtime);

}  // namespace vstmix::summary

#endif
