// Heavy tails. An item with weight w is N(mean, covariance / w) in its cluster.
//
// If w were Gamma(nu / 2, nu / 2), clusters would be Student t with nu degrees of freedom. Here w
// is a power of two, with a probability in proportion to that gamma's density on the scale of ln w:
// exp(nu / 2 * (ln w - w)). Sums over w are then short and exact. The minimum w also ends the tail,
// so that an item far from everything is a singleton cluster.
#ifndef VSTMIX_MIXTURE_TAILS_H
#define VSTMIX_MIXTURE_TAILS_H

#include <cstdint>

#include "mixture/components.h"
#include "mixture/hierarchy.h"
#include "mixture/scoring.h"

namespace vstmix::mixture {

// From eight times a cluster's base standard deviation to half of it.
inline constexpr int weight_levels = 9;
inline constexpr std::uint8_t unit_level = 6;

inline double level_weight(int level) {
  return static_cast<double>(1 << level) / (1 << unit_level);
}

using LevelValues = std::array<double, weight_levels>;

LevelValues log_level_probabilities(double tail_df);

class Tails {
 public:
  // Without heavy tails there are no levels, and every weight stays one.
  Tails(const Layout& layout, Items& items, bool heavy);

  const std::vector<std::uint8_t>& levels() const { return levels_; }
  void assign(const std::vector<std::uint8_t>& levels);

  // Draws nu with the weights summed out, and then the weights.
  void update(Random& random, const int* labels, const Components& components, Hierarchy& hyper);
  // What the weights add to the log density: their prior, and the Gaussian's w^(dim / 2).
  double log_density(double tail_df) const;

 private:
  // Likelihoods have, for each block, a row for each level. An item's largest is one.
  void measure_likelihoods(const int* labels, const Components& components, Lanes* rows) const;
  double log_likelihood(const Lanes* likelihoods, double tail_df) const;
  void draw_levels(Random& random, const Lanes* likelihoods, double tail_df);

  Layout layout_;
  Items& items_;
  std::vector<std::uint8_t> levels_;
  Buffer<Lanes> likelihoods_;
};

}  // namespace vstmix::mixture

#endif
