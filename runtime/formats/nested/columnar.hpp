// The form that Parquet's nested columns and Arrow's arrays share: a tree of types, with an array
// of values for each node, as in Arrow. A ColumnAssembler turns such a column into a field's
// values.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <hmr/runtime/value_type.hpp>

#include "base/buffer.hpp"

namespace hmr::detail {

struct ColumnarType {
  enum Kind : std::uint8_t {
    kNull,  // every value is null
    kBool,  // a byte each
    kSigned,
    kUnsigned,
    kFloat,
    kDecimal,
    kDate,
    kTimestamp,
    kTimeOfDay,
    kDuration,
    kText,  // or any bytes
    kList,
    kMap,  // a list of structs of a key and a value
    kStruct,
    kOther,
  };

  std::string name{};
  Kind kind = kOther;
  std::uint8_t bytes = 0;  // of a number; a float may have 2
  int scale = 0;
  TickPeriod period{};
  bool is_utc = false;  // of a timestamp
  bool is_nullable = false;
  std::size_t id = 0;  // by which its format knows the node
  std::vector<ColumnarType> children{};

  [[nodiscard]] bool is_time() const { return kind >= kDate && kind <= kDuration; }
  [[nodiscard]] bool is_sequence() const { return kind == kList || kind == kMap; }
};

// The structs around a column, from the outermost inwards, and then its own node.
using ColumnPath = std::vector<const ColumnarType*>;

// Calls `visit(name, path)` for each column that a field can be matched to. The members of a struct
// are columns of their own, such as "from.city", but a list or a map is one.
template <class Visit>
void for_each_column(const ColumnarType& parent, const Visit& visit, const std::string& prefix = "",
                     ColumnPath path = {}) {
  path.emplace_back();
  for (const ColumnarType& child : parent.children) {
    path.back() = &child;
    child.kind == ColumnarType::kStruct
        ? for_each_column(child, visit, prefix + child.name + '.', path)
        : visit(prefix + child.name, path);
  }
}

// Some consecutive values of one node.
struct ColumnarArray {
  std::size_t size = 0;
  std::vector<std::uint8_t> is_valid{};  // empty if none is null
  const std::byte* numbers = nullptr;    // they need not be aligned, and a null has any bytes
  std::vector<std::string_view> texts{};
  // Value i of a list has the child's values from offsets[i] up to offsets[i + 1], counted from
  // `first_of_children`. A struct's children have as many as it has, from that same position.
  std::vector<std::uint64_t> offsets{};
  std::size_t first_of_children = 0;
  std::vector<Buffer> owners{};  // keep the values alive, unless the source does
};

// Loads the arrays of a format's columns. It may throw any std::exception.
class ColumnarSource {
 public:
  struct Request {
    const ColumnarType& node;
    const ColumnarType& leaf;  // a leaf of `node` that will be read too, for its levels
    std::size_t first;
    std::size_t count;
    bool wants_values;  // false if only the nulls are needed
  };

  virtual ~ColumnarSource() = default;

  virtual ColumnarArray load(const Request& request) = 0;

  // Returns the unit of an integer column that is really a duration, or else zero. Parquet has no
  // durations, so only Arrow's metadata in the file marks one.
  virtual TickPeriod duration_unit(const ColumnarType& /*leaf*/) { return {}; }
};

}  // namespace hmr::detail
