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

namespace hmr::detail {

// One column of a row group, laid out as a batch's is.
struct ParquetColumn {
  std::span<const std::byte> values{};
  std::vector<std::uint64_t> offsets{};  // for text and lists, whatever the field's length
  std::vector<std::uint8_t> present{};   // empty if no row is null
  std::shared_ptr<const void> owner{};

  [[nodiscard]] bool is_present(std::size_t row) const {
    return present.empty() || present[row] != 0;
  }
};

class ParquetFooter {
 public:
  virtual ~ParquetFooter() = default;

  // The members of a struct are columns of their own, such as "from.city".
  [[nodiscard]] virtual std::vector<std::string> columns() const = 0;

  // Zero unless the column holds dates, times or durations.
  [[nodiscard]] virtual TickPeriod period_of(std::size_t column) const = 0;
  // Throws unless every value converts to the field's type.
  [[nodiscard]] virtual ParquetColumn read(const ReadableFile& file, std::size_t group,
                                           std::size_t column, const Field& field) const = 0;
};

struct ParquetPlugin {
  std::unique_ptr<ParquetFooter> (*read_footer)(const ReadableFile& file);
  // Returns a whole file with these rows as one row group, or with none if there are no rows.
  std::string (*encode_file)(std::span<const Field> fields, std::span<const BatchView> batches);
};

}  // namespace hmr::detail
