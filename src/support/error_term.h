// Items whose position is uncertain, because values are missing, censored or rounded.
//
// An item's true position is the observed one plus the sum of u * direction over its terms. What
// was observed gives each measurement error u the likelihood
//   exp(weighted_mean * u - precision * u^2 / 2) * [|u| < half_width]
//     / (1 + exp((u - limit) / logistic_scale)).
// A rounded value has a half width, a censored one a limit, and a missing one neither. Where many
// features are reduced to few components, the rest of the profile gives a precision and a
// precision-weighted mean.
#ifndef VSTMIX_SUPPORT_ERROR_TERM_H
#define VSTMIX_SUPPORT_ERROR_TERM_H

#include <limits>

namespace vstmix {

struct ErrorTerm {
  int item = 0;
  int direction = 0;
  double precision = 0;
  double weighted_mean = 0;  // precision times mean
  double half_width = std::numeric_limits<double>::infinity();
  double limit = std::numeric_limits<double>::infinity();
  double logistic_scale = 1;
};

}  // namespace vstmix

#endif
