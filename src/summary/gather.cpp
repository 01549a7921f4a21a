#include "summary/gather.h"

#include "support/share_work.h"

namespace vstmix::summary {

void gather_draws(const std::vector<ChainLabels>& chains, int items, int* result,
                  Runtime& runtime) {
  std::size_t draws = 0;
  for (const ChainLabels& chain : chains) draws += chain.draws;
  share_items(runtime, items, [&](int item) {
    int* to = result + item * draws;
    for (const ChainLabels& chain : chains) {
      const int* from = chain.labels + chain.index[item] - 1;
      for (int d = 0; d < chain.draws; ++d, from += chain.points) *to++ = *from;
    }
  });
}

}  // namespace vstmix::summary
