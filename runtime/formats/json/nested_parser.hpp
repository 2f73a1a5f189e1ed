#pragma once

#include <deque>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "formats/json/json_tokens.hpp"
#include "formats/nested/wire_form.hpp"
#include "formats/value_readers.hpp"

namespace hmr::detail {

// The paths of optional fields, such as "lines[].discount".
struct OptionalKeys {
  std::set<std::string> wanted;  // those for which an object has been searched
  std::set<std::string> found;
  // Keys that match a field loosely: those that a row has had beside the field's exact key, and
  // those that have filled the field in a row without it.
  std::set<std::string> beside_exact;
  std::set<std::string> used_loosely;
};

// Parses the JSON of one nested field straight into its wire form. One thread uses it.
class NestedParser {
 public:
  // The type must outlive it. `name` starts the paths in its messages.
  NestedParser(const ValueType& type, std::string name, const ParseOptions& parsing);

  // Appends a cell. Throws an InvalidRow or an AmbiguousValue whose reason has the path, or an
  // error of simdjson's.
  void parse(json::value& value, WireBuffer& out);

  void add_keys_to(OptionalKeys& keys) const;

 private:
  static constexpr std::size_t kNoMember = SIZE_MAX;

  // There is one for each type, so the nodes of a type that contains itself form a cycle.
  struct Node {
    const ValueType& type;
    std::string path;
    std::vector<Node*> members{};
    ScalarReader read_scalar{};
    KeyCache<std::size_t> keys{};
    std::vector<bool> is_met{};  // by member; empty until there has been an object
  };

  // What one object or map needs while it is open.
  struct Level {
    WireBuffer early;                 // the members that have come before their turn
    std::vector<std::size_t> places;  // of those, by member
    MapKeys keys;
  };

  Node& node_of(const ValueType& type, const std::string& path);

  void parse(Node& node, json::value& value, WireBuffer& out, int depth);
  static void put_text(const Node& node, std::string_view text, WireBuffer& out);
  static void put_scalar(const Node& node, std::string_view text, WireBuffer& out);
  void parse_array(Node& node, json::array array, WireBuffer& out, int depth);
  void parse_entry(Node& map, json::value& value, WireBuffer& out, int depth);
  void parse_map(Node& node, json::object object, WireBuffer& out, int depth);
  void parse_struct(Node& node, json::object object, WireBuffer& out, int depth);
  static std::size_t member_named(Node& node, std::string_view key);
  static void put_early_member(const Node& node, std::size_t member, const Level& level,
                               WireBuffer& out);
  Level& level_at(int depth);

  std::string name_;
  ParseOptions parsing_;
  std::map<const ValueType*, Node> nodes_;
  Node& root_;
  std::deque<Level> levels_;
};

}  // namespace hmr::detail
