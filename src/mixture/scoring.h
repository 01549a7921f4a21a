// The sampler's inner loops: the weights of a block of items under a run of clusters.
//
// Take an item with variance s (one over its weight), at squared distance q from the centre of a
// cluster whose centre has variance t. Its log weight is
//   offset - dim / 2 * ln v - exponent * link(gain * q).
// For an item of another cluster, v = s + t and gain = 1 / v. For a member of the cluster, taking
// it out first gives v = s^2 / (s - t) and gain = -1 / (s - t).
#ifndef VSTMIX_MIXTURE_SCORING_H
#define VSTMIX_MIXTURE_SCORING_H

#include "mixture/cluster.h"

namespace vstmix::mixture {

// One number for each item of a block. Distances are computed in double precision, where digits
// can cancel. Single precision is enough for the weights, whose logs it rounds by about 1e-5.
struct alignas(simd::widest_bytes) Lanes : std::array<float, block_size> {};

struct ScoreRequest {
  Block block;
  const int* labels = nullptr;  // each item's current cluster, or null if none has one
  const Cluster* clusters = nullptr;
  int first = 0;  // clusters first to last - 1 are scored
  int last = 0;
  Lanes* log_weights = nullptr;  // by cluster
};

// A distance is cut to this, which keeps an absurdly far item finite in single precision.
inline constexpr double max_distance = 1e30;

// Multivariate Student densities, whose link is ln(1 + x).
void score_full(const Layout& layout, const ScoreRequest& request);
// Products of univariate Student densities.
void score_diagonal(const Layout& layout, const ScoreRequest& request);
// Gaussian densities with one precision G'G, whose link is x itself.
void score_shared(const Matrix& root, const ScoreRequest& request);

// Raises `top` to the largest of the first `count` rows.
void raise_to_maximum(simd::InstructionSet instruction_set, const Lanes* rows, int count,
                      Lanes& top);
// Replaces each x in `count` rows by exp(x - top).
void exponentiate(simd::InstructionSet instruction_set, Lanes* rows, int count, const Lanes& top);
void sum_rows(simd::InstructionSet instruction_set, const Lanes* rows, int count, Lanes& total);

}  // namespace vstmix::mixture

#endif
