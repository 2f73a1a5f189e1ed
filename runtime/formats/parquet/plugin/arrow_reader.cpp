// Decodes the Parquet pages with a rare codec or encoding, and Arrow's own schema in a footer.
#include <arrow/buffer.h>
#include <arrow/io/interfaces.h>
#include <arrow/type.h>
#include <parquet/arrow/reader.h>
#include <parquet/arrow/schema.h>
#include <parquet/column_reader.h>
#include <parquet/file_reader.h>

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
    const ReadableFile& file, std::shared_ptr<parquet::FileMetaData> metadata) {
  parquet::ReaderProperties of_file;
  of_file.set_page_checksum_verification(true);
  parquet::ArrowReaderProperties of_arrow(/*use_threads=*/false);
  of_arrow.set_pre_buffer(false);  // it would start threads
  parquet::arrow::FileReaderBuilder builder;
  check(builder.Open(std::make_shared<ArrowInput>(file), of_file, std::move(metadata)));
  return checked(builder.properties(of_arrow)->Build());
}

TickPeriod period_of_unit(arrow::TimeUnit::type unit) {
  switch (unit) {
    case arrow::TimeUnit::SECOND: return {1, 1};
    case arrow::TimeUnit::MILLI: return {1, 1000};
    case arrow::TimeUnit::MICRO: return {1, 1'000'000};
    default: return {1, 1'000'000'000};
  }
}

TickPeriod period_of_type(const arrow::DataType& type) {
  constexpr std::int64_t kSecondsOfDay = 86'400;
  switch (type.id()) {
    case arrow::Type::DATE32: return {kSecondsOfDay, 1};
    case arrow::Type::DATE64: return period_of_unit(arrow::TimeUnit::MILLI);
    case arrow::Type::TIMESTAMP:
      return period_of_unit(static_cast<const arrow::TimestampType&>(type).unit());
    case arrow::Type::DURATION:
      return period_of_unit(static_cast<const arrow::DurationType&>(type).unit());
    case arrow::Type::TIME32:
    case arrow::Type::TIME64:
      return period_of_unit(static_cast<const arrow::TimeType&>(type).unit());
    default: return {};
  }
}

template <class Type>
void read_plain(parquet::ColumnReader& untyped, const PlainPageVisitor& visit) {
  using Value = typename Type::c_type;
  constexpr std::int64_t kBatch = 4096;
  auto& reader = static_cast<parquet::TypedColumnReader<Type>&>(untyped);
  // Levels that the leaf does not have stay zero.
  std::vector<std::int16_t> repetition(kBatch);
  std::vector<std::int16_t> definition(kBatch);
  const auto values = std::make_unique<std::array<Value, kBatch>>();
  std::string plain;
  const auto put = [&](const void* bytes, std::size_t size) {
    plain.append(static_cast<const char*>(bytes), size);
  };
  while (reader.HasNext()) {
    std::int64_t count = 0;
    const std::int64_t entries =
        reader.ReadBatch(kBatch, definition.data(), repetition.data(), values->data(), &count);
    const std::span<const Value> batch = std::span(*values).first(count);
    plain.clear();
    if constexpr (std::is_same_v<Value, parquet::ByteArray>) {
      for (const Value& value : batch) {
        put(&value.len, sizeof(value.len));
        put(value.ptr, value.len);
      }
    } else if constexpr (std::is_same_v<Value, parquet::FixedLenByteArray>) {
      for (const Value& value : batch) put(value.ptr, reader.descr()->type_length());
    } else {
      put(batch.data(), batch.size_bytes());
    }
    visit({std::span(repetition).first(entries), std::span(definition).first(entries), batch.size(),
           plain});
  }
}

class ArrowFooter final : public ParquetFooter {
 public:
  explicit ArrowFooter(const ReadableFile& file) {
    const auto reader = open_reader(file, nullptr);
    metadata_ = reader->parquet_reader()->metadata();
    for (const SchemaField& field : reader->manifest().schema_fields) list_leaves(field);
  }

  [[nodiscard]] TickPeriod period_of_leaf(std::size_t leaf) const override {
    return periods_.at(leaf);
  }

  void read_leaf(const ReadableFile& file, std::size_t group, std::size_t leaf,
                 const PlainPageVisitor& visit) const override {
    const auto whole = open_reader(file, metadata_);
    const auto row_group = whole->parquet_reader()->RowGroup(static_cast<int>(group));
    const auto reader = row_group->Column(static_cast<int>(leaf));
    switch (reader->type()) {
      case parquet::Type::BOOLEAN: return read_plain<parquet::BooleanType>(*reader, visit);
      case parquet::Type::INT32: return read_plain<parquet::Int32Type>(*reader, visit);
      case parquet::Type::INT64: return read_plain<parquet::Int64Type>(*reader, visit);
      case parquet::Type::INT96: return read_plain<parquet::Int96Type>(*reader, visit);
      case parquet::Type::FLOAT: return read_plain<parquet::FloatType>(*reader, visit);
      case parquet::Type::DOUBLE: return read_plain<parquet::DoubleType>(*reader, visit);
      case parquet::Type::BYTE_ARRAY: return read_plain<parquet::ByteArrayType>(*reader, visit);
      default: return read_plain<parquet::FLBAType>(*reader, visit);
    }
  }

 private:
  void list_leaves(const SchemaField& field) {
    if (field.is_leaf()) periods_.push_back(period_of_type(*field.field->type()));
    for (const SchemaField& child : field.children) list_leaves(child);
  }

  std::shared_ptr<parquet::FileMetaData> metadata_;
  std::vector<TickPeriod> periods_;  // by leaf
};

}  // namespace

std::unique_ptr<ParquetFooter> read_parquet_footer(const ReadableFile& file) {
  return std::make_unique<ArrowFooter>(file);
}

}  // namespace hmr::detail
