// The chains' labels of points, laid out as the draws of items that the summaries read.
#ifndef VSTMIX_SUMMARY_GATHER_H
#define VSTMIX_SUMMARY_GATHER_H

#include <vector>

#include "support/runtime.h"

namespace vstmix::summary {

struct ChainLabels {
  const int* labels = nullptr;  // from one, each draw's together
  int points = 0;
  std::vector<int> clusters;  // how many each draw has
  // Each item's point, counted from one. Points beyond those of the chain are singleton clusters.
  const int* index = nullptr;
};

// Writes each item's labels in every draw of every chain in turn.
void gather_draws(const std::vector<ChainLabels>& chains, int items, int* result, Runtime& runtime);

}  // namespace vstmix::summary

#endif
