#include "formats/output_format.hpp"

#include <fmt/core.h>

#include <utility>

#include "base/fault.hpp"

namespace hmr::detail {
namespace {

class Appender final : public PieceWriter {
 public:
  explicit Appender(WritableFile& file) : file_(file) {}
  void add(const Buffer& piece) override { file_.write(piece.text()); }

 private:
  WritableFile& file_;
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

std::unique_ptr<OutputFormat> plain_format(const Writing& writing, const Encoders& encoders) {
  switch (writing.format) {
    case Writing::kBinary: return binary_format(writing);
    case Writing::kNpy: return npy_format(writing);
    case Writing::kParquet: return parquet_format(writing, encoders);
    case Writing::kJsonl: return jsonl_format(writing);
    default: return delimited_format(writing);
  }
}

}  // namespace

std::unique_ptr<PieceWriter> OutputFormat::start(WritableFile& file) const {
  file.write(header());
  return std::make_unique<Appender>(file);
}

std::unique_ptr<OutputFormat> output_format(const Writing& writing, const std::string& path,
                                            const Encoders& encoders) {
  std::unique_ptr<OutputFormat> plain = plain_format(writing, encoders);
  const Compression compression = compression_of_output(path);
  if (compression == Compression::kNone) return plain;
  if (!plain->is_concatenated()) {
    throw Error(fmt::format("cannot write {}: {} writes no {} files; drop that from the name", path,
                            writing.action, suffix_of(compression)));
  }
  return std::make_unique<CompressedFormat>(std::move(plain), compression);
}

}  // namespace hmr::detail
