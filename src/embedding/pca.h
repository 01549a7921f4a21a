// Weighted principal component analysis of the columns of a linear operator.
#ifndef VSTMIX_EMBEDDING_PCA_H
#define VSTMIX_EMBEDDING_PCA_H

#include "matrix/linear_operator.h"

namespace vstmix::embedding {

struct Center {
  VectorXd profile;
  VectorXd weights;            // of the items
  VectorXd squared_distances;  // of the items from the profile; zero where the weight is zero
  VectorXd feature_variance;   // weighted

  // Turns weighted sums of squares into variances.
  double compute_divisor() const { return weights.sum() - weights.squaredNorm() / weights.sum(); }
};

Center compute_center(const matrix::LinearOperator& x, VectorXd weights, Runtime& runtime);

// Multiplies each weight of `start` by the median squared distance over the item's own, where that
// is under one, and iterates. A noisy item then adds no more variance than any other, but the items
// of a distant class add up.
Center compute_robust_center(const matrix::LinearOperator& x, const Center& start,
                             Runtime& runtime);

struct PcaOptions {
  int max_components = 0;
  // Of the block Lanczos method. Real data take about a quarter of this default.
  int max_steps = 60;
};

// Components within rounding error of zero are left out. The largest loading of each is positive.
struct Pca {
  Center center;
  VectorXd variance;  // weighted
  MatrixXd rotation;  // features by components
  MatrixXd scores;    // items by components
  bool converged = true;
};

Pca compute_pca(const matrix::LinearOperator& x, Center center, const PcaOptions& options,
                Runtime& runtime);

}  // namespace vstmix::embedding

#endif
