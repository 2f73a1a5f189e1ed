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

// The result type is spelt out, so that it is known before the class is complete.
std::string accessor(std::string_view name, const std::vector<Field>& fields) {
  std::vector<std::string> types;
  std::vector<std::string> values;
  for (const Field& field : fields) {
    std::string one_line = field.name;
    std::ranges::replace(one_line, '\n', ' ');
    types.push_back(field.is_base ? one_line : "decltype(" + one_line + ")");
    values.push_back(field.is_base ? "static_cast<const " + one_line + "&>(*this)" : one_line);
  }
  return fmt::format("HMR_PORTABLE ::hmr::detail::Fields<{}> {}() const {{ return {{{}}}; }} ",
                     fmt::join(types, ", "), name, fmt::join(values, ", "));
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

std::string field_list(const Record& record) {
  std::string text = "public: " + accessor("hmr_fields", record.fields);
  std::vector<Field> keys = record.fields;
  std::erase_if(keys, [](const Field& field) { return !field.is_key; });
  // A derived class must hide the list that it would inherit.
  if (keys.size() != record.fields.size() || std::ranges::any_of(keys, &Field::is_base)) {
    text += accessor("hmr_key_fields", keys);
  }
  return text;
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
