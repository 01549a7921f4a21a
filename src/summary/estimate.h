// The partition with the minimum expected loss.
#ifndef VSTMIX_SUMMARY_ESTIMATE_H
#define VSTMIX_SUMMARY_ESTIMATE_H

#include <vector>

#include "summary/draws.h"
#include "summary/loss.h"
#include "support/runtime.h"

namespace vstmix::summary {

// The tables of the search grow with the square of the number of clusters in a draw.
inline constexpr int max_searched_clusters = 2000;

// Throws std::length_error if a draw has more.
void validate_cluster_count(const Draws& draws);

// Labels from 0, largest cluster first. The items must come in no meaningful order. The search is
// the same for any threads and instruction set, and its time is linear in the items.
std::vector<int> estimate_partition(const Draws& draws, Loss loss, Runtime& runtime);

// The same partition, numbered from 0 by decreasing size.
std::vector<int> number_by_size(const std::vector<int>& labels);

}  // namespace vstmix::summary

#endif
