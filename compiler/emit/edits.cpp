#include "emit/edits.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <string_view>

namespace hmrc {
namespace {

std::string this_use_text(const ThisUse& use) {
  if (!use.member.empty()) return name_in_body({Capture::Kind::kMember, use.member});
  const std::string object = name_in_body({Capture::Kind::kObject, ""});
  return use.range.begin == use.range.end ? object + "." : "(&" + object + ")";
}

}  // namespace

std::vector<Edit> body_edits(const Program& program) {
  std::vector<Edit> edits;
  for (const Lambda& lambda : program.lambdas) {
    for (const ThisUse& use : lambda.this_uses) edits.push_back({use.range, this_use_text(use)});
  }
  for (const Range& name : program.asserts) edits.push_back({name, "HMR_ASSERT"});
  return edits;
}

std::string edited(const Program& program, Range range, std::vector<Edit> edits) {
  std::erase_if(edits, [&](const Edit& edit) { return !range.contains(edit.range); });
  std::ranges::stable_sort(edits, {}, &Edit::range);
  const std::string_view source = program.files[range.file].text;
  std::string text;
  std::size_t copied = range.begin;
  for (const auto& [place, replacement] : edits) {
    if (place.begin < copied) continue;  // two lambdas, one inside the other, share a use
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
