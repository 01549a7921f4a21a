// Reassigns the members of the small, unstable clusters in the minimum-loss partition.
#ifndef VSTMIX_SUMMARY_UNSTABLE_CLUSTERS_H
#define VSTMIX_SUMMARY_UNSTABLE_CLUSTERS_H

#include <vector>

#include "summary/draws.h"

namespace vstmix::summary {

// Dissolves each small cluster that the draws do not hold together. Each of its items joins the
// remaining cluster with whose items it has the highest mean co-clustering probability, if that is
// above zero. Labels run from 0, and none is unused in those given.
std::vector<int> dissolve_unstable_clusters(const Draws& draws, std::vector<int> labels,
                                            Runtime& runtime);

}  // namespace vstmix::summary

#endif
