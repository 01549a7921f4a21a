#include "preprocess/selection.h"

#include <cmath>

namespace vstmix::preprocess {
namespace {

// Sums of one feature's differences from its origin, over one batch.
struct Sums {
  double linear = 0;
  double squares = 0;
  double missing_count = 0;
};

VectorXd compute_pooled_variances(const matrix::Storage& x, const Limits& ranges,
                                  const std::vector<int>& batches) {
  // Measured from the clamped zero, entries that are not stored add nothing, and no digits cancel.
  const VectorXd origins = ranges.lower.cwiseMax(0).cwiseMin(ranges.upper);
  std::vector<std::vector<int>> members(1);
  for (int j = 0; j < x.columns(); ++j) {
    const std::size_t batch = batches.empty() ? 0 : batches[j];
    members.resize(std::max(members.size(), batch + 1));
    members[batch].push_back(j);
  }
  VectorXd squares = VectorXd::Zero(x.rows());
  VectorXd degrees = VectorXd::Zero(x.rows());
  for (const std::vector<int>& batch : members) {
    std::vector<Sums> sums(x.rows());
    for (const int j : batch) {
      const matrix::Column column = x.get_column(j);
      for (int e = 0; e < column.count; ++e) {
        const int i = column.get_row(e);
        const double difference =
            std::clamp(column.values[e], ranges.lower[i], ranges.upper[i]) - origins[i];
        if (std::isnan(difference)) {
          sums[i].missing_count += 1;
          continue;
        }
        sums[i].linear += difference;
        sums[i].squares += difference * difference;
      }
    }
    for (int i = 0; i < x.rows(); ++i) {
      const double count = static_cast<double>(batch.size()) - sums[i].missing_count;
      if (count < 2) continue;
      squares[i] += sums[i].squares - sums[i].linear * sums[i].linear / count;
      degrees[i] += count - 1;
    }
  }
  return squares.cwiseQuotient(degrees.cwiseMax(1));
}

}  // namespace

std::vector<int> select_features(const matrix::Storage& x, const Limits& trimmed_ranges,
                                 const SelectionOptions& options) {
  std::vector<int> selected = options.candidates;
  if (static_cast<int>(selected.size()) <= options.max_features) return selected;
  const VectorXd variances = compute_pooled_variances(x, trimmed_ranges, options.batches);
  std::stable_sort(selected.begin(), selected.end(),
                   [&](int a, int b) { return variances[a] > variances[b]; });
  selected.resize(options.max_features);
  std::sort(selected.begin(), selected.end());
  return selected;
}

}  // namespace vstmix::preprocess
