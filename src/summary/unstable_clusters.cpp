#include "summary/unstable_clusters.h"

#include <algorithm>

#include "summary/agreement.h"

namespace vstmix::summary {
namespace {

// A cluster is small below this fraction of the cluster size averaged over items.
constexpr double small_fraction = 0.5;
// A cluster holds together if its pairs are together twice as often as they are apart.
constexpr double min_cohesion = 2.0 / 3;
// One or two items must be a cluster by themselves, since one pair says little.
constexpr int tiny_size = 2;
constexpr double min_stability = 0.5;

}  // namespace

std::vector<int> dissolve_unstable_clusters(const Draws& draws, std::vector<int> labels,
                                            Runtime& runtime) {
  const Clustering clustering = count_overlaps(draws, labels, runtime);
  const std::vector<Cluster>& clusters = clustering.clusters;
  double mean_size = 0;
  for (const int label : labels) mean_size += clusters[label].size();
  mean_size /= draws.items();

  const std::vector<Firmness> firm = firmness(draws, clustering);
  std::vector<int> unstable_items, kept;
  for (int k = 0; k < static_cast<int>(clusters.size()); ++k) {
    const bool loose = firm[k].cohesion < min_cohesion ||
                       (clusters[k].size() <= tiny_size && firm[k].stability <= min_stability);
    if (loose && clusters[k].size() < small_fraction * mean_size) {
      unstable_items.insert(unstable_items.end(), clusters[k].members.begin(),
                            clusters[k].members.end());
    } else {
      kept.push_back(k);
    }
  }
  std::vector<double> best(unstable_items.size());
  for (const int k : kept) {
    runtime.check_interrupt();
    std::vector<int> overlaps(draws.drawn_clusters());
    for (const auto [drawn, items] : clusters[k].overlaps) overlaps[drawn] = items;
    for (std::size_t m = 0; m < unstable_items.size(); ++m) {
      double together = 0;
      draws.visit_drawn(unstable_items[m], [&](int drawn) { together += overlaps[drawn]; });
      together /= clusters[k].size();
      if (together <= best[m]) continue;
      best[m] = together;
      labels[unstable_items[m]] = k;
    }
  }
  return labels;
}

}  // namespace vstmix::summary
