// read_binary and write_binary: records of one size, laid out as a C++ struct is.
#include <fmt/core.h>

#include <algorithm>

#include "formats/file_node.hpp"
#include "formats/output_format.hpp"
#include "source/memory_view.hpp"

namespace hmr::detail {
namespace {

struct BinaryFileLayout {
  std::uint64_t start = 0;
};

BinaryFileLayout inspect_binary(const InputFile& file, std::size_t record_bytes,
                                std::uint64_t skipped) {
  if (file.size >= skipped && (file.size - skipped) % record_bytes == 0) return {skipped};
  throw Error(
      fmt::format("{} has {} bytes, which is no whole number of {}-byte records{}: it is cut "
                  "short, or the record's fields or padding differ",
                  file.name, file.size, record_bytes,
                  skipped == 0 ? "" : fmt::format(" after the first {}", skipped)));
}

class BinarySource final : public FileSource<BinaryFileLayout> {
 public:
  BinarySource(const FileScan& scan, const BinaryLayout& record, BinaryOptions options)
      : FileSource(scan,
                   [&](const InputFile& file) {
                     return inspect_binary(file, record.record_bytes, options.skip_bytes);
                   }),
        record_(record),
        options_(options) {}

  SplitData read(std::uint64_t split, Buffer& scratch) const override {
    const auto [file, layout, begin, end] = split_at(split);
    const std::uint64_t rows = record_from(end) - record_from(begin);
    const std::uint64_t first = layout.start + record_from(begin) * record_.record_bytes;
    file.read(first, first + rows * record_.record_bytes, scratch);

    Batch batch =
        RecordArray{scratch.data(), rows, schema(), record_}.to_columns(scratch.data(), rows, {});
    for (std::size_t i = 0; i < schema().size; ++i) {
      const ColumnType type = schema().columns[i];
      const std::span values(batch.values(i), rows * type.row_bytes());
      for (std::size_t at = 0; options_.big_endian && at < values.size();
           at += type.element_bytes) {
        std::ranges::reverse(values.subspan(at, type.element_bytes));
      }
      if (type.kind != ElementKind::kBool) continue;
      if (const auto bad =
              std::ranges::find_if(values, [](std::byte each) { return each > std::byte{1}; });
          bad != values.end()) {
        throw Error(fmt::format("{}: the bool at byte {} of it is neither 0 nor 1",
                                locate(split, (bad - values.begin()) / type.row_bytes()),
                                record_.offsets[i]));
      }
    }
    return {.batch = std::move(batch)};
  }

  [[nodiscard]] std::string locate(std::uint64_t index, std::uint64_t row) const override {
    const Split split = split_at(index);
    return fmt::format("{}, record {}", split.file.name, record_from(split.begin) + row + 1);
  }

 private:
  // The first record that starts at `offset` or later.
  [[nodiscard]] std::uint64_t record_from(std::uint64_t offset) const {
    return divide_up(offset - options_.skip_bytes, record_.record_bytes);
  }

  BinaryLayout record_;
  BinaryOptions options_;
};

class BinaryFormat final : public OutputFormat {
 public:
  explicit BinaryFormat(BinaryLayout record) : record_(std::move(record)) {}
  [[nodiscard]] const char* extension() const override { return "bin"; }

  [[nodiscard]] Buffer encode(const Batch& batch) const override {
    const Buffer records(batch.rows() * record_.record_bytes);
    std::fill_n(records.data(), records.size(), std::byte{0});
    for (std::size_t i = 0; i < batch.schema().size && batch.rows() != 0; ++i) {
      const std::size_t bytes = batch.schema().columns[i].row_bytes();
      copy_strided(records.data() + record_.offsets[i], record_.record_bytes, batch.values(i),
                   bytes, bytes, batch.rows());
    }
    return records;
  }

 private:
  BinaryLayout record_;
};

}  // namespace

template <>
void add_members(ArgumentDigest& digest, const BinaryLayout& layout) {
  const auto& [record_bytes, offsets] = layout;
  digest.add_all(record_bytes, offsets);
}

template <>
void add_members(ArgumentDigest& digest, const BinaryOptions& options) {
  const auto& [skip_bytes, big_endian] = options;
  digest.add_all(skip_bytes, big_endian);
}

NodePtr binary_node(const EnginePtr& engine, std::vector<std::string> paths, Schema record,
                    const BinaryLayout& layout, BinaryOptions options) {
  return file_node<BinarySource>(engine, "read_binary", {std::move(paths), {.is_text = false}},
                                 record, layout, options);
}

std::unique_ptr<OutputFormat> binary_format(const Writing& writing) {
  return std::make_unique<BinaryFormat>(writing.binary);
}

}  // namespace hmr::detail
