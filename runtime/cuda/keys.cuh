// Hashes and compares keys by their layout. The results are those of <hmr/core/hash.hpp> and
// <hmr/core/compare.hpp>, so a GPU sends a key to the rank that a CPU would, and sorts as it does.
#pragma once

#include <cstdint>
#include <type_traits>

#include <hmr/core/compare.hpp>
#include <hmr/core/hash.hpp>

#include "cuda/rows.cuh"

namespace hmr::detail::steps {

template <class T>
__device__ T load(const std::byte* from) {
  return *reinterpret_cast<const T*>(from);
}

// Calls `visit` with the element as a double, or as a signed or an unsigned integer of 64 bits.
template <class Visit>
__device__ std::uint64_t with_element(const KeyColumn& column, const std::byte* from,
                                      const Visit& visit) {
  const unsigned bytes = column.element_bytes;
  if (column.kind == ElementKind::kFloat) {
    return visit(bytes == 4 ? double{load<float>(from)} : load<double>(from));
  }
  const std::uint64_t bits = bytes == 4   ? load<std::uint32_t>(from)
                             : bytes == 8 ? load<std::uint64_t>(from)
                             : bytes == 2 ? load<std::uint16_t>(from)
                                          : load<std::uint8_t>(from);
  if (column.kind == ElementKind::kSigned ||
      (column.kind == ElementKind::kChar && std::is_signed_v<char>)) {
    const unsigned unused = 64 - 8 * bytes;
    return visit(static_cast<std::int64_t>(bits << unused) >> unused);
  }
  return visit(bits);
}

__device__ inline std::uint64_t element_word(const KeyColumn& column, const std::byte* from) {
  return with_element(column, from, [](auto element) { return order_prefix(element); });
}

__device__ inline Str text_of(CellBytes cell) {
  return {reinterpret_cast<const char*>(cell.data), cell.size};
}

__device__ inline std::uint64_t order_word(const KeyColumn& column, std::uint64_t row) {
  const CellBytes cell = cell_of(column.data, row);
  const std::uint64_t word = column.part.form == KeyPart::kScalar ? element_word(column, cell.data)
                             : column.part.form == KeyPart::kText ? order_prefix(text_of(cell))
                                                                  : 0;
  return column.part.is_descending ? ~word : word;
}

// The columns of an absent optional's value are no part of the key.
__device__ inline unsigned columns_to_skip(const KeyColumn& column, CellBytes cell) {
  return column.guarded != 0 && *cell.data == std::byte{0} ? column.guarded : 0;
}

__device__ inline std::uint64_t hash_row(const DeviceKey& key, std::uint64_t row) {
  std::uint64_t hash = kHashSeed;
#pragma unroll 1
  for (unsigned i = 0; i < key.size; ++i) {
    const KeyColumn& column = key.columns[i];
    const CellBytes cell = cell_of(column.data, row);
    if (column.part.form == KeyPart::kText) {
      hash = hash_key(text_of(cell), hash);
    } else if (column.part.form == KeyPart::kWideDecimal) {
      hash = hash_key(load<std::array<std::uint64_t, 2>>(cell.data), hash);
    } else {
      std::uint64_t count = 0;
#pragma unroll 1
      for (std::uint64_t at = 0; at < cell.size; at += column.element_bytes, ++count) {
        hash = with_element(column, cell.data + at,
                            [&](auto element) { return hash_key(element, hash); });
      }
      if (column.part.form == KeyPart::kSequence) hash = mix(hash, count);
    }
    i += columns_to_skip(column, cell);
  }
  return hash;
}

template <class T>
__device__ int compare_numbers(T a, T b) {
  return int{b < a} - int{a < b};
}

__device__ inline int compare_cells(const KeyColumn& column, CellBytes a, CellBytes b) {
  if (column.part.form == KeyPart::kText) return text_of(a).compare(text_of(b));
  if (column.part.form == KeyPart::kWideDecimal) {
    const int high =
        compare_numbers(load<std::int64_t>(a.data + kWord), load<std::int64_t>(b.data + kWord));
    return high != 0 ? high
                     : compare_numbers(load<std::uint64_t>(a.data), load<std::uint64_t>(b.data));
  }
#pragma unroll 1
  for (std::uint64_t at = 0; at < min(a.size, b.size); at += column.element_bytes) {
    const int order =
        compare_numbers(element_word(column, a.data + at), element_word(column, b.data + at));
    if (order != 0) return order;
  }
  return compare_numbers(a.size, b.size);
}

// Returns a negative, zero or positive number. Both keys have the same layout.
__device__ inline int compare_rows(const DeviceKey& a, std::uint64_t a_row, const DeviceKey& b,
                                   std::uint64_t b_row) {
#pragma unroll 1
  for (unsigned i = 0; i < a.size; ++i) {
    const KeyColumn& column = a.columns[i];
    const CellBytes cell = cell_of(column.data, a_row);
    const int order = compare_cells(column, cell, cell_of(b.columns[i].data, b_row));
    if (order != 0) return (order < 0) == column.part.is_descending ? 1 : -1;
    i += columns_to_skip(column, cell);
  }
  return 0;
}

}  // namespace hmr::detail::steps
