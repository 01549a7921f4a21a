// Leaf harmony, whose mean is dendrogram purity.
//
// For a leaf and another of its class, take the smallest clade that holds both, and the fraction of
// that clade's leaves that are in the class. The leaf's harmony is the mean fraction over the
// others.
#ifndef VSTMIX_TREE_HARMONY_H
#define VSTMIX_TREE_HARMONY_H

#include <vector>

#include "tree/tree.h"

namespace vstmix::tree {

// classes holds each leaf's class, from 0. The result is NaN for a leaf that is alone in its class
// or not in the tree. It takes O(n log n) time and O(n) memory for any number of classes.
std::vector<double> leaf_harmony(const Tree& tree, const std::vector<int>& classes);

}  // namespace vstmix::tree

#endif
