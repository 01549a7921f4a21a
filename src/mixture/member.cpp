#include "mixture/member.h"

#include <cmath>
#include <unordered_map>
#include <utility>

#include "mixture/new_items.h"

namespace vstmix::mixture {
namespace {

// Held-out items are copied for scoring this many at a time, so memory does not grow with them.
constexpr std::size_t chunk_size = 4096;
// Their measurement errors start at zero in each draw, and take this many steps.
constexpr int error_steps = 6;
// They open at most this many clusters in a draw, which bounds its time.
constexpr std::size_t max_opened_clusters = 1000;

// The index of the row that `mass` falls into, within one lane.
int find_row(const Lanes* rows, int count, int lane, double mass) {
  for (int row = 0; row + 1 < count; ++row) {
    mass -= rows[row][lane];
    if (mass < 0) return row;
  }
  return count - 1;
}

// A Chinese restaurant process among the items that opened a cluster, each with a weight of one.
// Returns their labels, from zero.
std::vector<int> cluster_sequentially(const Layout& layout, State& state, const Items& items,
                                      Random& random) {
  Predictive& predictive = state.model().trial_predictive();
  // The predictive knows no cluster larger than the subsample.
  const int max_size = state.partition().items().count();
  Buffer<Lanes> log_new_weights(items.padded_count() / block_size);
  state.model().score_new_cluster(random, items, log_new_weights.data());
  std::vector<Cluster> clusters;
  Buffer<Lanes> log_weights(max_opened_clusters);
  std::vector<int> labels(items.count());
  std::vector<double> weights;
  for (int i = 0; i < items.count(); ++i) {
    const int lane = i % block_size;
    const auto score_clusters = [&](int first, int last) {
      predictive.score(
          {items.block(i - lane), nullptr, clusters.data(), first, last, log_weights.data()});
    };
    if (lane == 0) score_clusters(0, static_cast<int>(clusters.size()));
    weights.clear();
    for (std::size_t k = 0; k < clusters.size(); ++k) weights.push_back(log_weights[k][lane]);
    if (clusters.size() < max_opened_clusters)
      weights.push_back(log_new_weights[i / block_size][lane]);
    const double top = *std::max_element(weights.begin(), weights.end());
    double total = 0;
    for (double& weight : weights) weight = total += std::exp(weight - top);
    const auto chosen =
        std::lower_bound(weights.begin(), weights.end() - 1, random.uniform() * total);
    const int k = labels[i] = static_cast<int>(chosen - weights.begin());
    if (k == static_cast<int>(clusters.size())) clusters.emplace_back(layout);
    if (clusters[k].size() == max_size) continue;
    clusters[k].moments.add(items[i]);
    predictive.refresh(clusters[k]);
    score_clusters(k, k + 1);
  }
  return labels;
}

std::vector<int> label_all_items(const View& view, const std::vector<int>& subsample, State& state,
                                 Random& random) {
  const int cluster_count = state.partition().count();
  std::vector<int> labels(view.count(), -1);
  for (std::size_t k = 0; k < subsample.size(); ++k) {
    labels[subsample[k]] = state.partition().labels()[k];
  }
  std::vector<int> chunk, openers;
  for (int next = 0; next < view.count(); chunk.clear()) {
    view.layout.runtime->check_interrupt();
    for (; next < view.count() && chunk.size() < chunk_size; ++next) {
      if (labels[next] < 0) chunk.push_back(next);
    }
    const NewItems held_out = view.select_items(chunk);
    NewItemScorer scorer(view.layout, state, held_out);
    scorer.prepare(random, error_steps);
    const Lanes* probabilities = nullptr;
    for (int k = 0; k < held_out.items.count(); ++k) {
      if (k % block_size == 0) probabilities = scorer.compute_probabilities(k);
      labels[chunk[k]] =
          find_row(probabilities, cluster_count + 1, k % block_size, random.uniform());
      if (labels[chunk[k]] == cluster_count) openers.push_back(chunk[k]);
    }
  }
  const std::vector<int> opened =
      cluster_sequentially(view.layout, state, Items(view.layout, view.points, openers), random);
  for (std::size_t k = 0; k < openers.size(); ++k) labels[openers[k]] += opened[k];
  return labels;
}

// Each cluster becomes one cluster for each set that has members in it. An unconstrained item joins
// the part of its nearest set or, if its cluster has none, the largest part.
void split_clusters(const std::vector<int>& sets, std::vector<int>& labels) {
  const auto make_key = [&](std::size_t i) {
    return static_cast<std::int64_t>(labels[i]) << 32 | std::abs(sets[i]);
  };
  struct Part {
    int label = 0;
    int size = 0;
  };
  std::unordered_map<std::int64_t, Part> parts;
  std::vector<Part> largest(*std::max_element(labels.begin(), labels.end()) + 1);
  auto label_count = static_cast<int>(largest.size());
  for (std::size_t k = 0; k < largest.size(); ++k) largest[k].label = static_cast<int>(k);
  for (std::size_t i = 0; i < labels.size(); ++i) {
    if (sets[i] < 0) continue;
    Part& part = parts[make_key(i)];
    // A cluster's first part keeps its label.
    if (part.size++ == 0) part.label = largest[labels[i]].size == 0 ? labels[i] : label_count++;
    if (part.size > largest[labels[i]].size) largest[labels[i]] = part;
  }
  for (std::size_t i = 0; i < labels.size(); ++i) {
    const auto part = parts.find(make_key(i));
    labels[i] = (part == parts.end() ? largest[labels[i]] : part->second).label;
  }
}

}  // namespace

ChainResult run_member(const View& view, ChainState state, const MemberOptions& options,
                       Runtime& runtime) {
  const Problem problem = view.make_problem(options.subsample);
  const auto complete_labels = [&](Sample& sample, std::int64_t sweep) {
    if (problem.items.count() < view.count()) {
      // A state of its own leaves the chain's untouched.
      State drawn(problem);
      drawn.load(sample);
      Random random(Random(options.seed)() + static_cast<std::uint64_t>(sweep));
      sample.labels = label_all_items(view, options.subsample, drawn, random);
    }
    if (!options.separated_sets->empty()) split_clusters(*options.separated_sets, sample.labels);
  };
  ChainOptions chain = options.chain;
  chain.on_draw = complete_labels;
  return run_chain(problem, std::move(state), chain, runtime);
}

}  // namespace vstmix::mixture
