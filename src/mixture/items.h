// The points to cluster, held by item for updates and by block for scoring.
#ifndef VSTMIX_MIXTURE_ITEMS_H
#define VSTMIX_MIXTURE_ITEMS_H

#include <algorithm>

#include "mixture/matrix.h"
#include "support/matrix_view.h"

namespace vstmix::mixture {

// Items scored at once: one lane each.
inline constexpr int block_size = 16;

// In its cluster, an item is N(mean, covariance / weight).
struct Item {
  const double* position = nullptr;
  double weight = 1;
};

struct Block {
  const double* positions = nullptr;  // the first coordinates, then the second, ...
  const float* variances = nullptr;   // one over each weight
};

// Room for full blocks of items.
class Blocks {
 public:
  Blocks(int dim, std::size_t padded_count)
      : dim_(dim), positions_(padded_count * dim), variances_(padded_count, 1) {}

  // `first` is a multiple of block_size.
  Block at(int first) const { return {&positions_[first * dim_], &variances_[first]}; }

  void set_position(int i, const double* position) {
    double* lane = &positions_[(i - i % block_size) * dim_ + i % block_size];
    for (std::size_t a = 0; a < dim_; ++a) lane[a * block_size] = position[a];
  }
  void set_weight(int i, double weight) { variances_[i] = static_cast<float>(1 / weight); }

 private:
  std::size_t dim_;
  Buffer<double> positions_;
  Buffer<float> variances_;
};

class Items {
 public:
  // Each item is a row of `points`. Every weight starts at one.
  Items(const Layout& layout, const MatrixView& points)
      : count_(static_cast<int>(points.rows)),
        stride_(layout.stride()),
        rows_(stride_ * count_),
        weights_(count_, 1),
        blocks_(layout.dim, padded_count()) {
    for (int i = 0; i < count_; ++i) {
      double* row = &rows_[i * stride_];
      for (int a = 0; a < layout.dim; ++a) row[a] = points(i, a);
      blocks_.set_position(i, row);
    }
  }

  int count() const { return count_; }
  std::size_t padded_count() const {
    return (static_cast<std::size_t>(count_) + block_size - 1) / block_size * block_size;
  }
  Item operator[](int i) const { return {&rows_[i * stride_], weights_[i]}; }
  Block block(int first) const { return blocks_.at(first); }

  // `position` is a Vector's worth of numbers.
  void set_position(int i, const double* position) {
    std::copy_n(position, stride_, &rows_[i * stride_]);
    blocks_.set_position(i, position);
  }
  void set_weight(int i, double weight) {
    weights_[i] = weight;
    blocks_.set_weight(i, weight);
  }

 private:
  int count_;
  std::size_t stride_;
  Buffer<double> rows_;
  std::vector<double> weights_;
  Blocks blocks_;
};

}  // namespace vstmix::mixture

#endif
