// The actions that write records out. Output is either complete or absent. The path "-" is standard
// output, and a path that ends with a slash becomes a new folder of part files.
#pragma once

#include <string>
#include <utility>

#include <hmr/api/chain_parts.hpp>
#include <hmr/api/column_names.hpp>

namespace hmr::detail {

template <class T, class Self>
class Writers {
 public:
  // Writes a line for each record, with spaces between its fields.
  void write_lines(const std::string& path, SourceLine line = SourceLine::here()) const {
    write(path, {"write_lines", Writing::kLines, flat_schema<T>()}, line);
  }

  // Writes tab-separated lines. Text is not escaped, so a tab or a line break in it is an error.
  void write_tsv(const std::string& path, SourceLine line = SourceLine::here()) const {
    write(path, {"write_tsv", Writing::kTsv, flat_schema<T>()}, line);
  }

  // Writes a header if all fields have names, and quotes the fields that need it.
  void write_csv(const std::string& path, const CsvOutput& options = {},
                 SourceLine line = SourceLine::here()) const {
    write(path,
          {"write_csv",
           Writing::kCsv,
           flat_schema<T>(),
           {options.partition_by, options.overwrite},
           options},
          line);
  }

  void write_jsonl(const std::string& path, const FolderOutput& options = {},
                   SourceLine line = SourceLine::here()) const {
    write(path, {"write_jsonl", Writing::kJsonl, named_schema<T>(), options}, line);
  }

  void write_parquet(const std::string& path, const FolderOutput& options = {},
                     SourceLine line = SourceLine::here()) const {
    write(path, {"write_parquet", Writing::kParquet, named_schema<T>(), options}, line);
  }

  // Writes each record in its memory layout, with zeros for padding.
  void write_binary(const std::string& path, SourceLine line = SourceLine::here()) const {
    write(path, {"write_binary", Writing::kBinary, {kSchema<T>}, {}, {}, binary_layout<T>()}, line);
  }

  // Writes numbers as a one-dimensional array, and rows of numbers as a two-dimensional one.
  void write_npy(const std::string& path, SourceLine line = SourceLine::here()) const {
    static_assert(kIsArrayRow<T>, "write_npy: the records must be numbers, or rows of numbers");
    write(path, {"write_npy", Writing::kNpy, {kSchema<T>}}, line);
  }

  // Writes the same array as write_npy, as a variable of an ADIOS2 BP file.
  void write_adios(const std::string& path, const std::string& variable,
                   SourceLine line = SourceLine::here()) const {
    static_assert(kIsArrayRow<T>, "write_adios: the records must be numbers, or rows of numbers");
    write(path, {"write_adios", Writing::kAdios, {kSchema<T>, {variable}}}, line);
  }

  // Writes that array as a dataset of an HDF5 file. The file's other datasets are kept.
  void write_hdf5(const std::string& path, const std::string& dataset,
                  SourceLine line = SourceLine::here()) const {
    static_assert(kIsArrayRow<T>, "write_hdf5: the records must be numbers, or rows of numbers");
    write(path, {"write_hdf5", Writing::kHdf5, {kSchema<T>, {dataset}}}, line);
  }

  // Prints the first records as a table, on the standard output of rank 0.
  void show(std::size_t count = 20, SourceLine line = SourceLine::here()) const {
    show_rows(node(line), named_schema<T>(), count, line);
  }

  // Fills `stream` with a copy of this rank's records. It may outlive the Context.
  void to_arrow(ArrowArrayStream* stream, SourceLine line = SourceLine::here()) const {
    export_rows(node(line), stream, named_schema<T>(), line);
  }

 private:
  friend Self;
  Writers() = default;

  [[nodiscard]] NodePtr node(SourceLine line) const {
    return node_of(static_cast<const Self&>(*this), line);
  }

  void write(const std::string& path, const Writing& writing, SourceLine line) const {
    write_rows(node(line), path, writing, line);
  }
};

}  // namespace hmr::detail
