#include "mixture/distributions.h"

#include <algorithm>
#include <array>
#include <boost/random/normal_distribution.hpp>

#include "mixture/log_product.h"

namespace vstmix::mixture {
namespace {

// Marsaglia and Tsang (2000). Boost's gamma generator takes a tangent and a logarithm each try.
double draw_gamma(Random& random, double shape) {
  if (shape < 1) {
    const double larger = draw_gamma(random, shape + 1);
    return larger * std::pow(random.uniform(), 1 / shape);
  }
  const double offset = shape - 1.0 / 3;
  const double scale = 1 / std::sqrt(9 * offset);
  while (true) {
    const double z = draw_normal(random);
    const double base = 1 + scale * z;
    if (base <= 0) continue;
    const double cube = base * base * base;
    const double u = random.uniform();
    if (u < 1 - 0.0331 * z * z * z * z ||
        std::log(u) < z * z / 2 + offset * (1 - cube + std::log(cube))) {
      return offset * cube;
    }
  }
}

double draw_chi_square_above(Random& random, double df, double lower_bound) {
  const bool in_tail = lower_bound > df + std::sqrt(2 * df);
  // In the tail, the envelope is the exponential that touches the density at the bound.
  const double power = df / 2 - 1;
  const double slope = std::max(power, 0.0) / lower_bound;
  while (true) {
    if (!in_tail) {
      const double x = draw_chi_square(random, df);
      if (x >= lower_bound) return x;
    } else {
      const double excess = -std::log(random.uniform()) / (0.5 - slope);
      if (std::log(random.uniform()) < power * std::log1p(excess / lower_bound) - slope * excess) {
        return lower_bound + excess;
      }
    }
  }
}

}  // namespace

// Stirling's series, to about 1e-13. std::lgamma writes a global sign, so threads cannot share it,
// and Boost's was slow enough to show in small fits.
double log_gamma(double x) {
  constexpr double series_start = 12;
  double product = 1;
  while (x < series_start) product *= x++;
  const double y = 1 / (x * x);
  const double series =
      (1.0 / 12 - y * (1.0 / 360 - y * (1.0 / 1260 - y * (1.0 / 1680 - y / 1188)))) / x;
  return (x - 0.5) * std::log(x) - x + log_two_pi / 2 + series -
         (product == 1 ? 0 : std::log(product));
}

double log_normalizer(const Layout& layout, double df, double log_det) {
  const int order = layout.order();
  double total = 0;
  LogProduct rises;
  // The arguments rise by halves, so Gamma(x + 1) = x Gamma(x) gives all but the first two.
  for (int parity = 0; parity < std::min(order, 2); ++parity) {
    const double min_argument = (df - order + 1 + parity) / 2;
    const int terms = (order + 1 - parity) / 2;
    total += terms * log_gamma(min_argument);
    for (int j = 1; j < terms; ++j) {
      for (int later = j; later < terms; ++later) rises.multiply(min_argument + j - 1);
    }
  }
  total += rises.log();
  return layout.blocks() * total - df / 2 * log_det;
}

double draw_normal(Random& random) { return boost::random::normal_distribution<double>()(random); }

__attribute__((flatten)) void draw_normals(Random& random, int count, double* out) {
  // A local copy lets the generator's state stay in registers.
  Random local = random;
  for (int a = 0; a < count; ++a) out[a] = boost::random::normal_distribution<double>()(local);
  random = local;
}

double draw_chi_square(Random& random, double df) { return 2 * draw_gamma(random, df / 2); }

void draw_wishart(Random& random, double df, const Matrix& u, Matrix& root, const double* floor) {
  const Layout& layout = u.layout();
  Coordinates bartlett;
  layout.check_interrupt();
  root.clear();
  for (int a = 0; a < layout.dim; ++a) {
    const int below = a - layout.first_column(a);
    const double row_df = df - layout.order() + 1 + below;
    const double unit = u.row(a)[a];
    bartlett[a] = std::sqrt(
        floor == nullptr ? draw_chi_square(random, row_df)
                         : draw_chi_square_above(random, row_df, std::pow(floor[a] / unit, 2)));
    if (layout.diagonal) {
      root.row(a)[a] = bartlett[a] * unit;
    } else {
      draw_normals(random, below, bartlett.data());
      u.add_transposed(bartlett.data(), a + 1, root.row(a));
    }
  }
}

void draw_gaussian(Random& random, Matrix& precision, const Vector& shift, Vector& out) {
  const int dim = precision.layout().dim;
  Coordinates white;
  precision.whiten();
  precision.multiply(shift.data(), white.data());
  for (int a = 0; a < dim; ++a) white[a] += draw_normal(random);
  std::fill(out.begin(), out.end(), 0);
  precision.add_transposed(white.data(), dim, out.data());
}

}  // namespace vstmix::mixture
