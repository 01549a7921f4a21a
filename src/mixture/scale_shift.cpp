#include "mixture/scale_shift.h"

#include <cmath>

namespace vstmix::mixture {
namespace {

// This fraction of the data's covariance keeps that within clusters positive definite.
constexpr double ridge = 1e-4;

}  // namespace

ScaleShift::ScaleShift(const Layout& layout, Model& model, const Partition& partition)
    : layout_(layout),
      model_(model),
      partition_(partition),
      before_(layout),
      after_(layout),
      root_(layout),
      work_(layout) {}

double ScaleShift::whiten_within(const ClusterList& clusters, Matrix& whitener) {
  const Hierarchy& hyper = model_.hyper();
  double items = 0;
  whitener.clear();
  for (const Cluster* cluster : clusters) {
    const double weight = 1 / (hyper.df + cluster->size());
    work_.clear();
    model_.predictive().add_scatter(*cluster, work_);
    whitener.add(weight, work_);
    items += weight * cluster->size();
  }
  whitener.scale(1 / items);
  whitener.add(ridge, hyper.prior().covariance);
  return whitener.whiten() / 2;
}

double ScaleShift::propose(const ClusterList& removed, const ClusterList& added, Matrix& proposed) {
  Hierarchy& hyper = model_.hyper();
  clusters_.clear();
  for (const Cluster& cluster : partition_) clusters_.push_back(&cluster);
  double log_det = -whiten_within(clusters_, before_);
  for (const Cluster* cluster : removed) {
    clusters_.erase(std::find(clusters_.begin(), clusters_.end(), cluster));
  }
  clusters_.insert(clusters_.end(), added.begin(), added.end());
  log_det += whiten_within(clusters_, after_);

  // The scale is the sum of gg' over the rows g of its root, and A takes each row along.
  work_ = hyper.scale;
  work_.whiten();
  root_.assign_root(work_);
  proposed.clear();
  for (int a = 0; a < layout_.dim; ++a) {
    Coordinates row{};
    before_.multiply(root_.row(a), row.data());
    after_.solve(row.data());
    proposed.add_outer(1, row.data());
  }
  proposed.mirror();

  double log_ratio = (layout_.dim + 1) * log_det + hyper.log_scale_prior(proposed) -
                     hyper.log_scale_prior(hyper.scale);
  if (!std::isfinite(log_ratio)) return log_ratio;
  log_ratio -=
      static_cast<double>(clusters_.size()) * model_.log_prior_normalizer(hyper.df, proposed);
  for (const Cluster* cluster : clusters_) {
    log_ratio += model_.log_unnormalized_marginal(*cluster, hyper.df, proposed) -
                 model_.log_evidence(*cluster);
  }
  return log_ratio;
}

}  // namespace vstmix::mixture
