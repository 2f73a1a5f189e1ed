#pragma once

#include <string>
#include <string_view>

#include "struct_printer/inferred_type.hpp"

namespace hmr::detail {

bool is_identifier(std::string_view name);

// The C++ source of a struct for the record, with the headers that it needs. `reader` is the method
// of Context that it is for.
std::string struct_text(const std::string& name, const InferredType& record,
                        std::string_view reader);

}  // namespace hmr::detail
