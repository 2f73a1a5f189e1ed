// read_jsonl. simdjson finds the text of each field, and FieldSource converts it.
#include <fmt/core.h>
#include <simdjson.h>

#include <algorithm>
#include <map>
#include <utility>

#include "base/fault.hpp"
#include "formats/field_source.hpp"
#include "formats/file_node.hpp"

namespace hmr::detail {
namespace {

namespace json = simdjson::ondemand;

static_assert(simdjson::SIMDJSON_PADDING <= kTextPadding);

// Python writes NaN and Infinity without quotes. simdjson has no type for those.
json::json_type type_of(json::value value) {
  const std::string_view token = value.raw_json_token();
  const bool is_not_finite = (token.starts_with('N') || token.starts_with('I')) &&
                             (trim_blanks(token) == "NaN" || trim_blanks(token) == "Infinity");
  return is_not_finite ? json::json_type::number : value.type().value();
}

// Finds the texts of a record's fields in one line. What no field asks for is only skipped.
class LineParser {
 public:
  LineParser(std::span<const Field> fields, std::span<const std::string> labels, FieldTexts& found)
      : fields_(fields),
        labels_(labels),
        found_(found),
        by_name_(all_have_names(fields)),
        structs_(optional_structs(fields)) {
    for (const Field& field : fields) loose_names_.push_back(loose_name(field.name));
  }

  void add(std::string_view line) {
    texts_.assign(fields_.size(), {});
    is_exact_.assign(fields_.size(), false);
    met_structs_.clear();
    try {
      parse(line);
      for (std::size_t i = 0; i < fields_.size(); ++i) {
        if (texts_[i].data() == nullptr && is_required(fields_[i])) {
          throw InvalidRow(labels_[i] + " is missing or null");
        }
        found_.by_field[i].push_back(texts_[i]);
      }
      for (const std::size_t flag : met_structs_)
        found_.present.emplace_back(found_.rows.size(), flag);
      found_.rows.push_back(line);
    } catch (const simdjson::simdjson_error& error) {
      found_.reject(line,
                    fmt::format("{} is not one JSON value: {}", in_quotes(line), error.what()));
    } catch (const InvalidRow& invalid) {
      found_.reject(line, invalid.what());
    }
  }

 private:
  struct Target {
    std::size_t field = kNoColumn;
    bool is_exact = false;
    bool leads_on = false;                  // some field's name starts with it
    const OptionalStruct* whole = nullptr;  // if it names one
  };

  // A field within an optional struct is required if that struct is there.
  [[nodiscard]] bool is_required(const Field& field) const {
    if (!field.is_optional()) return true;
    const std::size_t flag = field.flags.back();
    if (std::ranges::find(met_structs_, flag) != met_structs_.end()) return true;
    // The fields that a flag guards lie side by side.
    const auto is_guarded = [&](std::size_t i) {
      return i < fields_.size() &&
             std::ranges::find(fields_[i].flags, flag) != fields_[i].flags.end();
    };
    std::size_t first = &field - fields_.data();
    while (is_guarded(first - 1)) --first;
    for (std::size_t i = first; is_guarded(i); ++i) {
      if (texts_[i].data() != nullptr) return true;
    }
    return false;
  }

  void parse(std::string_view line) {
    // simdjson takes a lone scalar in another way than one within an array.
    const bool is_whole = !by_name_ && fields_.size() == 1;
    if (is_whole) {
      line = found_.owned.emplace_back(fmt::format("[{}]{:{}}", line, "", kTextPadding));
      line.remove_suffix(kTextPadding);
    }
    json::document document = parser_.iterate(line.data(), line.size(), line.size() + kTextPadding);
    if (document.type().value() != (by_name_ ? json::json_type::object : json::json_type::array)) {
      throw InvalidRow(fmt::format("expected a JSON {} on each line, but found {}",
                                   by_name_ ? "object" : "array", in_quotes(line)));
    }
    path_.clear();
    by_name_ ? parse_object(document.get_object().value())
             : parse_array(document.get_array().value());
    if (document.current_location().error() != simdjson::OUT_OF_BOUNDS) {
      throw InvalidRow(fmt::format("{} goes on after its JSON value", in_quotes(line)));
    }
  }

  void parse_array(json::array array) {
    std::size_t count = 0;
    for (auto element : array) {
      const std::string_view text = text_of(element.value());
      if (count < texts_.size()) texts_[count] = text;
      ++count;
    }
    if (count != fields_.size()) {
      throw InvalidRow(fmt::format("expected {} values, but found {}", fields_.size(), count));
    }
  }

  void parse_object(json::object object) {
    const std::size_t outer = path_.size();
    for (auto member : object) {
      path_.resize(outer);
      path_ += member.unescaped_key().value();
      const Target target = target_of_path(outer);
      json::value value = member.value().value();
      if (target.field != kNoColumn && (target.is_exact || !is_exact_[target.field])) {
        if (texts_[target.field].data() != nullptr && target.is_exact == is_exact_[target.field]) {
          throw InvalidRow(labels_[target.field] + " is given twice");
        }
        is_exact_[target.field] = target.is_exact;
        texts_[target.field] = text_of(value);
        ++(texts_[target.field].data() == nullptr ? null_keys_ : other_keys_);
      } else if (target.whole != nullptr) {
        parse_optional_struct(*target.whole, value);
      } else if (target.leads_on && type_of(value) == json::json_type::object) {
        path_ += '.';
        parse_object(value.get_object().value());
      }
    }
  }

  void parse_optional_struct(const OptionalStruct& whole, json::value value) {
    if (type_of(value) != json::json_type::object) {
      if (text_of(value).data() == nullptr) return;
      throw InvalidRow(fmt::format("key {} is neither an object nor null", in_quotes(whole.name)));
    }
    const auto [nulls, others] = std::pair(null_keys_, other_keys_);
    path_ += '.';
    parse_object(value.get_object().value());
    // Programs that flatten a struct write an absent one as an object of nulls.
    if (whole.needs_value && null_keys_ != nulls && other_keys_ == others) return;
    met_structs_.push_back(whole.flag);
    ++other_keys_;
  }

  // The path's last key starts at `key_start`. A path leads on only if that key has brought it
  // nearer to a field's name, so those names limit the depth.
  const Target& target_of_path(std::size_t key_start) {
    const auto [entry, is_new] = targets_.try_emplace(path_);
    Target& target = entry->second;
    if (!is_new) return target;
    const std::string loose = loose_name(path_);
    const bool key_counts = !loose_name(std::string_view(path_).substr(key_start)).empty();
    for (const OptionalStruct& each : structs_) {
      if (each.name == path_ || (key_counts && loose_name(each.name) == loose))
        target.whole = &each;
    }
    for (std::size_t i = 0; i < fields_.size(); ++i) {
      if (fields_[i].name == path_ ||
          (!target.is_exact && !loose.empty() && loose_names_[i] == loose)) {
        target.field = i;
        target.is_exact = fields_[i].name == path_;
      }
      target.leads_on |=
          (key_counts && loose_names_[i].size() > loose.size() &&
           loose_names_[i].starts_with(loose)) ||
          (fields_[i].name.starts_with(path_) && fields_[i].name[path_.size()] == '.');
    }
    return target;
  }

  // A string's content, or else the JSON as it is written.
  std::string_view text_of(json::value value) {
    const std::string_view token = value.raw_json_token();
    switch (type_of(value)) {
      case json::json_type::object:
        return trim_blanks(value.get_object().value().raw_json().value());
      case json::json_type::array: return trim_blanks(value.get_array().value().raw_json().value());
      case json::json_type::string: {
        const std::string_view text = value.get_string().value();
        if (token.substr(1).starts_with(text)) return token.substr(1, text.size());
        return found_.owned.emplace_back(text);
      }
      default: return trim_blanks(token) == "null" ? std::string_view() : trim_blanks(token);
    }
  }

  std::span<const Field> fields_;
  std::span<const std::string> labels_;
  FieldTexts& found_;
  bool by_name_;
  std::vector<OptionalStruct> structs_;
  std::vector<std::string> loose_names_;
  json::parser parser_;
  std::map<std::string, Target> targets_;  // by path, as far as those have been met
  std::string path_;
  std::vector<std::string_view> texts_;
  std::vector<bool> is_exact_;
  std::vector<std::size_t> met_structs_;  // the flags of those that this line has
  std::size_t null_keys_ = 0;             // both count the keys that were bound to fields
  std::size_t other_keys_ = 0;
};

FieldLayout inspect_jsonl(const InputFile& file, std::span<const Field> fields,
                          const JsonlOptions& options) {
  FieldLayout layout{inspect_text(file),
                     {ParseOptions::kPoint, options.date_order, options.first_year}};
  const bool by_name = all_have_names(fields);
  for (const Field& field : fields) {
    layout.labels.push_back(by_name ? "key " + in_quotes(field.name)
                                    : fmt::format("value {}", layout.labels.size() + 1));
  }
  return layout;
}

class JsonlSource final : public FieldSource<FieldLayout> {
 public:
  JsonlSource(const FileScan& scan, const std::vector<Field>& fields, const JsonlOptions& options)
      : FieldSource(
            scan, [&](const InputFile& file) { return inspect_jsonl(file, fields, options); },
            fields, options.bad_rows) {}

 private:
  FieldTexts find_texts(std::string_view rows, const FieldLayout& layout) const override {
    FieldTexts texts(fields().size());
    LineParser parser(fields(), layout.labels, texts);
    for (TextSpan rest{rows}; !rest.text.empty();) {
      const std::string_view line = trim_blanks(rest.take_line(layout.newline).text);
      if (!line.empty()) parser.add(line);
    }
    return texts;
  }
};

}  // namespace

template <>
void add_members(ArgumentDigest& digest, const JsonlOptions& options) {
  const auto& [date_order, first_year, renamed, bad_rows] = options;
  digest.add_all(date_order, first_year, renamed, bad_rows.hmr_parts());
}

NodePtr jsonl_node(const EnginePtr& engine, std::vector<std::string> paths,
                   const NamedSchema& record, const JsonlOptions& options) {
  check_first_year("read_jsonl", options.first_year);
  return file_node<JsonlSource>(
      engine, "read_jsonl", {std::move(paths), {}, options.bad_rows.hmr_parts().second},
      record.schema, fields_to_read("read_jsonl", record, options.renamed, /*has_objects=*/true),
      options);
}

}  // namespace hmr::detail
