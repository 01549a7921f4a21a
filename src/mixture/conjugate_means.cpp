#include "mixture/conjugate_means.h"

#include <cmath>

#include "mixture/distributions.h"

namespace vstmix::mixture {

ConjugateMeans::ConjugateMeans(const Problem& problem)
    : Model(problem), mean_precision_(layout_), mean_shift_(layout_.vector()) {}

void ConjugateMeans::draw_means(Random& random, const Partition& partition,
                                Components& components) {
  for (int k = 0; k < partition.count(); ++k) {
    const Moments& moments = partition[k].moments;
    const double total = hyper_.kappa + moments.weight;
    Coordinates noise;
    draw_normals(random, layout_.dim, noise.data());
    components.root(k).solve(noise.data());
    for (int a = 0; a < layout_.dim; ++a) {
      const double shrinkage = (hyper_.mean[a] - moments.mean[a]) * hyper_.kappa / total;
      components.mean(k)[a] = moments.mean[a] + shrinkage + noise[a] / std::sqrt(total);
    }
  }
}

void ConjugateMeans::update_mean_prior(Random& random, const Partition& partition,
                                       const Components& components,
                                       const std::function<const Matrix&(int)>& precision) {
  Coordinates shift, white;
  distances_.resize(partition.count());
  for (int k = 0; k < partition.count(); ++k) {
    combine(layout_, partition[k].moments.mean.data(), -1, hyper_.mean.data(), shift.data());
    distances_[k] = components.root(k).multiply(shift.data(), white.data());
  }
  hyper_.update_kappa(random, partition, distances_.data());

  mean_precision_.clear();
  std::fill(mean_shift_.begin(), mean_shift_.end(), 0);
  for (int k = 0; k < partition.count(); ++k) {
    const Moments& moments = partition[k].moments;
    const double weight = 1 / (1 / hyper_.kappa + 1 / moments.weight);
    for (int a = 0; a < layout_.dim; ++a) shift[a] = weight * moments.mean[a];
    const Matrix& cluster_precision = precision(k);
    mean_precision_.add(weight, cluster_precision);
    cluster_precision.add_transposed(shift.data(), layout_.dim, mean_shift_.data());
  }
  hyper_.update_mean(random, mean_precision_, mean_shift_);
}

}  // namespace vstmix::mixture
