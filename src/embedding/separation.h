// Well-separated sets of items, which act as cannot-link constraints. No cluster may join two of
// them.
//
// Single linkage joins two sets by their shortest edge. It is cut if it is at least 1.5 times as
// long (less in over ten dimensions) as every edge within one of the sets, and as the median edge,
// and if chance would not give such a ratio anywhere in the data. Among m uniform points in d
// dimensions, the next edge exceeds r times the longest with probability 1 / choose(m - 1 + r^d, m
// - 1). So small sets and few dimensions need a larger ratio. Large data are linked on a sample of
// anchors.
#ifndef VSTMIX_EMBEDDING_SEPARATION_H
#define VSTMIX_EMBEDDING_SEPARATION_H

#include <vector>

#include "support/matrix_view.h"
#include "support/runtime.h"

namespace vstmix::embedding {

// A set is numbered from one. An unconstrained item, which lies between sets or outside them, has
// the negative of its nearest set.
struct Separation {
  std::vector<int> anchors;  // rows of the points; empty if there are no two sets
  std::vector<int> anchor_sets;
  std::vector<int> sets;  // of all the points
};

// `points` has a row for each item. Only `candidates`, which must be distinct points, can be
// anchors.
Separation separate_sets(const MatrixView& points, const std::vector<int>& candidates,
                         Runtime& runtime);

// The set of each row of `points`, which is that of its nearest anchor if no other set is near.
std::vector<int> assign_sets(const MatrixView& points, const MatrixView& anchors,
                             const std::vector<int>& anchor_sets, Runtime& runtime);

}  // namespace vstmix::embedding

#endif
