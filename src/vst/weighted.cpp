#include "vst/weighted.h"

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "vst/censoring.h"
#include "vst/transform.h"

namespace vstmix::vst {
namespace {

// Few enough for a task's rows of every sample to stay in the cache.
constexpr int task_rows = 256;

// The variance function of one stratum, spline included.
template <class Family>
class NoiseCurve {
 public:
  NoiseCurve(const Model& model, std::size_t stratum)
      : model_(&model),
        curve_(model.strata[stratum].curve),
        level_(model.level(stratum)),
        origin_(Family::discrete ? model.spline(Single(0.0))[0] : 0) {}

  // The calibrated value that transform() takes to z.
  double value(double z) const {
    const Single y = model_->spline.invert(Single(z + origin_)) - level_;
    return curve_.mu + curve_.c * Family::restore(y)[0];
  }

  // The standard deviation at a calibrated value, which is that of z over the slope of z.
  double operator()(double t) const {
    const Single u((t - curve_.mu) / curve_.c);
    const Single y = Family::stabilize(u);
    const Effects<Single> at = Family::effects(y);
    const double by_u = Family::has_offsets ? at.offset[0] : at.gain[0] / u[0];
    return model_->spline_sigma * curve_.c / (by_u * model_->spline.slope(y + level_)[0]);
  }

 private:
  const Model* model_;
  Quadratic curve_;
  double level_;
  double origin_;
};

struct Total {
  double sum = 0;
  double count = 0;

  void add(const MatrixView& z, int row, const std::vector<int>& samples) {
    for (const int sample : samples) {
      const double value = z.column(sample)[row];
      if (std::isnan(value)) continue;
      sum += value;
      ++count;
    }
  }
};

// `raw` and `z` may share their memory with `out`, since each value is read before it is replaced.
template <class Family>
void weigh(const MatrixView& raw, const MatrixView& z, const Model& model,
           const WeightingOptions& options, Runtime& runtime, const WeightedValues& out) {
  using Logarithm = typename Family::Logarithm;
  std::vector<NoiseCurve<Family>> noise_curves;
  std::vector<Logarithm> logarithms;
  for (const Stratum& stratum : model.strata) {
    noise_curves.emplace_back(model, noise_curves.size());
    logarithms.emplace_back(stratum.curve, model.sigma, options.mean_gains.at(logarithms.size()),
                            noise_curves.back());
  }
  const double ln2 = std::log(2.0);
  const int rows = static_cast<int>(z.rows);
  share_work(runtime, z.rows * z.columns, rows / task_rows + 1, [&](std::size_t task, int) {
    const int first = static_cast<int>(task) * task_rows;
    for (int row = first; row < first + std::min(task_rows, rows - first); ++row) {
      const int stratum = options.strata.empty() ? 0 : options.strata[row];
      const std::vector<Affine>& samples = model.strata[stratum].samples;
      const Logarithm& logarithm = logarithms[stratum];
      const auto get_read_size = [&](std::size_t sample) {
        const double factor = options.factors.rows == 0 ? 1 : options.factors(row, sample);
        return samples[sample].gain / factor;
      };
      Total row_total;
      for (const std::vector<int>& group : options.groups) row_total.add(z, row, group);
      for (const std::vector<int>& group : options.groups) {
        // The row's mean counts as one more value, so that no weight follows its own value's noise.
        Total set_total{row_total.sum / row_total.count, 1};
        set_total.add(z, row, group);
        const double t = std::max(noise_curves[stratum].value(set_total.sum / set_total.count),
                                  Logarithm::min_mean);
        const double noise = noise_curves[stratum](t);
        for (const int sample : group) {
          out.weights[sample * z.rows + row] =
              ln2 * ln2 / logarithm.variance(t, noise, get_read_size(sample));
        }
      }
      for (std::size_t sample = 0; sample < z.columns; ++sample) {
        const std::size_t i = sample * z.rows + row;
        const double value = raw.column(sample)[row];
        const bool present = !std::isnan(value);
        out.log2[i] =
            present ? logarithm(samples[sample](value), get_read_size(sample)) / ln2 : value;
        if (!present || !model.is_valid(sample)) out.weights[i] = 0;
      }
    }
  });
}

}  // namespace

void weighted_log2(const MatrixView& x, const Model& model, const WeightingOptions& options,
                   Runtime& runtime, const WeightedValues& out) {
  if (options.factors.rows != 0 &&
      (options.factors.rows != x.rows || options.factors.columns != x.columns)) {
    throw std::invalid_argument("The offsets do not match the dimensions of the data.");
  }
  const Measurements given{x.data, static_cast<int>(x.rows), static_cast<int>(x.columns)};
  transform(given, model, {1, false, false, options.strata}, runtime, out.weights);
  const MatrixView z{out.weights, x.rows, x.columns};
  impute_censored(given, model, options.strata, runtime, out.log2);
  const MatrixView raw{out.log2, x.rows, x.columns};
  std::visit([&](auto family) { weigh<decltype(family)>(raw, z, model, options, runtime, out); },
             model.family);
}

}  // namespace vstmix::vst
