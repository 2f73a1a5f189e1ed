// Thrift's compact protocol, in which Parquet writes its footer and its page headers.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "formats/parquet/page_bytes.hpp"

namespace hmr::detail::parquet_file {

enum class ThriftType : std::uint8_t {
  kStop,
  kTrue,
  kFalse,
  kByte,
  kI16,
  kI32,
  kI64,
  kDouble,
  kBinary,
  kList,
  kSet,
  kMap,
  kStruct,
  kUuid,
};

// Reads values in their order. Each call reads the current field or element, and throws Damaged if
// that has another type.
class ThriftReader {
 public:
  // `subject` names the bytes in an error.
  ThriftReader(std::string_view bytes, const char* subject) : rest_(bytes), subject_(subject) {}

  [[nodiscard]] std::string_view rest() const { return rest_; }
  [[nodiscard]] ThriftType type() const { return type_; }

  bool boolean();
  std::int64_t integer();
  std::uint64_t count();  // an integer that is not negative
  std::string_view binary();
  void skip();

  // Calls `visit(id)` for each field. A field that it does not read is skipped.
  template <class Visit>
  void for_each_field(const Visit& visit) {
    enter(type_ == ThriftType::kStruct);
    for (int id = 0; (id = next_field(id)) != 0;) {
      visit(id);
      if (type_ != ThriftType::kStop) skip();
    }
    leave();
  }

  // Calls `visit()` for each element, which it must read. Returns the elements' type.
  template <class Visit>
  ThriftType for_each_element(const Visit& visit) {
    enter(type_ == ThriftType::kList || type_ == ThriftType::kSet);
    const std::uint8_t header = byte();
    const auto type = static_cast<ThriftType>(header & 15);
    for (std::uint64_t left = header >> 4 == 15 ? varint() : header >> 4; left != 0; --left) {
      start_element(type);
      visit();
    }
    leave();
    return type;
  }

 private:
  void require(bool holds) const;
  std::string_view take(std::uint64_t size) { return take_bytes(rest_, size, subject_); }
  std::uint8_t byte() { return take(1).front(); }
  std::uint64_t varint() { return take_varint(rest_, subject_); }
  void enter(bool has_type);
  void leave();
  int next_field(int last_id);
  void start_element(ThriftType type);

  std::string_view rest_;
  const char* subject_;
  ThriftType type_ = ThriftType::kStruct;  // kStop once the current value has been read
  int depth_ = 0;
};

// A value with all its parts, to be changed and written again.
struct ThriftValue {
  ThriftType type = ThriftType::kStruct;
  int id = 0;  // as a field
  std::int64_t integer = 0;
  std::string binary{};
  ThriftType element_type = ThriftType::kStruct;
  std::vector<ThriftValue> parts{};

  // Reads structs, lists, integers, texts and boolean fields.
  static ThriftValue read(ThriftReader& in);
  void write(std::string& out) const;

  // Null if the struct has no such field.
  ThriftValue* find(int field);
};

}  // namespace hmr::detail::parquet_file
