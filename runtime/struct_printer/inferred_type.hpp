// The type that `hmrc --struct` has inferred for a value, from a schema or from all its instances.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace hmr::detail {

// Which C++ types can read all the texts that it has been shown.
class ScalarGuess {
 public:
  // How a text was written. Quotes in JSON rule out a number, and their lack rules out a date.
  enum Form : std::uint8_t { kAny, kQuoted, kBare };

  void add(std::string_view text, Form form);
  void add(const ScalarGuess& other) { rule_out(other.ruled_out_); }
  void add_other() { rule_out(~0U); }

  [[nodiscard]] std::string spelling() const;

 private:
  void rule_out(unsigned types) { ruled_out_ |= types | kNothing; }
  void add_number(std::string_view text);
  void add_time(std::string_view text);
  [[nodiscard]] bool allows(unsigned types) const { return (ruled_out_ & types) != types; }

  static constexpr unsigned kNothing = 1 << 0;
  static constexpr unsigned kBool = 1 << 1;
  static constexpr unsigned kLong = 1 << 2;
  static constexpr unsigned kUnsignedLong = 1 << 3;
  static constexpr unsigned kWithPoint = 1 << 4;
  static constexpr unsigned kWithComma = 1 << 5;
  static constexpr unsigned kDayFirst = 1 << 6;
  static constexpr unsigned kMonthFirst = 1 << 7;
  static constexpr unsigned kAnyOrder = 1 << 8;  // both orders give the same day
  static constexpr unsigned kWholeDays = 1 << 9;
  static constexpr unsigned kMicroseconds = 1 << 10;

  unsigned ruled_out_ = 0;
};

struct InferredType {
  enum Kind : std::uint8_t { kUnknown, kScalar, kList, kMap, kStruct };

  std::string name{};  // of the column or the key
  Kind kind = kUnknown;
  bool is_optional = false;
  ScalarGuess guess{};
  std::string spelling{};  // of a scalar whose type is declared; for a record, the reader's options
  std::vector<InferredType> members{};  // a list has its element, and a map its key and its value
  std::uint64_t instances = 0;

  // Adds the member if it is new.
  InferredType& member_named(std::string_view wanted) {
    const auto found = std::ranges::find(members, wanted, &InferredType::name);
    return found != members.end() ? *found
                                  : members.emplace_back(InferredType{std::string(wanted)});
  }
};

// Each reads the whole input. `path` is a file, a folder or a glob.
InferredType infer_csv(const std::string& path);
InferredType infer_json(const std::string& path, bool is_one_array);
InferredType infer_parquet(const std::string& path);

}  // namespace hmr::detail
