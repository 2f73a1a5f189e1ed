#include <cerrno>
#include <deque>
#include <memory>
#include <new>
#include <vector>

#include "formats/arrow/record_exporter.hpp"
#include "formats/arrow/streams.hpp"
#include "io/error_context.hpp"

namespace hmr::detail {
namespace {

struct ExportedStream {
  explicit ExportedStream(const NamedSchema& record)
      : fields(list_fields(record)), exporter(fields) {}

  static ExportedStream& of(ArrowArrayStream* stream) {
    return *static_cast<ExportedStream*>(stream->private_data);
  }

  std::vector<Field> fields;
  RecordExporter exporter;
  std::deque<Released<ArrowArray>> arrays;
};

int get_schema(ArrowArrayStream* stream, ArrowSchema* out) try {
  ExportedStream::of(stream).exporter.schema().move_to(out);
  return 0;
} catch (const std::bad_alloc&) {
  return ENOMEM;
}

// A released array marks the end.
int get_next(ArrowArrayStream* stream, ArrowArray* out) {
  auto& arrays = ExportedStream::of(stream).arrays;
  *out = {};
  if (arrays.empty()) return 0;
  arrays.front().move_to(out);
  arrays.pop_front();
  return 0;
}

void release_stream(ArrowArrayStream* stream) {
  delete &ExportedStream::of(stream);
  stream->release = nullptr;
}

}  // namespace

void export_stream(const NamedSchema& record, std::span<const BatchView> batches,
                   ArrowArrayStream* stream) {
  constexpr std::size_t kLeastRows = 64 << 10;  // consumers are slow with small batches
  if (stream == nullptr) throw Error("to_arrow: the stream is a null pointer");
  require_file_form("to_arrow", list_fields(record));
  with_error_context("to_arrow", [&] {
    auto exported = std::make_unique<ExportedStream>(record);
    while (!batches.empty()) {
      std::size_t count = 0;
      for (std::size_t rows = 0; count < batches.size() && rows < kLeastRows; ++count)
        rows += batches[count].rows;
      exported->arrays.push_back(exported->exporter.convert(batches.first(count)));
      batches = batches.subspan(count);
    }
    *stream = {get_schema, get_next,
               [](ArrowArrayStream* /*stream*/) -> const char* { return nullptr; }, release_stream,
               exported.release()};
  });
}

}  // namespace hmr::detail
