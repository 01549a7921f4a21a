// The rows that a fit uses, laid out for repeated passes.
#ifndef VSTMIX_VST_PANEL_H
#define VSTMIX_VST_PANEL_H

#include <cstddef>
#include <memory>
#include <vector>

#include "support/share_work.h"
#include "vst/measurements.h"
#include "vst/model.h"

namespace vstmix::vst {

struct Design {
  std::vector<std::vector<int>> groups;     // The columns of each replicate group.
  std::vector<std::vector<int>> strata;     // The rows to fit in each stratum, which must not fall.
  std::vector<std::vector<Bounds>> bounds;  // By stratum and sample.
  double unit = 1;                          // Intensities are stored as multiples of this.
};

// Rows of one stratum, few enough for all their samples to stay in the cache.
struct Tile {
  std::size_t index = 0;
  int stratum = 0;
  const int* source = nullptr;  // Its rows in the caller's matrix.
  int used = 0;                 // How many there are.
  int rows = 0;                 // The same, with padding.
  std::size_t first = 0;        // The rows of all earlier tiles, with padding.
};

// Left uninitialized, so that the threads that fill it share the page faults.
using Floats = std::unique_ptr<float[]>;  // NOLINT(modernize-avoid-c-arrays)

inline Floats allocate_floats(std::size_t count) { return Floats(new float[count]); }

// Floats halve the memory, and all arithmetic on them is in double. As the unit follows the data,
// a change of the data's unit leaves them as they are.
class Panel {
 public:
  Panel(const Measurements& x, Design design, Runtime& runtime);

  const Design& design() const { return design_; }
  const std::vector<Tile>& tiles() const { return tiles_; }
  Runtime& runtime() const { return *runtime_; }
  int samples() const { return samples_; }
  int groups() const { return static_cast<int>(design_.groups.size()); }
  int strata() const { return static_cast<int>(design_.strata.size()); }
  int tile_rows() const { return tile_rows_; }
  std::size_t rows() const { return rows_; }

  float* column(const Tile& tile, int sample) { return &values_[get_index(tile, sample)]; }
  const float* column(const Tile& tile, int sample) const {
    return &values_[get_index(tile, sample)];
  }
  // One sample's values in a whole stratum.
  void gather(int stratum, int sample, std::vector<float>& values) const;

  // Runs task(tile, worker) on every tile. Tiles do not depend on the number of threads, so
  // neither do sums that are kept by tile.
  template <class Task>
  void for_each_tile(const Task& task) const {
    share_work(*runtime_, rows_ * samples_, tiles_.size(),
               [&](std::size_t index, int worker) { task(tiles_[index], worker); });
  }

  // The sum of task(tile) over each stratum's tiles.
  template <class Task>
  auto sum_by_stratum(const Task& task) const {
    using Sums = decltype(task(tiles_[0]));
    std::vector<Sums> parts(tiles_.size());
    for_each_tile([&](const Tile& tile, int) { parts[tile.index] = task(tile); });
    std::vector<Sums> totals(strata());
    for (const Tile& tile : tiles_) totals[tile.stratum] += parts[tile.index];
    return totals;
  }

  template <class Task>
  auto sum(const Task& task) const {
    decltype(task(tiles_[0])) total{};
    for (const auto& part : sum_by_stratum(task)) total += part;
    return total;
  }

 private:
  void fill(const Measurements& x);
  std::size_t get_index(const Tile& tile, int sample) const {
    return tile.first * samples_ + static_cast<std::size_t>(sample) * tile.rows;
  }

  Design design_;
  Runtime* runtime_;
  int samples_;
  int tile_rows_;
  std::size_t rows_ = 0;
  std::vector<Tile> tiles_;
  std::vector<std::size_t> first_tiles_;  // Of each stratum, and one past the last.
  Floats values_;
};

}  // namespace vstmix::vst

#endif
