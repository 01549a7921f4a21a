#include "vst/replicate_sets.h"

#include <algorithm>

#include "vst/lanes.h"

namespace vstmix::vst {

ReplicateSets::ReplicateSets(const Panel& panel, const Censoring& censoring, int min_size)
    : panel_(&panel),
      censoring_(&censoring),
      min_size_(min_size),
      means_(allocate_floats(size())),
      variances_(allocate_floats(size())),
      sizes_(allocate_floats(size())),
      scratch_(panel.runtime().threads()) {
  for (const std::vector<int>& group : panel.design().groups) {
    largest_size_ = std::max(largest_size_, static_cast<int>(group.size()));
  }
}

template <class Family, class P>
VSTMIX_KERNEL inline void ReplicateSets::measure_group(const Tile& tile, int group,
                                                       const Model& model, TransformedTile& out) {
  // Samples that are multiples of one another tie once calibrated, up to the rounding of floats.
  constexpr double min_variance = 1e-13;
  const Stratum& stratum = model.strata[tile.stratum];
  const std::vector<int>& samples = panel_->design().groups[group];
  const double level = model.level(tile.stratum);
  const int rows = tile.rows;
  double* mean = out.set_means.column(group);
  double* size = out.set_sizes.column(group);
  std::fill_n(mean, rows, 0.0);
  std::fill_n(size, rows, 0.0);

  for (const int sample : samples) {
    const Affine to_u = stratum.curve.standardize(stratum.samples[sample]);
    const float* from = panel_->column(tile, sample);
    double* z = out.values.column(sample);
    // Two short loops overlap their iterations better than one long one.
    for (int row = 0; row < rows; row += P::lanes) {
      const P x = load<P>(from + row);
      if_present(x, Family::stabilize(x * to_u.gain + to_u.offset), x).store(z + row);
    }
    for (int row = 0; row < rows; row += P::lanes) {
      const P y = P::load(z + row);
      const P value = model.spline(y + level);
      if_present(y, value, y).store(z + row);
      add_to(mean + row, if_present(y, value));
      add_to(size + row, if_present(y, P(1.0)));
    }
  }

  const std::size_t first = begin(tile) + static_cast<std::size_t>(group) * rows;
  for (int row = 0; row < rows; row += P::lanes) {
    const P count = P::load(size + row);
    const P centre = P::load(mean + row) / count;
    centre.store(mean + row);
    P squares(0.0);
    for (const int sample : samples) {
      const P residual = P::load(out.values.column(sample) + row) - centre;
      squares += if_present(residual, residual * residual);
    }
    P variance = simd::if_less(count, P(min_size_), P(missing), squares / (count - 1.0));
    variance = simd::if_less(P(min_variance), variance, variance, P(missing));
    store(variance, &variances_[first + row]);
    store(if_present(variance, centre, variance), &means_[first + row]);
    store(if_present(variance, count), &sizes_[first + row]);
  }
}

// The quadratic describes the true values, which vary more than their expectations. The spline is
// there to flatten the values that come out.
void ReplicateSets::allow_for_censoring(const Tile& tile, const Model& model) {
  for (const Censoring::CensoredSet& replicate_set : censoring_->replicate_sets(tile)) {
    const std::size_t index =
        begin(tile) + static_cast<std::size_t>(replicate_set.group) * tile.rows + replicate_set.row;
    if (!replicate_set.usable) {
      means_[index] = variances_[index] = missing;
      sizes_[index] = 0;
    } else if (model.spline.knots().empty()) {
      variances_[index] += static_cast<float>(replicate_set.squares / sizes_[index]);
    }
  }
}

void ReplicateSets::measure(const Model& model, Calibration* calibration) {
  panel_->for_each_tile([&](const Tile& tile, int worker) {
    TransformedTile& out = scratch_[worker];
    out.prepare(*panel_, model);
    with_packs(panel_->runtime().instruction_set(), model.family,
               [&](auto tag, auto family) VSTMIX_KERNEL {
                 for (int group = 0; group < panel_->groups(); ++group) {
                   measure_group<decltype(family), typename decltype(tag)::Type>(tile, group, model,
                                                                                 out);
                 }
               });
    if (!censoring_->empty()) allow_for_censoring(tile, model);
    if (calibration != nullptr) calibration->observe(tile, model, out);
  });
}

}  // namespace vstmix::vst
