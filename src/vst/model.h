// The transform's parameters. With y from the variance function, and its level,
//
//   u = (gain x + offset - mu) / c        ln h = y(u) + level        z = G(ln h)
#ifndef VSTMIX_VST_MODEL_H
#define VSTMIX_VST_MODEL_H

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <variant>
#include <vector>

#include "vst/counts.h"
#include "vst/intensities.h"
#include "vst/lanes.h"
#include "vst/measurements.h"

namespace vstmix::vst {

using VarianceFunction = std::variant<Intensities, Counts>;

// Calls kernel(tag, family), with the variance function as its own type.
template <class Kernel>
auto with_packs(simd::InstructionSet instruction_set, const VarianceFunction& function,
                const Kernel& kernel) {
  const auto run = [&](auto family) {
    return with_packs(instruction_set, [&](auto tag) VSTMIX_KERNEL { return kernel(tag, family); });
  };
  return std::visit(run, function);
}

enum class Side : int { within, floor, ceiling };

// A sample's floor and saturation level, as raw values. Each is NaN if there is none.
struct Bounds {
  double floor = missing;
  double ceiling = missing;

  bool any() const { return !std::isnan(floor) || !std::isnan(ceiling); }
  Side side(double x) const {
    // The fit stores values as floats.
    constexpr double rounding = 2e-7;
    if (std::abs(x - floor) <= rounding * std::abs(floor)) return Side::floor;
    return std::abs(x - ceiling) <= rounding * std::abs(ceiling) ? Side::ceiling : Side::within;
  }
  // With these arguments in this order, a bound of NaN changes nothing.
  double clamp(double x) const { return std::min(std::max(x, floor), ceiling); }
};

bool any_bound(const std::vector<Bounds>& samples);

// Throws unless `strata` is empty, or gives each row one of `count` strata.
void check_row_strata(const std::vector<int>& strata, int rows, int count);

// G, whose slope is positive, linear between knots and constant beyond them. It is the identity
// above the last knot, and everywhere if it has no knots.
class Spline {
 public:
  Spline() = default;
  // Knots must rise strictly, and the last slope must be 1.
  Spline(std::vector<double> knots, std::vector<double> slopes);

  const std::vector<double>& knots() const { return knots_; }
  const std::vector<double>& slopes() const { return slopes_; }
  const std::vector<double>& values() const { return values_; }

  template <class P>
  VSTMIX_KERNEL P operator()(const P& x) const {
    if (knots_.empty()) return x;
    P z = simd::max(x, P(knots_.back())) + slopes_[0] * simd::min(x - knots_[0], P(0.0));
    for (std::size_t k = 1; k < knots_.size(); ++k) {
      const P below = within(x, knots_, k);
      z += below * (below * bends_[k] + slopes_[k]);
    }
    return z;
  }

  template <class P>
  VSTMIX_KERNEL P slope(const P& x) const {
    P total(1.0);
    for (std::size_t k = 1; k < knots_.size(); ++k) total += within(x, knots_, k) * (2 * bends_[k]);
    return total;
  }

  template <class P>
  VSTMIX_KERNEL P invert(const P& z) const {
    if (knots_.empty()) return z;
    P x = simd::max(z, P(knots_.back())) + simd::min(z - values_[0], P(0.0)) / slopes_[0];
    for (std::size_t k = 1; k < knots_.size(); ++k) {
      const P below = within(z, values_, k);
      const P square = below * (4 * bends_[k]) + slopes_[k] * slopes_[k];
      x += 2.0 * below / (simd::sqrt(simd::max(square, P(0.0))) + slopes_[k]);
    }
    return x;
  }

  // Where z lies among the knots' values: k at knot k, and linear in between.
  template <class P>
  VSTMIX_KERNEL P position(const P& z) const {
    P total(static_cast<double>(knots_.size() - 1));
    for (std::size_t k = 1; k < knots_.size(); ++k)
      total += within(z, values_, k) * inverse_rises_[k];
    return total;
  }

 private:
  // The part of the way from ends[k] down to x that lies in segment k. It is never positive.
  template <class P>
  VSTMIX_KERNEL static P within(const P& x, const std::vector<double>& ends, std::size_t k) {
    return simd::min(simd::max(x, P(ends[k - 1])), P(ends[k])) - ends[k];
  }

  std::vector<double> knots_;
  std::vector<double> slopes_;
  std::vector<double> values_;         // G at each knot.
  std::vector<double> bends_;          // Half of G'' in the segment that ends at each knot.
  std::vector<double> inverse_rises_;  // One over the rise of G in that segment.
};

// Rows that share their calibration and their quadratic.
struct Stratum {
  Quadratic curve;
  std::vector<Affine> samples;
  std::vector<Bounds> bounds;  // By sample.
};

struct Model {
  VarianceFunction family;
  std::vector<Stratum> strata;
  double sigma = 1;  // Of y within a replicate set.
  Spline spline;
  double spline_sigma = 1;  // Of z within a replicate set.
  // By sample, or empty if none has. A failed sample is transformed, but informs no other.
  std::vector<bool> failed;

  // The variance function's formulas, for one value.
  double stabilize(double u) const;
  double restore(double y) const;
  double level(std::size_t stratum) const;
  bool has_offsets() const;
  bool discrete() const;

  bool censored() const;
  bool is_valid(std::size_t sample) const { return sample >= failed.size() || !failed[sample]; }
  // The same transform for values that are `factor` times as large.
  Model rescaled(double factor) const;
  // Throws unless it can transform x, whose rows are in these strata.
  void check_matrix(const Measurements& x, const std::vector<int>& row_strata) const;
};

}  // namespace vstmix::vst

#endif
