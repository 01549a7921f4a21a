// Moves the learned scale W along with a split or a merge.
//
// Among few items W fits the present clusters so closely that it vetoes any other partition. So a
// move from partition z to z' also takes W to A W A', with A = L(z') inverse(L(z)). L(z) L(z)' is
// the covariance within the clusters of z, each weighted as it bears on W. The reverse move undoes
// this, and its Jacobian is det(A)^(d + 1).
#ifndef VSTMIX_MIXTURE_SCALE_SHIFT_H
#define VSTMIX_MIXTURE_SCALE_SHIFT_H

#include "mixture/model.h"

namespace vstmix::mixture {

using ClusterList = std::vector<const Cluster*>;

// For clusters with separate full covariances, and no sampled parameters.
class ScaleShift {
 public:
  ScaleShift(const Layout& layout, Model& model, const Partition& partition);

  // Sets `proposed` to the scale for a partition in which `added` replace `removed`. Returns the
  // log of what that multiplies the acceptance ratio by: the posterior of the new partition at the
  // new scale over that at the present one, times the Jacobian. `added` must be refreshed.
  double propose(const ClusterList& removed, const ClusterList& added, Matrix& proposed);

 private:
  // Sets `whitener` to inverse(L) for these clusters, and returns ln det L.
  double whiten_within(const ClusterList& clusters, Matrix& whitener);

  Layout layout_;
  Model& model_;
  const Partition& partition_;
  // These hold nothing from one call to the next.
  ClusterList clusters_;
  Matrix before_, after_;  // whiteners of the covariance within clusters
  Matrix root_, work_;
};

}  // namespace vstmix::mixture

#endif
