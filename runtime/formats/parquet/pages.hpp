// The pages of one column chunk. Each is decoded when its rows are first asked for, so a page whose
// rows have all been filtered out is never decompressed. One thread uses it.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "formats/parquet/page_reader.hpp"
#include "formats/parquet/plain_decoder.hpp"

namespace hmr::detail::parquet_file {

// Consecutive rows of a column, decoded. Row i has the value at indices[i], or at i if there are no
// indices.
struct Page {
  std::uint32_t first_row = 0;
  std::uint32_t rows = 0;
  std::shared_ptr<const Values> values{};
  bool has_dictionary = false;  // `values` are the chunk's, and not this page's own
  Buffer indices{};
  std::vector<std::uint8_t> is_present{};  // empty if no row is null

  [[nodiscard]] const std::uint32_t* index_array() const {
    return reinterpret_cast<const std::uint32_t*>(indices.data());
  }
};

class Pages {
 public:
  // Reads the chunk and its pages' headers. Throws NeedsPlugin for a rare encoding or codec.
  Pages(const ReadableFile& file, const Column& column, const Chunk& chunk, std::uint32_t rows,
        const PlainDecoder& decoder);

  // A column whose pages `make(first_row, rows)` gives when they are asked for.
  using MakePage = std::function<Page(std::uint32_t first_row, std::uint32_t rows)>;
  Pages(std::uint32_t rows, MakePage make);

  // Converts every value of the chunk, so that NeedsCast is thrown now if ever.
  void convert_all();

  const Page& with_row(std::uint32_t row);
  // Frees the pages that end before this row.
  void release_before(std::uint32_t row);

 private:
  struct Entry {
    Page decoded{};  // it has no values until it is asked for
    RawPage raw{};
  };

  const std::shared_ptr<const Values>& dictionary();
  std::size_t read_levels(Page& page, const Buffer& encoded) const;
  void decode(Entry& entry);

  int max_definition_level_ = 0;
  MakePage make_;
  std::optional<PlainDecoder> decoder_;
  std::optional<Entry> dictionary_;
  std::vector<Entry> pages_;
  std::size_t released_ = 0;
};

}  // namespace hmr::detail::parquet_file
