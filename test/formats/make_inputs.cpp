// make_inputs FOLDER: writes, with Arrow and ADIOS2 themselves, the files that HMR's writers never
// would. test/formats/foreign_test.cpp reads them.
#include <adios2.h>
#include <arrow/io/file.h>
#include <arrow/json/from_string.h>
#include <arrow/table.h>
#include <parquet/arrow/writer.h>

#include <filesystem>
#include <string>
#include <vector>

namespace {

// The file has one column, `value`, and a row group for each row.
void write_parquet(const std::string& name, const std::shared_ptr<arrow::DataType>& type,
                   const std::string& json, bool as_int96 = false) {
  const auto table =
      arrow::Table::Make(arrow::schema({arrow::field("value", type)}),
                         {arrow::json::ArrayFromJSONString(type, json).ValueOrDie()});
  parquet::ArrowWriterProperties::Builder properties;
  as_int96 ? properties.enable_deprecated_int96_timestamps() : properties.store_schema();
  const arrow::Status status = parquet::arrow::WriteTable(
      *table, arrow::default_memory_pool(), arrow::io::FileOutputStream::Open(name).ValueOrDie(), 1,
      parquet::default_writer_properties(), properties.build());
  if (!status.ok()) status.Abort();
}

void write_adios_with_gaps() {
  adios2::ADIOS adios;
  adios2::IO io = adios.DeclareIO("gaps");
  adios2::Engine engine = io.Open("gaps.bp", adios2::Mode::Write);
  const std::vector<double> numbers{1.5, 2.5, 3.5};
  engine.BeginStep();
  engine.Put(io.DefineVariable<double>("rows", {6}, {0}, {2}), numbers.data());
  engine.Put(io.DefineVariable<double>("columns", {3, 2}, {0, 0}, {3, 1}), numbers.data());
  engine.EndStep();
  engine.Close();
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  std::filesystem::create_directories(argv[1]);
  std::filesystem::current_path(argv[1]);
  using arrow::TimeUnit;
  write_parquet("millis", arrow::timestamp(TimeUnit::MILLI), R"(["2024-03-01"])");
  write_parquet("micros", arrow::timestamp(TimeUnit::MICRO, "UTC"), "[1709251200000000]");
  write_parquet("date", arrow::date32(), "[19783]");
  write_parquet("fraction", arrow::timestamp(TimeUnit::MICRO), "[1]");
  write_parquet("duration", arrow::duration(TimeUnit::MILLI), "[90000, null]");
  write_parquet("int96", arrow::timestamp(TimeUnit::MILLI), R"(["9999-01-01", "2024-03-01"])",
                true);
  write_parquet("int96_nanos", arrow::timestamp(TimeUnit::NANO), "[-1]", true);
  write_parquet("huge", arrow::float64(), "[1e300]");
  write_parquet("doubles", arrow::float64(), "[0.1, -Inf]");
  write_parquet("huge_text", arrow::utf8(), R"(["1e300"])");
  write_parquet("hex", arrow::utf8(), R"(["0x1F"])");
  write_parquet("digits", arrow::utf8(), R"(["-31"])");
  write_parquet(
      "struct",
      arrow::struct_({arrow::field("w", arrow::int32()), arrow::field("h", arrow::int32())}),
      R"([null, {"w": 2, "h": 3}])");
  write_adios_with_gaps();
}
