#include "summary/draws.h"

#include <algorithm>
#include <atomic>
#include <numeric>
#include <stdexcept>

#include "support/evenly_spaced.h"
#include "support/share_work.h"

namespace vstmix::summary {
namespace {

// Their numbers must fit in an int.
constexpr int max_drawn = 1 << 30;

const int* raw_history(const RawDraws& raw, int item) {
  return raw.labels + static_cast<std::size_t>(item) * raw.draws;
}

}  // namespace

Draws::Draws(const RawDraws& raw, const std::vector<int>& order, Runtime& runtime)
    : draws_(raw.draws),
      items_(static_cast<int>(order.size())),
      labels_(order.size() * raw.draws),
      first_drawn_(raw.draws + 1) {
  // As many draws at a time as have their tables of labels in the cache, and at least enough to use
  // full lines of it.
  constexpr std::size_t cached_entries = 1 << 18;
  constexpr std::size_t fewest_draws = 16;
  const std::size_t width = static_cast<std::size_t>(raw.largest) + 1;
  const int block = static_cast<int>(std::max(fewest_draws, cached_entries / width));
  for (int begin = 0; begin < draws_; begin += block) {
    const int count = std::min(block, draws_ - begin);
    std::vector<std::atomic<bool>> seen(count * width);
    share_items(runtime, items_, [&](int item) {
      const int* labels = raw_history(raw, order[item]) + begin;
      for (int s = 0; s < count; ++s) {
        // Reading first keeps the threads from writing to one line of the cache.
        std::atomic<bool>& entry = seen[s * width + labels[s]];
        if (!entry.load(std::memory_order_relaxed)) entry.store(true, std::memory_order_relaxed);
      }
    });
    std::vector<Label> table(seen.size());
    for (int s = 0; s < count; ++s) {
      int used = 0;
      for (std::size_t entry = s * width; entry < (s + 1) * width; ++entry) {
        if (seen[entry]) table[entry] = static_cast<Label>(used++);
      }
      if (used > max_clusters) throw std::length_error("a draw has more than 65,535 clusters");
      first_drawn_[begin + s + 1] = first_drawn_[begin + s] + used;
      if (first_drawn_[begin + s + 1] > max_drawn) {
        throw std::length_error("the draws have more than 2^30 clusters in all");
      }
    }
    share_items(runtime, items_, [&](int item) {
      const int* labels = raw_history(raw, order[item]) + begin;
      Label* packed = labels_.data() + static_cast<std::size_t>(item) * draws_ + begin;
      for (int s = 0; s < count; ++s) packed[s] = table[s * width + labels[s]];
    });
  }
}

Draws::Draws(const Draws& all, const std::vector<int>& items, int draws)
    : draws_(draws), items_(static_cast<int>(items.size())), first_drawn_(draws + 1) {
  std::vector<int> chosen(draws);
  for (int s = 0; s < draws; ++s) {
    chosen[s] = evenly_spaced(s, draws, all.draws());
    first_drawn_[s + 1] = first_drawn_[s] + all.clusters(chosen[s]);
  }
  labels_.resize(items.size() * draws);
  Label* packed = labels_.data();
  for (const int item : items) {
    const Label* labels = all.history(item);
    for (const int draw : chosen) *packed++ = labels[draw];
  }
}

int Draws::largest_draw() const {
  int largest = 0;
  for (int s = 0; s < draws_; ++s) largest = std::max(largest, clusters(s));
  return largest;
}

std::vector<int> Draws::partition(int draw) const {
  std::vector<int> labels(items_);
  for (int item = 0; item < items_; ++item) labels[item] = history(item)[draw];
  return labels;
}

std::vector<int> input_order(int items) {
  std::vector<int> order(items);
  std::iota(order.begin(), order.end(), 0);
  return order;
}

std::vector<int> scrambled_order(const RawDraws& raw, Runtime& runtime) {
  std::vector<std::uint64_t> hashes(raw.items);
  share_items(runtime, raw.items, [&](int item) {
    const int* labels = raw_history(raw, item);
    std::uint64_t hash = 0;
    for (int s = 0; s < raw.draws; ++s) hash = (hash + labels[s]) * 0x9e3779b97f4a7c15 ^ hash >> 29;
    hashes[item] = hash;
  });
  std::vector<int> order = input_order(raw.items);
  std::stable_sort(order.begin(), order.end(), [&](int a, int b) { return hashes[a] < hashes[b]; });
  return order;
}

}  // namespace vstmix::summary
