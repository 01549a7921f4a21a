// Fisher scoring for mu and c. The four estimators differ only in how they take the derivative of
// a replicate set's log variance.
//
// With w the variance of a replicate set, v = w / sigma^2 and d the derivative of ln w, the
// estimating equation over the kept replicate sets is sum n v d = sum (n + surplus) d (trimming.h).
// Its expected derivative is the sum of (n + surplus) d d', with d taken about its mean, as sigma
// is free.
#ifndef VSTMIX_VST_QUADRATIC_H
#define VSTMIX_VST_QUADRATIC_H

#include <array>
#include <vector>

#include "vst/step_size.h"
#include "vst/trimming.h"

namespace vstmix::vst {

class QuadraticFit {
 public:
  QuadraticFit(const ReplicateSets& replicate_sets, const Trimming& trimming,
               const Screening& screening);

  // With d the derivatives of ln w by mu / c and by ln c^2, over kept replicate sets.
  struct Sums {
    std::array<double, 3> squares{};   // Of n w, times 1 and d.
    std::array<double, 3> expected{};  // Of what n v should equal, times 1 and d.
    std::array<double, 3> products{};  // Of the same, times d d': (1, 1), (1, 2) and (2, 2).
    std::array<double, 2> target{};    // What the sums of n v d should equal.

    Sums& operator+=(const Sums& other);
  };

  // By stratum, from the replicate sets, which were measured under this model.
  std::vector<Sums> score(const Model& model) const;

  // Takes one step. Returns the largest root mean square change of the log variances in any
  // stratum, apart from what they have in common, which goes into the model's sigma.
  double update(const std::vector<Sums>& scores, Model& model);

 private:
  const ReplicateSets* replicate_sets_;
  const Trimming* trimming_;
  const Screening* screening_;
  std::vector<StepSize> step_sizes_;  // By stratum.
};

}  // namespace vstmix::vst

#endif
