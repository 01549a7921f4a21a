// Floors and saturation levels. A value on one says only that the true value lies beyond it.
//
// Within a row, y is taken as normal around one mean m, so that no difference between samples is
// assumed that the measured values do not show. With a = (floor - m) / sigma, a value on the floor
// has the likelihood Phi(a). Given the best m, it stands at its expectation, m - sigma lambda, with
// lambda = phi(a) / Phi(a), and keeps the variance sigma^2 (1 - a lambda - lambda^2). Saturation is
// the mirror image. In a fit, this is the E step of the EM algorithm.
#ifndef VSTMIX_VST_CENSORING_H
#define VSTMIX_VST_CENSORING_H

#include <vector>

#include "support/matrix_view.h"
#include "vst/model.h"
#include "vst/panel.h"

namespace vstmix::vst {

// By stratum and sample. `strata` gives each row's stratum, and is empty if there is only one.
std::vector<std::vector<Bounds>> find_bounds(const MatrixView& x, const std::vector<int>& strata,
                                             int stratum_count, Runtime& runtime);

// Copies the dense x to `out`, with expectations in place of its censored values.
void impute_censored(const Measurements& x, const Model& model, const std::vector<int>& strata,
                     Runtime& runtime, double* out);

// The censored values of a panel.
class Censoring {
 public:
  // What censoring does to one replicate set.
  struct CensoredSet {
    int row = 0;  // In its tile.
    int group = 0;
    bool usable = true;  // Whether at least half of its values were measured.
    double squares = 0;  // The summed variances of its censored values, on the scale of y.
  };

  Censoring() = default;
  // Takes the censored values out of the panel, and the rows that mostly consist of them.
  explicit Censoring(Panel& panel);

  // Puts their expectations into the panel.
  void impute(const Model& model);

  const std::vector<CensoredSet>& replicate_sets(const Tile& tile) const {
    return tiles_[tile.index].replicate_sets;
  }
  bool empty() const { return empty_; }
  double unusable_sets() const { return unusable_sets_; }

 private:
  struct Value {
    int row;
    int sample;
    Side side;
    std::size_t replicate_set;  // Its index among the tile's censored replicate sets.
  };
  struct CensoredTile {
    std::vector<Value> values;  // By row.
    std::vector<CensoredSet> replicate_sets;
  };

  double take_out(const Tile& tile, int row);

  Panel* panel_ = nullptr;
  std::vector<CensoredTile> tiles_;
  bool empty_ = true;
  double unusable_sets_ = 0;
};

}  // namespace vstmix::vst

#endif
