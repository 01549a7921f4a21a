#include "summary/partners.h"

#include <algorithm>

#include "summary/coclustering.h"

namespace vstmix::summary {
namespace {

bool is_better(const Partner& a, const Partner& b) {
  return a.probability != b.probability ? a.probability > b.probability : a.distance < b.distance;
}

void search_block(const RawDraws& raw, const MatrixView& points, const PartnerBlock& block,
                  int count, std::vector<Partner>& partners, Runtime& runtime) {
  std::vector<int> items = block.members;
  items.insert(items.end(), block.others.begin(), block.others.end());
  const std::size_t n = items.size();
  std::vector<double> matrix(n * n);
  coclustering_matrix(Draws(raw, items, runtime), matrix.data(), runtime);
  runtime.parallel_for(block.members.size(), [&](std::size_t index, int /*worker*/) {
    const int item = items[index];
    const double* probabilities = &matrix[index * n];
    Partner* first = &partners[static_cast<std::size_t>(item) * count];
    Partner* last = first + count - 1;
    for (std::size_t other = 0; other < n; ++other) {
      if (probabilities[other] < last->probability || other == index) continue;
      const Partner candidate{
          items[other], probabilities[other],
          squared_distance(points.column(item), points.column(items[other]), points.rows)};
      if (!is_better(candidate, *last)) continue;
      *last = candidate;
      std::rotate(std::upper_bound(first, last, candidate, is_better), last, last + 1);
    }
  });
}

}  // namespace

std::vector<Partner> find_partners(const RawDraws& raw, const MatrixView& points,
                                   const std::vector<PartnerBlock>& blocks, int count,
                                   Runtime& runtime) {
  std::vector<Partner> partners(static_cast<std::size_t>(raw.items) * count);
  if (blocks.size() == 1) {
    search_block(raw, points, blocks.front(), count, partners, runtime);
    return partners;
  }
  runtime.parallel_for(blocks.size(), [&](std::size_t b, int /*worker*/) {
    Runtime one_thread({1, runtime.instruction_set(), nullptr});
    search_block(raw, points, blocks[b], count, partners, one_thread);
  });
  return partners;
}

}  // namespace vstmix::summary
