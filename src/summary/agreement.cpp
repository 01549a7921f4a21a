#include "summary/agreement.h"

#include <algorithm>
#include <cstddef>
#include <numeric>

namespace vstmix::summary {
namespace {

// As a fraction of the largest term of the loss. A smaller distance is rounding error.
constexpr double rounding = 1e-13;

// For each drawn cluster, the draw that it belongs to.
std::vector<int> owning_draws(const Draws& draws) {
  std::vector<int> owners;
  for (int s = 0; s < draws.draws(); ++s) owners.insert(owners.end(), draws.clusters(s), s);
  return owners;
}

// The items that are in a cluster, in a drawn cluster or in both.
double union_size(const Clustering& clustering, const Cluster& cluster, const Overlap& overlap) {
  return cluster.size() + clustering.drawn_sizes[overlap.drawn] - overlap.items;
}

}  // namespace

std::vector<double> confidences(const Draws& draws, const Clustering& clustering,
                                Runtime& runtime) {
  std::vector<double> result(draws.items());
  runtime.parallel_for(clustering.clusters.size(), [&](std::size_t k, int /*worker*/) {
    const Cluster& cluster = clustering.clusters[k];
    std::vector<double> jaccard(draws.drawn_clusters());
    for (const Overlap& overlap : cluster.overlaps) {
      const double either = union_size(clustering, cluster, overlap);
      jaccard[overlap.drawn] = either > 1 ? (overlap.items - 1) / (either - 1) : 1;
    }
    for (const int item : cluster.members) {
      double total = 0;
      draws.visit_drawn(item, [&](int drawn) { total += jaccard[drawn]; });
      result[item] = total / draws.draws();
    }
  });
  return result;
}

std::vector<Firmness> firmness(const Draws& draws, const Clustering& clustering) {
  const std::vector<int> owners = owning_draws(draws);
  std::vector<Firmness> result;
  for (const Cluster& cluster : clustering.clusters) {
    std::vector<double> best(draws.draws());
    double pairs = 0;
    for (const Overlap& overlap : cluster.overlaps) {
      double& jaccard = best[owners[overlap.drawn]];
      jaccard = std::max(jaccard, overlap.items / union_size(clustering, cluster, overlap));
      pairs += overlap.items * (overlap.items - 1.0);
    }
    result.push_back({std::accumulate(best.begin(), best.end(), 0.0) / draws.draws(),
                      pairs / (cluster.size() * (cluster.size() - 1.0) * draws.draws())});
  }
  return result;
}

std::vector<double> distances(const Draws& draws, const Clustering& clustering, Loss loss) {
  const std::vector<int> owners = owning_draws(draws);
  const std::vector<double> terms = loss_terms(loss, draws.items());
  std::vector<double> result(draws.draws());
  for (const Cluster& cluster : clustering.clusters) {
    for (double& distance : result) distance += terms[cluster.size()];
    for (const auto [drawn, items] : cluster.overlaps) result[owners[drawn]] -= 2 * terms[items];
  }
  for (int drawn = 0; drawn < draws.drawn_clusters(); ++drawn) {
    result[owners[drawn]] += terms[clustering.drawn_sizes[drawn]];
  }
  // Rounding must not set a draw apart from an equal partition.
  std::replace_if(
      result.begin(), result.end(), [&](double x) { return x < rounding * terms.back(); }, 0);
  return result;
}

}  // namespace vstmix::summary
