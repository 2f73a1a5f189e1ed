// Writes Parquet files with Apache Arrow.
#include <arrow/c/bridge.h>
#include <arrow/io/memory.h>
#include <arrow/record_batch.h>
#include <parquet/arrow/writer.h>

#include "formats/parquet/plugin/arrow_plugin.hpp"

namespace hmr::detail {

std::string encode_parquet_file(ArrowSchema* schema, ArrowArray* rows) {
  const auto batch = checked(arrow::ImportRecordBatch(rows, schema));
  // A page index would hold positions that the splicing does not move.
  const auto properties = parquet::WriterProperties::Builder()
                              .compression(parquet::Compression::SNAPPY)
                              ->enable_page_checksum()
                              ->disable_write_page_index()
                              ->build();
  const auto out = checked(arrow::io::BufferOutputStream::Create());
  const auto writer = checked(parquet::arrow::FileWriter::Open(
      *batch->schema(), arrow::default_memory_pool(), out, properties));
  if (batch->num_rows() != 0) check(writer->WriteRecordBatch(*batch));
  check(writer->Close());
  return checked(out->Finish())->ToString();
}

}  // namespace hmr::detail
