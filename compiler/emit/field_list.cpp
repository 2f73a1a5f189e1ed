// The members that hmrc adds to a struct that is serialized. They stay on one line, so that the
// user's lines keep their numbers.
#include <fmt/format.h>

#include <algorithm>
#include <string_view>

#include "emit/edits.hpp"

namespace hmrc {
namespace {

// As a constructor's initializer names it.
std::string initializer_name(const Field& field) {
  std::string one_line = field.name;
  std::ranges::replace(one_line, '\n', ' ');
  return one_line;
}

std::string type_of(const Field& field) {
  if (!field.is_base()) return "decltype(" + field.name + ")";
  return (field.is_dependent_name ? "typename " : "") + initializer_name(field);
}

const char* dots_of(const Field& field) {
  return field.kind == Field::Kind::kBasePack ? "..." : "";
}

// The result type is spelt out, so that it is known before the class is complete.
std::string accessor(std::string_view name, const std::vector<Field>& fields) {
  std::vector<std::string> types;
  std::vector<std::string> values;
  for (const Field& field : fields) {
    types.push_back(type_of(field) + dots_of(field));
    values.push_back(field.is_base() ? fmt::format("static_cast<const {}&>(*this){}",
                                                   type_of(field), dots_of(field))
                                     : field.name);
  }
  return fmt::format("HMR_PORTABLE ::hmr::detail::Fields<{}> {}() const {{ return {{{}}}; }} ",
                     fmt::join(types, ", "), name, fmt::join(values, ", "));
}

// For <hmr/core/column_names.hpp>. The bases come first, and have none.
std::string names(const std::vector<Field>& fields) {
  std::string all;
  for (const Field& field : fields) all += field.is_base() ? "" : field.name + " ";
  return fmt::format("static constexpr const char* hmr_names() {{ return \"{}\"; }} ", all);
}

// `static Name hmr_make(each base and field)`, for read_new in <hmr/core/read.hpp>.
std::string maker(const Record& record) {
  const bool by_braces = record.construction == Record::Construction::kBraces;
  const std::string tag = fmt::format("::hmr::detail::FromParts<{}>", record.name);
  std::vector<std::string> parameters;
  std::vector<std::string> arguments;
  std::vector<std::string> initializers;
  std::string fill_arrays;
  for (const Field& field : record.fields) {
    const std::string part = fmt::format("hmr_{}", parameters.size());
    const std::string moved = fmt::format("static_cast<{}&&>({})", type_of(field), part);
    parameters.push_back(fmt::format("{}&&{} {}", type_of(field), dots_of(field), part));
    arguments.push_back(moved + dots_of(field));
    if (field.kind == Field::Kind::kArray) {
      initializers.push_back(by_braces ? "{}" : field.name + "{}");
      fill_arrays += fmt::format("::hmr::detail::move_elements({}{}, {}); ",
                                 by_braces ? "hmr_made." : "", field.name, part);
    } else {
      initializers.push_back(
          (by_braces ? moved : fmt::format("{}({})", initializer_name(field), moved)) +
          dots_of(field));
    }
  }
  const std::string head =
      fmt::format("HMR_PORTABLE static {} hmr_make({})", record.name, fmt::join(parameters, ", "));
  if (by_braces) {
    return fmt::format("{} {{ {} hmr_made{{{}}}; {}return hmr_made; }} ", head, record.name,
                       fmt::join(initializers, ", "), fill_arrays);
  }
  parameters.insert(parameters.begin(), tag);
  arguments.insert(arguments.begin(),
                   fmt::format("{}(::std::type_identity<{}>())", tag, record.name));
  return fmt::format(
      "{0} {{ return {1}({2}); }} {3}private: HMR_PORTABLE {1}({4}) {5}{6} {{ {7}}} ", head,
      record.name, fmt::join(arguments, ", "),
      record.construction == Record::Construction::kFirstConstructor
          ? record.name + "() = default; "
          : "",
      fmt::join(parameters, ", "), initializers.empty() ? "" : ": ", fmt::join(initializers, ", "),
      fill_arrays);
}

}  // namespace

std::string field_list(const Record& record) {
  std::string text = "public: " + accessor("hmr_fields", record.fields);
  text += names(record.fields);
  std::vector<Field> keys = record.fields;
  std::erase_if(keys, [](const Field& field) { return !field.is_key; });
  // A derived class must hide the list that it would inherit.
  if (keys.size() != record.fields.size() || std::ranges::any_of(keys, &Field::is_base)) {
    text += accessor("hmr_key_fields", keys);
  }
  return record.construction == Record::Construction::kNotNeeded ? text : text + maker(record);
}

}  // namespace hmrc
