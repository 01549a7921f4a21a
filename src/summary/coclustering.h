// The fraction of draws in which two items are together, for every pair.
#ifndef VSTMIX_SUMMARY_COCLUSTERING_H
#define VSTMIX_SUMMARY_COCLUSTERING_H

#include "summary/draws.h"
#include "summary/geometry.h"
#include "support/runtime.h"

namespace vstmix::summary {

// Fills the items x items matrix of probabilities p.
void coclustering_matrix(const Draws& draws, double* matrix, Runtime& runtime);

// Fills the lower triangle, column by column, with 1 - p plus half the squared distance.
void dissimilarities(const Draws& draws, const MatrixView& points, double* triangle,
                     Runtime& runtime);

}  // namespace vstmix::summary

#endif
