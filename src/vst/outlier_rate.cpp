#include "vst/outlier_rate.h"

#include <algorithm>
#include <array>
#include <boost/math/special_functions/gamma.hpp>
#include <cmath>
#include <limits>
#include <numeric>

namespace vstmix::vst {
namespace {

// Each holds 5% of the replicate sets, about the step between rates.
constexpr int bins = 20;
constexpr std::array<double, 8> rates = {0, 0.02, 0.05, 0.1, 0.15, 0.2, 0.25, 0.3};
// Binning alone moves the log likelihood ratio by a few units.
constexpr double min_improvement = 5;
// In the log variance. It is far below the width of a bin.
constexpr double sigma_tolerance = 1e-3;

// Splits the variances of replicate sets of one size into bins of equal probability.
using BinEdges = std::array<float, bins - 1>;

struct Histogram {
  std::array<double, bins> counts{};

  Histogram& operator+=(const Histogram& other) {
    for (int bin = 0; bin < bins; ++bin) counts[bin] += other.counts[bin];
    return *this;
  }
};

std::vector<BinEdges> bin_edges(const ReplicateSets& replicate_sets) {
  std::vector<BinEdges> edges(replicate_sets.largest_size() + 1);
  std::for_each_n(replicate_sets.sizes(), replicate_sets.size(), [&](float size) {
    BinEdges& set_edges = edges[static_cast<int>(size)];
    if (size == 0 || set_edges.back() > 0) return;
    const double n = (size - 1.0) / 2;
    for (int bin = 1; bin < bins; ++bin) {
      set_edges[bin - 1] = static_cast<float>(boost::math::gamma_p_inv(n, 1.0 * bin / bins) / n);
    }
  });
  return edges;
}

// The divergence times the number of replicate sets, which is a log likelihood ratio.
double total_divergence(const ReplicateSets& replicate_sets, const std::vector<BinEdges>& edges,
                        double sigma) {
  const double precision = 1 / (sigma * sigma);
  const Histogram observed = replicate_sets.panel().sum([&](const Tile& tile) {
    Histogram part;
    for (std::size_t replicate_set = replicate_sets.begin(tile);
         replicate_set < replicate_sets.end(tile); ++replicate_set) {
      const int size = static_cast<int>(replicate_sets.sizes()[replicate_set]);
      if (size == 0) continue;
      const auto v = static_cast<float>(replicate_sets.variances()[replicate_set] * precision);
      int bin = 0;
      for (const float edge : edges[size]) bin += static_cast<int>(v > edge);
      ++part.counts[bin];
    }
    return part;
  });
  const double expected =
      std::accumulate(observed.counts.begin(), observed.counts.end(), 0.0) / bins;
  double total = 0;
  for (const double count : observed.counts)
    total += count > 0 ? count * std::log(count / expected) : 0;
  return total;
}

}  // namespace

double choose_outlier_rate(const ReplicateSets& replicate_sets, Trimming& trimming, double sigma) {
  const std::vector<BinEdges> edges = bin_edges(replicate_sets);
  double best = std::numeric_limits<double>::infinity();
  double chosen = 0;
  for (const double rate : rates) {
    trimming.set_rate(rate);
    sigma = trimming.fit_sigma(sigma, sigma_tolerance);
    const double divergence = total_divergence(replicate_sets, edges, sigma);
    if (divergence > best - min_improvement) break;
    best = divergence;
    chosen = rate;
  }
  return chosen;
}

}  // namespace vstmix::vst
