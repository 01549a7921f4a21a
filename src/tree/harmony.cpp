#include "tree/harmony.h"

#include <algorithm>
#include <limits>

namespace vstmix::tree {
namespace {

// A clade of one class's tips, on the way down from the root.
struct Ancestor {
  int begin;
  int members;
  double purity;
  // Over the class's tips outside this clade, the summed purity of the clade that joins them to it.
  double outside;

  double outside_of(int child_members) const {
    return outside + purity * (members - child_members);
  }
};

class ClassScorer {
 public:
  // Visits clades and tips from right to left, parents first.
  void score(const Tip* tips, int count, std::vector<double>& harmony) {
    clades_.clear();
    ancestors_.clear();
    list_clades(tips, count, clades_);
    for (int position = count - 1; position >= 0; --position) {
      while (!ancestors_.empty() && ancestors_.back().begin > position) ancestors_.pop_back();
      for (; !clades_.empty() && clades_.back().end > position; clades_.pop_back()) {
        const Clade& clade = clades_.back();
        const int members = clade.end - clade.begin;
        const double outside = ancestors_.empty() ? 0 : ancestors_.back().outside_of(members);
        ancestors_.push_back(
            {clade.begin, members, static_cast<double>(members) / clade.size, outside});
      }
      harmony[tips[position].leaf] = ancestors_.back().outside_of(1) / (count - 1);
    }
  }

 private:
  std::vector<Clade> clades_;
  std::vector<Ancestor> ancestors_;
};

}  // namespace

std::vector<double> leaf_harmony(const Tree& tree, const std::vector<int>& classes) {
  std::vector<int> sizes(std::max(0, *std::max_element(classes.begin(), classes.end()) + 1));
  for (const Tip& tip : tree) ++sizes[classes[tip.leaf]];

  std::vector<Tip> by_class(tree.size());
  std::vector<Group> groups;
  groups.reserve(sizes.size());
  Tip* start = by_class.data();
  for (const int size : sizes) {
    groups.push_back({start});
    start += size;
  }
  LcaSizeReader reader;
  const auto class_of = [&](int leaf) { return &groups[classes[leaf]]; };
  restrict_to_groups(tree.data(), static_cast<int>(tree.size()), class_of, reader);

  std::vector<double> harmony(classes.size(), std::numeric_limits<double>::quiet_NaN());
  ClassScorer scorer;
  start = by_class.data();
  for (const int size : sizes) {
    if (size > 1) scorer.score(start, size, harmony);
    start += size;
  }
  return harmony;
}

}  // namespace vstmix::tree
