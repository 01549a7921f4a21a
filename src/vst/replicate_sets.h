// The pass over the data that every estimator shares. It transforms each value, takes the moments
// of each replicate set (one row in one group), and gathers what the next calibration step needs.
#ifndef VSTMIX_VST_REPLICATE_SETS_H
#define VSTMIX_VST_REPLICATE_SETS_H

#include <vector>

#include "vst/calibration.h"
#include "vst/censoring.h"
#include "vst/model.h"
#include "vst/panel.h"

namespace vstmix::vst {

class ReplicateSets {
 public:
  // Replicate sets of fewer than `min_size` values are not usable.
  ReplicateSets(const Panel& panel, const Censoring& censoring, int min_size);

  // With a calibration, also gives it the residuals of every tile. The model then has no spline.
  void measure(const Model& model, Calibration* calibration = nullptr);

  const Panel& panel() const { return *panel_; }
  std::size_t size() const { return panel_->rows() * panel_->groups(); }
  // A tile's replicate sets are consecutive: all its rows for one group, then for the next.
  std::size_t begin(const Tile& tile) const { return tile.first * panel_->groups(); }
  std::size_t end(const Tile& tile) const { return (tile.first + tile.rows) * panel_->groups(); }

  // Of z. Both are NaN for replicate sets that are not usable.
  const float* means() const { return means_.get(); }
  const float* variances() const { return variances_.get(); }
  // The number of values, or 0 for replicate sets that are not usable.
  const float* sizes() const { return sizes_.get(); }
  int largest_size() const { return largest_size_; }

 private:
  template <class Family, class P>
  VSTMIX_KERNEL inline void measure_group(const Tile& tile, int group, const Model& model,
                                          TransformedTile& out);
  void allow_for_censoring(const Tile& tile, const Model& model);

  const Panel* panel_;
  const Censoring* censoring_;
  int min_size_;
  int largest_size_ = 0;
  Floats means_, variances_, sizes_;
  std::vector<TransformedTile> scratch_;  // By worker.
};

}  // namespace vstmix::vst

#endif
