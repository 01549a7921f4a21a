// Takes out of a panel, before any calibration, the values that say nothing about the noise:
// constant rows, tied replicate sets, and censored values, which the fit then imputes.
#ifndef VSTMIX_VST_SCREENING_H
#define VSTMIX_VST_SCREENING_H

#include <vector>

#include "vst/censoring.h"
#include "vst/lanes.h"
#include "vst/panel.h"

namespace vstmix::vst {

// What remains of one sample in one stratum.
struct Profile {
  int count = 0;  // Of its values.
  // Quantiles, at the fractions that screening.cpp gives.
  double lowest = missing;
  double low = missing;
  double middle = missing;
  double high = missing;
  double full_median = missing;  // With only constant rows left out, if it was asked for.
};

Profile profile_of(const std::vector<float>& values);

// Where a stratum's median sample lies once it is calibrated.
Extent extent_of(const Stratum& stratum, const std::vector<Profile>& profiles);

struct Screening {
  std::vector<std::vector<Profile>> profiles;  // By stratum and sample.
  double tied_sets = 0;                        // How many were taken out.
  Censoring censoring;                         // The censored values that were taken out.
};

struct ScreeningOptions {
  bool ties = true;           // Whether to take out constant rows and tied replicate sets.
  bool full_medians = false;  // Whether to find Profile::full_median.
};

Screening screen(Panel& panel, const ScreeningOptions& options);

}  // namespace vstmix::vst

#endif
