// Gains and offsets that bring the samples to a common scale.
//
// They stay outside the estimators' objectives, where they would degenerate. The fit alternates
// its own steps with these, which regress the residuals of the rows that differ least. For each
// sample, Newton's method solves
//
//   sum over rows of w r t = 0        sum over rows of w r s = 0
//
// where r is its residual, t and s are the effects of log gain and offset, and w is a robust weight
// (residuals.h). The bandwidth of those weights is adjusted until the mean weight is on target.
#ifndef VSTMIX_VST_CALIBRATION_H
#define VSTMIX_VST_CALIBRATION_H

#include <vector>

#include "vst/model.h"
#include "vst/panel.h"
#include "vst/residuals.h"
#include "vst/screening.h"
#include "vst/step_size.h"

namespace vstmix::vst {

// Iterations only approach an offset of zero. This takes what they leave, below a fraction of
// sigma.
void clear_small_offsets(Model& model, const Screening& screening, double fraction);

class Calibration {
 public:
  // With a target, the samples move to it, and the model's curves stay.
  Calibration(const Panel& panel, const Screening& screening, const Target* target = nullptr);

  // Records a tile's sums for the next update(). Different tiles may be observed at once.
  void observe(const Tile& tile, const Model& model, TransformedTile& data);

  // Takes one step from what was observed. Returns the largest root mean square change of y in any
  // sample, as a fraction of the model's sigma.
  double update(Model& model);

 private:
  double update_stratum(int index, const std::vector<ResidualSums>& sums, Model& model);
  double update_bandwidths(int stratum, const std::vector<BandwidthSums>& sums, const Model& model);
  double narrowest_bandwidth(int stratum, std::size_t comparison, const Model& model) const;

  const Panel* panel_;
  const Screening* screening_;
  const Target* target_;
  std::size_t units_;                           // Samples, then groups.
  std::size_t comparisons_;                     // As residuals.h orders them.
  std::vector<ResidualSums> sums_;              // By tile and unit.
  std::vector<BandwidthSums> coverage_;         // By tile and comparison.
  std::vector<double> bandwidths_;              // By stratum and comparison.
  std::vector<StepSize> bandwidth_step_sizes_;  // By stratum and comparison.
  std::vector<StepSize> step_sizes_;            // By stratum.
};

}  // namespace vstmix::vst

#endif
