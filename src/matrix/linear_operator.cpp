#include "matrix/linear_operator.h"

#include <utility>

namespace vstmix::matrix {

LinearOperator::LinearOperator(StoragePointer storage)
    : storage_(std::move(storage)), scale_(VectorXd::Ones(columns())), profiles_(rows(), 0) {}

void LinearOperator::add_term(const MatrixXd& profiles, std::vector<int> levels,
                              const VectorXd& weights) {
  terms_.push_back({profiles_.cols(), std::move(levels), weights});
  profiles_.conservativeResize(Eigen::NoChange, profiles_.cols() + profiles.cols());
  profiles_.rightCols(profiles.cols()) = profiles;
}

void LinearOperator::subtract_by_level(const MatrixXd& profiles, const std::vector<int>& levels) {
  add_term(profiles, levels, VectorXd::Ones(columns()));
}

void LinearOperator::subtract_outer(const VectorXd& profile, const VectorXd& coefficients) {
  add_term(profile, {}, coefficients);
}

void LinearOperator::scale_columns(const VectorXd& scale) {
  scale_.array() *= scale.array();
  for (Term& term : terms_) term.weights.array() *= scale.array();
}

void LinearOperator::assign_entries(std::vector<Entry> entries) {
  for (Entry& entry : entries) {
    entry.value = (entry.value + evaluate_terms(entry.row, entry.column)) / scale_[entry.column];
  }
  storage_ = storage_->replace_entries(entries);
}

double LinearOperator::evaluate_terms(int row, int column) const {
  double total = 0;
  for (const Term& term : terms_) {
    total += term.weights[column] * profiles_(row, term.get_profile(column));
  }
  return total;
}

void LinearOperator::evaluate_terms(const Column& stored, int column, double* out) const {
  auto totals = VectorXd::Map(out, stored.count);
  totals.setZero();
  for (const Term& term : terms_) {
    const auto profile = profiles_.col(term.get_profile(column));
    const double weight = term.weights[column];
    if (stored.count == rows()) {
      totals += weight * profile;
    } else {
      for (int e = 0; e < stored.count; ++e) out[e] += weight * profile[stored.rows[e]];
    }
  }
}

MatrixXd LinearOperator::multiply(const MatrixXd& b, Runtime& runtime) const {
  MatrixXd combined = MatrixXd::Zero(profiles_.cols(), b.cols());
  for (const Term& term : terms_) {
    for (Index k = 0; k < b.cols(); ++k) {
      if (term.levels.empty()) {
        combined(term.first_profile, k) = term.weights.dot(b.col(k));
        continue;
      }
      for (int j = 0; j < columns(); ++j) {
        combined(term.get_profile(j), k) += term.weights[j] * b(j, k);
      }
    }
  }
  return storage_->multiply(scale_.asDiagonal() * b, runtime) -
         matrix::multiply(profiles_, combined, runtime);
}

MatrixXd LinearOperator::multiply_transposed(const MatrixXd& b, Runtime& runtime) const {
  MatrixXd result = storage_->multiply_transposed(b, runtime);
  const MatrixXd projected = matrix::multiply_transposed(profiles_, b, runtime);
  for (Index k = 0; k < b.cols(); ++k) {
    result.col(k).array() *= scale_.array();
    for (const Term& term : terms_) {
      for (int j = 0; j < columns(); ++j) {
        result(j, k) -= term.weights[j] * projected(term.get_profile(j), k);
      }
    }
  }
  return result;
}

// Stored entries are squared one by one, so a large offset cancels no digits. Elsewhere an entry is
// the low-rank term alone, whose squares follow from cross-products less the stored positions.
SquareSums LinearOperator::sum_squares(const VectorXd& column_weights, Runtime& runtime) const {
  const MatrixXd profile_products = matrix::multiply_transposed(profiles_, profiles_, runtime);
  MatrixXd row_sums = MatrixXd::Zero(rows(), Storage::max_chunks);
  std::vector<MatrixXd> coefficient_products(Storage::max_chunks, 0 * profile_products);
  VectorXd column_sums = VectorXd::Zero(columns());
  storage_->visit_chunks(runtime, [&](int first, int last, int chunk) {
    Eigen::ArrayXd buffer(rows());
    for (int j = first; j < last; ++j) {
      const double weight = column_weights[j];
      if (weight == 0) continue;
      const Column stored = storage_->get_column(j);
      evaluate_terms(stored, j, buffer.data());
      auto low_rank = buffer.head(stored.count);
      const auto squares =
          (scale_[j] * Eigen::ArrayXd::Map(stored.values, stored.count) - low_rank).square();
      column_sums[j] = squares.sum();
      if (stored.count == rows()) {
        row_sums.col(chunk).array() += weight * squares;
        continue;
      }
      double unstored = -low_rank.square().sum();
      low_rank = weight * (squares - low_rank.square());
      for (int e = 0; e < stored.count; ++e) row_sums(stored.rows[e], chunk) += buffer[e];
      for (const Term& a : terms_) {
        for (const Term& b : terms_) {
          const double product = a.weights[j] * b.weights[j];
          unstored += product * profile_products(a.get_profile(j), b.get_profile(j));
          coefficient_products[chunk](a.get_profile(j), b.get_profile(j)) += weight * product;
        }
      }
      column_sums[j] += std::max(unstored, 0.0);
    }
  });
  for (int chunk = 1; chunk < Storage::max_chunks; ++chunk) {
    coefficient_products[0] += coefficient_products[chunk];
  }
  const MatrixXd weighted = matrix::multiply(profiles_, coefficient_products[0], runtime);
  row_sums.col(0) += weighted.cwiseProduct(profiles_).rowwise().sum();
  return {row_sums.rowwise().sum().cwiseMax(0), std::move(column_sums)};
}

MatrixXd LinearOperator::read_block(Range row_range, Range column_range) const {
  MatrixXd block(row_range.count, column_range.count);
  for (int k = 0; k < column_range.count; ++k) {
    const int j = column_range.first + k;
    const Column stored = storage_->get_column(j);
    if (stored.count == rows()) {
      block.col(k) = scale_[j] * VectorXd::Map(stored.values + row_range.first, row_range.count);
    } else {
      block.col(k).setZero();
      const int last = stored.find_entry(row_range.first + row_range.count);
      for (int e = stored.find_entry(row_range.first); e < last; ++e) {
        block(stored.rows[e] - row_range.first, k) = scale_[j] * stored.values[e];
      }
    }
    for (const Term& term : terms_) {
      block.col(k) -= term.weights[j] *
                      profiles_.col(term.get_profile(j)).segment(row_range.first, row_range.count);
    }
  }
  return block;
}

}  // namespace vstmix::matrix
