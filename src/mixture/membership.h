// Where new items would fall among the clusters of a point estimate.
#ifndef VSTMIX_MIXTURE_MEMBERSHIP_H
#define VSTMIX_MIXTURE_MEMBERSHIP_H

#include "mixture/chain.h"

namespace vstmix::mixture {

struct Grouping {
  std::vector<int> groups;  // of the problem's items, from zero
  int count = 0;            // of the groups
};

struct Newcomers {
  Items items;
  MeasurementErrorModel measurement_errors;
};

// In each sample a new item joins a cluster or a new one, with its predictive probability,
// summed over its weight. Any measurement errors in its position are first drawn as for a fitted
// item. A cluster passes that on to the groups in proportion to its items in each. Returns the sums
// over samples: for each new item in turn, one for each group and then one for a new cluster.
std::vector<double> sum_memberships(const Problem& problem, const std::vector<Sample>& samples,
                                    const Grouping& grouping, const Newcomers& newcomers,
                                    Runtime& runtime);

}  // namespace vstmix::mixture

#endif
