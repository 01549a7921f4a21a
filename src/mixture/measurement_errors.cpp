#include "mixture/measurement_errors.h"

#include <cmath>
#include <stdexcept>

namespace vstmix::mixture {
namespace {

double softplus(double x) { return std::max(x, 0.0) + std::log1p(std::exp(-std::abs(x))); }

double log_censoring(const ErrorTerm& term, double u) {
  return std::isinf(term.limit) ? 0 : -softplus((u - term.limit) / term.logistic_scale);
}

double log_likelihood(const ErrorTerm& term, double u) {
  return (term.weighted_mean - term.precision * u / 2) * u + log_censoring(term, u);
}

// A slice-sampling step from u, for a Gaussian times the term's bounds. Each factor is cut at a
// random height, and the new value is uniform where the slices overlap (Damien and Walker 2001).
double slice_error(Random& random, const ErrorTerm& term, double u, double mean, double precision) {
  const double radius =
      std::sqrt((u - mean) * (u - mean) - 2 * std::log(random.uniform()) / precision);
  const double low = std::max(mean - radius, -term.half_width);
  double high = std::min(mean + radius, term.half_width);
  if (!std::isinf(term.limit)) {
    const double depth = -log_censoring(term, u) - std::log(random.uniform());
    high =
        std::min(high, term.limit + term.logistic_scale * (depth + std::log(-std::expm1(-depth))));
  }
  return low + (high - low) * random.uniform();
}

}  // namespace

MeasurementErrors::MeasurementErrors(const Layout& layout, const MeasurementErrorModel& model,
                                     const Items& observed, Items& items)
    : layout_(layout),
      model_(model),
      observed_(observed),
      items_(items),
      values_(model.terms.size()),
      proposed_(model.terms.size()) {
  for (std::size_t first = 0, last = 0; first < values_.size(); first = last) {
    const int item = model.terms[first].item;
    bool unbounded = false;
    for (; last < values_.size() && model.terms[last].item == item; ++last) {
      unbounded |= std::isinf(model.terms[last].half_width);
    }
    ranges_.push_back({item, first, last});
    if (unbounded) jumping_.push_back(ranges_.back());
  }
}

void MeasurementErrors::assign(const std::vector<double>& values) {
  const auto finite = [](double value) { return std::isfinite(value); };
  if (values.size() != values_.size() || !std::all_of(values.begin(), values.end(), finite)) {
    throw std::invalid_argument("The saved measurement errors do not match the items.");
  }
  values_ = values;
  for (const Range& range : ranges_) update_position(range);
}

void MeasurementErrors::scatter(Random& random) {
  for (std::size_t t = 0; t < values_.size(); ++t) {
    const double half_width = model_.terms[t].half_width;
    if (!std::isinf(half_width)) values_[t] = half_width * (2 * random.uniform() - 1);
  }
  for (const Range& range : ranges_) update_position(range);
}

void MeasurementErrors::update_position(const Range& range) {
  Coordinates position;
  std::copy_n(observed_[range.item].position, layout_.stride(), position.begin());
  for (std::size_t t = range.first; t < range.last; ++t) {
    combine(layout_, position.data(), values_[t], direction(t), position.data());
  }
  items_.set_position(range.item, position.data());
}

void MeasurementErrors::update(Random& random, const int* labels, const Components& components) {
  Coordinates white{}, along{};
  for (const Range& range : ranges_) {
    layout_.check_interrupt();
    const Item item = items_[range.item];
    const int k = labels[range.item];
    components.whiten(k, item.position, white.data());
    for (std::size_t t = range.first; t < range.last; ++t) {
      const ErrorTerm& term = model_.terms[t];
      const double u = values_[t];
      const double length = components.root(k).multiply(direction(t), along.data());
      const double precision = item.weight * length + term.precision;
      const double weighted_mean =
          item.weight * (length * u - dot(layout_, along.data(), white.data())) +
          term.weighted_mean;
      values_[t] = slice_error(random, term, u, weighted_mean / precision, precision);
      combine(layout_, white.data(), values_[t] - u, along.data(), white.data());
    }
    update_position(range);
  }
}

void MeasurementErrors::jump(Random& random, const int* labels, const Components& components,
                             const Candidate& candidate, const Relabel& relabel) {
  for (const Range& range : jumping_) {
    const int from = labels[range.item];
    const int to = candidate(range.item);
    if (to == from || !accepts_jump(random, range, components, from, to, proposed_)) continue;
    std::copy_n(&proposed_[range.first], range.last - range.first, &values_[range.first]);
    update_position(range);
    relabel(range.item, to);
  }
}

// Distances are measured under both precisions alike.
bool MeasurementErrors::accepts_jump(Random& random, const Range& range,
                                     const Components& components, int from, int to,
                                     std::vector<double>& proposed) const {
  layout_.check_interrupt();
  const Item item = items_[range.item];
  const Matrix& old_root = components.root(from);
  const Matrix& new_root = components.root(to);
  Coordinates offset, white, old_offset, new_offset, old_along, new_along;
  for (Coordinates* padded : {&white, &old_offset, &new_offset, &old_along, &new_along}) {
    std::fill_n(padded->begin(), layout_.stride(), 0);
  }
  combine(layout_, components.mean(to).data(), -1, components.mean(from).data(), offset.data());
  old_root.multiply(offset.data(), old_offset.data());
  new_root.multiply(offset.data(), new_offset.data());

  double log_ratio = item.weight * components.whiten(from, item.position, white.data()) / 2;
  components.whiten(to, item.position, white.data());
  for (std::size_t t = range.first; t < range.last; ++t) {
    const ErrorTerm& term = model_.terms[t];
    proposed[t] = values_[t];
    if (!std::isinf(term.half_width)) continue;
    const double length = old_root.multiply(direction(t), old_along.data()) +
                          new_root.multiply(direction(t), new_along.data());
    const double shift = (dot(layout_, old_along.data(), old_offset.data()) +
                          dot(layout_, new_along.data(), new_offset.data())) /
                         (length + 2 * term.precision / item.weight);
    combine(layout_, old_offset.data(), -shift, old_along.data(), old_offset.data());
    combine(layout_, new_offset.data(), -shift, new_along.data(), new_offset.data());
    combine(layout_, white.data(), shift, new_along.data(), white.data());
    proposed[t] += shift;
    log_ratio += log_likelihood(term, proposed[t]) - log_likelihood(term, values_[t]);
  }
  log_ratio += new_root.log_diagonal() - old_root.log_diagonal() -
               item.weight * dot(layout_, white.data(), white.data()) / 2;
  return std::log(random.uniform()) < log_ratio;
}

}  // namespace vstmix::mixture
