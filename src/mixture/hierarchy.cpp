#include "mixture/hierarchy.h"

#include <cmath>
#include <limits>
#include <stdexcept>

#include "mixture/distributions.h"
#include "mixture/log_product.h"

namespace vstmix::mixture {

void visit_lower(Matrix& matrix, const std::function<void(double&)>& use) {
  for (int a = 0; a < matrix.layout().dim; ++a) {
    for (int b = matrix.layout().first_column(a); b <= a; ++b) use(matrix.row(a)[b]);
  }
}

Hierarchy::Hierarchy(const Prior& prior)
    : Hyperparameters(prior.start),
      prior_(prior),
      layout_(prior.covariance.layout()),
      inverse_covariance_(layout_),
      floor_(layout_.vector()),
      work_(prior.covariance),
      root_(layout_) {
  work_.whiten();
  inverse_covariance_.add_gram(1, work_);
  root_.assign_root(work_);
  for (int a = 0; a < layout_.dim; ++a) floor_[a] = std::sqrt(prior.min_variance) * root_.row(a)[a];
}

void Hierarchy::visit(const std::function<void(double&)>& use) {
  if (learned().alpha) use(alpha);
  if (learned().kappa) use(kappa);
  if (learned().df) use(df);
  if (learned().mean) std::for_each_n(mean.begin(), layout_.dim, use);
  if (learned().scale) visit_lower(scale, use);
  if (learned().tail_df) use(tail_df);
}

void Hierarchy::validate() const {
  if (!(alpha > 0 && kappa > 0 && df > layout_.order() - 1 && tail_df >= 0)) {
    throw std::invalid_argument("A hyperparameter of the mixture is out of range.");
  }
}

// W is Wishart(order, C / order), above its floor.
double Hierarchy::log_scale_prior(const Matrix& candidate) {
  work_ = candidate;
  work_.scale(1 / df);
  const double trace = work_.trace_with(inverse_covariance_);
  const double log_det = work_.whiten();
  root_.assign_root(work_);
  for (int a = 0; a < layout_.dim; ++a) {
    if (root_.row(a)[a] < floor_[a]) return -std::numeric_limits<double>::infinity();
  }
  return -(log_det + layout_.order() * trace) / 2;
}

void Hierarchy::start_scale(const Partition& partition) {
  const int left = partition.items().count() - partition.count();
  if (!learned().scale || partition.count() == 1 || left <= layout_.order()) return;
  scale.clear();
  scale.add(df * prior_.min_variance, prior_.covariance);
  for (const Cluster& cluster : partition) scale.add(df / left, cluster.moments.scatter);
  scale.mirror();
}

void Hierarchy::update_alpha(Random& random, const Partition& partition) {
  if (!learned().alpha) return;
  alpha = slice_positive(random, alpha, [&](double x) {
    return prior_.alpha.log_density(x) + partition.count() * std::log(x) + log_gamma(x) -
           log_gamma(partition.items().count() + x);
  });
}

// The cluster means are integrated out.
void Hierarchy::update_kappa(Random& random, const Partition& partition, const double* distances) {
  if (!learned().kappa) return;
  kappa = slice_positive(random, kappa, [&](double x) {
    LogProduct weights;
    double misfit = 0;
    const double* distance = distances;
    for (const Cluster& cluster : partition) {
      const double weight = x * cluster.weight() / (x + cluster.weight());
      weights.multiply(weight);
      misfit += weight * *distance++;
    }
    return prior_.kappa.log_density(x) + (layout_.dim * weights.log() - misfit) / 2;
  });
}

void Hierarchy::update_mean(Random& random, Matrix& precision, Vector& shift) {
  if (!learned().mean) return;
  precision.add(1, inverse_covariance_);
  inverse_covariance_.add_transposed(prior_.data_mean.data(), layout_.dim, shift.data());
  draw_gaussian(random, precision, shift, mean);
}

void Hierarchy::update_scale(Random& random, const Matrix& precisions, int count) {
  if (!learned().scale) return;
  work_.clear();
  work_.add(layout_.order(), inverse_covariance_);
  work_.add(df, precisions);
  work_.whiten();
  draw_wishart(random, layout_.order() + count * df, work_, root_, floor_.data());
  scale.clear();
  scale.add_gram(df, root_);
  // Rounding leaves the two triangles unequal, and a saved chain has only the lower one.
  scale.mirror();
}

// A random walk on ln u, where u = df - order + 1, with W held. Given the precisions, df would be
// pinned to a few percent; without them it crosses its posterior in a few steps.
bool Hierarchy::update_df(Random& random, double current, const Marginal& marginal) {
  const int order = layout_.order();
  const auto log_prior = [this](double u) { return prior_.excess.log_density(u) + std::log(u); };
  const double u = df - order + 1;
  // The posterior's width varies with the data, so the step's size is drawn too, from 0.1 to 2.
  constexpr double longest_step = 2;
  constexpr double log_step_range = 3;
  const double step = longest_step * std::exp(-log_step_range * random.uniform());
  const double proposed_u = u * std::exp(step * draw_normal(random));
  const double proposed = proposed_u + order - 1;
  work_ = scale;
  if (learned().scale) work_.scale(proposed / df);
  const double log_ratio =
      marginal(proposed, work_) - current + log_prior(proposed_u) - log_prior(u);
  if (!(std::log(random.uniform()) < log_ratio)) return false;
  df = proposed;
  scale = work_;
  return true;
}

}  // namespace vstmix::mixture
