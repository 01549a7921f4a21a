#include "vst/quantile_matching.h"

#include <cmath>

namespace vstmix::vst {
namespace {

// The mean of value(profile), apart from what is not finite.
template <class Value>
double mean_of(const std::vector<Profile>& profiles, const Value& value) {
  double total = 0;
  int count = 0;
  for (const Profile& profile : profiles) {
    if (!std::isfinite(value(profile))) continue;
    total += value(profile);
    ++count;
  }
  return total / count;
}

}  // namespace

std::vector<Affine> match_profiles(const std::vector<Profile>& profiles, const Profile& target,
                                   Match match) {
  std::vector<Affine> samples(profiles.size());
  for (std::size_t j = 0; j < samples.size() && match != Match::nothing; ++j) {
    const Profile& profile = profiles[j];
    const double gain = match == Match::median
                            ? target.full_median / profile.full_median
                            : (target.high - target.low) / (profile.high - profile.low);
    if (!(gain > 0 && std::isfinite(gain))) continue;
    samples[j] = {gain, match == Match::low_and_high ? target.low - gain * profile.low : 0};
  }
  return samples;
}

std::vector<Affine> match_profiles(const std::vector<Profile>& profiles, Match match) {
  using ProfileRef = const Profile&;
  const double range =
      std::exp(mean_of(profiles, [](ProfileRef p) { return std::log(p.high - p.low); }));
  Profile target;
  target.low = range * mean_of(profiles, [](ProfileRef p) { return p.low / (p.high - p.low); });
  target.high = target.low + range;
  target.full_median =
      std::exp(mean_of(profiles, [](ProfileRef p) { return std::log(p.full_median); }));
  return match_profiles(profiles, target, match);
}

}  // namespace vstmix::vst
