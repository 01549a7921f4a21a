#include "preprocess/alignment.h"

#include "embedding/neighbours.h"
#include "support/evenly_spaced.h"

namespace vstmix::preprocess {
namespace {

// This many items of each side determine the shift.
constexpr std::size_t max_aligned_items = 300;
constexpr int max_steps = 100;
// A squared step under this fraction of the squared spacing ends the iteration.
constexpr double min_step = 1e-4;
// In squared spacings: items match within twice the distance between neighbours.
constexpr double match_radius = 4;
// Where each side has a class that the other lacks, matching those two would look as good as
// matching their common class. So a batch goes to the nearest optimum, unless that leaves this
// fraction of the items unmatched and a start from equal means leaves fewer.
constexpr double max_unmatched_fraction = 0.05;
// In few dimensions, neighbours are so close that their spacing would fit the noise. Its square
// counts as at least this fraction of the variance.
constexpr double min_spacing_fraction = 0.05;

struct Alignment {
  VectorXd shift;
  // The mean, over the two sides, of the fraction of items with no match on the other side.
  double unmatched_fraction = 0;
};

// Expectation-maximization, for the kernel (1 + squared distance / spacing)^-12. A wider one would
// blur neighbouring classes, and so drift towards equal means. Here items are columns.
Alignment optimize_shift(const MatrixXd& batch, const MatrixXd& reference, const VectorXd& start,
                         double spacing, Runtime& runtime) {
  const Eigen::ArrayXXd products = batch.transpose() * reference;
  const auto rows = static_cast<double>(batch.cols());
  const auto columns = static_cast<double>(reference.cols());
  Alignment alignment{start, 0};
  for (int step = 0; step < max_steps; ++step) {
    runtime.check_interrupt();
    const Eigen::ArrayXd batch_norms = (batch.colwise() + alignment.shift).colwise().squaredNorm();
    const Eigen::RowVectorXd reference_norms =
        reference.colwise().squaredNorm() - 2 * alignment.shift.transpose() * reference;
    const Eigen::ArrayXXd distances =
        ((-2 * products).colwise() + batch_norms).rowwise() + reference_norms.array();
    const Eigen::ArrayXXd nearness = (1 + distances.max(0) / spacing).inverse();
    const Eigen::ArrayXXd kernel = nearness.cube().square().square();
    const Eigen::ArrayXd by_row = kernel.rowwise().sum();
    const Eigen::RowVectorXd by_column = kernel.colwise().sum();
    alignment.unmatched_fraction =
        ((distances.rowwise().minCoeff() > match_radius * spacing).cast<double>().mean() +
         (distances.colwise().minCoeff() > match_radius * spacing).cast<double>().mean()) /
        2;

    const MatrixXd weights = nearness * (kernel.colwise() / (rows * by_row) +
                                         kernel.rowwise() / (columns * by_column.array()));
    const VectorXd previous = alignment.shift;
    alignment.shift =
        (reference * weights.colwise().sum().transpose() - batch * weights.rowwise().sum()) /
        weights.sum();
    if ((alignment.shift - previous).squaredNorm() < min_step * spacing) break;
  }
  return alignment;
}

// A sample that does not depend on the order of the input.
MatrixXd sample_items(const MatrixXd& points) {
  const std::vector<int> order = embedding::sort_by_first_coordinate(points);
  const std::size_t count = std::min(order.size(), max_aligned_items);
  MatrixXd sample(count, points.cols());
  for (std::size_t k = 0; k < count; ++k) {
    sample.row(static_cast<Index>(k)) =
        points.row(order[evenly_spaced(2 * k + 1, 2 * count, order.size())]);
  }
  return sample;
}

double compute_total_variance(const MatrixXd& points) {
  return (points.rowwise() - points.colwise().mean()).squaredNorm() /
         static_cast<double>(std::max<Index>(points.rows() - 1, 1));
}

}  // namespace

VectorXd align_batch(const MatrixXd& batch, const MatrixXd& reference, Runtime& runtime) {
  VectorXd no_shift = VectorXd::Zero(batch.cols());
  if (reference.size() == 0) return no_shift;
  VectorXd mean_shift = reference.colwise().mean() - batch.colwise().mean();
  const MatrixXd moving = sample_items(batch);
  const MatrixXd fixed = sample_items(reference);
  const double variance = std::max(compute_total_variance(moving), compute_total_variance(fixed));
  if (variance == 0) return mean_shift;
  const double spacing = std::max(embedding::estimate_squared_spacing(fixed, runtime),
                                  min_spacing_fraction * variance);
  const auto optimize_from = [&](const VectorXd& start) {
    return optimize_shift(moving.transpose(), fixed.transpose(), start, spacing, runtime);
  };
  const Alignment nearest = optimize_from(no_shift);
  if (nearest.unmatched_fraction < max_unmatched_fraction) return nearest.shift;
  const Alignment centered = optimize_from(mean_shift);
  return centered.unmatched_fraction < max_unmatched_fraction ? centered.shift : nearest.shift;
}

}  // namespace vstmix::preprocess
