// The random variates and normalizing constants that the mixture needs.
#ifndef VSTMIX_MIXTURE_DISTRIBUTIONS_H
#define VSTMIX_MIXTURE_DISTRIBUTIONS_H

#include <cmath>

#include "mixture/matrix.h"
#include "support/random.h"

namespace vstmix::mixture {

inline constexpr double log_pi = 1.1447298858494002;
inline constexpr double log_two_pi = 1.8378770664093453;

double log_gamma(double x);

// The part of a Wishart normalizing constant that conjugate updates change:
// ln of the multivariate gamma function at df / 2, less df / 2 times ln det of the scale.
double log_normalizer(const Layout& layout, double df, double log_det);

double draw_normal(Random& random);
void draw_normals(Random& random, int count, double* out);
double draw_chi_square(Random& random, double df);

// Sets `root` to a lower-triangular G with G'G ~ Wishart(df, U'U), by Bartlett's decomposition.
// If `floor` is given, the draw is conditional on G's diagonal being no smaller.
void draw_wishart(Random& random, double df, const Matrix& u, Matrix& root,
                  const double* floor = nullptr);

// Draws from N(inverse(P) shift, inverse(P)). The precision P is overwritten.
void draw_gaussian(Random& random, Matrix& precision, const Vector& shift, Vector& out);

// One slice-sampling update (Neal 2003) of a positive x, on the scale of ln x.
template <class LogDensity>
double slice_positive(Random& random, double x, const LogDensity& log_density) {
  // A factor of 55 spans most of these posteriors, so the interval is never stepped out.
  constexpr double width = 4;
  // It shrinks this far only if the density is not a number.
  constexpr double min_width = 1e-12;
  const auto on_log_scale = [&](double t) { return log_density(std::exp(t)) + t; };
  const double start = std::log(x);
  const double level = on_log_scale(start) + std::log(random.uniform());
  double low = start - width * random.uniform();
  double high = low + width;
  while (high - low > min_width) {
    const double trial = low + (high - low) * random.uniform();
    if (on_log_scale(trial) >= level) return std::exp(trial);
    (trial < start ? low : high) = trial;
  }
  return x;
}

}  // namespace vstmix::mixture

#endif
