// Items that are close to each other. Each item is a row of `points`.
#ifndef VSTMIX_EMBEDDING_NEIGHBOURS_H
#define VSTMIX_EMBEDDING_NEIGHBOURS_H

#include "matrix/linear_operator.h"

namespace vstmix::embedding {

// The items by increasing first coordinate, which does not depend on the order of the input.
std::vector<int> sort_by_first_coordinate(const MatrixXd& points);

// The median squared distance from an item to its nearest neighbour, among a few evenly spaced
// ones.
double estimate_squared_spacing(const MatrixXd& points, Runtime& runtime);

// For each column of `x`, the first column that equals it to within rounding.
std::vector<int> find_duplicates(const matrix::LinearOperator& x, Runtime& runtime);

// The number of technical replicates of each column of `x`, itself included. Up to four items are
// replicates if their squared distances are under half of those to any other item, and under half
// of that between the median item and its nearest neighbour. `scores` suggest the candidates.
VectorXd count_replicates(const matrix::LinearOperator& x, const MatrixXd& scores,
                          const std::vector<int>& duplicates, Runtime& runtime);

}  // namespace vstmix::embedding

#endif
