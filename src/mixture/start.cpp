#include "mixture/start.h"

#include <cmath>
#include <limits>

#include "mixture/state.h"

namespace vstmix::mixture {
namespace {

// A larger problem grows from a fraction of its items, if that leaves enough for each first
// cluster.
constexpr int largest_direct_start = 4000;
constexpr int items_per_starting_cluster = 8;
// Updates of the parameters before the first sweep. Those of a grown start are already close.
constexpr int settling_updates = 30;
constexpr int regrowing_updates = 4;
// Each centre costs a pass over the items.
constexpr int max_seeds = 2000;
// In log variance. Continuous data bend less than this, but for the noise of the first few centres.
constexpr double min_bend = 0.35;
// An item whose missing values leave its position undetermined lies between the clusters at first.
// As a centre it would be stuck there alone, so its chance to be one is cut by this factor.
constexpr double incomplete_item_chance = 1e-3;
// Each stage has this many times the items of the last, so all the smaller ones cost a third of it.
constexpr int growth = 4;
// An integer number of restarts, since a chain returns its state at the last one.
constexpr std::int64_t sweeps_per_size = std::int64_t{8} * sweeps_between_restarts;

// The seeding of k-means++: each centre is drawn in proportion to squared distance from the others.
class Seeding {
 public:
  Seeding(const Problem& problem, const Items& items, Random& random)
      : layout_(problem.layout),
        items_(items),
        random_(random),
        labels_(items.padded_count()),
        nearest_(items.padded_count()),
        chances_(items.padded_count(), 1),
        next_(random.below(items.count())) {
    for (const ErrorTerm& term : problem.measurement_errors.terms) {
      if (std::isinf(term.half_width) && term.precision < 1)
        chances_[term.item] = incomplete_item_chance;
    }
    std::fill_n(nearest_.begin(), items.count(), std::numeric_limits<double>::infinity());
  }

  std::vector<int> labels() const { return {labels_.begin(), labels_.begin() + items_.count()}; }
  int clusters() const { return clusters_; }
  // The sum of squared distances to the nearest centre, each times its item's chance.
  double cost() const { return cost_; }

  // Adds a centre, unless every item is at one.
  bool grow() {
    if (!(nearest_[next_] > 0)) return false;
    layout_.runtime->check_interrupt();
    const double* centre = items_[next_].position;
    cost_ = simd::dispatch(layout_.instruction_set, [&](auto width) VSTMIX_KERNEL {
      using P = simd::Pack<double, width.bytes>;
      P cost(0.0);
      for (int i = 0; i < items_.count(); i += P::lanes) {
        const double* x = items_.block(i - i % block_size).positions + i % block_size;
        P distance(0.0);
        for (int a = 0; a < layout_.dim; ++a, x += block_size) {
          const P difference = P::load(x) - centre[a];
          distance += difference * difference;
        }
        const P before = P::load(&nearest_[i]);
        if_less(distance, before, P(clusters_), P::load(&labels_[i])).store(&labels_[i]);
        min(distance, before).store(&nearest_[i]);
        cost += min(distance, before) * P::load(&chances_[i]);
      }
      return simd::sum(cost);
    });
    ++clusters_;
    double mass = random_.uniform() * cost_;
    for (next_ = 0; next_ + 1 < items_.count() && mass >= get_mass(next_); ++next_) {
      mass -= get_mass(next_);
    }
    return true;
  }

 private:
  double get_mass(int item) const { return nearest_[item] * chances_[item]; }

  Layout layout_;
  const Items& items_;
  Random& random_;
  // Both are padded with zeros to full blocks, and have one type so as to share their lanes.
  std::vector<double> labels_;
  std::vector<double> nearest_;
  std::vector<double> chances_;
  int next_;
  int clusters_ = 0;
  double cost_ = 0;
};

std::vector<int> draw_seeded_labels(const Problem& problem, const Items& items, Random& random,
                                    int clusters) {
  Seeding seeding(problem, items, random);
  while (seeding.clusters() < clusters && seeding.grow()) {
  }
  return seeding.labels();
}

// One item, at random, from each run of `growth` items.
std::vector<int> choose_items(int count, Random& random) {
  std::vector<int> chosen(count / growth);
  for (std::size_t j = 0; j < chosen.size(); ++j) {
    chosen[j] = static_cast<int>(j) * growth + random.below(growth);
  }
  return chosen;
}

Problem restrict_to(const Problem& problem, const std::vector<int>& chosen) {
  std::vector<double> columns;
  for (int a = 0; a < problem.layout.dim; ++a) {
    for (const int i : chosen) columns.push_back(problem.items[i].position[a]);
  }
  const MatrixView points{columns.data(), chosen.size(), columns.size() / chosen.size()};
  Problem smaller{problem.layout, problem.model, Items(problem.layout, points), {},
                  problem.prior,  problem.moves};
  smaller.measurement_errors.directions = problem.measurement_errors.directions;
  for (ErrorTerm term : problem.measurement_errors.terms) {
    const std::size_t index = term.item / growth;
    if (index >= chosen.size() || chosen[index] != term.item) continue;
    term.item = static_cast<int>(index);
    smaller.measurement_errors.terms.push_back(term);
  }
  return smaller;
}

// A sample of all the items from one of a fraction of them.
Sample grow_sample(const Problem& problem, Random& random, int clusters, Runtime& runtime) {
  const std::vector<int> chosen = choose_items(problem.items.count(), random);
  const Problem smaller = restrict_to(problem, chosen);
  const Sample sample = run_chain(smaller, start_chain(smaller, random(), clusters, runtime),
                                  {sweeps_per_size, {}}, runtime)
                            .state.sample;
  State state(smaller);
  state.load(sample);
  Sample grown{
      state.likeliest_labels(problem.items), sample.parameters,
      std::vector<std::uint8_t>(sample.levels.empty() ? 0 : problem.items.count(), unit_level),
      std::vector<double>(problem.measurement_errors.terms.size())};
  // The chosen items keep their labels, so no cluster is left empty.
  for (std::size_t j = 0; j < chosen.size(); ++j) grown.labels[chosen[j]] = sample.labels[j];
  return grown;
}

}  // namespace

int apparent_clusters(const Problem& problem) {
  Random random(0);
  if (problem.items.count() > growth * largest_direct_start) {
    return apparent_clusters(restrict_to(problem, choose_items(problem.items.count(), random)));
  }
  const int n = problem.items.count();
  State state(problem);
  Seeding seeding(problem, state.scatter(random), random);
  std::vector<double> log_variance{0};
  while (seeding.clusters() < std::min(n / 2, max_seeds) && seeding.grow()) {
    log_variance.push_back(std::log(seeding.cost() / (n - seeding.clusters())));
  }
  int best = 1;
  double sharpest = min_bend;
  for (std::size_t k = 2; 2 * k < log_variance.size(); ++k) {
    const double bend = log_variance[k / 2] - 2 * log_variance[k] + log_variance[2 * k];
    if (!(bend > sharpest)) continue;
    sharpest = bend;
    best = static_cast<int>(k);
  }
  return best;
}

ChainState start_chain(const Problem& problem, std::uint64_t seed, int clusters, Runtime& runtime) {
  Random random(seed);
  const bool direct =
      problem.items.count() <=
      std::max(largest_direct_start, growth * items_per_starting_cluster * clusters);
  const Sample grown = direct ? Sample() : grow_sample(problem, random, clusters, runtime);
  State state(problem);
  if (direct) {
    state.start(draw_seeded_labels(problem, state.scatter(random), random, clusters));
  } else {
    state.load(grown);
  }
  // Hyperparameters, weights and measurement errors that did not fit the partition would undo it.
  const int updates = direct ? settling_updates : regrowing_updates;
  for (int done = 0; problem.moves.update_interval > 0 && done < updates; ++done) {
    runtime.check_interrupt();
    state.update(random);
  }
  return {0, random.state(), state.save()};
}

}  // namespace vstmix::mixture
