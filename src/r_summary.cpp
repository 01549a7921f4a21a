#include <algorithm>
#include <vector>

#include "r_matrix.h"
#include "r_runtime.h"
#include "summary/agreement.h"
#include "summary/arrange.h"
#include "summary/blocks.h"
#include "summary/coclustering.h"
#include "summary/density_minima.h"
#include "summary/estimate.h"
#include "summary/linkage.h"
#include "summary/markers.h"
#include "summary/membership.h"
#include "summary/partners.h"

namespace summary = vstmix::summary;
using vstmix::view;

namespace {

// checked comes from readDraws() in R, which has seen that every label is in range.
summary::RawDraws as_raw_draws(const Rcpp::List& checked) {
  const Rcpp::IntegerMatrix labels = checked["labels"];
  return {labels.begin(), labels.nrow(), labels.ncol(), Rcpp::as<int>(checked["largest"])};
}

// R counts from 1, and C++ from 0.
std::vector<int> shifted(std::vector<int> indices, int by) {
  for (int& index : indices) index += by;
  return indices;
}

summary::Draws pack_draws(const Rcpp::List& checked, const Rcpp::IntegerVector& items,
                          vstmix::Runtime& runtime) {
  return {as_raw_draws(checked), shifted({items.begin(), items.end()}, -1), runtime};
}

summary::Draws pack_all_draws(const Rcpp::List& checked, vstmix::Runtime& runtime) {
  const summary::RawDraws raw = as_raw_draws(checked);
  return {raw, summary::input_order(raw.items), runtime};
}

// In an hclust, item i is -i and the result of merge m is m, both counted from 1.
Rcpp::List as_hclust(const std::vector<summary::Merge>& merges, int items) {
  const int count = static_cast<int>(merges.size());
  const auto code = [items](int node) { return node < items ? -node - 1 : node - items + 1; };
  Rcpp::IntegerMatrix merge(count, 2);
  Rcpp::NumericVector height(count);
  for (int m = 0; m < count; ++m) {
    merge(m, 0) = code(merges[m].left);
    merge(m, 1) = code(merges[m].right);
    height[m] = merges[m].height;
  }
  return Rcpp::List::create(Rcpp::Named("merge") = merge, Rcpp::Named("height") = height);
}

}  // namespace

// The smallest and largest value, in one pass. NA is the smallest integer.
// [[Rcpp::export(rng = false)]]
std::vector<int> cpp_label_range(const Rcpp::IntegerVector& labels) {
  int smallest = labels[0];
  int largest = labels[0];
  for (const int label : labels) {
    smallest = std::min(smallest, label);
    largest = std::max(largest, label);
  }
  return {smallest, largest};
}

// The result is allocated first, so that R's error on running out of memory skips no destructor.
// [[Rcpp::export(rng = false)]]
Rcpp::NumericMatrix cpp_coclustering(const Rcpp::List& checked, const Rcpp::IntegerVector& items,
                                     SEXP dimnames, const Rcpp::List& settings) {
  const int n = static_cast<int>(items.size());
  Rcpp::NumericMatrix result(Rcpp::no_init(n, n));
  result.attr("dimnames") = dimnames;
  vstmix::Runtime runtime = vstmix::make_runtime(settings);
  const summary::Draws draws = pack_draws(checked, items, runtime);
  summary::coclustering_matrix(draws, result.begin(), runtime);
  return result;
}

// points has a column for each of items.
// [[Rcpp::export(rng = false)]]
Rcpp::NumericVector cpp_dissimilarities(const Rcpp::List& checked, const Rcpp::IntegerVector& items,
                                        const Rcpp::NumericMatrix& points,
                                        const Rcpp::List& settings) {
  Rcpp::NumericVector result(Rcpp::no_init(items.size() * (items.size() - 1) / 2));
  vstmix::Runtime runtime = vstmix::make_runtime(settings);
  const summary::Draws draws = pack_draws(checked, items, runtime);
  summary::dissimilarities(draws, view(points), result.begin(), runtime);
  return result;
}

// [[Rcpp::export(rng = false)]]
std::vector<int> cpp_estimate_partition(const Rcpp::List& checked, int loss, bool absorb,
                                        const Rcpp::List& settings) {
  vstmix::Runtime runtime = vstmix::make_runtime(settings);
  const summary::RawDraws raw = as_raw_draws(checked);
  const std::vector<int> order = summary::scrambled_order(raw, runtime);
  const summary::Draws draws(raw, order, runtime);
  std::vector<int> estimate =
      summary::estimate_partition(draws, static_cast<summary::Loss>(loss), runtime);
  if (absorb) estimate = summary::relabel_without_unstable_clusters(draws, estimate, runtime);
  std::vector<int> labels(estimate.size());
  for (std::size_t i = 0; i < estimate.size(); ++i) labels[order[i]] = estimate[i] + 1;
  return labels;
}

// labels run from 1 to count, and are count + 1 for an item in no cluster.
// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_agreement(const Rcpp::List& checked, const std::vector<int>& labels, int count,
                         int loss, const Rcpp::List& settings) {
  vstmix::Runtime runtime = vstmix::make_runtime(settings);
  const summary::Draws draws = pack_all_draws(checked, runtime);
  const summary::Clustering clustering =
      summary::count_overlaps(draws, shifted(labels, -1), runtime);
  std::vector<double> stability, cohesion;
  for (const summary::Firmness& cluster : summary::firmness(draws, clustering)) {
    stability.push_back(cluster.stability);
    cohesion.push_back(cluster.cohesion);
  }
  std::vector<int> clusters(draws.draws());
  for (int s = 0; s < draws.draws(); ++s) clusters[s] = draws.clusters(s);
  return Rcpp::List::create(
      Rcpp::Named("membership") =
          summary::compute_assigned_memberships(draws, clustering, count, runtime),
      Rcpp::Named("confidence") = summary::confidences(draws, clustering, runtime),
      Rcpp::Named("stability") = stability, Rcpp::Named("cohesion") = cohesion,
      Rcpp::Named("distance") =
          summary::distances(draws, clustering, static_cast<summary::Loss>(loss)),
      Rcpp::Named("clusters") = clusters);
}

// [[Rcpp::export(rng = false)]]
std::vector<int> cpp_spatial_blocks(const Rcpp::NumericMatrix& points, int size) {
  return summary::spatial_blocks(view(points), size);
}

// points has a column for each of items.
// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_link_within_blocks(const Rcpp::List& checked, const std::vector<int>& items,
                                  const Rcpp::NumericMatrix& points, const std::vector<int>& sizes,
                                  int branches, const Rcpp::List& settings) {
  vstmix::Runtime runtime = vstmix::make_runtime(settings);
  const summary::Blocks blocks{shifted(items, -1), sizes, view(points)};
  return as_hclust(summary::link_within_blocks(as_raw_draws(checked), blocks, branches, runtime),
                   points.ncol());
}

// points has a column, and groups an element, for each of items.
// [[Rcpp::export(rng = false)]]
Rcpp::NumericVector cpp_group_dissimilarities(const Rcpp::List& checked,
                                              const Rcpp::IntegerVector& items,
                                              const Rcpp::NumericMatrix& points,
                                              const std::vector<int>& groups,
                                              const Rcpp::List& settings) {
  const R_xlen_t count = *std::max_element(groups.begin(), groups.end());
  Rcpp::NumericVector result(Rcpp::no_init(count * (count - 1) / 2));
  vstmix::Runtime runtime = vstmix::make_runtime(settings);
  summary::group_dissimilarities(pack_draws(checked, items, runtime), view(points),
                                 shifted(groups, -1), result.begin(), runtime);
  return result;
}

// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_arrange_tree(const Rcpp::IntegerMatrix& merge, const Rcpp::NumericVector& height,
                            const Rcpp::NumericMatrix& points, bool sort) {
  const int count = merge.nrow();
  const auto node = [count](int code) { return code < 0 ? -code - 1 : code + count; };
  std::vector<summary::Merge> merges(count);
  for (int m = 0; m < count; ++m) merges[m] = {node(merge(m, 0)), node(merge(m, 1)), height[m]};
  if (sort) merges = summary::sort_merges(merges, count + 1);
  const summary::ArrangedTree arranged = summary::arrange_tree(merges, view(points));
  Rcpp::List tree = as_hclust(arranged.merges, count + 1);
  tree["order"] = shifted(arranged.order, 1);
  return tree;
}

// A row for each item: its partners, and their probabilities. `members` and `others` are by block.
// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_partners(const Rcpp::List& checked, const Rcpp::List& members,
                        const Rcpp::List& others, const Rcpp::NumericMatrix& points, int count,
                        const Rcpp::List& settings) {
  Rcpp::IntegerMatrix partner(points.ncol(), count);
  Rcpp::NumericMatrix probability(partner.nrow(), count);
  std::vector<summary::PartnerBlock> blocks;
  for (R_xlen_t b = 0; b < members.size(); ++b) {
    blocks.push_back({shifted(members[b], -1), shifted(others[b], -1)});
  }
  vstmix::Runtime runtime = vstmix::make_runtime(settings);
  const std::vector<summary::Partner> partners =
      summary::find_partners(as_raw_draws(checked), view(points), blocks, count, runtime);
  auto next = partners.begin();
  for (int item = 0; item < partner.nrow(); ++item) {
    for (int rank = 0; rank < count; ++rank, ++next) {
      partner(item, rank) = next->item + 1;
      probability(item, rank) = next->probability;
    }
  }
  return Rcpp::List::create(Rcpp::Named("partner") = partner,
                            Rcpp::Named("probability") = probability);
}

// [[Rcpp::export(rng = false)]]
Rcpp::NumericMatrix cpp_spherical_positions(const Rcpp::NumericMatrix& scores, double lift) {
  Rcpp::NumericMatrix result(scores.nrow(), scores.ncol() + 1);
  summary::spherical_positions(view(scores), lift, result.begin());
  return result;
}

// [[Rcpp::export(rng = false)]]
Rcpp::IntegerMatrix cpp_density_minima(const Rcpp::NumericMatrix& points,
                                       const std::vector<int>& labels,
                                       const std::vector<bool>& is_comparison,
                                       const Rcpp::List& settings) {
  const int count = static_cast<int>(is_comparison.size());
  vstmix::Runtime runtime = vstmix::make_runtime(settings);
  const std::vector<summary::DensityMinimum> minima =
      summary::find_density_minima(view(points), shifted(labels, -1), is_comparison, runtime);
  Rcpp::IntegerMatrix result(count, count);
  std::transform(minima.begin(), minima.end(), result.begin(),
                 [](summary::DensityMinimum minimum) { return static_cast<int>(minimum); });
  return result;
}

// labels run from 1 to count, and are count + 1 for an item in no cluster.
// [[Rcpp::export(rng = false)]]
Rcpp::NumericMatrix cpp_fitted_memberships(const Rcpp::List& checked,
                                           const std::vector<int>& labels, int count,
                                           const Rcpp::List& settings) {
  Rcpp::NumericMatrix result(Rcpp::no_init(static_cast<int>(labels.size()), count + 1));
  vstmix::Runtime runtime = vstmix::make_runtime(settings);
  const summary::Draws draws = pack_all_draws(checked, runtime);
  summary::fill_memberships(draws, summary::count_overlaps(draws, shifted(labels, -1), runtime),
                            count, result.begin(), runtime);
  return result;
}

// Each matrix has a row for each feature and a column for each cluster.
// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_marker_contrasts(const Rcpp::NumericMatrix& means,
                                const Rcpp::NumericMatrix& variances,
                                const std::vector<bool>& is_comparison,
                                const Rcpp::List& settings) {
  const int count = means.ncol();
  Rcpp::NumericMatrix effect(means.nrow(), count), difference(means.nrow(), count),
      mean_effect(means.nrow(), count);
  vstmix::Runtime runtime = vstmix::make_runtime(settings);
  std::vector<summary::Level> levels(count);
  for (int f = 0; f < means.nrow(); ++f) {
    runtime.check_interrupt();
    for (int k = 0; k < count; ++k) levels[k] = {means(f, k), variances(f, k), is_comparison[k]};
    for (int k = 0; k < count; ++k) {
      const summary::Contrast contrast = summary::compute_contrast(levels, k);
      effect(f, k) = contrast.effect;
      difference(f, k) = contrast.difference;
      mean_effect(f, k) = contrast.mean_effect;
    }
  }
  return Rcpp::List::create(Rcpp::Named("effect") = effect, Rcpp::Named("difference") = difference,
                            Rcpp::Named("mean.effect") = mean_effect);
}
