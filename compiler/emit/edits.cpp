#include "emit/edits.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <string_view>
#include <tuple>

namespace hmrc {

bool lies_in(const Edit& edit, Range range) {
  if (!range.contains(edit.range)) return false;
  const bool is_insertion = edit.range.begin == edit.range.end;
  return !is_insertion || edit.range.begin != (edit.is_suffix ? range.begin : range.end);
}

std::string edited(const Program& program, Range range, const std::vector<Edit>& all) {
  std::vector<Edit> edits;
  for (const Edit& edit : all) {
    if (lies_in(edit, range) && std::ranges::find(edits, edit) == edits.end())
      edits.push_back(edit);
  }
  // At one place: what ends there, what starts there, and the widest replacement.
  std::ranges::stable_sort(edits, {}, [](const Edit& edit) {
    const auto [file, begin, end] = edit.range;
    return std::tuple(begin, !edit.is_suffix, begin != end, ~end);
  });
  const std::string_view source = program.files[range.file].text;
  std::string text;
  std::size_t copied = range.begin;
  for (const auto& [place, replacement, is_suffix] : edits) {
    if (place.begin < copied) continue;  // it lies in what another has replaced
    text += source.substr(copied, place.begin - copied);
    text += replacement;
    text.append(std::ranges::count(source.substr(place.begin, place.end - place.begin), '\n'),
                '\n');
    copied = place.end;
  }
  return text += source.substr(copied, range.end - copied);
}

std::size_t line_at(const Program& program, std::size_t file, std::size_t offset) {
  return 1 + std::ranges::count(std::string_view(program.files[file].text).substr(0, offset), '\n');
}

std::string string_literal(const std::string& text) {
  std::string literal = "\"";
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    if (c == '"' || c == '\\') literal += '\\';
    literal += byte < ' ' ? fmt::format("\\{:03o}", byte) : std::string(1, c);
  }
  return literal + "\"";
}

std::string line_directive(const Program& program, std::size_t file, std::size_t offset) {
  return fmt::format("#line {} {}\n", line_at(program, file, offset),
                     string_literal(program.files[file].path));
}

}  // namespace hmrc
