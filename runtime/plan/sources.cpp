// The nodes of the sources that HMR brings.
#include <utility>

#include "formats/adios/adios.hpp"
#include "formats/binary/binary_records.hpp"
#include "formats/delimited/csv_reader.hpp"
#include "formats/delimited/edge_reader.hpp"
#include "formats/delimited/table_reader.hpp"
#include "formats/text/text_readers.hpp"
#include "formats/json/jsonl_reader.hpp"
#include "formats/parquet/parquet.hpp"
#include "formats/sequence/sequence_reader.hpp"
#include "plan/argument_digest.hpp"
#include "plan/node.hpp"
#include "source/integer_source.hpp"
#include "source/text_source.hpp"

namespace hmr::detail {
namespace {

// For each action it makes an S of (team, input, arguments...), which lists the files anew.
template <class S, class... Arguments>
NodePtr files_node(const EnginePtr& engine, const std::string& name, InputPaths input,
                   Schema schema, const Arguments&... arguments) {
  const std::uint64_t digest = digest_of_all(input.paths, arguments...);
  const auto files = std::make_shared<InputPaths>(std::move(input));
  const auto open = [files, arguments...](const TaskRunner& runner) {
    return std::make_shared<S>(runner, *files, arguments...);
  };
  return source_node(engine, schema, {name, "the paths of " + name, digest, open, files});
}

}  // namespace

NodePtr range_node(const EnginePtr& engine, std::int64_t begin, std::int64_t end) {
  const auto open = [=](const TaskRunner& /*all*/) {
    return std::make_shared<IntegerSource>(begin, end);
  };
  return source_node(engine, {},
                     {"range", "the bounds of a range", digest_of_all(begin, end), open});
}

NodePtr lines_node(const EnginePtr& engine, std::vector<std::string> paths) {
  return files_node<TextSource>(engine, "read_lines", {std::move(paths)}, {});
}

NodePtr table_node(const EnginePtr& engine, std::vector<std::string> paths, Schema row,
                   const TableOptions& options) {
  return files_node<TableSource>(engine, "read_table", {std::move(paths)}, row, row, options);
}

NodePtr edges_node(const EnginePtr& engine, std::vector<std::string> paths, Schema edge,
                   EdgeReading reading) {
  return files_node<EdgeSource>(engine, "read_edges", {std::move(paths)}, edge, edge, reading);
}

NodePtr csv_node(const EnginePtr& engine, std::vector<std::string> paths, const NamedSchema& record,
                 const CsvOptions& options) {
  const std::vector<Field> fields = fields_to_read("read_csv", record, options.renamed);
  check_options(options, fields);
  return files_node<CsvSource>(engine, "read_csv",
                               {.paths = std::move(paths),
                                .encoding = options.encoding,
                                .bad_row_log = options.bad_rows.hmr_parts().second},
                               record.schema, record.schema, fields, options);
}

NodePtr jsonl_node(const EnginePtr& engine, std::vector<std::string> paths,
                   const NamedSchema& record, const JsonlOptions& options) {
  check_first_year("read_jsonl", options.first_year);
  return files_node<JsonlSource>(
      engine, "read_jsonl",
      {.paths = std::move(paths), .bad_row_log = options.bad_rows.hmr_parts().second},
      record.schema, record.schema,
      fields_to_read("read_jsonl", record, options.renamed, /*has_objects=*/true), options);
}

NodePtr parquet_node(const EnginePtr& engine, std::vector<std::string> paths,
                     const NamedSchema& record, const ParquetOptions& options) {
  return files_node<ParquetSource>(
      engine, "read_parquet", {.paths = std::move(paths), .is_text = false}, record.schema,
      record.schema, fields_to_read("read_parquet", record, options.renamed));
}

NodePtr binary_node(const EnginePtr& engine, std::vector<std::string> paths, Schema record,
                    const BinaryLayout& layout, BinaryOptions options) {
  return files_node<BinarySource>(engine, "read_binary",
                                  {.paths = std::move(paths), .is_text = false}, record, record,
                                  layout, options);
}

NodePtr documents_node(const EnginePtr& engine, std::vector<std::string> paths, Schema record) {
  return files_node<DocumentSource>(engine, "read_documents", {std::move(paths)}, record, record);
}

NodePtr sequences_node(const EnginePtr& engine, std::vector<std::string> paths, Schema record) {
  return files_node<SequenceSource>(engine, "read_sequences", {std::move(paths)}, record, record);
}

NodePtr adios_node(const EnginePtr& engine, const std::string& path, const std::string& variable,
                   std::optional<std::size_t> step, Schema row) {
  const auto open = [=](const TaskRunner& runner) {
    return std::make_shared<AdiosSource>(runner, path, variable, step, row);
  };
  return source_node(
      engine, row,
      {"read_adios", "the arguments of read_adios", digest_of_all(path, variable, step), open,
       std::make_shared<InputPaths>(InputPaths{{path}})});
}

}  // namespace hmr::detail
