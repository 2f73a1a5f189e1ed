#pragma once

#include <hmr/runtime/formats.hpp>

#include "data/batch_builder.hpp"
#include "formats/arrow/released.hpp"

namespace hmr::detail {

// Takes over a stream of Arrow's C interface, and releases it whatever happens.
class ImportedStream {
 public:
  explicit ImportedStream(ArrowArrayStream* stream)
      : stream_(stream != nullptr ? Released<ArrowArrayStream>(stream)
                                  : Released<ArrowArrayStream>()) {}

  // Reads it to its end, with the columns matched to the record's fields as those of Parquet are.
  void read(const NamedSchema& record, const BatchSink& take);

 private:
  void require_success(int status);

  Released<ArrowArrayStream> stream_;
};

}  // namespace hmr::detail
