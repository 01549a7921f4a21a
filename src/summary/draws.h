// Partitions drawn from a posterior, packed for the summaries.
#ifndef VSTMIX_SUMMARY_DRAWS_H
#define VSTMIX_SUMMARY_DRAWS_H

#include <cstddef>
#include <cstdint>
#include <vector>

#include "support/runtime.h"

namespace vstmix::summary {

using Label = std::uint16_t;

// Labels from 1 to largest, each item's together. It belongs to the caller.
struct RawDraws {
  const int* labels;
  int draws;
  int items;
  int largest;
};

// Each draw's clusters have consecutive labels from 0. The clusters of all the draws together are
// the drawn clusters, and are numbered in one sequence.
class Draws {
 public:
  static constexpr int max_clusters = 65535;

  // Item i is item order[i] of raw. Throws if a draw has too many clusters.
  Draws(const RawDraws& raw, const std::vector<int>& order, Runtime& runtime);
  // Chosen items of another, in evenly spaced draws.
  Draws(const Draws& all, const std::vector<int>& items, int draws);

  int draws() const { return draws_; }
  int items() const { return items_; }
  int drawn_clusters() const { return first_drawn_.back(); }
  int clusters(int draw) const { return first_drawn_[draw + 1] - first_drawn_[draw]; }
  int largest_draw() const;

  // An item's label in every draw.
  const Label* history(int item) const {
    return labels_.data() + static_cast<std::size_t>(item) * draws_;
  }
  // For each draw, the number of its first cluster; then the count of all.
  const int* first_drawn() const { return first_drawn_.data(); }
  // Calls use(drawn cluster) for an item's in every draw.
  template <class Use>
  void visit_drawn(int item, const Use& use) const {
    const Label* labels = history(item);
    const int* first = first_drawn();
    for (int s = 0, count = draws_; s < count; ++s) use(first[s] + labels[s]);
  }
  std::vector<int> partition(int draw) const;

 private:
  int draws_;
  int items_;
  std::vector<Label> labels_;
  std::vector<int> first_drawn_;
};

std::vector<int> input_order(int items);

// A scrambled order that depends on the items' histories and not on their input order.
std::vector<int> scrambled_order(const RawDraws& raw, Runtime& runtime);

}  // namespace vstmix::summary

#endif
