#include "vst/residuals.h"

#include <algorithm>

#include "vst/lanes.h"

namespace vstmix::vst {
namespace {

// Among many samples, one outlier hardly raises its row's mean square. So each residual also has
// Tukey's biweight, which ends where its square is this many bandwidths: about 3.5 standard
// deviations.
constexpr double biweight_bandwidths = 6;

// Columns of TransformedTile::work.
enum Work : int {
  gain_effect,
  offset_effect,
  centres,  // What the members of a comparison are measured from.
  group_counts,
  target_levels,  // As u.
  trusts,         // The target's weights.
  row_weights,
  row_slips,  // Minus the derivative of the weight by a residual, over that residual.
  work_columns
};

template <class Family, class P>
VSTMIX_KERNEL inline void set_effects(const P& y, int row, Columns& work) {
  // The residuals of counts bring their own.
  const Effects<P> at = Family::effects(Family::discrete ? P(0.0) : y);
  if_present(y, at.gain).store(work.column(gain_effect) + row);
  if_present(y, at.offset).store(work.column(offset_effect) + row);
}

// Sets the weights of the rows from their mean squares, which are NaN for rows to ignore.
template <class P>
class BandwidthWeights {
 public:
  VSTMIX_KERNEL explicit BandwidthWeights(double width) : per_width_(1 / width) {}

  // `leverage` is half the derivative of the mean square by a residual's square, as it acts on the
  // residual after centring.
  VSTMIX_KERNEL void weigh(const P& square, const P& leverage, const P& trust, int row,
                           Columns& work) {
    const P u = if_present(square, simd::min(square * per_width_, P(1.0)), P(1.0));
    const P room = 1.0 - u * u;
    const P fall = 4.0 * u * room;
    if_present(square, trust * room * room).store(work.column(row_weights) + row);
    if_present(square, trust * fall * leverage * (2 * per_width_))
        .store(work.column(row_slips) + row);
    rows_ += if_present(square, P(1.0));
    squares_ += if_present(square, square);
    weight_ += room * room;
    growth_ += fall * u;
  }

  VSTMIX_KERNEL BandwidthSums sums() const {
    return {simd::sum(rows_), simd::sum(squares_), simd::sum(weight_), simd::sum(growth_)};
  }

 private:
  double per_width_;
  P rows_{0.0}, squares_{0.0}, weight_{0.0}, growth_{0.0};
};

// A sample or group, as it enters a comparison.
struct Member {
  const double* values;
  Depth depth;
  // Whether its large residuals are outliers. Single reads in a shallow sample are not. Nor are the
  // measured values of a censored sample, which alone balance its imputed ones.
  bool trimmed;
  ResidualSums* sums;
};

template <class Family, class P>
VSTMIX_KERNEL inline ResidualSums regress(const Member& member, const double* centre,
                                          double bandwidth, int rows, Columns& work) {
  const double per_limit = member.trimmed ? 1 / (biweight_bandwidths * bandwidth) : 0;
  const double* gains = work.column(gain_effect);
  const double* offsets = work.column(offset_effect);
  const double* weights = work.column(row_weights);
  const double* slips = work.column(row_slips);
  const P zero(0.0);
  P tt = zero, ts = zero, ss = zero, tr = zero, sr = zero, rr = zero, weight = zero,
    slippage = zero;
  for (int row = 0; row < rows; row += P::lanes) {
    const auto [difference, t] = Family::residual(
        P::load(member.values + row), P::load(centre + row), P::load(gains + row), member.depth);
    const P r = if_present(difference, difference);
    const P room = 1.0 - difference * difference * per_limit;
    const P w = simd::if_less(zero, room, room * room, zero) * P::load(weights + row);
    const P s = P::load(offsets + row);
    const P wt = w * t;
    const P ws = w * s;
    tt += wt * t;
    ts += wt * s;
    ss += ws * s;
    tr += wt * r;
    sr += ws * r;
    rr += w * r * r;
    weight += w;
    slippage += P::load(slips + row) * (r * t) * (r * t);
  }
  using simd::sum;
  return {sum(tt), sum(ts), sum(ss), sum(tr), sum(sr), sum(rr), sum(weight), sum(slippage)};
}

template <class Family, class P>
VSTMIX_KERNEL inline P squared_residual(const Member& member, const P& mean, int row) {
  const P size = Family::residual(P::load(member.values + row), mean, P(0.0), member.depth).size;
  return size * size;
}

// Regresses the members on their mean. A row that has truly changed or holds an outlier has a
// shifted mean, so all its residuals lose weight together.
template <class Family, class P>
VSTMIX_KERNEL inline BandwidthSums compare(const std::vector<Member>& members, const double* centre,
                                           const double* counts, int rows, double width,
                                           Columns& work) {
  if (members.size() < 2) return {};
  BandwidthWeights<P> bandwidth(width);
  for (int row = 0; row < rows; row += P::lanes) {
    const P mean = P::load(centre + row);
    P squares(0.0);
    for (const Member& member : members) {
      const P square = squared_residual<Family>(member, mean, row);
      squares += if_present(square, square);
    }
    const P count = P::load(counts + row);
    const P fraction = simd::if_less(count, P(2.0), P(missing), 1.0 / (count - 1.0));
    // Counts that are all zero agree under any calibration.
    if constexpr (Family::discrete) squares = simd::if_less(P(0.0), mean, squares, P(missing));
    bandwidth.weigh(squares * fraction, count * fraction * fraction, P(1.0), row, work);
  }
  for (const Member& member : members)
    *member.sums = regress<Family, P>(member, centre, width, rows, work);
  return bandwidth.sums();
}

// Sets each row's mean over the members, in which counts weigh by their depth, and how many are
// present. Returns the gain of a member of average depth.
template <class Family, class P>
VSTMIX_KERNEL inline double pool(const std::vector<Member>& members, int rows, double* means,
                                 double* counts) {
  for (int row = 0; row < rows; row += P::lanes) {
    P total(0.0), depths(0.0), count(0.0);
    for (const Member& member : members) {
      const double depth = Family::discrete ? 1 / member.depth.gain : 1;
      const P value = P::load(member.values + row);
      total += if_present(value, value * depth);
      depths += if_present(value, P(depth));
      count += if_present(value, P(1.0));
    }
    (total / depths).store(means + row);
    count.store(counts + row);
  }
  double depths = 0;
  for (const Member& member : members) depths += 1 / member.depth.gain;
  return static_cast<double>(members.size()) / depths;
}

// A sample as a member. Counts go back from y to u.
template <class Family, class P>
VSTMIX_KERNEL inline Member enter(int sample, const Tile& tile, const Model& model,
                                  TransformedTile& data, const TileSums& sums) {
  double* values = (Family::discrete ? data.linear_values : data.values).column(sample);
  for (int row = 0; Family::discrete && row < tile.rows; row += P::lanes) {
    const P y = P::load(data.values.column(sample) + row);
    if_present(y, Family::restore(y), y).store(values + row);
  }
  const Stratum& stratum = model.strata[tile.stratum];
  const double gain = stratum.samples[sample].gain;
  return {values,
          {gain, gain / stratum.curve.c},
          !Family::discrete && !stratum.bounds[sample].any(),
          sums.units + sample};
}

}  // namespace

void Columns::resize(int rows, int columns) {
  // An odd number of cache lines keeps the columns from competing for the same ones.
  stride_ = rows | widest_pack;
  storage_.resize(stride_ * columns + widest_pack);
  void* start = storage_.data();
  std::size_t space = storage_.size() * sizeof(double);
  first_ = static_cast<double*>(std::align(simd::widest_bytes, 0, start, space));
}

void TransformedTile::prepare(const Panel& panel, const Model& model) {
  const int rows = panel.tile_rows();
  values.resize(rows, panel.samples());
  set_means.resize(rows, panel.groups());
  set_sizes.resize(rows, panel.groups());
  work.resize(rows, work_columns);
  if (!model.discrete()) return;
  linear_values.resize(rows, panel.samples());
  linear_means.resize(rows, panel.groups());
}

ResidualSums& ResidualSums::operator+=(const ResidualSums& other) {
  tt += other.tt;
  ts += other.ts;
  ss += other.ss;
  tr += other.tr;
  sr += other.sr;
  rr += other.rr;
  weight += other.weight;
  slippage += other.slippage;
  return *this;
}

BandwidthSums& BandwidthSums::operator+=(const BandwidthSums& other) {
  rows += other.rows;
  squares += other.squares;
  weight += other.weight;
  growth += other.growth;
  return *this;
}

void sum_residuals(const Panel& panel, const Tile& tile, const Model& model, TransformedTile& data,
                   const TileSums& sums) {
  const int last = panel.groups();
  const double level = model.level(tile.stratum);
  Columns& work = data.work;
  std::vector<std::vector<Member>> samples(last);
  std::vector<Member> groups;
  with_packs(
      panel.runtime().instruction_set(), model.family, [&](auto tag, auto family) VSTMIX_KERNEL {
        using P = typename decltype(tag)::Type;
        using Family = decltype(family);
        Columns& group_means = Family::discrete ? data.linear_means : data.set_means;
        for (int group = 0; group < last; ++group) {
          for (const int sample : panel.design().groups[group]) {
            samples[group].push_back(enter<Family, P>(sample, tile, model, data, sums));
          }
          double* means = group_means.column(group);
          // The replicate sets of intensities have their means already.
          const double gain = Family::discrete ? pool<Family, P>(samples[group], tile.rows, means,
                                                                 data.set_sizes.column(group))
                                               : 1;
          const double read = gain / (model.strata[tile.stratum].curve.c *
                                      static_cast<double>(samples[group].size()));
          const auto trimmed = [](const Member& member) { return member.trimmed; };
          groups.push_back({means,
                            {gain, read},
                            std::all_of(samples[group].begin(), samples[group].end(), trimmed),
                            sums.units + panel.samples() + group});
        }
        double* centre = work.column(centres);
        pool<Family, P>(groups, tile.rows, centre, work.column(group_counts));
        for (int row = 0; row < tile.rows; row += P::lanes) {
          set_effects<Family>(P::load(centre + row) - level, row, work);
        }
        sums.coverage[last] = compare<Family, P>(groups, centre, work.column(group_counts),
                                                 tile.rows, sums.bandwidths[last], work);
        for (int group = 0; group < last; ++group) {
          sums.coverage[group] = compare<Family, P>(samples[group], group_means.column(group),
                                                    data.set_sizes.column(group), tile.rows,
                                                    sums.bandwidths[group], work);
        }
      });
}

void sum_residuals_from(const Target& target, const Panel& panel, const Tile& tile,
                        const Model& model, TransformedTile& data, const TileSums& sums) {
  const Affine to_u = model.strata[tile.stratum].curve.standardize({1 / panel.design().unit, 0});
  const double level = model.level(tile.stratum);
  Columns& work = data.work;
  double* centre = work.column(centres);
  double* levels = work.column(target_levels);
  double* trust = work.column(trusts);
  for (int row = 0; row < tile.rows; ++row) {
    levels[row] = row < tile.used ? to_u(target.levels[tile.source[row]]) : missing;
    trust[row] = std::isnan(levels[row]) ? 0 : target.weights[tile.source[row]];
  }
  with_packs(panel.runtime().instruction_set(), model.family,
             [&](auto tag, auto family) VSTMIX_KERNEL {
               using P = typename decltype(tag)::Type;
               using Family = decltype(family);
               for (int row = 0; row < tile.rows; row += P::lanes) {
                 const P u = P::load(levels + row);
                 const P y = if_present(u, Family::stabilize(u), u);
                 set_effects<Family>(y, row, work);
                 (Family::discrete ? u : y + level).store(centre + row);
               }
               for (int sample = 0; sample < panel.samples(); ++sample) {
                 const Member member = enter<Family, P>(sample, tile, model, data, sums);
                 BandwidthWeights<P> bandwidth(sums.bandwidths[sample]);
                 for (int row = 0; row < tile.rows; row += P::lanes) {
                   const P square = squared_residual<Family>(member, P::load(centre + row), row);
                   bandwidth.weigh(square, P(1.0), P::load(trust + row), row, work);
                 }
                 sums.coverage[sample] = bandwidth.sums();
                 *member.sums =
                     regress<Family, P>(member, centre, sums.bandwidths[sample], tile.rows, work);
               }
             });
}

}  // namespace vstmix::vst
