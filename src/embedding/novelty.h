// Out-of-distribution detection. An item of an unseen class can fall among the fitted items on
// their components, and differ in all else. So the residuals of a new item are compared with those
// of fitted items, which are cross-validated: each comes from components that were fitted without
// it.
#ifndef VSTMIX_EMBEDDING_NOVELTY_H
#define VSTMIX_EMBEDDING_NOVELTY_H

#include "embedding/embedding.h"

namespace vstmix::embedding {

// Complete profiles, and the entries of them that were imputed, sorted by item.
struct NoveltyItems {
  const Profiles& profiles;
  std::vector<matrix::Entry> missing;
};

struct NoveltyOptions {
  int component_count = 0;
  bool standardize = false;
  std::vector<int> clusters;  // of the reference items, from zero
  int cluster_count = 0;
};

inline constexpr int novelty_folds = 5;

// The in-distribution likelihood ratio of each query item (rows) in each cluster (columns): the
// density of its residuals there over that for an out-of-distribution item, and at most one.
MatrixXd compute_in_distribution_ratios(const NoveltyItems& reference, const NoveltyItems& query,
                                        const NoveltyOptions& options, Runtime& runtime);

}  // namespace vstmix::embedding

#endif
