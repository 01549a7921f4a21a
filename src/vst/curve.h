// What every variance function is written in terms of.
//
// A variance function is a struct of static members, as in intensities.h and counts.h, and is
// listed in VarianceFunction (model.h). It sees a calibrated value t as u = (t - mu) / c, and has:
//
//   has_offsets, discrete   whether samples have a background, and whether values are counts
//   stabilize, restore      y from u, and u from y
//   effects, residual       the derivatives and residuals below
//   level                   ln h - y
//   start, limits, prior    the first curve, the bounds of a step from it, and any prior
//   Logarithm               the logarithm that keeps ratios true, and its variance (weighted.h)
#ifndef VSTMIX_VST_CURVE_H
#define VSTMIX_VST_CURVE_H

#include <algorithm>
#include <array>
#include <cmath>

#include "support/pack_math.h"

namespace vstmix::vst {

// Brings one sample to the common scale.
struct Affine {
  double gain = 1;
  double offset = 0;

  double operator()(double x) const { return gain * x + offset; }
  double invert(double t) const { return (t - offset) / gain; }
};

// The parameters of a variance that is quadratic in the mean.
struct Quadratic {
  double mu = 0;  // The background.
  double c = 1;   // How far above it the noise becomes proportional to the signal.

  // From a sample's raw values to u.
  Affine standardize(const Affine& sample) const {
    return {sample.gain / c, (sample.offset - mu) / c};
  }
};

// Derivatives at one stabilized value y, with V the variance function.
template <class P>
struct Effects {
  P gain;    // Of y by ln(t - mu).
  P offset;  // Of y by u, or zero if samples have no offsets.
  P by_mu;   // Of -ln V by mu / c.
  P by_c;    // Of -ln V by ln c^2.
};

// How finely a sample measures.
struct Depth {
  double gain;
  double read;  // The u of one raw unit.
};

// How far a value lies from a mean, for calibration, in units of y.
template <class P>
struct Residual {
  P size;
  P gain;  // Its derivative by the log gain.
};

// Quantiles of a stratum's calibrated values, which bound the steps of a fit.
struct Extent {
  double lowest;
  double low;
  double middle;
  double high;

  double size() const { return std::max({high, -low, high - low}); }

  // The least of sqrt(1 + u^2) over the data: how far u may shift before y changes much anywhere.
  double slack(const Quadratic& curve) const {
    return std::hypot((std::clamp(curve.mu, low, high) - curve.mu) / curve.c, 1.0);
  }
};

// Moves mu by step[0] c, and multiplies c^2 by 1 + step[1].
using Step = std::array<double, 2>;

struct StepLimits {
  Step low;
  Step high;

  Step clamp(const Step& s) const {
    return {std::max(low[0], std::min(s[0], high[0])), std::max(low[1], std::min(s[1], high[1]))};
  }
};

// Adds weight (residual + slope . step)^2 / 2 to the loss.
struct CurvePrior {
  double weight = 0;
  double residual = 0;
  Step slope{};
};

// The local loss does not hold far enough for c^2 to change by more than these fractions in one
// step.
inline constexpr double max_fall = 0.85;
inline constexpr double max_rise = 4;

// The square of a larger u would risk overflow, and next to it 1 and u are nothing.
inline constexpr double huge_u = 1e100;

// For formulas on packs, where only one value is needed.
using Single = simd::Pack<double, 16>;

}  // namespace vstmix::vst

#endif
