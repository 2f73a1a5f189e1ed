// The type of a value, as the readers and writers of files see it at run time. It describes the
// wire form of <hmr/core/wire.hpp>, in which a column holds nested containers.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include <hmr/abi/batch.hpp>

namespace hmr::detail {

// The unit of a std::chrono duration or time point, as a fraction of a second.
struct TickPeriod {
  std::int64_t num = 0;  // 0 for any other type
  std::int64_t den = 1;

  bool operator==(const TickPeriod&) const = default;
};

// Whether ticks are a timestamp. They are one if they count whole nanoseconds from 1970 on the
// system's clock or on a local one.
enum class Clock : std::uint8_t { kNone, kUtc, kLocal };

// One number, boolean, character, decimal, date or time.
struct ScalarType {
  ColumnType column{};  // its `elements` is 1
  TickPeriod period{};
  Clock clock = Clock::kNone;
};

struct ValueType {
  enum Kind : std::uint8_t {
    kScalar,
    kText,      // `length` characters, padded with zeros, or else a count and the characters
    kRun,       // `length` scalars, or else a count and then the scalars at their alignment
    kList,      // `length` values of the one member, or else a count and the values
    kMap,       // a count, and then a key and a value for each entry, which are the two members
    kOptional,  // a flag, and then the one member if the flag is set
    kStruct,    // the members, which have names
    kTuple,     // the members, which have only positions
    kUnsupported,
  };

  struct Member {
    std::string name;
    const ValueType& (*type)();  // a function, since a type may contain itself
  };

  Kind kind = kUnsupported;
  ScalarType scalar{};
  std::uint32_t length = ColumnType::kVariable;
  std::vector<Member> members{};
  bool is_set = false;  // a list that holds each value once

  [[nodiscard]] bool has_count() const { return length == ColumnType::kVariable; }
};

}  // namespace hmr::detail
