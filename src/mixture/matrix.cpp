#include "mixture/matrix.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <stdexcept>

#include "mixture/log_product.h"

namespace vstmix::mixture {
namespace {

using simd::dispatch;
template <int Bytes>
using Doubles = simd::Pack<double, Bytes>;

// A downdate that shrinks the determinant further than this has lost half its digits.
constexpr double min_ratio = 1e-8;
constexpr std::array<double, 8> lane_numbers{0, 1, 2, 3, 4, 5, 6, 7};

template <class P>
VSTMIX_KERNEL inline void add_scaled(const double* x, double weight, const double* y, double* out,
                                     int count) {
  for (int b = 0; b < count; b += P::lanes) {
    (P::load(x + b) + P::load(y + b) * weight).store(out + b);
  }
}

template <class P>
VSTMIX_KERNEL inline double dot(const double* x, const double* y, int count) {
  P total(0.0);
  for (int b = 0; b < count; b += P::lanes) total += P::load(x + b) * P::load(y + b);
  return simd::sum(total);
}

// Gaussian elimination in place: columns up to the pivot collect the inverse of the unit
// triangular factor, while the later ones still hold the Schur complement.
template <class P>
VSTMIX_KERNEL inline void eliminate(double* source, std::size_t step, int dim, double* pivots) {
  const P lanes = P::load(lane_numbers.data());
  for (int j = 0; j < dim; ++j, source += step) {
    pivots[j] = source[j];
    const P inverse(1 / source[j]);
    for (int b = 0; b < dim; b += P::lanes) {
      const P kept = if_equal(lanes + P(b), P(j), P(0.0), P(1.0));
      const P scaled = if_equal(lanes + P(b), P(j), P(1.0), P::load(source + b)) * inverse;
      double* target = source + b;
      for (int a = j + 1; a < dim; ++a) {
        target += step;
        (P::load(target) * kept - scaled * source[a]).store(target);
      }
    }
    const P root = simd::sqrt(inverse);
    for (int b = 0; b < dim; b += P::lanes) {
      const P rest = if_equal(lanes + P(b), P(j), root, P(0.0));
      if_less(lanes + P(b), P(j), P::load(source + b) * root, rest).store(source + b);
    }
  }
}

// With w = Ux and t[a] = 1 + weight * (w[0]^2 + ... + w[a - 1]^2), row a of the new whitener is
// sqrt(t[a] / t[a + 1]) * (U[a] - weight * w[a] / t[a] * sum of w[b] U[b] over b < a).
// Gill, Golub, Murray and Saunders (1974) give the factor that this inverts.
template <class P>
VSTMIX_KERNEL inline double update_triangle(Matrix& u, int dim, double weight, const double* x) {
  Coordinates w, before, shrink, coefficients;
  for (int b = 0; b < dim; b += P::lanes) {
    P(0.0).store(&w[b]);
    P(1.0).store(&before[b]);
  }
  double ratio = 1;
  for (int a = 0; a < dim; ++a) {
    w[a] = dot<P>(u.row(a), x, a + 1);
    before[a] = ratio;
    ratio += weight * w[a] * w[a];
  }
  for (int b = 0; b < dim; b += P::lanes) {
    const P step = P::load(&w[b]) * weight / P::load(&before[b]);
    step.store(&coefficients[b]);
    (P(1.0) / simd::sqrt(step * P::load(&w[b]) + 1.0)).store(&shrink[b]);
  }
  for (int b = 0; b < dim; b += P::lanes) {
    P running(0.0);
    for (int a = b; a < dim; ++a) {
      const P old = P::load(u.row(a) + b);
      ((old - running * coefficients[a]) * shrink[a]).store(u.row(a) + b);
      running += old * w[a];
    }
  }
  return ratio;
}

}  // namespace

void combine(const Layout& layout, const double* x, double weight, const double* y, double* out) {
  dispatch(layout.instruction_set, [=, dim = layout.dim](auto width) VSTMIX_KERNEL {
    add_scaled<Doubles<width.bytes>>(x, weight, y, out, dim);
  });
}

double dot(const Layout& layout, const double* x, const double* y) {
  return dispatch(layout.instruction_set, [=, dim = layout.dim](auto width) VSTMIX_KERNEL {
    return dot<Doubles<width.bytes>>(x, y, dim);
  });
}

// An odd dimension gets a row of zeros, so that kernels can take rows in pairs.
Matrix::Matrix(const Layout& layout)
    : layout_(layout),
      row_step_(layout.diagonal ? 0 : layout.stride()),
      values_(layout.stride() * (layout.diagonal ? 1 : layout.dim + layout.dim % 2)) {}

void Matrix::clear() { std::fill(values_.begin(), values_.end(), 0); }

void Matrix::mirror() {
  for (int a = 0; a < layout_.dim; ++a) {
    for (int b = layout_.first_column(a); b < a; ++b) row(b)[a] = row(a)[b];
  }
}

void Matrix::scale(double factor) {
  for (double& value : values_) value *= factor;
}

void Matrix::add(double weight, const Matrix& other) {
  dispatch(layout_.instruction_set, [&](auto width) VSTMIX_KERNEL {
    add_scaled<Doubles<width.bytes>>(row(0), weight, other.row(0), row(0),
                                     static_cast<int>(values_.size()));
  });
}

void Matrix::add_outer(double weight, const double* x) {
  dispatch(layout_.instruction_set,
           [=, dim = layout_.dim, step = row_step_, to = row(0)](auto width) VSTMIX_KERNEL {
             using P = Doubles<width.bytes>;
             for (int b = 0; b < dim; b += P::lanes) {
               const P scaled = P::load(x + b) * weight;
               if (step == 0) {
                 (P::load(to + b) + scaled * P::load(x + b)).store(to + b);
                 continue;
               }
               double* entry = to + b;
               for (int a = 0; a < dim; ++a, entry += step)
                 (P::load(entry) + scaled * x[a]).store(entry);
             }
           });
}

void Matrix::add_gram(double weight, const Matrix& g) {
  layout_.check_interrupt();
  for (int a = 0; a < layout_.order(); ++a) add_outer(weight, g.row(a));
}

double Matrix::trace_with(const Matrix& other) const {
  return dispatch(layout_.instruction_set, [&](auto width) VSTMIX_KERNEL {
    return dot<Doubles<width.bytes>>(row(0), other.row(0), static_cast<int>(values_.size()));
  });
}

double Matrix::log_diagonal() const {
  LogProduct product;
  for (int a = 0; a < layout_.dim; ++a) product.multiply(row(a)[a]);
  return product.log();
}

double Matrix::multiply(const double* x, double* out) const {
  return dispatch(layout_.instruction_set, [&](auto width) VSTMIX_KERNEL {
    double length = 0;
    for (int a = 0; a < layout_.dim; ++a) {
      out[a] =
          layout_.diagonal ? row(a)[a] * x[a] : dot<Doubles<width.bytes>>(row(a), x, layout_.dim);
      length += out[a] * out[a];
    }
    return length;
  });
}

void Matrix::solve(double* x) const {
  for (int a = 0; a < layout_.dim; ++a) {
    for (int b = layout_.first_column(a); b < a; ++b) x[a] -= row(a)[b] * x[b];
    x[a] /= row(a)[a];
  }
}

void Matrix::add_transposed(const double* x, int rows, double* out) const {
  if (layout_.diagonal) {
    for (int a = 0; a < rows; ++a) out[a] += row(a)[a] * x[a];
    return;
  }
  dispatch(layout_.instruction_set, [&](auto width) VSTMIX_KERNEL {
    using P = Doubles<width.bytes>;
    for (int b = 0; b < layout_.dim; b += P::lanes) {
      P total = P::load(out + b);
      for (int a = 0; a < rows; ++a) total += P::load(row(a) + b) * x[a];
      total.store(out + b);
    }
  });
}

double Matrix::whiten() {
  layout_.check_interrupt();
  const int dim = layout_.dim;
  Coordinates pivots;
  if (layout_.diagonal) {
    std::copy_n(row(0), dim, pivots.begin());
    for (int a = 0; a < dim; ++a) row(a)[a] = 1 / std::sqrt(pivots[a]);
  } else {
    dispatch(layout_.instruction_set, [&](auto width) VSTMIX_KERNEL {
      eliminate<Doubles<width.bytes>>(row(0), row_step_, dim, pivots.data());
    });
  }
  LogProduct determinant;
  for (int a = 0; a < dim; ++a) {
    if (!(pivots[a] > 0 && std::isfinite(pivots[a]))) {
      throw std::domain_error("A covariance matrix of the mixture is not positive definite.");
    }
    determinant.multiply(pivots[a]);
  }
  return determinant.log();
}

void Matrix::assign_root(const Matrix& whitener) {
  clear();
  add_gram(1, whitener);
  whiten();
}

double Matrix::update_whitener(double weight, const double* x) {
  constexpr double cancelled = std::numeric_limits<double>::quiet_NaN();
  if (!layout_.diagonal) {
    const double ratio = dispatch(layout_.instruction_set, [&](auto width) VSTMIX_KERNEL {
      return update_triangle<Doubles<width.bytes>>(*this, layout_.dim, weight, x);
    });
    return ratio > min_ratio ? std::log(ratio) : cancelled;
  }
  Coordinates ratios;
  dispatch(layout_.instruction_set, [&](auto width) VSTMIX_KERNEL {
    using P = Doubles<width.bytes>;
    for (int b = 0; b < layout_.dim; b += P::lanes) {
      const P w = P::load(row(0) + b) * P::load(x + b);
      const P ratio = w * w * weight + 1.0;
      ratio.store(&ratios[b]);
      (P::load(row(0) + b) / simd::sqrt(ratio)).store(row(0) + b);
    }
  });
  LogProduct determinant;
  for (int a = 0; a < layout_.dim; ++a) {
    if (!(ratios[a] > min_ratio)) return cancelled;
    determinant.multiply(ratios[a]);
  }
  return determinant.log();
}

}  // namespace vstmix::mixture
