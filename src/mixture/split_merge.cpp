#include "mixture/split_merge.h"

#include <cmath>

#include "mixture/distributions.h"

namespace vstmix::mixture {

SplitMerge::SplitMerge(const Problem& problem, Model& model, Partition& partition)
    : model_(model),
      partition_(partition),
      bisection_(problem, model, partition),
      shift_(problem.layout, model, partition),
      shifted_fraction_(problem.moves.scale_shifts),
      merged_(problem.layout),
      proposed_scale_(problem.layout),
      former_scale_(problem.layout) {}

bool SplitMerge::sweep(Random& random, int proposals) {
  bool moved = false;
  for (int proposal = 0; proposal < proposals; ++proposal) moved |= propose(random, proposals);
  return moved;
}

bool SplitMerge::propose(Random& random, int proposals) {
  const int n = partition_.items().count();
  if (n < 2) return false;
  const int first = random.below(n);
  const Seeds seeds{first, (first + 1 + random.below(n - 1)) % n};
  const Cluster& one = partition_[partition_.labels()[seeds[0]]];
  const Cluster& other = partition_[partition_.labels()[seeds[1]]];
  // Large clusters are picked most often and cost the most. Skipping some, by a size that a split
  // and its merge share, cuts no more items in a sweep than there are, on average.
  const int size = one.size() + (&one == &other ? 0 : other.size());
  if (random.uniform() * size * proposals > n) return false;
  const bool shifted = shifted_fraction_ > 0 && random.uniform() < shifted_fraction_;
  const bool accepted =
      &one == &other ? try_split(random, seeds, shifted) : try_merge(random, seeds, shifted);
  return accepted && shifted;
}

void SplitMerge::propose_mean(Random& random, Cluster& trial) {
  if (SampledMeans* means = model_.sampled_means()) means->propose_mean(random, trial);
}

double SplitMerge::log_factor(const Cluster& cluster) {
  return std::log(model_.hyper().alpha) + log_gamma(cluster.size()) + model_.log_evidence(cluster);
}

void SplitMerge::set_scale(const Matrix& scale) {
  model_.hyper().scale = scale;
  model_.refresh(partition_);
}

void SplitMerge::adopt(int k, Cluster& trial) {
  std::swap(partition_[k], trial);
  model_.predictive().refresh(partition_[k]);
}

bool SplitMerge::try_split(Random& random, const Seeds& seeds, bool shifted) {
  const int parent = partition_.labels()[seeds[0]];
  Cut& cut = bisection_.cut(random, seeds, {});
  double log_ratio = -cut.log_probability - log_factor(partition_[parent]);
  if (std::isnan(log_ratio)) return false;
  for (Cluster& half : cut.halves) {
    propose_mean(random, half);
    log_ratio += log_factor(half);
  }
  auto& [first, second] = cut.halves;
  if (shifted)
    log_ratio += shift_.propose({&partition_[parent]}, {&first, &second}, proposed_scale_);
  if (!(std::log(random.uniform()) < log_ratio)) return false;

  if (shifted) set_scale(proposed_scale_);
  const int opened = partition_.count();
  partition_.open();
  adopt(parent, first);
  adopt(opened, second);
  cut.label_second(partition_.labels(), opened);
  return true;
}

bool SplitMerge::try_merge(Random& random, const Seeds& seeds, bool shifted) {
  int* labels = partition_.labels();
  const int kept = labels[seeds[0]];
  const int closed = labels[seeds[1]];
  merged_.moments = partition_[kept].moments;
  merged_.moments.add(partition_[closed].moments);
  model_.trial_predictive().refresh(merged_);
  propose_mean(random, merged_);
  // The reverse cut must be at least this probable, which rules out most pairs with no cut.
  double min_log_probability = std::log(random.uniform()) - log_factor(merged_) +
                               log_factor(partition_[kept]) + log_factor(partition_[closed]);
  if (shifted) {
    min_log_probability -=
        shift_.propose({&partition_[kept], &partition_[closed]}, {&merged_}, proposed_scale_);
  }
  if (!(min_log_probability < 0)) return false;
  // That cut would be made at the merged partition's scale.
  if (shifted) {
    former_scale_ = model_.hyper().scale;
    set_scale(proposed_scale_);
  }
  if (!(min_log_probability <
        bisection_.cut(random, seeds, {true, min_log_probability}).log_probability)) {
    if (shifted) set_scale(former_scale_);
    return false;
  }

  adopt(kept, merged_);
  std::replace(labels, labels + partition_.items().count(), closed, kept);
  partition_.close(closed);
  return true;
}

}  // namespace vstmix::mixture
