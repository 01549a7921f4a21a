// A partition under search, with its overlap with every drawn cluster. No table of pairs is needed:
// with f from loss.h and step(n) = f(n + 1) - f(n), adding an item to a cluster changes the
// expected loss by step(its size) - 2 * mean over draws of step(its overlap with the item's drawn
// cluster).
#ifndef VSTMIX_SUMMARY_PARTITION_H
#define VSTMIX_SUMMARY_PARTITION_H

#include <boost/align/aligned_allocator.hpp>
#include <cstddef>
#include <vector>

#include "summary/draws.h"
#include "summary/loss.h"
#include "support/runtime.h"

namespace vstmix::summary {

class Partition {
 public:
  static constexpr int nowhere = -1;
  // Clusters are scored in blocks that fill the widest pack.
  static constexpr int block = simd::widest_bytes / sizeof(float);

  // Every item starts nowhere.
  Partition(const Draws& draws, Loss loss, int max_clusters, Runtime& runtime);

  const Draws& draws() const { return draws_; }
  const std::vector<int>& labels() const { return labels_; }
  // The expected loss, less a constant.
  double loss() const { return loss_; }
  // A change in loss below this is rounding.
  double tolerance() const { return tolerance_; }
  // Table rows visited so far: a measure of time that is the same on every machine.
  double work() const { return work_; }

  // An empty cluster, or nowhere if there are too many.
  int empty_cluster() const;
  void move(int item, int cluster);
  // Moves the item to the cluster that minimizes the loss. Returns whether that changed its
  // cluster.
  bool assign_best_cluster(int item);
  // Where assign_best_cluster() would now put each item. It runs on threads.
  std::vector<int> best_clusters();
  // Merges the disjoint pairs of clusters that lower the loss most. Returns whether there were any.
  bool merge_pairs();

 private:
  void set_width(int width);
  template <bool Leaves, bool Joins>
  double recount(int item, int from, int to);
  // `step_sums` is room for a row of the tables.
  int best_cluster(int item, float* step_sums) const;
  double scoring_work(int item) const;
  void poll();
  double term(int size) const { return terms_[size]; }

  const Draws& draws_;
  Runtime& runtime_;
  int max_clusters_;
  // f(size), and f(size + 1) - f(size) in both precisions.
  std::vector<double> terms_, exact_steps_;
  std::vector<float> steps_;
  std::vector<int> labels_, sizes_;
  // Clusters from here on are empty.
  int used_ = 0;
  // A row for each drawn cluster and a column for each cluster: their overlap, and its step.
  std::size_t width_ = 0;
  std::vector<int> overlaps_;
  std::vector<float, boost::alignment::aligned_allocator<float, simd::widest_bytes>> overlap_steps_,
      step_sums_;
  double loss_ = 0;
  double tolerance_;
  double work_ = 0;
  double next_poll_ = 0;
};

}  // namespace vstmix::summary

#endif
