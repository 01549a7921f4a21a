// All clusters have one precision, which is Wishart(beta, inverse(beta W)), and a cluster's mean is
// N(lambda, covariance / kappa). The precision stays in the state, since integrating it out would
// tie every cluster's density to every move.
#include <cmath>

#include "mixture/conjugate_means.h"
#include "mixture/distributions.h"

namespace vstmix::mixture {
namespace {

class SharedModel : public ConjugateMeans {
 public:
  explicit SharedModel(const Problem& problem)
      : ConjugateMeans(problem),
        predictive_(layout_, problem.items.count()),
        root_(layout_),
        precision_(layout_) {}

  Predictive& predictive() override { return predictive_; }

  double log_evidence(const Cluster& cluster) override {
    work_.clear();
    predictive_.add_scatter(cluster, work_);
    return cluster.size() * (root_.log_diagonal() - layout_.dim * log_two_pi / 2) +
           log_mean_factor(cluster) - precision_.trace_with(work_) / 2;
  }

  void initialize(Partition& /*partition*/) override {
    root_ = hyper_.scale;
    root_.whiten();
    root_.scale(std::sqrt(hyper_.df));
  }

  void draw_precisions(Random& random, const Partition& partition,
                       Components& components) override {
    work_ = hyper_.scale;
    for (const Cluster& cluster : partition) predictive_.add_scatter(cluster, work_);
    work_.whiten();
    components.resize(partition.count(), 1);
    draw_wishart(random, hyper_.df + partition.items().count(), work_, components.root(0));
  }

  void refresh(Partition& partition) override {
    set_precision();
    predictive_.reset(mean_prior(), root_);
    for (Cluster& cluster : partition) predictive_.refresh(cluster);
  }

 private:
  void set_precision() {
    precision_.clear();
    precision_.add_gram(1, root_);
  }

  double log_marginal(const Partition& partition, double df, const Matrix& scale) override {
    double total = -log_prior_normalizer(df, scale);
    work_.clear();
    for (const Cluster& cluster : partition) {
      predictive_.add_scatter(cluster, work_);
      total += log_mean_factor(cluster);
    }
    return total + log_wishart_marginal(partition.items().count(), df, scale, work_);
  }

  double current_log_marginal(const Partition& partition) override {
    return log_marginal(partition, hyper_.df, hyper_.scale);
  }

  void update_given_precisions(Random& random, Partition& partition,
                               const Components& components) override {
    root_ = components.root(0);
    set_precision();
    update_mean_prior(random, partition, components,
                      [this](int /*k*/) -> const Matrix& { return precision_; });
    hyper_.update_scale(random, precision_, 1);
  }

  void visit(Partition& partition, const std::function<void(double&)>& use) override {
    Model::visit(partition, use);
    visit_lower(root_, use);
  }

  GaussianPredictive predictive_;
  Matrix root_;
  Matrix precision_;
};

}  // namespace

std::unique_ptr<Model> make_shared_model(const Problem& problem) {
  return std::make_unique<SharedModel>(problem);
}

}  // namespace vstmix::mixture
