// Distances between partitions. Both losses have the form
//   sum f(size of a cluster of A) + sum f(size of a cluster of B) - 2 sum f(size of an overlap).
#ifndef VSTMIX_SUMMARY_LOSS_H
#define VSTMIX_SUMMARY_LOSS_H

#include <cmath>
#include <vector>

namespace vstmix::summary {

enum class Loss : int { variation_of_information = 0, binder = 1 };

// f for each size up to `items`. The distance is then in bits, or a fraction of all pairs of items.
inline std::vector<double> loss_terms(Loss loss, int items) {
  std::vector<double> terms(items + 1);
  const double n = items;
  for (int size = 2; size <= items; ++size) {
    const double x = size;
    terms[size] = loss == Loss::binder ? x * (x - 1) / (n * (n - 1)) : x * std::log2(x) / n;
  }
  return terms;
}

}  // namespace vstmix::summary

#endif
