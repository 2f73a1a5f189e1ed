#include "data/batch.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include <hmr/runtime/error.hpp>

#include "base/arithmetic.hpp"

namespace hmr::detail {
namespace {

// It is followed by a word per column, the size of its values if it is variable. Then come the
// tags, and each column's offsets and values, each starting on a cache line.
struct Header {
  std::uint64_t schema_hash;
  std::uint64_t rows;
  std::uint64_t tagged;
};

constexpr std::size_t kWord = sizeof(std::uint64_t);

std::size_t header_bytes(Schema schema) { return sizeof(Header) + schema.size * kWord; }

// The sizes of the header and of all the regions, in order. An absent region is empty.
std::vector<std::size_t> region_sizes(Schema schema, std::size_t rows,
                                      std::span<const std::uint64_t> variable_bytes, bool tagged) {
  std::vector<std::size_t> sizes;
  sizes.reserve(2 + 2 * schema.size);
  sizes.push_back(header_bytes(schema));
  sizes.push_back(tagged ? rows * kWord : 0);
  for (std::size_t i = 0; i < schema.size; ++i) {
    const ColumnType type = schema.columns[i];
    sizes.push_back(type.is_variable() ? (rows + 1) * kWord : 0);
    sizes.push_back(type.is_variable() ? variable_bytes[i] : rows * type.row_bytes());
  }
  return sizes;
}

std::size_t padded(std::size_t size) { return round_up(size, Buffer::kAlignment); }

std::size_t padded_total(const std::vector<std::size_t>& sizes) {
  std::size_t total = 0;
  for (const std::size_t size : sizes) total += padded(size);
  return total;
}

void expect_sound(bool sound) {
  if (!sound) throw Error("received a damaged batch; do all ranks run the same program?");
}

}  // namespace

std::uint64_t schema_hash(Schema schema) {
  constexpr std::uint64_t kOddFactor = 0x9e3779b97f4a7c15;
  std::uint64_t hash = schema.size;
  for (const ColumnType& column : columns_of(schema)) {
    for (const std::uint32_t part : {static_cast<std::uint32_t>(column.kind),
                                     std::uint32_t{column.element_bytes}, column.elements}) {
      hash = (hash + part + 1) * kOddFactor;
    }
  }
  return hash;
}

Batch::Batch(Schema schema, std::size_t rows, std::span<const std::uint64_t> variable_bytes,
             bool tagged)
    : schema_(schema), rows_(rows) {
  const auto sizes = region_sizes(schema, rows, variable_bytes, tagged);
  bytes_ = Buffer(padded_total(sizes));
  std::byte* region = bytes_.data();
  for (const std::size_t size : sizes) {
    std::memset(region + size, 0, padded(size) - size);  // no stale memory goes on the network
    region += padded(size);
  }
  const Header header{schema_hash(schema), rows, tagged ? 1U : 0U};
  std::memcpy(bytes_.data(), &header, sizeof(header));
  std::ranges::copy(variable_bytes,
                    reinterpret_cast<std::uint64_t*>(bytes_.data() + sizeof(header)));
  locate_columns(variable_bytes, tagged);
}

Batch Batch::decode(Schema schema, Buffer bytes) {
  expect_sound(bytes.size() >= header_bytes(schema));
  Header header{};
  std::memcpy(&header, bytes.data(), sizeof(header));
  const std::span variable_bytes(
      reinterpret_cast<const std::uint64_t*>(bytes.data() + sizeof(header)), schema.size);
  const bool tagged = header.tagged != 0;
  // The two bounds keep the sum of the sizes from overflowing.
  expect_sound(
      header.schema_hash == schema_hash(schema) && header.rows <= UINT32_MAX &&
      std::ranges::all_of(variable_bytes, [&](auto size) { return size <= bytes.size(); }));
  expect_sound(padded_total(region_sizes(schema, header.rows, variable_bytes, tagged)) ==
               bytes.size());

  Batch batch;
  batch.schema_ = schema;
  batch.rows_ = header.rows;
  batch.bytes_ = std::move(bytes);
  batch.locate_columns(variable_bytes, tagged);
  for (std::size_t i = 0; i < schema.size; ++i) {
    if (!schema.columns[i].is_variable()) continue;
    const std::span offsets(batch.offsets(i), batch.rows_ + 1);
    expect_sound(offsets.front() == 0 && offsets.back() == variable_bytes[i] &&
                 std::ranges::is_sorted(offsets));
  }
  return batch;
}

void Batch::locate_columns(std::span<const std::uint64_t> variable_bytes, bool tagged) {
  const auto sizes = region_sizes(schema_, rows_, variable_bytes, tagged);
  auto size = sizes.begin();
  std::byte* end = bytes_.data();
  const auto next_region = [&] { return std::exchange(end, end + padded(*size++)); };
  next_region();
  auto* tags = reinterpret_cast<std::uint64_t*>(next_region());
  tags_ = tagged ? tags : nullptr;
  columns_.resize(schema_.size);
  for (ColumnView& column : columns_) {
    column.offsets = reinterpret_cast<const std::uint64_t*>(next_region());
    column.values = next_region();
  }
}

}  // namespace hmr::detail
