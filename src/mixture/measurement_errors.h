// Samples the measurement errors of the items; see support/error_term.h.
#ifndef VSTMIX_MIXTURE_MEASUREMENT_ERRORS_H
#define VSTMIX_MIXTURE_MEASUREMENT_ERRORS_H

#include <functional>

#include "mixture/components.h"
#include "mixture/items.h"
#include "support/error_term.h"
#include "support/random.h"

namespace vstmix::mixture {

struct MeasurementErrorModel {
  std::vector<ErrorTerm> terms;  // in order of item
  Buffer<double> directions;     // a Vector's worth each
};

class MeasurementErrors {
 public:
  // Given an item, returns a cluster to propose for it, or its current cluster for no proposal.
  using Candidate = std::function<int(int item)>;
  // Given an item and the cluster that accepts it, changes its label.
  using Relabel = std::function<void(int item, int cluster)>;

  // Moves `items` away from `observed`, as the measurement errors change from zero.
  MeasurementErrors(const Layout& layout, const MeasurementErrorModel& model, const Items& observed,
                    Items& items);

  const std::vector<double>& values() const { return values_; }
  void assign(const std::vector<double>& values);
  // Distributes the rounded values over their intervals. Left tied, they would start narrow
  // clusters.
  void scatter(Random& random);

  // Draws each measurement error given its item's cluster.
  void update(Random& random, const int* labels, const Components& components);

  // An item's sampled position suits its cluster, and would hold it there. So this move proposes
  // another cluster together with a shift of its measurement errors, by as much of the difference
  // between the two means as they can take up. The shift is the opposite on the way back. If
  // clusters are proposed in proportion to their prior probability, the acceptance ratio is then
  // that of the item's Gaussian density times the likelihood of its measurement errors.
  void jump(Random& random, const int* labels, const Components& components,
            const Candidate& candidate, const Relabel& relabel);

 private:
  // The terms of one item.
  struct Range {
    int item;
    std::size_t first;
    std::size_t last;
  };

  const double* direction(std::size_t term) const {
    return &model_.directions[model_.terms[term].direction * layout_.stride()];
  }
  void update_position(const Range& range);
  // Also writes the proposed measurement errors to the item's part of `proposed`.
  bool accepts_jump(Random& random, const Range& range, const Components& components, int from,
                    int to, std::vector<double>& proposed) const;

  Layout layout_;
  const MeasurementErrorModel& model_;
  const Items& observed_;
  Items& items_;
  std::vector<Range> ranges_;
  std::vector<Range> jumping_;  // of the items with an error that has no bounds
  std::vector<double> values_;
  std::vector<double> proposed_;
};

}  // namespace vstmix::mixture

#endif
