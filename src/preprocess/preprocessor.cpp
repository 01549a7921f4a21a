#include "preprocess/preprocessor.h"

#include <utility>

#include "preprocess/selection.h"

namespace vstmix::preprocess {
namespace {

using matrix::Entry;
using matrix::LinearOperator;
using matrix::StoragePointer;

LinearOperator remove_batches(const Preprocessor& preprocessor, const StoragePointer& x,
                              const Design& design, Runtime& runtime) {
  const Batches& batches = design.batches;
  LinearOperator corrected(x);
  if (batches.labels.empty()) return corrected;
  (batches.of_items ? corrected.constraints.items : corrected.constraints.features) =
      batches.count - 1;
  if (batches.of_items) {
    MatrixXd effects = preprocessor.batch_effects;
    estimate_unseen_effects(x, batches, preprocessor.alignment, preprocessor.center, effects,
                            runtime);
    corrected.subtract_by_level(effects, batches.labels);
    return corrected;
  }
  // Batches of features act on each item by itself, so nothing about them is learned.
  const MatrixXd effects = estimate_batch_effects(*x, batches, design.condition_axes, runtime);
  const MatrixXd indicators = batches.make_indicators();
  for (int b = 0; b < batches.count; ++b)
    corrected.subtract_outer(indicators.col(b), effects.col(b));
  return corrected;
}

PreprocessedItems complete_items(const LinearOperator& observed,
                                 const std::optional<ImputationModel>& imputation,
                                 Runtime& runtime) {
  PreprocessedItems items{
      observed, {observed, matrix::compute_column_moments(observed, runtime)}, {}};
  matrix::Moments& moments = items.profiles.moments;
  if (!imputation || moments.count.minCoeff() == observed.rows()) return items;
  items.imputation = imputation;
  items.profiles.values.assign_entries(impute_values(observed, *imputation, runtime));
  const matrix::Moments completed = matrix::compute_column_moments(items.profiles.values, runtime);
  moments.mean = completed.mean;
  // A constant item has no shape, and imputed values must not give it one.
  moments.variance = (moments.variance.array() > 0).select(completed.variance, 0);
  return items;
}

}  // namespace

PreprocessResult fit_preprocessor(const StoragePointer& x, const PreprocessOptions& options,
                                  Runtime& runtime) {
  const Batches& batches = options.design.batches;
  const bool has_item_batches = batches.of_items && !batches.labels.empty();
  const Limits trimmed_ranges = compute_trimmed_ranges(*x);
  const Limits limits = compute_outlier_limits(trimmed_ranges, x->columns());
  const std::vector<Entry> outliers =
      options.winsorize ? find_outliers(*x, limits) : std::vector<Entry>();
  const StoragePointer winsorized = x->replace_entries(outliers);
  const std::vector<int> selected =
      select_features(*winsorized, trimmed_ranges,
                      {options.candidates, options.max_features,
                       has_item_batches ? batches.labels : std::vector<int>()});
  const StoragePointer values = winsorized->select_rows(selected);

  Preprocessor preprocessor;
  if (options.winsorize) {
    preprocessor.limits = {matrix::gather_rows(limits.lower, selected),
                           matrix::gather_rows(limits.upper, selected)};
  }
  MatrixXd all_effects;
  if (has_item_batches) {
    preprocessor.alignment = align_batches(values, batches, runtime);
    all_effects =
        estimate_batch_effects(*winsorized, batches, preprocessor.alignment.positions, runtime);
    preprocessor.batch_effects = matrix::gather_rows(all_effects, selected);
  }
  const LinearOperator observed = remove_batches(preprocessor, values, options.design, runtime);
  if (has_item_batches) preprocessor.center = matrix::compute_row_moments(observed, runtime).mean;
  if (!values->find_missing().empty()) preprocessor.imputation = fit_imputation(observed, runtime);
  PreprocessedItems items = complete_items(observed, preprocessor.imputation, runtime);
  const auto outlier_count =
      std::count_if(outliers.begin(), outliers.end(), [&](const Entry& entry) {
        return std::binary_search(selected.begin(), selected.end(), entry.row);
      });
  return {std::move(preprocessor), std::move(items), selected, std::move(all_effects),
          static_cast<int>(outlier_count)};
}

PreprocessedItems apply_preprocessor(const Preprocessor& preprocessor, StoragePointer x,
                                     const Design& design, Runtime& runtime) {
  if (preprocessor.limits) x = x->replace_entries(find_outliers(*x, *preprocessor.limits));
  return complete_items(remove_batches(preprocessor, x, design, runtime), preprocessor.imputation,
                        runtime);
}

}  // namespace vstmix::preprocess
