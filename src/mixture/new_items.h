// The posterior predictive of items that a chain does not sample.
#ifndef VSTMIX_MIXTURE_NEW_ITEMS_H
#define VSTMIX_MIXTURE_NEW_ITEMS_H

#include "mixture/state.h"
#include "mixture/view.h"

namespace vstmix::mixture {

// A new item joins cluster k in proportion to n_k p(x | the items of k), and opens a cluster in
// proportion to alpha p(x). Both densities are summed over the item's weight (tails.h).
class NewItemScorer {
 public:
  // `state` and `added` must outlive the scorer.
  NewItemScorer(const Layout& layout, State& state, const NewItems& added);

  // To be called when the state has changed. Takes `error_steps` steps of the new items'
  // measurement errors, as for a sampled item.
  void prepare(Random& random, int error_steps);
  // The probabilities of the block of items from `first`: a row for each cluster, and a last one
  // for a new cluster.
  const Lanes* compute_probabilities(int first);

 private:
  void draw_measurement_errors(Random& random, int steps);
  void add_level_terms(const Cluster& cluster);
  void estimate_new_weights(Random& random);

  Layout layout_;
  State& state_;
  Items items_;
  MeasurementErrors measurement_errors_;
  int level_count_ = 1;
  std::vector<LevelTerms> level_terms_;
  Buffer<Lanes> log_new_weights_;  // by block, for a model with sampled means
  Buffer<Lanes> rows_;
};

}  // namespace vstmix::mixture

#endif
