// The hyperparameters that all models share, with their priors and updates (Rasmussen 2000).
//
// With m and C the mean and covariance of the data, lambda is N(m, C) and W is Wishart(order,
// C / order). A cluster's precision is Wishart(beta, inverse(beta W)). lambda and W are drawn from
// their conditionals, alpha and kappa by slice sampling, and beta by a Metropolis step.
#ifndef VSTMIX_MIXTURE_HIERARCHY_H
#define VSTMIX_MIXTURE_HIERARCHY_H

#include <cmath>
#include <functional>

#include "mixture/partition.h"
#include "support/random.h"

namespace vstmix::mixture {

struct Hyperparameters {
  double alpha = 1;    // the Dirichlet process's concentration
  double kappa = 1;    // the items' worth of precision in the prior of a cluster's mean
  double df = 1;       // beta
  double tail_df = 0;  // nu, or 0 for Gaussian clusters
  Vector mean;         // lambda
  Matrix scale;        // beta W

  explicit Hyperparameters(const Layout& layout) : mean(layout.vector()), scale(layout) {}
};

// Which of those are sampled.
struct Learned {
  bool alpha = false;
  bool kappa = false;
  bool df = false;
  bool mean = false;
  bool scale = false;
  bool tail_df = false;
};

// A generalized inverse Gaussian, which covers the gamma and the inverse gamma.
struct PositivePrior {
  double power = 0;
  double rate = 0;
  double inverse_rate = 0;

  double log_density(double x) const { return power * std::log(x) - rate * x - inverse_rate / x; }
};

struct Prior {
  Hyperparameters start;  // the fixed values, and first values of the learned ones
  Learned learned;
  PositivePrior alpha;
  PositivePrior kappa;
  PositivePrior excess;  // of df over the order of the covariance less one
  PositivePrior tail_df;
  Vector data_mean;   // m, the mean of the data
  Matrix covariance;  // C, their covariance
  // The minimum fraction of each of C's conditional variances that W may have. Without it, items in
  // a subspace would make the likelihood unbounded.
  double min_variance = 0;

  explicit Prior(const Layout& layout)
      : start(layout), data_mean(layout.vector()), covariance(layout) {}
};

// Each update leaves a fixed hyperparameter as it is.
class Hierarchy : public Hyperparameters {
 public:
  // The log density of the data for a df and scale, with the precisions integrated out.
  using Marginal = std::function<double(double df, const Matrix& scale)>;

  explicit Hierarchy(const Prior& prior);

  const Prior& prior() const { return prior_; }
  const Learned& learned() const { return prior_.learned; }
  // Visits every learned number, in the order in which a draw saves them.
  void visit(const std::function<void(double&)>& use);
  void validate() const;
  // The log prior density of a scale at the present df, up to a constant.
  double log_scale_prior(const Matrix& candidate);

  // Sets a learned W to the covariance within these clusters. From far above, it falls too slowly.
  void start_scale(const Partition& partition);
  void update_alpha(Random& random, const Partition& partition);
  // `distances` holds each cluster mean's squared distance from lambda, under its precision.
  void update_kappa(Random& random, const Partition& partition, const double* distances);
  // The likelihood of lambda is Gaussian with this precision and precision times mean. Both are
  // overwritten.
  void update_mean(Random& random, Matrix& precision, Vector& shift);
  // Given the sum of `count` cluster precisions.
  void update_scale(Random& random, const Matrix& precisions, int count);
  // Returns whether df moved. `current` is the marginal at the present values.
  bool update_df(Random& random, double current, const Marginal& marginal);

 private:
  const Prior& prior_;
  Layout layout_;
  Matrix inverse_covariance_;
  Vector floor_;  // of the diagonal of W's root
  // These hold nothing from one call to the next.
  Matrix work_;
  Matrix root_;
};

// Visits the lower triangle by rows.
void visit_lower(Matrix& matrix, const std::function<void(double&)>& use);

}  // namespace vstmix::mixture

#endif
