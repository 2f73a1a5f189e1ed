#include "formats/json/row_parser.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>

#include "base/fault.hpp"
#include "formats/text_source.hpp"

namespace hmr::detail {

RowParser::RowParser(std::span<const Field> fields, const FieldLayout& layout, Rows rows)
    : fields_(fields),
      labels_(layout.labels),
      rows_(rows),
      by_name_(all_have_names(fields)),
      found_(fields.size()),
      structs_(optional_structs(fields)),
      is_met_(fields.size()),
      root_{.inner = std::make_unique<KeyCache<Target>>()} {
  for (const Field& field : fields) {
    loose_names_.push_back(loose_name(field.name));
    const std::string name = by_name_ ? field.name : fmt::format("[{}]", nested_.size());
    nested_.push_back(
        field.is_nested()
            ? std::make_unique<NestedParser>(
                  field.value, fields.size() == 1 && !by_name_ ? "" : name, layout.parsing)
            : nullptr);
  }
  for (std::size_t i = 0; i < layout.origins.is_held.size(); ++i) {
    if (layout.origins.holds(i)) defaults_.push_back(layout.origins.text_from_folder(i));
  }
}

void RowParser::add(std::string_view row) try {
  texts_.assign(fields_.size(), {});
  is_exact_.assign(fields_.size(), 0);
  met_structs_.clear();
  loose_.clear();
  parse(row);
  for (const Target* key : loose_) {
    if (!key->is_beside_exact && !key->is_used_loosely) loose_targets_.push_back(key);
    (is_exact_[key->field] != 0 ? key->is_beside_exact : key->is_used_loosely) = true;
  }
  for (std::size_t i = 0; i < fields_.size(); ++i) {
    if (texts_[i].data() == nullptr && is_exact_[i] == 0) texts_[i] = defaults_[i];
    if (texts_[i].data() == nullptr && is_required(i))
      throw InvalidRow(labels_[i] + " is missing or null");
    found_.by_field[i].push_back(texts_[i]);
  }
  for (const std::size_t flag : met_structs_) found_.present.emplace_back(found_.rows.size(), flag);
  found_.rows.push_back(row);
} catch (const simdjson::simdjson_error& error) {
  const char* advice = "";
  if (rows_ == kLines && row.starts_with('[') && !row.ends_with(']')) {
    advice = "; read_json reads a file that is one array";
  } else if (rows_ == kLines && row == "{") {
    advice = "; give one object on each line, or one array of objects to read_json";
  } else if (rows_ == kElements && row.empty()) {
    advice = "; the array has a comma too many";
  }
  found_.reject(row,
                fmt::format("{} is not one JSON value: {}{}", in_quotes(row), error.what(), advice),
                rows_ == kElements);
} catch (const InvalidRow& invalid) {
  found_.reject(row, invalid.what());
} catch (const AmbiguousValue& ambiguous) {
  found_.reject(row, ambiguous.why, true);
}

void RowParser::add_keys_to(OptionalKeys& keys) const {
  for (const Target* key : loose_targets_) {
    if (key->is_beside_exact) keys.beside_exact.insert(key->path);
    if (key->is_used_loosely) keys.used_loosely.insert(key->path);
  }
  for (std::size_t i = 0; i < fields_.size() && !found_.rows.empty(); ++i) {
    if (nested_[i]) nested_[i]->add_keys_to(keys);
    const Field& field = fields_[i];
    if (!by_name_ || !field.is_optional()) continue;
    const bool is_found = is_met_[i] || defaults_[i].data() != nullptr;
    // The members of an optional struct are missing whenever that is.
    if (field.flag_names.front() == field.name || is_found)
      (is_found ? keys.found : keys.wanted).insert(field.name);
  }
}

// A field within an optional struct is required if that struct is there.
bool RowParser::is_required(std::size_t field) const {
  if (!fields_[field].is_optional()) return true;
  const std::size_t flag = fields_[field].flags.back();
  if (std::ranges::find(met_structs_, flag) != met_structs_.end()) return true;
  // The fields that a flag guards lie side by side.
  const auto is_guarded = [&](std::size_t i) {
    return i < fields_.size() &&
           std::ranges::find(fields_[i].flags, flag) != fields_[i].flags.end();
  };
  std::size_t first = field;
  while (is_guarded(first - 1)) --first;
  for (std::size_t i = first; is_guarded(i); ++i) {
    if (texts_[i].data() != nullptr) return true;
  }
  return false;
}

void RowParser::parse(std::string_view row) {
  // simdjson takes a lone scalar in another way than one within an array.
  if (!by_name_ && fields_.size() == 1) {
    row = found_.owned.emplace_back(fmt::format("[{}]{:{}}", row, "", kTextPadding));
    row.remove_suffix(kTextPadding);
  }
  row_ = row;
  json::document document = parser_.iterate(row.data(), row.size(), row.size() + kTextPadding);
  if (document.type().value() != (by_name_ ? json::json_type::object : json::json_type::array)) {
    throw InvalidRow(fmt::format(
        "expected a JSON {} {}, but found {}{}", by_name_ ? "object" : "array",
        rows_ == kLines ? "on each line" : "as each element", in_quotes(row),
        rows_ == kLines && row.starts_with('[') ? "; read_json reads a file that is one array"
                                                : ""));
  }
  by_name_ ? parse_object(document.get_object().value(), root_)
           : parse_array(document.get_array().value());
  if (document.current_location().error() == simdjson::OUT_OF_BOUNDS) return;
  if (rows_ == kElements) throw simdjson::simdjson_error(simdjson::TAPE_ERROR);
  throw InvalidRow(fmt::format("{} goes on after its JSON value", in_quotes(row)));
}

void RowParser::parse_array(json::array array) {
  std::size_t count = 0;
  for (auto element : array) {
    json::value value = element.value();
    if (count < texts_.size()) texts_[count] = value_of(count, value);
    ++count;
  }
  if (count != fields_.size())
    throw InvalidRow(fmt::format("expected {} values, but found {}", fields_.size(), count));
}

void RowParser::parse_object(json::object object, const Target& outer) {
  auto* entry = outer.inner->start();
  for (json::field member : object) {
    entry = outer.inner->find(entry, member, [&](std::string_view key) {
      return target_of(&outer == &root_ ? "" : outer.path + '.', key);
    });
    const Target& target = entry->target;
    const std::size_t field = target.field;
    json::value& value = member.value();
    if (field != kNoColumn && !target.is_exact) loose_.push_back(&target);
    if (field != kNoColumn && (target.is_exact || is_exact_[field] == 0)) {
      if (texts_[field].data() != nullptr && target.is_exact == (is_exact_[field] != 0))
        throw InvalidRow(labels_[field] + " is given twice");
      is_exact_[field] = target.is_exact ? 1 : 0;
      texts_[field] = value_of(field, value);
      ++(texts_[field].data() == nullptr ? null_keys_ : other_keys_);
    } else if (target.whole != nullptr) {
      parse_optional_struct(target, value);
    } else if (target.inner && first_of(value) == '{') {
      parse_object(value.get_object().value(), target);
    }
  }
}

void RowParser::parse_optional_struct(const Target& target, json::value& value) {
  const OptionalStruct& whole = *target.whole;
  if (first_of(value) != '{') {
    if (text_of(value).data() == nullptr) return;
    throw InvalidRow(fmt::format("key {} is neither an object nor null", in_quotes(whole.name)));
  }
  const auto [nulls, others] = std::pair(null_keys_, other_keys_);
  parse_object(value.get_object().value(), target);
  // Programs that flatten a struct write an absent one as an object of nulls.
  if (whole.needs_value && null_keys_ != nulls && other_keys_ == others) return;
  met_structs_.push_back(whole.flag);
  ++other_keys_;
}

// A nested object is entered only if its key makes the path a longer prefix of some field's name.
// So the names limit the depth of the recursion.
RowParser::Target RowParser::target_of(const std::string& outer, std::string_view key) {
  Target target{outer + std::string(key)};
  const std::string& path = target.path;
  const std::string loose = loose_name(path);
  const bool key_counts = !loose_name(key).empty();
  for (const OptionalStruct& each : structs_) {
    if (each.name == path || (key_counts && loose_name(each.name) == loose)) target.whole = &each;
  }
  bool leads_on = target.whole != nullptr;
  for (std::size_t i = 0; i < fields_.size(); ++i) {
    if (fields_[i].name == path ||
        (!target.is_exact && !loose.empty() && loose_names_[i] == loose)) {
      target.field = i;
      target.is_exact = fields_[i].name == path;
    }
    leads_on |= (key_counts && loose_names_[i].size() > loose.size() &&
                 loose_names_[i].starts_with(loose)) ||
                (fields_[i].name.starts_with(path) && fields_[i].name[path.size()] == '.');
  }
  if (target.field != kNoColumn) is_met_[target.field] = true;
  if (leads_on) target.inner = std::make_unique<KeyCache<Target>>();
  return target;
}

std::string_view RowParser::value_of(std::size_t field, json::value& value) {
  if (nested_[field] &&
      (first_of(value) != 'n' || fields_[field].value.kind == ValueType::kOptional)) {
    cell_.clear();
    nested_[field]->parse(value, cell_);
    return keep(cell_.text());
  }
  const std::string_view text = text_of(value);
  const bool is_in_row =
      std::less_equal()(row_.begin(), text.begin()) && std::less_equal()(text.end(), row_.end());
  return is_in_row || text.data() == nullptr ? text : keep(text);
}

// Many texts share one string, which never grows beyond what it has reserved.
std::string_view RowParser::keep(std::string_view text) {
  constexpr std::size_t kChunkBytes = std::size_t{64} << 10;
  if (chunk_ == nullptr || chunk_->capacity() - chunk_->size() < text.size()) {
    chunk_ = &found_.owned.emplace_back();
    chunk_->reserve(std::max(kChunkBytes, text.size()));
  }
  const std::size_t start = chunk_->size();
  return std::string_view(chunk_->append(text)).substr(start);
}

}  // namespace hmr::detail
