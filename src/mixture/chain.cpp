#include "mixture/chain.h"

#include <cmath>

#include "mixture/gibbs.h"
#include "mixture/split_merge.h"
#include "mixture/state.h"

namespace vstmix::mixture {
namespace {

Draw take_draw(State& state) {
  const Partition& partition = state.partition();
  Draw draw{state.save(), static_cast<double>(partition.count()), state.model().hyper().alpha,
            state.log_density(), 0};
  draw.sample.measurement_errors = std::vector<double>();
  // In order of size, so that equal partitions have exactly equal entropy.
  std::vector<double> sizes;
  for (const Cluster& cluster : partition) sizes.push_back(cluster.size());
  std::sort(sizes.begin(), sizes.end());
  for (const double size : sizes) {
    const double fraction = size / partition.items().count();
    draw.entropy -= fraction * std::log(fraction);
  }
  return draw;
}

}  // namespace

ChainResult run_chain(const Problem& problem, ChainState state, const ChainOptions& options,
                      Runtime& runtime) {
  Random random(state.random);
  const Moves& moves = problem.moves;
  State current(problem);
  Gibbs gibbs(problem.layout, current.model(), current.partition(), runtime);
  SplitMerge split_merge(problem, current.model(), current.partition());
  std::vector<Draw> draws;
  draws.reserve(options.keep.size());

  for (std::int64_t sweep = state.sweep; sweep < options.last_sweep;) {
    if (sweep == state.sweep) {
      current.load(state.sample);
      gibbs.expire_new_weights();
    }
    if (moves.update_interval > 0 && sweep % moves.update_interval == 0) {
      current.update(random);
      gibbs.expire_new_weights();
    }
    if (moves.scan) gibbs.sweep(random);
    if (split_merge.sweep(random, moves.proposals)) gibbs.expire_new_weights();

    ++sweep;
    if (draws.size() < options.keep.size() && options.keep[draws.size()] == sweep) {
      draws.push_back(take_draw(current));
    }
    if (sweep % sweeps_between_restarts == 0) {
      state.sweep = sweep;
      state.random = random.state();
      state.sample = current.save();
    }
  }
  return {std::move(state), std::move(draws)};
}

}  // namespace vstmix::mixture
