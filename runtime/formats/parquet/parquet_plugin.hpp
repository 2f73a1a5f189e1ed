// The interface of libhmr_parquet.so. Many threads may call its const methods at once.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "formats/fields.hpp"
#include "io/file_system.hpp"

struct ArrowSchema;
struct ArrowArray;

namespace hmr::detail {

// One column of a row group, laid out as a batch's is.
struct ParquetColumn {
  std::span<const std::byte> values{};
  std::vector<std::uint64_t> offsets{};  // for text, whatever the field's length
  std::vector<std::uint8_t> present{};   // empty if no row is null
  std::shared_ptr<const void> owner{};

  [[nodiscard]] bool is_present(std::size_t row) const {
    return present.empty() || present[row] != 0;
  }
};

// One leaf of a row group, as a single page in the plain encoding would have it.
struct ParquetLeaf {
  std::vector<std::int16_t> repetition{};  // each is empty if the leaf has no such levels
  std::vector<std::int16_t> definition{};
  std::size_t count = 0;  // of the values
  std::string plain{};    // a boolean takes a byte
};

class ParquetFooter {
 public:
  virtual ~ParquetFooter() = default;

  // The members of a struct are columns of their own, such as "from.city".
  [[nodiscard]] virtual std::vector<std::string> columns() const = 0;

  // Zero unless the leaf holds dates, times or durations.
  [[nodiscard]] virtual TickPeriod period_of_leaf(std::size_t leaf) const = 0;

  [[nodiscard]] virtual ParquetLeaf read_leaf(const ReadableFile& file, std::size_t group,
                                              std::size_t leaf) const = 0;
  // For a field of single values. Throws unless every value converts to its type.
  [[nodiscard]] virtual ParquetColumn read(const ReadableFile& file, std::size_t group,
                                           std::size_t column, const Field& field) const = 0;
};

struct ParquetPlugin {
  std::unique_ptr<ParquetFooter> (*read_footer)(const ReadableFile& file);
  // Returns a whole file with this record batch as one row group, or with none if it is empty. It
  // releases both.
  std::string (*encode_file)(ArrowSchema* schema, ArrowArray* rows);
};

}  // namespace hmr::detail
