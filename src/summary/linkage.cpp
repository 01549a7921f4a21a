#include "summary/linkage.h"

#include <algorithm>
#include <limits>
#include <numeric>

#include "summary/coclustering.h"

namespace vstmix::summary {
namespace {

// Links n leaves by a chain of nearest neighbours (Murtagh 1983). `triangle` holds their
// dissimilarities in the order of R's dist, and is overwritten. Children come before parents.
std::vector<Merge> average_linkage(std::vector<double>& triangle, int n) {
  // A branch keeps the index of one of its leaves.
  const auto apart = [&](int a, int b) -> double& {
    const std::size_t low = std::min(a, b);
    return triangle[low * (2 * n - low - 3) / 2 + std::max(a, b) - 1];
  };
  std::vector<int> open = input_order(n), nodes = open, sizes(n, 1), chain;
  std::vector<Merge> merges;
  while (open.size() > 1) {
    if (chain.empty()) chain.push_back(open.front());
    const int last = chain.back();
    const int previous = chain.size() > 1 ? chain[chain.size() - 2] : last;
    // A tie goes to the previous branch, or the chain could run in a circle.
    int nearest = previous;
    double min_distance =
        previous == last ? std::numeric_limits<double>::max() : apart(last, previous);
    for (const int other : open) {
      if (other == last || apart(last, other) >= min_distance) continue;
      min_distance = apart(last, other);
      nearest = other;
    }
    if (nearest != previous) {
      chain.push_back(nearest);
      continue;
    }
    chain.resize(chain.size() - 2);
    const auto [kept, closed] = std::minmax(last, previous);
    open.erase(std::lower_bound(open.begin(), open.end(), closed));
    sizes[kept] += sizes[closed];
    const double fraction = static_cast<double>(sizes[closed]) / sizes[kept];
    for (const int other : open) {
      if (other != kept)
        apart(kept, other) += fraction * (apart(closed, other) - apart(kept, other));
    }
    merges.push_back({nodes[kept], nodes[closed], min_distance});
    nodes[kept] = n + static_cast<int>(merges.size()) - 1;
  }
  return merges;
}

}  // namespace

std::vector<Merge> link_within_blocks(const RawDraws& raw, const Blocks& blocks, int branches,
                                      Runtime& runtime) {
  const int leaves = static_cast<int>(blocks.items.size());
  std::vector<int> starts{0};
  std::partial_sum(blocks.sizes.begin(), blocks.sizes.end(), std::back_inserter(starts));
  std::vector<Merge> merges(leaves - blocks.sizes.size());
  std::vector<std::vector<double>> triangles(runtime.threads());
  runtime.parallel_for(blocks.sizes.size(), [&](std::size_t b, int worker) {
    const int size = blocks.sizes[b];
    const auto first = blocks.items.begin() + starts[b];
    const MatrixView points{blocks.points.column(starts[b]), blocks.points.rows,
                            static_cast<std::size_t>(size)};
    std::vector<double>& triangle = triangles[worker];
    triangle.resize(points.columns * (points.columns - 1) / 2);
    Runtime one_thread({1, runtime.instruction_set(), nullptr});
    dissimilarities(Draws(raw, {first, first + size}, one_thread), points, triangle.data(),
                    one_thread);
    const int earlier = starts[b] - static_cast<int>(b);
    const auto renumbered = [&](int node) {
      return node < size ? starts[b] + node : leaves + earlier + node - size;
    };
    auto next = merges.begin() + earlier;
    for (const Merge& merge : average_linkage(triangle, size)) {
      *next++ = {renumbered(merge.left), renumbered(merge.right), merge.height};
    }
  });
  merges = sort_merges(merges, leaves);
  merges.resize(std::min<std::size_t>(merges.size(), std::max(leaves - branches, 0)));
  return merges;
}

}  // namespace vstmix::summary
