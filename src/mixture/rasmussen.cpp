// The conditionally conjugate model of Rasmussen (2000), in which a cluster's mean is
// N(lambda, inverse(R)) whatever its covariance, and R ~ Wishart(dim, inverse(dim C)).
//
// The means stay in the state and the precisions are integrated out. A mean drawn from the prior
// would almost never land near an item, so new means are drawn from their posterior under a flat
// prior, and weighted by the true one. For one item this is Neal's (2000) algorithm 8 with an
// importance-weighted auxiliary component.
#include <cmath>

#include "mixture/distributions.h"
#include "mixture/model.h"

namespace vstmix::mixture {
namespace {

class RasmussenModel : public Model, private SampledMeans {
 public:
  explicit RasmussenModel(const Problem& problem)
      : Model(problem),
        given_mean_(layout_, problem.items.count()),
        flat_mean_(layout_, problem.items.count()),
        root_(layout_),
        scale_root_(layout_),
        scale_whitener_(layout_),
        total_(layout_),
        mean_precision_(layout_),
        shift_(layout_.vector()) {}

  Predictive& predictive() override { return given_mean_; }
  SampledMeans* sampled_means() override { return this; }

  // The flat prior uses up one item.
  double log_evidence(const Cluster& cluster) override {
    work_ = cluster.moments.scatter;
    return log_wishart_marginal(cluster.size() - 1, hyper_.df, hyper_.scale, work_) -
           prior_normalizer_ - layout_.dim * std::log(cluster.weight()) / 2 +
           log_mean_prior(cluster.sampled_mean.data());
  }

  void initialize(Partition& partition) override {
    root_ = hyper_.prior().covariance;
    root_.whiten();
    for (Cluster& cluster : partition) cluster.sampled_mean = cluster.moments.mean;
  }

 private:
  Predictive& flat_predictive() override { return flat_mean_; }

  void propose_mean(Random& random, Cluster& cluster) override {
    work_.assign_root(cluster.whitener);
    draw_mean(random, {cluster.moments.mean.data(), cluster.weight()}, cluster.size(), work_,
              cluster.sampled_mean.data());
  }

  void propose_mean(Random& random, const Item& item, double* mean) const override {
    draw_mean(random, item, 1, scale_root_, mean);
  }

  // A far item is best explained by a mean from the prior and a wide covariance, which a proposal
  // near the item would miss. So half of the means come from the prior, and the estimate is the
  // product of prior and likelihood over their mean.
  double estimate_log_density(Random& random, const Item& item) const override {
    Coordinates mean;
    std::fill_n(mean.begin(), layout_.stride(), 0);
    if (random.uniform() < 0.5) {
      propose_mean(random, item, mean.data());
    } else {
      draw_normals(random, layout_.dim, mean.data());
      root_.solve(mean.data());
      combine(layout_, mean.data(), 1, hyper_.mean.data(), mean.data());
    }
    const double prior = log_mean_prior(mean.data());
    const double likelihood = log_first_item(item.position, mean.data());
    return std::log(2.0) + std::min(prior, likelihood) -
           std::log1p(std::exp(-std::abs(prior - likelihood)));
  }

  // The Student posterior of a mean under a flat prior, given the mean and total weight of `size`
  // items. G'G is the posterior scale.
  void draw_mean(Random& random, const Item& pooled, int size, const Matrix& root,
                 double* out) const {
    const double standard_deviation =
        1 / std::sqrt(pooled.weight * draw_chi_square(random, hyper_.df + size - layout_.dim));
    Coordinates normals;
    draw_normals(random, layout_.dim, normals.data());
    for (int a = 0; a < layout_.dim; ++a) normals[a] *= standard_deviation;
    combine(layout_, pooled.position, 0, pooled.position, out);
    root.add_transposed(normals.data(), layout_.dim, out);
  }

  // The density of a cluster's only item, given its mean.
  double log_first_item(const double* x, const double* mean) const {
    Coordinates shift, white;
    combine(layout_, x, -1, mean, shift.data());
    const double distance =
        std::min(max_distance, scale_whitener_.multiply(shift.data(), white.data()));
    return first_item_peak_ - (hyper_.df + 1) / 2 * std::log1p(distance);
  }

  double log_mean_prior(const double* mean) const override {
    Coordinates shift, white;
    combine(layout_, mean, -1, hyper_.mean.data(), shift.data());
    return mean_peak_ - std::min(max_distance, root_.multiply(shift.data(), white.data())) / 2;
  }

  void refresh(Partition& partition) override {
    given_mean_.reset(known_means, hyper_.df, hyper_.scale);
    flat_mean_.reset({&hyper_.mean, 0}, hyper_.df - 1, hyper_.scale);
    prior_normalizer_ = log_prior_normalizer(hyper_.df, hyper_.scale);
    scale_whitener_ = hyper_.scale;
    const double log_det = scale_whitener_.whiten();
    scale_root_.assign_root(scale_whitener_);
    first_item_peak_ = log_normalizer(layout_, hyper_.df + 1, log_det) - prior_normalizer_ -
                       layout_.dim * log_pi / 2;
    mean_peak_ = root_.log_diagonal() - layout_.dim * log_two_pi / 2;
    for (Cluster& cluster : partition) given_mean_.refresh(cluster);
  }

  void draw_means(Random& /*random*/, const Partition& partition, Components& components) override {
    for (int k = 0; k < partition.count(); ++k) components.mean(k) = partition[k].sampled_mean;
  }

  // Draws the means, then W, lambda and R.
  void update_given_precisions(Random& random, Partition& partition,
                               const Components& components) override {
    mean_precision_.clear();
    mean_precision_.add_gram(1, root_);
    total_.clear();
    for (int k = 0; k < partition.count(); ++k) {
      update_cluster(random, components.root(k), mean_precision_, partition[k], total_);
    }
    hyper_.update_scale(random, total_, partition.count());

    std::fill(shift_.begin(), shift_.end(), 0);
    for (const Cluster& cluster : partition) {
      mean_precision_.add_transposed(cluster.sampled_mean.data(), layout_.dim, shift_.data());
    }
    work_ = mean_precision_;
    work_.scale(partition.count());
    hyper_.update_mean(random, work_, shift_);

    work_ = hyper_.prior().covariance;
    work_.scale(layout_.dim);
    for (const Cluster& cluster : partition) {
      Coordinates offset;
      combine(layout_, cluster.sampled_mean.data(), -1, hyper_.mean.data(), offset.data());
      work_.add_outer(1, offset.data());
    }
    work_.whiten();
    draw_wishart(random, layout_.dim + partition.count(), work_, root_);
  }

  // Draws the cluster's mean given its precision G'G and R, and adds that precision to `total`.
  void update_cluster(Random& random, const Matrix& root, const Matrix& r, Cluster& cluster,
                      Matrix& total) {
    work_.clear();
    work_.add_gram(cluster.weight(), root);
    total.add(1 / cluster.weight(), work_);
    std::fill(shift_.begin(), shift_.end(), 0);
    work_.add_transposed(cluster.moments.mean.data(), layout_.dim, shift_.data());
    r.add_transposed(hyper_.mean.data(), layout_.dim, shift_.data());
    work_.add(1, r);
    draw_gaussian(random, work_, shift_, cluster.sampled_mean);
  }

  void visit(Partition& partition, const std::function<void(double&)>& use) override {
    Model::visit(partition, use);
    visit_lower(root_, use);
    for (Cluster& cluster : partition)
      std::for_each_n(cluster.sampled_mean.begin(), layout_.dim, use);
  }

  StudentPredictive given_mean_;
  StudentPredictive flat_mean_;
  Matrix root_;  // of R
  double mean_peak_ = 0;
  Matrix scale_root_;
  Matrix scale_whitener_;
  double first_item_peak_ = 0;
  Matrix total_;           // of the clusters' precisions
  Matrix mean_precision_;  // R
  Vector shift_;           // a Gaussian's precision times its mean
};

}  // namespace

std::unique_ptr<Model> make_rasmussen_model(const Problem& problem) {
  return std::make_unique<RasmussenModel>(problem);
}

}  // namespace vstmix::mixture
