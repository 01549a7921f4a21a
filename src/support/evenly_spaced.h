// Samples of positions that cover the full range evenly, and need no random numbers.
#ifndef VSTMIX_SUPPORT_EVENLY_SPACED_H
#define VSTMIX_SUPPORT_EVENLY_SPACED_H

#include <cstddef>

namespace vstmix {

// Position `index` of `count` that are evenly spaced from 0 to below `total`.
constexpr std::size_t evenly_spaced(std::size_t index, std::size_t count, std::size_t total) {
  return index * total / count;
}

// A step through `total` positions that visits no more than `max_count` of them.
constexpr std::size_t even_step(std::size_t total, std::size_t max_count) {
  return total / max_count + 1;
}

}  // namespace vstmix

#endif
