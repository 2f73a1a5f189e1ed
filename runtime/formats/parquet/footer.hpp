// What the footer of a Parquet file says, as far as reading needs it. The numbers of the fields and
// of the enumerators are those of the format's parquet.thrift.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <hmr/runtime/formats.hpp>

#include "base/buffer.hpp"
#include "formats/parquet/schema.hpp"
#include "io/file_system.hpp"

namespace hmr::detail::parquet_file {

inline constexpr std::string_view kMagic = "PAR1";

// The pages of one leaf in one row group.
struct Chunk {
  std::uint64_t start = 0;
  std::uint64_t bytes = 0;
  std::uint64_t decompressed_bytes = 0;
  std::int64_t codec = 0;
  std::uint64_t values = 0;  // with the nulls and the empty lists
  std::optional<std::uint64_t> nulls{};
  // Bounds of the values, in the plain encoding without a length. They are set only if they follow
  // the order of the column's type.
  std::optional<std::string_view> least{};
  std::optional<std::string_view> most{};
};

struct RowGroup {
  std::uint64_t rows = 0;
  std::vector<Chunk> chunks{};  // by leaf
};

struct Footer {
  // Throws a std::runtime_error if the file is not Parquet, or is damaged.
  static Footer read(const ReadableFile& file);

  Buffer bytes;  // which the views point into
  FileSchema schema{};
  std::vector<RowGroup> groups{};
  // Arrow adds this. It can say that a plain integer is a duration.
  std::string_view arrow_schema{};
};

}  // namespace hmr::detail::parquet_file
