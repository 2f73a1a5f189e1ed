// What the runtime's untyped sort needs to know of a key that lies in a batch's first columns.
#pragma once

#include <cstddef>
#include <cstdint>

#include <hmr/abi/kernel.hpp>
#include <hmr/core/columns.hpp>
#include <hmr/core/compare.hpp>

namespace hmr::detail {

template <class K>
struct KeyOrder {
  // All text has one layout, and a view of it is the cheapest to read.
  using Read = std::conditional_t<Textual<K>, Str, K>;

  static void prefixes(const BatchView& batch, std::uint64_t* out) {
    for (std::size_t row = 0; row < batch.rows; ++row) {
      out[row] = order_prefix(read_row<Read>(batch.columns, row));
    }
  }

  static int compare(const BatchView& a, std::size_t a_row, const BatchView& b, std::size_t b_row) {
    return compare_keys<Comparing::kForOrder>(read_row<Read>(a.columns, a_row),
                                              read_row<Read>(b.columns, b_row));
  }

  static constexpr Ordering kOrdering{prefixes, kPrefixIsExact<K> ? nullptr : compare};
};

}  // namespace hmr::detail
