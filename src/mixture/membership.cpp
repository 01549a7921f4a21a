#include "mixture/membership.h"

#include <cmath>

#include "mixture/state.h"

namespace vstmix::mixture {
namespace {

// Where a new cluster's weight can only be estimated, the mean of this many estimates is used.
constexpr int random_estimates = 32;
// Measurement errors carry over from one sample to the next, so a few steps in each are enough.
constexpr int error_steps = 3;

struct Overlap {
  int cluster = 0;
  int group = 0;
  double fraction = 0;
};

std::vector<Overlap> compute_overlaps(const Partition& partition, const Grouping& grouping) {
  std::vector<int> counts(static_cast<std::size_t>(partition.count()) * grouping.count);
  for (int i = 0; i < partition.items().count(); ++i) {
    ++counts[static_cast<std::size_t>(partition.labels()[i]) * grouping.count + grouping.groups[i]];
  }
  std::vector<Overlap> overlaps;
  const int* count = counts.data();
  for (int k = 0; k < partition.count(); ++k) {
    for (int g = 0; g < grouping.count; ++g, ++count) {
      if (*count > 0) overlaps.push_back({k, g, static_cast<double>(*count) / partition[k].size()});
    }
  }
  return overlaps;
}

// One possible assignment of a new item: its weight, and the log prior of that.
struct Level {
  double weight = 1;
  double log_prior = 0;
};

std::vector<Level> levels_of(double tail_df) {
  if (tail_df == 0) return {Level{}};
  const LevelValues logs = log_level_probabilities(tail_df);
  std::vector<Level> levels(weight_levels);
  for (int level = 0; level < weight_levels; ++level) {
    levels[level] = {level_weight(level), logs[level]};
  }
  return levels;
}

class Placer {
 public:
  Placer(const Problem& problem, const Newcomers& newcomers, const Grouping& grouping)
      : instruction_set_(problem.layout.instruction_set),
        grouping_(grouping),
        state_(problem),
        items_(newcomers.items),
        measurement_errors_(problem.layout, newcomers.measurement_errors, newcomers.items, items_),
        fitted_measurement_errors_(problem.measurement_errors.terms.size()),
        sums_((grouping.count + 1) * items_.padded_count()) {}

  void add(Sample sample) {
    sample.measurement_errors = std::move(fitted_measurement_errors_);
    state_.load(sample);
    if (!sample.measurement_errors.empty() || !measurement_errors_.values().empty())
      draw_measurement_errors();
    fitted_measurement_errors_ = state_.save().measurement_errors;
    add_probabilities();
  }

  std::vector<double> finish() {
    sums_.resize(static_cast<std::size_t>(grouping_.count + 1) * items_.count());
    return std::move(sums_);
  }

 private:
  // Draws keep no measurement errors, so those of the fitted items are drawn again too.
  void draw_measurement_errors() {
    const Partition& partition = state_.partition();
    for (int i = 0; i < items_.count(); ++i) items_.set_weight(i, 1);
    std::vector<int> labels = state_.likeliest_labels(items_);
    const auto candidate = [&](int /*item*/) {
      return partition.labels()[random_.below(partition.items().count())];
    };
    for (int step = 0; step < error_steps; ++step) {
      const Components& components = state_.update_measurement_errors(random_);
      measurement_errors_.jump(random_, labels.data(), components, candidate,
                               [&](int item, int cluster) { labels[item] = cluster; });
      measurement_errors_.update(random_, labels.data(), components);
    }
  }

  void add_probabilities() {
    Model& model = state_.model();
    Partition& partition = state_.partition();
    const std::vector<Level> levels = levels_of(model.hyper().tail_df);
    const std::vector<Overlap> overlaps = compute_overlaps(partition, grouping_);
    const int estimates = model.sampled_means() == nullptr ? 1 : random_estimates;
    const int count = partition.count();
    const int options = count + estimates;
    const std::size_t blocks = items_.padded_count() / block_size;

    new_weights_.resize(levels.size() * estimates * blocks);
    Lanes* estimate = new_weights_.data();
    for (const Level& level : levels) {
      for (int i = 0; i < items_.count(); ++i) items_.set_weight(i, level.weight);
      for (int e = 0; e < estimates; ++e, estimate += blocks) {
        model.score_new_cluster(random_, items_, estimate);
      }
    }
    // A row for each level and option: the clusters, then the estimates for a new one.
    weights_.resize(levels.size() * options);
    const int rows = static_cast<int>(weights_.size());
    for (std::size_t b = 0; b < blocks; ++b) {
      Lanes* row = weights_.data();
      estimate = &new_weights_[b];
      for (const Level& level : levels) {
        Lanes variances;
        variances.fill(static_cast<float>(1 / level.weight));
        const Block block{items_.block(static_cast<int>(b) * block_size).positions,
                          variances.data()};
        model.predictive().score({block, nullptr, partition.begin(), 0, count, row});
        for (int e = 0; e < estimates; ++e, estimate += blocks) row[count + e] = *estimate;
        for (int option = 0; option < options; ++option, ++row) {
          for (float& value : *row) value += static_cast<float>(level.log_prior);
        }
      }
      Lanes top = weights_[0];
      raise_to_maximum(instruction_set_, weights_.data(), rows, top);
      exponentiate(instruction_set_, weights_.data(), rows, top);
      for (int r = options; r < rows; ++r) {
        Lanes& total = weights_[r % options];
        for (int lane = 0; lane < block_size; ++lane) total[lane] += weights_[r][lane];
      }
      add_block(b, weights_.data(), overlaps, estimates);
    }
  }

  // `weights` has a row for each option, summed over the levels.
  void add_block(std::size_t b, const Lanes* weights, const std::vector<Overlap>& overlaps,
                 int estimates) {
    const int count = state_.partition().count();
    Lanes joined, alone;
    sum_rows(instruction_set_, weights, count, joined);
    sum_rows(instruction_set_, weights + count, estimates, alone);
    for (int lane = 0; lane < block_size; ++lane) {
      double* sum = &sums_[(b * block_size + lane) * (grouping_.count + 1)];
      const double new_weight = static_cast<double>(alone[lane]) / estimates;
      const double unit = 1 / (joined[lane] + new_weight);
      for (const Overlap& overlap : overlaps) {
        sum[overlap.group] += weights[overlap.cluster][lane] * overlap.fraction * unit;
      }
      sum[grouping_.count] += new_weight * unit;
    }
  }

  simd::InstructionSet instruction_set_;
  const Grouping& grouping_;
  State state_;
  Items items_;
  MeasurementErrors measurement_errors_;
  std::vector<double> fitted_measurement_errors_;
  std::vector<double> sums_;
  Buffer<Lanes> new_weights_, weights_;
  Random random_{0};
};

}  // namespace

std::vector<double> sum_memberships(const Problem& problem, const std::vector<Sample>& samples,
                                    const Grouping& grouping, const Newcomers& newcomers,
                                    Runtime& runtime) {
  Placer placer(problem, newcomers, grouping);
  for (const Sample& sample : samples) {
    runtime.check_interrupt();
    placer.add(sample);
  }
  return placer.finish();
}

}  // namespace vstmix::mixture
