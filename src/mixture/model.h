// What the moves need to know of a component model: the prior of each cluster's mean and
// covariance. A model is one file, with a line in the table of model.cpp.
#ifndef VSTMIX_MIXTURE_MODEL_H
#define VSTMIX_MIXTURE_MODEL_H

#include <memory>

#include "mixture/components.h"
#include "mixture/predictive.h"
#include "mixture/problem.h"
#include "mixture/sampled_means.h"

namespace vstmix::mixture {

class Model {
 public:
  explicit Model(const Problem& problem);
  virtual ~Model() = default;

  Hierarchy& hyper() { return hyper_; }

  // Scores and updates the clusters of the chain.
  virtual Predictive& predictive() = 0;
  // Null if the clusters' means are integrated out.
  virtual SampledMeans* sampled_means() { return nullptr; }
  // The log density of a cluster's items. With a sampled mean, it is that of the items and the mean
  // over that of proposing the mean.
  virtual double log_evidence(const Cluster& cluster) = 0;

  // The predictive for the trial clusters of a split or merge, which have no sampled mean yet.
  Predictive& trial_predictive();
  // Sets each item's log weight for a new cluster: alpha times its density under the prior. With
  // sampled means, that is an unbiased estimate. `out` is by block.
  void score_new_cluster(Random& random, const Items& items, Lanes* out);

  // Sets the parameters that a Prior has no first value for.
  virtual void initialize(Partition& /*partition*/) {}
  // Updates the hyperparameters and any sampled means. That takes a draw of the precisions, which
  // is returned in `components`. The clusters then need refresh().
  void update(Random& random, Partition& partition, Components& components);
  // Draws each cluster's precision from its posterior. By default it is Wishart.
  virtual void draw_precisions(Random& random, const Partition& partition, Components& components);
  // Draws each cluster's mean, given the precisions.
  virtual void draw_means(Random& random, const Partition& partition, Components& components) = 0;
  // Passes the hyperparameters on to the predictives and clusters.
  virtual void refresh(Partition& partition) = 0;
  // The log density of data and partition, given the hyperparameters and any sampled means.
  double log_density(const Partition& partition);
  // At any df and scale, the log density of a cluster's items is the first of these less the
  // second, which all clusters share.
  double log_unnormalized_marginal(const Cluster& cluster, double df, const Matrix& scale);
  double log_prior_normalizer(double df, const Matrix& scale);

  std::vector<double> save(Partition& partition);
  void load(Partition& partition, const std::vector<double>& values);

 protected:
  virtual void update_given_precisions(Random& random, Partition& partition,
                                       const Components& components) = 0;
  // Visits every sampled number, in the order in which a Sample holds them.
  virtual void visit(Partition& partition, const std::function<void(double&)>& use);

  // The log density of the data with the precisions integrated out.
  virtual double log_marginal(const Partition& partition, double df, const Matrix& scale);
  // The same at the present values, and one cluster's part of it.
  virtual double current_log_marginal(const Partition& partition);
  double cluster_log_marginal(const Cluster& cluster);
  // The same for `size` items with this scatter about their prior means, which is overwritten.
  double log_wishart_marginal(int size, double df, const Matrix& scale, Matrix& scatter) const;
  // What integrating out a cluster's mean adds to the log density.
  double log_mean_factor(const Cluster& cluster);

  Layout layout_;
  Hierarchy hyper_;
  double prior_normalizer_ = 0;  // at the present df and scale
  Matrix work_;                  // holds nothing from one call to the next

 private:
  Cluster empty_;
};

std::unique_ptr<Model> make_model(const Problem& problem);

}  // namespace vstmix::mixture

#endif
