// write_parquet. The workers have the plugin encode each row group as a file of its own, and those
// are then spliced into one.
#include <fmt/format.h>

#include <utility>

#include "data/select_rows.hpp"
#include "formats/arrow/record_exporter.hpp"
#include "formats/output_format.hpp"
#include "formats/parquet/open_file.hpp"
#include "formats/parquet/thrift.hpp"
#include "io/error_context.hpp"

namespace hmr::detail::parquet_file {
namespace {

constexpr const char* kAction = "write_parquet";

// A row group is what one worker reads.
constexpr std::size_t kRowsPerGroup = 128 << 10;

// Appends the row groups of whole Parquet files that have one schema to a single file.
class Splicer {
 public:
  explicit Splicer(WritableFile& file) : file_(file) { file.write(kMagic); }

  void add(std::string_view part) {
    part.remove_suffix(kMagic.size() + sizeof(std::uint32_t));
    const auto footer_bytes = load_unaligned<std::uint32_t>(part.data() + part.size());
    ThriftReader in(part.substr(part.size() - footer_bytes), "Arrow's footer");
    ThriftValue footer = ThriftValue::read(in);
    for (ThriftValue& group : std::exchange(footer.find(kRowGroups)->parts, {})) {
      move_by(group, written_);
      groups_.push_back(std::move(group));
    }
    rows_ += footer.find(kRows)->integer;
    footer_ = std::move(footer);
    const std::string_view pages = part.substr(0, part.size() - footer_bytes).substr(kMagic.size());
    file_.write(pages);
    written_ += std::ssize(pages);
  }

  // At least one part must have been added.
  void finish() {
    footer_.find(kRows)->integer = rows_;
    footer_.find(kRowGroups)->parts = std::move(groups_);
    std::string end;
    footer_.write(end);
    if (end.size() > INT32_MAX)
      throw Error("write_parquet: the footer is over 2 GiB: write a folder of parts");
    const auto footer_bytes = static_cast<std::uint32_t>(end.size());
    end.append(reinterpret_cast<const char*>(&footer_bytes), sizeof(footer_bytes));
    file_.write(end.append(kMagic));
  }

 private:
  // The fields of FileMetaData.
  static constexpr int kRows = 3;
  static constexpr int kRowGroups = 4;

  // Shifts every position in the file that a RowGroup holds. Zero stands for none.
  static void move_by(ThriftValue& group, std::int64_t distance) {
    const auto shift = [&](ThriftValue& parent, int field) {
      ThriftValue* const position = parent.find(field);
      if (position != nullptr && position->integer != 0) position->integer += distance;
    };
    constexpr int kOrdinal = 7;
    std::erase_if(group.parts, [](const ThriftValue& field) { return field.id == kOrdinal; });
    shift(group, 5);
    for (ThriftValue& chunk : group.find(1)->parts) {
      shift(chunk, 2);
      for (const int page : {9, 10, 11}) shift(*chunk.find(3), page);
    }
  }

  WritableFile& file_;
  std::int64_t written_ = 0;
  std::int64_t rows_ = 0;
  std::vector<ThriftValue> groups_;
  ThriftValue footer_;
};

std::string encode_file(std::span<const Field> fields, std::span<const BatchView> batches) {
  return with_error_context(kAction, [&] {
    RecordExporter exporter(fields);
    Released<ArrowSchema> schema = exporter.schema();
    Released<ArrowArray> rows = exporter.convert(batches);
    return plugin().encode_file(&schema, &rows);
  });
}

class ParquetPieces final : public PieceWriter {
 public:
  ParquetPieces(WritableFile& file, Schema schema, const std::vector<Field>& fields,
                const Encoders& encoders)
      : schema_(schema), fields_(fields), encoders_(encoders), splicer_(file), groups_(1) {}

  void add(const Buffer& piece) override {
    const Batch batch = Batch::decode(schema_, piece);
    for (std::size_t done = 0; done < batch.rows();) {
      if (last_rows_ == kRowsPerGroup) start_group();
      const std::size_t rows = std::min(batch.rows() - done, kRowsPerGroup - last_rows_);
      waiting_bytes_ +=
          groups_.back().emplace_back(slice_rows(batch, done, done + rows)).bytes().size();
      done += rows;
      last_rows_ += rows;
    }
  }

  void finish() override {
    write_groups();
    splicer_.finish();
  }

 private:
  void start_group() {
    if (groups_.size() >= 2 * encoders_.threads || waiting_bytes_ >= encoders_.most_bytes)
      write_groups();
    groups_.emplace_back();
    last_rows_ = 0;
  }

  void write_groups() {
    std::vector<std::string> parts(groups_.size());
    encoders_.in_parallel(parts.size(), [&](std::size_t group) {
      std::vector<BatchView> views(groups_[group].size());
      std::ranges::transform(groups_[group], views.begin(), &Batch::view);
      parts[group] = encode_file(fields_, views);
    });
    for (const std::string& part : parts) splicer_.add(part);
    groups_.clear();
    waiting_bytes_ = 0;
  }

  Schema schema_;
  const std::vector<Field>& fields_;
  const Encoders& encoders_;
  Splicer splicer_;
  std::vector<std::vector<Batch>> groups_;  // waiting to be encoded
  std::size_t last_rows_ = 0;
  std::uint64_t waiting_bytes_ = 0;
};

class ParquetFormat final : public OutputFormat {
 public:
  ParquetFormat(const Writing& writing, Encoders encoders)
      : schema_(writing.record.schema),
        fields_(fields_to_write(writing)),
        encoders_(std::move(encoders)) {
    // A field that Parquet has no type for is refused before any record is computed.
    encode_file(fields_, {});
  }

  [[nodiscard]] const char* extension() const override { return "parquet"; }
  [[nodiscard]] bool is_concatenated() const override { return false; }
  [[nodiscard]] std::unique_ptr<PieceWriter> start(WritableFile& file) const override {
    return std::make_unique<ParquetPieces>(file, schema_, fields_, encoders_);
  }

 private:
  Schema schema_;
  std::vector<Field> fields_;
  Encoders encoders_;
};

}  // namespace
}  // namespace hmr::detail::parquet_file

namespace hmr::detail {

std::unique_ptr<OutputFormat> parquet_format(const Writing& writing, const Encoders& encoders) {
  return std::make_unique<parquet_file::ParquetFormat>(writing, encoders);
}

}  // namespace hmr::detail
