// A Parquet file whose footer has been read, with its columns matched to a record's fields. Many
// threads may use it at once.
#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <hmr/runtime/error.hpp>

#include "formats/parquet/pages.hpp"
#include "formats/parquet/parquet_plugin.hpp"
#include "io/input_file.hpp"

namespace hmr::detail::parquet_file {

// Loads libhmr_parquet.so if it has not been loaded, which takes a tenth of a second.
const ParquetPlugin& plugin();

class OpenFile {
 public:
  // Both arguments must outlive it. Throws if a field has no column.
  OpenFile(const InputFile& input, std::span<const Field> fields);

  [[nodiscard]] const Footer& footer() const { return footer_; }
  [[nodiscard]] const Column& column_of(std::size_t field) const {
    return footer_.columns[columns_[field]];
  }
  [[nodiscard]] const Chunk& chunk_of(std::size_t group, std::size_t field) const {
    return footer_.groups[group].chunks[column_of(field).leaf];
  }
  // Null if only the plugin can convert the field's column.
  [[nodiscard]] const Conversion* conversion_of(std::size_t field) const {
    const std::optional<Conversion>& conversion = conversions_[field];
    return conversion ? &*conversion : nullptr;
  }

  // The unit of a column of times, as Arrow sees it. This needs the plugin.
  [[nodiscard]] TickPeriod arrow_period_of(std::size_t field) const;

  // Returns a field's pages in a row group. With `converts_all`, it throws now for a bad value.
  [[nodiscard]] Pages pages_of(std::size_t group, std::size_t field, bool converts_all) const;

  // The file and the number of a row in it, for messages.
  [[nodiscard]] std::string locate(std::size_t group, std::uint64_t row) const;

  // Calls `work`, and adds the file, the row group and the column to its errors.
  template <class Work>
  auto in_column(std::size_t group, std::size_t field, const Work& work) const {
    try {
      return work();
    } catch (const Error&) {
      throw;
    } catch (const NeedsPlugin&) {
      throw Error(name_chunk(group, field) +
                  ": a value lies outside the bounds that the file states");
    } catch (const std::exception& error) {
      throw Error(name_chunk(group, field) + ": " + error.what());
    }
  }

 private:
  [[nodiscard]] std::string name_chunk(std::size_t group, std::size_t field) const;
  [[nodiscard]] const ParquetFooter& arrow_footer() const;
  [[nodiscard]] Page read_by_plugin(std::size_t group, std::size_t field) const;

  const InputFile& input_;
  std::span<const Field> fields_;
  std::shared_ptr<const ReadableFile> file_;
  Footer footer_;
  std::vector<std::size_t> columns_;                    // by field
  std::vector<std::optional<Conversion>> conversions_;  // by field
  mutable std::mutex mutex_;
  mutable std::unique_ptr<ParquetFooter> arrow_footer_;
};

}  // namespace hmr::detail::parquet_file
