// Robust regression sums of a tile's residuals, from which samples are calibrated.
//
// The regressors are the effects of log gain and offset on y. They are taken at the row's mean, so
// that they do not depend on the noise. A row whose residuals have the mean square Q has the weight
// (1 - (Q / bandwidth)^2)^2, or none beyond the bandwidth. As the bandwidth narrows, the regression
// seeks the mode of the rows, where the unchanged ones are.
#ifndef VSTMIX_VST_RESIDUALS_H
#define VSTMIX_VST_RESIDUALS_H

#include <cstddef>
#include <memory>
#include <vector>

#include "vst/model.h"
#include "vst/panel.h"

namespace vstmix::vst {

// Columns of doubles, one tile long and aligned for the widest pack.
class Columns {
 public:
  void resize(int rows, int columns);
  double* column(int index) { return first_ + index * stride_; }

 private:
  std::vector<double> storage_;
  double* first_ = nullptr;
  std::ptrdiff_t stride_ = 0;
};

// One tile after the transform. Each worker has its own.
struct TransformedTile {
  Columns values;     // z, by sample.
  Columns set_means;  // Of z, by group.
  Columns set_sizes;
  // Counts are compared on the scale of u. Intensities leave these two empty.
  Columns linear_values;
  Columns linear_means;
  Columns work;  // As residuals.cpp lists them.

  void prepare(const Panel& panel, const Model& model);
};

// Weighted sums for one sample or group, with t and s the effects of log gain and offset, and r the
// residuals.
struct ResidualSums {
  double tt = 0, ts = 0, ss = 0, tr = 0, sr = 0, rr = 0;
  double weight = 0;
  // By how much the derivative of tr falls short of tt, because the weights follow the residuals.
  double slippage = 0;

  ResidualSums& operator+=(const ResidualSums& other);
};

// How a bandwidth covers the rows of one comparison.
struct BandwidthSums {
  double rows = 0;
  double squares = 0;  // Of Q.
  double weight = 0;
  double growth = 0;  // The derivative of the weight by the log of the bandwidth.

  BandwidthSums& operator+=(const BandwidthSums& other);
};

// Where a tile's sums go.
struct TileSums {
  const double* bandwidths;  // By comparison.
  BandwidthSums* coverage;   // By comparison.
  ResidualSums* units;       // Samples, then groups.
};

// There is a comparison of the samples in each group, and a last one of the groups.
void sum_residuals(const Panel& panel, const Tile& tile, const Model& model, TransformedTile& data,
                   const TileSums& sums);

// For each row of the caller's matrix, the calibrated intensity that it should have, in the
// caller's unit, and how far to trust that.
struct Target {
  std::vector<double> levels;
  std::vector<double> weights;
};

// There is a comparison of each sample with the target, so samples do not affect one another.
void sum_residuals_from(const Target& target, const Panel& panel, const Tile& tile,
                        const Model& model, TransformedTile& data, const TileSums& sums);

}  // namespace vstmix::vst

#endif
