#include "summary/partition.h"

#include <algorithm>
#include <array>
#include <limits>
#include <tuple>

#include "support/share_work.h"

namespace vstmix::summary {
namespace {

// As a fraction of the largest term of the loss.
constexpr double rounding = 1e-12;
// Rows of the tables between looks for an interrupt, each of which reads the clock.
constexpr double work_between_checks = 1e6;

// Sums the first columns of the rows of an item's drawn clusters, in the same order on every
// instruction set. Eight rows at a time keep the running total from holding up the loads.
template <class P>
VSTMIX_KERNEL inline void sum_rows(const float* table, std::size_t width, int columns,
                                   const Draws& draws, int item, float* totals) {
  const Label* labels = draws.history(item);
  const int* first_drawn = draws.first_drawn();
  const int count = draws.draws();
  const auto row = [&](int s)
                       VSTMIX_KERNEL { return table + (first_drawn[s] + labels[s]) * width; };
  for (int k = 0; k < columns; k += P::lanes) P(0.0F).store(totals + k);
  int s = 0;
  for (; s + 8 <= count; s += 8) {
    const std::array<const float*, 8> rows{row(s),     row(s + 1), row(s + 2), row(s + 3),
                                           row(s + 4), row(s + 5), row(s + 6), row(s + 7)};
    for (int k = 0; k < columns; k += P::lanes) {
      const auto two = [&](int i) VSTMIX_KERNEL {
        return P::load(rows[i] + k) + P::load(rows[i + 1] + k);
      };
      (P::load(totals + k) + ((two(0) + two(2)) + (two(4) + two(6)))).store(totals + k);
    }
  }
  for (; s < count; ++s) {
    for (int k = 0; k < columns; k += P::lanes) {
      (P::load(totals + k) + P::load(row(s) + k)).store(totals + k);
    }
  }
}

template <class Table>
void widen(Table& table, std::size_t rows, std::size_t from, std::size_t to) {
  Table wider(rows * to);
  for (std::size_t row = 0; row < rows; ++row) {
    std::copy_n(table.data() + row * from, from, wider.data() + row * to);
  }
  table.swap(wider);
}

}  // namespace

Partition::Partition(const Draws& draws, Loss loss, int max_clusters, Runtime& runtime)
    : draws_(draws),
      runtime_(runtime),
      max_clusters_(max_clusters),
      terms_(loss_terms(loss, draws.items() + 1)),
      exact_steps_(draws.items() + 1),
      steps_(draws.items() + 1),
      labels_(draws.items(), nowhere),
      tolerance_(rounding * terms_.back()) {
  for (std::size_t size = 0; size < steps_.size(); ++size) {
    exact_steps_[size] = terms_[size + 1] - terms_[size];
    steps_[size] = static_cast<float>(exact_steps_[size]);
  }
  set_width(block);
}

void Partition::set_width(int width) {
  const int padded = (std::min(width, max_clusters_) + block - 1) / block * block;
  widen(overlaps_, draws_.drawn_clusters(), width_, padded);
  widen(overlap_steps_, draws_.drawn_clusters(), width_, padded);
  width_ = padded;
  sizes_.resize(width_);
  step_sums_.resize(width_);
}

int Partition::empty_cluster() const {
  const int cluster = static_cast<int>(std::find(sizes_.begin(), sizes_.end(), 0) - sizes_.begin());
  return cluster < max_clusters_ ? cluster : nowhere;
}

// Counts an item out of one cluster and into another, and returns the exact change in loss. One
// pass serves both, since their overlaps with a drawn cluster mostly share a line of the cache.
template <bool Leaves, bool Joins>
double Partition::recount(int item, int from, int to) {
  const Label* labels = draws_.history(item);
  const int* first_drawn = draws_.first_drawn();
  const int draws = draws_.draws();
  double lost = 0;
  double gained = 0;
  for (int s = 0; s < draws; ++s) {
    const std::size_t row = (first_drawn[s] + labels[s]) * width_;
    if constexpr (Leaves) {
      const int overlap = --overlaps_[row + from];
      overlap_steps_[row + from] = steps_[overlap];
      lost += exact_steps_[overlap];
    }
    if constexpr (Joins) {
      const int overlap = overlaps_[row + to]++;
      overlap_steps_[row + to] = steps_[overlap + 1];
      gained += exact_steps_[overlap];
    }
  }
  work_ += Leaves && Joins ? 2.0 * draws : draws;
  double change = 2 * (lost - gained) / draws;
  if constexpr (Leaves) change -= exact_steps_[--sizes_[from]];
  if constexpr (Joins) change += exact_steps_[sizes_[to]++];
  return change;
}

void Partition::move(int item, int cluster) {
  const int current = labels_[item];
  if (cluster == current) return;
  if (cluster >= static_cast<int>(width_)) set_width(cluster + cluster / 2);
  if (current == nowhere) {
    loss_ += recount<false, true>(item, current, cluster);
  } else if (cluster == nowhere) {
    loss_ += recount<true, false>(item, current, cluster);
  } else {
    loss_ += recount<true, true>(item, current, cluster);
  }
  labels_[item] = cluster;
  used_ = std::max(used_, cluster + 1);
  while (used_ > 0 && sizes_[used_ - 1] == 0) --used_;
  poll();
}

void Partition::poll() {
  if (work_ < next_poll_) return;
  next_poll_ = work_ + work_between_checks;
  runtime_.check_interrupt();
}

double Partition::scoring_work(int item) const {
  const int passes = (used_ + block - 1) / block + (labels_[item] == nowhere ? 0 : 1);
  return static_cast<double>(draws_.draws()) * passes;
}

int Partition::best_cluster(int item, float* step_sums) const {
  const Label* labels = draws_.history(item);
  const int* first_drawn = draws_.first_drawn();
  const int draws = draws_.draws();
  simd::dispatch(runtime_.instruction_set(), [&](auto width) VSTMIX_KERNEL {
    sum_rows<simd::Pack<float, width.bytes>>(overlap_steps_.data(), width_, used_, draws_, item,
                                             step_sums);
  });
  const auto cost = [draws](float step, float step_sum) { return step - 2.0 * step_sum / draws; };

  const int current = labels_[item];
  int best = current;
  double min_cost = std::numeric_limits<double>::infinity();
  if (current != nowhere) {
    // The table counts the item itself in its current cluster.
    const int* column = overlaps_.data() + current;
    const auto step = [&](int s) {
      return steps_[column[(first_drawn[s] + labels[s]) * width_] - 1];
    };
    float step_sum = draws % 2 == 0 ? 0 : step(0);
    for (int s = draws % 2; s < draws; s += 2) step_sum += step(s) + step(s + 1);
    min_cost = cost(steps_[sizes_[current] - 1], step_sum);
  }
  for (int cluster = 0; cluster < used_; ++cluster) {
    if (cluster == current || sizes_[cluster] == 0) continue;
    const double here = cost(steps_[sizes_[cluster]], step_sums[cluster]);
    if (here < min_cost) std::tie(min_cost, best) = std::make_tuple(here, cluster);
  }
  const int alone = min_cost > 0 ? empty_cluster() : nowhere;
  return alone == nowhere ? best : alone;
}

std::vector<int> Partition::best_clusters() {
  std::vector<int> best(draws_.items());
  share_items(runtime_, draws_.items(), [&](int item) {
    std::vector<float> step_sums(width_);
    best[item] = best_cluster(item, step_sums.data());
  });
  for (int item = 0; item < draws_.items(); ++item) work_ += scoring_work(item);
  return best;
}

bool Partition::assign_best_cluster(int item) {
  poll();
  const int current = labels_[item];
  const int best = best_cluster(item, step_sums_.data());
  work_ += scoring_work(item);
  if (best == current) return false;
  const double before = loss_;
  move(item, best);
  // Single precision proposes, and double precision decides, so a search cannot go in circles.
  if (current == nowhere || loss_ < before - tolerance_) return true;
  move(item, current);
  loss_ = before;
  return false;
}

bool Partition::merge_pairs() {
  const std::size_t clusters = used_;
  const auto joined = [&](int a, int b) { return term(a + b) - term(a) - term(b); };
  std::vector<double> shared(clusters * clusters);
  std::vector<int> present(clusters);
  for (int drawn = 0; drawn < draws_.drawn_clusters(); ++drawn) {
    const int* row = overlaps_.data() + drawn * width_;
    int present_count = 0;
    for (int cluster = 0; cluster < used_; ++cluster) {
      present[present_count] = cluster;
      // Merging a lone item is a single move, which the search makes anyway.
      present_count += static_cast<int>(row[cluster] > 0) & static_cast<int>(sizes_[cluster] > 1);
    }
    for (int i = 1; i < present_count; ++i) {
      for (int j = 0; j < i; ++j) {
        shared[present[i] * clusters + present[j]] += joined(row[present[i]], row[present[j]]);
      }
    }
    work_ += 0.5 * (used_ + present_count * present_count);
    poll();
  }

  std::vector<std::tuple<double, int, int>> merges;
  for (int a = 1; a < used_; ++a) {
    for (int b = 0; b < a; ++b) {
      const double change =
          joined(sizes_[a], sizes_[b]) - 2 * shared[a * clusters + b] / draws_.draws();
      if (change < -tolerance_) merges.emplace_back(change, a, b);
    }
  }
  std::sort(merges.begin(), merges.end());
  std::vector<int> target(clusters, nowhere);
  for (const auto& [change, a, b] : merges) {
    if (target[a] == nowhere && target[b] == nowhere) {
      target[a] = target[b] = sizes_[a] > sizes_[b] ? a : b;
    }
  }
  for (int item = 0; item < draws_.items(); ++item) {
    if (target[labels_[item]] != nowhere) move(item, target[labels_[item]]);
  }
  return !merges.empty();
}

}  // namespace vstmix::summary
