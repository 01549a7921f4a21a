// One mixture component: the moments of its items, and the predictive density that follows.
#ifndef VSTMIX_MIXTURE_CLUSTER_H
#define VSTMIX_MIXTURE_CLUSTER_H

#include <algorithm>
#include <array>

#include "mixture/items.h"

namespace vstmix::mixture {

// Kept about the mean, so that data far from the origin lose no digits.
struct Moments {
  int size = 0;
  double weight = 0;  // of all the items, by which the mean and scatter are weighted
  Vector mean;
  Matrix scatter;

  explicit Moments(const Layout& layout) : mean(layout.vector()), scatter(layout) {}

  void clear() {
    size = 0;
    weight = 0;
    std::fill(mean.begin(), mean.end(), 0);
    scatter.clear();
  }

  // Adds (sign 1) or removes (sign -1) an item. At least one must remain.
  void add(const Item& item, int sign = 1) {
    Coordinates residual;
    const double added = sign * item.weight;
    const double fraction = added / (weight + added);
    combine(scatter.layout(), item.position, -1, mean.data(), residual.data());
    combine(scatter.layout(), mean.data(), fraction, residual.data(), mean.data());
    scatter.add_outer(weight * fraction, residual.data());
    size += sign;
    weight += added;
  }

  void add(const Moments& other) {
    scatter.add(1, other.scatter);
    add({other.mean.data(), other.weight});
    size += other.size - 1;
  }
};

// The parts of an item's log density that depend on the cluster alone; see scoring.h.
struct Terms {
  double offset = 0;
  double exponent = 0;
};

struct Cluster {
  Moments moments;
  Vector sampled_mean;  // used only by a model with SampledMeans

  // A Predictive derives those of the rest that it needs.
  Vector centre;               // the posterior expectation of the cluster's mean
  Vector white_centre;         // G times that, where all clusters have the precision G'G
  Matrix whitener;             // of the posterior scale
  double log_det = 0;          // of the posterior scale
  double centre_variance = 0;  // in units of the covariance
  Terms join;                  // for an item of another cluster
  Terms stay;                  // for one of its members, as if that had been removed

  explicit Cluster(const Layout& layout)
      : moments(layout),
        sampled_mean(layout.vector()),
        centre(layout.vector()),
        white_centre(layout.vector()),
        whitener(layout) {}

  int size() const { return moments.size; }
  double weight() const { return moments.weight; }
};

}  // namespace vstmix::mixture

#endif
