// The stored values of a matrix of features by items, behind one interface for the dense and the
// sparse back end. NaN marks a missing value. A Storage is immutable, so operators can share it.
#ifndef VSTMIX_MATRIX_STORAGE_H
#define VSTMIX_MATRIX_STORAGE_H

#include <memory>
#include <vector>

#include "matrix/dense.h"

namespace vstmix::matrix {

// The stored entries of one column, by increasing row. All other entries are zero.
struct Column {
  const int* rows = nullptr;  // null if every row is stored
  const double* values = nullptr;
  int count = 0;

  int get_row(int entry) const { return rows == nullptr ? entry : rows[entry]; }
  // The first entry whose row is at least `row`.
  int find_entry(int row) const {
    return rows == nullptr ? row
                           : static_cast<int>(std::lower_bound(rows, rows + count, row) - rows);
  }
};

struct Entry {
  int row = 0;
  int column = 0;
  double value = 0;
};

class Storage;
using StoragePointer = std::shared_ptr<const Storage>;

class Storage : public std::enable_shared_from_this<Storage> {
 public:
  Storage(int row_count, int column_count) : row_count_(row_count), column_count_(column_count) {}
  virtual ~Storage() = default;

  int rows() const { return row_count_; }
  int columns() const { return column_count_; }
  virtual std::size_t count_entries() const = 0;
  virtual Column get_column(int column) const = 0;

  // The products X b and X'b. The order of summation does not depend on the number of threads.
  virtual MatrixXd multiply(const MatrixXd& b, Runtime& runtime) const = 0;
  virtual MatrixXd multiply_transposed(const MatrixXd& b, Runtime& runtime) const = 0;

  // Both keep the back end. `selected` is increasing, and `entries` are sorted by column.
  StoragePointer select_rows(const std::vector<int>& selected) const {
    return static_cast<int>(selected.size()) == rows() ? shared_from_this() : copy_rows(selected);
  }
  StoragePointer replace_entries(const std::vector<Entry>& entries) const {
    return entries.empty() ? shared_from_this() : copy_with_entries(entries);
  }

  // The missing values, sorted by column, as entries with the value zero.
  std::vector<Entry> find_missing() const;

  // Calls task(first, last, chunk) on up to `max_chunks` ranges of columns, on threads. The ranges
  // depend on the matrix alone, so sums by chunk can be added in a fixed order.
  static constexpr int max_chunks = 8;
  void visit_chunks(Runtime& runtime, const std::function<void(int, int, int)>& task) const;

 private:
  virtual StoragePointer copy_rows(const std::vector<int>& selected) const = 0;
  virtual StoragePointer copy_with_entries(const std::vector<Entry>& entries) const = 0;

  int row_count_;
  int column_count_;
};

// Borrows `values`, which must outlive the result, unless the view is transposed.
StoragePointer make_dense_storage(const MatrixView& values);
StoragePointer make_dense_storage(MatrixXd values);

// Borrows the arrays of a matrix in compressed sparse column format.
StoragePointer make_sparse_storage(int row_count, int column_count, const int* column_starts,
                                   const int* rows, const double* values);

}  // namespace vstmix::matrix

#endif
