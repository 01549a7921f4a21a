#include "mixture/view.h"

#include <numeric>
#include <set>
#include <unordered_map>
#include <utility>

namespace vstmix::mixture {

NewItems View::select_items(const std::vector<int>& chosen) const {
  const std::size_t stride = layout.stride();
  MeasurementErrorModel selected;
  std::unordered_map<int, int> new_directions;
  const std::vector<ErrorTerm>& terms = measurement_errors.terms;
  auto term = terms.begin();
  for (std::size_t k = 0; k < chosen.size() && term != terms.end(); ++k) {
    term = std::partition_point(term, terms.end(),
                                [&](const ErrorTerm& other) { return other.item < chosen[k]; });
    for (; term != terms.end() && term->item == chosen[k]; ++term) {
      const auto [entry, is_new] =
          new_directions.try_emplace(term->direction, static_cast<int>(new_directions.size()));
      if (is_new) {
        const double* direction = &measurement_errors.directions[term->direction * stride];
        selected.directions.insert(selected.directions.end(), direction, direction + stride);
      }
      selected.terms.push_back(*term);
      selected.terms.back().item = static_cast<int>(k);
      selected.terms.back().direction = entry->second;
    }
  }
  return {Items(layout, points, chosen), std::move(selected)};
}

Problem View::make_problem(const std::vector<int>& chosen) const {
  NewItems selected = select_items(chosen);
  return {layout, model, std::move(selected.items), std::move(selected.measurement_errors),
          prior,  moves};
}

View make_view(const Problem& problem) {
  const Layout& layout = problem.layout;
  const MatrixView points{problem.items[0].position,
                          static_cast<std::size_t>(problem.items.count()),
                          static_cast<std::size_t>(layout.dim), layout.stride(), 1};
  return {layout, problem.model, points, problem.measurement_errors, problem.prior, problem.moves};
}

// Floyd's algorithm, whose time does not grow with `count`.
std::vector<int> draw_subsample(int count, int size, Random& random) {
  if (size >= count) {
    std::vector<int> all(count);
    std::iota(all.begin(), all.end(), 0);
    return all;
  }
  std::set<int> chosen;
  for (int last = count - size; last < count; ++last) {
    if (!chosen.insert(random.below(last + 1)).second) chosen.insert(last);
  }
  return {chosen.begin(), chosen.end()};
}

}  // namespace vstmix::mixture
