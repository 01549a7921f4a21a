// The variance function of Inoue et al. (2004), for a log-normal signal plus additive noise:
//
//   V(t) = sigma^2 ((t - mu)^2 + c^2)        y = asinh(u)        ln h = y + ln(c / 2)
#ifndef VSTMIX_VST_INTENSITIES_H
#define VSTMIX_VST_INTENSITIES_H

#include "vst/curve.h"

namespace vstmix::vst {

struct Intensities {
  static constexpr bool has_offsets = true;
  static constexpr bool discrete = false;

  template <class P>
  VSTMIX_KERNEL static P stabilize(const P& u) {
    const P size = simd::max(u, -u);
    const P log = simd::log(size + simd::if_less(size, P(huge_u), simd::sqrt(u * u + 1.0), size));
    return simd::if_less(u, P(0.0), -log, log);
  }

  template <class P>
  VSTMIX_KERNEL static P restore(const P& y) {
    const P rise = simd::exp(y);
    return 0.5 * rise - 0.5 / rise;
  }

  template <class P>
  VSTMIX_KERNEL static Effects<P> effects(const P& y) {
    // The square of the exponential must stay finite.
    constexpr double max_y = 300;
    const P rise = simd::exp(simd::min(y, P(max_y)));
    const P inverse = 1.0 / (rise * rise + 1.0);
    const P tanh = 1.0 - 2.0 * inverse;
    const P sech = 2.0 * rise * inverse;
    return {tanh, sech, 2.0 * tanh * sech, -(sech * sech)};
  }

  // Samples are compared on the scale of y, where all have the same noise.
  template <class P>
  VSTMIX_KERNEL static Residual<P> residual(const P& y, const P& mean, const P& gain_effect,
                                            const Depth& /*depth*/) {
    return {y - mean, gain_effect};
  }

  // ln h - y.
  static double level(const Quadratic& curve) { return std::log(curve.c / 2); }

  static Quadratic start(const Extent& extent) {
    // As a fraction of the range. Half of the values may tie at the low quantile.
    constexpr double min_c = 1e-6;
    return {extent.low,
            std::max((extent.middle - extent.low) / 2, min_c * (extent.high - extent.low))};
  }

  // Keeps steps where the local loss holds, and the curve off its degenerate limits.
  static StepLimits limits(const Quadratic& curve, const Extent& extent) {
    // Many data sets ask for c = 0, a shifted logarithm. This fraction of the way from mu up to the
    // low intensities is as good for them, and keeps the transform sensible below mu.
    constexpr double fraction_above = 0.1;
    // If data lie below mu, a small c would be a cusp among them, whose misfit trimming would hide.
    constexpr double fraction_below = 0.25;
    // In ranges of the data. The first keeps c positive. Beyond the second, the transform is
    // nearly linear over the data, and they no longer tell mu or c.
    constexpr double min_c = 1e-12;
    constexpr double farthest = 10;
    // In units of the slack, so that no y changes by much more than this.
    constexpr double max_shift = 0.5;
    const double range = extent.high - extent.low;
    const double slack = extent.slack(curve);
    const double above = fraction_above * (extent.low - curve.mu);
    const double below = fraction_below * (curve.mu - extent.lowest);
    const double minimum = std::max({above, below, min_c * range}) / curve.c;
    const double maximum = farthest * range / curve.c;
    return {{std::max(-max_shift * slack, (extent.low - farthest * range - curve.mu) / curve.c),
             std::max(-max_fall * slack * slack, minimum * minimum - 1)},
            {std::min(max_shift * slack, (extent.high - curve.mu) / curve.c),
             std::min(max_rise * slack * slack, maximum * maximum - 1)}};
  }

  // Few rows in a narrow range cannot tell where the curve lies, and so what a log2 unit is. A weak
  // prior, that a doubling of high intensities is about one unit, then favours the logarithm.
  static CurvePrior prior(const Quadratic& curve, const Extent& extent) {
    constexpr double prior_sd = 0.3;
    if (extent.high < extent.size() / 2) return {};
    const double u = (extent.high - curve.mu) / curve.c;
    const double q = 1 + u * u;
    const double log_units = std::log(extent.high / curve.c) - std::log(q) / 2;
    // Its tails are heavy, so that it yields to a large background.
    return {2 / (2 * prior_sd * prior_sd + log_units * log_units), log_units, {u / q, -0.5 / q}};
  }

  // The natural logarithm of the signal, wherever that exceeds the noise. Below, where ratios mean
  // nothing, it goes on smoothly as an asinh, so that it is defined for negative values.
  class Logarithm {
   public:
    // noise(t) is the standard deviation at the calibrated value t.
    template <class Noise>
    Logarithm(const Quadratic& curve, double sigma, double /*mean_gain*/, const Noise& noise)
        : background_(background(curve, sigma)), knee_(noise(background_)) {}

    double operator()(double t, double /*gain*/) const {
      const double signal = t - background_;
      return signal > knee_ ? std::log(signal) : std::log(knee_) + std::asinh(signal / knee_ - 1);
    }

    // Of the logarithm, for values with this mean and standard deviation.
    double variance(double t, double noise, double /*gain*/) const {
      const double signal = t - background_;
      const double run = signal > knee_ ? signal : std::hypot(signal - knee_, knee_);
      return noise * noise / (run * run);
    }

    static constexpr double min_mean = -HUGE_VAL;

   private:
    // A mu that is negative, or within the noise of zero, shapes the curve but is no background.
    static double background(const Quadratic& curve, double sigma) {
      constexpr double standard_deviations = 2;
      const double minimum = standard_deviations * sigma * curve.c;
      return curve.mu > minimum ? curve.mu - minimum * minimum / curve.mu : 0;
    }

    double background_;
    double knee_;
  };
};

}  // namespace vstmix::vst

#endif
