// Follows the strings and brackets of JSON, 64 bytes at a time, to find where the elements of an
// array end. It checks nothing else. Each text must be followed by kTextPadding readable bytes.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <string_view>

namespace hmr::detail {

// The state of the scan at one position of the text.
struct JsonState {
  std::int64_t depth = 0;  // 0 among the elements
  bool is_in_string = false;
  bool is_escaped = false;  // it follows an odd number of backslashes
};

// How scanning a text changes the state, both if it starts outside a string and if it starts in
// one.
struct JsonEffect {
  std::array<std::int64_t, 2> depth_change{};  // from outside a string, and from within one
  bool flips_string = false;
  bool starts_escaped = false;

  // The state after the text, except for `is_escaped`, which the next text finds by itself.
  [[nodiscard]] JsonState after(JsonState state) const {
    return {state.depth + depth_change[state.is_in_string ? 1 : 0],
            state.is_in_string != flips_string};
  }
};

JsonEffect effect_of_json(std::string_view text, bool starts_escaped);

// Calls `visit(position)` for each comma or closing bracket at depth 0, until that returns false.
// Returns the state at the end of the text, if it has got there.
JsonState for_each_element_end(std::string_view text, JsonState state,
                               const std::function<bool(std::size_t)>& visit);

}  // namespace hmr::detail
