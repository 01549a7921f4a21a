#include "summary/membership.h"

#include "support/share_work.h"

namespace vstmix::summary {
namespace {

// How many items of a drawn cluster belong to one cluster.
struct Part {
  int cluster;
  int items;
};

// Calls use(item, its memberships) for every item, on any thread.
template <class Use>
void visit_memberships(const Draws& draws, const Clustering& clustering, int none, Runtime& runtime,
                       const Use& use) {
  std::vector<std::vector<Part>> parts(draws.drawn_clusters());
  for (int k = 0; k < static_cast<int>(clustering.clusters.size()); ++k) {
    for (const auto [drawn, items] : clustering.clusters[k].overlaps) {
      parts[drawn].push_back({k, items});
    }
  }
  share_items(runtime, draws.items(), [&](int item) {
    const int assigned = clustering.labels[item];
    std::vector<double> votes(none + 1);
    draws.visit_drawn(item, [&](int drawn) {
      const int coclustered_count = clustering.drawn_sizes[drawn] - 1;
      if (coclustered_count == 0) {
        votes[clustering.clusters[assigned].size() == 1 ? assigned : none] += 1;
        return;
      }
      const double vote = 1.0 / coclustered_count;
      for (const auto [k, items] : parts[drawn])
        votes[k] += vote * (items - (k == assigned ? 1 : 0));
    });
    for (double& total : votes) total /= draws.draws();
    use(item, votes);
  });
}

}  // namespace

void fill_memberships(const Draws& draws, const Clustering& clustering, int count, double* matrix,
                      Runtime& runtime) {
  const auto store = [&](int item, const std::vector<double>& fractions) {
    for (std::size_t k = 0; k < fractions.size(); ++k)
      matrix[k * draws.items() + item] = fractions[k];
  };
  visit_memberships(draws, clustering, count, runtime, store);
}

std::vector<double> compute_assigned_memberships(const Draws& draws, const Clustering& clustering,
                                                 int count, Runtime& runtime) {
  std::vector<double> memberships(draws.items());
  const auto store = [&](int item, const std::vector<double>& fractions) {
    memberships[item] = fractions[clustering.labels[item]];
  };
  visit_memberships(draws, clustering, count, runtime, store);
  return memberships;
}

}  // namespace vstmix::summary
