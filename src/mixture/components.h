// A draw of every cluster's mean and precision, which most moves integrate out.
#ifndef VSTMIX_MIXTURE_COMPONENTS_H
#define VSTMIX_MIXTURE_COMPONENTS_H

#include <algorithm>

#include "mixture/matrix.h"

namespace vstmix::mixture {

class Components {
 public:
  explicit Components(const Layout& layout) : layout_(layout) {}

  // There is a precision for each cluster, or one for all.
  void resize(std::size_t clusters, std::size_t precisions) {
    while (means_.size() < clusters) means_.push_back(layout_.vector());
    while (roots_.size() < precisions) roots_.emplace_back(layout_);
    shared_ = precisions == 1;
  }

  Vector& mean(int k) { return means_[k]; }
  const Vector& mean(int k) const { return means_[k]; }
  // The lower-triangular G for which G'G is the precision.
  Matrix& root(int k) { return roots_[shared_ ? 0 : k]; }
  const Matrix& root(int k) const { return roots_[shared_ ? 0 : k]; }

  // Sets out to G (x - mean), and returns its squared length.
  double whiten(int k, const double* x, double* out) const {
    Coordinates residual;
    combine(layout_, x, -1, means_[k].data(), residual.data());
    return root(k).multiply(residual.data(), out);
  }

 private:
  Layout layout_;
  std::vector<Vector> means_;
  std::vector<Matrix> roots_;
  bool shared_ = false;
};

}  // namespace vstmix::mixture

#endif
