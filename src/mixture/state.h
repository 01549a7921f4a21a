// All that a chain samples, in the representation that the moves use.
#ifndef VSTMIX_MIXTURE_STATE_H
#define VSTMIX_MIXTURE_STATE_H

#include "mixture/model.h"
#include "mixture/tails.h"

namespace vstmix::mixture {

class State {
 public:
  explicit State(const Problem& problem);
  State(const State&) = delete;
  State& operator=(const State&) = delete;

  Model& model() { return *model_; }
  Partition& partition() { return partition_; }

  // The items, with their measurement errors at initial values.
  const Items& scatter(Random& random);
  // Takes these labels, with first values of the parameters.
  void start(const std::vector<int>& labels);
  void load(const Sample& sample);
  Sample save();

  // Updates all that the scan and the splits hold fixed: the hyperparameters, and then the
  // measurement errors and weights of the items, given a draw of the clusters' means and
  // precisions.
  void update(Random& random);
  // Draws only the measurement errors, and returns the means and precisions that they were drawn
  // from.
  const Components& update_measurement_errors(Random& random);

  // Of data, weights and partition, given the hyperparameters, measurement errors and any sampled
  // means.
  double log_density();
  // The most probable cluster for each of some other items.
  std::vector<int> likeliest_labels(const Items& others);

 private:
  void jump(Random& random);

  Items items_;
  Partition partition_;
  std::unique_ptr<Model> model_;
  Tails tails_;
  MeasurementErrors measurement_errors_;
  Components components_;
};

}  // namespace vstmix::mixture

#endif
