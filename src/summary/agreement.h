// How well the draws agree with one partition.
#ifndef VSTMIX_SUMMARY_AGREEMENT_H
#define VSTMIX_SUMMARY_AGREEMENT_H

#include <vector>

#include "summary/loss.h"
#include "summary/overlaps.h"

namespace vstmix::summary {

// For each item, the mean Jaccard index of its co-clustered items in a draw with those in the
// partition. It is 1 in a draw where it has none in either.
std::vector<double> confidences(const Draws& draws, const Clustering& clustering, Runtime& runtime);

// How well one cluster holds together.
struct Firmness {
  double stability;  // its mean Jaccard index with the most similar cluster of a draw
  double cohesion;   // the mean co-clustering probability of its pairs, or NaN if it has none
};

std::vector<Firmness> firmness(const Draws& draws, const Clustering& clustering);

// Each draw's loss against the partition.
std::vector<double> distances(const Draws& draws, const Clustering& clustering, Loss loss);

}  // namespace vstmix::summary

#endif
