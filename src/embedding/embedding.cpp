#include "embedding/embedding.h"

#include <utility>

#include "embedding/neighbours.h"
#include "embedding/rare_directions.h"

namespace vstmix::embedding {
namespace {

using matrix::LinearOperator;

// Dozens of classes give as many components of similar variance, all of which are needed to tell
// them apart. Such data get this many times the requested components.
constexpr int flat_signal_factor = 4;

// Whether all `count` components hold signal, and their participation ratio is two thirds of that.
bool has_flat_signal(const SignalPca& signal, int count) {
  const VectorXd& variance = signal.pca.variance;
  return signal.signal_rank == count &&
         3 * variance.sum() * variance.sum() > 2 * count * variance.squaredNorm();
}

// Drops the last components if they hold only the rounding error of a linear constraint, such as
// fractions that sum to one. Their few values would pass for clusters.
void drop_constraints(Pca& pca, Runtime& runtime) {
  // Such a component has almost none of its features' variance, and is far finer than the spacing.
  constexpr double max_variance_fraction = 1e-4;
  constexpr double max_spacing_fraction = 0.01;
  const Eigen::ArrayXd feature_variance =
      pca.rotation.cwiseAbs2().transpose() * pca.center.feature_variance;
  const auto is_small = pca.variance.array() < max_variance_fraction * feature_variance;
  if (!is_small.any()) return;
  const double spacing = estimate_squared_spacing(pca.scores, runtime);
  Index count = pca.variance.size();
  while (count > 1 && is_small(count - 1) &&
         pca.variance[count - 1] < max_spacing_fraction * spacing) {
    --count;
  }
  pca.rotation.conservativeResize(Eigen::NoChange, count);
  pca.scores.conservativeResize(Eigen::NoChange, count);
}

VectorXd compute_column_variances(const MatrixXd& scores) {
  return (scores.rowwise() - scores.colwise().mean()).colwise().squaredNorm() /
         static_cast<double>(scores.rows() - 1);
}

}  // namespace

VectorXd Profiles::compute_scales(bool standardize) const {
  if (!standardize) return VectorXd::Ones(values.columns());
  return (moments.variance.array() > 0).select(moments.variance.cwiseSqrt().cwiseInverse(), 0);
}

LinearOperator Profiles::scale_items(bool standardize) const {
  LinearOperator scaled = values;
  if (standardize) {
    scaled.subtract_outer(VectorXd::Ones(values.rows()), moments.mean);
    scaled.scale_columns(compute_scales(true));
    // The fixed length removes the variance along the mean profile, as the fixed sum does another.
    scaled.constraints.features += 2;
  }
  return scaled;
}

Embedding fit_embedding(const Profiles& profiles, const EmbeddingOptions& options,
                        Runtime& runtime) {
  const MatrixXd& axes = options.condition_axes;
  LinearOperator x = profiles.scale_items(options.standardize);
  if (axes.size() > 0) {
    x = LinearOperator(
        matrix::make_dense_storage(x.multiply_transposed(axes, runtime).transpose()));
  }
  Embedding embedding;
  embedding.projection.standardize = options.standardize;
  embedding.duplicates = find_duplicates(x, runtime);
  if (options.pca.max_components == 0) {
    embedding.scores = project_items(embedding.projection, profiles, runtime);
    embedding.variance = compute_column_variances(embedding.scores);
    embedding.total_variance = embedding.variance.sum();
    return embedding;
  }

  SignalPca signal = fit_signal_pca(x, embedding.duplicates, options.pca, runtime);
  if (has_flat_signal(signal, options.pca.max_components)) {
    PcaOptions wider = options.pca;
    wider.max_components *= flat_signal_factor;
    signal = fit_signal_pca(x, embedding.duplicates, wider, runtime);
  }
  add_rare_directions(x, signal, runtime);
  Pca& pca = signal.pca;
  drop_constraints(pca, runtime);
  embedding.projection.center = axes.size() > 0 ? axes * pca.center.profile : pca.center.profile;
  embedding.projection.rotation =
      axes.size() > 0 ? matrix::multiply(axes, pca.rotation, runtime) : std::move(pca.rotation);
  embedding.scores = std::move(pca.scores);
  embedding.variance = compute_column_variances(embedding.scores);
  embedding.total_variance = signal.total_variance;
  embedding.noise_variance = std::move(signal.noise_variance);
  embedding.signal_rank = std::min(signal.signal_rank, static_cast<int>(embedding.scores.cols()));
  embedding.weights = std::move(pca.center.weights);
  embedding.converged = pca.converged;
  return embedding;
}

MatrixXd project_items(const Projection& projection, const Profiles& profiles, Runtime& runtime) {
  LinearOperator x = profiles.scale_items(projection.standardize);
  if (projection.rotation.rows() == 0) {
    return x.read_block({0, x.rows()}, {0, x.columns()}).transpose();
  }
  x.subtract_profile(projection.center);
  return x.multiply_transposed(projection.rotation, runtime);
}

}  // namespace vstmix::embedding
