// How records become a file. Workers encode batches side by side, and a writer then puts those
// pieces in a file, in order.
#pragma once

#include <memory>
#include <string>

#include <hmr/runtime/formats.hpp>

#include "data/batch.hpp"
#include "io/compression.hpp"
#include "io/file.hpp"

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
  // Whether a file is just its header and its pieces, which each rank can then put in place itself.
  [[nodiscard]] virtual bool is_concatenated() const { return true; }
  [[nodiscard]] virtual std::string header() const { return {}; }
  // `file` must outlive the writer.
  [[nodiscard]] virtual std::unique_ptr<PieceWriter> start(const File& file) const;
};

// Throws for options that do not fit the record, and for a compression that the format cannot have.
// It is not for kAdios, which is no single file.
std::unique_ptr<OutputFormat> output_format(const Writing& writing, const std::string& path);

// The width of a batch's rows of numbers, which must be that of all before it, if `known` has one.
std::uint64_t width_of_rows(const Batch& batch, std::optional<std::uint64_t>& known,
                            const char* action);

}  // namespace hmr::detail
