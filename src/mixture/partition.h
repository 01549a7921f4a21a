// The clusters of one chain, and which item is in which.
#ifndef VSTMIX_MIXTURE_PARTITION_H
#define VSTMIX_MIXTURE_PARTITION_H

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "mixture/cluster.h"

namespace vstmix::mixture {

// Closed clusters keep their storage, so it allocates only when it has more clusters than ever.
class Partition {
 public:
  Partition(const Layout& layout, const Items& items)
      : layout_(layout), items_(items), labels_(items.padded_count(), -1) {}

  const Items& items() const { return items_; }
  int count() const { return count_; }
  // Padded with -1 to full blocks.
  int* labels() { return labels_.data(); }
  const int* labels() const { return labels_.data(); }

  Cluster& operator[](int k) { return clusters_[k]; }
  const Cluster& operator[](int k) const { return clusters_[k]; }
  Cluster* begin() { return clusters_.data(); }
  Cluster* end() { return begin() + count_; }
  const Cluster* begin() const { return clusters_.data(); }
  const Cluster* end() const { return begin() + count_; }

  void assign(const std::vector<int>& labels) {
    const int n = items_.count();
    const auto outside = [n](int label) { return label < 0 || label >= n; };
    if (labels.size() != static_cast<std::size_t>(n) ||
        std::any_of(labels.begin(), labels.end(), outside)) {
      throw std::invalid_argument("The saved labels do not fit the items.");
    }
    std::copy(labels.begin(), labels.end(), labels_.begin());
    recount();
    if (std::any_of(begin(), end(), [](const Cluster& cluster) { return cluster.size() == 0; })) {
      throw std::invalid_argument("The saved labels skip a cluster.");
    }
  }

  // Takes the moments afresh from the items and labels, which also sheds the rounding error of
  // rank-one updates.
  void recount() {
    count_ = 0;
    for (int i = 0; i < items_.count(); ++i) {
      while (count_ <= labels_[i]) open();
      clusters_[labels_[i]].moments.add(items_[i]);
    }
  }

  // Appends an empty cluster.
  Cluster& open() {
    if (clusters_.size() == static_cast<std::size_t>(count_)) clusters_.emplace_back(layout_);
    clusters_[count_].moments.clear();
    return clusters_[count_++];
  }

  // Drops a cluster that no item is labelled with. The last cluster takes its number.
  void close(int k) {
    if (k == --count_) return;
    std::swap(clusters_[k], clusters_[count_]);
    std::replace(labels_.begin(), labels_.end(), count_, k);
  }

 private:
  Layout layout_;
  const Items& items_;
  std::vector<int> labels_;
  std::vector<Cluster> clusters_;
  int count_ = 0;
};

}  // namespace vstmix::mixture

#endif
