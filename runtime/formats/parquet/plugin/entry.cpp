#include "formats/parquet/plugin/arrow_reader.hpp"
#include "formats/parquet/plugin/arrow_writer.hpp"

namespace hmr::detail {
namespace {

class ArrowParquet final : public ParquetPlugin {
 public:
  [[nodiscard]] std::unique_ptr<ParquetFooter> read_footer(int descriptor) const override {
    return read_parquet_footer(descriptor);
  }
  [[nodiscard]] std::unique_ptr<ParquetWriter> write(std::vector<Field> fields,
                                                     Sink sink) const override {
    return start_parquet_file(std::move(fields), std::move(sink));
  }
};

}  // namespace

extern "C" const void* hmr_plugin() {
  static const ArrowParquet plugin;
  return static_cast<const ParquetPlugin*>(&plugin);
}

}  // namespace hmr::detail
