// The trimming rate that the data ask for, as the paper's discussion proposes.
#ifndef VSTMIX_VST_OUTLIER_RATE_H
#define VSTMIX_VST_OUTLIER_RATE_H

#include "vst/trimming.h"

namespace vstmix::vst {

// Raises the rate from zero while its sigma brings the variances of all replicate sets, trimmed or
// not, nearer to their gamma distribution in Kullback-Leibler divergence. Assessed on kept
// replicate sets alone, the largest rate would always win. The trials leave `trimming` at an
// arbitrary rate.
double choose_outlier_rate(const ReplicateSets& replicate_sets, Trimming& trimming, double sigma);

}  // namespace vstmix::vst

#endif
