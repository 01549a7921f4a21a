// The preprocessing stage: winsorize, select features, remove batch effects and impute.
#ifndef VSTMIX_PREPROCESS_PREPROCESSOR_H
#define VSTMIX_PREPROCESS_PREPROCESSOR_H

#include <optional>

#include "embedding/embedding.h"
#include "preprocess/batches.h"
#include "preprocess/imputation.h"
#include "preprocess/winsorization.h"

namespace vstmix::preprocess {

struct Design {
  Batches batches;  // with no labels if there are none
  // For batches of features: a row for each, with the conditions that the correction preserves.
  MatrixXd condition_axes;
};

struct PreprocessOptions {
  bool winsorize = true;
  std::vector<int> candidates;  // the features to select from, in increasing order
  int max_features = 0;
  Design design;
};

// All that is learned from the fitted items. Matrices and vectors describe the selected features.
struct Preprocessor {
  std::optional<Limits> limits;
  MatrixXd
      batch_effects;  // features by batches of items; NaN for a batch that is yet to be aligned
  BatchAlignment alignment;
  VectorXd center;  // the mean of the corrected items, if they have batches
  std::optional<ImputationModel> imputation;
};

struct PreprocessedItems {
  matrix::LinearOperator observed;  // corrected, with its missing values
  embedding::Profiles profiles;     // the same with those imputed, if there is a model for that
  std::optional<ImputationModel> imputation;  // the model, if any value was imputed
};

struct PreprocessResult {
  Preprocessor preprocessor;
  PreprocessedItems items;
  std::vector<int> selected;
  MatrixXd all_batch_effects;  // of every feature, so that any can serve as a marker
  int outlier_count = 0;       // among the selected features
};

PreprocessResult fit_preprocessor(const matrix::StoragePointer& x, const PreprocessOptions& options,
                                  Runtime& runtime);

// `x` has the selected features of any items.
PreprocessedItems apply_preprocessor(const Preprocessor& preprocessor, matrix::StoragePointer x,
                                     const Design& design, Runtime& runtime);

}  // namespace vstmix::preprocess

#endif
