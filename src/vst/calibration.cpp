#include "vst/calibration.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

namespace vstmix::vst {
namespace {

// The mean weight that a bandwidth gives its rows. Between conditions it is under a half, so that
// the unchanged rows fill it even if as many others have moved. Replicates differ only by outliers.
constexpr double condition_coverage = 0.4;
constexpr double replicate_coverage = 0.85;
// One sample has no mean of replicates to sharpen its mode, and the mode of skewed noise is off
// centre.
constexpr double target_coverage = 0.55;
// A mode is a noisy estimate, so with this many rows a bandwidth is only half as selective.
constexpr double few_rows = 100;
// An offset within this many standard errors of zero is dropped, and a larger one shrinks less.
constexpr double offset_threshold = 3;

// By how much a sample or group reads too high.
struct Excess {
  double log_gain = 0;
  double offset = 0;  // In units of c.
  bool known = false;

  Excess& add(const Excess& other, double factor) {
    log_gain += factor * other.log_gain;
    offset += factor * other.offset;
    return *this;
  }
};

// The derivative of the weighted residuals, as a fraction of what it would be under fixed weights.
// It is bounded where the rows have no clear mode.
double responsiveness(const ResidualSums& sums) {
  constexpr double minimum = 0.25;
  return std::max(1 - sums.slippage / sums.tt, minimum);
}

// Solves slope M x = (by_gain, by_offset), where M is the regression's matrix.
Excess solve(const ResidualSums& sums, double by_gain, double by_offset, double slope) {
  if (!(sums.tt > 0)) return {};
  // This keeps the step finite when a narrow range makes gain and offset alike.
  constexpr double ridge = 1e-6;
  const double ss = sums.ss * (1 + ridge);
  const double determinant = (sums.tt * ss - sums.ts * sums.ts) * slope;
  if (!(determinant > 0)) return {by_gain / (sums.tt * slope), 0, true};
  return {(ss * by_gain - sums.ts * by_offset) / determinant,
          (sums.tt * by_offset - sums.ts * by_gain) / determinant, true};
}

Excess newton_step(const ResidualSums& sums) {
  return solve(sums, sums.tr, sums.sr, responsiveness(sums));
}

// How many times a step may be taken before it moves the rows by more than their residuals. Further
// out, the kernel has no support.
double headroom(const Excess& step, const ResidualSums& sums) {
  const double moved = step.log_gain * (step.log_gain * sums.tt + 2 * step.offset * sums.ts) +
                       step.offset * step.offset * sums.ss;
  return moved > 0 ? std::sqrt(sums.rr / moved) : HUGE_VAL;
}

// The offset of a sample relative to its group, or of a group.
struct Offset {
  double now = 0;      // The part that this unit's residuals speak of.
  double total = 0;    // With its group's.
  double samples = 1;  // How many the unit is the mean of.
};

struct ShrunkStep {
  Excess step;
  double proposed = 0;  // The offset that the step would have left before it was shrunk.
  double dropped = 0;   // The part of that which the gain has taken over.
};

// Shrinks the offset that a step proposes, by Breiman's non-negative garrote.
ShrunkStep shrink(Excess step, const Offset& offset, const ResidualSums& sums,
                  const Quadratic& curve, double sigma) {
  // A step changes the offset by (a . step). With the regression's matrix M, that costs least in
  // the direction M^-1 a, and has a variance in proportion to a' M^-1 a.
  const double by_gain = curve.mu - offset.total;
  const double by_offset = -curve.c;
  const auto change = [&](const Excess& by) {
    return by.log_gain * by_gain + by.offset * by_offset;
  };
  const Excess direction = solve(sums, by_gain, by_offset, 1);
  const double leverage = change(direction);
  if (!(leverage > 0)) return {step};
  // Few rows may understate the noise.
  const double noise = std::max(sums.rr / sums.weight / std::pow(responsiveness(sums), 2),
                                sigma * sigma / offset.samples);
  // The regression takes an offset's effect at the row's mean. On the values themselves it is
  // larger or smaller by a log-normal factor, so data as noisy as sigma = 1 say little.
  const double curvature = std::exp(4 * sigma * sigma);
  const double min_square = offset_threshold * offset_threshold * noise * curvature * leverage;
  const double proposed = offset.now + change(step);
  const double dropped = min_square < proposed * proposed ? min_square / proposed : proposed;
  return {step.add(direction, -dropped / leverage), proposed, dropped};
}

// Of each sample, then each group. A group's offset is known far less well than those of its
// samples relative to it, so each is assessed on its own evidence. Without `levels`, samples stand
// alone.
std::vector<Offset> split_offsets(const Stratum& stratum, const std::vector<Profile>& profiles,
                                  const std::vector<std::vector<int>>& groups, bool levels) {
  std::vector<Offset> offsets(profiles.size() + groups.size());
  for (std::size_t group = 0; group < groups.size(); ++group) {
    double total = 0;
    double count = 0;
    for (const int j : groups[group]) {
      total += profiles[j].count > 0 ? stratum.samples[j].offset : 0;
      count += profiles[j].count > 0 ? 1 : 0;
    }
    const double shared = levels && count > 0 ? total / count : 0;
    offsets[profiles.size() + group] = {shared, shared, count};
    for (const int j : groups[group]) {
      offsets[j] = {stratum.samples[j].offset - shared, stratum.samples[j].offset};
    }
  }
  return offsets;
}

double dropped_fraction(const ShrunkStep& sample, const ShrunkStep& group) {
  const double proposed = std::abs(sample.proposed) + std::abs(group.proposed);
  return proposed > 0 ? (std::abs(sample.dropped) + std::abs(group.dropped)) / proposed : 1;
}

// A gain turns about mu, so that it leaves the background alone. The part of that beyond first
// order would give a new offset to a sample that has just lost its own.
void move(Affine& sample, const Excess& step, const Quadratic& curve, double dropped) {
  const double factor = std::exp(-step.log_gain);
  const double turn = (1 - dropped) * (factor - 1) - dropped * step.log_gain;
  sample = {sample.gain * factor,
            sample.offset + (sample.offset - curve.mu) * turn - step.offset * curve.c};
}

// Residuals say nothing about what their members have in common.
void subtract_mean(std::vector<Excess>& excess, const std::vector<int>& members) {
  Excess total;
  int count = 0;
  for (const int member : members) {
    if (!excess[member].known) continue;
    total.add(excess[member], 1);
    ++count;
  }
  for (const int member : members) {
    if (excess[member].known) excess[member].add(total, -1.0 / count);
  }
}

std::vector<int> sequence(int first, std::size_t count) {
  std::vector<int> values(count);
  std::iota(values.begin(), values.end(), first);
  return values;
}

// Adds to each sample's excess over its replicates that of its group over the other groups.
void join_levels(std::vector<Excess>& excess, const std::vector<std::vector<int>>& groups) {
  const int samples = static_cast<int>(excess.size() - groups.size());
  subtract_mean(excess, sequence(samples, groups.size()));
  for (std::size_t group = 0; group < groups.size(); ++group) {
    subtract_mean(excess, groups[group]);
    for (const int sample : groups[group]) excess[sample].add(excess[samples + group], 1);
  }
}

// The root mean square effect of a step on y is the length of
// (along (log_gain + shared offset), across offset).
struct Axes {
  double along;
  double shared;
  double across;

  explicit Axes(const ResidualSums& sums)
      : along(std::sqrt(sums.tt / sums.weight)),
        shared(sums.ts / sums.tt),
        across(std::sqrt(std::max(sums.ss - shared * sums.ts, 0.0) / sums.weight)) {}
};

// Makes the offsets and log gains of the samples that have data average zero, without changing u.
void normalize(Stratum& stratum, const std::vector<Profile>& profiles) {
  double offset = 0;
  double log_gain = 0;
  int count = 0;
  for (std::size_t j = 0; j < profiles.size(); ++j) {
    if (profiles[j].count == 0) continue;
    offset += stratum.samples[j].offset;
    log_gain += std::log(stratum.samples[j].gain);
    ++count;
  }
  offset /= count;
  const double factor = std::exp(-log_gain / count);
  for (std::size_t j = 0; j < profiles.size(); ++j) {
    Affine& sample = stratum.samples[j];
    if (profiles[j].count > 0) sample = {sample.gain * factor, (sample.offset - offset) * factor};
  }
  stratum.curve = {(stratum.curve.mu - offset) * factor, stratum.curve.c * factor};
}

// Adds up sums that are kept by tile, each tile having as many.
template <class Sums>
std::vector<std::vector<Sums>> stratum_totals(const Panel& panel, const std::vector<Sums>& sums) {
  const std::size_t count = sums.size() / panel.tiles().size();
  std::vector<std::vector<Sums>> totals(panel.strata(), std::vector<Sums>(count));
  for (const Tile& tile : panel.tiles()) {
    for (std::size_t k = 0; k < count; ++k) totals[tile.stratum][k] += sums[tile.index * count + k];
  }
  return totals;
}

}  // namespace

void clear_small_offsets(Model& model, const Screening& screening, double fraction) {
  for (std::size_t index = 0; index < model.strata.size(); ++index) {
    Stratum& stratum = model.strata[index];
    const double slack = extent_of(stratum, screening.profiles[index]).slack(stratum.curve);
    const double minimum = fraction * model.sigma * stratum.curve.c * slack;
    for (Affine& sample : stratum.samples) {
      if (std::abs(sample.offset) < minimum) sample.offset = 0;
    }
  }
}

// The bandwidths start infinite, so the first step is by least squares. They then narrow step by
// step, which leads to the largest mode and not to the nearest.
Calibration::Calibration(const Panel& panel, const Screening& screening, const Target* target)
    : panel_(&panel),
      screening_(&screening),
      target_(target),
      units_(panel.samples() + panel.groups()),
      comparisons_(target == nullptr ? panel.groups() + 1 : panel.samples()),
      sums_(panel.tiles().size() * units_),
      coverage_(panel.tiles().size() * comparisons_),
      bandwidths_(panel.strata() * comparisons_, HUGE_VAL),
      bandwidth_step_sizes_(bandwidths_.size()),
      step_sizes_(panel.strata()) {}

void Calibration::observe(const Tile& tile, const Model& model, TransformedTile& data) {
  const TileSums sums{&bandwidths_[tile.stratum * comparisons_],
                      &coverage_[tile.index * comparisons_], &sums_[tile.index * units_]};
  if (target_ == nullptr) {
    sum_residuals(*panel_, tile, model, data, sums);
  } else {
    sum_residuals_from(*target_, *panel_, tile, model, data, sums);
  }
}

double Calibration::update(Model& model) {
  // A bandwidth that is off by a tenth moves the mode by about a thousandth of sigma.
  constexpr double bandwidth_effect = 0.01;
  const auto totals = stratum_totals(*panel_, sums_);
  const auto coverage = stratum_totals(*panel_, coverage_);
  double change = 0;
  for (int stratum = 0; stratum < panel_->strata(); ++stratum) {
    change = std::max({change, update_stratum(stratum, totals[stratum], model) / model.sigma,
                       bandwidth_effect * update_bandwidths(stratum, coverage[stratum], model)});
  }
  return change;
}

double Calibration::update_stratum(int index, const std::vector<ResidualSums>& sums, Model& model) {
  const int samples = panel_->samples();
  const std::vector<Profile>& profiles = screening_->profiles[index];
  Stratum& stratum = model.strata[index];
  ResidualSums pooled;
  for (const ResidualSums& unit : sums) pooled += unit;
  if (!(pooled.tt > 0 && pooled.weight > 0)) return 0;
  const Axes axes(pooled);
  const Extent extent = extent_of(stratum, profiles);

  const auto& groups = panel_->design().groups;
  const std::vector<Offset> offsets = split_offsets(stratum, profiles, groups, target_ == nullptr);
  std::vector<ShrunkStep> shrunk(units_);
  std::vector<Excess> excess(units_);
  double fastest = HUGE_VAL;
  for (std::size_t unit = 0; unit < units_; ++unit) {
    const Excess full = newton_step(sums[unit]);
    shrunk[unit] = model.has_offsets()
                       ? shrink(full, offsets[unit], sums[unit], stratum.curve, model.sigma)
                       : ShrunkStep{full};
    const Excess& newton = shrunk[unit].step;
    const double room = headroom(newton, sums[unit]);
    excess[unit].add(newton, std::min(room, 1.0)).known = newton.known;
    fastest = std::min(fastest, std::max(room, 1.0));
  }
  if (target_ == nullptr) join_levels(excess, groups);
  excess.resize(samples);
  for (int j = 0; j < samples; ++j) excess[j].known = profiles[j].count > 0;
  if (target_ == nullptr) subtract_mean(excess, sequence(0, samples));

  const double slack = extent.slack(stratum.curve);
  std::vector<double> effects;
  double largest = 0;
  for (Excess& step : excess) {
    const double length = std::max({1.0, std::abs(step.log_gain), std::abs(step.offset) / slack});
    step = Excess().add(step, step.known ? 1 / length : 0);
    const double first = axes.along * (step.log_gain + axes.shared * step.offset);
    effects.insert(effects.end(), {first, axes.across * step.offset});
    largest = std::max(largest, std::hypot(first, axes.across * step.offset));
  }
  const double rate = std::min(step_sizes_[index].next(std::move(effects)), fastest);
  for (std::size_t group = 0; group < groups.size(); ++group) {
    for (const int j : groups[group]) {
      const double dropped = dropped_fraction(shrunk[j], shrunk[samples + group]);
      move(stratum.samples[j], Excess().add(excess[j], rate), stratum.curve, dropped);
    }
  }
  if (target_ == nullptr) normalize(stratum, profiles);
  return rate * largest;
}

double Calibration::narrowest_bandwidth(int stratum, std::size_t comparison,
                                        const Model& model) const {
  // Both are in units of the variance. Rows that tie would otherwise give a bandwidth of zero.
  constexpr double min_bandwidth = 1e-4;
  // Counts of a few reads have a mode at zero, so a bandwidth must span several reads. It spans ten
  // standard deviations if the median row has none.
  constexpr double min_count_bandwidth = 400;
  const double variance = model.sigma * model.sigma;
  const double minimum = min_bandwidth * variance;
  if (!model.discrete()) return minimum;
  const std::vector<Profile>& profiles = screening_->profiles[stratum];
  const auto& groups = panel_->design().groups;
  const std::vector<int> members = target_ != nullptr ? sequence(static_cast<int>(comparison), 1)
                                   : comparison < groups.size() ? groups[comparison]
                                                                : sequence(0, profiles.size());
  double reads = 1;
  for (const int j : members) reads += profiles[j].count > 0 ? profiles[j].middle + 1 : 0;
  return std::max(minimum, min_count_bandwidth * variance / (reads * reads));
}

// Takes one Newton step towards each bandwidth's coverage. Returns the largest change of a
// logarithm.
double Calibration::update_bandwidths(int stratum, const std::vector<BandwidthSums>& sums,
                                      const Model& model) {
  // A bandwidth then narrows gradually, which leads to the largest mode.
  constexpr double longest_step = 1.5;
  // If the rows are well separated, few lie on the kernel's slope, and full steps would oscillate.
  constexpr double min_growth = 0.2;
  // The first finite bandwidth is this many mean squares wide, so that it holds most rows.
  constexpr double first_bandwidth = 2;
  const bool grouped = target_ == nullptr && panel_->groups() > 1;
  double largest = 0;
  for (std::size_t k = 0; k < comparisons_; ++k) {
    const BandwidthSums& totals = sums[k];
    if (totals.rows == 0) continue;
    const bool replicates = grouped && k + 1 < comparisons_;
    const double coverage = target_ != nullptr ? target_coverage
                            : replicates       ? replicate_coverage
                                               : condition_coverage;
    const double target_weight =
        totals.rows * (1 - (1 - coverage) * totals.rows / (totals.rows + few_rows));
    const double newton =
        (target_weight - totals.weight) / std::max(totals.growth, min_growth * totals.rows);
    const double step = std::clamp(newton, -longest_step, longest_step);
    const std::size_t index = stratum * comparisons_ + k;
    double& bandwidth = bandwidths_[index];
    const double next =
        std::isinf(bandwidth)
            ? first_bandwidth * totals.squares / totals.rows
            : bandwidth * std::exp(step * std::min(bandwidth_step_sizes_[index].next({step}), 1.0));
    const double before =
        std::exchange(bandwidth, std::max(next, narrowest_bandwidth(stratum, k, model)));
    largest = std::max(largest, std::min(std::abs(std::log(bandwidth / before)), longest_step));
  }
  return largest;
}

}  // namespace vstmix::vst
