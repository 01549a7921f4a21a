#include "mixture/gibbs.h"

#include <cmath>

namespace vstmix::mixture {
namespace {

// Each look for an interrupt reads the clock.
constexpr int items_between_checks = 64 * block_size;
// Within these, a total of weights in single precision has neither lost digits nor overflowed.
constexpr float min_total = 1e-12F;
constexpr float max_total = 1e30F;

}  // namespace

Gibbs::Gibbs(const Layout& layout, Model& model, Partition& partition, Runtime& runtime)
    : model_(model),
      partition_(partition),
      runtime_(runtime),
      means_(model.sampled_means()),
      stride_(layout.stride()),
      auxiliary_means_(means_ == nullptr ? 0 : partition.items().count() * stride_),
      log_new_weights_(partition.items().padded_count() / block_size),
      weights_(static_cast<std::size_t>(partition.items().count()) + 1) {}

void Gibbs::sweep(Random& random) {
  const Items& items = partition_.items();
  if (means_ != nullptr) {
    draw_auxiliary_means(random);
  } else if (!new_weights_current_) {
    model_.score_new_cluster(random, items, log_new_weights_.data());
    new_weights_current_ = true;
  }
  for (first_ = 0; first_ < items.count(); first_ += block_size) {
    if (first_ % items_between_checks == 0) runtime_.check_interrupt();
    visit_block(random);
  }
}

void Gibbs::draw_auxiliary_means(Random& random) {
  const Items& items = partition_.items();
  const double log_alpha = std::log(model_.hyper().alpha);
  for (int i = 0; i < items.count(); ++i) {
    means_->propose_mean(random, items[i], auxiliary_mean(i));
    log_new_weights_[i / block_size][i % block_size] =
        static_cast<float>(log_alpha + means_->log_mean_prior(auxiliary_mean(i)));
  }
}

void Gibbs::visit_block(Random& random) {
  const int lanes = std::min(block_size, partition_.items().count() - first_);
  score_block();
  for (int lane = 0; lane < lanes; ++lane) {
    const int from = partition_.labels()[first_ + lane];
    if (means_ != nullptr && partition_[from].size() == 1) {
      float& log_weight = log_new_weights_[first_ / block_size][lane];
      log_weight = static_cast<float>(std::log(model_.hyper().alpha) +
                                      means_->log_mean_prior(partition_[from].sampled_mean.data()));
      new_weight_[lane] = std::exp(log_weight - top_[lane]);
    }
    // Earlier moves can push a lane's weights out of the range that top_ was chosen for.
    if (const float sum = total_[lane] + new_weight_[lane]; !(sum > min_total && sum < max_total)) {
      score_block();
    }
    const double mass = random.uniform() * (static_cast<double>(total_[lane]) + new_weight_[lane]);
    if (mass < weights_[from][lane]) continue;
    const int to = choose(lane, from, mass - weights_[from][lane]);
    if (to == from || (to == partition_.count() && partition_[from].size() == 1)) continue;
    move(first_ + lane, from, to);
  }
}

void Gibbs::score_clusters(int first, int last) {
  model_.predictive().score({partition_.items().block(first_), partition_.labels() + first_,
                             partition_.begin(), first, last, weights_.data()});
}

void Gibbs::score_block() {
  const simd::InstructionSet instruction_set = runtime_.instruction_set();
  const int count = partition_.count();
  score_clusters(0, count);
  top_ = weights_[count] = log_new_weights_[first_ / block_size];
  raise_to_maximum(instruction_set, weights_.data(), count, top_);
  exponentiate(instruction_set, weights_.data(), count + 1, top_);
  new_weight_ = weights_[count];
  sum_rows(instruction_set, weights_.data(), count, total_);
}

void Gibbs::rescore(int k) {
  score_clusters(k, k + 1);
  exponentiate(runtime_.instruction_set(), &weights_[k], 1, top_);
}

int Gibbs::choose(int lane, int from, double mass) const {
  mass -= new_weight_[lane];
  if (mass < 0) return partition_.count();
  for (int k = 0; k < partition_.count(); ++k) {
    if (k != from) mass -= weights_[k][lane];
    if (mass < 0) return k;
  }
  return from;  // reached only by rounding
}

void Gibbs::move(int item, int from, int to) {
  Predictive& predictive = model_.predictive();
  const Item x = partition_.items()[item];
  if (to == partition_.count()) {
    Cluster& opened = partition_.open();
    if (means_ != nullptr) std::copy_n(auxiliary_mean(item), stride_, opened.sampled_mean.begin());
    opened.moments.add(x);
    predictive.refresh(opened);
  } else {
    predictive.update(partition_[to], x, 1);
  }
  partition_.labels()[item] = to;
  if (partition_[from].size() > 1) {
    predictive.update(partition_[from], x, -1);
    rescore(from);
  } else {
    partition_.close(from);
    weights_[from] = weights_[partition_.count()];
  }
  rescore(partition_.labels()[item]);
  sum_rows(runtime_.instruction_set(), weights_.data(), partition_.count(), total_);
}

}  // namespace vstmix::mixture
