#include "vst/model.h"

#include <stdexcept>
#include <utility>

namespace vstmix::vst {

Spline::Spline(std::vector<double> knots, std::vector<double> slopes)
    : knots_(std::move(knots)),
      slopes_(std::move(slopes)),
      values_(knots_),
      bends_(knots_.size()),
      inverse_rises_(knots_.size()) {
  if (knots_.size() != slopes_.size()) throw std::invalid_argument("Each knot needs one slope.");
  for (std::size_t k = knots_.size(); k-- > 1;) {
    const double width = knots_[k] - knots_[k - 1];
    const double rise = width * (slopes_[k] + slopes_[k - 1]) / 2;
    values_[k - 1] = values_[k] - rise;
    bends_[k] = (slopes_[k] - slopes_[k - 1]) / (2 * width);
    inverse_rises_[k] = 1 / rise;
  }
}

bool any_bound(const std::vector<Bounds>& samples) {
  return std::any_of(samples.begin(), samples.end(),
                     [](const Bounds& bound) { return bound.any(); });
}

void check_row_strata(const std::vector<int>& strata, int rows, int count) {
  const auto known = [&](int stratum) { return stratum >= 0 && stratum < count; };
  if (count < 1 || !std::all_of(strata.begin(), strata.end(), known) ||
      (!strata.empty() && static_cast<int>(strata.size()) != rows)) {
    throw std::invalid_argument("The transform does not match the rows of the data.");
  }
}

double Model::stabilize(double u) const {
  return std::visit([&](auto function) { return function.stabilize(Single(u))[0]; }, family);
}

double Model::restore(double y) const {
  return std::visit([&](auto function) { return function.restore(Single(y))[0]; }, family);
}

double Model::level(std::size_t stratum) const {
  return std::visit([&](auto function) { return function.level(strata[stratum].curve); }, family);
}

bool Model::has_offsets() const {
  return std::visit([](auto function) { return decltype(function)::has_offsets; }, family);
}

bool Model::discrete() const {
  return std::visit([](auto function) { return decltype(function)::discrete; }, family);
}

bool Model::censored() const {
  const auto bounded = [](const Stratum& stratum) { return any_bound(stratum.bounds); };
  return std::any_of(strata.begin(), strata.end(), bounded);
}

void Model::check_matrix(const Measurements& x, const std::vector<int>& row_strata) const {
  check_row_strata(row_strata, x.rows, static_cast<int>(strata.size()));
  const auto fits = [&](const Stratum& stratum) {
    return static_cast<int>(stratum.samples.size()) == x.columns;
  };
  if (!std::all_of(strata.begin(), strata.end(), fits) ||
      (x.starts != nullptr && (!discrete() || censored()))) {
    throw std::invalid_argument("The transform does not match the columns of the data.");
  }
}

Model Model::rescaled(double factor) const {
  Model model = *this;
  for (Stratum& stratum : model.strata) {
    stratum.curve = {stratum.curve.mu * factor, stratum.curve.c * factor};
    for (Affine& sample : stratum.samples) sample.offset *= factor;
    for (Bounds& bound : stratum.bounds) bound = {bound.floor * factor, bound.ceiling * factor};
  }
  std::vector<double> knots = spline.knots();
  for (double& knot : knots) knot += model.level(0) - level(0);
  model.spline = Spline(std::move(knots), spline.slopes());
  return model;
}

}  // namespace vstmix::vst
