// The membership of the fitted items in the clusters of one partition.
//
// In each draw, an item's co-clustered items vote for their assigned clusters, with one vote in
// all. An item with no co-clustered item votes for none, unless it is a cluster by itself. Its
// membership of a cluster is the mean of these votes over the draws.
#ifndef VSTMIX_SUMMARY_MEMBERSHIP_H
#define VSTMIX_SUMMARY_MEMBERSHIP_H

#include <vector>

#include "summary/overlaps.h"

namespace vstmix::summary {

// Fills a column-major matrix with a row for each item, and a column for each of `count` clusters
// and for none. An item that is in no cluster has the label `count`.
void fill_memberships(const Draws& draws, const Clustering& clustering, int count, double* matrix,
                      Runtime& runtime);

// Each item's membership of its assigned cluster.
std::vector<double> compute_assigned_memberships(const Draws& draws, const Clustering& clustering,
                                                 int count, Runtime& runtime);

}  // namespace vstmix::summary

#endif
