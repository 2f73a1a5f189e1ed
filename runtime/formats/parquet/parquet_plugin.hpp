// The interface of libhmr_parquet.so. Many threads may call its const methods at once.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include <hmr/runtime/value_type.hpp>

#include "io/file_system.hpp"

struct ArrowSchema;
struct ArrowArray;

namespace hmr::detail {

// Consecutive entries of a leaf, as a page in the plain encoding would have them.
struct PlainPage {
  std::span<const std::int16_t> repetition;
  std::span<const std::int16_t> definition;
  std::size_t count;       // of the values
  std::string_view plain;  // a boolean takes a byte
};
using PlainPageVisitor = std::function<void(const PlainPage&)>;

class ParquetFooter {
 public:
  virtual ~ParquetFooter() = default;

  // Zero unless the leaf holds dates, times or durations.
  [[nodiscard]] virtual TickPeriod period_of_leaf(std::size_t leaf) const = 0;

  virtual void read_leaf(const ReadableFile& file, std::size_t group, std::size_t leaf,
                         const PlainPageVisitor& visit) const = 0;
};

struct ParquetPlugin {
  std::unique_ptr<ParquetFooter> (*read_footer)(const ReadableFile& file);
  // Returns a whole file with this record batch as one row group, or with none if it is empty. It
  // releases both.
  std::string (*encode_file)(ArrowSchema* schema, ArrowArray* rows);
};

}  // namespace hmr::detail
