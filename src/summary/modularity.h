// The default point estimate: communities of the graph whose edge weights are the co-clustering
// probabilities p. A loss such as the variation of information favours one cluster where the
// posterior is diffuse; modularity compares each pair with what its items' degrees predict instead.
//
// 1. The modularity of the partition is maximized (Newman and Girvan 2004).
// 2. Modularity cannot resolve small communities, so each is split again in the same way, as far as
//    the draws keep its parts apart.
// 3. Modularity also divides homogeneous graphs, so communities are merged while the mean p between
//    them is not much below that within them.
//
// Every sum of p over a community is a sum over draws of the counts in a contingency table, so no
// matrix of pairs is needed, and the time is linear in the items.
#ifndef VSTMIX_SUMMARY_MODULARITY_H
#define VSTMIX_SUMMARY_MODULARITY_H

#include <vector>

#include "summary/draws.h"

namespace vstmix::summary {

// Labels from 0, with none unused. The items must come in no meaningful order.
std::vector<int> find_communities(const Draws& draws, Runtime& runtime);

}  // namespace vstmix::summary

#endif
