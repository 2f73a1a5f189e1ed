#include "formats/parquet/plugin/arrow_plugin.hpp"

#include <array>
#include <bit>

namespace hmr::detail {

std::shared_ptr<arrow::DataType> arrow_element(ColumnType type) {
  constexpr int kDigitsOfInt64 = 19;
  constexpr int kWideDigits = 38;
  if (type.logical_type == LogicalType::kDate) return arrow::date32();
  if (type.logical_type == LogicalType::kDecimal) {
    return arrow::decimal128(type.element_bytes == 8 ? kDigitsOfInt64 : kWideDigits, type.scale);
  }
  const int size = std::countr_zero(type.element_bytes);
  switch (size > 3 ? ElementKind::kOpaque : type.kind) {
    case ElementKind::kChar: return arrow::large_utf8();
    case ElementKind::kBool: return arrow::boolean();
    case ElementKind::kFloat: return type.element_bytes == 4 ? arrow::float32() : arrow::float64();
    case ElementKind::kSigned:
      return std::array{arrow::int8(), arrow::int16(), arrow::int32(), arrow::int64()}[size];
    case ElementKind::kUnsigned:
      return std::array{arrow::uint8(), arrow::uint16(), arrow::uint32(), arrow::uint64()}[size];
    default: throw std::runtime_error("Parquet has no type for one of the record's fields");
  }
}

extern "C" const void* hmr_plugin() {
  static constexpr ParquetPlugin kPlugin{read_parquet_footer, encode_parquet_file};
  return &kPlugin;
}

}  // namespace hmr::detail
