#include "vst/fit.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <stdexcept>
#include <utility>

#include "vst/calibration.h"
#include "vst/outlier_rate.h"
#include "vst/quadratic.h"
#include "vst/quantile_matching.h"
#include "vst/replicate_sets.h"
#include "vst/select.h"
#include "vst/spline_fit.h"

namespace vstmix::vst {
namespace {

// The paper's rate, which serves until the data have chosen theirs.
constexpr double first_outlier_rate = 0.1;
// A gamma variable is skewed, so its mean lies near this quantile, which outliers hardly move.
constexpr double first_variance_quantile = 0.6;
// While the curve moves, sigma need only be as exact as its last step was long, within these
// bounds. The last sigma is reported, so it is found more exactly.
constexpr double loosest_sigma_tolerance = 0.3;
constexpr double final_sigma_precision = 10;
// A quantity that moves by less than the tolerance is within about this many of its limit.
constexpr double remaining_steps = 3;

// For changes of the log variances, and for those of the calibration as a fraction of sigma. It is
// far below their standard errors, which are about one over the square root of the number of rows.
double tolerance_for(const Panel& panel) {
  constexpr double standard_errors = 0.03;
  // No use of the transform could tell a smaller change.
  constexpr double min_tolerance = 1e-3;
  const double rows = static_cast<double>(panel.rows()) / panel.strata();
  return std::max(min_tolerance, standard_errors / std::sqrt(rows));
}

Match match_for(Calibrate calibrate, bool has_offsets) {
  if (calibrate == Calibrate::affine) return has_offsets ? Match::low_and_high : Match::high;
  return calibrate == Calibrate::median ? Match::median : Match::nothing;
}

// Counts tie by chance, so their ties stay.
ScreeningOptions screening_for(const FitOptions& options) {
  const bool discrete =
      std::visit([](auto family) { return decltype(family)::discrete; }, options.family);
  return {!discrete, options.calibrate == Calibrate::median};
}

FitResults results_of(const Screening& screening) {
  FitResults results;
  results.tied_sets = screening.tied_sets;
  results.censored_sets = screening.censoring.unusable_sets();
  results.profiles = screening.profiles;
  return results;
}

// A stratum's bounds, in the panel's unit.
std::vector<Bounds> bounds_of(const Panel& panel, std::size_t stratum) {
  std::vector<Bounds> bounds = panel.design().bounds[stratum];
  const double unit = panel.design().unit;
  for (Bounds& bound : bounds) bound = {bound.floor / unit, bound.ceiling / unit};
  return bounds;
}

std::vector<double> count_usable(const ReplicateSets& replicate_sets) {
  return replicate_sets.panel().sum_by_stratum([&](const Tile& tile) {
    const float* sizes = replicate_sets.sizes();
    const auto usable = [](float size) { return size > 0; };
    return static_cast<double>(std::count_if(sizes + replicate_sets.begin(tile),
                                             sizes + replicate_sets.end(tile), usable));
  });
}

bool enough(const std::vector<double>& usable) {
  return *std::min_element(usable.begin(), usable.end()) >= min_sets;
}

class Fitter {
 public:
  Fitter(Panel& panel, const FitOptions& options)
      : panel_(&panel),
        options_(options),
        tolerance_(tolerance_for(panel)),
        screening_(screen(panel, screening_for(options))),
        results_(results_of(screening_)),
        replicate_sets_(panel, screening_.censoring, get_min_set_size(options.method)),
        trimming_(replicate_sets_, options.method,
                  options.outlier_rate.value_or(first_outlier_rate)) {
    model_.family = options.family;
    if (options.calibrate == Calibrate::affine) calibration_.emplace(panel, screening_);
  }

  // The spline comes last and changes nothing else, so the log2 scale does not depend on it.
  FitResults run() {
    start();
    results_.usable_sets = count_usable(replicate_sets_);
    if (!enough(results_.usable_sets)) return results_;
    fit_quadratic();
    if (!options_.outlier_rate) {
      trimming_.set_rate(choose_outlier_rate(replicate_sets_, trimming_, model_.sigma));
      fit_quadratic();
    }
    clear_small_offsets(model_, screening_, remaining_steps * tolerance_);
    model_.spline_sigma = model_.sigma =
        trimming_.fit_sigma(model_.sigma, tolerance_ / final_sigma_precision);
    if (options_.trend != Trend::quadratic) fit_spline();
    results_.outlier_rate = trimming_.rate();
    results_.usable_sets = count_usable(replicate_sets_);
    if (enough(results_.usable_sets)) results_.model = model_.rescaled(panel_->design().unit);
    return results_;
  }

 private:
  void start() {
    const Match match = match_for(options_.calibrate, model_.has_offsets());
    for (const std::vector<Profile>& profiles : screening_.profiles) {
      Stratum stratum{
          {}, match_profiles(profiles, match), bounds_of(*panel_, model_.strata.size())};
      const Extent extent = extent_of(stratum, profiles);
      stratum.curve = std::visit([&](auto family) { return family.start(extent); }, model_.family);
      model_.strata.push_back(std::move(stratum));
    }
    measure();
    Runtime& runtime = panel_->runtime();
    model_.sigma = std::sqrt(quantile(replicate_sets_.variances(), replicate_sets_.size(),
                                      first_variance_quantile, &runtime));
  }

  void measure() { replicate_sets_.measure(model_, calibration_ ? &*calibration_ : nullptr); }

  // Repeats a step, which returns its size. The replicate sets match the model before and after.
  template <class Move>
  void iterate(const Move& step) {
    for (int iteration = 0; iteration < options_.max_iterations; ++iteration) {
      ++results_.iterations;
      if (!(step() > tolerance_)) return;
    }
    results_.converged = false;
  }

  void fit_quadratic() {
    QuadraticFit quadratic(replicate_sets_, trimming_, screening_);
    double change = 1;
    iterate([&] {
      model_.sigma = trimming_.fit_sigma(
          model_.sigma, std::clamp(change, remaining_steps * tolerance_, loosest_sigma_tolerance));
      const std::vector<QuadraticFit::Sums> scores = quadratic.score(model_);
      const double moved = calibration_ ? calibration_->update(model_) : 0;
      const double bent = quadratic.update(scores, model_);
      screening_.censoring.impute(model_);
      measure();
      return change = std::max(moved, bent);
    });
  }

  void fit_spline() {
    SplineFit spline(replicate_sets_, model_.sigma);
    if (options_.trend != Trend::spline && !spline.favoured()) return;
    iterate([&] {
      const double bent = spline.update();
      model_.spline = spline.spline();
      replicate_sets_.measure(model_);
      return bent;
    });
    model_.spline_sigma = trimming_.fit_sigma(spline.sigma(), tolerance_ / final_sigma_precision);
  }

  Panel* panel_;
  FitOptions options_;
  double tolerance_;
  Screening screening_;
  FitResults results_;
  ReplicateSets replicate_sets_;
  Trimming trimming_;
  std::optional<Calibration> calibration_;
  Model model_;
};

Profile profile_of_target(const std::vector<double>& target, const std::vector<int>& rows,
                          double unit) {
  std::vector<float> values(rows.size());
  const auto scaled = [&](int row) { return static_cast<float>(target[row] / unit); };
  std::transform(rows.begin(), rows.end(), values.begin(), scaled);
  return profile_of(values);
}

void check_strata(const Model& model, const Panel& panel) {
  if (static_cast<int>(model.strata.size()) != panel.strata()) {
    throw std::invalid_argument("The transform does not match the strata of the data.");
  }
}

}  // namespace

FitResults fit(const Measurements& x, Design design, const FitOptions& options, Runtime& runtime) {
  Panel panel(x, std::move(design), runtime);
  return Fitter(panel, options).run();
}

FitResults fit_to_reference(const Measurements& x, Design design, const Reference& reference,
                            const FitOptions& options, Runtime& runtime) {
  Panel panel(x, std::move(design), runtime);
  check_strata(reference.model, panel);
  if (static_cast<int>(reference.target.levels.size()) != x.rows ||
      reference.target.weights.size() != reference.target.levels.size()) {
    throw std::invalid_argument("The reference does not match the rows of the data.");
  }
  const double unit = panel.design().unit;
  // Ties concern the variances, which are not fitted here. Censored values stay out, since imputing
  // them would let the samples affect one another.
  const Screening screening = screen(panel, {false, options.calibrate == Calibrate::median});
  FitResults results = results_of(screening);
  Model model = reference.model.rescaled(1 / unit);
  const Spline spline = std::exchange(model.spline, {});
  const Match match = match_for(options.calibrate, model.has_offsets());
  for (int index = 0; index < panel.strata(); ++index) {
    Profile target = profile_of_target(reference.target.levels, panel.design().strata[index], unit);
    if (!reference.medians.empty()) target.full_median = reference.medians.at(index) / unit;
    model.strata[index].samples = match_profiles(screening.profiles[index], target, match);
    model.strata[index].bounds = bounds_of(panel, index);
  }
  if (options.calibrate == Calibrate::affine) {
    ReplicateSets replicate_sets(panel, screening.censoring, get_min_set_size(Method::information));
    Calibration calibration(panel, screening, &reference.target);
    do {
      replicate_sets.measure(model, &calibration);
      results.converged = calibration.update(model) < tolerance_for(panel);
    } while (++results.iterations < options.max_iterations && !results.converged);
  }
  clear_small_offsets(model, screening, remaining_steps * tolerance_for(panel));
  results.outlier_rate = options.outlier_rate.value_or(0);
  model.spline = spline;
  results.model = model.rescaled(unit);
  return results;
}

ReplicateSetTable tabulate_replicate_sets(const Measurements& x, Design design, const Model& model,
                                          const FitOptions& options, bool only_trimmed,
                                          Runtime& runtime) {
  Panel panel(x, std::move(design), runtime);
  check_strata(model, panel);
  model.check_matrix(x, {});
  const Model scaled = model.rescaled(1 / panel.design().unit);
  Screening screening = screen(panel, screening_for(options));
  screening.censoring.impute(scaled);
  ReplicateSets replicate_sets(panel, screening.censoring, get_min_set_size(options.method));
  replicate_sets.measure(scaled);
  Trimming trimming(replicate_sets, options.method, options.outlier_rate.value_or(0));
  const double variance = model.spline_sigma * model.spline_sigma;
  trimming.trim(variance);
  const double log_unit = model.level(0) - scaled.level(0);
  ReplicateSetTable table;
  for (const Tile& tile : panel.tiles()) {
    std::size_t replicate_set = replicate_sets.begin(tile);
    for (int group = 0; group < panel.groups(); ++group) {
      for (int row = 0; row < tile.rows; ++row, ++replicate_set) {
        if (replicate_sets.sizes()[replicate_set] == 0 ||
            (only_trimmed && !trimming.trimmed(replicate_set)))
          continue;
        table.rows.push_back(tile.source[row]);
        table.groups.push_back(group);
        table.sizes.push_back(static_cast<int>(replicate_sets.sizes()[replicate_set]));
        const double mean = scaled.spline.invert(Single(replicate_sets.means()[replicate_set]))[0];
        table.means.push_back((mean + log_unit) / std::log(2.0));
        table.variances.push_back(replicate_sets.variances()[replicate_set] / variance);
        table.trimmed.push_back(trimming.trimmed(replicate_set));
      }
    }
  }
  return table;
}

}  // namespace vstmix::vst
