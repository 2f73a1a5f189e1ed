// Writes Parquet files with Apache Arrow.
#include <arrow/array.h>
#include <arrow/buffer.h>
#include <arrow/io/interfaces.h>
#include <arrow/io/memory.h>
#include <arrow/record_batch.h>
#include <parquet/arrow/writer.h>

#include <cstring>

#include "formats/parquet/plugin/arrow_plugin.hpp"

namespace hmr::detail {
namespace {

template <class Bit>
std::shared_ptr<arrow::Buffer> bits(std::size_t count, const Bit& bit) {
  std::string bytes((count + 7) / 8, 0);
  for (std::size_t i = 0; i < count; ++i) {
    bytes[i / 8] = static_cast<char>(bytes[i / 8] | bit(i) << i % 8);
  }
  return arrow::Buffer::FromString(std::move(bytes));
}

std::shared_ptr<arrow::Buffer> arrow_values(std::string bytes, ColumnType type) {
  if (type.kind == ElementKind::kBool) {
    return bits(bytes.size(), [&](std::size_t i) { return bytes[i] != 0; });
  }
  if (type.logical_type != LogicalType::kDecimal || type.element_bytes == 16) {
    return arrow::Buffer::FromString(std::move(bytes));
  }
  std::vector<std::int64_t> halves(bytes.size() / 4);
  for (std::size_t i = 0; i < halves.size(); i += 2) {
    std::memcpy(&halves[i], &bytes[4 * i], 8);
    halves[i + 1] = halves[i] >> 63;
  }
  return arrow::Buffer::FromVector(std::move(halves));
}

std::shared_ptr<arrow::Array> arrow_column(const BatchView& batch, const Field& field,
                                           const std::shared_ptr<arrow::DataType>& type) {
  const auto is_present = [&](std::size_t row) { return field.is_present(batch, row); };
  const bool has_runs = field.is_text() || field.is_list();
  std::string bytes;
  std::vector<std::int64_t> offsets{0};
  if (!has_runs)
    bytes.assign(reinterpret_cast<const char*>(batch.columns[field.column].values),
                 batch.rows * field.type.element_bytes);
  for (std::size_t row = 0; has_runs && row < batch.rows; ++row) {
    if (is_present(row)) bytes += field.bytes(batch, row);
    offsets.push_back(static_cast<std::int64_t>(bytes.size() / field.type.element_bytes));
  }

  const std::int64_t elements = offsets.back();
  const auto values = arrow_values(std::move(bytes), field.type);
  const auto data =
      arrow::ArrayData::Make(type, static_cast<std::int64_t>(batch.rows),
                             {field.is_optional() ? bits(batch.rows, is_present) : nullptr});
  if (has_runs) data->buffers.push_back(arrow::Buffer::FromVector(std::move(offsets)));
  if (field.is_list()) {
    data->child_data = {
        arrow::ArrayData::Make(type->field(0)->type(), elements, {nullptr, values})};
  } else {
    data->buffers.push_back(values);
  }
  auto array = arrow::MakeArray(data);
  if (field.is_text() && !array->ValidateFull().ok()) {
    throw std::runtime_error("a text in the column " + field.name + " is not UTF-8");
  }
  return array;
}

}  // namespace

std::string encode_parquet_file(std::span<const Field> fields, std::span<const BatchView> batches) {
  arrow::FieldVector columns;
  for (const Field& field : fields) {
    const auto element = arrow_element(field.type);
    columns.push_back(arrow::field(
        field.name, field.is_list() ? arrow::large_list(element) : element, field.is_optional()));
  }
  const auto schema = arrow::schema(std::move(columns));
  // A page index would hold positions that the splicing does not move.
  const auto properties = parquet::WriterProperties::Builder()
                              .compression(parquet::Compression::SNAPPY)
                              ->enable_page_checksum()
                              ->disable_write_page_index()
                              ->build();
  const auto out = checked(arrow::io::BufferOutputStream::Create());
  const auto writer = checked(
      parquet::arrow::FileWriter::Open(*schema, arrow::default_memory_pool(), out, properties));
  for (const BatchView& batch : batches) {
    arrow::ArrayVector arrays;
    for (const Field& field : fields) {
      arrays.push_back(
          arrow_column(batch, field, schema->field(static_cast<int>(arrays.size()))->type()));
    }
    check(writer->WriteRecordBatch(*arrow::RecordBatch::Make(
        schema, static_cast<std::int64_t>(batch.rows), std::move(arrays))));
  }
  check(writer->Close());
  return checked(out->Finish())->ToString();
}

}  // namespace hmr::detail
