#include "data/batch.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include <hmr/runtime/error.hpp>

#include "base/arithmetic.hpp"

namespace hmr::detail {
namespace {

Buffer allocate_batch_memory(const BatchAllocator& allocate, std::size_t size) {
  Buffer given = allocate ? allocate(size) : Buffer();
  return given.size() == size ? std::move(given) : Buffer(size);
}

}  // namespace

Batch::Batch(const BatchLayout& layout, const BatchAllocator& allocate)
    : Batch(allocate_batch_memory(allocate, layout.size()), layout) {
  for (const auto [start, size] : layout.regions()) {  // so that no stale memory is sent
    std::memset(bytes_.data() + start + size, 0, round_up(size, Buffer::kAlignment) - size);
  }
  layout.write_header(bytes_.data());
}

Batch::Batch(Buffer bytes, const BatchLayout& layout)
    : schema_(layout.schema()),
      rows_(layout.rows()),
      bytes_(std::move(bytes)),
      columns_(layout.columns_at(bytes_.data())),
      tags_(layout.tagged() ? reinterpret_cast<std::uint64_t*>(bytes_.data() + layout.tags().start)
                            : nullptr) {}

Batch Batch::borrow_columns(Schema schema, const int* sources, const ColumnSet& wanted) const {
  Batch batch;
  batch.schema_ = schema;
  batch.rows_ = rows_;
  batch.bytes_ = bytes_;
  for (std::size_t i = 0; i < schema.size; ++i) {
    batch.columns_.push_back(columns_[sources[i]]);
    batch.borrowed_.push_back(wanted.has(i) && has(sources[i]));
  }
  return batch;
}

Batch Batch::borrow_values(Schema schema, std::size_t rows, const std::byte* values) {
  Batch batch;
  batch.schema_ = schema;
  batch.rows_ = rows;
  batch.columns_ = {{values, nullptr}};
  batch.borrowed_ = {true};
  return batch;
}

void throw_damaged_batch() {
  throw Error("received a damaged batch; do all ranks run the same program?");
}

Batch Batch::of_own(Schema schema, Buffer bytes) {
  const std::optional<BatchLayout> layout = BatchLayout::read(schema, bytes.text());
  if (!layout) throw_damaged_batch();
  return {std::move(bytes), *layout};
}

Batch Batch::decode(Schema schema, Buffer bytes) {
  const std::optional<BatchLayout> layout = BatchLayout::read(schema, bytes.text());
  if (!layout) throw_damaged_batch();
  Batch batch(std::move(bytes), *layout);
  for (std::size_t i = 0; i < schema.size; ++i) {
    if (!schema.columns[i].is_variable() || !batch.has(i)) continue;
    const std::span offsets(batch.offsets(i), batch.rows_ + 1);
    if (offsets.front() != 0 || offsets.back() != layout->values(i).size ||
        !std::ranges::is_sorted(offsets)) {
      throw_damaged_batch();
    }
  }
  return batch;
}

}  // namespace hmr::detail
