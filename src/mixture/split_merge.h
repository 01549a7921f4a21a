// Metropolis-Hastings moves that split one cluster or merge two.
//
// The posterior has a factor F(C) = alpha Gamma(size) evidence(C) for each cluster C. If q is the
// probability of cutting C into A and B (bisection.h), that split is accepted with probability
//
//   min(1, F(A) F(B) / (F(C) q))
//
// and the merge that undoes it with the inverse ratio. Model::log_evidence() holds the proposal of
// any sampled means. A move that shifts the scale too has one more factor (scale_shift.h).
#ifndef VSTMIX_MIXTURE_SPLIT_MERGE_H
#define VSTMIX_MIXTURE_SPLIT_MERGE_H

#include "mixture/bisection.h"
#include "mixture/scale_shift.h"

namespace vstmix::mixture {

// Two random items propose to split their cluster if they share one, or else to merge their two.
class SplitMerge {
 public:
  SplitMerge(const Problem& problem, Model& model, Partition& partition);

  // Returns whether the scale moved.
  bool sweep(Random& random, int proposals);

 private:
  bool propose(Random& random, int proposals);
  // Each returns whether it was accepted.
  bool try_split(Random& random, const Seeds& seeds, bool shifted);
  bool try_merge(Random& random, const Seeds& seeds, bool shifted);
  // Gives a trial cluster its mean, if the model samples means.
  void propose_mean(Random& random, Cluster& trial);
  // ln F.
  double log_factor(const Cluster& cluster);
  void set_scale(const Matrix& scale);
  void adopt(int k, Cluster& trial);

  Model& model_;
  Partition& partition_;
  Bisection bisection_;
  ScaleShift shift_;
  double shifted_fraction_;
  Cluster merged_;
  Matrix proposed_scale_, former_scale_;
};

}  // namespace vstmix::mixture

#endif
