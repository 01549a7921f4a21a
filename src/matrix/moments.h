// Means and variances of the observed values of a matrix.
#ifndef VSTMIX_MATRIX_MOMENTS_H
#define VSTMIX_MATRIX_MOMENTS_H

#include "matrix/linear_operator.h"

namespace vstmix::matrix {

// One element for each row, or for each column.
struct Moments {
  VectorXd count;     // of the observed values
  VectorXd mean;      // zero without an observed value
  VectorXd variance;  // exactly zero for values that are constant to within rounding
};

Moments compute_row_moments(const LinearOperator& x, Runtime& runtime);
Moments compute_column_moments(const LinearOperator& x, Runtime& runtime);

// Each matrix has the rows of `x`, and a column for each group of its columns.
struct GroupMoments {
  MatrixXd weight;   // of the observed values
  MatrixXd mean;     // NaN where that weight is zero
  MatrixXd squares;  // about the mean
};

// `weights` gives each column of `x` a weight in each group.
GroupMoments compute_group_moments(const LinearOperator& x, const MatrixXd& weights,
                                   Runtime& runtime);

}  // namespace vstmix::matrix

#endif
