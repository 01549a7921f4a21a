#include "vst/quality.h"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <numeric>
#include <utility>

#include "support/evenly_spaced.h"
#include "support/share_work.h"
#include "vst/lanes.h"

namespace vstmix::vst {
namespace {

// A sample may belong to a small set of its own kind. This many others are enough to find it.
constexpr std::size_t max_partners = 256;

struct RankedSample {
  std::vector<double> ranks;  // From 0 to 1, and NaN where missing.
  bool varies = false;
  double brightness = missing;
  // The 99th percentile of its positive values, and the log of its ratio to their median.
  double top = missing;
  double tail = missing;
  // Its median minus its 10th percentile, and its 70th minus its median. A background changes
  // neither, and carry-over of a minority of the features does not change the first.
  double lower_range = missing;
  double upper_range = missing;

  RankedSample() = default;
  RankedSample(const double* values, int rows) : ranks(rows, missing) {
    std::vector<std::pair<double, int>> sorted;
    double total = 0;
    for (int row = 0; row < rows; ++row) {
      if (std::isnan(values[row])) continue;
      sorted.emplace_back(values[row], row);
      total += std::abs(values[row]);
    }
    std::sort(sorted.begin(), sorted.end(), [](auto& a, auto& b) { return a.first < b.first; });
    const std::size_t count = sorted.size();
    varies = count > 0 && sorted[0].first < sorted.back().first;
    if (!varies) return;
    brightness = total / static_cast<double>(count);
    lower_range = sorted[count / 2].first - sorted[count / 10].first;
    upper_range = sorted[count * 7 / 10].first - sorted[count / 2].first;
    std::size_t positive = 0;
    for (std::size_t first = 0, end = 0; first < count; first = end) {
      while (end < count && sorted[end].first == sorted[first].first) ++end;
      const double rank = static_cast<double>(first + end) / static_cast<double>(2 * count);
      for (std::size_t k = first; k < end; ++k) ranks[sorted[k].second] = rank;
      if (sorted[first].first > 0) positive += end - first;
    }
    if (positive == 0) return;
    top = sorted[count - 1 - positive / 100].first;
    tail = std::log(top / sorted[count - 1 - positive / 2].first);
  }
};

struct Correlation {
  double value = missing;
  double pairs = 0;

  // Of x and other(row), where both are present.
  template <class Other>
  static Correlation of(const std::vector<double>& x, const Other& other) {
    // Fewer pairs correlate highly by chance.
    constexpr int min_pairs = 8;
    double n = 0, a = 0, b = 0, aa = 0, ab = 0, bb = 0;
    for (std::size_t row = 0; row < x.size(); ++row) {
      const double y = other(row);
      if (std::isnan(x[row] + y)) continue;
      ++n;
      a += x[row];
      b += y;
      aa += x[row] * x[row];
      ab += x[row] * y;
      bb += y * y;
    }
    const double variance_product = (n * aa - a * a) * (n * bb - b * b);
    if (n < min_pairs || !(variance_product > 0)) return {};
    return {std::clamp((n * ab - a * b) / std::sqrt(variance_product), -1.0, 1.0), n};
  }

  void raise_to(const Correlation& other) {
    if (std::isnan(value) || other.value > value) *this = other;
  }

  // Whether it is below `median` by far more than chance allows, on Fisher's scale.
  bool clearly_below(double median) const {
    constexpr double standard_errors = 5;
    return (std::atanh(median) - std::atanh(value)) * std::sqrt(pairs - 3) > standard_errors;
  }
};

// Raises the agreement of each member to its correlation with the mean rank of the others.
void compare_members(const std::vector<RankedSample>& samples, const std::vector<int>& members,
                     std::vector<Correlation>& agreements) {
  const std::size_t rows = samples[0].ranks.size();
  std::vector<double> totals(rows), others(rows, -1);
  for (const int member : members) {
    for (std::size_t row = 0; row < rows; ++row) {
      const double rank = samples.at(member).ranks[row];
      totals[row] += std::isnan(rank) ? 0 : rank;
      others[row] += std::isnan(rank) ? 0 : 1;
    }
  }
  for (const int member : members) {
    const std::vector<double>& candidate = samples[member].ranks;
    agreements[member].raise_to(Correlation::of(candidate, [&](std::size_t row) {
      return others[row] > 0 ? (totals[row] - candidate[row]) / others[row] : missing;
    }));
  }
}

// The upper median of value(member), so that half of the members may be bad.
template <class Value>
double compute_median(const std::vector<int>& members, const Value& value) {
  std::vector<double> values;
  for (const int member : members) {
    if (!std::isnan(value(member))) values.push_back(value(member));
  }
  std::sort(values.begin(), values.end());
  return values.empty() ? missing : values[values.size() / 2];
}

// Other tissues and shallow samples agree less than the median sample, but not this little. The
// square lowers the bar where all samples agree poorly, as in single-cell data.
bool unrelated_to_all(const Correlation& candidate, double overall) {
  constexpr double min_fraction = 0.6;
  return overall > 0 && candidate.value < min_fraction * overall * overall &&
         candidate.clearly_below(overall);
}

// Replicates have no reason to differ, so a part of the rows being permuted is enough. If no groups
// are given, the samples are fitted as replicates, but one may be another tissue.
bool unrelated_to_replicates(const Correlation& candidate, double expected, bool grouped) {
  const double min_discord = grouped ? 0.2 : 0.4;
  constexpr double times_expected = 5;
  return 1 - candidate.value > std::max(min_discord, times_expected * (1 - expected)) &&
         candidate.clearly_below(expected);
}

// A low gain makes a sample small, but only a logarithm also takes its long upper tail.
bool looks_logged(const RankedSample& candidate, double top, double tail) {
  constexpr double largest_logarithm = 64;
  // How many times lower its top, and shorter its tail, must be than the median sample's.
  constexpr double times_lower = 5;
  constexpr double times_shorter = 3;
  return candidate.top < std::min(largest_logarithm, top / times_lower) &&
         candidate.tail < tail / times_shorter;
}

// A blank or an unused channel holds noise, plus carry-over or leakage that makes it agree with the
// other samples in its brightest features. It is dim, and its lower half is mostly noise.
class BlankTest {
 public:
  BlankTest(const std::vector<RankedSample>& samples, const std::vector<int>& all,
            const std::vector<std::vector<int>>& groups)
      : samples_(&samples),
        groups_(&groups),
        lower_range_(compute_median(all, [&](int j) { return samples[j].lower_range; })),
        upper_range_(compute_median(all, [&](int j) { return samples[j].upper_range; })) {
    // Enough for a stable consensus and median.
    constexpr std::size_t max_references = 20;
    std::vector<int> bright;
    std::copy_if(all.begin(), all.end(), std::back_inserter(bright),
                 [&](int j) { return samples[j].varies && !is_dim(j); });
    if (bright.size() == all.size()) return;
    for (std::size_t k = 0; k < bright.size(); k += even_step(bright.size(), max_references)) {
      references_.push_back(bright[k]);
    }
    lower_agreement_ =
        compute_median(references_, [&](int j) { return correlate_lower_half(j).value; });
    agreement_ = compute_median(
        references_, [&](int j) { return correlate_with_consensus(samples[j].ranks, j).value; });
  }

  bool is_blank(int sample) const {
    // The ratio of noise to signal, (1 - r^2) / r^2, must be this many times the median sample's.
    constexpr double min_noise_ratio = 2;
    // A solvent's own features are reproducible, but this much dimmer than those of any tissue.
    constexpr double max_solvent_brightness = 0.05;
    if (!is_dim(sample)) return false;
    if (get_brightness(sample) < max_solvent_brightness &&
        unrelated_to_all(correlate_with_consensus((*samples_)[sample].ranks, sample), agreement_)) {
      return true;
    }
    const Correlation lower = correlate_lower_half(sample);
    const auto noise = [](double r) { return 1 / std::pow(std::max(r, 0.0), 2) - 1; };
    return noise(lower.value) > min_noise_ratio * noise(lower_agreement_) &&
           lower.clearly_below(lower_agreement_) && !has_dim_replicate(sample, lower.value);
  }

 private:
  double get_brightness(int sample) const {
    const RankedSample& ranked = (*samples_)[sample];
    return std::fmin(ranked.lower_range / lower_range_, ranked.upper_range / upper_range_);
  }

  bool is_dim(int sample) const {
    // Differences in loading rarely reach this factor.
    constexpr double max_brightness = 0.2;
    return get_brightness(sample) < max_brightness;
  }

  // Whether the design explains its brightness, as it does for the controls of a pull-down.
  bool is_in_dim_group(int sample) const {
    constexpr double max_group_brightness = 0.5;
    return std::any_of(groups_->begin(), groups_->end(), [&](const std::vector<int>& group) {
      return group.size() > 1 && std::find(group.begin(), group.end(), sample) != group.end() &&
             compute_median(group, [&](int j) { return get_brightness(j); }) < max_group_brightness;
    });
  }

  Correlation correlate_with_consensus(const std::vector<double>& ranks, int excluded) const {
    return Correlation::of(ranks, [&](std::size_t row) {
      double total = 0, count = 0;
      for (const int j : references_) {
        const double rank = (*samples_)[j].ranks[row];
        if (j == excluded || std::isnan(rank)) continue;
        total += rank;
        ++count;
      }
      return total / count;
    });
  }

  std::vector<double> get_lower_half(int sample) const {
    std::vector<double> lower = (*samples_)[sample].ranks;
    std::replace_if(
        lower.begin(), lower.end(), [](double rank) { return rank > 0.5; }, missing);
    return lower;
  }

  Correlation correlate_lower_half(int sample) const {
    return correlate_with_consensus(get_lower_half(sample), sample);
  }

  // Whether another dim sample best reproduces its lower half, as the replicate of a dim tissue
  // does, or the consensus does and its group is dim. A leaking channel agrees best with its
  // source.
  bool has_dim_replicate(int sample, double consensus_agreement) const {
    constexpr double min_agreement = 0.5;
    const std::vector<double> lower = get_lower_half(sample);
    const int count = static_cast<int>(samples_->size());
    double best = std::max(min_agreement, consensus_agreement);
    bool best_is_dim = consensus_agreement > min_agreement && is_in_dim_group(sample);
    for (int k = 0; k < count; k += static_cast<int>(even_step(count, max_partners))) {
      const auto partner = [&](std::size_t row) { return (*samples_)[k].ranks[row]; };
      const double agreement = Correlation::of(lower, partner).value;
      if (k == sample || !(agreement > best)) continue;
      best = agreement;
      best_is_dim = is_dim(k);
    }
    return best_is_dim;
  }

  const std::vector<RankedSample>* samples_;
  const std::vector<std::vector<int>>* groups_;
  std::vector<int> references_;  // Samples that are not dim.
  // Medians over the samples.
  double lower_range_;
  double upper_range_;
  double lower_agreement_ = missing;
  double agreement_ = missing;
};

}  // namespace

std::vector<SampleQuality> assess_samples(const MatrixView& x,
                                          const std::vector<std::vector<int>>& groups,
                                          Runtime& runtime) {
  std::vector<RankedSample> samples(x.columns);
  share_work(runtime, x.rows * x.columns, samples.size(),
             [&](std::size_t j, int) { samples[j] = RankedSample(x.column(j), x.rows); });
  std::vector<int> all(x.columns);
  std::iota(all.begin(), all.end(), 0);
  std::vector<Correlation> agreements(x.columns);
  compare_members(samples, all, agreements);
  if (groups.size() > 1) {
    for (const std::vector<int>& group : groups) compare_members(samples, group, agreements);
  }
  const auto agreement = [&](int j) { return agreements[j].value; };
  const double overall = compute_median(all, agreement);
  const double top = compute_median(all, [&](int j) { return samples[j].top; });
  const double tail = compute_median(all, [&](int j) { return samples[j].tail; });

  const BlankTest blank_test(samples, all, groups);
  const int count = static_cast<int>(x.columns);
  const int stride = static_cast<int>(even_step(x.columns, max_partners));
  std::vector<SampleQuality> qualities(x.columns);
  for (const std::vector<int>& group : groups) {
    runtime.check_interrupt();
    const double expected = std::min(overall, compute_median(group, agreement));
    const auto unrelated = [&](const Correlation& candidate) {
      return unrelated_to_all(candidate, overall) ||
             (group.size() > 1 && unrelated_to_replicates(candidate, expected, groups.size() > 1));
    };
    for (const int j : group) {
      Correlation best = agreements.at(j);
      for (int k = 0; k < count && unrelated(best); k += stride) {
        const auto partner = [&](std::size_t row) { return samples[k].ranks[row]; };
        if (k != j) best.raise_to(Correlation::of(samples[j].ranks, partner));
      }
      Fault fault = blank_test.is_blank(j) ? Fault::blank : Fault::none;
      if (looks_logged(samples[j], top, tail)) fault = Fault::logged;
      if (unrelated(best)) fault = Fault::unrelated;
      qualities[j] = {agreement(j), samples[j].brightness,
                      samples[j].varies ? fault : Fault::empty};
    }
  }
  return qualities;
}

}  // namespace vstmix::vst
