// Writes the values of fields as JSON.
#pragma once

#include <cstdint>
#include <string_view>

#include "formats/fields.hpp"
#include "formats/value_text.hpp"

namespace hmr::detail {

// What becomes of text that is not UTF-8.
enum class BadText : std::uint8_t { kRefuse, kReplace };

// `bytes` are a present value's, as Field::bytes gives them. A map whose keys are neither text nor
// scalars is an array of pairs.
void append_json(TextBuffer& out, const Field& field, std::string_view bytes,
                 BadText bad_text = BadText::kRefuse);

}  // namespace hmr::detail
