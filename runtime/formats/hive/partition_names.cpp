#include "formats/hive/partition_names.hpp"

#include <fmt/format.h>

#include <cctype>
#include <charconv>
#include <climits>

#include "base/fault.hpp"
#include "formats/field_texts.hpp"
#include "formats/value_text.hpp"

namespace hmr::detail {
namespace {

constexpr std::string_view kAbsentPartition = "__HIVE_DEFAULT_PARTITION__";

// A % without two hexadecimal digits stands for itself.
std::string unescaped(std::string_view text) {
  std::string plain;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const std::string_view digits = text.substr(at + 1, 2);
    unsigned char byte = 0;
    const bool is_escape =
        text[at] == '%' && digits.size() == 2 &&
        std::from_chars(digits.begin(), digits.end(), byte, 16).ptr == digits.end();
    plain += is_escape ? static_cast<char>(byte) : text[at];
    at += is_escape ? 2 : 0;
  }
  return plain;
}

std::string escaped(std::string_view text) {
  // DuckDB also takes NULL for an absent value.
  const bool looks_absent =
      text == kAbsentPartition || (text.size() == 4 && loose_name(text) == "null");
  const bool keeps_others = is_utf8(text);
  std::string safe;
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    const bool is_safe =
        byte >= 0x80 ? keeps_others : std::isalnum(byte) != 0 || c == '-' || c == '_' || c == '.';
    safe += is_safe && !(looks_absent && safe.empty()) ? std::string(1, c)
                                                       : fmt::format("%{:02X}", byte);
  }
  return safe;
}

std::string text_of_key(const Field& key, std::string_view bytes) {
  if (key.is_text()) return std::string(bytes);
  if (key.type.kind == ElementKind::kBool) return bytes.front() != 0 ? "true" : "false";
  TextBuffer text;
  add_numbers(text, key.value.scalar, bytes, false, [] {});
  return fmt::to_string(text);
}

}  // namespace

std::vector<PartitionFolder> partition_folders(std::string_view path) {
  std::vector<PartitionFolder> folders;
  for (std::size_t start = 0, end = 0; (end = path.find('/', start)) != std::string_view::npos;
       start = end + 1) {
    const std::string_view folder = path.substr(start, end - start);
    const std::size_t sign = folder.find('=');
    if (sign == std::string_view::npos || sign == 0) continue;
    const std::string_view value = folder.substr(sign + 1);
    folders.push_back({unescaped(folder.substr(0, sign)),
                       value == kAbsentPartition ? std::nullopt : std::optional(unescaped(value)),
                       start, end});
  }
  return folders;
}

std::string partition_path(std::span<const Field> keys, const BatchView& batch, std::size_t row) {
  std::string path;
  for (const Field& key : keys) {
    const std::string value = key.is_present(batch, row)
                                  ? escaped(text_of_key(key, key.bytes(batch, row)))
                                  : std::string(kAbsentPartition);
    const std::string folder = escaped(key.name) + "=" + value;
    if (folder.size() > NAME_MAX) {
      throw Error(
          fmt::format("partition_by: the folder {} would be longer than the limit of {} bytes",
                      in_quotes(folder), NAME_MAX));
    }
    (path += folder) += '/';
  }
  return path;
}

}  // namespace hmr::detail
