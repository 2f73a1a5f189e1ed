#include "formats/output_format.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <optional>
#include <utility>

#include "base/fault.hpp"
#include "formats/binary/binary_records.hpp"
#include "formats/parquet/parquet.hpp"
#include "formats/value_text.hpp"

namespace hmr::detail {
namespace {

class Appender final : public PieceWriter {
 public:
  explicit Appender(const File& file) : file_(file) {}
  void add(const Buffer& piece) override { file_.write(piece.text()); }

 private:
  const File& file_;
};

class BinaryFormat final : public OutputFormat {
 public:
  explicit BinaryFormat(BinaryLayout record) : record_(std::move(record)) {}
  [[nodiscard]] const char* extension() const override { return "bin"; }
  [[nodiscard]] Buffer encode(const Batch& batch) const override {
    return binary_records_of(batch, record_);
  }

 private:
  BinaryLayout record_;
};

// The header has the shape, and so is written again at the end.
class NpyWriter final : public PieceWriter {
 public:
  NpyWriter(const File& file, Schema schema) : file_(file), schema_(schema) {
    if (lseek(file.descriptor(), 0, SEEK_CUR) != 0) {
      throw Error("write_npy needs a file of its own, since the array's shape is known last");
    }
    file_.write(header());
  }

  void add(const Buffer& piece) override {
    const Batch batch = Batch::decode(schema_, piece);
    const std::uint64_t numbers = batch.rows() * width_of_rows(batch, width_, "write_npy");
    file_.write({reinterpret_cast<const char*>(batch.values(0)),
                 numbers * schema_.columns[0].element_bytes});
    rows_ += batch.rows();
  }

  void finish() override { file_.write_at(0, header()); }

 private:
  [[nodiscard]] std::string header() const {
    using namespace std::string_view_literals;
    constexpr std::string_view kStart =
        "\x93NUMPY\x01\x00\x76\x00"sv;  // version 1; 118 bytes follow
    const ColumnType type = schema_.columns[0];
    const std::string width =
        type.elements == 1
            ? ""
            : fmt::format(" {}", width_.value_or(type.is_variable() ? 0 : type.elements));
    const std::string text =
        fmt::format("{{'descr': '{}{}{}', 'fortran_order': False, 'shape': ({},{}), }}",
                    type.element_bytes == 1 ? '|' : '<', "iufb"[static_cast<int>(type.kind)],
                    type.element_bytes, rows_, width);
    return fmt::format("{}{:<117}\n", kStart, text);
  }

  const File& file_;
  Schema schema_;
  std::uint64_t rows_ = 0;
  std::optional<std::uint64_t> width_;
};

class NpyFormat final : public OutputFormat {
 public:
  explicit NpyFormat(Schema schema) : schema_(schema) {}
  [[nodiscard]] const char* extension() const override { return "npy"; }
  [[nodiscard]] bool is_concatenated() const override { return false; }
  [[nodiscard]] std::unique_ptr<PieceWriter> start(const File& file) const override {
    return std::make_unique<NpyWriter>(file, schema_);
  }

 private:
  Schema schema_;
};

// The header and each piece are a gzip member or a zstd frame, so all workers compress at once.
class CompressedFormat final : public OutputFormat {
 public:
  CompressedFormat(std::unique_ptr<OutputFormat> plain, Compression compression)
      : plain_(std::move(plain)),
        compression_(compression),
        extension_(fmt::format("{}{}", plain_->extension(), suffix_of(compression))),
        header_(compressed(compression, plain_->header()).text()) {}

  [[nodiscard]] const char* extension() const override { return extension_.c_str(); }
  [[nodiscard]] std::string header() const override { return header_; }
  [[nodiscard]] Buffer encode(const Batch& batch) const override {
    return compressed(compression_, plain_->encode(batch).text());
  }

 private:
  std::unique_ptr<OutputFormat> plain_;
  Compression compression_;
  std::string extension_;
  std::string header_;
};

std::unique_ptr<OutputFormat> plain_format(const Writing& writing) {
  switch (writing.format) {
    case Writing::kBinary: return std::make_unique<BinaryFormat>(writing.binary);
    case Writing::kNpy: return std::make_unique<NpyFormat>(writing.record.schema);
    case Writing::kParquet: return parquet_format(writing.record);
    case Writing::kJsonl: return jsonl_format(writing.record);
    default: return separated_format(writing);
  }
}

}  // namespace

std::unique_ptr<PieceWriter> OutputFormat::start(const File& file) const {
  file.write(header());
  return std::make_unique<Appender>(file);
}

std::unique_ptr<OutputFormat> output_format(const Writing& writing, const std::string& path) {
  std::unique_ptr<OutputFormat> plain = plain_format(writing);
  const Compression compression = compression_of_output(path);
  if (compression == Compression::kNone) return plain;
  if (!plain->is_concatenated()) {
    throw Error(fmt::format("cannot write {}: {} writes no {} files; drop that from the name", path,
                            writing.action, suffix_of(compression)));
  }
  return std::make_unique<CompressedFormat>(std::move(plain), compression);
}

std::uint64_t width_of_rows(const Batch& batch, std::optional<std::uint64_t>& known,
                            const char* action) {
  const ColumnType type = batch.schema().columns[0];
  if (!type.is_variable()) return known.emplace(type.elements);
  for (std::size_t row = 0; row < batch.rows(); ++row) {
    const std::uint64_t width =
        (batch.offsets(0)[row + 1] - batch.offsets(0)[row]) / type.element_bytes;
    if (known.value_or(width) != width) {
      throw Error(
          fmt::format("{}: all rows must be as wide, but one has {} numbers and a later one {}",
                      action, known.value_or(0), width));
    }
    known = width;
  }
  return known.value_or(0);
}

}  // namespace hmr::detail
