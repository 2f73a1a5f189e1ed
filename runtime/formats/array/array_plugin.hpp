// The interface of libhmr_adios.so and libhmr_hdf5.so, which read and write named arrays of
// numbers. One thread at a time may call a reader or a writer.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <hmr/abi/batch.hpp>

namespace hmr::detail {

// The dimensions after the first are one row.
struct ArrayLayout {
  std::uint64_t rows = 0;
  std::uint64_t width = 1;
  ColumnType number{};
  std::uint64_t chunk_rows = 1;  // reading a part of a chunk costs as much as reading all of it
  bool may_have_holes = false;   // a read leaves alone the elements that were never written

  // NetCDF's conventions: a stored number stands for number * scale + offset, or for no value.
  double scale = 1;
  double offset = 0;
  std::vector<std::string> missing{};  // each is the bytes of a stored number
};

class ArrayReader {
 public:
  virtual ~ArrayReader() = default;
  [[nodiscard]] virtual ArrayLayout layout() const = 0;
  virtual void read(std::uint64_t first_row, std::uint64_t rows, std::byte* out) = 0;
};

class ArrayWriter {
 public:
  virtual ~ArrayWriter() = default;
  // Without a width, the array has one dimension. All calls must give the same width.
  virtual void add(const std::byte* numbers, std::uint64_t rows,
                   std::optional<std::uint64_t> width) = 0;
  virtual void finish() = 0;
};

struct ArrayPlugin {
  std::unique_ptr<ArrayReader> (*read)(const std::string& path, const std::string& name,
                                       std::optional<std::size_t> step);
  std::unique_ptr<ArrayWriter> (*write)(const std::string& path, const std::string& name,
                                        ColumnType number);
};

}  // namespace hmr::detail
