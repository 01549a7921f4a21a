#include "vst/spline_fit.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "vst/lanes.h"
#include "vst/select.h"

namespace vstmix::vst {
namespace {

using ByKnot = SplineFit::ByKnot;
using Equations = SplineFit::Equations;

// In the log variance. The loss is nearly linear far from its minimum, so Newton's steps overshoot.
constexpr double longest_step = 1;
// Both keep G and its inverse well conditioned.
constexpr double min_slope = 1e-3;
constexpr double max_slope = 1e3;

// At quantiles of the replicate set means, closer together at the ends, where trends bend most.
std::vector<double> place_knots(const ReplicateSets& replicate_sets) {
  // The outer knots have enough replicate sets beyond them to fix their slopes.
  constexpr double first = 0.015;
  constexpr double last = 0.97;
  // The best number of knots for a smooth curve grows as the fifth root of the data's size.
  constexpr double knots_per_root = 2;
  constexpr int min_knots = 3;
  // Tied means would give a segment no width.
  constexpr double min_width = 1e-4;
  const double values =
      static_cast<double>(replicate_sets.panel().rows()) * replicate_sets.panel().samples();
  const int count = std::clamp(static_cast<int>(knots_per_root * std::pow(values, 0.2)), min_knots,
                               SplineFit::max_knots);
  std::vector<double> knots(count);
  share_work(replicate_sets.panel().runtime(), replicate_sets.size(), knots.size(),
             [&](std::size_t k, int) {
               const double even = static_cast<double>(k) / (count - 1);
               const double crowded = (even + even * even * (3 - 2 * even)) / 2;
               knots[k] = quantile(replicate_sets.means(), replicate_sets.size(),
                                   first + (last - first) * crowded);
             });
  const auto close = [](double lower, double upper) { return !(upper > lower + min_width); };
  knots.erase(std::unique(knots.begin(), knots.end(), close), knots.end());
  return knots;
}

// A row's fold comes from the low digits of its own level, so that neither the order of the rows
// nor the state of R's generator affects the fit.
std::vector<int> assign_folds(const ReplicateSets& replicate_sets, const Tile& tile) {
  std::vector<int> folds(tile.used);
  for (int row = 0; row < tile.used; ++row) {
    double level = 0;
    for (std::size_t replicate_set = replicate_sets.begin(tile) + row;
         replicate_set < replicate_sets.end(tile); replicate_set += tile.rows) {
      level +=
          replicate_sets.sizes()[replicate_set] > 0 ? replicate_sets.means()[replicate_set] : 0;
    }
    const auto digits = static_cast<long long>(std::min(1e15, std::abs(level) * 1e3));
    folds[row] = static_cast<int>(digits % SplineFit::folds);
  }
  return folds;
}

// The first two derivatives of a smoothed absolute loss, on the log of a replicate set's variance
// over the median that its size gives.
template <class P>
struct MedianScore {
  P score;
  P weight;

  VSTMIX_KERNEL MedianScore(const P& variance, const P& size) {
    // Real genes differ in their log variance, and this is the variance of that.
    constexpr double between_genes = 0.3;
    const P inverse_n = 2.0 / (size - 1.0);
    // Wilson and Hilferty's median of the gamma distribution is its cube.
    const P root = 1.0 - inverse_n * (1.0 / 9);
    const P residual = simd::log(variance / (root * root * root));
    // The variance of that residual. The loss is rounded within half its standard deviation.
    const P dispersion = inverse_n * (1.0 + 0.5 * inverse_n) + between_genes;
    const P rounding = 0.25 * dispersion;
    const P smooth = residual * residual + rounding;
    const P factor = 1.0 / simd::sqrt(smooth * dispersion);
    score = factor * residual;
    weight = factor * rounding / smooth;
  }
};

// The change at each knot that balances the score against the penalty, by Thomas's algorithm.
ByKnot solve(Equations system, double penalty, int knots) {
  auto& [score, diagonal, beside] = system;
  for (int k = 1; k < knots; ++k) {
    diagonal[k - 1] += penalty;
    diagonal[k] += penalty;
    beside[k - 1] -= penalty;
    const double ratio = beside[k - 1] / diagonal[k - 1];
    diagonal[k] -= ratio * beside[k - 1];
    score[k] -= ratio * score[k - 1];
  }
  ByKnot change{};
  for (int k = knots; k-- > 0;) {
    const double rest = score[k] - (k + 1 < knots ? beside[k] * change[k + 1] : 0);
    change[k] = diagonal[k] > 0 ? rest / diagonal[k] : 0;
  }
  return change;
}

double curvature(const Equations& system, const ByKnot& change) {
  double total = system.diagonal[0] * change[0] * change[0];
  for (std::size_t k = 1; k < change.size(); ++k) {
    total +=
        change[k] * (system.diagonal[k] * change[k] + 2 * system.beside[k - 1] * change[k - 1]);
  }
  return total;
}

// By how much a change lowers the loss, to second order.
double gain(const Equations& system, const ByKnot& change) {
  return std::inner_product(change.begin(), change.end(), system.score.begin(), 0.0) -
         curvature(system, change) / 2;
}

ByKnot constant(double value) {
  ByKnot all{};
  all.fill(value);
  return all;
}

double total_weight(const Equations& system) { return curvature(system, constant(1)); }

// The best change that is the same at every knot.
double common_change(const Equations& system) {
  return std::accumulate(system.score.begin(), system.score.end(), 0.0) / total_weight(system);
}

// The root mean square of a change, apart from its mean.
double shape_change(const Equations& system, ByKnot change) {
  const double weight = total_weight(system);
  const double before = curvature(system, change);
  for (double& value : change) value += 1;
  const double mean = (curvature(system, change) - before - weight) / (2 * weight);
  return std::sqrt(std::max(before / weight - mean * mean, 0.0));
}

}  // namespace

Equations& Equations::add(const Equations& other, double factor) {
  for (int k = 0; k < max_knots; ++k) {
    score[k] += factor * other.score[k];
    diagonal[k] += factor * other.diagonal[k];
    beside[k] += factor * other.beside[k];
  }
  return *this;
}

struct SplineFit::Folded {
  std::array<Equations, folds> parts{};

  Folded& operator+=(const Folded& other) {
    for (int fold = 0; fold < folds; ++fold) parts[fold].add(other.parts[fold]);
    return *this;
  }
  Equations total() const {
    Equations all;
    for (const Equations& part : parts) all.add(part);
    return all;
  }
};

SplineFit::SplineFit(const ReplicateSets& replicate_sets, double sigma)
    : replicate_sets_(&replicate_sets), log_variance_(2 * std::log(sigma)) {
  std::vector<double> knots = place_knots(replicate_sets);
  if (knots.size() < 2) return;
  spline_ = Spline(knots, std::vector<double>(knots.size(), 1));
  // The penalty is chosen to second order, so the level must first be roughly right.
  constexpr double level_tolerance = 0.1;
  constexpr int max_rounds = 10;
  Folded folded = collect();
  for (int round = 0; round < max_rounds; ++round) {
    const double change = common_change(folded.total());
    if (!(std::abs(change) > level_tolerance)) break;
    log_variance_ += std::clamp(change, -longest_step, longest_step);
    folded = collect();
  }
  choose_penalty(folded);
}

SplineFit::Folded SplineFit::collect() const {
  const Panel& panel = replicate_sets_->panel();
  const int last_segment = static_cast<int>(spline_.knots().size()) - 2;
  const double precision = std::exp(-log_variance_);
  return panel.sum([&](const Tile& tile) {
    const std::vector<int> row_folds = assign_folds(*replicate_sets_, tile);
    std::vector<double> positions(tile.rows), scores(tile.rows), weights(tile.rows);
    Folded folded;
    for (std::size_t first = replicate_sets_->begin(tile); first < replicate_sets_->end(tile);
         first += tile.rows) {
      with_packs(panel.runtime().instruction_set(), [&](auto tag) VSTMIX_KERNEL {
        using P = typename decltype(tag)::Type;
        for (int row = 0; row < tile.rows; row += P::lanes) {
          const P mean = load<P>(replicate_sets_->means() + first + row);
          const MedianScore<P> loss(load<P>(replicate_sets_->variances() + first + row) * precision,
                                    load<P>(replicate_sets_->sizes() + first + row));
          // The maximum turns NaN into a valid position.
          simd::max(spline_.position(mean), P(0.0)).store(&positions[row]);
          if_present(mean, loss.score).store(&scores[row]);
          if_present(mean, loss.weight).store(&weights[row]);
        }
      });
      for (int row = 0; row < tile.used; ++row) {
        const int k = std::min(static_cast<int>(positions[row]), last_segment);
        const double upper = positions[row] - k;
        const double lower = 1 - upper;
        Equations& fold = folded.parts[row_folds[row]];
        fold.score[k] += lower * scores[row];
        fold.score[k + 1] += upper * scores[row];
        fold.diagonal[k] += lower * lower * weights[row];
        fold.diagonal[k + 1] += upper * upper * weights[row];
        fold.beside[k] += lower * upper * weights[row];
      }
    }
    return folded;
  });
}

void SplineFit::choose_penalty(const Folded& folded) {
  const int knots = static_cast<int>(spline_.knots().size());
  const Equations all = folded.total();
  const double per_knot = total_weight(all) / knots;
  double best = -std::numeric_limits<double>::infinity();
  // Some penalty always remains. The lowest and highest replicate sets were chosen by their means,
  // so they vary little under any transform, and the end slopes would grow without bound.
  constexpr double min_penalty_fraction = 0.02;
  // The last penalty leaves next to nothing of the spline.
  constexpr int penalties = 16;
  // With less weight to a knot, the comparison with the quadratic is noise.
  constexpr double min_weight = 12;
  // In the log variance. It is 3% of the standard deviation.
  constexpr double min_change = 0.06;
  for (int doublings = 0; doublings < penalties; ++doublings) {
    const double penalty = std::ldexp(1 + min_penalty_fraction * per_knot, doublings);
    double total = 0;
    for (const Equations& held_out : folded.parts) {
      const Equations rest = Equations(all).add(held_out, -1);
      total += gain(held_out, solve(rest, penalty, knots)) -
               gain(held_out, constant(common_change(rest)));
    }
    if (total <= best) continue;
    best = total;
    penalty_ = penalty;
    favoured_ = total > 0 && per_knot > min_weight &&
                shape_change(all, solve(all, penalty, knots)) > min_change;
  }
}

double SplineFit::update() {
  const int knots = static_cast<int>(spline_.knots().size());
  if (knots < 2) return 0;
  std::vector<double> slopes = spline_.slopes();
  const Equations data = collect().total();
  Equations system = data;
  for (int k = 1; k < knots; ++k) {
    const double tension = penalty_ * 2 * std::log(slopes[k] / slopes[k - 1]);
    system.score[k] += tension;
    system.score[k - 1] -= tension;
  }
  ByKnot excess = solve(system, penalty_, knots);
  for (double& value : excess) value = std::clamp(value, -longest_step, longest_step);
  const double rate = step_size_.next({excess.begin(), excess.end()});
  for (double& value : excess) value *= rate;
  const double top = excess[knots - 1];
  for (int k = 0; k < knots; ++k) {
    slopes[k] = std::clamp(slopes[k] * std::exp((top - excess[k]) / 2), min_slope, max_slope);
  }
  log_variance_ += top;
  spline_ = Spline(spline_.knots(), slopes);
  return std::sqrt(curvature(data, excess) / total_weight(data));
}

}  // namespace vstmix::vst
