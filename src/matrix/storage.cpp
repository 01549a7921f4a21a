#include "matrix/storage.h"

#include <cmath>

#include "support/evenly_spaced.h"

namespace vstmix::matrix {

std::vector<Entry> Storage::find_missing() const {
  std::vector<Entry> missing;
  for (int j = 0; j < columns(); ++j) {
    const Column column = get_column(j);
    for (int e = 0; e < column.count; ++e) {
      if (std::isnan(column.values[e])) missing.push_back({column.get_row(e), j, 0});
    }
  }
  return missing;
}

void Storage::visit_chunks(Runtime& runtime, const std::function<void(int, int, int)>& task) const {
  // Enough to repay starting a thread.
  constexpr std::size_t min_chunk_entries = 1 << 17;
  const auto chunk_count =
      std::clamp<std::size_t>(count_entries() / min_chunk_entries, 1, max_chunks);
  runtime.parallel_for(chunk_count, [&](std::size_t chunk, int /*worker*/) {
    task(static_cast<int>(evenly_spaced(chunk, chunk_count, columns())),
         static_cast<int>(evenly_spaced(chunk + 1, chunk_count, columns())),
         static_cast<int>(chunk));
  });
}

}  // namespace vstmix::matrix
