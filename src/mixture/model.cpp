#include "mixture/model.h"

#include <cmath>
#include <map>
#include <stdexcept>

#include "mixture/distributions.h"

namespace vstmix::mixture {

Model::Model(const Problem& problem)
    : layout_(problem.layout),
      hyper_(problem.prior),
      work_(problem.layout),
      empty_(problem.layout) {}

Predictive& Model::trial_predictive() {
  SampledMeans* means = sampled_means();
  return means == nullptr ? predictive() : means->flat_predictive();
}

void Model::score_new_cluster(Random& random, const Items& items, Lanes* out) {
  const double log_alpha = std::log(hyper_.alpha);
  if (const SampledMeans* means = sampled_means()) {
    for (int i = 0; i < items.count(); ++i) {
      out[i / block_size][i % block_size] =
          static_cast<float>(log_alpha + means->estimate_log_density(random, items[i]));
    }
    return;
  }
  predictive().refresh(empty_);
  empty_.join.offset += log_alpha;
  for (int first = 0; first < items.count(); first += block_size) {
    predictive().score({items.block(first), nullptr, &empty_, 0, 1, out++});
  }
}

void Model::update(Random& random, Partition& partition, Components& components) {
  hyper_.update_alpha(random, partition);
  if (hyper_.learned().df) {
    const auto marginal = [this, &partition](double df, const Matrix& scale) {
      return log_marginal(partition, df, scale);
    };
    if (hyper_.update_df(random, current_log_marginal(partition), marginal)) refresh(partition);
  }
  draw_precisions(random, partition, components);
  update_given_precisions(random, partition, components);
}

void Model::draw_precisions(Random& random, const Partition& partition, Components& components) {
  components.resize(partition.count(), partition.count());
  for (int k = 0; k < partition.count(); ++k) {
    draw_wishart(random, hyper_.df + partition[k].size(), partition[k].whitener,
                 components.root(k));
  }
}

double Model::log_wishart_marginal(int size, double df, const Matrix& scale,
                                   Matrix& scatter) const {
  scatter.add(1, scale);
  return log_normalizer(layout_, df + size, scatter.whiten()) - size * log_pi * layout_.dim / 2;
}

double Model::log_prior_normalizer(double df, const Matrix& scale) {
  work_ = scale;
  return log_normalizer(layout_, df, work_.whiten());
}

double Model::log_mean_factor(const Cluster& cluster) {
  return layout_.dim * std::log(predictive().shrunken_weight(cluster) / cluster.weight()) / 2;
}

double Model::log_unnormalized_marginal(const Cluster& cluster, double df, const Matrix& scale) {
  work_.clear();
  predictive().add_scatter(cluster, work_);
  return log_wishart_marginal(cluster.size(), df, scale, work_) + log_mean_factor(cluster);
}

double Model::log_marginal(const Partition& partition, double df, const Matrix& scale) {
  double total = -partition.count() * log_prior_normalizer(df, scale);
  for (const Cluster& cluster : partition) total += log_unnormalized_marginal(cluster, df, scale);
  return total;
}

double Model::current_log_marginal(const Partition& partition) {
  double total = 0;
  for (const Cluster& cluster : partition) total += cluster_log_marginal(cluster);
  return total;
}

double Model::cluster_log_marginal(const Cluster& cluster) {
  return log_normalizer(layout_, hyper_.df + cluster.size(), cluster.log_det) - prior_normalizer_ +
         log_mean_factor(cluster) - cluster.size() * log_pi * layout_.dim / 2;
}

double Model::log_density(const Partition& partition) {
  const double alpha = hyper_.alpha;
  double total = log_gamma(alpha) - log_gamma(alpha + partition.items().count());
  for (const Cluster& cluster : partition) total += std::log(alpha) + log_gamma(cluster.size());
  return total + current_log_marginal(partition);
}

void Model::visit(Partition& /*partition*/, const std::function<void(double&)>& use) {
  hyper_.visit(use);
}

std::vector<double> Model::save(Partition& partition) {
  std::vector<double> values;
  visit(partition, [&values](double& value) { values.push_back(value); });
  return values;
}

void Model::load(Partition& partition, const std::vector<double>& values) {
  std::size_t used = 0;
  visit(partition, [&values, &used](double& value) {
    if (used < values.size()) value = values[used];
    ++used;
  });
  if (used != values.size() ||
      !std::all_of(values.begin(), values.end(), [](double x) { return std::isfinite(x); })) {
    throw std::invalid_argument("The saved parameters do not fit the model.");
  }
  hyper_.scale.mirror();
  hyper_.validate();
  refresh(partition);
}

using MakeModel = std::unique_ptr<Model>(const Problem&);
MakeModel make_conjugate_model, make_shared_model, make_rasmussen_model;

std::unique_ptr<Model> make_model(const Problem& problem) {
  static const std::map<std::string, MakeModel*> models{
      {"conjugate", make_conjugate_model},
      {"shared", make_shared_model},
      {"rasmussen", make_rasmussen_model},
  };
  return models.at(problem.model)(problem);
}

}  // namespace vstmix::mixture
