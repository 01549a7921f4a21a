// A member of the ensemble: an exact chain on a subsample of a view, whose draws label every item.
#ifndef VSTMIX_MIXTURE_MEMBER_H
#define VSTMIX_MIXTURE_MEMBER_H

#include "mixture/chain.h"
#include "mixture/view.h"

namespace vstmix::mixture {

struct MemberOptions {
  ChainOptions chain;
  std::uint64_t seed = 0;
  std::vector<int> subsample;  // increasing
  // Empty, or for each of the view's items its set from separate_sets() in embedding/separation.h.
  const std::vector<int>* separated_sets = nullptr;
};

// Runs the chain on the subsample. In each draw, every other item then takes a label from its
// predictive (new_items.h), independently. Those that open a cluster are taken in turn, and may
// join one that an earlier one opened, so a class that the subsample missed stays together. Last,
// each cluster is split between the separated sets. The labels of a draw depend only on the seed
// and its sweep, so a resumed member repeats them.
ChainResult run_member(const View& view, ChainState state, const MemberOptions& options,
                       Runtime& runtime);

}  // namespace vstmix::mixture

#endif
