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

#include "formats/field_origins.hpp"
#include "formats/nested/column_assembler.hpp"
#include "formats/parquet/leaf.hpp"
#include "formats/parquet/pages.hpp"
#include "formats/parquet/parquet_plugin.hpp"
#include "io/input_file.hpp"

namespace hmr::detail::parquet_file {

// Loads libhmr_parquet.so if it has not been loaded, which takes a tenth of a second.
const ParquetPlugin& plugin();

class OpenFile {
 public:
  // Both arguments must outlive it. Throws if a field that needs a column has none.
  OpenFile(const InputFile& input, std::span<const Field> fields);

  [[nodiscard]] const Footer& footer() const { return footer_; }
  [[nodiscard]] const FieldOrigins& origins() const { return origins_; }
  // A field that the file does not hold has a blank column and blank chunks.
  [[nodiscard]] const Column& column_of(std::size_t field) const {
    static const Column none;
    return origins_.holds(field) ? footer_.schema.columns[columns_[field]] : none;
  }
  [[nodiscard]] const Chunk& chunk_of(std::size_t group, std::size_t field) const {
    static const Chunk none;
    return origins_.holds(field) ? footer_.groups[group].chunks[column_of(field).leaf] : none;
  }
  // The chunks of all the leaves of the field's column.
  [[nodiscard]] std::span<const Chunk> chunks_of(std::size_t group, std::size_t field) const;
  // Whether a ColumnAssembler gives the field's values in every row group, since the column is
  // nested or needs a rare conversion.
  [[nodiscard]] bool is_assembled(std::size_t field) const {
    return origins_.holds(field) && !decoders_[field];
  }

  // Null if the field's column needs a ColumnAssembler.
  [[nodiscard]] const PlainDecoder* decoder_of(std::size_t field) const {
    const std::optional<PlainDecoder>& decoder = decoders_[field];
    return decoder ? &*decoder : nullptr;
  }

  // The unit of a leaf of times, as Arrow sees it. This needs the plugin.
  [[nodiscard]] TickPeriod arrow_period_of(std::size_t leaf) const;

  [[nodiscard]] Leaf read_leaf(std::size_t group, std::size_t leaf, const ColumnarType& type,
                               bool wants_values) const;

  // Throws if an assembled field, which nothing reads, could not hold some value of the row group.
  void check_assembled(std::size_t group, std::size_t field) const;

  // Whether the struct of this name around a field's column is there in each row. It is empty if
  // the file has no such struct.
  [[nodiscard]] std::vector<std::uint8_t> struct_presence(std::size_t group, std::size_t field,
                                                          const std::string& name) const;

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
    } catch (const AssemblyError& bad) {
      throw Error(locate(group, bad.row) + ": " + bad.why);
    } catch (const NeedsCast&) {
      throw Error(name_chunk(group, field) +
                  ": a value lies outside the bounds that the file states");
    } catch (const std::exception& error) {
      throw Error(name_chunk(group, field) + ": " + error.what());
    }
  }

 private:
  [[nodiscard]] std::string name_chunk(std::size_t group, std::size_t field) const;
  [[nodiscard]] const ParquetFooter& arrow_footer() const;
  [[nodiscard]] Pages assembled_pages(std::size_t group, std::size_t field) const;
  [[nodiscard]] Pages constant_pages(std::size_t group, std::size_t field) const;
  [[nodiscard]] ColumnAssembler bind(std::size_t field, ColumnarSource& source) const;

  const InputFile& input_;
  std::span<const Field> fields_;
  std::shared_ptr<const ReadableFile> file_;
  Footer footer_;
  FieldOrigins origins_;
  std::vector<std::size_t> columns_;                   // by field
  std::vector<std::optional<PlainDecoder>> decoders_;  // by field
  mutable std::mutex mutex_;
  mutable std::unique_ptr<ParquetFooter> arrow_footer_;
};

}  // namespace hmr::detail::parquet_file
