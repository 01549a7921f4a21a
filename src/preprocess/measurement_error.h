// Missing, censored and rounded values, and replicates that disagree, leave an item's position
// uncertain. This gives the directions and sizes of that measurement error in one view: the leading
// components of an embedding. The sampler then draws the true position.
#ifndef VSTMIX_PREPROCESS_MEASUREMENT_ERROR_H
#define VSTMIX_PREPROCESS_MEASUREMENT_ERROR_H

#include "preprocess/preprocessor.h"
#include "support/error_term.h"

namespace vstmix::preprocess {

struct ErrorOptions {
  bool standardize = false;
  MatrixXd axes;                  // the view's dimensions by features
  MatrixXd scores;                // the items by those dimensions
  VectorXd mean;                  // of each dimension, among the fitted items
  VectorXd variance;              // of each dimension, among the fitted items
  VectorXd rounding_steps;        // of each feature; zero for none
  std::vector<int> conditions;    // of the features, from zero; empty for none
  double replicate_variance = 0;  // of the median fitted item
};

struct MeasurementErrors {
  std::vector<ErrorTerm> terms;  // sorted by item
  std::vector<VectorXd> directions;
};

MeasurementErrors compute_measurement_errors(const PreprocessedItems& items,
                                             const ErrorOptions& options, Runtime& runtime);

// The step to which each feature was rounded, or zero where rounding cannot shape the clusters. It
// can if `axes` keep most of the feature, if most of its values among `distinct_items` are tied,
// and if the step is over a thirtieth of their standard deviation.
VectorXd estimate_rounding_steps(const matrix::LinearOperator& observed, const MatrixXd& axes,
                                 const std::vector<int>& distinct_items);

// The variance between the replicates of the median item, or NaN if there are no replicates.
double estimate_replicate_variance(const matrix::LinearOperator& observed,
                                   const std::vector<int>& conditions);

}  // namespace vstmix::preprocess

#endif
