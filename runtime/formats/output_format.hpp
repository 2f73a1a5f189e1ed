// The interface of the formats that HMR writes. Workers encode batches into pieces in parallel, and
// a PieceWriter then puts those pieces in a file, in order.
#pragma once

#include <memory>
#include <string>

#include <hmr/runtime/formats.hpp>

#include "base/parallel_for.hpp"
#include "data/batch.hpp"
#include "io/compression.hpp"
#include "io/file_system.hpp"

namespace hmr::detail {

class PieceWriter {
 public:
  virtual ~PieceWriter() = default;
  virtual void add(const Buffer& piece) = 0;
  virtual void finish() {}
};

class OutputFormat {
 public:
  virtual ~OutputFormat() = default;

  [[nodiscard]] virtual const char* extension() const = 0;
  // Many threads call it at once.
  [[nodiscard]] virtual Buffer encode(const Batch& batch) const { return batch.bytes(); }
  // Whether a file is just its header and its pieces, so that each rank can write its own.
  [[nodiscard]] virtual bool is_concatenated() const { return true; }
  [[nodiscard]] virtual std::string header() const { return {}; }
  // `file` must outlive the writer.
  [[nodiscard]] virtual std::unique_ptr<PieceWriter> start(WritableFile& file) const;
};

// The threads of a rank, for a format that can only encode many pieces together.
struct Encoders {
  ParallelFor in_parallel = one_by_one;
  std::size_t threads = 1;
  std::uint64_t most_bytes = UINT64_MAX;  // of the rows that wait for them
};

// Each of these is defined in its format's folder, and has a case in `output_format`.
std::unique_ptr<OutputFormat> delimited_format(const Writing& writing);
std::unique_ptr<OutputFormat> jsonl_format(const Writing& writing);
std::unique_ptr<OutputFormat> binary_format(const Writing& writing);
std::unique_ptr<OutputFormat> npy_format(const Writing& writing);
std::unique_ptr<OutputFormat> parquet_format(const Writing& writing, const Encoders& encoders);

// Throws for options that do not fit the record, and for a compression that the format cannot have.
// ADIOS2 and HDF5 write their own files, and so have no OutputFormat.
std::unique_ptr<OutputFormat> output_format(const Writing& writing, const std::string& path,
                                            const Encoders& encoders = {});

}  // namespace hmr::detail
