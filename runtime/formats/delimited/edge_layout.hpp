// What the start of a file of edges says about its other lines.
#pragma once

#include <cstdint>
#include <optional>
#include <tuple>
#include <vector>

#include <hmr/runtime/plan.hpp>

#include "io/text_file.hpp"

namespace hmr::detail {

inline constexpr std::uint64_t kMaxDeclaredVertices = std::uint64_t{1} << 31;

struct MetisLayout {
  std::uint64_t vertex_numbers = 0;  // the sizes and weights that each line starts with
  bool has_weights = false;          // one follows each neighbour
  // A line's number is its vertex. These are those of the first lines in even parts of the file.
  std::vector<std::uint64_t> first_vertices{};

  auto fields() { return std::tie(vertex_numbers, has_weights, first_vertices); }
};

struct EdgeLayout {
  static constexpr std::uint32_t kAbsent = UINT32_MAX;
  enum class Format : std::uint8_t { kList, kMatrixMarket, kDimacs, kMetis };
  enum class Mirror : std::uint8_t { kNone, kSame, kNegated };

  TextLayout text;
  std::uint64_t first_row = 0;  // the offset; what lies before it is a header
  char separator = '\0';        // if it is zero, each line shows its own
  bool has_decimal_comma = false;

  std::uint32_t columns = 0;
  std::uint32_t from = 0;
  std::uint32_t to = 1;
  std::uint32_t weight = kAbsent;
  bool names_weights = false;  // a header promises one on every line

  Format format = Format::kList;
  Mirror mirror = Mirror::kNone;
  // What a file that is no plain list declares. Its ids go from 1 to these.
  std::uint64_t last_from = 0;
  std::uint64_t last_to = 0;
  std::optional<std::uint64_t> last_left{};  // of a bipartite list: its first column's greatest id
  MetisLayout metis{};

  auto fields() {
    return std::tie(text, first_row, separator, has_decimal_comma, columns, from, to, weight,
                    names_weights, format, mirror, last_from, last_to, last_left, metis);
  }
};

inline std::uint64_t data_start(const EdgeLayout& layout) { return layout.text.start; }

EdgeLayout inspect_edges(const InputFile& file, EdgeReading reading);

}  // namespace hmr::detail
