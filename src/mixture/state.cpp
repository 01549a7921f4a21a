#include "mixture/state.h"

namespace vstmix::mixture {

State::State(const Problem& problem)
    : items_(problem.items),
      partition_(problem.layout, items_),
      model_(make_model(problem)),
      tails_(problem.layout, items_, problem.prior.start.tail_df > 0),
      measurement_errors_(problem.layout, problem.measurement_errors, problem.items, items_),
      components_(problem.layout) {}

const Items& State::scatter(Random& random) {
  measurement_errors_.scatter(random);
  return items_;
}

void State::start(const std::vector<int>& labels) {
  partition_.assign(labels);
  model_->hyper().start_scale(partition_);
  model_->initialize(partition_);
  model_->refresh(partition_);
}

void State::load(const Sample& sample) {
  tails_.assign(sample.levels);
  measurement_errors_.assign(sample.measurement_errors);
  partition_.assign(sample.labels);
  model_->load(partition_, sample.parameters);
}

Sample State::save() {
  return {{partition_.labels(), partition_.labels() + items_.count()},
          model_->save(partition_),
          tails_.levels(),
          measurement_errors_.values()};
}

void State::update(Random& random) {
  model_->update(random, partition_, components_);
  if (!tails_.levels().empty() || !measurement_errors_.values().empty()) {
    model_->draw_means(random, partition_, components_);
    jump(random);
    measurement_errors_.update(random, partition_.labels(), components_);
    tails_.update(random, partition_.labels(), components_, model_->hyper());
    partition_.recount();
  }
  model_->refresh(partition_);
}

// The cluster of a random other item is proposed, which matches the prior of the partition. No
// jump opens a cluster, so none may close one.
void State::jump(Random& random) {
  if (measurement_errors_.values().empty()) return;
  const int n = items_.count();
  int* labels = partition_.labels();
  std::vector<int> sizes;
  for (const Cluster& cluster : partition_) sizes.push_back(cluster.size());
  const auto candidate = [&](int item) {
    return labels[sizes[labels[item]] == 1 ? item : (item + 1 + random.below(n - 1)) % n];
  };
  measurement_errors_.jump(random, labels, components_, candidate, [&](int item, int cluster) {
    --sizes[labels[item]];
    ++sizes[cluster];
    labels[item] = cluster;
  });
}

const Components& State::update_measurement_errors(Random& random) {
  model_->draw_precisions(random, partition_, components_);
  model_->draw_means(random, partition_, components_);
  measurement_errors_.update(random, partition_.labels(), components_);
  partition_.recount();
  model_->refresh(partition_);
  return components_;
}

double State::log_density() {
  return model_->log_density(partition_) + tails_.log_density(model_->hyper().tail_df);
}

std::vector<int> State::likeliest_labels(const Items& others) {
  Buffer<Lanes> weights(partition_.count());
  std::vector<int> labels(others.count());
  for (int i = 0; i < others.count(); ++i) {
    const int lane = i % block_size;
    if (lane == 0) {
      model_->predictive().score(
          {others.block(i), nullptr, partition_.begin(), 0, partition_.count(), weights.data()});
    }
    const auto lighter = [lane](const Lanes& a, const Lanes& b) { return a[lane] < b[lane]; };
    labels[i] = static_cast<int>(std::max_element(weights.begin(), weights.end(), lighter) -
                                 weights.begin());
  }
  return labels;
}

}  // namespace vstmix::mixture
