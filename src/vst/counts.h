// The variance function of overdispersed counts, which have a gain and no background:
//
//   V(t) = sigma^2 (t^2 + c t)        y = 2 asinh(sqrt(u))
//
// A negative binomial has the dispersion sigma^2 = 1 / c. Zero stays zero, so sparse data stay so.
#ifndef VSTMIX_VST_COUNTS_H
#define VSTMIX_VST_COUNTS_H

#include "vst/curve.h"
#include "vst/lanes.h"

namespace vstmix::vst {

struct Counts {
  static constexpr bool has_offsets = false;
  static constexpr bool discrete = true;

  template <class P>
  VSTMIX_KERNEL static P stabilize(const P& u) {
    const P root = simd::if_less(u, P(huge_u), simd::sqrt(u * u + u), u);
    return simd::log(1.0 + 2.0 * (u + root));
  }

  template <class P>
  VSTMIX_KERNEL static P restore(const P& y) {
    const P rise = simd::exp(simd::max(y, P(0.0)));
    return 0.25 * (rise - 1.0) * (1.0 - 1.0 / rise);
  }

  template <class P>
  VSTMIX_KERNEL static Effects<P> effects(const P& y) {
    const P tanh = 1.0 - 2.0 / (simd::exp(y) + 1.0);  // Of y / 2.
    return {tanh, P(0.0), P(0.0), 0.5 * (tanh * tanh - 1.0)};
  }

  // The mean of y depends on a sample's depth, and that of u does not, but large counts are skewed.
  // So a residual is Pearson's up to `linear_reads`, and passes into a log ratio beyond.
  static constexpr double linear_reads = 20;

  template <class P>
  VSTMIX_KERNEL static Residual<P> residual(const P& u, const P& mean, const P& /*gain_effect*/,
                                            const Depth& depth) {
    const double shift = linear_reads * depth.read;
    const P precision = 1.0 / simd::sqrt(mean * (mean + depth.gain));
    const P known = simd::if_less(P(0.0), mean, precision, P(0.0));
    const P ratio = (u + shift) / (mean + shift);
    return {if_present(ratio, simd::log(ratio) * (mean + shift) * known, ratio),
            if_present(mean, mean * known)};
  }

  static double level(const Quadratic& /*curve*/) { return 0; }

  static Quadratic start(const Extent& /*extent*/) {
    // Replicates often differ by about a fifth, and c is one over the square of that.
    constexpr double default_c = 25;
    return {0, default_c};
  }

  // Technical replicates ask for an infinite c, under which no doubling would be near one unit.
  static StepLimits limits(const Quadratic& curve, const Extent& extent) {
    // This is a dispersion of ten, which is beyond that of any replicates.
    constexpr double min_c = 0.1;
    const double minimum = min_c / curve.c;
    const double maximum = std::max(extent.high, start(extent).c) / curve.c;
    return {{0, std::clamp(minimum * minimum - 1, -max_fall, 0.0)},
            {0, std::clamp(maximum * maximum - 1, -max_fall, max_rise)}};
  }

  static CurvePrior prior(const Quadratic& /*curve*/, const Extent& /*extent*/) { return {}; }

  // Adding half a read makes the logarithm of a Poisson count nearly unbiased at any depth, but
  // gives zero another value on each sample. This passes from half a calibrated read at zero to
  // half of the sample's own reads above.
  class Logarithm {
   public:
    template <class Noise>
    Logarithm(const Quadratic& curve, double /*sigma*/, double mean_gain, const Noise& /*noise*/)
        : c_(curve.c), mean_gain_(mean_gain) {}

    double operator()(double t, double gain) const {
      return std::log(t + 0.5 + (gain - 1) * t / (2 * t + 1));
    }

    // The Poisson part of the variance grows with the gain, as the sample has fewer reads. In a
    // shallow sample, a zero also lies ln(gain) further below the other counts than it would.
    double variance(double t, double noise, double gain) const {
      const double run = t + gain / 2;
      const double smooth = noise * noise * (t + c_ * gain / mean_gain_) / ((t + c_) * run * run);
      const double reads = t / gain;
      if (gain <= 1 || reads > linear_reads) return smooth;
      const double zeros = std::exp(-reads);
      const double drop = std::log(gain);
      return smooth + zeros * drop * ((1 - zeros) * drop + 2 * std::log1p(reads));
    }

    // A group of zeros does not show that its mean is zero, and so that it has no variance.
    static constexpr double min_mean = 0.5;

   private:
    double c_;
    double mean_gain_;  // The fit found the variance of a sample with this gain.
  };
};

}  // namespace vstmix::vst

#endif
