// Infers the fields of JSON files from all their rows, which it reads as they are written.
#include <fmt/format.h>

#include <algorithm>

#include "formats/fields.hpp"
#include "formats/json/json_tokens.hpp"
#include "struct_printer/inferred_type.hpp"
#include "struct_printer/input_scan.hpp"

#include <hmr/runtime/error.hpp>

namespace hmr::detail {
namespace {

// An object with more different keys than this, in all its instances together, is a map.
constexpr std::size_t kMostMembers = 200;

// Values of different kinds can only be read as text, which takes any JSON. Returns whether the
// type has this kind.
bool take_kind(InferredType& type, InferredType::Kind kind) {
  const auto is_object = [](InferredType::Kind each) {
    return each == InferredType::kMap || each == InferredType::kStruct;
  };
  if (type.kind == InferredType::kUnknown) type.kind = kind;
  if (type.kind == kind || (is_object(type.kind) && is_object(kind))) return true;
  type.kind = InferredType::kScalar;
  type.members.clear();
  type.guess.add_other();
  return false;
}

void merge(InferredType& type, const InferredType& other);

void turn_into_map(InferredType& type) {
  if (type.kind == InferredType::kMap) return;
  InferredType value;
  for (const InferredType& member : type.members) merge(value, member);
  type.kind = InferredType::kMap;
  type.members = {{.kind = InferredType::kScalar}, value};
}

void merge(InferredType& type, const InferredType& other) {
  type.is_optional |= other.is_optional;
  type.instances += other.instances;
  if (other.kind == InferredType::kUnknown || !take_kind(type, other.kind)) return;
  type.guess.add(other.guess);
  if (type.kind == InferredType::kStruct && other.kind == InferredType::kStruct) {
    for (const InferredType& member : other.members) merge(type.member_named(member.name), member);
  } else if (type.kind == InferredType::kList) {
    type.members.resize(1);
    merge(type.members.front(), other.members.front());
  } else if (type.kind != InferredType::kScalar) {
    InferredType map = other;
    turn_into_map(map);
    turn_into_map(type);
    type.members.resize(2, {.kind = InferredType::kUnknown});
    merge(type.members.back(), map.members.back());
  }
}

void observe(InferredType& type, json::value& value, int depth);

void observe_object(InferredType& type, json::object object, int depth) {
  for (json::field member : object) {
    const std::string_view key = member.unescaped_key().value();
    if (depth != 0 && type.members.size() > kMostMembers) turn_into_map(type);
    InferredType& inner =
        type.kind == InferredType::kMap ? type.members.back() : type.member_named(key);
    observe(inner, member.value(), depth + 1);
  }
}

// `instances` counts the values that are not null.
void observe(InferredType& type, json::value& value, int depth) {
  if (depth > kDeepestNesting)
    throw Error(fmt::format("it is nested deeper than the limit of {}", kDeepestNesting));
  const char first = first_of(value);
  if (first == '{' && take_kind(type, InferredType::kStruct)) {
    observe_object(type, value.get_object().value(), depth);
  } else if (first == '[' && take_kind(type, InferredType::kList)) {
    type.members.resize(1);
    for (auto element : value.get_array().value()) {
      json::value inner = element.value();
      observe(type.members.front(), inner, depth + 1);
    }
  } else if (const std::string_view text = text_of(value); text.data() == nullptr) {
    type.is_optional = true;
    return;
  } else if (take_kind(type, InferredType::kScalar)) {
    type.guess.add(text, first == '"' ? ScalarGuess::kQuoted : ScalarGuess::kBare);
  }
  ++type.instances;
}

// Keys are data, and not the names of fields, if there are none, if they are numbers, or if there
// are many and each object has few of them.
bool has_data_for_keys(const InferredType& type) {
  constexpr std::size_t kFewKeys = 20;
  std::uint64_t keys = 0;
  for (const InferredType& member : type.members) keys += member.instances;
  const auto is_no_name = [](const InferredType& member) {
    return loose_name(member.name).empty() || is_digit(member.name.front());
  };
  return std::ranges::all_of(type.members, is_no_name) ||
         (type.members.size() > kFewKeys && 10 * keys < type.instances * type.members.size());
}

void conclude(InferredType& type, bool is_record) {
  if (type.kind == InferredType::kStruct && !is_record && has_data_for_keys(type))
    turn_into_map(type);
  for (InferredType& member : type.members) {
    member.is_optional |= type.kind == InferredType::kStruct && member.instances < type.instances;
    conclude(member, false);
  }
}

}  // namespace

InferredType infer_json(const std::string& path, bool is_one_array) {
  static constexpr ColumnType kText{ElementKind::kChar, 1, ColumnType::kVariable};
  const NamedSchema texts{{&kText, 1}};
  const Field whole = list_fields(texts).front();
  InferredType record{.kind = InferredType::kStruct};
  json::parser parser;
  for_each_batch(
      (is_one_array ? json_node : jsonl_node)(nullptr, {path}, texts, {}), [&](const Batch& batch) {
        for (std::size_t row = 0; row < batch.rows(); ++row) {
          ++record.instances;
          try {
            const simdjson::padded_string text(whole.bytes(batch.view(), row));
            if (!std::string_view(text).starts_with('{'))
              throw Error("it is not an object, so it has no fields to name");
            json::document document = parser.iterate(text);
            observe_object(record, document.get_object().value(), 0);
          } catch (const std::exception& error) {
            throw Error(fmt::format("{}, row {}: {}", path, record.instances, error.what()));
          }
        }
      });
  conclude(record, true);
  return record;
}

}  // namespace hmr::detail
