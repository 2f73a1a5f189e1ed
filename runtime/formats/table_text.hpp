#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>

#include <hmr/runtime/formats.hpp>

namespace hmr::detail {

// The size of the text's first character, or 0 if that is a control character or not UTF-8.
std::size_t printable_bytes(std::string_view text);

// The rows as an aligned table for a terminal, under the names of their fields.
std::string table_text(const NamedSchema& record, std::span<const BatchView> batches);

}  // namespace hmr::detail
