// The dense back end: a column-major matrix.
#include <utility>

#include "matrix/storage.h"

namespace vstmix::matrix {
namespace {

class DenseStorage : public Storage {
 public:
  explicit DenseStorage(const MatrixView& values)
      : Storage(static_cast<int>(values.rows), static_cast<int>(values.columns)), view_(values) {}
  explicit DenseStorage(MatrixXd values)
      : Storage(static_cast<int>(values.rows()), static_cast<int>(values.cols())),
        owned_(std::move(values)),
        view_(make_view(owned_)) {}

  std::size_t count_entries() const override { return view_.rows * view_.columns; }
  Column get_column(int column) const override { return {nullptr, view_.column(column), rows()}; }

  MatrixXd multiply(const MatrixXd& b, Runtime& runtime) const override {
    if (b.cols() > 1) return matrix::multiply(view_, make_view(b), runtime);
    // For a vector, packing the matrix would cost more than the arithmetic.
    MatrixXd sums = MatrixXd::Zero(rows(), max_chunks);
    visit_chunks(runtime, [&](int first, int last, int chunk) {
      for (int j = first; j < last; ++j) sums.col(chunk) += b(j, 0) * map_values().col(j);
    });
    return sums.rowwise().sum();
  }

  MatrixXd multiply_transposed(const MatrixXd& b, Runtime& runtime) const override {
    return matrix::multiply(view_.transposed(), make_view(b), runtime);
  }

 private:
  Eigen::Map<const MatrixXd> map_values() const { return {view_.data, rows(), columns()}; }

  StoragePointer copy_rows(const std::vector<int>& selected) const override {
    MatrixXd values(selected.size(), columns());
    for (int j = 0; j < columns(); ++j) {
      for (Index i = 0; i < values.rows(); ++i) values(i, j) = view_(selected[i], j);
    }
    return make_dense_storage(std::move(values));
  }

  StoragePointer copy_with_entries(const std::vector<Entry>& entries) const override {
    MatrixXd values = map_values();
    for (const Entry& entry : entries) values(entry.row, entry.column) = entry.value;
    return make_dense_storage(std::move(values));
  }

  MatrixXd owned_;
  MatrixView view_;
};

}  // namespace

StoragePointer make_dense_storage(MatrixXd values) {
  return std::make_shared<DenseStorage>(std::move(values));
}

StoragePointer make_dense_storage(const MatrixView& values) {
  if (values.row_stride == 1 && values.column_stride == values.rows) {
    return std::make_shared<DenseStorage>(values);
  }
  // A few columns at a time read whole cache lines of a transposed view.
  constexpr std::size_t group_size = 16;
  MatrixXd copy(values.rows, values.columns);
  for (std::size_t first = 0; first < values.columns; first += group_size) {
    for (std::size_t i = 0; i < values.rows; ++i) {
      for (std::size_t j = first; j < std::min(first + group_size, values.columns); ++j) {
        copy(static_cast<Index>(i), static_cast<Index>(j)) = values(i, j);
      }
    }
  }
  return make_dense_storage(std::move(copy));
}

}  // namespace vstmix::matrix
