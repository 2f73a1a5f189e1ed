#include "formats/parquet/plain_decoder.hpp"

#include <algorithm>
#include <cstring>

#include "base/arithmetic.hpp"
#include "data/batch_layout.hpp"
#include "formats/parquet/page_bytes.hpp"

namespace hmr::detail::parquet_file {
namespace {

constexpr int kMostScale = 18;
constexpr Int128 kExactInDouble = Int128{1} << 53;

bool holds_integers(const Column& column) {
  const bool is_decimal = column.annotation == Annotation::kDecimal;
  if (is_decimal && (column.scale < 0 || column.scale > kMostScale)) return false;
  return column.type == PhysicalType::kInt32 || column.type == PhysicalType::kInt64 ||
         (is_decimal && column.type == PhysicalType::kFixedByteArray && column.fixed_bytes >= 1 &&
          column.fixed_bytes <= sizeof(Int128));
}

// Whether an IntegerCast turns the integers of the column into the field's values.
bool has_integer_cast(const Column& column, const Field& field, bool may_be_duration) {
  const ColumnType to = field.type;
  const Annotation annotation = column.annotation;
  const bool is_real = to.kind == ElementKind::kFloat;
  if (to.kind == ElementKind::kOpaque || (is_real && to.element_bytes != sizeof(double)))
    return false;
  if (to.logical_type == LogicalType::kDate) return annotation == Annotation::kDate;
  if (annotation == Annotation::kTimestamp) {
    return to.kind == ElementKind::kSigned && to.element_bytes == kWord &&
           to.logical_type == LogicalType::kNumber && column.period.num != 0;
  }
  if (field.period().num != 0)
    return annotation == Annotation::kNone && !may_be_duration && !is_real;
  return annotation == Annotation::kNone || annotation == Annotation::kDecimal;
}

// Throws NeedsCast for a day that an hmr::Date cannot hold, such as DuckDB's infinity.
void require_dates(const Buffer& plain, std::size_t count) {
  unsigned outside = 0;
#pragma omp simd reduction(| : outside)
  for (std::size_t i = 0; i < count; ++i) {
    const auto day = load_unaligned<std::int32_t>(plain.data() + i * sizeof(std::int32_t));
    outside |= static_cast<unsigned>(day < kFirstDay) | static_cast<unsigned>(day > kLastDay);
  }
  if (outside != 0) throw NeedsCast();
}

}  // namespace

std::optional<PlainDecoder> PlainDecoder::between(const Footer& footer, const Column& column,
                                                  const Field& field) {
  const ColumnType to = field.type;
  if (column.is_nested || !field.is_single() || column.annotation >= Annotation::kNull)
    return std::nullopt;
  PlainDecoder decoder(column, to);
  const bool is_plain = column.annotation == Annotation::kNone;
  bool exists = false;
  if (field.is_text()) {
    exists = column.type == PhysicalType::kByteArray &&
             (is_plain || column.annotation == Annotation::kText) &&
             (to.is_variable() || to.elements == 1);
  } else if (to.kind == ElementKind::kBool) {
    exists = column.type == PhysicalType::kBoolean;
  } else if (holds_integers(column)) {
    if (!has_integer_cast(column, field, !footer.arrow_schema.empty())) return std::nullopt;
    IntegerCast& integers = decoder.integers_ =
        IntegerCast(*column.path.back(), field.value.scalar);
    if (to.kind == ElementKind::kFloat) {
      integers.least = -kExactInDouble;
      integers.most = kExactInDouble;
    }
    return decoder;
  } else if (to.kind == ElementKind::kFloat && is_plain && field.period().num == 0) {
    exists = (column.type == PhysicalType::kFloat && to.element_bytes <= sizeof(double)) ||
             (column.type == PhysicalType::kDouble && to.element_bytes == sizeof(double));
  }
  return exists ? std::optional(decoder) : std::nullopt;
}

std::size_t PlainDecoder::plain_bytes() const {
  switch (column_->type) {
    case PhysicalType::kInt32:
    case PhysicalType::kFloat: return 4;
    case PhysicalType::kFixedByteArray: return column_->fixed_bytes;
    default: return kWord;
  }
}

bool PlainDecoder::keeps_bytes() const {
  if (plain_bytes() != to_.element_bytes || column_->type == PhysicalType::kFixedByteArray)
    return false;
  if (!holds_integers(*column_)) return true;
  return integers_.factor == integers_.divisor &&
         to_.kind == (column_->is_unsigned ? ElementKind::kUnsigned : ElementKind::kSigned);
}

Values PlainDecoder::read_texts(const Buffer& plain, std::size_t count) const {
  const std::string_view page = plain.text();
  if (count > page.size() / sizeof(std::uint32_t)) throw Damaged("a page");
  Values texts{count, plain, std::vector<std::string_view>(std::max<std::size_t>(count, 1))};
  std::size_t end = 0;
  for (std::size_t i = 0; i < count; ++i) {
    const std::size_t start = end + sizeof(std::uint32_t);
    end = start + load_unaligned<std::uint32_t>(plain.data() + end);
    if (end > page.size()) throw Damaged("a page");
    texts.runs[i] = {page.data() + start, end - start};
  }
  if (to_.is_variable()) return texts;
  Values letters{count, Buffer(count + kSlack)};
  for (std::size_t i = 0; i < count; ++i) {
    if (texts.runs[i].size() != 1) throw NeedsCast();
    letters.bytes.chars()[i] = texts.runs[i].front();
  }
  return letters;
}

void PlainDecoder::convert_integers(const std::byte* from, std::size_t count, std::byte* to) const {
  const auto real_divisor = static_cast<double>(integers_.divisor);
  const auto convert_all = [&, *this](const auto& number_at) {
    with_width(to_.element_bytes, [&](auto width) {
      for (std::size_t i = 0; i < count; ++i) {
        Int128 number = number_at(i);
        if (to_.kind == ElementKind::kFloat) {
          if (number < integers_.least || number > integers_.most) throw NeedsCast();
          // Both are exact, so the quotient is the nearest double.
          number = std::bit_cast<std::int64_t>(
              static_cast<double>(static_cast<std::int64_t>(number)) / real_divisor);
        } else if (!integers_.apply(number)) {
          throw NeedsCast();
        }
        std::memcpy(to + i * width, &number, width);
      }
    });
  };
  const auto convert_each = [&]<class T>(T /*zero*/) {
    convert_all([from](std::size_t i) { return load_unaligned<T>(from + i * sizeof(T)); });
  };
  if (column_->type == PhysicalType::kFixedByteArray) {
    convert_all([from, bytes = plain_bytes()](std::size_t i) {
      return load_big_endian(reinterpret_cast<const char*>(from) + i * bytes, bytes);
    });
  } else if (column_->type == PhysicalType::kInt32) {
    column_->is_unsigned ? convert_each(std::uint32_t{}) : convert_each(std::int32_t{});
  } else {
    column_->is_unsigned ? convert_each(std::uint64_t{}) : convert_each(std::int64_t{});
  }
}

Values PlainDecoder::apply(const Buffer& plain, std::size_t count) const {
  if (to_.kind == ElementKind::kChar) return read_texts(plain, count);
  const bool is_bits = to_.kind == ElementKind::kBool;
  if ((is_bits ? divide_up(count, 8) : count * plain_bytes()) > plain.size())
    throw Damaged("a page");
  if (to_.logical_type == LogicalType::kDate && keeps_bytes()) require_dates(plain, count);
  const bool is_aligned = reinterpret_cast<std::uintptr_t>(plain.data()) % to_.element_bytes == 0;
  if (keeps_bytes() && is_aligned) return {count, plain};

  Values values{count, Buffer(count * to_.element_bytes + kSlack)};
  std::byte* const out = values.bytes.data();
  if (is_bits) {
    for (std::size_t i = 0; i < count; ++i) out[i] = plain.data()[i / 8] >> i % 8 & std::byte{1};
  } else if (keeps_bytes()) {
    std::memcpy(out, plain.data(), count * to_.element_bytes);
  } else if (holds_integers(*column_)) {
    convert_integers(plain.data(), count, out);
  } else {
    for (std::size_t i = 0; i < count; ++i) {
      reinterpret_cast<double*>(out)[i] = load_unaligned<float>(plain.data() + i * sizeof(float));
    }
  }
  return values;
}

std::optional<Values> PlainDecoder::convert_bound(
    const std::optional<std::string_view>& bound) const {
  if (!bound || bound->size() != plain_bytes() || to_.kind == ElementKind::kChar ||
      to_.kind == ElementKind::kBool) {
    return std::nullopt;
  }
  try {
    return apply(copy_with_slack(*bound), 1);
  } catch (const NeedsCast&) {
    return std::nullopt;
  }
}

bool PlainDecoder::is_safe_for(const Chunk& chunk) const {
  if (to_.kind == ElementKind::kChar) return to_.is_variable();
  if (to_.logical_type == LogicalType::kDate)
    return convert_bound(chunk.least) && convert_bound(chunk.most);
  if (!holds_integers(*column_) || keeps_bytes()) return true;
  if (integers_.divisor != 1 && to_.kind != ElementKind::kFloat) return false;
  const bool is_decimal = column_->annotation == Annotation::kDecimal;
  if (is_decimal && column_->precision > 0 && column_->precision <= 38 && integers_.least != 0 &&
      wide_power_of_ten(column_->precision) - 1 <= integers_.most) {
    return true;
  }
  const bool widens = column_->type == PhysicalType::kInt32 && integers_.least <= INT32_MIN &&
                      integers_.most >= UINT32_MAX;
  return widens || (convert_bound(chunk.least) && convert_bound(chunk.most));
}

std::optional<OrdinalRange> PlainDecoder::bounds_of(const Chunk& chunk) const {
  const std::optional<Values> least = convert_bound(chunk.least);
  const std::optional<Values> most = convert_bound(chunk.most);
  if (!least || !most || !has_ordinals(to_)) return std::nullopt;
  OrdinalRange bounds;
  with_ordinal_type(to_, [&]<class T>(T /*zero*/) {
    bounds = {ordinal_of(load_unaligned<T>(least->bytes.data())),
              ordinal_of(load_unaligned<T>(most->bytes.data()))};
  });
  // Older writers let a NaN spoil the bounds.
  const bool has_nan = to_.kind == ElementKind::kFloat && bounds.most == INT64_MAX;
  return has_nan || bounds.is_empty() ? std::nullopt : std::optional(bounds);
}

}  // namespace hmr::detail::parquet_file
