#include "vst/quadratic.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <tuple>

namespace vstmix::vst {
namespace {

using Sums = QuadraticFit::Sums;

template <class P>
struct Derivatives {
  P by_mu;
  P by_c;
};

template <class P>
class Accumulator {
 public:
  VSTMIX_KERNEL Accumulator() {
    for (P& total : totals_) total = P(0.0);
  }

  VSTMIX_KERNEL void add(const KeptSets<P>& replicate_sets, const Derivatives<P>& d,
                         const Derivatives<P>& target) {
    const P zero(0.0);
    const P mu = simd::if_less(zero, replicate_sets.kept, d.by_mu, zero);
    const P c = simd::if_less(zero, replicate_sets.kept, d.by_c, zero);
    totals_[0] += replicate_sets.squares;
    totals_[1] += replicate_sets.squares * mu;
    totals_[2] += replicate_sets.squares * c;
    totals_[3] += replicate_sets.expected;
    totals_[4] += replicate_sets.expected * mu;
    totals_[5] += replicate_sets.expected * c;
    totals_[6] += replicate_sets.expected * mu * mu;
    totals_[7] += replicate_sets.expected * mu * c;
    totals_[8] += replicate_sets.expected * c * c;
    totals_[9] +=
        simd::if_less(zero, replicate_sets.kept, replicate_sets.expected * target.by_mu, zero);
    totals_[10] +=
        simd::if_less(zero, replicate_sets.kept, replicate_sets.expected * target.by_c, zero);
  }

  VSTMIX_KERNEL Sums sums() const {
    std::array<double, 11> t{};
    for (std::size_t k = 0; k < t.size(); ++k) t[k] = simd::sum(totals_[k]);
    return {{t[0], t[1], t[2]}, {t[3], t[4], t[5]}, {t[6], t[7], t[8]}, {t[9], t[10]}};
  }

 private:
  std::array<P, 11> totals_;
};

// Holds the variance of the raw intensities fixed and varies only the variance that the curve gives
// at the replicate set's mean. That removes the literal estimator's bias in mu.
template <class Family, class P>
VSTMIX_KERNEL inline Sums score_at_means(const ReplicateSets& replicate_sets,
                                         const Trimming& trimming, const Tile& tile,
                                         const Model& model) {
  const double level = model.level(tile.stratum);
  Accumulator<P> total;
  for (std::size_t replicate_set = replicate_sets.begin(tile);
       replicate_set < replicate_sets.end(tile); replicate_set += P::lanes) {
    const Effects<P> at = Family::effects(load<P>(replicate_sets.means() + replicate_set) - level);
    const Derivatives<P> d{at.by_mu, at.by_c};
    total.add(trimming.kept<P>(replicate_set), d, d);
  }
  return total.sums();
}

// The exact derivatives, through the covariance of y with its own derivatives in each replicate
// set.
template <class Family, class P>
VSTMIX_KERNEL inline Sums score_exactly(const ReplicateSets& replicate_sets,
                                        const Trimming& trimming, const Tile& tile,
                                        const Model& model) {
  const Panel& panel = replicate_sets.panel();
  const double level = model.level(tile.stratum);
  const Stratum& stratum = model.strata[tile.stratum];
  std::vector<Affine> to_u;
  for (const Affine& sample : stratum.samples) to_u.push_back(stratum.curve.standardize(sample));
  Accumulator<P> total;
  std::size_t replicate_set = replicate_sets.begin(tile);
  for (const std::vector<int>& samples : panel.design().groups) {
    for (int row = 0; row < tile.rows; row += P::lanes, replicate_set += P::lanes) {
      const P centre = load<P>(replicate_sets.means() + replicate_set) - level;
      const P zero(0.0);
      P residuals = zero, offsets = zero, gains = zero, with_offset = zero, with_gain = zero;
      Derivatives<P> jacobian{zero, zero};
      for (const int sample : samples) {
        const P u =
            load<P>(panel.column(tile, sample) + row) * to_u[sample].gain + to_u[sample].offset;
        const P y = Family::stabilize(u);
        const Effects<P> at = Family::effects(y);
        const P residual = if_present(u, y - centre);
        const P offset = if_present(u, at.offset);
        const P gain = if_present(u, at.gain);
        residuals += residual;
        offsets += offset;
        gains += gain;
        with_offset += residual * offset;
        with_gain += residual * gain;
        jacobian = {jacobian.by_mu + if_present(u, at.by_mu),
                    jacobian.by_c + if_present(u, at.by_c)};
      }
      const P size = load<P>(replicate_sets.sizes() + replicate_set);
      const P fraction = 1.0 / size;
      // The stored mean is rounded, so the residuals do not quite sum to zero.
      const P drift = residuals * fraction;
      const P factor = -1.0 / ((size - 1.0) * load<P>(replicate_sets.variances() + replicate_set));
      const Derivatives<P> d{2.0 * factor * (with_offset - drift * offsets),
                             factor * (with_gain - drift * gains)};
      jacobian = {jacobian.by_mu * fraction, jacobian.by_c * fraction};
      total.add(trimming.kept<P>(replicate_set), d,
                trimming.method() == Method::likelihood ? jacobian : d);
    }
  }
  return total.sums();
}

// The loss near the current curve, per unit of expected, with sigma at its best.
struct LocalLoss {
  Step mean{};
  Step gradient{};
  std::array<double, 3> hessian{};

  explicit LocalLoss(const Sums& sums) {
    const double total = sums.expected[0];
    for (const int k : {0, 1}) {
      mean[k] = sums.expected[k + 1] / total;
      gradient[k] = sums.squares[k + 1] / sums.squares[0] - sums.target[k] / total;
    }
    hessian = {sums.products[0] / total - mean[0] * mean[0],
               sums.products[1] / total - mean[0] * mean[1],
               sums.products[2] / total - mean[1] * mean[1]};
  }

  void add_prior(const CurvePrior& prior, double total) {
    const double weight = prior.weight / total;
    const Step& d = prior.slope;
    for (const int k : {0, 1}) gradient[k] += weight * prior.residual * d[k];
    hessian[0] += weight * d[0] * d[0];
    hessian[1] += weight * d[0] * d[1];
    hessian[2] += weight * d[1] * d[1];
  }

  double curvature(const Step& s) const {
    return hessian[0] * s[0] * s[0] + 2 * hessian[1] * s[0] * s[1] + hessian[2] * s[1] * s[1];
  }
  double operator()(const Step& s) const {
    return gradient[0] * s[0] + gradient[1] * s[1] + curvature(s) / 2;
  }
};

// The minimum is the free one, or else lies on one of the four sides.
Step minimize(const LocalLoss& loss, const StepLimits& box) {
  const auto& [g, h] = std::tie(loss.gradient, loss.hessian);
  Step best = box.clamp({0, 0});
  const auto consider = [&](const Step& step) {
    if (!std::isfinite(step[0] + step[1])) return;
    if (loss(box.clamp(step)) < loss(best)) best = box.clamp(step);
  };
  const double determinant = h[0] * h[2] - h[1] * h[1];
  consider({(h[1] * g[1] - h[2] * g[0]) / determinant, (h[1] * g[0] - h[0] * g[1]) / determinant});
  for (const Step& side : {box.low, box.high}) {
    consider({side[0], -(g[1] + h[1] * side[0]) / h[2]});
    consider({-(g[0] + h[1] * side[1]) / h[0], side[1]});
  }
  return best;
}

}  // namespace

Sums& Sums::operator+=(const Sums& other) {
  const auto add = [](auto& to, const auto& from) {
    std::transform(to.begin(), to.end(), from.begin(), to.begin(), std::plus<>());
  };
  add(squares, other.squares);
  add(expected, other.expected);
  add(products, other.products);
  add(target, other.target);
  return *this;
}

QuadraticFit::QuadraticFit(const ReplicateSets& replicate_sets, const Trimming& trimming,
                           const Screening& screening)
    : replicate_sets_(&replicate_sets),
      trimming_(&trimming),
      screening_(&screening),
      step_sizes_(replicate_sets.panel().strata()) {}

std::vector<Sums> QuadraticFit::score(const Model& model) const {
  const Panel& panel = replicate_sets_->panel();
  return panel.sum_by_stratum([&](const Tile& tile) {
    return with_packs(
        panel.runtime().instruction_set(), model.family, [&](auto tag, auto family) VSTMIX_KERNEL {
          using P = typename decltype(tag)::Type;
          using Family = decltype(family);
          return trimming_->method() == Method::information
                     ? score_at_means<Family, P>(*replicate_sets_, *trimming_, tile, model)
                     : score_exactly<Family, P>(*replicate_sets_, *trimming_, tile, model);
        });
  });
}

double QuadraticFit::update(const std::vector<Sums>& scores, Model& model) {
  // In the log variance. The change is a linear prediction, which fails for long steps.
  constexpr double max_common = 2;
  double largest = 0;
  double common = 0;
  double total = 0;
  for (std::size_t index = 0; index < scores.size(); ++index) {
    const double weight = scores[index].expected[0];
    if (!(weight > 0)) continue;
    Quadratic& curve = model.strata[index].curve;
    const Extent extent = extent_of(model.strata[index], screening_->profiles[index]);
    LocalLoss loss(scores[index]);
    const auto constrain = [&](auto family) {
      if (trimming_->method() == Method::information) {
        loss.add_prior(family.prior(curve, extent), weight);
      }
      return family.limits(curve, extent);
    };
    const StepLimits box = std::visit(constrain, model.family);
    const Step full = minimize(loss, box);
    // Two coordinates in which the length of a step is its effect on the log variances.
    const auto& h = loss.hessian;
    const double shared = h[0] > 0 ? h[1] / h[0] : 0;
    const double rate =
        step_sizes_[index].next({std::sqrt(std::max(h[0], 0.0)) * (full[0] + shared * full[1]),
                                 std::sqrt(std::max(h[2] - shared * h[1], 0.0)) * full[1]});
    const Step step = box.clamp({rate * full[0], rate * full[1]});
    curve = {curve.mu + step[0] * curve.c, curve.c * std::sqrt(1 + step[1])};
    largest = std::max(largest, std::sqrt(std::max(loss.curvature(step), 0.0)));
    common += weight * (loss.mean[0] * step[0] + loss.mean[1] * step[1]);
    total += weight;
  }
  model.sigma *= std::exp(std::clamp(common / total, -max_common, max_common) / 2);
  return largest;
}

}  // namespace vstmix::vst
