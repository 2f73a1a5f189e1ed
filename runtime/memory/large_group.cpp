#include "memory/large_group.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

#include "base/arithmetic.hpp"
#include "base/fault.hpp"
#include "data/select_rows.hpp"

namespace hmr::detail {
namespace {

std::string_view bytes_of(std::span<const std::uint64_t> words) {
  return {reinterpret_cast<const char*>(words.data()), words.size_bytes()};
}

}  // namespace

LargeGroup::LargeGroup(BufferManager& buffer_manager, Schema values, std::uint64_t rows,
                       std::span<const std::uint64_t> variable_bytes)
    : MappedRows{},
      schema_(values),
      rows_(rows),
      file_(buffer_manager.make_file()),
      size_(packing_of(values)) {
  const auto take = [&](std::uint64_t bytes) {
    return std::exchange(size_, size_ + round_up(bytes, packing_of(values)));
  };
  for (std::size_t i = 0; i < values.size; ++i) {
    const ColumnType type = values.columns[i];
    const std::uint64_t offsets = take(type.is_variable() ? (rows + 1) * kWord : 0);
    columns_.push_back(
        {offsets + kWord, take(type.is_variable() ? variable_bytes[i] : rows * type.row_bytes())});
  }
  // Writing a last byte makes the padding and the first offsets read as zeros.
  file_->write_at(size_++, std::string(1, '\0'));
  buffer_manager.count_spill(size_);
}

LargeGroup::~LargeGroup() {
  if (words != nullptr) munmap(const_cast<std::uint64_t*>(words), size_);
}

void LargeGroup::add(const Batch& batch) {
  for (std::size_t from = batch.schema().size - schema_.size; Column & column : columns_) {
    const ColumnType type = batch.schema().columns[from];
    const std::uint64_t bytes = value_bytes_of(batch, from);
    file_->write_at(column.values + column.value_bytes,
                    {reinterpret_cast<const char*>(batch.values(from)), bytes});
    if (type.is_variable()) {
      std::vector<std::uint64_t> ends(batch.offsets(from) + 1,
                                      batch.offsets(from) + 1 + batch.rows());
      for (std::uint64_t& end : ends) end += column.value_bytes;
      file_->write_at(column.offsets, bytes_of(ends));
      column.offsets += ends.size() * kWord;
    }
    column.value_bytes += bytes;
    ++from;
  }
}

void* LargeGroup::map(const void* where) const {
  const int fixed = where != nullptr ? MAP_FIXED : 0;
  void* const mapped =
      mmap(const_cast<void*>(where), size_, PROT_READ, MAP_SHARED | fixed, file_->descriptor(), 0);
  if (mapped == MAP_FAILED) throw_system_error("cannot map", file_->name());
  return mapped;
}

Batch LargeGroup::finish() {
  constexpr std::uint64_t kRemapBytes = std::uint64_t{2} << 20;
  words = static_cast<const std::uint64_t*>(map(nullptr));
  rows_per_remap_ =
      std::max<std::uint64_t>(1, kRemapBytes / divide_up(size_, std::max<std::uint64_t>(rows_, 1)));
  note_read = [](const MappedRows& rows) {
    const auto& self = static_cast<const LargeGroup&>(rows);
    if (++self.reads_ < self.rows_per_remap_) return;
    self.reads_ = 0;
    static_cast<void>(self.map(self.words));  // unlike madvise, this also frees the page tables
  };

  return packed_cell_of(std::array{
      rows_ | kIsMapped, std::bit_cast<std::uint64_t>(static_cast<const MappedRows*>(this))});
}

}  // namespace hmr::detail
