#include "formats/json/json_structure.hpp"

#include <algorithm>
#include <bit>

#include "formats/byte_masks.hpp"

namespace hmr::detail {
namespace {

// The bytes of one block by their kind, without the escaped ones.
struct JsonBlock {
  // Moves the state past the block, except for its depth.
  JsonBlock(std::string_view text, std::size_t start, JsonState& state) {
    const char* const block = text.data() + start;
    const std::size_t size = std::min(kMaskBytes, text.size() - start);
    std::uint64_t counted = ~std::uint64_t{0} >> (kMaskBytes - size);
    counted &= ~std::uint64_t{state.is_escaped};
    state.is_escaped = false;
    for (std::uint64_t escapes = matches_in(block, '\\', '\\', '\\') & counted; escapes != 0;) {
      const int at = std::countr_zero(escapes);
      state.is_escaped = at + 1 == static_cast<int>(size);
      counted &= ~(std::uint64_t{2} << at);
      escapes &= ~(std::uint64_t{3} << at);
    }
    // A byte is in a string if an odd number of quotes has come up to it.
    in_string = matches_in(block, '"', '"', '"') & counted;
    for (unsigned shift = 1; shift < kMaskBytes; shift *= 2) in_string ^= in_string << shift;
    if (state.is_in_string) in_string = ~in_string;
    state.is_in_string = in_string >> (kMaskBytes - 1) != 0;
    opens = matches_in(block, '{', '[', '[') & counted;
    closes = matches_in(block, '}', ']', ']') & counted;
    commas = matches_in(block, ',', ',', ',') & counted;
  }

  [[nodiscard]] int depth_change(std::uint64_t among) const {
    return std::popcount(opens & among) - std::popcount(closes & among);
  }

  std::uint64_t in_string;
  std::uint64_t opens;
  std::uint64_t closes;
  std::uint64_t commas;
};

}  // namespace

JsonEffect effect_of_json(std::string_view text, bool starts_escaped) {
  JsonEffect effect{.starts_escaped = starts_escaped};
  JsonState state{.is_escaped = starts_escaped};
  for (std::size_t start = 0; start < text.size(); start += kMaskBytes) {
    const JsonBlock block(text, start, state);
    effect.depth_change[0] += block.depth_change(~block.in_string);
    effect.depth_change[1] += block.depth_change(block.in_string);
  }
  effect.flips_string = state.is_in_string;
  return effect;
}

JsonState for_each_element_end(std::string_view text, JsonState state,
                               const std::function<bool(std::size_t)>& visit) {
  for (std::size_t start = 0; start < text.size(); start += kMaskBytes) {
    const JsonBlock block(text, start, state);
    for (std::uint64_t marks = (block.opens | block.closes | block.commas) & ~block.in_string;
         marks != 0; marks &= marks - 1) {
      const int at = std::countr_zero(marks);
      const auto opens = static_cast<std::int64_t>(block.opens >> at & 1);
      if ((state.depth | opens) == 0 && !visit(start + at)) return state;
      state.depth += opens - static_cast<std::int64_t>(block.closes >> at & 1);
    }
  }
  return state;
}

}  // namespace hmr::detail
