// The density of one more item in a cluster, with the cluster's parameters integrated out.
//
// Take n items of total weight w, mean m and scatter S. The centre is (kappa lambda + w m) /
// (kappa + w), with a variance of 1 / (kappa + w) covariances. The posterior scale is
//   beta W + S + kappa w / (kappa + w) (m - lambda)(m - lambda)'.
#ifndef VSTMIX_MIXTURE_PREDICTIVE_H
#define VSTMIX_MIXTURE_PREDICTIVE_H

#include <cstdint>
#include <limits>

#include "mixture/scoring.h"

namespace vstmix::mixture {

// A cluster's mean is N(lambda, covariance / kappa). A kappa of zero makes that flat.
struct MeanPrior {
  const Vector* lambda = nullptr;
  double kappa = 0;
};

// Instead of a prior: each cluster's mean is known to be its sampled_mean.
inline constexpr MeanPrior known_means{nullptr, std::numeric_limits<double>::infinity()};

class Predictive {
 public:
  Predictive(const Layout& layout, int items);
  virtual ~Predictive() = default;

  // Derives the cluster's density from its moments.
  virtual void refresh(Cluster& cluster) = 0;
  // Adds (sign 1) or removes (sign -1) one item, moments included.
  virtual void update(Cluster& cluster, const Item& item, int sign) = 0;
  // Log of cluster size times density. An empty cluster counts as one item.
  virtual void score(const ScoreRequest& request) const = 0;

  // The precision, in units of one item, with which a cluster's mean bears on its prior mean.
  double shrunken_weight(const Cluster& cluster) const {
    return cluster.weight() / (1 + cluster.weight() / kappa_);
  }
  // Adds the scatter of a cluster's items about its prior mean, allowing for the unknown mean.
  void add_scatter(const Cluster& cluster, Matrix& total) const;

 protected:
  // Must be called whenever log_peak() changes.
  void reset_mean_prior(const MeanPrior& prior);
  void set_centre(Cluster& cluster) const;
  // Given the exponents for an item of another cluster and for one of its members.
  void set_terms(Cluster& cluster, double joining, double staying);
  // The log density at the centre, apart from the terms in variance and determinant.
  virtual double log_peak(int size) const = 0;

  Layout layout_;
  double kappa_ = 0;

 private:
  struct Cached {
    double value = 0;
    std::uint64_t version = 0;
  };
  double size_term(int size);
  const double* prior_mean(const Cluster& cluster) const {
    return (lambda_ == nullptr ? cluster.sampled_mean : *lambda_).data();
  }

  const Vector* lambda_ = nullptr;
  std::vector<Cached> size_terms_;
  std::uint64_t version_ = 0;
};

// The covariance is inverse-Wishart, jointly or coordinate by coordinate.
class StudentPredictive : public Predictive {
 public:
  StudentPredictive(const Layout& layout, int items) : Predictive(layout, items), scale_(layout) {}

  void reset(const MeanPrior& prior, double df, const Matrix& scale);
  void refresh(Cluster& cluster) override;
  void update(Cluster& cluster, const Item& item, int sign) override;
  void score(const ScoreRequest& request) const override;

 private:
  double log_peak(int size) const override;
  void set_student_terms(Cluster& cluster);

  double df_ = 0;
  Matrix scale_;
};

// The precision G'G is known, and the same in every cluster.
class GaussianPredictive : public Predictive {
 public:
  GaussianPredictive(const Layout& layout, int items) : Predictive(layout, items), root_(layout) {}

  void reset(const MeanPrior& prior, const Matrix& root);
  void refresh(Cluster& cluster) override;
  void update(Cluster& cluster, const Item& item, int sign) override;
  void score(const ScoreRequest& request) const override { score_shared(root_, request); }

 private:
  double log_peak(int /*size*/) const override { return log_peak_; }

  Matrix root_;
  double log_peak_ = 0;
};

}  // namespace vstmix::mixture

#endif
