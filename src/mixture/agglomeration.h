// Greedy merges for the start of a short chain.
//
// A chain that starts from too many clusters needs thousands of sweeps to merge those that overlap,
// because a reversible merge must also be able to retrace the split. A start need not be
// reversible. The Bayes factor for two clusters against their union is about the ratio of their
// posterior densities, times the number of ways to divide the items as well: one over the
// probability that a Gibbs scan between the two would repeat the present division.
#ifndef VSTMIX_MIXTURE_AGGLOMERATION_H
#define VSTMIX_MIXTURE_AGGLOMERATION_H

#include "mixture/state.h"

namespace vstmix::mixture {

// Alternates Gibbs scans with merges of the pairs that have no strong Bayes factor, until none is
// left. The model must integrate out the clusters' means.
void merge_unsupported_clusters(const Problem& problem, State& state, Random& random,
                                Runtime& runtime);

}  // namespace vstmix::mixture

#endif
