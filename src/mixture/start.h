// Where a chain starts.
#ifndef VSTMIX_MIXTURE_START_H
#define VSTMIX_MIXTURE_START_H

#include "mixture/chain.h"

namespace vstmix::mixture {

// About how many centres k-means++ needs to find every cluster, or 1 if clusters are not plain.
// Doubling the centres cuts the variance sharply until then, and only slowly afterwards.
int apparent_clusters(const Problem& problem);

// Puts each item with the nearest of `clusters` randomly chosen, well-separated items.
//
// The more items, the more sweeps it takes to undo a wrong split or merge, and the more each one
// costs. So a large problem starts this way on a small fraction of its items, and grows.
ChainState start_chain(const Problem& problem, std::uint64_t seed, int clusters, Runtime& runtime);

}  // namespace vstmix::mixture

#endif
