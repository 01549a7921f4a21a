// Glue for the matrix interface and the preprocessing stage.
#include <utility>

#include "r_eigen.h"
#include "r_runtime.h"

namespace {

using namespace vstmix;  // NOLINT(google-build-using-namespace)
using Rcpp::List;
using Rcpp::Named;

// `values` is a double matrix or a dgCMatrix, and must outlive the result. Only a dense one may be
// transposed.
matrix::StoragePointer read_storage(SEXP values, bool transpose) {
  if (!Rf_isS4(values)) {
    if (TYPEOF(values) != REALSXP) throw std::invalid_argument("the values are not doubles");
    return matrix::make_dense_storage(view(Rcpp::NumericMatrix(values), transpose));
  }
  const Rcpp::S4 sparse(values);
  const Rcpp::IntegerVector size = sparse.slot("Dim");
  return matrix::make_sparse_storage(size[0], size[1], INTEGER(sparse.slot("p")),
                                     INTEGER(sparse.slot("i")), REAL(sparse.slot("x")));
}

preprocess::Design read_design(const List& design) {
  std::vector<int> labels = read_indices(design["batch"]);
  const int count = labels.empty() ? 0 : *std::max_element(labels.begin(), labels.end()) + 1;
  return {{std::move(labels), count, design["is.item.batch"]},
          read_matrix(design["condition.axes"])};
}

std::optional<preprocess::ImputationModel> read_imputation(SEXP from) {
  if (Rf_isNull(from)) return {};
  const List model(from);
  return {{read_vector(model["center"]),
           read_matrix(model["loadings"]),
           model["noise"],
           {model["limit"], model["logistic.scale"]}}};
}

List write_imputation(const preprocess::ImputationModel& model) {
  return List::create(Named("center") = write_vector(model.center),
                      Named("loadings") = write_matrix(model.loadings),
                      Named("noise") = model.noise, Named("limit") = model.dropout.limit,
                      Named("logistic.scale") = model.dropout.logistic_scale);
}

List write_moments(const matrix::Moments& moments) {
  return List::create(Named("count") = write_vector(moments.count),
                      Named("mean") = write_vector(moments.mean),
                      Named("variance") = write_vector(moments.variance));
}

// The pointer keeps `values` alive, since the items may borrow them.
List write_items(preprocess::PreprocessedItems items, SEXP values) {
  const List moments = write_moments(items.profiles.moments);
  const Rcpp::XPtr<preprocess::PreprocessedItems> pointer(
      new preprocess::PreprocessedItems(std::move(items)), true, R_NilValue, values);
  return List::create(Named("pointer") = pointer, Named("moments") = moments);
}

}  // namespace

// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_fit_preprocessor(SEXP values, bool transpose, const Rcpp::List& options,
                                const Rcpp::List& settings) {
  Runtime runtime = make_runtime(settings);
  preprocess::PreprocessResult result =
      preprocess::fit_preprocessor(read_storage(values, transpose),
                                   {options["winsorize"], read_indices(options["candidates"]),
                                    options["max.features"], read_design(options["design"])},
                                   runtime);
  const preprocess::Preprocessor& fitted = result.preprocessor;
  List model = List::create(Named("selected") = write_indices(result.selected),
                            Named("outlier.count") = result.outlier_count);
  if (fitted.limits) {
    model["limits"] = List::create(Named("lower") = write_vector(fitted.limits->lower),
                                   Named("upper") = write_vector(fitted.limits->upper));
  }
  if (result.all_batch_effects.size() > 0) {
    model["correction"] =
        List::create(Named("effects") = write_matrix(result.all_batch_effects),
                     Named("axes") = write_matrix(fitted.alignment.axes),
                     Named("positions") = write_matrix(fitted.alignment.positions),
                     Named("center") = write_vector(fitted.center));
  }
  if (fitted.imputation) model["imputation"] = write_imputation(*fitted.imputation);
  const List items = write_items(std::move(result.items), values);
  return List::create(Named("preprocessor") = model, Named("items") = items);
}

// The effects in `model` are those of the rows of `values`, and of the batches in `design`.
// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_apply_preprocessor(SEXP values, bool transpose, const Rcpp::List& model,
                                  const Rcpp::List& design, const Rcpp::List& settings) {
  preprocess::Preprocessor fitted;
  if (const List limits = get_element(model, "limits"); limits.size() > 0) {
    fitted.limits = {read_vector(limits["lower"]), read_vector(limits["upper"])};
  }
  if (const List correction = get_element(model, "correction"); correction.size() > 0) {
    fitted.batch_effects = read_matrix(correction["effects"]);
    fitted.alignment = {read_matrix(correction["axes"]), read_matrix(correction["positions"])};
    fitted.center = read_vector(correction["center"]);
  }
  fitted.imputation = read_imputation(get_element(model, "imputation"));
  Runtime runtime = make_runtime(settings);
  return write_items(preprocess::apply_preprocessor(fitted, read_storage(values, transpose),
                                                    read_design(design), runtime),
                     values);
}

// Frees the items' memory, of which R's garbage collector knows nothing.
// [[Rcpp::export(rng = false)]]
void cpp_release_items(const Rcpp::List& items) {
  Rcpp::XPtr<preprocess::PreprocessedItems>(get_element(items, "pointer")).release();
}

// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_fit_imputation(const Rcpp::List& items, const Rcpp::List& settings) {
  Runtime runtime = make_runtime(settings);
  return write_imputation(preprocess::fit_imputation(read_items(items).observed, runtime));
}

// [[Rcpp::export(rng = false)]]
Rcpp::NumericMatrix cpp_estimate_batch_effects(SEXP values, const Rcpp::List& design,
                                               const Rcpp::NumericMatrix& covariates,
                                               const Rcpp::List& settings) {
  Runtime runtime = make_runtime(settings);
  return write_matrix(preprocess::estimate_batch_effects(
      *read_storage(values, false), read_design(design).batches, read_matrix(covariates), runtime));
}

// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_compute_moments(SEXP values, bool by_row, const Rcpp::List& settings) {
  Runtime runtime = make_runtime(settings);
  const matrix::LinearOperator x(read_storage(values, false));
  return write_moments(by_row ? matrix::compute_row_moments(x, runtime)
                              : matrix::compute_column_moments(x, runtime));
}

// `weights` has a row for each item and a column for each group.
// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_compute_group_moments(const Rcpp::List& items, const Rcpp::NumericMatrix& weights,
                                     const Rcpp::List& settings) {
  Runtime runtime = make_runtime(settings);
  const matrix::GroupMoments moments = matrix::compute_group_moments(
      read_items(items).profiles.values, read_matrix(weights), runtime);
  return List::create(Named("weight") = write_matrix(moments.weight),
                      Named("mean") = write_matrix(moments.mean),
                      Named("squares") = write_matrix(moments.squares));
}

// Some features (rows) of some items (columns), as a dense matrix.
// [[Rcpp::export(rng = false)]]
Rcpp::NumericMatrix cpp_read_values(const Rcpp::List& items, const std::vector<int>& rows,
                                    const std::vector<int>& columns) {
  const matrix::LinearOperator& x = read_items(items).profiles.values;
  Rcpp::NumericMatrix values(static_cast<int>(rows.size()), static_cast<int>(columns.size()));
  for (int j = 0; j < values.ncol(); ++j) {
    const VectorXd column = x.read_column(columns[j] - 1);
    for (int i = 0; i < values.nrow(); ++i) values(i, j) = column[rows[i] - 1];
  }
  return values;
}
