// The sparse back end: a list of compressed columns. Replacing entries copies only their columns.
#include <array>
#include <boost/align/aligned_allocator.hpp>
#include <utility>

#include "matrix/storage.h"

namespace vstmix::matrix {
namespace {

// Products take this many columns of the dense factor at a time, so that the sums for one sparse
// column stay in registers. Vectors and other thin factors get the narrow panel.
constexpr int wide_panel = 24;
constexpr int narrow_panel = 8;

// Row-major, so that a sparse entry reads or writes adjacent numbers.
using Panel = std::vector<double, boost::alignment::aligned_allocator<double, simd::widest_bytes>>;

// out = column' * panel
template <int Width, class Pack>
VSTMIX_KERNEL inline void gather_column(const Column& column, const double* panel, double* out) {
  std::array<Pack, Width / Pack::lanes> sums;
  sums.fill(Pack(0.0));
  for (int e = 0; e < column.count; ++e) {
    const double* row = panel + static_cast<std::size_t>(column.rows[e]) * Width;
    const Pack value(column.values[e]);
#pragma GCC unroll 12
    for (std::size_t k = 0; k < sums.size(); ++k) {
      sums[k] += value * Pack::load(row + k * Pack::lanes);
    }
  }
#pragma GCC unroll 12
  for (std::size_t k = 0; k < sums.size(); ++k) sums[k].store(out + k * Pack::lanes);
}

// panel += column * factors'
template <int Width, class Pack>
VSTMIX_KERNEL inline void scatter_column(const Column& column, const double* factors,
                                         double* panel) {
  std::array<Pack, Width / Pack::lanes> packs;
#pragma GCC unroll 12
  for (std::size_t k = 0; k < packs.size(); ++k) packs[k] = Pack::load(factors + k * Pack::lanes);
  const Column entries = column;
  for (int e = 0; e < entries.count; ++e) {
    double* row = panel + static_cast<std::size_t>(entries.rows[e]) * Width;
    const Pack value(entries.values[e]);
#pragma GCC unroll 12
    for (std::size_t k = 0; k < packs.size(); ++k) {
      (Pack::load(row + k * Pack::lanes) + value * packs[k]).store(row + k * Pack::lanes);
    }
  }
}

// Calls use(width, first, count) for each panel of `column_count` columns.
template <class Use>
void visit_panels(Index column_count, const Use& use) {
  for (Index first = 0; first < column_count; first += wide_panel) {
    const Index count = std::min<Index>(wide_panel, column_count - first);
    if (count > narrow_panel) {
      use(std::integral_constant<int, wide_panel>(), first, count);
    } else {
      use(std::integral_constant<int, narrow_panel>(), first, count);
    }
  }
}

// Entries that a SparseStorage owns.
struct OwnedEntries {
  std::vector<int> rows;
  std::vector<double> values;

  // The entries from `first` on, as a column. The capacity must have been reserved.
  Column get_tail(std::size_t first) const {
    return {rows.data() + first, values.data() + first, static_cast<int>(rows.size() - first)};
  }
  void reserve(std::size_t count) {
    // One more keeps the pointers of empty columns from being null.
    rows.reserve(count + 1);
    values.reserve(count + 1);
  }
};

class SparseStorage : public Storage {
 public:
  // `columns` may point into `owned`, and into the entries of `parent`.
  SparseStorage(int row_count, std::vector<Column> columns, OwnedEntries owned = {},
                StoragePointer parent = nullptr)
      : Storage(row_count, static_cast<int>(columns.size())),
        columns_(std::move(columns)),
        owned_(std::move(owned)),
        parent_(std::move(parent)) {
    for (const Column& column : columns_) entry_count_ += column.count;
  }

  std::size_t count_entries() const override { return entry_count_; }
  Column get_column(int column) const override { return columns_[column]; }

  MatrixXd multiply(const MatrixXd& b, Runtime& runtime) const override {
    MatrixXd result = MatrixXd::Zero(rows(), b.cols());
    visit_panels(b.cols(), [&](auto panel_width, Index offset, Index count) {
      constexpr int width = decltype(panel_width)::value;
      std::array<Panel, max_chunks> sums;
      visit_chunks(runtime, [&](int first, int last, int chunk) {
        sums[chunk].resize(static_cast<std::size_t>(rows()) * width);
        simd::dispatch(runtime.instruction_set(), [&](auto pack_width) VSTMIX_KERNEL {
          std::array<double, width> factors{};
          for (int j = first; j < last; ++j) {
            for (Index k = 0; k < count; ++k) factors[k] = b(j, offset + k);
            scatter_column<width, simd::Pack<double, pack_width.bytes>>(columns_[j], factors.data(),
                                                                        sums[chunk].data());
          }
        });
      });
      for (const Panel& sum : sums) {
        if (sum.empty()) continue;
        result.middleCols(offset, count) +=
            MatrixXd::Map(sum.data(), width, rows()).topRows(count).transpose();
      }
    });
    return result;
  }

  MatrixXd multiply_transposed(const MatrixXd& b, Runtime& runtime) const override {
    MatrixXd result(columns(), b.cols());
    visit_panels(b.cols(), [&](auto panel_width, Index offset, Index count) {
      constexpr int width = decltype(panel_width)::value;
      Panel panel(static_cast<std::size_t>(rows()) * width);
      MatrixXd::Map(panel.data(), width, rows()).topRows(count) =
          b.middleCols(offset, count).transpose();
      visit_chunks(runtime, [&](int first, int last, int /*chunk*/) {
        simd::dispatch(runtime.instruction_set(), [&](auto pack_width) VSTMIX_KERNEL {
          std::array<double, width> sums{};
          for (int j = first; j < last; ++j) {
            gather_column<width, simd::Pack<double, pack_width.bytes>>(columns_[j], panel.data(),
                                                                       sums.data());
            for (Index k = 0; k < count; ++k) result(j, offset + k) = sums[k];
          }
        });
      });
    });
    return result;
  }

 private:
  StoragePointer copy_rows(const std::vector<int>& selected) const override {
    std::vector<int> new_rows(rows(), -1);
    for (std::size_t i = 0; i < selected.size(); ++i) new_rows[selected[i]] = static_cast<int>(i);
    std::size_t count = 0;
    for (const Column& column : columns_) {
      for (int e = 0; e < column.count; ++e) count += new_rows[column.rows[e]] >= 0 ? 1 : 0;
    }
    // Every entry is written, and only the selected ones advance the position: no branch to miss.
    OwnedEntries owned{std::vector<int>(count + 1), std::vector<double>(count + 1)};
    std::vector<Column> columns;
    std::size_t next = 0;
    for (const Column& column : columns_) {
      const std::size_t first = next;
      for (int e = 0; e < column.count; ++e) {
        const int row = new_rows[column.rows[e]];
        owned.rows[next] = row;
        owned.values[next] = column.values[e];
        next += row >= 0 ? 1 : 0;
      }
      columns.push_back({&owned.rows[first], &owned.values[first], static_cast<int>(next - first)});
    }
    return std::make_shared<SparseStorage>(static_cast<int>(selected.size()), std::move(columns),
                                           std::move(owned));
  }

  StoragePointer copy_with_entries(const std::vector<Entry>& entries) const override {
    std::size_t capacity = entries.size();
    for (std::size_t k = 0; k < entries.size(); ++k) {
      const int j = entries[k].column;
      if (k == 0 || j != entries[k - 1].column) capacity += columns_[j].count;
    }
    OwnedEntries owned;
    owned.reserve(capacity);
    std::vector<Column> columns = columns_;
    for (auto entry = entries.begin(); entry != entries.end();) {
      const int j = entry->column;
      const std::size_t first = owned.rows.size();
      const Column& original = columns_[j];
      owned.rows.insert(owned.rows.end(), original.rows, original.rows + original.count);
      owned.values.insert(owned.values.end(), original.values, original.values + original.count);
      for (; entry != entries.end() && entry->column == j; ++entry) {
        const auto index =
            static_cast<std::ptrdiff_t>(first) + owned.get_tail(first).find_entry(entry->row);
        if (owned.rows.begin() + index == owned.rows.end() || owned.rows[index] != entry->row) {
          owned.rows.insert(owned.rows.begin() + index, entry->row);
          owned.values.insert(owned.values.begin() + index, 0);
        }
        owned.values[index] = entry->value;
      }
      columns[j] = owned.get_tail(first);
    }
    return std::make_shared<SparseStorage>(rows(), std::move(columns), std::move(owned),
                                           shared_from_this());
  }

  std::vector<Column> columns_;
  OwnedEntries owned_;
  StoragePointer parent_;
  std::size_t entry_count_ = 0;
};

}  // namespace

StoragePointer make_sparse_storage(int row_count, int column_count, const int* column_starts,
                                   const int* rows, const double* values) {
  std::vector<Column> columns(column_count);
  for (int j = 0; j < column_count; ++j) {
    const int first = column_starts[j];
    columns[j] = {rows + first, values + first, column_starts[j + 1] - first};
  }
  return std::make_shared<SparseStorage>(row_count, std::move(columns));
}

}  // namespace vstmix::matrix
