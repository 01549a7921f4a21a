#include "vst/trimming.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "vst/select.h"
#include "vst/step_size.h"

namespace vstmix::vst {
namespace {

struct ScaleSums {
  double squares = 0;
  double expected = 0;

  ScaleSums& operator+=(const ScaleSums& other) {
    squares += other.squares;
    expected += other.expected;
    return *this;
  }
};

}  // namespace

Trimming::Trimming(const ReplicateSets& replicate_sets, Method method, double rate)
    : replicate_sets_(&replicate_sets),
      method_(method),
      rate_(rate),
      constants_(replicate_sets.largest_size() + 1),
      losses_(allocate_floats(replicate_sets.size())) {
  for (int size = 2; size <= replicate_sets.largest_size(); ++size) {
    const double n = (size - 1) / 2.0;
    const double power = method == Method::variance ? n : n - 0.5;
    constants_[size] = static_cast<float>(std::lgamma(n) - power * std::log(n) + n);
  }
}

void Trimming::trim(double variance) {
  const Panel& panel = replicate_sets_->panel();
  const double precision = 1 / variance;
  const double extra = surplus(method_);
  const float* sizes = replicate_sets_->sizes();
  const float* variances = replicate_sets_->variances();
  float* losses = losses_.get();
  panel.for_each_tile([&](const Tile& tile, int) {
    const std::size_t begin = replicate_sets_->begin(tile);
    const std::size_t end = replicate_sets_->end(tile);
    const auto constant = [&](float size) { return constants_[static_cast<int>(size)]; };
    std::transform(sizes + begin, sizes + end, losses + begin, constant);
    with_packs(panel.runtime().instruction_set(), [&](auto tag) VSTMIX_KERNEL {
      using P = typename decltype(tag)::Type;
      for (std::size_t replicate_set = begin; replicate_set < end; replicate_set += P::lanes) {
        const P v = load<P>(variances + replicate_set) * precision;
        const P n = load<P>(sizes + replicate_set) * 0.5 - 0.5;
        store(load<P>(losses + replicate_set) + n * (v - 1.0) - (n + extra) * simd::log(v),
              losses + replicate_set);
      }
    });
  });
  cutoff_ = rate_ > 0 ? quantile(losses, replicate_sets_->size(), 1 - rate_, &panel.runtime())
                      : std::numeric_limits<float>::infinity();
}

double Trimming::kept_variance() const {
  const Panel& panel = replicate_sets_->panel();
  const ScaleSums total = panel.sum([&](const Tile& tile) {
    return with_packs(panel.runtime().instruction_set(), [&](auto tag) VSTMIX_KERNEL {
      using P = typename decltype(tag)::Type;
      P squares(0.0);
      P expected(0.0);
      for (std::size_t replicate_set = replicate_sets_->begin(tile);
           replicate_set < replicate_sets_->end(tile); replicate_set += P::lanes) {
        const KeptSets<P> replicate_sets = kept<P>(replicate_set);
        squares += replicate_sets.squares;
        expected += replicate_sets.expected;
      }
      return ScaleSums{simd::sum(squares), simd::sum(expected)};
    });
  });
  return total.squares / total.expected;
}

double Trimming::fit_sigma(double sigma, double tolerance) {
  // A guard against cycles.
  constexpr int max_rounds = 100;
  double variance = sigma * sigma;
  StepSize step_size;
  for (int round = 1;; ++round) {
    trim(variance);
    const double next = kept_variance();
    const double step = std::log(next / variance);
    if (!(std::abs(step) > tolerance) || rate_ == 0 || round == max_rounds) return std::sqrt(next);
    variance *= std::exp(step * step_size.next({step}));
  }
}

}  // namespace vstmix::vst
