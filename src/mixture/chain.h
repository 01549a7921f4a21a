// Runs one Markov chain of any model. The posterior is that of a Dirichlet-process mixture:
//
//   p(partition) = alpha^K Gamma(alpha) / Gamma(alpha + n) * product over clusters of Gamma(size)
//
// and in its cluster an item of weight w (tails.h) is N(mean, covariance / w), with the model's
// prior on each mean and covariance. A sweep updates the parameters if that is due (state.h), scans
// the items (gibbs.h) and proposes splits and merges (split_merge.h).
#ifndef VSTMIX_MIXTURE_CHAIN_H
#define VSTMIX_MIXTURE_CHAIN_H

#include <cstdint>

#include "mixture/problem.h"
#include "support/runtime.h"

namespace vstmix::mixture {

// A chain rebuilds itself from its Sample this often, and so can be resumed exactly from there.
// It weighs the cost of rebuilding against that of the sweeps which a resumed chain repeats.
inline constexpr int sweeps_between_restarts = 32;

struct ChainState {
  std::int64_t sweep = 0;  // a multiple of sweeps_between_restarts
  Random::State random{};
  Sample sample;
};

struct Draw {
  Sample sample;  // without the measurement errors, to save memory
  // The columns of the trace.
  double clusters = 0;
  double alpha = 0;
  double log_density = 0;  // as State::log_density() defines it
  double entropy = 0;      // of the clusters' fractions of the items, in nats
};

struct ChainOptions {
  std::int64_t last_sweep = 0;     // counted from the chain's start
  std::vector<std::int64_t> keep;  // the sweeps to draw at, rising
};

struct ChainResult {
  ChainState state;         // at the last restart
  std::vector<Draw> draws;  // one for each sweep to keep
};

ChainResult run_chain(const Problem& problem, ChainState state, const ChainOptions& options,
                      Runtime& runtime);

}  // namespace vstmix::mixture

#endif
