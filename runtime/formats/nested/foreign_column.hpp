// A column of Parquet or Arrow, in a form that both can give: a tree of types, with an array for
// each node. BoundColumn turns such a column into the values of a field.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <hmr/runtime/value_type.hpp>

#include "base/buffer.hpp"

namespace hmr::detail {

struct ForeignType {
  enum Kind : std::uint8_t {
    kNull,  // every value is
    kBool,  // a byte each
    kSigned,
    kUnsigned,
    kFloat,
    kDecimal,
    kDate,
    kTimestamp,
    kDuration,  // or a time of day
    kText,      // or any bytes
    kList,
    kMap,  // a list of structs of a key and a value
    kStruct,
    kOther,
  };

  std::string name{};
  Kind kind = kOther;
  std::uint8_t bytes = 0;  // of a number
  int scale = 0;
  TickPeriod period{};
  bool is_nullable = false;
  std::size_t id = 0;  // by which its format knows the node
  std::vector<ForeignType> children{};

  [[nodiscard]] bool is_time() const { return kind >= kDate && kind <= kDuration; }
  [[nodiscard]] bool is_sequence() const { return kind == kList || kind == kMap; }
};

// Some consecutive values of one node.
struct ForeignArray {
  std::size_t size = 0;
  std::vector<std::uint8_t> is_valid{};  // empty if none is null
  const std::byte* numbers = nullptr;    // they need not be aligned, and a null has any bytes
  std::vector<std::string_view> texts{};
  // Value i of a list has the child's values from offsets[i] up to offsets[i + 1], counted from
  // `first_of_children`. A struct's children have as many as it has, from that same position.
  std::vector<std::uint64_t> offsets{};
  std::size_t first_of_children = 0;
  std::vector<Buffer> owners{};  // of what the pointers lead to, unless the format keeps that
};

// A format's side of a column. Its failures are any std::exception.
class ForeignSource {
 public:
  struct Request {
    const ForeignType& node;
    const ForeignType& leaf;  // one within it that is also going to be read
    std::size_t first;
    std::size_t count;
    bool wants_values;  // and not only the nulls
  };

  virtual ~ForeignSource() = default;

  virtual ForeignArray load(const Request& request) = 0;

  // The unit of a plain integer that is really a duration, as only Arrow's metadata in a Parquet
  // file says.
  virtual TickPeriod hidden_period(const ForeignType& /*leaf*/) { return {}; }
};

}  // namespace hmr::detail
