// The actions that write files. Output is either complete or absent. The path "-" is standard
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
    write(path, {"write_lines", Writing::kLines, named_schema<T>()}, line);
  }

  // Writes tab-separated lines. Text is not escaped, so a tab or a line break in it is an error.
  void write_tsv(const std::string& path, SourceLine line = SourceLine::here()) const {
    write(path, {"write_tsv", Writing::kTsv, named_schema<T>()}, line);
  }

  // Writes a header if all fields have names, and quotes the fields that need it.
  void write_csv(const std::string& path, const CsvOutput& options = {},
                 SourceLine line = SourceLine::here()) const {
    write(path, {"write_csv", Writing::kCsv, named_schema<T>(), options}, line);
  }

  void write_jsonl(const std::string& path, SourceLine line = SourceLine::here()) const {
    write(path, {"write_jsonl", Writing::kJsonl, named_schema<T>()}, line);
  }

  void write_parquet(const std::string& path, SourceLine line = SourceLine::here()) const {
    write(path, {"write_parquet", Writing::kParquet, named_schema<T>()}, line);
  }

  // Writes each record in its memory layout, with zeros for padding.
  void write_binary(const std::string& path, SourceLine line = SourceLine::here()) const {
    write(path, {"write_binary", Writing::kBinary, {kSchema<T>}, {}, binary_layout<T>()}, line);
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

 private:
  friend Self;
  Writers() = default;

  void write(const std::string& path, const Writing& writing, SourceLine line) const {
    write_rows(node_of(static_cast<const Self&>(*this), line), path, writing, line);
  }
};

}  // namespace hmr::detail
