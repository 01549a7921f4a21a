// How well one feature tells each cluster from the others.
#ifndef VSTMIX_SUMMARY_MARKERS_H
#define VSTMIX_SUMMARY_MARKERS_H

#include <limits>
#include <vector>

namespace vstmix::summary {

// A feature within one cluster. The mean is NaN if it is unknown.
struct Level {
  double mean = 0;
  double variance = 0;
  bool is_comparison = false;  // whether other clusters are compared with this one
};

// A standardized difference is that of two means, over the root of their mean variance.
struct Contrast {
  static constexpr double unknown = std::numeric_limits<double>::quiet_NaN();

  // The standardized difference that is nearest to zero, and the plain difference behind it. Both
  // are zero if the cluster lies between two comparison clusters.
  double effect = unknown;
  double difference = unknown;
  // The mean of the standardized differences from all comparison clusters.
  double mean_effect = unknown;
};

Contrast compute_contrast(const std::vector<Level>& levels, int cluster);

}  // namespace vstmix::summary

#endif
