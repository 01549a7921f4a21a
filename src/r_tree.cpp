#include <array>
#include <stdexcept>
#include <vector>

#include "r_runtime.h"
#include "tree/disparity.h"
#include "tree/harmony.h"

using vstmix::tree::Tree;

namespace {

// R counts from 1. Missing and other impossible values become -1.
std::vector<int> from_zero(const Rcpp::IntegerVector& indices) {
  std::vector<int> result(indices.begin(), indices.end());
  for (int& index : result) index = index < 1 ? -1 : index - 1;
  return result;
}

// A tree travels through R as a matrix with a column for each tip.
Tree as_tree(const Rcpp::IntegerMatrix& tips) {
  Tree tree(tips.ncol());
  const int* value = tips.begin();
  for (vstmix::tree::Tip& tip : tree) {
    tip = {value[0], value[1]};
    value += 2;
  }
  return tree;
}

double number_or_na(SEXP x) {
  return Rf_isNumeric(x) != FALSE && Rf_xlength(x) == 1 ? Rf_asReal(x) : NA_REAL;
}

}  // namespace

// [[Rcpp::export(rng = false)]]
Rcpp::IntegerMatrix cpp_make_tree(const Rcpp::IntegerVector& parent,
                                  const Rcpp::IntegerVector& child, const Rcpp::LogicalVector& tied,
                                  const std::vector<bool>& keep) {
  const Tree tree =
      vstmix::tree::make_tree({static_cast<int>(keep.size()), static_cast<int>(child.size()),
                               parent.begin(), child.begin(), tied.begin()},
                              keep);
  Rcpp::IntegerMatrix tips(2, static_cast<int>(tree.size()));
  int* value = tips.begin();
  for (const vstmix::tree::Tip& tip : tree) {
    *value++ = tip.leaf;
    *value++ = tip.lca_size;
  }
  return tips;
}

// An hclust's merges with the nodes numbered from 0, leaves first.
// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_hclust_branches(const Rcpp::IntegerMatrix& merge,
                               const Rcpp::NumericVector& height) {
  const int merges = merge.nrow();
  const int leaves = merges + 1;
  Rcpp::IntegerVector parent(2 * merges);
  Rcpp::IntegerVector child(2 * merges);
  Rcpp::LogicalVector tied(2 * merges);
  for (int edge = 0; edge < 2 * merges; ++edge) {
    const int row = edge / 2;
    const int node = merge(row, edge % 2);
    parent[edge] = leaves + row;
    const bool exists = node >= -leaves && node <= merges;
    child[edge] = (exists ? (node > 0 ? leaves + node : -node) : 0) - 1;
    tied[edge] = static_cast<int>(exists && node > 0 && height[node - 1] == height[row]);
  }
  return Rcpp::List::create(Rcpp::Named("parent") = parent, Rcpp::Named("child") = child,
                            Rcpp::Named("tied") = tied);
}

// A dendrogram's nodes, parents first and from left to right. R would overflow its stack.
// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_dendrogram_nodes(SEXP root, int max_nodes) {
  struct Node {
    SEXP value;
    int parent;
  };
  std::vector<Node> nodes;
  std::vector<Node> pending{{root, 0}};
  while (!pending.empty()) {
    nodes.push_back(pending.back());
    pending.pop_back();
    const int count = static_cast<int>(nodes.size());
    if (count > max_nodes)
      throw std::invalid_argument("it is past the limit of ten million leaves");
    SEXP node = nodes.back().value;
    if (TYPEOF(node) != VECSXP) continue;
    for (R_xlen_t i = Rf_xlength(node); i-- > 0;) pending.push_back({VECTOR_ELT(node, i), count});
  }

  const auto count = static_cast<R_xlen_t>(nodes.size());
  Rcpp::IntegerVector parent(count);
  Rcpp::LogicalVector leaf(count);
  Rcpp::NumericVector height(count);
  Rcpp::NumericVector index(count);
  Rcpp::List label(count);
  SEXP height_name = Rf_install("height");
  SEXP label_name = Rf_install("label");
  for (R_xlen_t i = 0; i < count; ++i) {
    SEXP node = nodes[i].value;
    parent[i] = nodes[i].parent;
    leaf[i] = static_cast<int>(TYPEOF(node) != VECSXP || Rf_xlength(node) == 0);
    height[i] = number_or_na(Rf_getAttrib(node, height_name));
    index[i] = number_or_na(node);
    label[i] = Rf_getAttrib(node, label_name);
  }
  return Rcpp::List::create(Rcpp::Named("parent") = parent, Rcpp::Named("leaf") = leaf,
                            Rcpp::Named("height") = height, Rcpp::Named("index") = index,
                            Rcpp::Named("label") = label);
}

// [[Rcpp::export(rng = false)]]
std::vector<double> cpp_leaf_harmony(const Rcpp::IntegerMatrix& tips,
                                     const Rcpp::IntegerVector& classes) {
  return vstmix::tree::leaf_harmony(as_tree(tips), from_zero(classes));
}

// twins1 holds, for each leaf of the first tree, its index in the second; twins2 the reverse.
// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_leaf_disparity(const Rcpp::IntegerMatrix& tips1, const Rcpp::IntegerMatrix& tips2,
                              const Rcpp::IntegerVector& twins1, const Rcpp::IntegerVector& twins2,
                              const Rcpp::List& settings) {
  vstmix::Runtime runtime = vstmix::make_runtime(settings);
  const std::array<Tree, 2> trees{as_tree(tips1), as_tree(tips2)};
  const std::array<std::vector<int>, 2> twins{from_zero(twins1), from_zero(twins2)};
  std::array<std::vector<double>, 2> disparity;
  runtime.parallel_for(2, [&](std::size_t side, int /*worker*/) {
    disparity[side] =
        vstmix::tree::leaf_disparity(trees[side], trees[1 - side], twins[1 - side], runtime);
  });
  return Rcpp::List::create(disparity[0], disparity[1]);
}
