#include "tree/tree.h"

#include <algorithm>
#include <climits>
#include <cstddef>
#include <stdexcept>

namespace vstmix::tree {
namespace {

constexpr int none = -1;
// Nodes are prefetched this many steps early, which covers the wait for main memory.
constexpr int lookahead = 32;

// What the walk up finds out about a node with children.
struct Counts {
  int parent;
  int waiting;     // Its children not yet counted.
  int size;        // Its leaves.
  int heavy_size;  // Those of its largest child.
};

// Where the walk down puts that node's children.
struct Positions {
  int first;       // The position of its first tip, which is kept for its largest child.
  int next;        // The next free position for any other child.
  int clade_size;  // Of the clade that it is, or is a tied part of.
  int first_size;  // Of the child that goes first, or 0 once that has a position.
};

// The walk down replaces a fork's counts by its positions. They share their memory, because the
// time for a large tree is that of fetching forks.
union Fork {
  Counts counts{none, 0, 0, 0};
  Positions positions;
};

// Nodes with children are kept apart from leaves, which need only a parent.
class Builder {
 public:
  explicit Builder(const Edges& edges) : leaves_(edges.leaves), leaf_parent_(edges.leaves, none) {
    const int nodes = edges.count + 1;
    if (leaves_ < 1 || leaves_ >= nodes) throw std::invalid_argument("it has too few branches");
    forks_.resize(nodes - leaves_);
    tied_.resize(nodes);
    for (int edge = 0; edge < nodes - 1; ++edge) {
      const int parent = edges.parent[edge];
      const int child = edges.child[edge];
      if (child < 0 || child >= nodes || parent < leaves_ || parent >= nodes) {
        throw std::invalid_argument("a branch refers to a node that does not exist");
      }
      ++counts(parent).waiting;
    }
    for (int edge = 0; edge < nodes - 1; ++edge) {
      if (edge + lookahead < nodes - 1)
        __builtin_prefetch(&parent_of(edges.child[edge + lookahead]));
      const int child = edges.child[edge];
      if (parent_of(child) != none) throw std::invalid_argument("a node is joined twice");
      parent_of(child) = edges.parent[edge];
      if (edges.tied[edge] != 0) tied_[child] = true;
    }
    const auto childless = [](const Fork& fork) { return fork.counts.waiting == 0; };
    if (std::any_of(forks_.begin(), forks_.end(), childless)) {
      throw std::invalid_argument("a branch ends in no leaf");
    }
  }

  Tree build(const std::vector<bool>& keep) {
    const std::vector<int> upward = count_leaves(keep);
    Tree tree(counts(upward.back()).size, Tip{0, 0});
    for (auto node = upward.rbegin(); node != upward.rend(); ++node) {
      if (upward.rend() - node > lookahead) prefetch(counts(node[lookahead]).parent);
      const Counts node_counts = counts(*node);
      if (node_counts.size == 0) continue;
      const int first = node_counts.parent == none
                            ? 0
                            : assign_position(node_counts.size, node_counts.parent, tree);
      const int clade_size =
          tied_[*node] ? fork(node_counts.parent).positions.clade_size : node_counts.size;
      fork(*node).positions = {first, first + node_counts.heavy_size, clade_size,
                               node_counts.heavy_size};
    }
    for (int leaf = 0; leaf < leaves_; ++leaf) {
      if (leaf + lookahead < leaves_) prefetch(leaf_parent_[leaf + lookahead]);
      if (keep[leaf]) tree[assign_position(1, leaf_parent_[leaf], tree)].leaf = leaf;
    }
    return tree;
  }

 private:
  Fork& fork(int node) { return forks_[node - leaves_]; }
  Counts& counts(int node) { return fork(node).counts; }

  int& parent_of(int node) { return node < leaves_ ? leaf_parent_[node] : counts(node).parent; }

  // A large tree's forks lie far apart in memory. GCC drops the call unless it is inlined.
  __attribute__((always_inline)) void prefetch(int node) {
    if (node != none) __builtin_prefetch(&fork(node));
  }

  // Returns the forks, children before parents. A fork on a cycle is never counted.
  std::vector<int> count_leaves(const std::vector<bool>& keep) {
    std::vector<int> upward;
    upward.reserve(forks_.size());
    const auto pass_up = [&](int size, int parent) {
      if (parent == none) return;
      Counts& above = counts(parent);
      above.size += size;
      above.heavy_size = std::max(above.heavy_size, size);
      --above.waiting;
    };
    for (int leaf = 0; leaf < leaves_; ++leaf) {
      if (leaf + lookahead < leaves_) prefetch(leaf_parent_[leaf + lookahead]);
      pass_up(keep[leaf] ? 1 : 0, leaf_parent_[leaf]);
    }
    // In the order of their numbers where that is possible, since it is their order in memory.
    const int nodes = leaves_ + static_cast<int>(forks_.size());
    for (int latest = leaves_; latest < nodes; ++latest) {
      if (latest + lookahead < nodes) prefetch(counts(latest + lookahead).parent);
      for (int node = latest; node != none && node <= latest && counts(node).waiting == 0;
           node = counts(node).parent) {
        upward.push_back(node);
        pass_up(counts(node).size, counts(node).parent);
      }
    }
    if (upward.size() < forks_.size()) throw std::invalid_argument("its branches form a cycle");
    return upward;
  }

  // Returns the position of a child's first tip.
  int assign_position(int size, int parent, Tree& tree) {
    Positions& above = fork(parent).positions;
    if (size == above.first_size) {
      above.first_size = 0;
      return above.first;
    }
    const int first = above.next;
    above.next += size;
    tree[first].lca_size = above.clade_size;
    return first;
  }

  int leaves_;
  std::vector<int> leaf_parent_;
  std::vector<Fork> forks_;
  std::vector<bool> tied_;
};

}  // namespace

Tree make_tree(const Edges& edges, const std::vector<bool>& keep) {
  return Builder(edges).build(keep);
}

void list_clades(const Tip* tips, int count, std::vector<Clade>& clades) {
  if (count < 2) return;
  // There are fewer clades than tips, so the open ones can stack up from the far end.
  std::size_t closed = clades.size();
  const std::size_t bottom = closed + count - 1;
  clades.resize(bottom);
  std::size_t open = bottom;
  for (int position = 1; position <= count; ++position) {
    const int lca_size = position < count ? tips[position].lca_size : INT_MAX;
    int begin = position - 1;
    for (; open < bottom && clades[open].size < lca_size; ++open) {
      begin = clades[open].begin;
      clades[closed++] = {begin, position, clades[open].size};
    }
    if (position < count && (open == bottom || clades[open].size > lca_size)) {
      clades[--open] = {begin, 0, lca_size};
    }
  }
  clades.resize(closed);
}

void LcaSizeReader::read(int position, int lca_size) {
  while (!peaks_.empty() && peaks_.back().lca_size <= lca_size) peaks_.pop_back();
  peaks_.push_back({position, lca_size});
}

int LcaSizeReader::get_lca_size_since(int position) const {
  const auto passed = [position](const Peak& peak) { return peak.position <= position; };
  return std::partition_point(peaks_.begin(), peaks_.end(), passed)->lca_size;
}

}  // namespace vstmix::tree
