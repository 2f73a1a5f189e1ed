#include "struct_printer/struct_text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <clocale>
#include <cuchar>
#include <cwctype>
#include <set>
#include <vector>

#include "formats/fields.hpp"
#include "formats/parse_values.hpp"

namespace hmr::detail {
namespace {

// The keywords of C++, and the names that are macros or that the struct's own text needs.
bool is_reserved(std::string_view name) {
  constexpr std::string_view kWords =
      " alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t "
      "char16_t char32_t class compl concept const "
      "consteval constexpr constinit const_cast continue co_await co_return co_yield decltype "
      "default delete do double dynamic_cast else "
      "enum explicit export extern false float for friend goto if inline int long mutable "
      "namespace new noexcept not not_eq nullptr "
      "operator or or_eq private protected public register reinterpret_cast requires return short "
      "signed sizeof static static_assert "
      "static_cast struct switch template this thread_local throw true try typedef typeid typename "
      "typeof union unsigned using virtual "
      "void volatile wchar_t while xor xor_eq errno linux unix stdin stdout stderr i386 std hmr ";
  return kWords.find(fmt::format(" {} ", name)) != std::string_view::npos;
}

// A name in snake case that has the same loose name, if there is one.
std::string field_name_for(std::string_view column) {
  std::string name;
  std::mbstate_t state{};
  for (char before = '_'; !column.empty();) {
    char32_t character = 0;
    const std::size_t size = std::mbrtoc32(&character, column.data(), column.size(), &state);
    const bool is_valid = size != 0 && size <= column.size();
    const bool is_kept =
        is_valid && (character < 0x80 ? std::isalnum(static_cast<int>(character)) != 0
                                      : character >= 0xc0 && std::iswalpha(character) != 0);
    const bool is_upper = character >= 'A' && character <= 'Z';
    if (is_kept && !name.empty() && (before == '_' || (is_upper && before >= 'a' && before <= 'z')))
      name += '_';
    if (is_kept)
      name += is_upper ? std::string(1, static_cast<char>(character - 'A' + 'a'))
                       : column.substr(0, size);
    before = is_kept ? column.front() : '_';
    column.remove_prefix(is_valid ? size : 1);
    state = {};
  }
  if (name.empty()) return "field";
  return is_digit(name.front()) ? "_" + name : is_reserved(name) ? name + "_" : name;
}

std::string type_name_for(std::string_view field) {
  std::string name;
  for (char before = '_'; const char c : field) {
    if (c != '_')
      name += before == '_' ? static_cast<char>(std::toupper(static_cast<unsigned char>(c))) : c;
    before = c;
  }
  return name.empty() || is_digit(name.front()) ? "Type" + name : name;
}

// A C++ string literal, which also cannot end the comment that it is in.
std::string literal_of(std::string_view text) {
  std::string literal = "\"";
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    literal += c == '"' || c == '\\'        ? std::string{'\\', c}
               : byte < ' ' || byte == 0x7f ? fmt::format("\\{:03o}", byte)
                                            : std::string(1, c);
  }
  return literal + '"';
}

class StructWriter {
 public:
  explicit StructWriter(const std::string& record) : type_names_{record} {}

  // Returns its definition, with those of its members' types inside it.
  std::string define(const std::string& name, const InferredType& type, const std::string& indent,
                     bool is_record) {
    std::string types;
    std::string fields;
    for (const InferredType& member : type.members) {
      std::string field = field_name_for(member.name);
      const auto clashes = [&](const InferredType& other) {
        return &other != &member && loose_name(other.name) == loose_name(member.name);
      };
      const bool has_clash = std::ranges::any_of(type.members, clashes);
      if (has_clash && is_identifier(member.name) && !member.name.ends_with('_'))
        field = member.name;
      const bool is_matched =
          field == member.name || (!has_clash && loose_name(field) == loose_name(member.name));
      if (!is_matched && !is_record) {
        fields +=
            fmt::format("{}  // No field can have the name {}.\n", indent, literal_of(member.name));
        continue;
      }
      if (!is_matched) {
        field = fmt::format("{}{}{}", field, field.ends_with('_') ? "" : "_", renamed_.size() + 1);
        renamed_.push_back(fmt::format("{{\"{}\", {}}}", field, literal_of(member.name)));
      }
      fields +=
          fmt::format("{}  {} {};\n", indent, spelling(member, field, indent + "  ", types), field);
    }
    return fmt::format("{0}struct {1} {{\n{2}{3}{4}{0}}};\n", indent, name, types,
                       types.empty() ? "" : "\n", fields);
  }

  [[nodiscard]] const std::vector<std::string>& renamed() const { return renamed_; }

 private:
  // Adds the definitions that it needs to `types`.
  std::string spelling(const InferredType& type, const std::string& field,
                       const std::string& indent, std::string& types) {
    std::string text = type.spelling.empty() ? type.guess.spelling() : type.spelling;
    if (type.kind == InferredType::kList) {
      text = fmt::format("std::vector<{}>", spelling(type.members.front(), field, indent, types));
    } else if (type.kind == InferredType::kMap) {
      const std::string key = spelling(type.members.front(), field + "_key", indent, types);
      text =
          fmt::format("std::map<{}, {}>", key, spelling(type.members.back(), field, indent, types));
    } else if (type.kind == InferredType::kStruct) {
      text = type_name_for(field);
      while (text == field || !type_names_.insert(text).second) text += "Type";
      types += define(text, type, indent, false);
    }
    return type.is_optional ? fmt::format("std::optional<{}>", text) : text;
  }

  std::set<std::string> type_names_;
  std::vector<std::string> renamed_;
};

}  // namespace

bool is_identifier(std::string_view name) {
  const auto is_allowed = [](unsigned char c) {
    return c < 0x80 && (std::isalnum(c) != 0 || c == '_');
  };
  return !name.empty() && !is_digit(name.front()) && std::ranges::all_of(name, is_allowed) &&
         !is_reserved(name);
}

std::string struct_text(const std::string& name, const InferredType& record,
                        std::string_view reader) {
  std::setlocale(LC_CTYPE, "C.UTF-8");  // NOLINT(concurrency-mt-unsafe): the program has one thread
  StructWriter writer(name);
  const std::string definition = writer.define(name, record, "", true);
  std::vector<std::string> options;
  if (!record.spelling.empty()) options.push_back(record.spelling);
  if (!writer.renamed().empty())
    options.push_back(fmt::format(".renamed = {{{}}}", fmt::join(writer.renamed(), ", ")));
  std::string text;
  for (const char* header : {"chrono", "map", "optional", "vector"}) {
    if (definition.find(fmt::format("std::{}", header)) != std::string::npos)
      text += fmt::format("#include <{}>\n", header);
  }
  return fmt::format("{}{}#include <hmr/hmr.hpp>\n\n// For cx.{}<{}>(path{}).\n{}", text,
                     text.empty() ? "" : "\n", reader, name,
                     options.empty() ? "" : fmt::format(", {{{}}}", fmt::join(options, ", ")),
                     definition);
}

}  // namespace hmr::detail
