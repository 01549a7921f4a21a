// A rooted tree as the set of its clades, held in two flat arrays so that no walk needs recursion.
#ifndef VSTMIX_TREE_TREE_H
#define VSTMIX_TREE_TREE_H

#include <vector>

namespace vstmix::tree {

// Nodes are numbered from 0, leaves first. The arrays belong to the caller.
struct Edges {
  int leaves;
  int count;
  const int* parent;
  const int* child;
  // Not 0 if the child is as high as its parent, and so is not a separate clade.
  const int* tied;
};

// One position in a row of leaves in which every clade is a run.
struct Tip {
  int leaf;
  // Leaf count of the lowest common ancestor (LCA) of this tip and the previous one. Nested clades
  // differ in size, so the largest `lca_size` between two tips is the size of the clade that joins
  // them.
  int lca_size;
};

// Each clade starts with its largest child, or with a tied part of it.
using Tree = std::vector<Tip>;

// The tree of the leaves with keep[leaf] set. Throws if the edges do not form one rooted tree.
Tree make_tree(const Edges& edges, const std::vector<bool>& keep);

// Tips begin to end - 1 of a row. If the row is a selection, size counts the other leaves too.
struct Clade {
  int begin;
  int end;
  int size;
};

// Appends each clade that joins two or more of the tips, children before parents. The first
// tip's `lca_size` is ignored.
void list_clades(const Tip* tips, int count, std::vector<Clade>& clades);

// Reads a row's LCA sizes in order, and returns that of the latest tip and any earlier one.
class LcaSizeReader {
 public:
  void restart() { peaks_.clear(); }
  void read(int position, int lca_size);
  int get_lca_size_since(int position) const;

 private:
  struct Peak {
    int position;
    int lca_size;
  };
  // LCA sizes larger than every later one.
  std::vector<Peak> peaks_;
};

// Where one group's tips go, and the position at which the last of them stood.
struct Group {
  Tip* next;
  int last_position = -1;
};

// Writes the subtree that each group of leaves induces: its tips as a separate row, with LCA sizes
// to match. group_of(leaf) is null for a leaf in no group.
template <class GroupOf>
void restrict_to_groups(const Tip* tips, int count, const GroupOf& group_of,
                        LcaSizeReader& reader) {
  reader.restart();
  for (int position = 0; position < count; ++position) {
    if (position > 0) reader.read(position, tips[position].lca_size);
    Group* group = group_of(tips[position].leaf);
    if (group == nullptr) continue;
    const int lca_size =
        group->last_position < 0 ? 0 : reader.get_lca_size_since(group->last_position);
    *group->next++ = {tips[position].leaf, lca_size};
    group->last_position = position;
  }
}

}  // namespace vstmix::tree

#endif
