#include "vst/detection.h"

#include <Eigen/Cholesky>
#include <algorithm>
#include <boost/math/special_functions/erf.hpp>
#include <cmath>

namespace vstmix::vst {
namespace {

// Levels are discretized on a grid, which spans this many standard deviations on either side.
constexpr int grid_size = 241;
constexpr double grid_limit = 6;
constexpr double grid_step = 2 * grid_limit / (grid_size - 1);
using Grid = Eigen::Array<double, grid_size, 1>;

Grid get_levels() { return Grid::LinSpaced(-grid_limit, grid_limit); }

double logistic(double x) { return 1 / (1 + std::exp(-x)); }

// One minus the probability of detection, without cancellation.
double compute_miss_probability(double curve_logit, double max_logit) {
  return logistic(-max_logit) + logistic(max_logit) * logistic(-curve_logit);
}

struct Trials {
  Grid detected = Grid::Zero();
  Grid missed = Grid::Zero();
};

// The posterior mode under independent normal priors, by Fisher scoring.
Eigen::Vector3d fit_curve(const Trials& trials, const Eigen::Vector3d& prior_mean,
                          const Eigen::Vector3d& prior_sd) {
  constexpr int max_iterations = 200;
  constexpr double tolerance = 1e-6;
  const Eigen::Vector3d precision = prior_sd.array().square().inverse();
  const Grid levels = get_levels();
  Eigen::Vector3d curve = prior_mean;
  for (int iteration = 0; iteration < max_iterations; ++iteration) {
    Eigen::Vector3d score = precision.cwiseProduct(prior_mean - curve);
    Eigen::Matrix3d information = precision.asDiagonal();
    for (int k = 0; k < grid_size; ++k) {
      const double count = trials.detected[k] + trials.missed[k];
      if (count == 0) continue;
      const double logit = curve[0] + curve[1] * levels[k];
      const double miss = compute_miss_probability(logit, curve[2]);
      // The gradient of ln P.
      const Eigen::Vector3d gradient(logistic(-logit), logistic(-logit) * levels[k],
                                     logistic(-curve[2]));
      score += (trials.detected[k] - count * (1 - miss)) / miss * gradient;
      information += count * (1 - miss) / miss * gradient * gradient.transpose();
    }
    const Eigen::Vector3d step = information.llt().solve(score);
    // The likelihood is not concave, so steps are short and shrink further if they persist.
    curve += step / std::max(1.0, step.norm() * (1 + iteration / 20.0));
    if (step.norm() < tolerance) break;
  }
  return curve;
}

struct SetTotal {
  double sum = 0;
  double count = 0;
};

SetTotal sum_detected(const MatrixView& log2, std::size_t row, const std::vector<int>& group) {
  SetTotal total;
  for (const int sample : group) {
    if (std::isnan(log2(row, sample))) continue;
    total.sum += log2(row, sample);
    ++total.count;
  }
  return total;
}

DetectionModel fit_level_prior(const MatrixView& log2,
                               const std::vector<std::vector<int>>& groups) {
  // In log2 units. Features of nearly one level do not show that an absent one is near it too.
  constexpr double min_sd = 1;
  double count = 0, sum = 0, squares = 0;
  for (const std::vector<int>& group : groups) {
    for (std::size_t row = 0; row < log2.rows; ++row) {
      const SetTotal total = sum_detected(log2, row, group);
      if (total.count == 0) continue;
      ++count;
      sum += total.sum / total.count;
      squares += std::pow(total.sum / total.count, 2);
    }
  }
  const double mean = sum / count;
  return {mean, std::sqrt(std::max(squares / count - mean * mean, min_sd * min_sd)), {}};
}

// One replicate set, with levels standardized.
struct SetEvidence {
  Grid log_miss = Grid::Zero();  // The log probability of its undetected values.
  double weighted_sum = 0;       // Of its detected values.
  double precision = 0;
  int undetected_count = 0;
  int carrier = -1;  // The most sensitive sample that did not detect the feature.

  double mean() const { return weighted_sum / precision; }
};

Grid normalize_log_density(const Grid& log_density) {
  const Grid density = (log_density - log_density.maxCoeff()).exp();
  return density / density.sum();
}

// The largest z score for a contrast between an undetected set and a detected one.
double compute_max_score(const SetEvidence& undetected, const SetEvidence& detected) {
  // A smaller limit would remove the weight for other contrasts, and prevent no discovery.
  constexpr double min_score = 1.5;
  constexpr double min_probability = 1e-300;
  const double variance = 1 / detected.precision + grid_step * grid_step;
  const Grid level = normalize_log_density(
      detected.log_miss - (get_levels() - detected.mean()).square() / (2 * variance));
  const double probability =
      std::clamp((level * undetected.log_miss.exp()).sum(), min_probability, 1.0);
  return std::max(min_score, std::sqrt(2.0) * boost::math::erfc_inv(probability));
}

struct Estimate {
  double mean;
  double variance;
};

Estimate estimate_level(const SetEvidence& undetected, const std::vector<SetEvidence>& sets) {
  const Grid levels = get_levels();
  const Grid posterior = normalize_log_density(undetected.log_miss - levels.square() / 2);
  const double mean = (posterior * levels).sum();
  const double variance = (posterior * (levels - mean).square()).sum() + grid_step * grid_step;
  Estimate estimate{mean, variance / undetected.undetected_count};
  // Non-detection is never evidence of a higher level.
  for (const SetEvidence& set : sets) {
    if (set.precision > 0) estimate.mean = std::min(estimate.mean, set.mean());
  }
  for (const SetEvidence& set : sets) {
    if (set.precision == 0) continue;
    const double min_sd = (set.mean() - estimate.mean) / compute_max_score(undetected, set);
    estimate.variance = std::max(estimate.variance, min_sd * min_sd);
  }
  return estimate;
}

}  // namespace

DetectionModel fit_detection(const MatrixView& log2, const std::vector<std::vector<int>>& groups) {
  DetectionModel model = fit_level_prior(log2, groups);
  std::vector<Trials> trials(log2.columns);
  Trials pooled;
  for (const std::vector<int>& group : groups) {
    for (std::size_t row = 0; row < log2.rows; ++row) {
      const SetTotal total = sum_detected(log2, row, group);
      for (const int sample : group) {
        const bool detected = !std::isnan(log2(row, sample));
        const double others = total.count - static_cast<double>(detected);
        if (others == 0) continue;
        const double level = (total.sum - (detected ? log2(row, sample) : 0)) / others;
        const double u = std::clamp((level - model.mean) / model.sd, -grid_limit, grid_limit);
        const long k = std::lround((u + grid_limit) / grid_step);
        for (Trials* counts : {&trials[sample], &pooled}) {
          ++(detected ? counts->detected : counts->missed)[k];
        }
      }
    }
  }
  // Weak priors: detection rises with the level, and few values are missing at random. Each sample
  // is then shrunk towards the curve of all samples.
  const Eigen::Vector3d shared = fit_curve(pooled, {3, 3, 3}, {10, 3, 3});
  for (const Trials& sample : trials) {
    const Eigen::Vector3d curve = fit_curve(sample, shared, {2, 1, 1});
    model.curves.push_back({curve[0], curve[1], curve[2]});
  }
  return model;
}

void impute_undetected(const DetectionModel& model, const ImputationOptions& options,
                       const WeightedValues& values) {
  const MatrixView& undetected = options.undetected;
  std::vector<Grid> log_miss;
  std::vector<double> miss_rates;
  for (const DetectionCurve& curve : model.curves) {
    log_miss.emplace_back(get_levels().unaryExpr([&](double u) {
      return std::log(compute_miss_probability(curve[0] + curve[1] * u, curve[2]));
    }));
    miss_rates.push_back((log_miss.back() - get_levels().square() / 2).exp().sum());
  }
  std::vector<SetEvidence> sets(options.groups.size());
  for (std::size_t row = 0; row < undetected.rows; ++row) {
    bool any_detected = false;
    for (std::size_t group = 0; group < sets.size(); ++group) {
      SetEvidence& set = sets[group] = SetEvidence();
      for (const int sample : options.groups[group]) {
        const std::size_t i = sample * undetected.rows + row;
        if (undetected(row, sample) != 0) {
          set.log_miss += log_miss.at(sample);
          ++set.undetected_count;
          if (set.carrier < 0 || miss_rates[sample] < miss_rates[set.carrier]) set.carrier = sample;
        } else if (values.weights[i] > 0) {
          const double precision = values.weights[i] * model.sd * model.sd;
          set.weighted_sum += precision * (values.log2[i] - model.mean) / model.sd;
          set.precision += precision;
          any_detected = true;
        }
      }
    }
    for (const SetEvidence& set : sets) {
      if (!any_detected || set.precision > 0 || set.carrier < 0) continue;
      const Estimate level = estimate_level(set, sets);
      const std::size_t i = set.carrier * undetected.rows + row;
      values.log2[i] = model.mean + model.sd * level.mean;
      values.weights[i] = 1 / (level.variance * model.sd * model.sd);
    }
  }
}

}  // namespace vstmix::vst
