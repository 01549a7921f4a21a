#include "mixture/predictive.h"

#include <cmath>

#include "mixture/distributions.h"

namespace vstmix::mixture {
namespace {

// An item alone in its cluster stays there only by way of a new cluster.
constexpr Terms impossible{-1e30, 0};

}  // namespace

Predictive::Predictive(const Layout& layout, int items)
    : layout_(layout), size_terms_(static_cast<std::size_t>(items) + 1) {}

void Predictive::reset_mean_prior(const MeanPrior& prior) {
  lambda_ = prior.lambda;
  kappa_ = prior.kappa;
  ++version_;
}

void Predictive::add_scatter(const Cluster& cluster, Matrix& total) const {
  if (cluster.size() == 0) return;
  Coordinates shift;
  combine(layout_, cluster.moments.mean.data(), -1, prior_mean(cluster), shift.data());
  total.add(1, cluster.moments.scatter);
  total.add_outer(shrunken_weight(cluster), shift.data());
}

void Predictive::set_centre(Cluster& cluster) const {
  double* centre = cluster.centre.data();
  const double fraction = cluster.weight() / (kappa_ + cluster.weight());
  combine(layout_, cluster.moments.mean.data(), -1, prior_mean(cluster), centre);
  combine(layout_, prior_mean(cluster), fraction, centre, centre);
}

double Predictive::size_term(int size) {
  Cached& term = size_terms_[size];
  if (term.version != version_) term = {std::log(std::max(size, 1)) + log_peak(size), version_};
  return term.value;
}

void Predictive::set_terms(Cluster& cluster, double joining, double staying) {
  const int size = cluster.size();
  cluster.centre_variance = 1 / (kappa_ + cluster.weight());
  cluster.join = {size_term(size) - cluster.log_det / 2, joining};
  cluster.stay = size > 1 ? Terms{size_term(size - 1) - cluster.log_det / 2, staying} : impossible;
}

void StudentPredictive::reset(const MeanPrior& prior, double df, const Matrix& scale) {
  reset_mean_prior(prior);
  df_ = df;
  scale_ = scale;
}

double StudentPredictive::log_peak(int size) const {
  const double half = (df_ + size + 1) / 2;
  return layout_.blocks() * (log_gamma(half) - log_gamma(half - layout_.order() / 2.0)) -
         layout_.dim * log_pi / 2;
}

void StudentPredictive::set_student_terms(Cluster& cluster) {
  set_terms(cluster, (df_ + cluster.size() + 1) / 2, -(df_ + cluster.size() - 1) / 2);
}

void StudentPredictive::refresh(Cluster& cluster) {
  set_centre(cluster);
  cluster.whitener = scale_;
  add_scatter(cluster, cluster.whitener);
  cluster.log_det = cluster.whitener.whiten();
  set_student_terms(cluster);
}

void StudentPredictive::update(Cluster& cluster, const Item& item, int sign) {
  Coordinates residual;
  double* centre = cluster.centre.data();
  const double added = sign * item.weight;
  const double gain = added / (1 + added * cluster.centre_variance);
  cluster.moments.add(item, sign);
  combine(layout_, item.position, -1, centre, residual.data());
  combine(layout_, centre, added / (kappa_ + cluster.weight()), residual.data(), centre);
  cluster.log_det += cluster.whitener.update_whitener(gain, residual.data());
  if (std::isnan(cluster.log_det)) {
    refresh(cluster);
  } else {
    set_student_terms(cluster);
  }
}

void StudentPredictive::score(const ScoreRequest& request) const {
  (layout_.diagonal ? score_diagonal : score_full)(layout_, request);
}

void GaussianPredictive::reset(const MeanPrior& prior, const Matrix& root) {
  reset_mean_prior(prior);
  root_ = root;
  log_peak_ = root.log_diagonal() - layout_.dim * log_two_pi / 2;
}

void GaussianPredictive::refresh(Cluster& cluster) {
  set_centre(cluster);
  root_.multiply(cluster.centre.data(), cluster.white_centre.data());
  set_terms(cluster, 0.5, -0.5);
}

void GaussianPredictive::update(Cluster& cluster, const Item& item, int sign) {
  cluster.moments.add(item, sign);
  refresh(cluster);
}

}  // namespace vstmix::mixture
