// Reads Parquet files with Apache Arrow.
#include <arrow/array.h>
#include <arrow/array/concatenate.h>
#include <arrow/buffer.h>
#include <arrow/compute/cast.h>
#include <arrow/io/interfaces.h>
#include <arrow/table.h>
#include <parquet/arrow/reader.h>
#include <parquet/arrow/schema.h>
#include <parquet/column_reader.h>
#include <parquet/file_reader.h>

#include "formats/parquet/plugin/arrow_casts.hpp"
#include "formats/parquet/plugin/arrow_plugin.hpp"

namespace hmr::detail {
namespace {

using parquet::arrow::SchemaField;

// Lets Arrow read from any file system.
class ArrowInput final : public arrow::io::RandomAccessFile {
 public:
  explicit ArrowInput(const ReadableFile& file)
      : file_(file), size_(static_cast<std::int64_t>(file.status().size)) {}

  arrow::Result<std::int64_t> Read(std::int64_t bytes, void* out) override try {
    const std::int64_t count = std::max<std::int64_t>(std::min(size_ - position_, bytes), 0);
    file_.read_at(std::exchange(position_, position_ + count), out, count);
    return count;
  } catch (const std::exception& error) {
    return arrow::Status::IOError(error.what());
  }

  arrow::Result<std::shared_ptr<arrow::Buffer>> Read(std::int64_t bytes) override {
    auto buffer = arrow::AllocateBuffer(bytes);
    if (!buffer.ok()) return buffer.status();
    const auto count = Read(bytes, (*buffer)->mutable_data());
    if (!count.ok()) return count.status();
    return arrow::SliceBuffer(std::move(*buffer), 0, *count);
  }

  arrow::Status Seek(std::int64_t position) override {
    position_ = position;
    return position < 0 ? arrow::Status::Invalid("an offset is negative") : arrow::Status::OK();
  }

  [[nodiscard]] arrow::Result<std::int64_t> Tell() const override { return position_; }
  arrow::Result<std::int64_t> GetSize() override { return size_; }
  arrow::Status Close() override { return arrow::Status::OK(); }
  [[nodiscard]] bool closed() const override { return false; }

 private:
  const ReadableFile& file_;
  std::int64_t size_;
  std::int64_t position_ = 0;
};

std::unique_ptr<parquet::arrow::FileReader> open_reader(
    const ReadableFile& file, std::shared_ptr<parquet::FileMetaData> metadata,
    arrow::TimeUnit::type int96_unit = arrow::TimeUnit::NANO) {
  parquet::ReaderProperties of_file;
  of_file.set_page_checksum_verification(true);
  parquet::ArrowReaderProperties of_arrow(/*use_threads=*/false);
  of_arrow.set_pre_buffer(false);  // it would start threads
  of_arrow.set_coerce_int96_timestamp_unit(int96_unit);
  parquet::arrow::FileReaderBuilder builder;
  check(builder.Open(std::make_shared<ArrowInput>(file), of_file, std::move(metadata)));
  return checked(builder.properties(of_arrow)->Build());
}

// `period` is the unit in which a number counts a time, or zero for the array's own.
void take_elements(ArrayPtr array, ColumnType type, TickPeriod period, ParquetColumn& column) {
  if (period.num != 0 && period_of_type(*array->type()).num != 0) {
    array = count_ticks(array, period, type.kind == ElementKind::kFloat);
  }
  array = cast_exactly(array, arrow_element(type));
  const auto count = static_cast<std::size_t>(array->length());
  if (type.logical_type == LogicalType::kDecimal && type.element_bytes == 8) {
    const auto units = std::make_shared<std::vector<std::int64_t>>(count);
    const auto* halves = array->data()->GetValues<std::int64_t>(1, 2 * array->offset());
    for (std::size_t i = 0; i < count; ++i, halves += 2) {
      if (array->IsNull(static_cast<std::int64_t>(i))) continue;
      if (halves[1] != halves[0] >> 63) throw std::runtime_error("a value is too large");
      (*units)[i] = halves[0];
    }
    column.values = std::as_bytes(std::span(*units));
    column.owner = units;
    return;
  }
  if (type.kind == ElementKind::kBool) {
    array = checked(arrow::compute::Cast(*array, arrow::uint8()));
  }
  column.values = {array->data()->GetValues<std::byte>(1, array->offset() * type.element_bytes),
                   count * type.element_bytes};
  column.owner = array;
}

ParquetColumn take_column(const ArrayPtr& array, ColumnType type, TickPeriod period) {
  ParquetColumn column;
  if (array->null_count() != 0) {
    for (std::int64_t row = 0; row < array->length(); ++row) {
      column.present.push_back(array->IsValid(row) ? 1 : 0);
    }
  }
  if (type.kind == ElementKind::kChar) {
    const bool is_bytes =
        arrow::is_binary(array->type_id()) || arrow::is_fixed_size_binary(array->type_id());
    const ArrayPtr cast =
        cast_exactly(array, is_bytes && !arrow::is_decimal(array->type_id()) ? arrow::large_binary()
                                                                             : arrow::large_utf8());
    const auto& texts = static_cast<const arrow::LargeBinaryArray&>(*cast);
    column.offsets.assign(texts.length() + 1, 0);
    for (std::int64_t row = 0; row < texts.length(); ++row)
      column.offsets[row + 1] = column.offsets[row] + texts.value_length(row);
    if (texts.length() != 0)
      column.values =
          std::as_bytes(std::span(texts.raw_data() + texts.value_offset(0), column.offsets.back()));
    column.owner = cast;
  } else {
    take_elements(array, type, period, column);
  }
  return column;
}

template <class Type>
ParquetLeaf read_plain(parquet::ColumnReader& untyped) {
  using Value = typename Type::c_type;
  constexpr std::int64_t kBatch = 4096;
  auto& reader = static_cast<parquet::TypedColumnReader<Type>&>(untyped);
  const parquet::ColumnDescriptor& column = *reader.descr();
  ParquetLeaf leaf;
  std::vector<std::int16_t> repetition(kBatch);
  std::vector<std::int16_t> definition(kBatch);
  const auto values = std::make_unique<std::array<Value, kBatch>>();
  const auto put = [&](const void* bytes, std::size_t size) {
    leaf.plain.append(static_cast<const char*>(bytes), size);
  };
  while (reader.HasNext()) {
    std::int64_t count = 0;
    const std::int64_t levels =
        reader.ReadBatch(kBatch, definition.data(), repetition.data(), values->data(), &count);
    if (column.max_repetition_level() != 0)
      leaf.repetition.insert(leaf.repetition.end(), repetition.begin(),
                             repetition.begin() + levels);
    if (column.max_definition_level() != 0)
      leaf.definition.insert(leaf.definition.end(), definition.begin(),
                             definition.begin() + levels);
    leaf.count += count;
    for (const Value& value : std::span(*values).first(count)) {
      if constexpr (std::is_same_v<Value, parquet::ByteArray>) {
        put(&value.len, sizeof(value.len));
        put(value.ptr, value.len);
      } else if constexpr (std::is_same_v<Value, parquet::FixedLenByteArray>) {
        put(value.ptr, column.type_length());
      } else {
        put(&value, sizeof(value));
      }
    }
  }
  return leaf;
}

class ArrowFooter final : public ParquetFooter {
 public:
  explicit ArrowFooter(const ReadableFile& file) {
    const auto reader = open_reader(file, nullptr);
    metadata_ = reader->parquet_reader()->metadata();
    for (const SchemaField& field : reader->manifest().schema_fields) list_columns(field, "");
  }

  [[nodiscard]] std::vector<std::string> columns() const override { return names_; }

  [[nodiscard]] TickPeriod period_of_leaf(std::size_t leaf) const override {
    return periods_.at(leaf);
  }

  [[nodiscard]] ParquetLeaf read_leaf(const ReadableFile& file, std::size_t group,
                                      std::size_t leaf) const override {
    const auto whole = open_reader(file, metadata_);
    const auto row_group = whole->parquet_reader()->RowGroup(static_cast<int>(group));
    const auto reader = row_group->Column(static_cast<int>(leaf));
    switch (reader->type()) {
      case parquet::Type::BOOLEAN: return read_plain<parquet::BooleanType>(*reader);
      case parquet::Type::INT32: return read_plain<parquet::Int32Type>(*reader);
      case parquet::Type::INT64: return read_plain<parquet::Int64Type>(*reader);
      case parquet::Type::INT96: return read_plain<parquet::Int96Type>(*reader);
      case parquet::Type::FLOAT: return read_plain<parquet::FloatType>(*reader);
      case parquet::Type::DOUBLE: return read_plain<parquet::DoubleType>(*reader);
      case parquet::Type::BYTE_ARRAY: return read_plain<parquet::ByteArrayType>(*reader);
      default: return read_plain<parquet::FLBAType>(*reader);
    }
  }

  [[nodiscard]] ParquetColumn read(const ReadableFile& file, std::size_t group, std::size_t column,
                                   const Field& field) const override {
    ArrayPtr array = read_array(file, group, column, arrow::TimeUnit::NANO);
    TickPeriod period = field.period();
    if (const int leaf = leaves_[column][0];
        periods_[leaf].num != 0 &&
        metadata_->schema()->Column(leaf)->physical_type() == parquet::Type::INT96) {
      array = exact_int96(array, read_array(file, group, column, arrow::TimeUnit::MICRO));
      // A plain number counts nanoseconds in every row group.
      if (period.num == 0 && field.type.logical_type != LogicalType::kDate) period = periods_[leaf];
    }
    return take_column(array, field.type, period);
  }

 private:
  [[nodiscard]] ArrayPtr read_array(const ReadableFile& file, std::size_t group, std::size_t column,
                                    arrow::TimeUnit::type int96_unit) const {
    const auto table = checked(open_reader(file, metadata_, int96_unit)
                                   ->ReadRowGroup(static_cast<int>(group), leaves_[column]));
    const arrow::ArrayVector& chunks = table->column(0)->chunks();
    ArrayPtr array = checked(chunks.empty()       ? arrow::MakeEmptyArray(table->column(0)->type())
                             : chunks.size() == 1 ? chunks[0]
                                                  : arrow::Concatenate(chunks));
    check(array->Validate());
    if (array->length() != metadata_->RowGroup(static_cast<int>(group))->num_rows()) {
      throw std::runtime_error("it has not as many rows as the footer says");
    }
    while (array->type_id() == arrow::Type::STRUCT) {
      array = checked(static_cast<const arrow::StructArray&>(*array).GetFlattenedField(0));
    }
    return array;
  }

  void list_columns(const SchemaField& field, const std::string& prefix) {
    if (field.field->type()->id() == arrow::Type::STRUCT) {
      for (const SchemaField& member : field.children) {
        list_columns(member, prefix + field.field->name() + ".");
      }
    } else {
      names_.push_back(prefix + field.field->name());
      list_leaves(field, leaves_.emplace_back());
    }
  }

  void list_leaves(const SchemaField& field, std::vector<int>& leaves) {
    if (field.is_leaf()) {
      leaves.push_back(field.column_index);
      periods_.push_back(period_of_type(*field.field->type()));
    }
    for (const SchemaField& child : field.children) list_leaves(child, leaves);
  }

  std::shared_ptr<parquet::FileMetaData> metadata_;
  std::vector<std::string> names_;
  std::vector<TickPeriod> periods_;       // by leaf
  std::vector<std::vector<int>> leaves_;  // the file's own columns under each name
};

}  // namespace

std::unique_ptr<ParquetFooter> read_parquet_footer(const ReadableFile& file) {
  return std::make_unique<ArrowFooter>(file);
}

}  // namespace hmr::detail
