// Whether values are missing because they are low (missing not at random), as in mass spectrometry.
#ifndef VSTMIX_PREPROCESS_DROPOUT_H
#define VSTMIX_PREPROCESS_DROPOUT_H

#include <limits>

#include "matrix/linear_operator.h"

namespace vstmix::preprocess {

// A value x is missing with probability 1 / (1 + exp((x - limit) / logistic_scale)). An infinite
// limit stands for values that are missing at random.
struct Dropout {
  double limit = std::numeric_limits<double>::infinity();
  double logistic_scale = 1;
};

// The level of a value is the mean of the others in its item, or in its feature. There is dropout
// if the items or features of low level have clearly more missing values. Each observed x then
// stands for exp((limit - x) / logistic_scale) missing ones, and the curve is the one under which
// those match the real ones in number and in mean level.
Dropout fit_dropout(const matrix::LinearOperator& x, Runtime& runtime);

}  // namespace vstmix::preprocess

#endif
