// make_inputs FOLDER: writes, with Arrow, ADIOS2 and HDF5 themselves, the files that HMR's writers
// never would. The tests of those formats read them.
#include <adios2.h>
#include <arrow/io/file.h>
#include <arrow/json/from_string.h>
#include <arrow/table.h>
#include <arrow/util/decimal.h>
#include <hdf5.h>
#include <parquet/arrow/writer.h>

#include <filesystem>
#include <numeric>
#include <string>
#include <vector>

#include "numbered_rows.hpp"

namespace {

void check(const arrow::Status& status) {
  if (!status.ok()) status.Abort();
}

// The file has one column, `value`, and a row group for each row.
void write_parquet(const std::string& name, const std::shared_ptr<arrow::DataType>& type,
                   const std::string& json, bool as_int96 = false) {
  const auto table =
      arrow::Table::Make(arrow::schema({arrow::field("value", type)}),
                         {arrow::json::ArrayFromJSONString(type, json).ValueOrDie()});
  parquet::ArrowWriterProperties::Builder properties;
  as_int96 ? properties.enable_deprecated_int96_timestamps() : properties.store_schema();
  check(parquet::arrow::WriteTable(*table, arrow::default_memory_pool(),
                                   arrow::io::FileOutputStream::Open(name).ValueOrDie(), 1,
                                   parquet::default_writer_properties(), properties.build()));
}

std::shared_ptr<arrow::Table> numbered_table(int rows) {
  namespace numbered = hmr::test::numbered;
  std::vector<std::string> lists(6);
  for (int row = 0; row < rows; ++row) {
    const std::vector<std::string> values{
        std::to_string(numbered::id(row)),
        std::to_string(numbered::small(row)),
        numbered::flag(row) ? "true" : "false",
        '"' + arrow::Decimal128(numbered::cents(row)).ToString(2) + '"',
        '"' + numbered::text(row) + '"',
        numbered::real(row) ? std::to_string(numbered::real(row).value_or(0)) : "null"};
    for (std::size_t i = 0; i < lists.size(); ++i) lists[i] += (row == 0 ? "[" : ",") + values[i];
  }
  const auto schema = arrow::schema(
      {arrow::field("id", arrow::int64(), false), arrow::field("small", arrow::int32()),
       arrow::field("flag", arrow::boolean()), arrow::field("money", arrow::decimal128(22, 2)),
       arrow::field("text", arrow::utf8()), arrow::field("real", arrow::float64())});
  arrow::ArrayVector columns;
  for (const auto& field : schema->fields()) {
    columns.push_back(
        arrow::json::ArrayFromJSONString(field->type(), lists[columns.size()] + "]").ValueOrDie());
  }
  return arrow::Table::Make(schema, columns);
}

void write_numbered(const std::string& name, const std::string& layout, const arrow::Table& table) {
  using parquet::Compression;
  parquet::WriterProperties::Builder properties;
  properties.data_pagesize(1000)->write_batch_size(37)->disable_write_page_index();
  if (layout == "plain" || layout == "delta") properties.disable_dictionary();
  if (layout == "snappy")
    properties.compression(Compression::SNAPPY)->dictionary_pagesize_limit(2000);
  if (layout == "zstd_v2")
    properties.compression(Compression::ZSTD)
        ->data_page_version(parquet::ParquetDataPageVersion::V2);
  if (layout == "gzip") properties.compression(Compression::GZIP);
  if (layout == "bare") properties.disable_statistics();
  if (layout == "delta") {
    properties.encoding("id", parquet::Encoding::DELTA_BINARY_PACKED)
        ->encoding("text", parquet::Encoding::DELTA_BYTE_ARRAY)
        ->encoding("real", parquet::Encoding::BYTE_STREAM_SPLIT);
  }
  check(parquet::arrow::WriteTable(table, arrow::default_memory_pool(),
                                   arrow::io::FileOutputStream::Open(name).ValueOrDie(),
                                   hmr::test::numbered::kRowsOfGroup, properties.build()));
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

// Element i of each dataset is i.
void write_hdf5() {
  const hid_t file = H5Fcreate("foreign.h5", H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT);
  std::vector<int> numbers(600);
  std::iota(numbers.begin(), numbers.end(), 0);
  const auto add = [&](const char* name, hid_t type, const std::vector<hsize_t>& sizes,
                       hid_t creation) {
    const hid_t space = H5Screate_simple(static_cast<int>(sizes.size()), sizes.data(), nullptr);
    const hid_t dataset = H5Dcreate2(file, name, type, space, H5P_DEFAULT, creation, H5P_DEFAULT);
    H5Dwrite(dataset, H5T_NATIVE_INT, H5S_ALL, H5S_ALL, H5P_DEFAULT, numbers.data());
    return dataset;
  };
  const hid_t deflated = H5Pcreate(H5P_DATASET_CREATE);
  H5Pset_chunk(deflated, 3, std::vector<hsize_t>{7, 1, 2}.data());
  H5Pset_deflate(deflated, 1);
  add("cube", H5T_IEEE_F32BE, {100, 2, 3}, deflated);

  const hid_t packed = add("packed", H5T_STD_I16LE, {3}, H5P_DEFAULT);
  for (const auto& [name, value] :
       {std::pair("scale_factor", 0.5), {"add_offset", 10}, {"_FillValue", 1}}) {
    const hid_t type = name[0] == '_' ? H5T_STD_I16LE : H5T_IEEE_F64LE;
    H5Awrite(H5Acreate2(packed, name, type, H5Screate(H5S_SCALAR), H5P_DEFAULT, H5P_DEFAULT),
             H5T_NATIVE_DOUBLE, &value);
  }
  H5Dcreate2(file, "text", H5T_C_S1, H5Screate(H5S_SCALAR), H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
  H5close();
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
  write_parquet("infinity", arrow::date32(), "[2932896, 2147483647]");
  write_parquet("fraction", arrow::timestamp(TimeUnit::MICRO), "[1]");
  write_parquet("duration", arrow::duration(TimeUnit::MILLI), "[90000, null]");
  write_parquet("int96", arrow::timestamp(TimeUnit::MILLI), R"(["9999-01-01", "2024-03-01"])",
                true);
  write_parquet("int96_nanos", arrow::timestamp(TimeUnit::NANO), "[-1]", true);
  write_parquet("huge", arrow::float64(), "[1e300]");
  write_parquet("doubles", arrow::float64(), "[0.1, -Inf]");
  write_parquet("huge_text", arrow::utf8(), R"(["1e300"])");
  write_parquet("hex", arrow::utf8(), R"(["0x1F"])");
  write_parquet("cents", arrow::decimal128(9, 2), R"(["0.10", "-0.05"])");
  write_parquet("tenths", arrow::decimal128(38, 30), R"(["0.300000000000000000000000000000"])");
  write_parquet(
      "wide", arrow::decimal256(76, 40),
      R"(["-256.0000000000000000000000000000000000000000", "0.5000000000000000000000000000000000000000", null])");
  write_parquet("halves", arrow::list(arrow::float16()), "[[1.5, -2]]");
  write_parquet("flags", arrow::boolean(), "[true, false]");
  write_parquet("digits", arrow::utf8(), R"(["-31"])");
  write_parquet(
      "struct",
      arrow::struct_({arrow::field("w", arrow::int32()), arrow::field("h", arrow::int32())}),
      R"([null, {"w": 2, "h": 3}])");
  const auto table = numbered_table(hmr::test::numbered::kRows);
  for (const std::string layout : hmr::test::numbered::kLayouts) {
    write_numbered(layout, layout, *table);
    write_numbered("short_" + layout, layout, *table->Slice(0, 12));
  }
  write_adios_with_gaps();
  write_hdf5();
}
