#include "formats/table_text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <vector>

#include "formats/field_texts.hpp"
#include "formats/json/json_text.hpp"

namespace hmr::detail {
namespace {

constexpr std::size_t kMostCellCharacters = 80;

// The text as one line that a terminal takes no commands from, cut short if it is long.
std::string printable(std::string_view text) {
  std::string shown;
  for (std::size_t characters = 0; !text.empty(); ++characters) {
    if (characters == kMostCellCharacters) return shown + "...";
    const auto first = static_cast<unsigned char>(text.front());
    const std::size_t size = printable_bytes(text);
    shown += size != 0       ? std::string(text.substr(0, size))
             : first == '\n' ? "\\n"
             : first == '\t' ? "\\t"
                             : fmt::format("\\x{:02x}", first);
    text.remove_prefix(std::max<std::size_t>(size, 1));
  }
  return shown;
}

std::string cell_text(const Field& field, const BatchView& batch, std::size_t row) {
  if (!field.is_present(batch, row)) return "null";
  const std::string_view bytes = field.bytes(batch, row);
  if (field.is_text()) return printable(bytes);
  TextBuffer text;
  append_json(text, field, bytes, BadText::kReplace);
  const std::size_t quotes = field.is_single() && text[0] == '"' ? 1 : 0;
  return printable({text.data() + quotes, text.size() - 2 * quotes});
}

// fmt pads by the width on a terminal, on which some characters take two cells.
std::size_t display_width(const std::string& text) {
  const std::size_t room = 2 * text.size();
  return room - (fmt::formatted_size("{:{}}", text, room) - text.size());
}

}  // namespace

std::size_t printable_bytes(std::string_view text) {
  const auto first = static_cast<unsigned char>(text.front());
  const std::string_view character = text.substr(0, std::max(1, std::countl_one(first)));
  const bool is_control =
      first < ' ' || first == 0x7f || (character >= "\u0080" && character < "\u00a0");
  return !is_control && is_utf8(character) ? character.size() : 0;
}

std::string table_text(const NamedSchema& record, std::span<const BatchView> batches) {
  const std::vector<Field> fields = list_fields(record);
  require_file_form("show", fields);
  std::vector<std::string> lines;
  for (const Field& field : fields) {
    std::vector<std::string> cells{
        field.name.empty() ? fmt::format("column_{}", &field - fields.data() + 1) : field.name, ""};
    for (const BatchView& batch : batches) {
      for (std::size_t row = 0; row < batch.rows; ++row)
        cells.push_back(cell_text(field, batch, row));
    }
    const std::size_t width = display_width(std::ranges::max(cells, {}, display_width));
    cells[1].assign(width, '-');
    const bool is_number =
        field.value.kind == ValueType::kScalar && field.type.kind != ElementKind::kBool &&
        field.type.logical_type != LogicalType::kDate && field.value.scalar.clock == Clock::kNone;
    lines.resize(cells.size());
    for (std::size_t i = 0; i < cells.size(); ++i) {
      lines[i] += is_number ? fmt::format("{:>{}}  ", cells[i], width)
                            : fmt::format("{:<{}}  ", cells[i], width);
    }
  }
  std::string table;
  for (const std::string& line : lines)
    (table += line.substr(0, line.find_last_not_of(' ') + 1)) += '\n';
  return table;
}

}  // namespace hmr::detail
