#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "formats/field_texts.hpp"
#include "formats/json/json_tokens.hpp"
#include "formats/json/nested_parser.hpp"

namespace hmr::detail {

// Finds the texts of a record's fields in each row of JSON that it is given. What no field asks for
// is only skipped. One thread uses it.
class RowParser {
 public:
  // An element whose quotes or brackets are wrong may have swallowed others, so it is never
  // skipped.
  enum Rows : std::uint8_t { kLines, kElements };

  // `fields` are those that the file holds. All arguments must outlive it.
  RowParser(std::span<const Field> fields, const FieldLayout& layout, Rows rows);

  // The row must be followed by kTextPadding readable bytes.
  void add(std::string_view row);

  void add_keys_to(OptionalKeys& keys) const;
  FieldTexts finish() && { return std::move(found_); }

 private:
  // The field or the struct that a path of keys is matched to.
  struct Target {
    std::string path{};
    std::size_t field = kNoColumn;
    bool is_exact = false;
    const OptionalStruct* whole = nullptr;      // if it names one
    std::unique_ptr<KeyCache<Target>> inner{};  // set if some field's name starts with it
    // For a key that matches its field loosely, as in OptionalKeys.
    mutable bool is_beside_exact = false;
    mutable bool is_used_loosely = false;
  };

  [[nodiscard]] bool is_required(std::size_t field) const;
  void parse(std::string_view row);
  void parse_array(json::array array);
  void parse_object(json::object object, const Target& outer);
  void parse_optional_struct(const Target& target, json::value& value);
  Target target_of(const std::string& outer, std::string_view key);
  std::string_view value_of(std::size_t field, json::value& value);
  std::string_view keep(std::string_view text);

  std::span<const Field> fields_;
  std::span<const std::string> labels_;
  Rows rows_;
  bool by_name_;
  FieldTexts found_;
  std::vector<OptionalStruct> structs_;
  std::vector<std::string> loose_names_;
  std::vector<std::string_view> defaults_;             // by field, from its folder
  std::vector<std::unique_ptr<NestedParser>> nested_;  // by field
  std::vector<bool> is_met_;                           // by field, whether some row has had its key
  std::vector<const Target*> loose_targets_;
  json::parser parser_;
  Target root_;
  WireBuffer cell_;
  std::string* chunk_ = nullptr;  // of `found_.owned`, to which texts are added

  // The rest is about the current row.
  std::string_view row_;
  std::vector<std::string_view> texts_;
  std::vector<std::uint8_t> is_exact_;
  std::vector<const Target*> loose_;      // the keys that have matched a field loosely
  std::vector<std::size_t> met_structs_;  // their flags
  std::size_t null_keys_ = 0;             // both count the keys that were bound to fields
  std::size_t other_keys_ = 0;
};

}  // namespace hmr::detail
