// Batch effects: a shift of each variable in each batch of samples.
//
// Batch means also differ where the batches hold different fractions of each class, and subtracting
// them would remove that too. Classes show within batches as well, so batches of items are first
// aligned on the components that vary within them. What still separates them is their effect.
#ifndef VSTMIX_PREPROCESS_BATCHES_H
#define VSTMIX_PREPROCESS_BATCHES_H

#include "matrix/linear_operator.h"

namespace vstmix::preprocess {

struct Batches {
  std::vector<int> labels;  // of the samples, from zero
  int count = 0;
  bool of_items = true;  // or else the samples are the features

  MatrixXd make_indicators() const;
};

struct BatchAlignment {
  MatrixXd axes;       // features by the components that vary within batches
  MatrixXd positions;  // items by those components, aligned
};

BatchAlignment align_batches(const matrix::StoragePointer& x, const Batches& batches,
                             Runtime& runtime);

// The least-squares effect of each batch (columns) on each variable (rows), beside `covariates`,
// which has a row for each sample. A variable's effects have mean zero over the samples.
MatrixXd estimate_batch_effects(const matrix::Storage& x, const Batches& batches,
                                const MatrixXd& covariates, Runtime& runtime);

// Fills the columns of `effects` that are NaN: those of batches that the fit has not seen. `center`
// is the mean of the fitted items, once corrected.
void estimate_unseen_effects(const matrix::StoragePointer& x, const Batches& batches,
                             const BatchAlignment& alignment, const VectorXd& center,
                             MatrixXd& effects, Runtime& runtime);

}  // namespace vstmix::preprocess

#endif
