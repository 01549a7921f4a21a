#include "vst/transform.h"

#include <algorithm>
#include <array>

#include "vst/censoring.h"
#include "vst/lanes.h"

namespace vstmix::vst {
namespace {

// A Run stays in the first-level cache.
constexpr int run_length = 512;
// Threads then write to different pages of the result, so their page faults do not collide.
constexpr int task_length = 64 * run_length;

// Consecutive values of one sample, each with the parameters of its stratum.
struct Run {
  std::array<double, run_length> values{}, gain{}, offset{}, level{};
};

template <class Family, class P>
VSTMIX_KERNEL inline void transform_run(Run& run, int count, const Spline& spline,
                                        const TransformOptions& options) {
  const double per_unit = 1 / options.unit;
  // A count of zero stays zero under the spline too.
  const P origin = Family::discrete ? spline(P(0.0)) : P(0.0);
  for (int i = 0; i < count; i += P::lanes) {
    const P x = P::load(&run.values[i]);
    if (Family::discrete && simd::sum(x) == 0) continue;
    const P gain = P::load(&run.gain[i]);
    const P offset = P::load(&run.offset[i]);
    const P level = P::load(&run.level[i]);
    P result;
    if (options.inverse) {
      const P z = options.linear ? simd::log(x) : x * options.unit + origin;
      result = (Family::restore(spline.invert(z) - level) - offset) / gain;
    } else {
      const P z = spline(Family::stabilize(x * gain + offset) + level);
      result = options.linear ? simd::exp(z) : (z - origin) * per_unit;
    }
    if constexpr (Family::discrete) result = simd::if_equal(x, P(0.0), x, result);
    // Copying what is missing keeps R's NA apart from NaN.
    if_present(x, result, x).store(&run.values[i]);
  }
}

// Calls change(value, stratum, sample) on each stored value of x, and writes the result to `out`.
template <class Change>
void change_each(const Measurements& x, const Model& model, const std::vector<int>& strata,
                 double* out, const Change& change) {
  for (int sample = 0; sample < x.columns; ++sample) {
    for (std::size_t i = x.start(sample); i < x.start(sample + 1); ++i) {
      out[i] =
          change(x.value(i), model.strata[strata.empty() ? 0 : strata[x.row(i, sample)]], sample);
    }
  }
}

void transform_values(const Measurements& x, const Model& model, const TransformOptions& options,
                      Runtime& runtime, double* out) {
  const std::size_t parts = x.rows / task_length + 1;
  share_work(runtime, x.size(), parts * x.columns, [&](std::size_t task, int) {
    const std::size_t column = task / parts;
    std::vector<Affine> to_u;
    std::vector<double> levels;
    for (const Stratum& stratum : model.strata) {
      to_u.push_back(stratum.curve.standardize(stratum.samples[column]));
      levels.push_back(model.level(levels.size()));
    }
    Run run;
    const std::size_t begin = x.start(column) + task % parts * task_length;
    const std::size_t end = std::min(begin + task_length, x.start(column + 1));
    for (std::size_t first = begin; first < end; first += run_length) {
      const int count = static_cast<int>(std::min<std::size_t>(run_length, end - first));
      if (first == begin || !options.strata.empty()) {
        for (int i = 0; i < count; ++i) {
          const int stratum = options.strata.empty() ? 0 : options.strata[x.row(first + i, column)];
          run.gain[i] = to_u[stratum].gain;
          run.offset[i] = to_u[stratum].offset;
          run.level[i] = levels[stratum];
        }
      }
      x.copy(first, count, run.values.data());
      with_packs(runtime.instruction_set(), model.family, [&](auto tag, auto family) VSTMIX_KERNEL {
        using P = typename decltype(tag)::Type;
        transform_run<decltype(family), P>(run, count, model.spline, options);
      });
      std::copy_n(run.values.begin(), count, out + first);
    }
  });
}

}  // namespace

void transform(const Measurements& x, const Model& model, const TransformOptions& options,
               Runtime& runtime, double* out) {
  model.check_matrix(x, options.strata);
  const Measurements result{out, x.rows, x.columns, x.starts, x.indices};
  if (options.linear && model.discrete()) {
    change_each(x, model, options.strata, out,
                [&](double value, const Stratum& stratum, int sample) {
                  return options.inverse ? stratum.samples[sample].invert(value)
                                         : stratum.samples[sample](value);
                });
  } else if (!model.censored()) {
    transform_values(x, model, options, runtime, out);
  } else if (options.inverse) {
    transform_values(x, model, options, runtime, out);
    change_each(
        result, model, options.strata, out,
        [](double value, const Stratum& stratum, int j) { return stratum.bounds[j].clamp(value); });
  } else {
    impute_censored(x, model, options.strata, runtime, out);
    transform_values(result, model, options, runtime, out);
  }
}

}  // namespace vstmix::vst
