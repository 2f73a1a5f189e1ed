#include "formats/json/nested_parser.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/fault.hpp"
#include "formats/fields.hpp"
#include "formats/text_source.hpp"

namespace hmr::detail {
namespace {

// An error within a value. As it unwinds, each parent adds its key or index to the path.
struct BadPart {
  std::string why;
  bool is_ambiguous = false;
  std::string path{};
};

template <class Step, class Parse>
void within(const Step& step, const Parse& parse) {
  try {
    parse();
  } catch (BadPart& bad) {
    bad.path.insert(0, step());
    throw;
  }
}

[[noreturn, gnu::noinline]] void refuse_text(std::string_view text, std::string_view wanted) {
  if (text.data() == nullptr) throw BadPart{" is missing or null"};
  throw BadPart{fmt::format(": {} is not {}", in_quotes(text), wanted)};
}

void require_distinct(MapKeys& keys, const WireBuffer& out, const ValueType& key) {
  const std::optional<std::string_view> repeated = keys.find_repeated(out);
  if (!repeated) return;
  const bool is_text = key.kind == ValueType::kText && key.has_count();
  throw BadPart{is_text ? fmt::format(" has the key {} twice",
                                      in_quotes(repeated->substr(sizeof(std::uint64_t))))
                        : " has a key twice"};
}

}  // namespace

NestedParser::NestedParser(const ValueType& type, std::string name, const ParseOptions& parsing)
    : name_(std::move(name)), parsing_(parsing), root_(node_of(type, name_)) {}

NestedParser::Node& NestedParser::node_of(const ValueType& type, const std::string& path) {
  if (const auto known = nodes_.find(&type); known != nodes_.end()) return known->second;
  Node& node = nodes_.emplace(&type, Node{type, path}).first->second;
  if (type.kind == ValueType::kScalar || type.kind == ValueType::kRun)
    node.read_scalar = scalar_reader(type.scalar, parsing_);
  for (const ValueType::Member& member : type.members) {
    const bool is_element = type.kind == ValueType::kList || type.kind == ValueType::kMap;
    node.members.push_back(
        &node_of(member.type(),
                 path + (is_element ? "[]" : "") + (member.name.empty() ? "" : "." + member.name)));
  }
  return node;
}

NestedParser::Level& NestedParser::level_at(int depth) {
  if (depth >= std::ssize(levels_)) levels_.resize(depth + 1);
  return levels_[depth];
}

void NestedParser::parse(json::value& value, WireBuffer& out) try {
  parse(root_, value, out, 0);
  out.align(kCellAlignment);
} catch (const BadPart& bad) {
  constexpr std::size_t kLongestPath = 200;
  std::string path = name_ + bad.path;
  if (path.size() > kLongestPath) path.replace(kLongestPath / 2, path.size() - kLongestPath, "...");
  const std::string why = fmt::format("key '{}'{}", path, bad.why);
  if (bad.is_ambiguous) throw AmbiguousValue{why};
  throw InvalidRow(why);
}

void NestedParser::parse(Node& node, json::value& value, WireBuffer& out, int depth) {
  const ValueType::Kind kind = node.type.kind;
  if (kind == ValueType::kScalar) return put_scalar(node, text_of(value), out);
  if (kind == ValueType::kText) return put_text(node, text_of(value), out);
  const char first = first_of(value);
  if (kind == ValueType::kOptional) {
    Node& held = *node.members[0];
    if (held.type.kind == ValueType::kScalar) {
      const std::string_view text = text_of(value);
      const bool is_present = first == '"' ? !means_absent(text) : text.data() != nullptr;
      out.put_flag(is_present);
      if (is_present) put_scalar(held, text, out);
      return;
    }
    const bool is_present = first != 'n' || text_of(value).data() != nullptr;
    out.put_flag(is_present);
    if (is_present) parse(held, value, out, depth);
    return;
  }
  if (depth >= kDeepestNesting)
    throw BadPart{fmt::format(" is nested deeper than the limit of {}", kDeepestNesting)};
  if (first == '{' && kind == ValueType::kStruct)
    return parse_struct(node, value.get_object().value(), out, depth + 1);
  if (first == '{' && kind == ValueType::kMap && node.members[0]->type.kind <= ValueType::kText) {
    return parse_map(node, value.get_object().value(), out, depth + 1);
  }
  if (first == '[' && kind != ValueType::kStruct)
    return parse_array(node, value.get_array().value(), out, depth + 1);
  refuse_text(text_of(value),
              kind == ValueType::kStruct || kind == ValueType::kMap ? "an object" : "an array");
}

void NestedParser::put_text(const Node& node, std::string_view text, WireBuffer& out) {
  if (text.data() == nullptr || !fits_text(node.type, text.size()))
    refuse_text(text, fmt::format("a text of length {}", node.type.length));
  put_flat(out, node.type, text);
}

void NestedParser::put_scalar(const Node& node, std::string_view text, WireBuffer& out) try {
  if (text.data() == nullptr ||
      !node.read_scalar(text, out.extend(node.type.scalar.column.element_bytes))) {
    refuse_text(text, describe_type(node.type.scalar));
  }
} catch (const AmbiguousValue& ambiguous) {
  throw BadPart{fmt::format(": {} {}", in_quotes(text), ambiguous.why), true};
}

// A run, a list, a tuple, or a map as a list of pairs.
void NestedParser::parse_array(Node& node, json::array array, WireBuffer& out, int depth) {
  const ValueType& type = node.type;
  const bool is_tuple = type.kind == ValueType::kTuple;
  const bool has_count = !is_tuple && type.has_count();
  const std::size_t length = has_count ? SIZE_MAX : is_tuple ? node.members.size() : type.length;
  const std::size_t place = has_count ? out.put_count(0) : 0;
  if (has_count && type.kind == ValueType::kRun) out.align(type.scalar.column.element_bytes);
  if (type.kind == ValueType::kMap) level_at(depth).keys.clear();
  std::size_t count = 0;
  const auto parse_element = [&](json::value value) {
    if (type.kind == ValueType::kRun) return put_scalar(node, text_of(value), out);
    if (type.kind == ValueType::kMap) return parse_entry(node, value, out, depth);
    parse(*node.members[is_tuple ? count : 0], value, out, depth);
  };
  for (auto element : array) {
    if (count < length)
      within([&] { return fmt::format("[{}]", count); }, [&] { parse_element(element.value()); });
    ++count;
  }
  if (has_count) out.set_count(place, count);
  if (type.is_set) drop_repeated_elements(type, place, out);
  if (!has_count && count != length)
    throw BadPart{fmt::format(" has length {}, but the field's is {}", count, length)};
  if (type.kind == ValueType::kMap)
    require_distinct(level_at(depth).keys, out, node.members[0]->type);
}

void NestedParser::parse_entry(Node& map, json::value& value, WireBuffer& out, int depth) {
  if (first_of(value) != '[') refuse_text(text_of(value), "an array of a key and a value");
  const std::size_t start = out.size();
  std::size_t count = 0;
  for (auto element : value.get_array().value()) {
    json::value part = element.value();
    if (count < 2) parse(*map.members[count], part, out, depth);
    if (count++ == 0) level_at(depth).keys.add(start, out.size());
  }
  if (count != 2) throw BadPart{" is not an array of a key and a value"};
}

void NestedParser::parse_map(Node& node, json::object object, WireBuffer& out, int depth) {
  const Node& key_node = *node.members[0];
  MapKeys& keys = level_at(depth).keys;
  keys.clear();
  const std::size_t place = out.put_count(0);
  std::size_t count = 0;
  for (json::field member : object) {
    const std::string_view key = member.unescaped_key().value();
    within([&] { return "[" + in_quotes(key) + "]"; },
           [&] {
             const std::size_t start = out.size();
             key_node.type.kind == ValueType::kText ? put_text(key_node, key, out)
                                                    : put_scalar(key_node, key, out);
             keys.add(start, out.size());
             parse(*node.members[1], member.value(), out, depth);
           });
    ++count;
  }
  out.set_count(place, count);
  require_distinct(keys, out, key_node.type);
}

std::size_t NestedParser::member_named(Node& node, std::string_view key) {
  const std::vector<ValueType::Member>& members = node.type.members;
  const auto found = find_by_name(members, key, &ValueType::Member::name);
  if (found == members.end()) return kNoMember;
  node.is_met[found - members.begin()] = true;
  return found - members.begin();
}

// The wire form has the members in their declared order, so one that comes early waits in a buffer.
void NestedParser::parse_struct(Node& node, json::object object, WireBuffer& out, int depth) {
  const std::size_t members = node.members.size();
  if (node.is_met.empty()) node.is_met.resize(members);
  Level& level = level_at(depth);
  level.places.clear();
  std::size_t next = 0;
  auto* entry = node.keys.start();
  for (json::field member : object) {
    entry = node.keys.find(entry, member,
                           [&](std::string_view key) { return member_named(node, key); });
    const std::size_t index = entry->target;
    if (index == kNoMember) continue;
    within([&] { return "." + node.type.members[index].name; },
           [&] {
             if (index == next && level.places.empty())
               return parse(*node.members[next++], member.value(), out, depth);
             if (level.places.empty()) {
               level.places.assign(members, kNoMember);
               level.early.clear();
             }
             if (index < next || level.places[index] != kNoMember)
               throw BadPart{" is given twice, the second time as " + in_quotes(entry->key)};
             level.places[index] = level.early.size();
             parse(*node.members[index], member.value(), level.early, depth);
           });
  }
  for (; next < members; ++next) put_early_member(node, next, level, out);
}

void NestedParser::put_early_member(const Node& node, std::size_t member, const Level& level,
                                    WireBuffer& out) {
  const ValueType& type = node.members[member]->type;
  if (!level.places.empty() && level.places[member] != kNoMember) {
    WireCursor in(level.early.text().substr(level.places[member]));
    return copy_value(type, in, out);
  }
  if (type.kind != ValueType::kOptional)
    throw BadPart{" is missing or null", false, "." + node.type.members[member].name};
  out.put_flag(false);
}

void NestedParser::add_keys_to(OptionalKeys& keys) const {
  for (const auto& [type, node] : nodes_) {
    for (std::size_t i = 0; i < node.is_met.size(); ++i) {
      if (node.members[i]->type.kind != ValueType::kOptional) continue;
      (node.is_met[i] ? keys.found : keys.wanted).insert(node.path + "." + type->members[i].name);
    }
  }
}

}  // namespace hmr::detail
