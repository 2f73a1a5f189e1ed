// Reads chosen rows of one column chunk, and filters rows by its values. One thread uses it.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "data/key_filter.hpp"
#include "formats/parquet/pages.hpp"
#include "source/column_filter.hpp"

namespace hmr::detail::parquet_file {

// Positions in a row group, in ascending order.
using Selection = std::span<const std::uint32_t>;

// A filter on one column of one row group. Exactly one of the two pointers is set.
struct ValueTest {
  const ColumnFilter* predicate = nullptr;
  const KeyFilter* keys = nullptr;
  std::vector<std::uint8_t> by_entry{};  // its outcome for the dictionary, once that is known
};

class ColumnReader {
 public:
  ColumnReader(ColumnType type, Pages pages) : type_(type), pages_(std::move(pages)) {}

  // Moves the rows that pass to the front of `rows`, and returns their number. A null never passes.
  std::size_t filter(ValueTest& test, std::span<std::uint32_t> rows);

  // The size of the rows' values, and the values themselves. A null reads as zeros or as empty.
  std::uint64_t bytes_of(Selection rows);
  void read(Selection rows, std::uint64_t bytes, std::byte* values, std::uint64_t* offsets);

  // Writes whether each row has a value. Returns false, and writes nothing, if all have.
  bool read_presence(Selection rows, std::vector<std::uint8_t>& is_present);

  void release_before(std::uint32_t row) { pages_.release_before(row); }

 private:
  // Calls `visit(page, rows in it, how many rows came before)`.
  template <class Visit>
  void for_each_page(Selection rows, const Visit& visit);
  // The positions of some rows' values among those of their page.
  Selection positions_of(const Page& page, Selection rows);
  void test_values(const ValueTest& test, const Values& values, Selection positions,
                   std::uint8_t* passes) const;

  ColumnType type_;
  Pages pages_;
  std::vector<std::uint32_t> positions_;
  std::vector<std::uint8_t> passes_;
};

}  // namespace hmr::detail::parquet_file
