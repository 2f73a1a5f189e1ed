#pragma once

#include <cstddef>
#include <string_view>

namespace hmr::detail::parquet_file {

// Decompresses a raw Snappy block whose content has exactly `size` bytes, and returns false or
// throws Damaged if it is damaged. Both the block and `out` must be followed by kSlack bytes.
bool decompress_snappy(std::string_view block, char* out, std::size_t size);

}  // namespace hmr::detail::parquet_file
