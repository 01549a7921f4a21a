#include "vst/censoring.h"

#include <algorithm>
#include <array>
#include <boost/math/constants/constants.hpp>
#include <cmath>

#include "vst/lanes.h"

namespace vstmix::vst {
namespace {

// The two lowest distinct values seen, and how often each was.
class Lowest {
 public:
  void add(double value) {
    if (!(value <= values_[1])) return;
    if (value < values_[0]) {
      values_ = {value, values_[0]};
      counts_ = {1, counts_[0]};
    } else if (value == values_[0]) {
      ++counts_[0];
    } else {
      counts_[1] = value == values_[1] ? counts_[1] + 1 : 1;
      values_[1] = value;
    }
  }

  // The lowest is a bound if it repeats, and more than rounding makes its neighbour repeat.
  double bound() const {
    constexpr int min_repeats = 3;
    constexpr int times_neighbour = 2;
    return counts_[0] >= min_repeats && counts_[0] > times_neighbour * counts_[1] ? values_[0]
                                                                                  : missing;
  }

 private:
  std::array<double, 2> values_{HUGE_VAL, HUGE_VAL};
  std::array<int, 2> counts_{};
};

// A standard normal value that is known to be below a: minus its mean, and its variance.
struct Truncated {
  double depth;
  double variance;

  explicit Truncated(double a) {
    using namespace boost::math::double_constants;
    // Further out the density underflows, and the tail is exponential.
    constexpr double far = -30;
    depth = a < far ? -a - 1 / a
                    : root_two_div_pi * std::exp(-a * a / 2) / std::erfc(-a * half_root_two);
    variance = a < far ? 1 / (a * a) : 1 - depth * (a + depth);
  }
};

// The expectation and variance of a censored value, on the scale of y.
struct Imputed {
  int sample;
  double y;
  double variance;
};

// One row of a stratum at a time: add its values, and then impute the censored ones.
class RowImputer {
 public:
  RowImputer(const Model& model, int stratum)
      : model_(&model), stratum_(&model.strata[stratum]), sigma_(model.sigma) {
    for (std::size_t j = 0; j < stratum_->samples.size(); ++j) {
      to_u_.push_back(stratum_->curve.standardize(stratum_->samples[j]));
      const Bounds& raw = stratum_->bounds[j];
      const Bounds bound{stabilized(j, raw.floor), stabilized(j, raw.ceiling)};
      widest_ = {std::fmin(widest_.floor, bound.floor), std::fmax(widest_.ceiling, bound.ceiling)};
      bounds_.push_back(bound);
    }
  }

  void clear() {
    censored_.clear();
    total_ = measured_ = 0;
  }
  void add_measured(int sample, double x) {
    if (std::isnan(x) || !model_->is_valid(sample)) return;
    total_ += stabilized(sample, x);
    ++measured_;
  }
  void add_censored(int sample, Side side) {
    const bool floor = side == Side::floor;
    const Bounds& bound = bounds_[sample];
    censored_.push_back({sample, floor ? -1.0 : 1.0, floor ? bound.floor : bound.ceiling});
  }
  bool measured() const { return measured_ > 0; }

  // Sets `out` to the censored values, in the order of adding.
  void impute(std::vector<Imputed>& out) const {
    out.clear();
    const double sign = censored_[0].sign;
    const auto same_side = [&](const Censored& value) { return value.sign == sign; };
    if (!measured() && std::all_of(censored_.begin(), censored_.end(), same_side)) {
      // The likelihood has no maximum. One value serves all samples, a little further out than
      // those of a row with one measured value.
      constexpr double beyond = 2;
      const double y = (sign < 0 ? widest_.floor : widest_.ceiling) + sign * beyond * sigma_;
      for (const Censored& value : censored_) out.push_back({value.sample, y, 0});
      return;
    }
    const double mean = best_mean();
    for (const Censored& value : censored_) {
      const Truncated tail(value.sign * (mean - value.bound) / sigma_);
      out.push_back(
          {value.sample, mean + value.sign * sigma_ * tail.depth, sigma_ * sigma_ * tail.variance});
    }
  }

  double raw(const Imputed& value) const {
    return to_u_[value.sample].invert(model_->restore(value.y));
  }

 private:
  struct Censored {
    int sample;
    double sign;   // -1 on a floor, and 1 at saturation.
    double bound;  // On the scale of y.
  };

  double stabilized(std::size_t sample, double x) const {
    return std::isnan(x) ? missing : model_->stabilize(to_u_[sample](x));
  }

  // By Newton's method, as the log likelihood is concave.
  double best_mean() const {
    constexpr int max_steps = 50;
    // The error after a step is about its square.
    constexpr double small_step = 1e-2;
    double mean = total_;
    for (const Censored& value : censored_) mean += value.bound;
    mean /= measured_ + static_cast<double>(censored_.size());
    for (int round = 0; round < max_steps; ++round) {
      double score = (total_ - measured_ * mean) / sigma_;
      double information = measured_;
      for (const Censored& value : censored_) {
        const Truncated tail(value.sign * (mean - value.bound) / sigma_);
        score += value.sign * tail.depth;
        information += 1 - tail.variance;
      }
      if (!(information > 0)) break;
      mean += sigma_ * score / information;
      if (std::abs(score) < small_step * information) break;
    }
    return mean;
  }

  const Model* model_;
  const Stratum* stratum_;
  double sigma_;
  std::vector<Affine> to_u_;
  std::vector<Bounds> bounds_;  // On the scale of y, like the next.
  Bounds widest_;
  std::vector<Censored> censored_;
  double total_ = 0;  // Of the measured values.
  double measured_ = 0;
};

}  // namespace

std::vector<std::vector<Bounds>> find_bounds(const MatrixView& x, const std::vector<int>& strata,
                                             int stratum_count, Runtime& runtime) {
  check_row_strata(strata, x.rows, stratum_count);
  std::vector<std::vector<Bounds>> bounds(stratum_count, std::vector<Bounds>(x.columns));
  share_work(runtime, x.rows * x.columns, x.columns, [&](std::size_t column, int) {
    std::vector<Lowest> lows(stratum_count), highs(stratum_count);
    const double* values = x.column(column);
    for (std::size_t row = 0; row < x.rows; ++row) {
      const int stratum = strata.empty() ? 0 : strata[row];
      lows[stratum].add(values[row]);
      highs[stratum].add(-values[row]);
    }
    for (int stratum = 0; stratum < stratum_count; ++stratum) {
      bounds[stratum][column] = {lows[stratum].bound(), -highs[stratum].bound()};
    }
  });
  return bounds;
}

void impute_censored(const Measurements& x, const Model& model, const std::vector<int>& strata,
                     Runtime& runtime, double* out) {
  // Enough to repay setting up the imputers.
  constexpr int task_rows = 2048;
  x.copy(0, x.size(), out);
  if (!model.censored()) return;
  share_work(runtime, x.size(), x.rows / task_rows + 1, [&](std::size_t task, int) {
    std::vector<Imputed> imputed;
    std::vector<RowImputer> imputers;
    imputers.reserve(model.strata.size());
    for (std::size_t k = 0; k < model.strata.size(); ++k) imputers.emplace_back(model, k);
    const int first = static_cast<int>(task) * task_rows;
    for (int row = first; row < first + std::min(task_rows, x.rows - first); ++row) {
      const int stratum = strata.empty() ? 0 : strata[row];
      const auto value = [&](int sample) { return x.value(x.start(sample) + row); };
      const auto side = [&](int j) { return model.strata[stratum].bounds[j].side(value(j)); };
      int sample = 0;
      while (sample < x.columns && side(sample) == Side::within) ++sample;
      if (sample == x.columns) continue;
      RowImputer& imputer = imputers[stratum];
      imputer.clear();
      for (sample = 0; sample < x.columns; ++sample) {
        if (side(sample) == Side::within) {
          imputer.add_measured(sample, value(sample));
        } else {
          imputer.add_censored(sample, side(sample));
        }
      }
      imputer.impute(imputed);
      for (const Imputed& one : imputed) out[x.start(one.sample) + row] = imputer.raw(one);
    }
  });
}

Censoring::Censoring(Panel& panel) : panel_(&panel), tiles_(panel.tiles().size()) {
  const auto& bounds = panel.design().bounds;
  empty_ = std::none_of(bounds.begin(), bounds.end(), any_bound);
  if (empty_) return;
  unusable_sets_ = panel.sum([&](const Tile& tile) {
    double unusable = 0;
    for (int row = 0; row < tile.used; ++row) unusable += take_out(tile, row);
    return unusable;
  });
}

// Returns the number of replicate sets that become unusable.
double Censoring::take_out(const Tile& tile, int row) {
  auto& [values, replicate_sets] = tiles_[tile.index];
  const std::size_t values_before = values.size();
  const std::size_t sets_before = replicate_sets.size();
  const Design& design = panel_->design();
  std::size_t present = 0;
  int unusable = 0;
  int filled = 0;
  for (int group = 0; group < panel_->groups(); ++group) {
    int size = 0;
    int censored = 0;
    for (const int sample : design.groups[group]) {
      float& value = panel_->column(tile, sample)[row];
      size += static_cast<int>(!std::isnan(value));
      const Side side = design.bounds[tile.stratum][sample].side(value * design.unit);
      if (side == Side::within) continue;
      values.push_back({row, sample, side, replicate_sets.size()});
      value = missing;
      ++censored;
    }
    if (censored > 0) replicate_sets.push_back({row, group, 2 * censored <= size});
    present += size;
    filled += static_cast<int>(size > 1);
    unusable += static_cast<int>(size > 1 && 2 * censored > size);
  }
  if (2 * (values.size() - values_before) <= present) return unusable;
  // Such a row would agree with any calibration, and with any variance.
  values.resize(values_before);
  replicate_sets.resize(sets_before);
  for (int sample = 0; sample < panel_->samples(); ++sample)
    panel_->column(tile, sample)[row] = missing;
  return filled;
}

void Censoring::impute(const Model& model) {
  if (empty_) return;
  panel_->for_each_tile([&](const Tile& tile, int) {
    const std::vector<Value>& values = tiles_[tile.index].values;
    std::vector<CensoredSet>& replicate_sets = tiles_[tile.index].replicate_sets;
    for (CensoredSet& replicate_set : replicate_sets) replicate_set.squares = 0;
    RowImputer imputer(model, tile.stratum);
    std::vector<Imputed> imputed;
    for (std::size_t first = 0, end = 0; first < values.size(); first = end) {
      const int row = values[first].row;
      const auto stored = [&](int sample) -> float& { return panel_->column(tile, sample)[row]; };
      imputer.clear();
      for (; end < values.size() && values[end].row == row; ++end) {
        stored(values[end].sample) = missing;
        imputer.add_censored(values[end].sample, values[end].side);
      }
      for (int j = 0; j < panel_->samples(); ++j) imputer.add_measured(j, stored(j));
      if (!imputer.measured()) continue;
      std::size_t next = first;
      imputer.impute(imputed);
      for (const Imputed& one : imputed) {
        stored(one.sample) = static_cast<float>(imputer.raw(one));
        replicate_sets[values[next++].replicate_set].squares += one.variance;
      }
    }
  });
}

}  // namespace vstmix::vst
