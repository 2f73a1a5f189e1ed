// The options of the readers and writers of files, and the untyped calls behind those.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <hmr/runtime/plan.hpp>
#include <hmr/runtime/value_type.hpp>

struct ArrowArrayStream;

namespace hmr {

class Counter;

// What a reader does with a row that it cannot read. By default it stops the job.
class BadRows {
 public:
  BadRows() = default;
  // Both add 1 to `count` for each such row.
  static BadRows skip(const Counter& count);
  static BadRows set_aside(std::string path, const Counter& count);

  [[nodiscard]] auto hmr_parts() const {
    return std::pair<std::uint64_t, const std::string&>(counter_, path_);
  }

 private:
  std::uint64_t counter_ = 0;
  std::string path_;
};

// The order of day and month in a date such as 01/02/2024.
enum class DateOrder : std::uint8_t { kDayFirst, kMonthFirst };

// An option that is left empty is inferred from each file. If a file is ambiguous, the error names
// the option to set.
struct CsvOptions {
  std::optional<char> separator{};
  std::optional<char> decimal_mark{};
  std::optional<DateOrder> date_order{};
  std::optional<int> first_year{};     // two-digit years lie in the century from this year
  std::optional<bool> header{};        // by default, there is one if the record's fields have names
  std::vector<std::string> columns{};  // the column names of a file without a header
  std::vector<std::pair<std::string, std::string>> renamed{};  // pairs of field and column
  std::string encoding{};      // an iconv name; by default UTF-8, or UTF-16 with a BOM
  bool quotes = true;          // false if a quote is a character like any other
  std::optional<bool> trim{};  // trims unquoted text; the default is `quotes`
  BadRows bad_rows{};
  std::optional<char> escape{};   // escapes a quote within quotes: a quote or a backslash
  std::optional<char> comment{};  // every line that starts with it is skipped
};

// The options of read_table and read_examples. One that is left empty is inferred from each text
// file.
struct TableOptions {
  std::optional<bool> header{};  // whether the first line holds names, even if they are numbers
  std::optional<char> decimal_mark{};
};

// The options of read_jsonl and read_json.
struct JsonlOptions {
  std::optional<DateOrder> date_order{};
  std::optional<int> first_year{};
  std::vector<std::pair<std::string, std::string>> renamed{};  // pairs of field and key
  BadRows bad_rows{};
  std::optional<char> decimal_mark{};  // '.' says that the string "1,500" is a whole number
};

struct ParquetOptions {
  std::vector<std::pair<std::string, std::string>> renamed{};  // pairs of field and column
};

struct BinaryOptions {
  std::uint64_t skip_bytes = 0;  // at the start of each file
  bool big_endian = false;
};

// How a writer makes a folder, whose path ends with a slash.
struct FolderOutput {
  std::vector<std::string> partition_by{};  // fields that become subfolders such as year=2024
  bool overwrite = false;                   // replaces a folder that is not empty
};

struct CsvOutput {
  char separator = ',';
  std::optional<bool> header{};             // by default, there is one if all columns have names
  std::vector<std::string> columns{};       // in place of the fields' names
  bool for_spreadsheet = false;             // puts a ' before text that looks like a formula
  std::vector<std::string> partition_by{};  // these two are as in FolderOutput
  bool overwrite = false;
};

namespace detail {

struct NamedSchema {
  Schema schema;
  std::vector<std::string> names{};  // by column: "price", "from.city", or empty
  // By column, up to the last that needs one. Only times and nested containers do.
  std::vector<const ValueType*> types{};
};

struct BinaryLayout {
  std::size_t record_bytes = 0;
  std::vector<std::size_t> offsets{};  // by column
};

NodePtr csv_node(const EnginePtr& engine, std::vector<std::string> paths, const NamedSchema& record,
                 const CsvOptions& options);
NodePtr jsonl_node(const EnginePtr& engine, std::vector<std::string> paths,
                   const NamedSchema& record, const JsonlOptions& options);
NodePtr json_node(const EnginePtr& engine, std::vector<std::string> paths,
                  const NamedSchema& record, const JsonlOptions& options);
NodePtr parquet_node(const EnginePtr& engine, std::vector<std::string> paths,
                     const NamedSchema& record, const ParquetOptions& options);
NodePtr table_node(const EnginePtr& engine, std::vector<std::string> paths, Schema row,
                   const TableOptions& options);
NodePtr binary_node(const EnginePtr& engine, std::vector<std::string> paths, Schema record,
                    const BinaryLayout& layout, BinaryOptions options);
NodePtr documents_node(const EnginePtr& engine, std::vector<std::string> paths, Schema record);
NodePtr sequences_node(const EnginePtr& engine, std::vector<std::string> paths, Schema record);
NodePtr adios_node(const EnginePtr& engine, const std::string& path, const std::string& variable,
                   std::optional<std::size_t> step, Schema row);

NodePtr hdf5_node(const EnginePtr& engine, const std::string& path, const std::string& dataset,
                  Schema row);

// Both read `count` records of the caller's in every action, from host memory or from a GPU's.
NodePtr host_view_node(const EnginePtr& engine, const void* records, std::size_t count,
                       Schema record, const BinaryLayout& layout);
NodePtr device_view_node(const EnginePtr& engine, const void* records, std::size_t count,
                         Schema record, const BinaryLayout& layout);

struct Writing {
  enum Format : std::uint8_t { kLines, kTsv, kCsv, kJsonl, kBinary, kNpy, kParquet, kAdios, kHdf5 };

  const char* action;
  Format format;
  NamedSchema record;
  FolderOutput folder{};
  CsvOutput csv{};
  BinaryLayout binary{};
};

void write_rows(const NodePtr& node, const std::string& path, const Writing& writing,
                SourceLine line);

// Prints the first `limit` rows as a table, on rank 0.
void show_rows(const NodePtr& node, const NamedSchema& record, std::uint64_t limit,
               SourceLine line);

// Both are collective, and each rank passes a stream of its own. The first reads it to its end and
// releases it. The second fills it in.
NodePtr import_rows(const EnginePtr& engine, ArrowArrayStream* stream, const NamedSchema& record,
                    SourceLine line);
void export_rows(const NodePtr& node, ArrowArrayStream* stream, const NamedSchema& record,
                 SourceLine line);

}  // namespace detail
}  // namespace hmr
