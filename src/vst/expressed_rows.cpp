#include "vst/expressed_rows.h"

#include <algorithm>
#include <cmath>
#include <functional>

namespace vstmix::vst {

// No transform flattens the variance of rows that are nearly all zero. The rest take about as much
// memory in a dense panel of floats as they do in a sparse matrix.
std::vector<int> expressed_rows(const Measurements& x) {
  constexpr double min_mean = 1;         // in reads
  constexpr double min_detected = 0.25;  // as a fraction of the columns
  // In very shallow data, the rows that are detected most often must do. A small table needs only
  // one row in `rows_per_expressed` to pass.
  constexpr int min_rows = 200;
  constexpr int rows_per_expressed = 4;
  std::vector<double> totals(x.rows);
  std::vector<int> detected(x.rows), absent(x.rows);
  for (int column = 0; column < x.columns; ++column) {
    for (std::size_t i = x.start(column), end = x.start(column + 1); i < end; ++i) {
      const double value = x.value(i);
      if (value == 0) continue;
      const int row = x.row(i, column);
      totals[row] += value > 0 ? value : 0;
      ++(value > 0 ? detected : absent)[row];
    }
  }
  std::vector<int> ranked = detected;
  const auto last = ranked.begin() + std::min(min_rows, x.rows) - 1;
  std::nth_element(ranked.begin(), last, ranked.end(), std::greater<>());
  const auto choose = [&](const auto& predicate) {
    std::vector<int> rows;
    for (int row = 0; row < x.rows; ++row) {
      if (detected[row] > 0 && predicate(row, x.columns - absent[row])) rows.push_back(row);
    }
    return rows;
  };
  const auto expressed = [&](int row, int present) {
    return totals[row] >= min_mean * present && detected[row] >= min_detected * present;
  };
  std::vector<int> rows = choose(expressed);
  if (static_cast<int>(rows.size()) >= std::min(min_rows, x.rows / rows_per_expressed)) return rows;
  return choose([&](int row, int n) { return expressed(row, n) || detected[row] >= *last; });
}

}  // namespace vstmix::vst
