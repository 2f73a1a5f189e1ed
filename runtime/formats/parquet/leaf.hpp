// Decodes one leaf for a whole row group, with its levels.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "formats/parquet/footer.hpp"
#include "formats/parquet/parquet_plugin.hpp"

namespace hmr::detail::parquet_file {

struct Leaf {
  // An entry is a value, a null or an empty list. Each list of levels has one for every entry.
  std::vector<std::uint8_t> repetition{};
  std::vector<std::uint8_t> definition{};
  // The values without the nulls, as ColumnarArray has them. It has none unless they were wanted.
  ColumnarArray values{};
};

// Throws NeedsPlugin for a rare encoding or codec.
Leaf decode_leaf(const ReadableFile& file, const Column& column, const ColumnarType& type,
                 const Chunk& chunk, bool wants_values);
// The same by the plugin, for a leaf of this row group. It always has the values.
Leaf decode_leaf(const ReadableFile& file, const Column& column, const ColumnarType& type,
                 const Chunk& chunk, const ParquetFooter& plugin, std::size_t group);

}  // namespace hmr::detail::parquet_file
