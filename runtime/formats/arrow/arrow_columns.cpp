#include "formats/arrow/arrow_columns.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstring>
#include <optional>
#include <stdexcept>
#include <utility>

#include "data/element_type.hpp"
#include "formats/fields.hpp"

namespace hmr::detail {
namespace {

using Type = ColumnarType;

// The number at the start of `text`, or `otherwise`.
int leading_number(std::string_view text, int otherwise) {
  std::from_chars(text.begin(), text.end(), otherwise);
  return otherwise;
}

// From "d:precision,scale" or "d:precision,scale,bits".
Type decimal_type(std::string_view format) {
  const std::string_view rest = format.substr(format.find(',') + 1);
  const int scale = leading_number(rest, -1);
  const int bits = rest.find(',') == std::string_view::npos
                       ? 128
                       : leading_number(rest.substr(rest.find(',') + 1), 0);
  if (scale < 0 || scale > 38 || (bits != 32 && bits != 64 && bits != 128)) return {};
  return {.kind = Type::kDecimal, .bytes = static_cast<std::uint8_t>(bits / 8), .scale = scale};
}

// From a format such as "tdD", "ttu", "tsn:UTC" or "tDs".
Type time_type(std::string_view format) {
  const std::size_t unit = std::string_view("Dsmun").find(format[2]);
  constexpr std::array<TickPeriod, 5> kUnits{
      {{86'400, 1}, {1, 1}, {1, 1000}, {1, 1'000'000}, {1, 1'000'000'000}}};
  if (unit == std::string_view::npos || format[1] == 'i') return {};
  const bool is_short = format == "tdD" || format == "tts" || format == "ttm";
  return {.kind = format[1] == 'd'   ? Type::kDate
                  : format[1] == 's' ? Type::kTimestamp
                  : format[1] == 't' ? Type::kTimeOfDay
                                     : Type::kDuration,
          .bytes = static_cast<std::uint8_t>(is_short ? 4 : 8),
          .period = kUnits[unit],
          .is_utc = format.size() > std::string_view("tsn:").size()};
}

Type type_of_format(std::string_view format) {
  const std::size_t number = format.size() == 1 ? std::string_view("csilCSIL_efg").find(format[0])
                                                : std::string_view::npos;
  if (number != std::string_view::npos) {
    return {.kind = number < 4   ? Type::kSigned
                    : number < 8 ? Type::kUnsigned
                                 : Type::kFloat,
            .bytes = static_cast<std::uint8_t>(1 << number % 4)};
  }
  if (format == "n") return {.kind = Type::kNull};
  if (format == "b") return {.kind = Type::kBool, .bytes = 1};
  if (format == "u" || format == "U" || format == "z" || format == "Z" || format == "vu" ||
      format == "vz" || format.starts_with("w:")) {
    return {.kind = Type::kText};
  }
  if (format.starts_with("d:")) return decimal_type(format);
  if (format.starts_with('t') && format.size() >= 3) return time_type(format);
  if (format == "+l" || format == "+L" || format.starts_with("+w:")) return {.kind = Type::kList};
  return {.kind = format == "+m" ? Type::kMap : format == "+s" ? Type::kStruct : Type::kOther};
}

bool bit_at(const void* bits, std::size_t index) {
  return (static_cast<const std::uint8_t*>(bits)[index / 8] >> index % 8 & 1) != 0;
}

// Reads the values of one array, which have this format. A position includes the array's offset.
class ArrayValues {
 public:
  ArrayValues(std::string_view format, const ArrowArray& array)
      : format_(format),
        array_(array),
        is_large_(format == "U" || format == "Z" || format == "+L"),
        width_(format.find("w:") <= 1 ? leading_number(format.substr(format.find(':') + 1), 0)
                                      : -1) {}

  [[nodiscard]] bool is_valid(std::size_t position) const {
    return format_ != "n" && (array_.null_count == 0 || array_.buffers[0] == nullptr ||
                              bit_at(array_.buffers[0], position));
  }

  // Where the elements of a text or a list start.
  [[nodiscard]] std::uint64_t offset(std::size_t position) const {
    if (width_ >= 0) return position * width_;
    return is_large_ ? static_cast<const std::int64_t*>(array_.buffers[1])[position]
                     : static_cast<const std::int32_t*>(array_.buffers[1])[position];
  }

  [[nodiscard]] std::string_view text(std::size_t position) const {
    if (!format_.starts_with('v'))
      return {buffer(width_ >= 0 ? 1 : 2) + offset(position),
              offset(position + 1) - offset(position)};
    // A view has its size, and then either its text, or a prefix, a buffer and an offset.
    constexpr std::int32_t kLongestInline = 12;
    const std::int32_t* view = static_cast<const std::int32_t*>(array_.buffers[1]) + 4 * position;
    return {view[0] <= kLongestInline ? reinterpret_cast<const char*>(view + 1)
                                      : buffer(2 + view[2]) + view[3],
            static_cast<std::size_t>(view[0])};
  }

  [[nodiscard]] const char* buffer(std::size_t index) const {
    return static_cast<const char*>(array_.buffers[index]);
  }

  // Loads `count` texts, booleans or numbers. `position_of(i)` is empty for a null.
  template <class PositionOf>
  void gather(const Type& type, const PositionOf& position_of, ColumnarArray& out) const {
    const Buffer numbers = out.owners.emplace_back(out.size * type.bytes + 1);
    out.numbers = numbers.data();
    out.texts.resize(type.kind == Type::kText ? out.size : 0);
    for (std::size_t i = 0; i < out.size; ++i) {
      const std::optional<std::size_t> position = position_of(i);
      if (!position) continue;
      if (type.kind == Type::kText) {
        out.texts[i] = text(*position);
      } else if (type.kind == Type::kBool) {
        numbers.data()[i] = std::byte{bit_at(array_.buffers[1], *position)};
      } else {
        std::memcpy(numbers.data() + i * type.bytes, buffer(1) + *position * type.bytes,
                    type.bytes);
      }
    }
  }

 private:
  std::string_view format_;
  const ArrowArray& array_;
  bool is_large_;
  int width_;  // of each text or list, or -1 if that varies
};

void look_up_in_dictionary(const Type& type, const ArrowSchema& schema, const ArrowArray& array,
                           std::size_t start, ColumnarArray& out) {
  const Type index_type = type_of_format(schema.format);
  const ArrayValues entries(schema.dictionary->format, *array.dictionary);
  out.is_valid.resize(out.size, 1);
  const auto position_of = [&](std::size_t i) -> std::optional<std::size_t> {
    if (out.is_valid[i] == 0) return std::nullopt;
    const auto index =
        with_number_type(ElementKind::kUnsigned, index_type.bytes, [&]<class T>(T /*zero*/) {
          return static_cast<std::uint64_t>(static_cast<const T*>(array.buffers[1])[start + i]);
        });
    if (std::cmp_greater_equal(index, array.dictionary->length))
      throw std::runtime_error("an index lies outside its dictionary");
    const std::size_t position = array.dictionary->offset + index;
    out.is_valid[i] = entries.is_valid(position) ? 1 : 0;
    return out.is_valid[i] != 0 ? std::optional(position) : std::nullopt;
  };
  entries.gather(type, position_of, out);
}

}  // namespace

ColumnarType ArrowColumns::add_node(const ArrowSchema& schema, int depth) {
  if (depth > kDeepestNesting)
    throw std::runtime_error(fmt::format("its schema is nested over {} deep", kDeepestNesting));
  Type type =
      type_of_format(schema.dictionary != nullptr ? schema.dictionary->format : schema.format);
  if ((schema.dictionary != nullptr && type.kind > Type::kText) ||
      (type.is_sequence() && schema.n_children != 1))
    type.kind = Type::kOther;
  type.name = schema.name != nullptr ? schema.name : "";
  type.is_nullable = true;
  type.id = nodes_.size();
  nodes_.push_back({&schema});
  for (std::int64_t i = 0; type.kind != Type::kOther && i < schema.n_children; ++i) {
    type.children.push_back(add_node(*schema.children[i], depth + 1));
  }
  return type;
}

void ArrowColumns::start(const ColumnarType& type, const ArrowArray& array) {
  if (array.n_children < std::ssize(type.children))
    throw std::runtime_error("a record batch does not have the stream's schema");
  nodes_[type.id].array = &array;
  for (std::size_t i = 0; i < type.children.size(); ++i)
    start(type.children[i], *array.children[i]);
}

ColumnarArray ArrowColumns::load(const Request& request) {
  const Type& type = request.node;
  const auto [schema, array] = nodes_[type.id];
  if (std::cmp_greater(request.first + request.count, array->length))
    throw std::runtime_error("an array is shorter than its parent needs");
  const std::size_t start = array->offset + request.first;
  ColumnarArray out{.size = request.count, .offsets = {0}, .first_of_children = start};
  if (out.size == 0) return {.offsets = {0}};
  const ArrayValues values(schema->format, *array);
  if (array->null_count != 0 || type.kind == Type::kNull) {
    out.is_valid.resize(out.size);
    for (std::size_t i = 0; i < out.size; ++i)
      out.is_valid[i] = type.kind != Type::kNull && values.is_valid(start + i) ? 1 : 0;
  }
  if (type.kind == Type::kNull || type.kind == Type::kStruct) return out;
  if (type.is_sequence()) {
    out.first_of_children = values.offset(start);
    for (std::size_t i = 1; i <= out.size; ++i)
      out.offsets.push_back(values.offset(start + i) - out.first_of_children);
    if (!std::ranges::is_sorted(out.offsets))
      throw std::runtime_error("the offsets of a list do not ascend");
  } else if (schema->dictionary != nullptr) {
    look_up_in_dictionary(type, *schema, *array, start, out);
  } else if (type.kind == Type::kText || type.kind == Type::kBool) {
    values.gather(
        type,
        [&](std::size_t i) {
          return out.is_valid.empty() || out.is_valid[i] != 0 ? std::optional(start + i)
                                                              : std::nullopt;
        },
        out);
  } else {
    out.numbers = reinterpret_cast<const std::byte*>(values.buffer(1)) + start * type.bytes;
  }
  return out;
}

}  // namespace hmr::detail
