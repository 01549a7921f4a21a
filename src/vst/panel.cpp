#include "vst/panel.h"

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "vst/lanes.h"

namespace vstmix::vst {
namespace {

int rows_per_tile(int samples) {
  // As doubles, this many values stay in the second-level cache.
  constexpr int cached_values = 32768;
  constexpr int max_rows = 512;
  // With fewer, the sums that are kept by tile would not be small beside its values.
  constexpr int min_rows = 128;
  constexpr int min_values = 6144;
  return padded(
      std::max(std::clamp(cached_values / samples, min_rows, max_rows), min_values / samples));
}

// The number of indices, each of which must be below `limit`.
std::size_t count_indices(const std::vector<std::vector<int>>& sets, int limit) {
  std::size_t count = 0;
  const auto valid = [&](int index) { return index >= 0 && index < limit; };
  for (const std::vector<int>& set : sets) {
    if (set.empty() || !std::all_of(set.begin(), set.end(), valid)) return 0;
    count += set.size();
  }
  return count;
}

}  // namespace

Panel::Panel(const Measurements& x, Design design, Runtime& runtime)
    : design_(std::move(design)),
      runtime_(&runtime),
      samples_(x.columns),
      tile_rows_(rows_per_tile(std::max(x.columns, 1))) {
  const auto complete = [&](const auto& bounds) {
    return static_cast<int>(bounds.size()) == samples_;
  };
  if (design_.bounds.size() != design_.strata.size() ||
      !std::all_of(design_.bounds.begin(), design_.bounds.end(), complete) ||
      count_indices(design_.strata, x.rows) == 0 || samples_ == 0 || !(design_.unit > 0) ||
      count_indices(design_.groups, samples_) != static_cast<std::size_t>(samples_)) {
    throw std::invalid_argument("The design does not match the shape of the data.");
  }
  for (int stratum = 0; stratum < strata(); ++stratum) {
    const std::vector<int>& source = design_.strata[stratum];
    first_tiles_.push_back(tiles_.size());
    for (std::size_t first = 0; first < source.size(); first += tile_rows_) {
      const int used = static_cast<int>(std::min<std::size_t>(tile_rows_, source.size() - first));
      tiles_.push_back({tiles_.size(), stratum, &source[first], used, padded(used), rows_});
      rows_ += padded(used);
    }
  }
  first_tiles_.push_back(tiles_.size());

  values_ = allocate_floats(rows_ * samples_);
  fill(x);
}

void Panel::fill(const Measurements& x) {
  // In units. The square of a value must fit in a float.
  constexpr double largest = 1e15;
  const double per_unit = 1 / design_.unit;
  for_each_tile([&](const Tile& tile, int) {
    for (int sample = 0; sample < samples_; ++sample) {
      float* to = column(tile, sample);
      x.read(sample, tile.source, tile.used, [&](int row, double value) {
        to[row] = static_cast<float>(std::clamp(value * per_unit, -largest, largest));
      });
      std::fill(to + tile.used, to + tile.rows, missing);
    }
  });
}

void Panel::gather(int stratum, int sample, std::vector<float>& values) const {
  values.clear();
  for (std::size_t index = first_tiles_[stratum]; index < first_tiles_[stratum + 1]; ++index) {
    const float* from = column(tiles_[index], sample);
    values.insert(values.end(), from, from + tiles_[index].used);
  }
}

}  // namespace vstmix::vst
