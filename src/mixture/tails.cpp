#include "mixture/tails.h"

#include <cmath>
#include <stdexcept>

#include "mixture/distributions.h"
#include "support/pack_math.h"

namespace vstmix::mixture {
namespace {

using simd::dispatch;
using simd::Pack;

constexpr double log_two = 0.6931471805599453;
// No level is less probable than exp of this, which keeps the sums within single precision.
constexpr double min_log_probability = -40;

double log_level_weight(int level) { return (level - unit_level) * log_two; }

using LevelProbabilities = std::array<float, weight_levels>;

LevelProbabilities level_probabilities(double tail_df) {
  const LevelValues logs = log_level_probabilities(tail_df);
  LevelProbabilities probabilities{};
  for (int level = 0; level < weight_levels; ++level) {
    probabilities[level] = static_cast<float>(std::exp(logs[level]));
  }
  return probabilities;
}

template <class P>
VSTMIX_KERNEL inline P sum_levels(const Lanes* rows, int lane,
                                  const LevelProbabilities& probabilities) {
  P total(0.0F);
  for (int level = 0; level < weight_levels; ++level) {
    total += P::load(&rows[level][lane]) * probabilities[level];
  }
  return total;
}

}  // namespace

LevelValues log_level_probabilities(double tail_df) {
  LevelValues logs{};
  double total = 0;
  for (int level = 0; level < weight_levels; ++level) {
    const double below_peak = tail_df / 2 * (log_level_weight(level) - level_weight(level) + 1);
    logs[level] = std::max(below_peak, min_log_probability);
    total += std::exp(logs[level]);
  }
  const double log_total = std::log(total);
  for (double& value : logs) value -= log_total;
  return logs;
}

Tails::Tails(const Layout& layout, Items& items, bool heavy)
    : layout_(layout),
      items_(items),
      levels_(heavy ? items.count() : 0, unit_level),
      likelihoods_(heavy ? items.padded_count() / block_size * weight_levels : 0) {}

void Tails::assign(const std::vector<std::uint8_t>& levels) {
  const auto outside = [](std::uint8_t level) { return level >= weight_levels; };
  if (levels.size() != levels_.size() || std::any_of(levels.begin(), levels.end(), outside)) {
    throw std::invalid_argument("The saved weights do not fit the items.");
  }
  levels_ = levels;
  for (int i = 0; i < static_cast<int>(levels.size()); ++i) {
    items_.set_weight(i, level_weight(levels[i]));
  }
}

void Tails::update(Random& random, const int* labels, const Components& components,
                   Hierarchy& hyper) {
  if (levels_.empty()) return;
  Lanes* likelihoods = likelihoods_.data();
  measure_likelihoods(labels, components, likelihoods);
  if (hyper.learned().tail_df) {
    hyper.tail_df = slice_positive(random, hyper.tail_df, [&](double x) {
      return hyper.prior().tail_df.log_density(x) + log_likelihood(likelihoods, x);
    });
  }
  draw_levels(random, likelihoods, hyper.tail_df);
}

double Tails::log_density(double tail_df) const {
  const LevelValues logs = log_level_probabilities(tail_df);
  double total = 0;
  for (const int level : levels_) total += logs[level] + layout_.dim * log_level_weight(level) / 2;
  return total;
}

void Tails::measure_likelihoods(const int* labels, const Components& components,
                                Lanes* rows) const {
  Coordinates white;
  for (int first = 0; first < items_.count(); first += block_size, rows += weight_levels) {
    Lanes distances{};
    for (int i = first; i < std::min(first + block_size, items_.count()); ++i) {
      distances[i - first] = components.whiten(labels[i], items_[i].position, white.data());
    }
    for (int level = 0; level < weight_levels; ++level) {
      const auto peak = static_cast<float>(layout_.dim * log_level_weight(level) / 2);
      const auto slope = static_cast<float>(level_weight(level) / 2);
      for (int lane = 0; lane < block_size; ++lane) {
        rows[level][lane] = peak - slope * distances[lane];
      }
    }
    Lanes top = rows[0];
    raise_to_maximum(layout_.instruction_set, rows, weight_levels, top);
    exponentiate(layout_.instruction_set, rows, weight_levels, top);
  }
}

double Tails::log_likelihood(const Lanes* likelihoods, double tail_df) const {
  const LevelProbabilities probabilities = level_probabilities(tail_df);
  return dispatch(layout_.instruction_set, [&](auto width) VSTMIX_KERNEL {
    using P = Pack<float, width.bytes>;
    double total = 0;
    const Lanes* rows = likelihoods;
    for (int left = items_.count(); left > 0; left -= block_size, rows += weight_levels) {
      Lanes logs;
      for (int lane = 0; lane < block_size; lane += P::lanes) {
        simd::log(sum_levels<P>(rows, lane, probabilities)).store(&logs[lane]);
      }
      if (left < block_size) std::fill(logs.begin() + left, logs.end(), 0);
      for (int lane = 0; lane < block_size; lane += P::lanes) {
        total += simd::sum(P::load(&logs[lane]));
      }
    }
    return total;
  });
}

void Tails::draw_levels(Random& random, const Lanes* likelihoods, double tail_df) {
  const LevelProbabilities probabilities = level_probabilities(tail_df);
  const Lanes* rows = likelihoods;
  for (int first = 0; first < items_.count(); first += block_size, rows += weight_levels) {
    Lanes uniforms, drawn;
    for (float& uniform : uniforms) uniform = static_cast<float>(random.uniform());
    dispatch(layout_.instruction_set, [&](auto width) VSTMIX_KERNEL {
      using P = Pack<float, width.bytes>;
      for (int lane = 0; lane < block_size; lane += P::lanes) {
        const P mass = P::load(&uniforms[lane]) * sum_levels<P>(rows, lane, probabilities);
        P below(0.0F);
        P passed(0.0F);
        for (int level = 0; level + 1 < weight_levels; ++level) {
          below += P::load(&rows[level][lane]) * probabilities[level];
          passed += if_less(below, mass, P(1.0F), P(0.0F));
        }
        passed.store(&drawn[lane]);
      }
    });
    for (int i = first; i < std::min(first + block_size, items_.count()); ++i) {
      levels_[i] = static_cast<std::uint8_t>(drawn[i - first]);
      items_.set_weight(i, level_weight(levels_[i]));
    }
  }
}

}  // namespace vstmix::mixture
