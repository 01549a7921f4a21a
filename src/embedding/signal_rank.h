// How many principal components hold more than noise.
#ifndef VSTMIX_EMBEDDING_SIGNAL_RANK_H
#define VSTMIX_EMBEDDING_SIGNAL_RANK_H

#include "embedding/pca.h"

namespace vstmix::embedding {

// The last component that is larger than the first component of noise would be, if noise were all
// that is left after it. For a matrix of a by b independent values of unit variance, that is the
// Marchenko-Pastur edge (sqrt(a) + sqrt(b))^2, plus the Tracy-Widom fluctuation (Johnstone 2001).
// Here a and b are the degrees of freedom that centring, the constraints of `x` and the earlier
// components leave. Items or features of unequal variance act as fewer, so each is at most their
// effective number. A component must also exceed the edge that the noisiest features give.
// `item_count` counts a group of replicates once.
int estimate_signal_rank(const matrix::LinearOperator& x, const Pca& pca, double item_count);

struct SignalPca {
  Pca pca;
  int signal_rank = 0;
  double total_variance = 0;  // unweighted
  VectorXd noise_variance;    // of each item, per feature, outside the signal components
};

// A PCA in which no item's own noise makes a component. Of identical items only the first counts,
// technical replicates divide the weight of one item, and the rank is estimated with a noisy item
// weighted by the inverse of its relative noise variance. `duplicates` comes from
// find_duplicates().
SignalPca fit_signal_pca(const matrix::LinearOperator& x, const std::vector<int>& duplicates,
                         const PcaOptions& options, Runtime& runtime);

}  // namespace vstmix::embedding

#endif
