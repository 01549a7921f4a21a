// A matrix of features by items that is never materialized:
//
//   A = X diag(scale) - profiles * coefficients
//
// X is a Storage. The low-rank term holds the centre, the items' means and the batch effects, so a
// sparse X stays sparse under all of them. Only the reading functions accept missing values.
#ifndef VSTMIX_MATRIX_LINEAR_OPERATOR_H
#define VSTMIX_MATRIX_LINEAR_OPERATOR_H

#include "matrix/storage.h"

namespace vstmix::matrix {

struct Range {
  int first = 0;
  int count = 0;
};

struct SquareSums {
  VectorXd by_row;     // weighted
  VectorXd by_column;  // unweighted, and zero for a column of weight zero
};

// The degrees of freedom that estimated corrections have used, beyond the mean of all items.
struct Constraints {
  int items = 0;     // in each row
  int features = 0;  // in each column
};

class LinearOperator {
 public:
  explicit LinearOperator(StoragePointer storage);

  int rows() const { return storage_->rows(); }
  int columns() const { return storage_->columns(); }
  const Storage& storage() const { return *storage_; }

  // Subtracts profiles.col(levels[j]) from column j.
  void subtract_by_level(const MatrixXd& profiles, const std::vector<int>& levels);
  // Subtracts profile * coefficients'.
  void subtract_outer(const VectorXd& profile, const VectorXd& coefficients);
  void subtract_profile(const VectorXd& profile) {
    subtract_outer(profile, VectorXd::Ones(columns()));
  }
  void scale_columns(const VectorXd& scale);
  // Sets these entries of A, which are sorted by column and have a scale other than zero.
  void assign_entries(std::vector<Entry> entries);

  MatrixXd multiply(const MatrixXd& b, Runtime& runtime) const;
  MatrixXd multiply_transposed(const MatrixXd& b, Runtime& runtime) const;
  SquareSums sum_squares(const VectorXd& column_weights, Runtime& runtime) const;

  MatrixXd read_block(Range row_range, Range column_range) const;
  VectorXd read_column(int column) const { return read_block({0, rows()}, {column, 1}); }

  Constraints constraints;

 private:
  // Column j of the coefficients has one entry for each term: weights[j], in the row of the profile
  // first_profile + levels[j]. Without levels, that is always first_profile.
  struct Term {
    Index first_profile = 0;
    std::vector<int> levels;
    VectorXd weights;

    Index get_profile(int column) const {
      return first_profile + (levels.empty() ? 0 : levels[column]);
    }
  };

  void add_term(const MatrixXd& profiles, std::vector<int> levels, const VectorXd& weights);
  double evaluate_terms(int row, int column) const;
  // Writes the low-rank term at the stored entries of a column.
  void evaluate_terms(const Column& stored, int column, double* out) const;

  StoragePointer storage_;
  VectorXd scale_;
  MatrixXd profiles_;
  std::vector<Term> terms_;
};

}  // namespace vstmix::matrix

#endif
