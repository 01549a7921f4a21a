#include "matrix/product.h"

#include <algorithm>
#include <array>
#include <stdexcept>
#include <vector>

namespace vstmix::matrix {
namespace {

// Two packs by six columns keep twelve sums in the sixteen registers of SSE2 and AVX2.
constexpr std::size_t block_columns = 6;
// The panels of one tile stay in the second-level cache.
constexpr std::size_t tile_size = 192;
constexpr std::size_t panel_depth = 128;

struct Span {
  std::size_t first;
  std::size_t count;
};

Span make_span(std::size_t first, std::size_t max_count, std::size_t total) {
  return {first, std::min(max_count, total - first)};
}

// Copies part of x into strips of Width rows, in the order that multiply_block() reads them.
template <std::size_t Width>
void pack_panel(const MatrixView& x, Span rows, Span depth, double* panel) {
  for (std::size_t strip = 0; strip < rows.count; strip += Width) {
    const std::size_t filled = std::min(Width, rows.count - strip);
    for (std::size_t k = 0; k < depth.count; ++k, panel += Width) {
      const double* from = &x(rows.first + strip, depth.first + k);
#pragma GCC unroll 16
      for (std::size_t i = 0; i < Width; ++i) panel[i] = i < filled ? from[i * x.row_stride] : 0;
    }
  }
}

template <class Pack>
VSTMIX_KERNEL inline void multiply_block(const double* a, const double* b, std::size_t depth,
                                         double* block) {
  constexpr std::size_t lanes = Pack::lanes;
  std::array<Pack, 2 * block_columns> sums;
#pragma GCC unroll 12
  for (Pack& sum : sums) sum = Pack(0.0);
  for (std::size_t k = 0; k < depth; ++k, a += 2 * lanes, b += block_columns) {
    const Pack upper = Pack::load(a);
    const Pack lower = Pack::load(a + lanes);
#pragma GCC unroll 6
    for (std::size_t j = 0; j < block_columns; ++j) {
      const Pack factor(b[j]);
      sums[2 * j] += upper * factor;
      sums[2 * j + 1] += lower * factor;
    }
  }
#pragma GCC unroll 12
  for (std::size_t i = 0; i < sums.size(); ++i) sums[i].store(block + i * lanes);
}

struct Tile {
  Span rows;
  Span columns;
  bool lower_only;
};

template <class Pack>
VSTMIX_KERNEL inline void multiply_tile(const MatrixView& a, const MatrixView& b, const Tile& tile,
                                        double* result, Runtime& runtime) {
  constexpr std::size_t block_rows = std::size_t{2} * Pack::lanes;
  const std::size_t max_depth = std::min(panel_depth, a.columns);
  std::vector<double> left((tile.rows.count + block_rows) * max_depth);
  std::vector<double> right((tile.columns.count + block_columns) * max_depth);
  std::array<double, block_rows * block_columns> block{};
  for (std::size_t k = 0; k < a.columns; k += panel_depth) {
    runtime.check_interrupt();
    const Span depth = make_span(k, panel_depth, a.columns);
    pack_panel<block_rows>(a, tile.rows, depth, left.data());
    pack_panel<block_columns>(b, tile.columns, depth, right.data());
    for (std::size_t i = 0; i < tile.rows.count; i += block_rows) {
      const std::size_t rows = std::min(block_rows, tile.rows.count - i);
      const std::size_t last = tile.lower_only ? i + rows : tile.columns.count;
      for (std::size_t j = 0; j < last; j += block_columns) {
        multiply_block<Pack>(&left[i * depth.count], &right[j * depth.count], depth.count,
                             block.data());
        for (std::size_t c = 0; c < std::min(block_columns, last - j); ++c) {
          double* to = result + (tile.columns.first + j + c) * a.rows + tile.rows.first + i;
          for (std::size_t r = 0; r < rows; ++r) to[r] += block[c * block_rows + r];
        }
      }
    }
  }
}

}  // namespace

void add_product(const MatrixView& a, const MatrixView& b, double* result, Runtime& runtime) {
  if (a.columns != b.columns) throw std::invalid_argument("the matrices do not conform");
  const bool symmetric = a.data == b.data && a.rows == b.rows && a.row_stride == b.row_stride &&
                         a.column_stride == b.column_stride;
  std::vector<Tile> tiles;
  for (std::size_t j = 0; j < b.rows; j += tile_size) {
    for (std::size_t i = symmetric ? j : 0; i < a.rows; i += tile_size) {
      tiles.push_back(
          {make_span(i, tile_size, a.rows), make_span(j, tile_size, b.rows), symmetric && i == j});
    }
  }
  runtime.parallel_for(tiles.size(), [&](std::size_t index, int /*worker*/) {
    simd::dispatch(runtime.instruction_set(), [&](auto width) VSTMIX_KERNEL {
      multiply_tile<simd::Pack<double, width.bytes>>(a, b, tiles[index], result, runtime);
    });
  });
  if (!symmetric) return;
  for (std::size_t j = 0; j < a.rows; ++j) {
    for (std::size_t i = 0; i < j; ++i) result[j * a.rows + i] = result[i * a.rows + j];
  }
}

}  // namespace vstmix::matrix
