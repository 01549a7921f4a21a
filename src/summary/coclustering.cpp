// Lanes run across items, a byte each where the labels allow. One comparison then serves up to 64
// pairs, and matches are tallied in the same narrow lanes until they could overflow.
#include "summary/coclustering.h"

#include <algorithm>
#include <array>
#include <limits>
#include <vector>

namespace vstmix::summary {
namespace {

// A tile is a panel of items against a band of items.
constexpr int panel_items = 128;
constexpr int band_items = 64;
using Tile = std::array<std::array<int, panel_items>, band_items>;

// Labels by panel, then draw, then item.
template <class T>
std::vector<T> pack_panels(const Draws& draws, Runtime& runtime) {
  const std::size_t panels = (draws.items() + panel_items - 1) / panel_items;
  const std::size_t count = draws.draws();
  // The rows of this many draws stay in the first-level cache while they are filled.
  constexpr std::size_t run = 64;
  std::vector<T> packed(panels * count * panel_items);
  runtime.parallel_for(panels, [&](std::size_t panel, int /*worker*/) {
    const int first = static_cast<int>(panel) * panel_items;
    const int width = std::min(panel_items, draws.items() - first);
    for (std::size_t begin = 0; begin < count; begin += run) {
      const std::size_t end = std::min(count, begin + run);
      for (int i = 0; i < width; ++i) {
        const Label* labels = draws.history(first + i);
        T* column = packed.data() + panel * count * panel_items + i;
        for (std::size_t s = begin; s < end; ++s) column[s * panel_items] = labels[s];
      }
    }
  });
  return packed;
}

// Adds the matches of four items with two packs of items, over as many draws as a lane can count.
template <class P>
VSTMIX_KERNEL inline void count_block(const typename P::Value* items,
                                      const typename P::Value* others, int draws, int* counts) {
  using T = typename P::Value;
  const P zero(T{0});
  const P one(T{1});
  std::array<P, 8> tallies{zero, zero, zero, zero, zero, zero, zero, zero};
  for (int s = 0; s < draws; ++s, items += panel_items, others += panel_items) {
    const std::array<P, 2> packs{P::load(others), P::load(others + P::lanes)};
#pragma GCC unroll 8
    for (int k = 0; k < 8; ++k) tallies[k] += if_equal(packs[k % 2], P(items[k / 2]), one, zero);
  }
  std::array<T, std::size_t{8} * P::lanes> narrow;
#pragma GCC unroll 8
  for (int k = 0; k < 8; ++k) tallies[k].store(narrow.data() + k * P::lanes);
  for (int row = 0; row < 4; ++row, counts += panel_items) {
    for (int i = 0; i < 2 * P::lanes; ++i) counts[i] += narrow[row * 2 * P::lanes + i];
  }
}

template <class P>
VSTMIX_KERNEL inline void count_tile(const typename P::Value* band, const typename P::Value* panel,
                                     int draws, Tile& tile) {
  constexpr int run = std::numeric_limits<std::uint8_t>::max();
  for (auto& row : tile) row.fill(0);
  for (int begin = 0; begin < draws; begin += run) {
    const std::size_t offset = static_cast<std::size_t>(begin) * panel_items;
    for (int other = 0; other < panel_items; other += 2 * P::lanes) {
      for (int item = 0; item < band_items; item += 4) {
        count_block<P>(band + offset + item, panel + offset + other, std::min(run, draws - begin),
                       &tile[item][other]);
      }
    }
  }
}

// Calls use(first item of the band, first item of the panel, tile) on and below the diagonal.
template <class T, class Use>
void visit_tiles(const Draws& draws, Runtime& runtime, const Use& use) {
  const std::vector<T> packed = pack_panels<T>(draws, runtime);
  const auto labels_from = [&](int item) {
    const int within = item % panel_items;
    return packed.data() + static_cast<std::size_t>(item - within) * draws.draws() + within;
  };
  const int bands = (draws.items() + band_items - 1) / band_items;
  runtime.parallel_for(bands, [&](std::size_t index, int /*worker*/) {
    const int band = static_cast<int>(index) * band_items;
    Tile tile;
    for (int panel = band - band % panel_items; panel < draws.items(); panel += panel_items) {
      runtime.check_interrupt();
      simd::dispatch(runtime.instruction_set(), [&](auto width) VSTMIX_KERNEL {
        count_tile<simd::Pack<T, width.bytes>>(labels_from(band), labels_from(panel), draws.draws(),
                                               tile);
      });
      use(band, panel, tile);
    }
  });
}

template <class Use>
void for_each_tile(const Draws& draws, Runtime& runtime, const Use& use) {
  if (draws.largest_draw() <= std::numeric_limits<std::uint8_t>::max() + 1) {
    visit_tiles<std::uint8_t>(draws, runtime, use);
  } else {
    visit_tiles<Label>(draws, runtime, use);
  }
}

// Looking a fraction up is quicker than dividing.
std::vector<double> tabulate_fractions(int draws) {
  std::vector<double> fractions(draws + 1);
  for (int count = 0; count <= draws; ++count)
    fractions[count] = static_cast<double>(count) / draws;
  return fractions;
}

// Half the squared distance from one point to a panel, whose coordinates come by dimension.
template <class P>
VSTMIX_KERNEL inline void half_distances(const double* point, const double* panel, int dimensions,
                                         double* result) {
  for (int first = 0; first < panel_items; first += 4 * P::lanes) {
    std::array<P, 4> totals{P(0.0), P(0.0), P(0.0), P(0.0)};
    const double* others = panel + first;
    for (int d = 0; d < dimensions; ++d, others += panel_items) {
#pragma GCC unroll 4
      for (int k = 0; k < 4; ++k) {
        const P difference = P::load(others + k * P::lanes) - P(point[d]);
        totals[k] += difference * difference;
      }
    }
    for (int k = 0; k < 4; ++k) (totals[k] * P(0.5)).store(result + first + k * P::lanes);
  }
}

}  // namespace

void coclustering_matrix(const Draws& draws, double* matrix, Runtime& runtime) {
  const std::vector<double> fractions = tabulate_fractions(draws.draws());
  const int n = draws.items();
  const auto column = [&](int item) { return matrix + static_cast<std::size_t>(item) * n; };
  for_each_tile(draws, runtime, [&](int band, int panel, const Tile& tile) {
    const int rows = std::min(band_items, n - band);
    const int others = std::min(panel_items, n - panel);
    for (int i = 0; i < rows; ++i) {
      double* out = column(band + i) + panel;
      for (int j = 0; j < others; ++j) out[j] = fractions[tile[i][j]];
    }
    if (panel <= band) return;
    for (int j = 0; j < others; ++j) {
      double* out = column(panel + j) + band;
      for (int i = 0; i < rows; ++i) out[i] = fractions[tile[i][j]];
    }
  });
}

void dissimilarities(const Draws& draws, const MatrixView& points, double* triangle,
                     Runtime& runtime) {
  const std::vector<double> fractions = tabulate_fractions(draws.draws());
  const int n = draws.items();
  const std::size_t dimensions = points.rows;
  std::vector<double> panels((static_cast<std::size_t>(n) + panel_items) * dimensions);
  for (int item = 0; item < n; ++item) {
    const int within = item % panel_items;
    for (std::size_t d = 0; d < dimensions; ++d) {
      panels[(item - within) * dimensions + d * panel_items + within] = points.column(item)[d];
    }
  }
  for_each_tile(draws, runtime, [&](int band, int panel, const Tile& tile) {
    std::array<double, panel_items> geometry;
    for (int item = band; item < std::min(n, band + band_items); ++item) {
      simd::dispatch(runtime.instruction_set(), [&](auto width) VSTMIX_KERNEL {
        half_distances<simd::Pack<double, width.bytes>>(
            points.column(item), panels.data() + panel * dimensions, points.rows, geometry.data());
      });
      const std::size_t start = item * (2 * static_cast<std::size_t>(n) - item - 1) / 2;
      for (int other = std::max(panel, item + 1); other < std::min(n, panel + panel_items);
           ++other) {
        triangle[start + (other - item - 1)] =
            (1 - fractions[tile[item - band][other - panel]]) + geometry[other - panel];
      }
    }
  });
}

}  // namespace vstmix::summary
