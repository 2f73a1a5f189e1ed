#pragma once

#include <span>
#include <string>

#include <hmr/runtime/formats.hpp>

namespace hmr::detail {

// The rows as an aligned table for a terminal, under the names of their fields.
std::string table_text(const NamedSchema& record, std::span<const BatchView> batches);

}  // namespace hmr::detail
