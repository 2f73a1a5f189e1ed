// Assembles a field's values from a column of Parquet or Arrow. The column's tree of types is
// matched to the field's, and the members of structs by their names. Whole arrays are loaded and
// checked at once, and each row is then serialized in the wire form. One thread uses it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "formats/fields.hpp"
#include "formats/nested/columnar.hpp"
#include "formats/nested/scalar_cast.hpp"
#include "formats/nested/wire_form.hpp"

namespace hmr::detail {

// Thrown for a row that does not fit its field. The caller adds the file and the batch's first row.
struct AssemblyError {
  std::size_t row;
  std::string why;  // with the path within the row
};

class ColumnAssembler {
 public:
  // All arguments must outlive it. Throws a std::runtime_error if the types do not match.
  ColumnAssembler(const Field& field, const std::string& name, const ColumnarType& column,
                  ColumnarSource& source);

  // The paths of the optional members that the column lacks.
  [[nodiscard]] const std::vector<std::string>& missing() const { return missing_; }
  // Whether any value could be wrong, given whether the column has any null.
  [[nodiscard]] bool may_fail(bool has_nulls) const { return may_fail(root_, has_nulls); }

  // Loads `count` rows, of which only those in `is_used` count, unless that is empty. Throws an
  // AssemblyError. With `only_checks`, no row can be taken afterwards.
  void load(std::size_t first, std::size_t count, std::span<const std::uint8_t> is_used,
            bool only_checks);

  [[nodiscard]] bool is_present(std::size_t row) const {
    return root_.is_used.empty() || root_.is_used[row] != 0;
  }

  // The same for some rows. It is empty if every row of the load is present.
  [[nodiscard]] std::span<const std::uint8_t> presence(std::size_t first, std::size_t count) const {
    const std::span<const std::uint8_t> all = root_.is_used;
    return all.empty() ? all : all.subspan(first, count);
  }

  // Appends the rows at once and returns true, if the field is one scalar. A null has any bytes.
  bool put_scalars(std::size_t first, std::size_t count, WireBuffer& out) const;
  // Appends a row as the field's column has it. Throws an AssemblyError if a map has a key twice.
  void put_cell(std::size_t row, WireBuffer& out);

 private:
  struct Node {
    const ValueType* type;  // without the optionals around it; null for the entries of a map
    int optionals = 0;
    std::string name{};
    const ColumnarType* column = nullptr;  // null if it is missing
    std::optional<ScalarCast> cast{};
    std::vector<Node> children{};
    ColumnarArray array{};
    std::vector<std::uint8_t> is_used{};  // neither it nor a parent is null; empty if all are used
    MapKeys keys{};

    [[nodiscard]] ValueType::Kind kind() const {
      return type != nullptr ? type->kind : ValueType::kTuple;
    }
  };

  Node bind(const ValueType& wrapped, const ColumnarType* column, const std::string& name,
            const std::string& path);
  [[nodiscard]] ScalarCast cast_for(const ColumnarType& column, const ScalarType& scalar,
                                    const std::string& path, bool is_top) const;
  void bind_members(Node& node, const std::string& path);
  static bool may_fail(const Node& node, bool has_nulls);
  static const ColumnarType& first_leaf(const Node& node);

  struct BadPart;
  void load(Node& node, std::size_t first, std::size_t count,
            std::span<const std::uint8_t> is_used);
  void load_elements(Node& node);
  static void check_lengths(const Node& node);

  static std::string_view flat_bytes(const Node& node, std::size_t index);
  static void put(Node& node, std::size_t index, WireBuffer& out);
  static void put_parts(Node& node, std::size_t index, WireBuffer& out);

  const Field& field_;
  ColumnarSource& source_;
  std::vector<std::string> missing_;
  bool only_checks_ = false;
  Node root_;
};

}  // namespace hmr::detail
