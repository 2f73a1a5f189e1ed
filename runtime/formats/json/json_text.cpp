#include "formats/json/json_text.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <utility>

#include "base/fault.hpp"
#include "formats/field_texts.hpp"
#include "formats/nested/wire_form.hpp"

namespace hmr::detail {
namespace {

class JsonWriter {
 public:
  JsonWriter(TextBuffer& out, BadText bad_text) : out_(out), bad_text_(bad_text) {}

  // A scalar, a text or a run.
  void add_flat(const ValueType& type, std::string_view bytes) {
    if (type.kind == ValueType::kText) return add_string(bytes);
    if (type.kind == ValueType::kRun) out_.push_back('[');
    bool has_item = false;
    add_numbers(out_, type.scalar, bytes, true,
                [&] { append(out_, std::exchange(has_item, true) ? "," : ""); });
    if (type.kind == ValueType::kRun) out_.push_back(']');
  }

  void add(const ValueType& type, WireCursor& in, int depth) {
    if (type.kind <= ValueType::kRun) return add_flat(type, in.take_flat(type));
    if (type.kind == ValueType::kOptional)
      return in.take_flag() ? add(type.members[0].type(), in, depth) : append(out_, "null");
    if (depth >= kDeepestNesting)
      throw Error(fmt::format(
          "a record is nested deeper than the limit of {}, so it could not be read back",
          kDeepestNesting));
    const bool has_elements = type.kind == ValueType::kList || type.kind == ValueType::kMap;
    const bool has_keys =
        type.kind == ValueType::kStruct ||
        (type.kind == ValueType::kMap && type.members[0].type().kind <= ValueType::kText);
    const std::uint64_t count = has_elements ? in.take_length(type) : type.members.size();
    out_.push_back(has_keys ? '{' : '[');
    for (std::uint64_t i = 0; i < count; ++i) {
      if (i != 0) out_.push_back(',');
      if (type.kind == ValueType::kMap) {
        add_entry(type, has_keys, in, depth + 1);
        continue;
      }
      const ValueType::Member& member = type.members[has_elements ? 0 : i];
      if (has_keys) fmt::format_to(fmt::appender(out_), FMT_COMPILE("\"{}\":"), member.name);
      add(member.type(), in, depth + 1);
    }
    out_.push_back(has_keys ? '}' : ']');
  }

 private:
  void add_entry(const ValueType& map, bool is_member, WireCursor& in, int depth) {
    const ValueType& key = map.members[0].type();
    if (!is_member) {
      out_.push_back('[');
      add(key, in, depth);
    } else if (key.kind == ValueType::kText) {
      add_string(in.take_flat(key));
    } else {
      out_.push_back('"');
      add_numbers(out_, key.scalar, in.take_flat(key), false, [] {});
      out_.push_back('"');
    }
    out_.push_back(is_member ? ':' : ',');
    add(map.members[1].type(), in, depth);
    if (!is_member) out_.push_back(']');
  }

  void add_string(std::string_view text) {
    const bool is_valid = is_utf8(text);
    if (!is_valid && bad_text_ == BadText::kRefuse) {
      throw Error(fmt::format("write_jsonl: {} is not UTF-8, which JSON must be", in_quotes(text)));
    }
    const auto needs_escape = [](unsigned char c) { return c < ' ' || c == '"' || c == '\\'; };
    if (!is_valid || std::ranges::any_of(text, needs_escape)) {
      return append(out_, nlohmann::json(text).dump(-1, ' ', false,
                                                    nlohmann::json::error_handler_t::replace));
    }
    out_.push_back('"');
    append(out_, text);
    out_.push_back('"');
  }

  TextBuffer& out_;
  BadText bad_text_;
};

}  // namespace

void append_json(TextBuffer& out, const Field& field, std::string_view bytes, BadText bad_text) {
  JsonWriter writer(out, bad_text);
  if (!field.is_nested()) return writer.add_flat(field.value, bytes);
  WireCursor in(bytes);
  writer.add(field.value, in, 0);
}

}  // namespace hmr::detail
