// What the rest of a profile says of its missing values.
//
// Under probabilistic PCA (Tipping and Bishop 1999) a profile is center + A'z + noise, where z is
// standard Gaussian. Its observed values give z a Gaussian posterior. Where there is dropout, each
// missing value multiplies that by its probability of being missing, and Laplace's approximation is
// taken.
#ifndef VSTMIX_PREPROCESS_IMPUTATION_H
#define VSTMIX_PREPROCESS_IMPUTATION_H

#include "preprocess/dropout.h"

namespace vstmix::preprocess {

struct ImputationModel {
  VectorXd center;    // the mean of each feature
  MatrixXd loadings;  // A, whose rows are orthogonal
  double noise = 0;   // the variance of each value about center + A'z
  Dropout dropout;
};

// Alternates between principal components and the missing values of `x`.
ImputationModel fit_imputation(const matrix::LinearOperator& x, Runtime& runtime);

// The posterior of one profile's missing values.
class MissingPosterior {
 public:
  // `signal` holds the squared length of each row of the loadings.
  MissingPosterior(const VectorXd& profile, const ImputationModel& model, const VectorXd& signal);

  const std::vector<int>& features() const { return features_; }
  const VectorXd& mean() const { return mean_; }
  // The covariance of axes * profile.
  MatrixXd compute_covariance(const MatrixXd& axes) const;

 private:
  MatrixXd gather_columns(const MatrixXd& x) const;
  void apply_censoring(const VectorXd& center, const VectorXd& shift);

  const ImputationModel& model_;
  std::vector<int> features_;
  MatrixXd loadings_;
  MatrixXd precision_;  // of z
  VectorXd mean_;
  VectorXd variance_fractions_;  // that censoring leaves of each missing value's
};

// Calls use(item, first_entry, posterior) on threads, for each item that has entries in `missing`.
void visit_incomplete_items(
    const matrix::LinearOperator& x, const std::vector<matrix::Entry>& missing,
    const ImputationModel& model, Runtime& runtime,
    const std::function<void(int, std::size_t, const MissingPosterior&)>& use);

// The missing entries of `x`, each with its posterior mean.
std::vector<matrix::Entry> impute_values(const matrix::LinearOperator& x,
                                         const ImputationModel& model, Runtime& runtime);

}  // namespace vstmix::preprocess

#endif
