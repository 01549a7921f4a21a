// What lets trees and partners be computed for more items than can be compared pair by pair.
#ifndef VSTMIX_SUMMARY_BLOCKS_H
#define VSTMIX_SUMMARY_BLOCKS_H

#include <vector>

#include "summary/draws.h"
#include "summary/geometry.h"

namespace vstmix::summary {

// Numbers blocks of at most `size` nearby points, by halving along the widest coordinate.
std::vector<int> spatial_blocks(const MatrixView& points, int size);

// For each pair of groups, in the order of R's dist, the mean over their pairs of items of 1 - p
// plus half the squared distance. The mean of p is the inner product of the groups' fractions of
// each drawn cluster, and the mean squared distance is that of their centres plus their total
// variances. Groups are numbered from 0, with none unused.
void group_dissimilarities(const Draws& draws, const MatrixView& points,
                           const std::vector<int>& groups, double* result, Runtime& runtime);

}  // namespace vstmix::summary

#endif
