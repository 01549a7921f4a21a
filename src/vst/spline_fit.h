// The flexible trend: a spline G that flattens what the quadratic leaves.
//
// The log variances of the replicate sets are regressed on their means by a smoothed median, since
// real genes differ in their variance far more than the model's gamma distribution allows. A
// penalty on changes of the log slope draws G towards the identity, by as much as held-out rows
// favour. With e the change of the log variance, linear between the knots, a step minimizes
//
//   sum over replicate sets of |residual - e| / sd + penalty / 2 * sum over segments of (rise of 2
//   ln G')^2
//
// to second order, with the absolute value rounded at zero, and then divides G' by exp(e / 2).
#ifndef VSTMIX_VST_SPLINE_FIT_H
#define VSTMIX_VST_SPLINE_FIT_H

#include <array>
#include <vector>

#include "vst/replicate_sets.h"
#include "vst/step_size.h"

namespace vstmix::vst {

class SplineFit {
 public:
  // Places the knots and chooses the penalty, from replicate sets measured under a model with no
  // spline.
  SplineFit(const ReplicateSets& replicate_sets, double sigma);

  // Whether held-out rows are predicted better than by the quadratic, by enough to matter.
  bool favoured() const { return favoured_; }
  const Spline& spline() const { return spline_; }
  double sigma() const { return std::exp(log_variance_ / 2); }

  // Takes one step from replicate sets measured under spline(). Returns the root mean square change
  // of the log variances.
  double update();

  static constexpr int max_knots = 12;
  static constexpr int folds = 10;
  using ByKnot = std::array<double, max_knots>;

  // The score for the log variance at each knot, and its tridiagonal derivative.
  struct Equations {
    ByKnot score{}, diagonal{}, beside{};

    Equations& add(const Equations& other, double factor = 1);
  };

 private:
  struct Folded;
  Folded collect() const;
  void choose_penalty(const Folded& folded);

  const ReplicateSets* replicate_sets_;
  Spline spline_;
  double log_variance_;  // The median level that the replicate sets should have.
  double penalty_ = 0;
  bool favoured_ = false;
  StepSize step_size_;
};

}  // namespace vstmix::vst

#endif
