// Glue for the embedding stage, and for what follows from it for each item.
#include "embedding/neighbours.h"
#include "embedding/novelty.h"
#include "preprocess/measurement_error.h"
#include "r_eigen.h"
#include "r_runtime.h"

namespace {

using namespace vstmix;  // NOLINT(google-build-using-namespace)
using Rcpp::List;
using Rcpp::Named;

// The columns are those of errorTermNames in R.
Rcpp::NumericMatrix write_terms(const std::vector<ErrorTerm>& terms) {
  constexpr int column_count = 7;
  Rcpp::NumericMatrix matrix(static_cast<int>(terms.size()), column_count);
  for (int t = 0; t < matrix.nrow(); ++t) {
    const ErrorTerm& term = terms[t];
    const std::array<double, column_count> row{
        term.item + 1.0, term.direction + 1.0, term.precision,     term.weighted_mean,
        term.half_width, term.limit,           term.logistic_scale};
    for (int c = 0; c < column_count; ++c) matrix(t, c) = row[c];
  }
  return matrix;
}

embedding::NoveltyItems read_novelty_items(const List& from) {
  const preprocess::PreprocessedItems& items = read_items(from);
  return {items.profiles, items.observed.storage().find_missing()};
}

}  // namespace

// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_fit_embedding(const Rcpp::List& items, const Rcpp::List& options,
                             const Rcpp::List& settings) {
  Runtime runtime = make_runtime(settings);
  const preprocess::PreprocessedItems& input = read_items(items);
  embedding::EmbeddingOptions requested{
      {options["max.components"]}, options["standardize"], read_matrix(options["condition.axes"])};
  if (options.containsElementNamed("max.steps")) requested.pca.max_steps = options["max.steps"];
  const embedding::Embedding fitted = embedding::fit_embedding(input.profiles, requested, runtime);
  List result = List::create(Named("scores") = write_matrix(fitted.scores),
                             Named("variance") = write_vector(fitted.variance),
                             Named("total.variance") = fitted.total_variance,
                             Named("standardize") = requested.standardize,
                             Named("duplicates") = write_indices(fitted.duplicates),
                             Named("converged") = fitted.converged);
  if (requested.pca.max_components > 0) {
    result["center"] = write_vector(fitted.projection.center);
    result["rotation"] = write_matrix(fitted.projection.rotation);
    result["signal.rank"] = fitted.signal_rank;
    result["noise.variance"] = write_vector(fitted.noise_variance);
    result["weights"] = write_vector(fitted.weights);
  }
  if (const std::vector<int> conditions = read_indices(options["conditions"]);
      !conditions.empty()) {
    result["replicate.variance"] =
        preprocess::estimate_replicate_variance(input.observed, conditions);
  }
  return result;
}

// [[Rcpp::export(rng = false)]]
Rcpp::NumericMatrix cpp_project_items(const Rcpp::List& items, const Rcpp::List& fitted,
                                      const Rcpp::List& settings) {
  Runtime runtime = make_runtime(settings);
  const embedding::Projection projection{fitted["standardize"],
                                         read_vector(get_element(fitted, "center")),
                                         read_matrix(get_element(fitted, "rotation"))};
  return write_matrix(embedding::project_items(projection, read_items(items).profiles, runtime));
}

// Without `rounding.steps`, they are estimated from the `distinct.items`.
// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_compute_measurement_errors(const Rcpp::List& items, const Rcpp::List& options,
                                          const Rcpp::List& settings) {
  Runtime runtime = make_runtime(settings);
  const preprocess::PreprocessedItems& input = read_items(items);
  preprocess::ErrorOptions view{options["standardize"],
                                read_matrix(options["axes"]),
                                read_matrix(options["scores"]),
                                read_vector(options["mean"]),
                                read_vector(options["variance"]),
                                read_vector(options["rounding.steps"]),
                                read_indices(options["conditions"]),
                                options["replicate.variance"]};
  if (view.rounding_steps.size() == 0) {
    view.rounding_steps = preprocess::estimate_rounding_steps(
        input.observed, view.axes, read_indices(options["distinct.items"]));
  }
  const preprocess::MeasurementErrors errors =
      preprocess::compute_measurement_errors(input, view, runtime);
  MatrixXd directions(view.axes.rows(), errors.directions.size());
  for (Index d = 0; d < directions.cols(); ++d) directions.col(d) = errors.directions[d];
  return List::create(Named("terms") = write_terms(errors.terms),
                      Named("directions") = write_matrix(directions),
                      Named("rounding.steps") = write_vector(view.rounding_steps));
}

// [[Rcpp::export(rng = false)]]
Rcpp::NumericMatrix cpp_compute_in_distribution_ratios(const Rcpp::List& reference,
                                                       const Rcpp::List& query,
                                                       const Rcpp::List& options,
                                                       const Rcpp::List& settings) {
  Runtime runtime = make_runtime(settings);
  return write_matrix(embedding::compute_in_distribution_ratios(
      read_novelty_items(reference), read_novelty_items(query),
      {options["component.count"], options["standardize"], read_indices(options["clusters"]),
       options["cluster.count"]},
      runtime));
}

// [[Rcpp::export(rng = false)]]
double cpp_estimate_squared_spacing(const Rcpp::NumericMatrix& points, const Rcpp::List& settings) {
  Runtime runtime = make_runtime(settings);
  return embedding::estimate_squared_spacing(read_matrix(points), runtime);
}
