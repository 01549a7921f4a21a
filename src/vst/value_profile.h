// Statistics of the distribution of a matrix's values and of their mean-variance relation, from
// which R classifies the values. Each is a fraction, or a median or mean over many rows, so no
// single value determines it.
//
// With size factors s and the row mean m = sum x / sum s, the Fano factor of a row is
// sum (x - s m)^2 / (s m) / (n - 1). It is 1 for Poisson counts and rises with m under
// overdispersion. Under additive noise it falls with m, until multiplicative noise dominates.
#ifndef VSTMIX_VST_VALUE_PROFILE_H
#define VSTMIX_VST_VALUE_PROFILE_H

#include "support/matrix_view.h"
#include "vst/lanes.h"

namespace vstmix::vst {

// A statistic is NaN if the matrix has too few values for it.
struct ValueProfile {
  // Of the values that are not missing.
  double negative_fraction = missing;
  double zero_fraction = missing;
  double small_fraction = missing;    // Positive and at most 10. Zero if fewer than 3 are.
  double integer_fraction = missing;  // Within 0.05 of an integer, among those from 0.5 to 30.
  double one_fraction = missing;      // Those that round to 1.
  double tail_fraction = missing;     // The mean fraction that rounds to each of 6 to 10.
  double net_sign = missing;          // Their sum over the sum of their absolute values.

  int varying_rows = 0;  // The statistics below describe these rows, in the order of their means.
  // The medians of the highest 5% of the rows, over those of the middle half.
  double mean_ratio = missing;
  double sd_ratio = missing;
  double skewness = missing;  // Of the means: (q99 - q50) / (q50 - q1).
  // Medians of the lowest tenth of the rows, and of the highest 5%.
  double low_mean = missing;
  double low_fano = missing;
  double high_mean = missing;
  double high_fano = missing;
  double min_fano = missing;    // The minimum over all tenths.
  double fano_error = missing;  // The standard error of the logarithm of a tenth's Fano factor.

  // The variance between samples that size factors leave in the lowest rows, over the variance
  // within samples, minus what chance can explain. A background does not scale with the size
  // factor.
  double background_effect = missing;
  double sample_mean_ratio = missing;  // The upper over the lower quartile of |column mean|.
};

// Features are in the rows of x. A subsample of some hundred rows is sufficient.
ValueProfile profile_values(const MatrixView& x);

}  // namespace vstmix::vst

#endif
