// The interface of libhmr_adios.so. One thread at a time may call a reader or a writer.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include <hmr/abi/batch.hpp>

namespace hmr::detail {

// The dimensions after the first are one row.
struct AdiosShape {
  std::uint64_t rows = 0;
  std::uint64_t width = 1;
  ColumnType number{};
};

class AdiosReader {
 public:
  virtual ~AdiosReader() = default;
  [[nodiscard]] virtual AdiosShape shape() const = 0;
  virtual void read(std::uint64_t first_row, std::uint64_t rows, std::byte* out) = 0;
};

class AdiosWriter {
 public:
  virtual ~AdiosWriter() = default;
  // Without a width, the array has one dimension. All calls must give the same width.
  virtual void add(const std::byte* numbers, std::uint64_t rows,
                   std::optional<std::uint64_t> width) = 0;
  virtual void finish() = 0;
};

struct AdiosPlugin {
  std::unique_ptr<AdiosReader> (*read)(const std::string& path, const std::string& variable,
                                       std::optional<std::size_t> step);
  std::unique_ptr<AdiosWriter> (*write)(const std::string& path, const std::string& variable,
                                        ColumnType number);
};

}  // namespace hmr::detail
