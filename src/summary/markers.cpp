#include "summary/markers.h"

#include <cmath>

namespace vstmix::summary {

Contrast compute_contrast(const std::vector<Level>& levels, int cluster) {
  const Level& target = levels[cluster];
  Contrast nearest;
  double total = 0;
  int comparison_count = 0;
  bool above = false;
  bool below = false;
  for (const Level& other : levels) {
    const double difference = target.mean - other.mean;
    if (&other == &target || !other.is_comparison || std::isnan(difference)) continue;
    const double effect = difference / std::sqrt((target.variance + other.variance) / 2);
    if (comparison_count++ == 0 || std::abs(effect) < std::abs(nearest.effect))
      nearest = {effect, difference};
    total += effect;
    (effect > 0 ? above : below) = true;
  }
  if (comparison_count == 0) return {};
  if (above && below) nearest = {0, 0};
  nearest.mean_effect = total / comparison_count;
  return nearest;
}

}  // namespace vstmix::summary
