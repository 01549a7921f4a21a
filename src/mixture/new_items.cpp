#include "mixture/new_items.h"

#include <cmath>

namespace vstmix::mixture {

NewItemScorer::NewItemScorer(const Layout& layout, State& state, const NewItems& added)
    : layout_(layout),
      state_(state),
      items_(added.items),
      measurement_errors_(layout, added.measurement_errors, added.items, items_) {}

void NewItemScorer::prepare(Random& random, int error_steps) {
  if (!measurement_errors_.values().empty()) draw_measurement_errors(random, error_steps);
  Model& model = state_.model();
  level_count_ = model.hyper().tail_df == 0 ? 1 : weight_levels;
  level_terms_.clear();
  for (const Cluster& cluster : state_.partition()) add_level_terms(cluster);
  if (model.sampled_means() == nullptr) {
    add_level_terms(model.prepare_empty_cluster());
  } else {
    estimate_new_weights(random);
  }
  rows_.resize(static_cast<std::size_t>(state_.partition().count() + 1) * level_count_);
}

void NewItemScorer::draw_measurement_errors(Random& random, int steps) {
  const Partition& partition = state_.partition();
  std::vector<int> labels = state_.likeliest_labels(items_);
  const auto propose_cluster = [&](int /*item*/) {
    return partition.labels()[random.below(partition.items().count())];
  };
  const Components& components = state_.draw_components(random);
  for (int step = 0; step < steps; ++step) {
    measurement_errors_.jump(random, labels.data(), components, propose_cluster,
                             [&](int item, int cluster) { labels[item] = cluster; });
    measurement_errors_.update(random, labels.data(), components);
  }
}

void NewItemScorer::add_level_terms(const Cluster& cluster) {
  const bool has_tails = level_count_ > 1;
  const LevelValues log_priors =
      has_tails ? log_level_probabilities(state_.model().hyper().tail_df) : LevelValues{};
  for (int level = 0; level < level_count_; ++level) {
    const double variance = (has_tails ? 1 / level_weight(level) : 1) + cluster.centre_variance;
    const double peak =
        log_priors[level] + cluster.join.offset - layout_.dim * std::log(variance) / 2;
    level_terms_.push_back({static_cast<float>(peak), static_cast<float>(1 / variance)});
  }
}

// With sampled means there are no heavy tails, and a new cluster's weight can only be estimated.
void NewItemScorer::estimate_new_weights(Random& random) {
  constexpr int estimate_count = 32;
  const std::size_t block_count = items_.padded_count() / block_size;
  Buffer<Lanes> estimates(estimate_count * block_count);
  for (int e = 0; e < estimate_count; ++e) {
    state_.model().score_new_cluster(random, items_, &estimates[e * block_count]);
  }
  log_new_weights_.resize(block_count);
  std::array<Lanes, estimate_count> rows;
  for (std::size_t b = 0; b < block_count; ++b) {
    for (int e = 0; e < estimate_count; ++e) rows[e] = estimates[e * block_count + b];
    Lanes top = rows[0];
    Lanes total;
    raise_to_maximum(layout_.instruction_set, rows.data(), estimate_count, top);
    exponentiate(layout_.instruction_set, rows.data(), estimate_count, top);
    sum_rows(layout_.instruction_set, rows.data(), estimate_count, total);
    for (int lane = 0; lane < block_size; ++lane) {
      log_new_weights_[b][lane] = top[lane] + std::log(total[lane] / estimate_count);
    }
  }
}

const Lanes* NewItemScorer::compute_probabilities(int first) {
  Model& model = state_.model();
  const int count = state_.partition().count();
  const Block block = items_.block(first);
  model.predictive().score({block, nullptr, state_.partition().begin(), 0, count, rows_.data(),
                            level_terms_.data(), level_count_});
  const std::size_t last = static_cast<std::size_t>(count) * level_count_;
  if (model.sampled_means() == nullptr) {
    model.predictive().score({block, nullptr, &model.get_empty_cluster(), 0, 1, &rows_[last],
                              &level_terms_[last], level_count_});
  } else {
    rows_[last] = log_new_weights_[first / block_size];
  }
  normalize_levels(layout_.instruction_set, rows_.data(), count + 1, level_count_);
  return rows_.data();
}

}  // namespace vstmix::mixture
