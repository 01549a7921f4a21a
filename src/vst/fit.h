// Fits the variance-stabilizing transform of Inoue et al. (2004).
//
// A replicate set is the values of one row in one group of replicates. Under the right transform
// (model.h), the variance of a replicate set of N values is sigma^2 times a Gamma(n, n) variable,
// with n = (N - 1) / 2, whatever its mean. Each iteration trims the least likely replicate sets and
// finds sigma (trimming.h), takes a step in the curve (quadratic.h) and in the calibration
// (calibration.h), and imputes the censored values (censoring.h). The spline (spline_fit.h) is
// fitted last.
#ifndef VSTMIX_VST_FIT_H
#define VSTMIX_VST_FIT_H

#include <optional>
#include <vector>

#include "vst/calibration.h"
#include "vst/model.h"
#include "vst/panel.h"
#include "vst/screening.h"
#include "vst/trimming.h"

namespace vstmix::vst {

enum class Calibrate : int { affine = 0, median = 1, none = 2 };

enum class Trend : int { automatic = 0, quadratic = 1, spline = 2 };

struct FitOptions {
  VarianceFunction family;
  Method method;  // The estimator of the curve.
  std::optional<double>
      outlier_rate;  // The fraction of replicate sets to trim, or empty to choose it.
  Calibrate calibrate;
  Trend trend;         // If automatic, a spline is added where cross-validation favours it.
  int max_iterations;  // For each of the quadratic and the spline.
};

struct FitResults {
  // In the caller's unit. Empty if some stratum has too few usable replicate sets.
  std::optional<Model> model;
  double outlier_rate = 0;          // As given or chosen.
  int iterations = 0;               // Of all stages together.
  bool converged = true;            // Whether every stage ended before max_iterations.
  std::vector<double> usable_sets;  // By stratum.
  double tied_sets = 0;             // Left out because their values are equal.
  double censored_sets = 0;         // Left out because most of their values are censored.
  std::vector<std::vector<Profile>> profiles;  // By stratum and sample, in the design's unit.
};

// A stratum has mu, c and sigma to determine, and trimming takes some of its replicate sets.
inline constexpr int min_sets = 5;

FitResults fit(const Measurements& x, Design design, const FitOptions& options, Runtime& runtime);

// An earlier fit, in the caller's unit.
struct Reference {
  Model model;  // Its samples are ignored.
  Target target;
  std::vector<double> medians;  // By stratum, for calibration by the median.
};

// Calibrates new samples under a transform that stays as it is.
FitResults fit_to_reference(const Measurements& x, Design design, const Reference& reference,
                            const FitOptions& options, Runtime& runtime);

// The usable replicate sets under a fitted model. Each vector has an entry for each of them.
struct ReplicateSetTable {
  std::vector<int> rows;          // Of the caller's matrix.
  std::vector<int> groups;        // Of the design.
  std::vector<int> sizes;         // The number of values.
  std::vector<double> means;      // On the log2 scale.
  std::vector<double> variances;  // On the unit scale.
  std::vector<bool> trimmed;
};

ReplicateSetTable tabulate_replicate_sets(const Measurements& x, Design design, const Model& model,
                                          const FitOptions& options, bool only_trimmed,
                                          Runtime& runtime);

}  // namespace vstmix::vst

#endif
