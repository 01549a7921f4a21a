// Gains and offsets that bring one or two quantiles of each sample to those of a target. This is
// the whole of calibration by the median, and the start for an affine one.
#ifndef VSTMIX_VST_QUANTILE_MATCHING_H
#define VSTMIX_VST_QUANTILE_MATCHING_H

#include <vector>

#include "vst/screening.h"

namespace vstmix::vst {

enum class Match : int {
  nothing,
  median,       // A gain equates the medians.
  high,         // A gain equates the distances from the low quantile to the high one.
  low_and_high  // The same gain, and an offset that equates the low quantiles.
};

// A sample whose quantiles give no positive gain stays as it is.
std::vector<Affine> match_profiles(const std::vector<Profile>& profiles, const Profile& target,
                                   Match match);

// The target is such that the samples' log gains and offsets average zero.
std::vector<Affine> match_profiles(const std::vector<Profile>& profiles, Match match);

}  // namespace vstmix::vst

#endif
