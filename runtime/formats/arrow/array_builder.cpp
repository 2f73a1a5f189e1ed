#include "formats/arrow/array_builder.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <memory>
#include <span>
#include <stdexcept>

#include <hmr/abi/spelling.hpp>

#include "base/arithmetic.hpp"
#include "data/element_type.hpp"
#include "formats/field_texts.hpp"

namespace hmr::detail {
namespace {

// Arrow's letter for the unit of which a second has so many, or 0 if it has none.
char letter_of_unit(std::int64_t per_second) {
  switch (per_second) {
    case 1: return 's';
    case 1000: return 'm';
    case 1'000'000: return 'u';
    case 1'000'000'000: return 'n';
    default: return 0;
  }
}

// What an exported struct points at. Its `private_data` owns this.
template <class Struct>
struct Exported {
  std::vector<Released<Struct>> children;
  std::vector<Struct*> child_pointers;
  std::string format;
  std::string name;
  std::vector<Buffer> buffers;
  std::vector<const void*> buffer_pointers;

  static void hand_over(std::unique_ptr<Exported> parts, Struct& out) {
    for (Struct& child : parts->children) parts->child_pointers.push_back(&child);
    out.n_children = std::ssize(parts->children);
    out.children = parts->child_pointers.data();
    out.private_data = parts.release();
    out.release = [](Struct* self) {
      delete static_cast<Exported*>(self->private_data);
      self->release = nullptr;
    };
  }
};

Buffer packed_bits(std::span<const std::uint8_t> flags) {
  const Buffer bits(divide_up(flags.size(), 8) + 1);
  std::fill_n(bits.data(), bits.size(), std::byte{0});
  for (std::size_t i = 0; i < flags.size(); ++i)
    bits.data()[i / 8] |= std::byte{flags[i] != 0} << i % 8;
  return bits;
}

// Converts signed integers of any width with `convert(std::int64_t)`.
template <class To, class Convert>
Buffer converted_integers(std::string_view bytes, std::uint8_t width, const Convert& convert) {
  const Buffer out(bytes.size() / width * sizeof(To) + 1);
  with_number_type(ElementKind::kSigned, width, [&]<class T>(T /*zero*/) {
    const std::span numbers(reinterpret_cast<const T*>(bytes.data()), bytes.size() / sizeof(T));
    std::ranges::transform(numbers, reinterpret_cast<To*>(out.data()),
                           [&](T number) { return convert(static_cast<std::int64_t>(number)); });
  });
  return out;
}

}  // namespace

ArrayBuilder::ArrayBuilder(const ScalarType& element, std::string path)
    : name_("element"), path_(std::move(path)), layout_(kNumbers), scalar_(element) {
  describe_scalar();
}

ArrayBuilder::ArrayBuilder(std::string name, const ValueType& type, bool is_nullable,
                           std::string path, int depth)
    : name_(std::move(name)), is_nullable_(is_nullable), path_(std::move(path)), type_(&type) {
  // Parquet takes two levels for a list, and Arrow's readers stop at 64.
  constexpr int kDeepest = 60;
  if (depth > kDeepest) {
    throw std::runtime_error(
        fmt::format("{} contains itself, or is nested over {} deep, which only JSON can hold",
                    path_.substr(0, path_.find_first_of(".[")), kDeepest));
  }
  for (; type_->kind == ValueType::kOptional; ++optionals_) type_ = &type_->members[0].type();
  is_nullable_ |= optionals_ != 0;
  scalar_ = type_->scalar;
  const auto add_members = [&](ArrayBuilder& parent, const std::string& prefix) {
    for (const ValueType::Member& member : type_->members) {
      parent.children_.emplace_back(member.name.empty() ? "element" : member.name, member.type(),
                                    false, prefix + (member.name.empty() ? "" : "." + member.name),
                                    depth + 1);
    }
  };
  const auto take_layout = [&](Layout layout, const char* format) {
    layout_ = layout;
    format_ = format;
  };
  switch (type_->kind) {
    case ValueType::kScalar:
      layout_ = kNumbers;
      describe_scalar();
      break;
    case ValueType::kText: take_layout(kTexts, "U"); break;
    case ValueType::kRun:
      take_layout(kList, "+L");
      children_.push_back(ArrayBuilder(scalar_, path_));
      break;
    case ValueType::kList:
      take_layout(kList, "+L");
      add_members(*this, path_ + "[]");
      break;
    case ValueType::kMap:
      take_layout(kMap, "+m");
      add_members(children_.emplace_back("entries", false), path_ + "[]");
      break;
    default: add_members(*this, path_);
  }
}

void ArrayBuilder::describe_scalar() {
  const ColumnType column = scalar_.column;
  const auto [num, den] = scalar_.period;
  const int size = std::countr_zero(column.element_bytes);
  const bool is_long =
      column.kind == ElementKind::kSigned && column.element_bytes == sizeof(std::int64_t);
  if (scalar_.clock != Clock::kNone) {
    // Parquet has no unit above a millisecond.
    const std::int64_t finest = 1000 % den == 0        ? 1000
                                : 1'000'000 % den == 0 ? 1'000'000
                                                       : 1'000'000'000;
    tick_factor_ = finest / den * num;
    format_ =
        fmt::format("ts{}:{}", letter_of_unit(finest), scalar_.clock == Clock::kUtc ? "UTC" : "");
  } else if (is_long && num == 1 && letter_of_unit(den) != 0) {
    format_ = fmt::format("tD{}", letter_of_unit(den));
  } else if (column.logical_type != LogicalType::kNumber) {
    format_ = column.logical_type == LogicalType::kDate
                  ? "tdD"
                  : fmt::format("d:{},{}", is_long ? 19 : 38, column.scale);
  } else if (size > 3) {
    throw std::runtime_error("Arrow and Parquet have no type for " + path_);
  } else {
    format_ = (column.kind == ElementKind::kBool     ? "bbbb"
               : column.kind == ElementKind::kFloat  ? "eefg"
               : column.kind == ElementKind::kSigned ? "csil"
                                                     : "CSIL")[size];
  }
}

void ArrayBuilder::append(WireCursor& in) {
  for (int i = 0; i < optionals_; ++i) {
    if (!in.take_flag()) return append_absent();
  }
  if (type_->kind <= ValueType::kRun) return append_flat(in.take_flat(*type_));
  append_validity(true);
  if (layout_ == kStruct) {
    for (ArrayBuilder& member : children_) member.append(in);
    return;
  }
  const std::uint64_t count = in.take_length(*type_);
  offsets_.push_back(offsets_.back() + static_cast<std::int64_t>(count));
  ArrayBuilder& elements = children_.front();
  for (std::uint64_t i = 0; i < count; ++i) {
    if (layout_ == kList) {
      elements.append(in);
      continue;
    }
    elements.append_validity(true);
    for (ArrayBuilder& part : elements.children_) part.append(in);
  }
}

void ArrayBuilder::append_flat(std::string_view bytes) {
  append_validity(true);
  layout_ == kList ? children_.front().append_scalars(bytes) : values_.put(bytes);
  if (layout_ == kNumbers) return;
  offsets_.push_back(layout_ == kList ? std::ssize(children_.front().is_valid_)
                                      : static_cast<std::int64_t>(values_.size()));
}

void ArrayBuilder::append_scalars(std::string_view bytes) {
  is_valid_.resize(is_valid_.size() + bytes.size() / scalar_.column.element_bytes, 1);
  values_.put(bytes);
}

void ArrayBuilder::append_absent() {
  append_validity(!is_nullable_);
  if (layout_ == kNumbers) return values_.put_zeros(scalar_.column.element_bytes);
  if (layout_ != kStruct) return offsets_.push_back(offsets_.back());
  for (ArrayBuilder& member : children_) member.append_absent();
}

Released<ArrowSchema> ArrayBuilder::schema() const {
  auto parts = std::make_unique<Exported<ArrowSchema>>();
  parts->format = format_;
  parts->name = name_;
  for (const ArrayBuilder& child : children_) parts->children.push_back(child.schema());
  Released<ArrowSchema> schema;
  schema.format = parts->format.c_str();
  schema.name = parts->name.c_str();
  schema.flags = is_nullable_ ? ARROW_FLAG_NULLABLE : 0;
  Exported<ArrowSchema>::hand_over(std::move(parts), schema);
  return schema;
}

Buffer ArrayBuilder::finish_numbers() const {
  const ColumnType column = scalar_.column;
  const std::string_view bytes = values_.text();
  if (column.kind == ElementKind::kBool)
    return packed_bits({reinterpret_cast<const std::uint8_t*>(bytes.data()), bytes.size()});
  if (column.logical_type == LogicalType::kDecimal && column.element_bytes != sizeof(Int128)) {
    return converted_integers<Int128>(bytes, column.element_bytes,
                                      [](std::int64_t units) { return Int128{units}; });
  }
  if (scalar_.clock == Clock::kNone) return values_.bytes();
  return converted_integers<std::int64_t>(bytes, column.element_bytes, [&](std::int64_t ticks) {
    if (__builtin_mul_overflow(ticks, tick_factor_, &ticks))
      throw std::runtime_error("a time in the column " + path_ + " does not fit a timestamp");
    return ticks;
  });
}

// Arrow has no large form of a map.
Buffer ArrayBuilder::finish_offsets() const {
  const std::string_view bytes(reinterpret_cast<const char*>(offsets_.data()),
                               std::span(offsets_).size_bytes());
  if (layout_ != kMap) return Buffer::copy_of(bytes);
  if (offsets_.back() > INT32_MAX)
    throw std::runtime_error("the maps of the column " + path_ + " have too many entries");
  return converted_integers<std::int32_t>(bytes, sizeof(std::int64_t), [](std::int64_t offset) {
    return static_cast<std::int32_t>(offset);
  });
}

void ArrayBuilder::require_utf8() const {
  const std::string_view all = values_.text();
  const auto splits_character = [&](std::int64_t offset) {
    return offset < std::ssize(all) && (all[offset] & 0xc0) == 0x80;
  };
  if (!is_utf8(all) || std::ranges::any_of(offsets_, splits_character))
    throw std::runtime_error("a text in the column " + path_ + " is not UTF-8");
}

Released<ArrowArray> ArrayBuilder::finish() {
  auto parts = std::make_unique<Exported<ArrowArray>>();
  Released<ArrowArray> array;
  array.length = std::ssize(is_valid_);
  array.null_count = std::ranges::count(is_valid_, 0);
  values_.reserve(1);  // a consumer may refuse a null pointer even to no bytes
  if (layout_ == kTexts) require_utf8();
  parts->buffers.push_back(array.null_count != 0 ? packed_bits(is_valid_) : Buffer());
  if (layout_ != kStruct)
    parts->buffers.push_back(layout_ == kNumbers ? finish_numbers() : finish_offsets());
  if (layout_ == kTexts) parts->buffers.push_back(values_.bytes());
  for (const Buffer& buffer : parts->buffers) parts->buffer_pointers.push_back(buffer.data());
  for (ArrayBuilder& child : children_) parts->children.push_back(child.finish());
  array.n_buffers = std::ssize(parts->buffers);
  array.buffers = parts->buffer_pointers.data();
  Exported<ArrowArray>::hand_over(std::move(parts), array);
  is_valid_.clear();
  offsets_.resize(1);
  values_ = {};
  return array;
}

}  // namespace hmr::detail
