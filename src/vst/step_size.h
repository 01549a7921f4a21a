// The multiple of each proposed step that an iteration takes.
//
// Trimming and robust weights make scoring steps fall short, and a replicate set that flips in and
// out of the trimmed set makes them swing. A secant rule, after Barzilai and Borwein, corrects
// both: if a fraction r of the last step is proposed again, the multiple is divided by 1 - r.
#ifndef VSTMIX_VST_STEP_SIZE_H
#define VSTMIX_VST_STEP_SIZE_H

#include <algorithm>
#include <numeric>
#include <utility>
#include <vector>

namespace vstmix::vst {

class StepSize {
 public:
  // The multiple for this step, whose components must be on comparable scales.
  double next(std::vector<double> step) {
    const double before = std::inner_product(last_.begin(), last_.end(), last_.begin(), 0.0);
    if (before > 0 && last_.size() == step.size()) {
      const double left =
          std::inner_product(last_.begin(), last_.end(), step.begin(), 0.0) / before;
      const bool reversed = left < 0 || turns_back(step);
      if (reversed && ++reversals_ > max_overshoots) limit_ *= cycle_damping;
      rate_ = std::min(rate_ / std::clamp(1 - left, min_divisor, max_divisor), limit_);
    }
    last_ = std::move(step);
    return rate_;
  }

 private:
  // A secant through two steps is rough, so the multiple grows slowly, falls fast and is bounded.
  static constexpr double min_divisor = 0.65;
  static constexpr double max_divisor = 3;
  static constexpr double max_rate = 4;
  // A few reversals are overshoots. More are a cycle, which only ever shorter steps can end.
  static constexpr int max_overshoots = 4;
  static constexpr double cycle_damping = 0.7;

  // Whether a step undoes the recent ones together, as it does in a slow cycle.
  bool turns_back(const std::vector<double>& step) {
    // A fit that does not cycle has usually ended by then.
    constexpr int min_steps = 25;
    // The recent steps are about the last ten.
    constexpr double memory = 0.9;
    recent_.resize(step.size());
    const double along = std::inner_product(step.begin(), step.end(), recent_.begin(), 0.0);
    for (std::size_t k = 0; k < step.size(); ++k) recent_[k] = memory * recent_[k] + step[k];
    return ++steps_ > min_steps && along < 0;
  }

  std::vector<double> recent_;
  int steps_ = 0;
  std::vector<double> last_;
  double rate_ = 1;
  double limit_ = max_rate;
  int reversals_ = 0;
};

}  // namespace vstmix::vst

#endif
