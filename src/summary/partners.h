// The items that each is most often clustered with.
#ifndef VSTMIX_SUMMARY_PARTNERS_H
#define VSTMIX_SUMMARY_PARTNERS_H

#include <vector>

#include "summary/draws.h"
#include "summary/geometry.h"

namespace vstmix::summary {

struct Partner {
  int item = 0;
  double probability = -1;
  double distance = 0;  // squared
};

// Items whose partners are sought among each other, and among some others.
struct PartnerBlock {
  std::vector<int> members;
  std::vector<int> others;
};

// For each item in turn, `count` others: the most probable first and, among equals, the nearest.
// Each item must be in `members` of exactly one block.
std::vector<Partner> find_partners(const RawDraws& raw, const MatrixView& points,
                                   const std::vector<PartnerBlock>& blocks, int count,
                                   Runtime& runtime);

}  // namespace vstmix::summary

#endif
