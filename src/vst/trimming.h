// The scale of the variances, and the replicate sets that are too unlikely under it to keep.
#ifndef VSTMIX_VST_TRIMMING_H
#define VSTMIX_VST_TRIMMING_H

#include <vector>

#include "vst/lanes.h"
#include "vst/replicate_sets.h"

namespace vstmix::vst {

// In a replicate set of N values with variance v and n = (N - 1) / 2, each maximizes
// (n + surplus) ln v - n v, where Eq. 11 has a Jacobian in place of ln v.
enum class Method : int {
  information = 0,  // Eq. 19, scored at the replicate set's mean
  inoue = 1,        // Eq. 19
  variance = 2,     // Eq. 12
  likelihood = 3    // Eq. 11
};

constexpr double surplus(Method method) {
  if (method == Method::variance) return -1;
  return method == Method::likelihood ? 0.5 : 0;
}

// The fewest values for which n + surplus is positive.
constexpr int get_min_set_size(Method method) { return method == Method::variance ? 4 : 2; }

// What kept replicate sets contribute to an objective. All three are zero in other lanes.
template <class P>
struct KeptSets {
  P kept;      // 1
  P squares;   // n w, for the variance w of z
  P expected;  // n + surplus, which n v equals on average at the optimum
};

class Trimming {
 public:
  Trimming(const ReplicateSets& replicate_sets, Method method, double rate);

  // Finds the replicate sets to trim if this is the variance of z.
  void trim(double variance);

  // Alternates trim() with sigma^2 = sum n w / sum (n + surplus) over the kept replicate sets,
  // until the log variance changes by less than `tolerance`. Returns NaN if no replicate set is
  // usable.
  double fit_sigma(double sigma, double tolerance);

  Method method() const { return method_; }
  double rate() const { return rate_; }
  void set_rate(double rate) { rate_ = rate; }
  bool trimmed(std::size_t replicate_set) const { return losses_[replicate_set] > cutoff_; }

  template <class P>
  VSTMIX_KERNEL KeptSets<P> kept(std::size_t replicate_set) const {
    const P loss = load<P>(&losses_[replicate_set]);
    const P kept = simd::if_less(P(cutoff_), loss, P(0.0), if_present(loss, P(1.0)));
    const P n = load<P>(replicate_sets_->sizes() + replicate_set) * 0.5 - 0.5;
    const P squares = if_present(loss, n * load<P>(replicate_sets_->variances() + replicate_set));
    return {kept, kept * squares, kept * (n + surplus(method_))};
  }

 private:
  double kept_variance() const;

  const ReplicateSets* replicate_sets_;
  Method method_;
  double rate_;
  std::vector<float>
      constants_;  // The part of the loss that depends only on the replicate set's size.
  Floats losses_;  // Minus the log density of each replicate set: Eq. 20, or Eq. 13.
  float cutoff_ = 0;
};

}  // namespace vstmix::vst

#endif
