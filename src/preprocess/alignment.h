// The shift that aligns one batch of items with another, whatever fraction each class has in them.
//
// Each batch is smoothed into a density, and the shift maximizes the mean log density of each
// batch's items under the other's. The logarithm makes a class count once it is present at all, so
// a class that is common in one batch is not drawn onto another that is common in the other. The
// kernel has heavy tails, so a class that one batch lacks has little influence.
#ifndef VSTMIX_PREPROCESS_ALIGNMENT_H
#define VSTMIX_PREPROCESS_ALIGNMENT_H

#include "matrix/dense.h"

namespace vstmix::preprocess {

// The shift to add to `batch`. Both matrices have a row for each item.
VectorXd align_batch(const MatrixXd& batch, const MatrixXd& reference, Runtime& runtime);

}  // namespace vstmix::preprocess

#endif
