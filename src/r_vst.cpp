// Glue for the variance-stabilizing transform. R's indices start at 1, and the core's at 0.
#include "r_matrix.h"
#include "r_runtime.h"
#include "vst/censoring.h"
#include "vst/column_ranges.h"
#include "vst/controls.h"
#include "vst/detection.h"
#include "vst/expressed_rows.h"
#include "vst/fit.h"
#include "vst/quality.h"
#include "vst/read_sizes.h"
#include "vst/transform.h"
#include "vst/value_profile.h"
#include "vst/weighted.h"

namespace vst = vstmix::vst;

namespace {

// x is a double matrix, an integer matrix or a dgCMatrix.
vst::Measurements as_measurements(SEXP x) {
  if (TYPEOF(x) == INTSXP) return {nullptr, Rf_nrows(x), Rf_ncols(x), nullptr, nullptr, INTEGER(x)};
  if (Rf_isS4(x) == FALSE) return {REAL(x), Rf_nrows(x), Rf_ncols(x)};
  const auto slot = [&](const char* name) { return R_do_slot(x, Rf_install(name)); };
  const int* shape = INTEGER(slot("Dim"));
  return {REAL(slot("x")), shape[0], shape[1], INTEGER(slot("p")), INTEGER(slot("i"))};
}

std::vector<int> from_zero(SEXP indices) {
  // Read by region, so that R need not expand a sequence.
  const Rcpp::RObject integers = Rf_coerceVector(indices, INTSXP);
  std::vector<int> values(Rf_xlength(integers));
  INTEGER_GET_REGION(integers, 0, Rf_xlength(integers), values.data());
  for (int& value : values) value = value > 0 ? value - 1 : -1;
  return values;
}

Rcpp::IntegerVector from_one(const std::vector<int>& indices) {
  Rcpp::IntegerVector values(indices.begin(), indices.end());
  for (int& value : values) ++value;
  return values;
}

std::vector<std::vector<int>> as_sets(const Rcpp::List& given) {
  std::vector<std::vector<int>> sets(given.size());
  std::transform(given.begin(), given.end(), sets.begin(), from_zero);
  return sets;
}

// `floor` and `ceiling` have samples in rows and strata in columns.
std::vector<std::vector<vst::Bounds>> as_bounds(const Rcpp::List& given, std::size_t strata) {
  const auto floor = Rcpp::as<std::vector<double>>(given["floor"]);
  const auto ceiling = Rcpp::as<std::vector<double>>(given["ceiling"]);
  std::vector<std::vector<vst::Bounds>> bounds(strata);
  for (std::size_t k = 0; k < floor.size(); ++k) {
    bounds.at(k * strata / floor.size()).push_back({floor[k], ceiling.at(k)});
  }
  return bounds;
}

vst::Design as_design(const Rcpp::List& design) {
  const std::vector<std::vector<int>> rows = as_sets(design["rows"]);
  return {as_sets(design["columns"]), rows, as_bounds(design, rows.size()),
          Rcpp::as<double>(design["unit"])};
}

vst::VarianceFunction as_family(const Rcpp::List& given) {
  if (Rcpp::as<std::string>(given["family"]) == "counts") return vst::Counts();
  return vst::Intensities();
}

vst::FitOptions as_options(const Rcpp::List& options) {
  const auto code = [&](const char* name) { return Rcpp::as<int>(options[name]); };
  const auto rate = Rcpp::as<double>(options["outlier.rate"]);
  return {as_family(options),
          static_cast<vst::Method>(code("method")),
          std::isnan(rate) ? std::nullopt : std::optional(rate),
          static_cast<vst::Calibrate>(code("calibrate")),
          static_cast<vst::Trend>(code("trend")),
          code("max.iterations")};
}

// `gain` and `offset` have samples in rows and strata in columns.
vst::Model as_model(const Rcpp::List& given) {
  const auto numbers = [&](const char* name) { return Rcpp::as<std::vector<double>>(given[name]); };
  const std::vector<double> mu = numbers("mu"), c = numbers("c");
  const std::vector<double> gain = numbers("gain"), offset = numbers("offset");
  const std::vector<std::vector<vst::Bounds>> bounds = as_bounds(given, mu.size());
  vst::Model model{as_family(given),
                   {},
                   Rcpp::as<double>(given["sigma"]),
                   {numbers("knots"), numbers("slopes")},
                   Rcpp::as<double>(given["spline.sigma"]),
                   {}};
  if (given.containsElementNamed("failed"))
    model.failed = Rcpp::as<std::vector<bool>>(given["failed"]);
  for (std::size_t index = 0; index < mu.size(); ++index) {
    const std::size_t samples = gain.size() / mu.size();
    vst::Stratum& stratum =
        model.strata.emplace_back(vst::Stratum{{mu[index], c.at(index)}, {}, bounds[index]});
    stratum.bounds.resize(samples);
    for (std::size_t j = index * samples; j < (index + 1) * samples; ++j) {
      stratum.samples.push_back({gain[j], offset.at(j)});
    }
  }
  return model;
}

// A matrix of value(stratum, sample).
template <class Value>
Rcpp::NumericMatrix by_sample(std::size_t samples, std::size_t strata, const Value& value) {
  Rcpp::NumericMatrix table(static_cast<int>(samples), static_cast<int>(strata));
  for (std::size_t s = 0; s < strata; ++s) {
    for (std::size_t j = 0; j < samples; ++j) table(j, s) = value(s, j);
  }
  return table;
}

Rcpp::List wrap_model(const vst::Model& model) {
  const auto& strata = model.strata;
  std::vector<double> mu, c;
  for (const vst::Stratum& stratum : strata) {
    mu.push_back(stratum.curve.mu);
    c.push_back(stratum.curve.c);
  }
  const auto field = [&](double vst::Affine::*member) {
    return by_sample(strata[0].samples.size(), strata.size(),
                     [&](std::size_t s, std::size_t j) { return strata[s].samples[j].*member; });
  };
  using Rcpp::_;
  return Rcpp::List::create(
      _["mu"] = mu, _["c"] = c, _["sigma"] = model.sigma, _["gain"] = field(&vst::Affine::gain),
      _["offset"] = field(&vst::Affine::offset), _["knots"] = model.spline.knots(),
      _["slopes"] = model.spline.slopes(), _["spline.sigma"] = model.spline_sigma);
}

Rcpp::List wrap_results(const vst::FitResults& results, double unit) {
  const auto& profiles = results.profiles;
  const auto field = [&](const auto& value) {
    return by_sample(profiles[0].size(), profiles.size(),
                     [&](std::size_t s, std::size_t j) { return value(profiles[s][j]); });
  };
  using Rcpp::_;
  return Rcpp::List::create(
      _["model"] = results.model ? wrap_model(*results.model) : Rcpp::List(),
      _["outlier.rate"] = results.outlier_rate, _["iterations"] = results.iterations,
      _["converged"] = results.converged, _["usable"] = results.usable_sets,
      _["tied"] = results.tied_sets, _["censored"] = results.censored_sets,
      _["counts"] = field([](const vst::Profile& profile) { return profile.count; }),
      _["medians"] =
          field([&](const vst::Profile& profile) { return profile.full_median * unit; }));
}

}  // namespace

// [[Rcpp::export(rng = false)]]
Rcpp::NumericMatrix cpp_vst_ranges(SEXP x, const Rcpp::List& settings) {
  vstmix::Runtime runtime = vstmix::make_runtime(settings);
  const std::vector<vst::ColumnRange> ranges = vst::column_ranges(as_measurements(x), runtime);
  return by_sample(ranges.size(), 4, [&](std::size_t field, std::size_t j) {
    const vst::ColumnRange& range = ranges[j];
    return std::array<double, 4>{range.min, range.max, 1.0 * range.present,
                                 1.0 * range.zeros}[field];
  });
}

// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_vst_profile(const Rcpp::NumericMatrix& x) {
  const vst::ValueProfile profile = vst::profile_values(vstmix::view(x));
  using Rcpp::_;
  return Rcpp::List::create(
      _["negative.fraction"] = profile.negative_fraction,
      _["zero.fraction"] = profile.zero_fraction, _["small.fraction"] = profile.small_fraction,
      _["integer.fraction"] = profile.integer_fraction, _["one.fraction"] = profile.one_fraction,
      _["tail.fraction"] = profile.tail_fraction, _["net.sign"] = profile.net_sign,
      _["varying.rows"] = profile.varying_rows, _["mean.ratio"] = profile.mean_ratio,
      _["sd.ratio"] = profile.sd_ratio, _["skewness"] = profile.skewness,
      _["low.mean"] = profile.low_mean, _["low.fano"] = profile.low_fano,
      _["high.mean"] = profile.high_mean, _["high.fano"] = profile.high_fano,
      _["min.fano"] = profile.min_fano, _["fano.error"] = profile.fano_error,
      _["background.effect"] = profile.background_effect,
      _["sample.mean.ratio"] = profile.sample_mean_ratio);
}

// [[Rcpp::export(rng = false)]]
std::vector<double> cpp_vst_read_sizes(SEXP x, const Rcpp::List& settings) {
  vstmix::Runtime runtime = vstmix::make_runtime(settings);
  return vst::estimate_read_sizes(as_measurements(x), runtime);
}

// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_vst_fit(SEXP x, const Rcpp::List& design, const Rcpp::List& options,
                       const Rcpp::List& settings) {
  vstmix::Runtime runtime = vstmix::make_runtime(settings);
  return wrap_results(vst::fit(as_measurements(x), as_design(design), as_options(options), runtime),
                      design["unit"]);
}

// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_vst_fit_to_reference(SEXP x, const Rcpp::List& design, const Rcpp::List& reference,
                                    const Rcpp::List& options, const Rcpp::List& settings) {
  vstmix::Runtime runtime = vstmix::make_runtime(settings);
  const vst::Reference given{as_model(reference["model"]),
                             {reference["levels"], reference["weights"]},
                             reference["medians"]};
  return wrap_results(vst::fit_to_reference(as_measurements(x), as_design(design), given,
                                            as_options(options), runtime),
                      design["unit"]);
}

// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_vst_replicate_sets(SEXP x, const Rcpp::List& design, const Rcpp::List& model,
                                  const Rcpp::List& options, bool only_trimmed,
                                  const Rcpp::List& settings) {
  vstmix::Runtime runtime = vstmix::make_runtime(settings);
  const vst::ReplicateSetTable table =
      vst::tabulate_replicate_sets(as_measurements(x), as_design(design), as_model(model),
                                   as_options(options), only_trimmed, runtime);
  using Rcpp::_;
  return Rcpp::List::create(_["row"] = from_one(table.rows), _["group"] = from_one(table.groups),
                            _["size"] = table.sizes, _["mean"] = table.means,
                            _["variance"] = table.variances, _["trimmed"] = table.trimmed);
}

// [[Rcpp::export(rng = false)]]
Rcpp::NumericVector cpp_vst_transform(SEXP x, const Rcpp::List& model,
                                      const Rcpp::IntegerVector& strata, const Rcpp::List& scale,
                                      bool inverse, const Rcpp::List& settings) {
  const vst::Measurements values = as_measurements(x);
  // First, so that nothing leaks if R has no memory for it.
  Rcpp::NumericVector out = Rcpp::no_init(static_cast<R_xlen_t>(values.size()));
  vstmix::Runtime runtime = vstmix::make_runtime(settings);
  vst::transform(values, as_model(model),
                 {scale["unit"], scale["linear"], inverse, from_zero(strata)}, runtime,
                 out.begin());
  for (const char* name : {"dim", "dimnames"}) out.attr(name) = Rf_getAttrib(x, Rf_install(name));
  return out;
}

// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_vst_weighted(const Rcpp::NumericMatrix& x, const Rcpp::List& model,
                            const Rcpp::List& options, const Rcpp::List& settings) {
  const Rcpp::NumericMatrix factors = options["factors"];
  Rcpp::NumericMatrix log2 = Rcpp::no_init(x.nrow(), x.ncol());
  Rcpp::NumericMatrix weights = Rcpp::no_init(x.nrow(), x.ncol());
  vstmix::Runtime runtime = vstmix::make_runtime(settings);
  vst::weighted_log2(vstmix::view(x), as_model(model),
                     {as_sets(options["groups"]), options["mean.gains"],
                      from_zero(options["strata"]), vstmix::view(factors)},
                     runtime, {log2.begin(), weights.begin()});
  log2.attr("dimnames") = x.attr("dimnames");
  weights.attr("dimnames") = x.attr("dimnames");
  return Rcpp::List::create(Rcpp::_["E"] = log2, Rcpp::_["weights"] = weights);
}

// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_vst_fit_detection(const Rcpp::NumericMatrix& log2, const Rcpp::List& groups) {
  const vst::DetectionModel model = vst::fit_detection(vstmix::view(log2), as_sets(groups));
  using Rcpp::_;
  return Rcpp::List::create(
      _["mean"] = model.mean, _["sd"] = model.sd,
      _["curves"] = by_sample(model.curves.size(), 3,
                              [&](std::size_t k, std::size_t j) { return model.curves[j][k]; }));
}

// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_vst_impute_undetected(const Rcpp::List& values,
                                     const Rcpp::NumericMatrix& undetected,
                                     const Rcpp::List& groups, const Rcpp::List& detection) {
  Rcpp::List result = Rcpp::clone(values);
  Rcpp::NumericMatrix log2 = result["E"], weights = result["weights"];
  const Rcpp::NumericMatrix curves = detection["curves"];
  vst::DetectionModel model{detection["mean"], detection["sd"], {}};
  for (int j = 0; j < curves.nrow(); ++j) {
    model.curves.push_back({curves(j, 0), curves(j, 1), curves(j, 2)});
  }
  vst::impute_undetected(model, {as_sets(groups), vstmix::view(undetected)},
                         {log2.begin(), weights.begin()});
  return result;
}

// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_vst_bounds(const Rcpp::NumericMatrix& x, const Rcpp::IntegerVector& strata,
                          int stratum_count, const Rcpp::List& settings) {
  vstmix::Runtime runtime = vstmix::make_runtime(settings);
  const auto bounds = vst::find_bounds(vstmix::view(x), from_zero(strata), stratum_count, runtime);
  const auto field = [&](double vst::Bounds::*member) {
    return by_sample(x.ncol(), stratum_count,
                     [&](std::size_t s, std::size_t j) { return bounds[s][j].*member; });
  };
  return Rcpp::List::create(Rcpp::_["floor"] = field(&vst::Bounds::floor),
                            Rcpp::_["ceiling"] = field(&vst::Bounds::ceiling));
}

// [[Rcpp::export(rng = false)]]
std::vector<double> cpp_vst_sample_effects(const Rcpp::NumericMatrix& controls) {
  return vst::estimate_sample_effects(vstmix::view(controls));
}

// [[Rcpp::export(rng = false)]]
Rcpp::IntegerVector cpp_vst_expressed(SEXP x) {
  return from_one(vst::expressed_rows(as_measurements(x)));
}

// [[Rcpp::export(rng = false)]]
Rcpp::NumericMatrix cpp_vst_quality(const Rcpp::NumericMatrix& x, const Rcpp::List& groups,
                                    const Rcpp::List& settings) {
  vstmix::Runtime runtime = vstmix::make_runtime(settings);
  const auto samples = vst::assess_samples(vstmix::view(x), as_sets(groups), runtime);
  return by_sample(samples.size(), 3, [&](std::size_t field, std::size_t j) {
    const vst::SampleQuality& quality = samples[j];
    return std::array<double, 3>{quality.agreement, quality.brightness,
                                 static_cast<double>(quality.fault)}[field];
  });
}
