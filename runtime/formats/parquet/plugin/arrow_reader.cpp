// Reads Parquet files with Apache Arrow.
#include <arrow/array.h>
#include <arrow/array/concatenate.h>
#include <arrow/buffer.h>
#include <arrow/compute/cast.h>
#include <arrow/io/interfaces.h>
#include <arrow/table.h>
#include <parquet/arrow/reader.h>
#include <parquet/arrow/schema.h>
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

template <class Runs>
void take_offsets(const Runs& runs, std::size_t element_bytes, ParquetColumn& column) {
  column.offsets.assign(runs.length() + 1, 0);
  for (std::int64_t row = 0; row < runs.length(); ++row) {
    column.offsets[row + 1] = column.offsets[row] + runs.value_length(row) * element_bytes;
  }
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
    take_offsets(texts, 1, column);
    if (texts.length() != 0)
      column.values =
          std::as_bytes(std::span(texts.raw_data() + texts.value_offset(0), column.offsets.back()));
    column.owner = cast;
  } else if (arrow::is_list(array->type_id()) == (type.elements == 1)) {
    throw std::runtime_error("its type is " + array->type()->ToString());
  } else if (type.elements == 1) {
    take_elements(array, type, period, column);
  } else {
    const ArrayPtr cast = cast_exactly(array, arrow::large_list(array->type()->field(0)));
    const auto& lists = static_cast<const arrow::LargeListArray&>(*cast);
    take_offsets(lists, type.element_bytes, column);
    const ArrayPtr elements = lists.values()->Slice(
        lists.length() == 0 ? 0 : lists.value_offset(0),
        static_cast<std::int64_t>(column.offsets.back() / type.element_bytes));
    if (elements->null_count() != 0) throw std::runtime_error("a list has a null in it");
    take_elements(elements, type, period, column);
  }
  return column;
}

class ArrowFooter final : public ParquetFooter {
 public:
  explicit ArrowFooter(const ReadableFile& file) {
    const auto reader = open_reader(file, nullptr);
    metadata_ = reader->parquet_reader()->metadata();
    for (const SchemaField& field : reader->manifest().schema_fields) list_columns(field, "");
  }

  [[nodiscard]] std::vector<std::string> columns() const override { return names_; }

  [[nodiscard]] TickPeriod period_of(std::size_t column) const override { return periods_[column]; }

  [[nodiscard]] ParquetColumn read(const ReadableFile& file, std::size_t group, std::size_t column,
                                   const Field& field) const override {
    ArrayPtr array = read_array(file, group, column, arrow::TimeUnit::NANO);
    TickPeriod period = field.period;
    if (periods_[column].num != 0 &&
        metadata_->schema()->Column(leaves_[column][0])->physical_type() == parquet::Type::INT96) {
      array = exact_int96(array, read_array(file, group, column, arrow::TimeUnit::MICRO));
      // A plain number counts nanoseconds in every row group.
      if (period.num == 0 && field.type.logical_type != LogicalType::kDate)
        period = periods_[column];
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
      periods_.push_back(period_of_type(*field.field->type()));
      list_leaves(field, leaves_.emplace_back());
    }
  }

  static void list_leaves(const SchemaField& field, std::vector<int>& leaves) {
    if (field.is_leaf()) leaves.push_back(field.column_index);
    for (const SchemaField& child : field.children) list_leaves(child, leaves);
  }

  std::shared_ptr<parquet::FileMetaData> metadata_;
  std::vector<std::string> names_;
  std::vector<TickPeriod> periods_;
  std::vector<std::vector<int>> leaves_;  // the file's own columns under each name
};

}  // namespace

std::unique_ptr<ParquetFooter> read_parquet_footer(const ReadableFile& file) {
  return std::make_unique<ArrowFooter>(file);
}

}  // namespace hmr::detail
