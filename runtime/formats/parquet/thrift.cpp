#include "formats/parquet/thrift.hpp"

#include <algorithm>
#include <utility>

namespace hmr::detail::parquet_file {
namespace {

void write_varint(std::string& out, std::uint64_t number) {
  for (; number >= 0x80; number >>= 7) out += static_cast<char>(number | 0x80);
  out += static_cast<char>(number);
}

void write_zigzag(std::string& out, std::int64_t number) {
  write_varint(out,
               static_cast<std::uint64_t>(number) << 1 ^ static_cast<std::uint64_t>(number >> 63));
}

// Packs a number below 16 and a type into one byte.
char nibbles(std::size_t high, ThriftType low) {
  return static_cast<char>(high << 4 | static_cast<std::size_t>(low));
}

}  // namespace

void ThriftReader::require(bool holds) const {
  if (!holds) throw Damaged(subject_);
}

bool ThriftReader::boolean() {
  require(type_ == ThriftType::kTrue || type_ == ThriftType::kFalse);
  return std::exchange(type_, ThriftType::kStop) == ThriftType::kTrue;
}

std::int64_t ThriftReader::integer() {
  require(type_ >= ThriftType::kByte && type_ <= ThriftType::kI64);
  if (std::exchange(type_, ThriftType::kStop) == ThriftType::kByte)
    return static_cast<std::int8_t>(byte());
  const std::uint64_t zigzag = varint();
  return static_cast<std::int64_t>(zigzag >> 1 ^ (0 - (zigzag & 1)));
}

std::uint64_t ThriftReader::count() {
  const std::int64_t number = integer();
  require(number >= 0);
  return number;
}

std::string_view ThriftReader::binary() {
  require(std::exchange(type_, ThriftType::kStop) == ThriftType::kBinary);
  return take(varint());
}

void ThriftReader::skip() {
  switch (type_) {
    case ThriftType::kTrue:
    case ThriftType::kFalse: break;
    case ThriftType::kDouble: take(8); break;
    case ThriftType::kUuid: take(16); break;
    case ThriftType::kBinary: binary(); break;
    case ThriftType::kList:
    case ThriftType::kSet: for_each_element([this] { skip(); }); break;
    case ThriftType::kStruct: for_each_field([](int /*id*/) {}); break;
    default: integer();  // Parquet has no maps
  }
  type_ = ThriftType::kStop;
}

void ThriftReader::enter(bool has_type) {
  constexpr int kDeepest = 32;
  require(has_type && ++depth_ <= kDeepest);
}

void ThriftReader::leave() {
  --depth_;
  type_ = ThriftType::kStop;
}

// Returns zero after the last field.
int ThriftReader::next_field(int last_id) {
  const std::uint8_t header = byte();
  if (header == 0) return 0;
  type_ = ThriftType::kI16;
  const std::int64_t id = header >> 4 != 0 ? last_id + (header >> 4) : integer();
  type_ = static_cast<ThriftType>(header & 15);
  require(id > 0 && id <= INT16_MAX && type_ != ThriftType::kStop);
  return static_cast<int>(id);
}

// A boolean field has its value in its type, but a boolean element is a byte.
void ThriftReader::start_element(ThriftType type) {
  const bool is_boolean = type == ThriftType::kTrue || type == ThriftType::kFalse;
  type_ = !is_boolean ? type : byte() == 1 ? ThriftType::kTrue : ThriftType::kFalse;
}

ThriftValue ThriftValue::read(ThriftReader& in) {
  ThriftValue value{in.type()};
  switch (value.type) {
    case ThriftType::kTrue:
    case ThriftType::kFalse: in.boolean(); break;
    case ThriftType::kBinary: value.binary = in.binary(); break;
    case ThriftType::kList:
      value.element_type = in.for_each_element([&] { value.parts.push_back(read(in)); });
      break;
    case ThriftType::kStruct:
      in.for_each_field([&](int id) { value.parts.emplace_back(read(in)).id = id; });
      break;
    default: value.integer = in.integer();
  }
  return value;
}

void ThriftValue::write(std::string& out) const {
  constexpr std::size_t kMostInNibble = 15;
  switch (type) {
    case ThriftType::kTrue:
    case ThriftType::kFalse: break;
    case ThriftType::kByte: out += static_cast<char>(integer); break;
    case ThriftType::kBinary:
      write_varint(out, binary.size());
      out += binary;
      break;
    case ThriftType::kList:
      out += nibbles(std::min(parts.size(), kMostInNibble), element_type);
      if (parts.size() >= kMostInNibble) write_varint(out, parts.size());
      for (const ThriftValue& element : parts) element.write(out);
      break;
    case ThriftType::kStruct:
      for (int last_id = 0; const ThriftValue& field : parts) {
        const auto step = static_cast<std::size_t>(field.id - std::exchange(last_id, field.id));
        out += nibbles(step <= kMostInNibble ? step : 0, field.type);
        if (step > kMostInNibble) write_zigzag(out, field.id);
        field.write(out);
      }
      out += '\0';
      break;
    default: write_zigzag(out, integer);
  }
}

ThriftValue* ThriftValue::find(int field) {
  const auto found = std::ranges::find(parts, field, &ThriftValue::id);
  return found != parts.end() ? &*found : nullptr;
}

}  // namespace hmr::detail::parquet_file
