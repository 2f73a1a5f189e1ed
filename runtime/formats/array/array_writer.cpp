#include "formats/array/array_writer.hpp"

#include <optional>

#include "formats/array/array_formats.hpp"
#include "formats/number_rows.hpp"
#include "io/error_context.hpp"

namespace hmr::detail {
namespace {

class ArrayPieces final : public PieceWriter {
 public:
  ArrayPieces(const ArrayPlugin& plugin, const std::string& path, const Writing& writing)
      : action_(writing.action),
        schema_(writing.record.schema),
        writer_(with_error_context(action_, [&] {
          return plugin.write(path, writing.record.names.at(0), schema_.columns[0]);
        })) {}

  void add(const Buffer& piece) override {
    const Batch batch = Batch::decode(schema_, piece);
    width_of_rows(batch, width_, action_);
    if (batch.rows() != 0) put(batch.values(0), batch.rows());
  }

  void finish() override {
    if (is_empty_) put(nullptr, 0);
    with_error_context(action_, [&] { writer_->finish(); });
  }

 private:
  void put(const std::byte* numbers, std::uint64_t rows) {
    is_empty_ = false;
    with_error_context(action_, [&] {
      writer_->add(numbers, rows, schema_.columns[0].elements == 1 ? std::nullopt : width_);
    });
  }

  const char* action_;
  Schema schema_;
  std::unique_ptr<ArrayWriter> writer_;
  std::optional<std::uint64_t> width_;
  bool is_empty_ = true;
};

}  // namespace

std::unique_ptr<PieceWriter> array_writer(const std::string& path, const Writing& writing) {
  const ArrayPlugin& plugin = writing.format == Writing::kHdf5 ? hdf5_plugin() : adios_plugin();
  return std::make_unique<ArrayPieces>(plugin, path, writing);
}

}  // namespace hmr::detail
