// Reads the caller's doubles, integers or sparse values alike, so that none of them needs a copy.
// Code that takes only dense doubles uses MatrixView.
#ifndef VSTMIX_VST_MEASUREMENTS_H
#define VSTMIX_VST_MEASUREMENTS_H

#include <algorithm>
#include <cstddef>
#include <limits>

namespace vstmix::vst {

// Features in rows and samples in columns, stored by column. NaN is missing.
struct Measurements {
  const double* values = nullptr;
  int rows = 0;
  int columns = 0;
  // If sparse: where each column starts, and the row of each stored value. The rest are zero.
  const int* starts = nullptr;
  const int* indices = nullptr;
  // In place of `values`, so that large tables of counts need no copy. The least int is missing.
  const int* integers = nullptr;

  // Positions count stored values.
  std::size_t start(std::size_t column) const {
    return starts == nullptr ? column * rows : starts[column];
  }
  std::size_t size() const { return start(columns); }
  double value(std::size_t position) const {
    if (integers == nullptr) return values[position];
    const int integer = integers[position];
    return integer == std::numeric_limits<int>::min() ? std::numeric_limits<double>::quiet_NaN()
                                                      : integer;
  }
  void copy(std::size_t first, std::size_t count, double* out) const {
    if (integers == nullptr) {
      std::copy_n(values + first, count, out);
    } else {
      for (std::size_t k = 0; k < count; ++k) out[k] = value(first + k);
    }
  }
  int row(std::size_t position, std::size_t column) const {
    return starts == nullptr ? static_cast<int>(position - start(column)) : indices[position];
  }

  // Calls take(k, value) for the k-th of `count` rows in a column. The rows must not fall.
  template <class Take>
  void read(int column, const int* requested, int count, const Take& take) const {
    if (starts == nullptr) {
      const std::size_t first = start(column);
      for (int k = 0; k < count; ++k) take(k, value(first + requested[k]));
      return;
    }
    const int* end = indices + starts[column + 1];
    const int* next = std::lower_bound(indices + starts[column], end, requested[0]);
    for (int k = 0; k < count; ++k) {
      while (next != end && *next < requested[k]) ++next;
      take(k, next != end && *next == requested[k] ? value(next - indices) : 0.0);
    }
  }
};

}  // namespace vstmix::vst

#endif
