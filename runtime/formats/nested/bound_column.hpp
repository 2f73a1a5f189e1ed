// A foreign column that has been matched to the type of a field, node by node. Structs are matched
// by their members' names. It is loaded and checked a whole array at a time, and then gives each
// row in its wire form. One thread uses it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "formats/fields.hpp"
#include "formats/nested/foreign_column.hpp"
#include "formats/nested/scalar_conversion.hpp"
#include "formats/nested/wire_form.hpp"

namespace hmr::detail {

// The caller adds the file, and the rows that came before.
struct BadForeignRow {
  std::size_t row;
  std::string why;  // with the path within the row
};

class BoundColumn {
 public:
  // All arguments must outlive it. Throws a std::runtime_error if the types do not match.
  BoundColumn(const Field& field, const std::string& name, const ForeignType& column,
              ForeignSource& source);

  // The paths of the optional members that the column lacks.
  [[nodiscard]] const std::vector<std::string>& missing() const { return missing_; }
  // Whether any value could be wrong, given whether the column has any null.
  [[nodiscard]] bool may_fail(bool has_nulls) const { return may_fail(root_, has_nulls); }

  // Loads `count` rows, of which only those in `is_used` count, unless that is empty. Throws a
  // BadForeignRow. With `only_checks`, no row can be taken afterwards.
  void load(std::size_t first, std::size_t count, std::span<const std::uint8_t> is_used,
            bool only_checks);

  [[nodiscard]] bool is_present(std::size_t row) const {
    return root_.is_used.empty() || root_.is_used[row] != 0;
  }

  // Appends a row as the field's column has it. Throws a BadForeignRow if a map has a key twice.
  void put_cell(std::size_t row, WireBuffer& out);

 private:
  struct Node {
    const ValueType* type;  // without the optionals around it; null for the entries of a map
    int optionals = 0;
    std::string name{};
    const ForeignType* column = nullptr;  // null if it is missing
    std::optional<ScalarConversion> conversion{};
    std::vector<Node> children{};
    ForeignArray array{};
    std::vector<std::uint8_t> is_used{};  // it is valid, and so is all around it; empty if all are
    MapKeys keys{};

    [[nodiscard]] ValueType::Kind kind() const {
      return type != nullptr ? type->kind : ValueType::kTuple;
    }
  };

  Node bind(const ValueType& wrapped, const ForeignType* column, const std::string& name,
            const std::string& path);
  [[nodiscard]] ScalarConversion convert(const ForeignType& column, const ScalarType& scalar,
                                         const std::string& path, bool is_top) const;
  void bind_members(Node& node, const std::string& path);
  static bool may_fail(const Node& node, bool has_nulls);
  static const ForeignType& first_leaf(const Node& node);

  struct BadPart;
  void load(Node& node, std::size_t first, std::size_t count,
            std::span<const std::uint8_t> is_used);
  void load_elements(Node& node);
  static void check_lengths(const Node& node);

  static std::string_view flat_bytes(const Node& node, std::size_t index);
  static void put(Node& node, std::size_t index, WireBuffer& out);
  static void put_parts(Node& node, std::size_t index, WireBuffer& out);

  const Field& field_;
  ForeignSource& source_;
  std::vector<std::string> missing_;
  bool only_checks_ = false;
  Node root_;
};

}  // namespace hmr::detail
