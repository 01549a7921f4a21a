// The embedding stage: items on their robust principal components.
#ifndef VSTMIX_EMBEDDING_EMBEDDING_H
#define VSTMIX_EMBEDDING_EMBEDDING_H

#include "embedding/pca.h"
#include "matrix/moments.h"

namespace vstmix::embedding {

// The input: a column for each item, with no missing value.
struct Profiles {
  matrix::LinearOperator values;
  matrix::Moments moments;  // of the items

  // The factor by which each item is multiplied. Standardizing makes it zero for a constant one.
  VectorXd compute_scales(bool standardize) const;
  // The values as they are, or with each item centred and scaled.
  matrix::LinearOperator scale_items(bool standardize) const;
};

struct EmbeddingOptions {
  PcaOptions pca;  // with no components, the features themselves are the coordinates
  bool standardize = false;
  // Orthonormal columns that span the differences between conditions, or none for all differences.
  MatrixXd condition_axes;
};

// What maps any item to its scores.
struct Projection {
  bool standardize = false;
  VectorXd center;
  MatrixXd rotation;  // features by components; with no rows, the identity
};

struct Embedding {
  Projection projection;
  MatrixXd scores;    // items by components
  VectorXd variance;  // of each column of the scores
  double total_variance = 0;
  int signal_rank = 0;
  VectorXd noise_variance;      // of each item, per feature, outside the signal components
  VectorXd weights;             // of the items in the PCA
  std::vector<int> duplicates;  // for each item, the first that is identical to it
  bool converged = true;
};

Embedding fit_embedding(const Profiles& profiles, const EmbeddingOptions& options,
                        Runtime& runtime);

// Items by components.
MatrixXd project_items(const Projection& projection, const Profiles& profiles, Runtime& runtime);

}  // namespace vstmix::embedding

#endif
