#include "formats/binary/binary_records.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

namespace hmr::detail {
namespace {

void copy_strided(std::byte* to, std::size_t to_stride, const std::byte* from,
                  std::size_t from_stride, std::size_t bytes, std::size_t count) {
  with_width(bytes, [&](auto size) {
    for (std::size_t i = 0; i < count; ++i) {
      std::memcpy(to + i * to_stride, from + i * from_stride, size);
    }
  });
}

BinaryFileLayout inspect_binary(const InputFile& file, std::size_t record_bytes,
                                std::uint64_t skipped) {
  if (file.size >= skipped && (file.size - skipped) % record_bytes == 0) return {skipped};
  throw Error(
      fmt::format("{} has {} bytes, which is no whole number of {}-byte records{}: it is cut "
                  "short, or the record's fields or padding differ",
                  file.name, file.size, record_bytes,
                  skipped == 0 ? "" : fmt::format(" after the first {}", skipped)));
}

}  // namespace

BinarySource::BinarySource(const TaskRunner& runner, InputPaths& input, Schema schema,
                           const BinaryLayout& record, BinaryOptions options)
    : FileSource(runner, input,
                 [&](const InputFile& file) {
                   return inspect_binary(file, record.record_bytes, options.skip_bytes);
                 }),
      schema_(schema),
      record_(record),
      options_(options) {}

SplitData BinarySource::read(std::uint64_t split, Buffer& scratch) const {
  const auto [file, layout, begin, end] = extent_of(split);
  const std::uint64_t rows = record_from(end) - record_from(begin);
  scratch.grow(rows * record_.record_bytes + 1);
  file.open().read_at(layout.start + record_from(begin) * record_.record_bytes, scratch.data(),
                      rows * record_.record_bytes);

  Batch batch(schema_, rows, std::vector<std::uint64_t>(schema_.size), false);
  for (std::size_t i = 0; i < schema_.size && rows != 0; ++i) {
    const ColumnType type = schema_.columns[i];
    const std::span values(batch.values(i), rows * type.row_bytes());
    copy_strided(values.data(), type.row_bytes(), scratch.data() + record_.offsets[i],
                 record_.record_bytes, type.row_bytes(), rows);
    for (std::size_t at = 0; options_.big_endian && at < values.size(); at += type.element_bytes) {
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

std::string BinarySource::locate(std::uint64_t split, std::uint64_t position) const {
  const Extent extent = extent_of(split);
  return fmt::format("{}, record {}", extent.file.name, record_from(extent.begin) + position + 1);
}

Buffer binary_records_of(const Batch& batch, const BinaryLayout& record) {
  const Buffer records(batch.rows() * record.record_bytes);
  std::fill_n(records.data(), records.size(), std::byte{0});
  for (std::size_t i = 0; i < batch.schema().size && batch.rows() != 0; ++i) {
    const std::size_t bytes = batch.schema().columns[i].row_bytes();
    copy_strided(records.data() + record.offsets[i], record.record_bytes, batch.values(i), bytes,
                 bytes, batch.rows());
  }
  return records;
}

}  // namespace hmr::detail
