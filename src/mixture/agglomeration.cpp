#include "mixture/agglomeration.h"

#include <cmath>
#include <tuple>

#include "mixture/gibbs.h"

namespace vstmix::mixture {
namespace {

// Strong evidence on the scale of Kass and Raftery (1995). The chain itself restores weaker splits.
constexpr double min_log_bayes_factor = 3;
// In nats. Clusters with less than this in doubt do not overlap, and the chain can merge them.
constexpr double min_assignment_cost = 1;
constexpr int max_rounds = 12;
constexpr int scans_per_round = 2;

// Entry a * count + b is minus the log probability that the items of a all stay, given a or b.
std::vector<double> compute_assignment_costs(State& state) {
  // Beyond this many nats, an item adds nothing to the cost.
  constexpr float max_log_odds = 10;
  const Partition& partition = state.partition();
  const Items& items = partition.items();
  const int count = partition.count();
  std::vector<double> costs(static_cast<std::size_t>(count) * count);
  Buffer<Lanes> log_weights(count);
  for (int i = 0; i < items.count(); ++i) {
    const int lane = i % block_size;
    if (lane == 0) {
      state.model().predictive().score({items.block(i), partition.labels() + i, partition.begin(),
                                        0, count, log_weights.data()});
    }
    const int current = partition.labels()[i];
    // The density of an item that is alone is part of its cluster's evidence.
    if (partition[current].size() == 1) continue;
    for (int other = 0; other < count; ++other) {
      const float log_odds =
          std::min(log_weights[other][lane] - log_weights[current][lane], max_log_odds);
      if (log_odds > -max_log_odds)
        costs[current * count + other] += std::log1p(std::exp(log_odds));
    }
  }
  return costs;
}

// Merges disjoint pairs, weakest first. Returns whether there were any.
bool merge_pairs(const Layout& layout, State& state) {
  Model& model = state.model();
  Partition& partition = state.partition();
  const int count = partition.count();
  const std::vector<double> costs = compute_assignment_costs(state);
  std::vector<double> factors;
  for (const Cluster& cluster : partition) factors.push_back(model.log_factor(cluster));
  std::vector<std::tuple<double, int, int>> candidates;
  Cluster merged(layout);

  for (int a = 0; a < count; ++a) {
    for (int b = 0; b < a; ++b) {
      const double cost = costs[a * count + b] + costs[b * count + a];

      if (cost < min_assignment_cost) continue;
      merged.moments = partition[a].moments;
      merged.moments.add(partition[b].moments);
      model.predictive().refresh(merged);
      const double log_bayes_factor = factors[a] + factors[b] - model.log_factor(merged) + cost;
      if (log_bayes_factor < min_log_bayes_factor) candidates.emplace_back(log_bayes_factor, a, b);
    }
  }
  if (candidates.empty()) return false;
  std::sort(candidates.begin(), candidates.end());
  std::vector<int> partners(count, -1);
  for (const auto& [log_bayes_factor, a, b] : candidates) {
    if (partners[a] >= 0 || partners[b] >= 0) continue;
    partners[a] = b;
    partners[b] = a;
  }
  std::vector<int> numbers(count);
  for (int k = 0, next = 0; k < count; ++k) {
    numbers[k] = partners[k] >= 0 && partners[k] < k ? numbers[partners[k]] : next++;
  }
  std::vector<int> labels(partition.items().count());
  for (std::size_t i = 0; i < labels.size(); ++i) labels[i] = numbers[partition.labels()[i]];
  partition.assign(labels);
  model.refresh(partition);
  return true;
}

}  // namespace

void merge_unsupported_clusters(const Problem& problem, State& state, Random& random,
                                Runtime& runtime) {
  Gibbs gibbs(problem.layout, state.model(), state.partition(), runtime);
  for (int round = 0; round < max_rounds; ++round) {
    for (int scan = 0; scan < scans_per_round; ++scan) gibbs.sweep(random);
    if (!merge_pairs(problem.layout, state)) return;
    if (problem.moves.update_interval > 0) state.update(random);
    gibbs.expire_new_weights();
  }
}

}  // namespace vstmix::mixture
