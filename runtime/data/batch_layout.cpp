#include "data/batch_layout.hpp"

#include <algorithm>
#include <cstring>

#include "base/arithmetic.hpp"
#include "base/buffer.hpp"
#include "base/zero_bytes.hpp"

namespace hmr::detail {
namespace {

// The header is followed by one word for each column: the size of its values if they vary in
// length, or kAbsent.
struct Header {
  std::uint64_t schema_hash;
  std::uint64_t rows;
  std::uint64_t tagged;
};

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

BatchLayout::BatchLayout(Schema schema, std::size_t rows,
                         std::span<const std::uint64_t> variable_bytes, bool tagged)
    : schema_(schema), rows_(rows), tagged_(tagged) {
  const auto add = [&](std::size_t size) {
    regions_.push_back({size_, size});
    size_ += round_up(size, Buffer::kAlignment);
  };
  regions_.reserve(2 + 2 * schema.size);
  add(header_bytes(schema));
  add(tagged ? rows * kWord : 0);
  for (std::size_t i = 0; i < schema.size; ++i) {
    const ColumnType type = schema.columns[i];
    const std::uint64_t bytes = variable_bytes.empty() ? 0 : variable_bytes[i];
    const bool is_present = bytes != kAbsent;
    if (!is_present) absent_.add(i);
    add(is_present && type.is_variable() ? (rows + 1) * kWord : 0);
    add(!is_present ? 0 : type.is_variable() ? bytes : rows * type.row_bytes());
  }
}

std::size_t BatchLayout::header_bytes(Schema schema) {
  return sizeof(Header) + schema.size * kWord;
}

std::optional<BatchLayout> BatchLayout::read_header(Schema schema, std::string_view start,
                                                    std::size_t size) {
  if (start.size() < header_bytes(schema)) return std::nullopt;
  Header header{};
  std::memcpy(&header, start.data(), sizeof(header));
  const std::span variable_bytes(
      reinterpret_cast<const std::uint64_t*>(start.data() + sizeof(header)), schema.size);
  // The two bounds keep the sum of the sizes from overflowing.
  if (header.schema_hash != schema_hash(schema) || header.rows > UINT32_MAX ||
      std::ranges::any_of(variable_bytes,
                          [&](auto bytes) { return bytes > size && bytes != kAbsent; })) {
    return std::nullopt;
  }
  BatchLayout layout(schema, header.rows, variable_bytes, header.tagged != 0);
  if (layout.size() != size) return std::nullopt;
  return layout;
}

std::uint64_t BatchLayout::rows_in(std::string_view bytes) {
  Header header{};
  bytes.copy(reinterpret_cast<char*>(&header), sizeof(header));
  return header.rows;
}

bool BatchLayout::has_column(const std::byte* start, std::size_t column) {
  return reinterpret_cast<const std::uint64_t*>(start + sizeof(Header))[column] != kAbsent;
}

std::vector<ColumnView> BatchLayout::columns_at(const std::byte* start) const {
  std::vector<ColumnView> columns(schema_.size);
  for (std::size_t i = 0; i < columns.size(); ++i) {
    if (absent_.has(i)) {
      const ColumnType type = schema_.columns[i];
      const std::byte* zeros =
          zero_bytes((rows_ + 1) * (type.is_variable() ? kWord : type.row_bytes()));
      columns[i] = {zeros, reinterpret_cast<const std::uint64_t*>(zeros)};
      continue;
    }
    columns[i] = {start + values(i).start,
                  reinterpret_cast<const std::uint64_t*>(start + offsets(i).start)};
  }
  return columns;
}

void BatchLayout::write_header(std::byte* start) const {
  const Header header{schema_hash(schema_), rows_, tagged_ ? 1U : 0U};
  std::memcpy(start, &header, sizeof(header));
  for (std::size_t i = 0; i < schema_.size; ++i) {
    const std::uint64_t size = absent_.has(i)                     ? kAbsent
                               : schema_.columns[i].is_variable() ? values(i).size
                                                                  : 0;
    std::memcpy(start + sizeof(header) + i * kWord, &size, kWord);
  }
}

}  // namespace hmr::detail
