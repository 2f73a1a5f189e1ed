// Records of one size, laid out as a C++ struct is.
#pragma once

#include <cstdint>
#include <string>

#include <hmr/runtime/formats.hpp>

#include "source/file_source.hpp"

namespace hmr::detail {

struct BinaryFileLayout {
  std::uint64_t start = 0;
};

inline std::uint64_t data_start(const BinaryFileLayout& layout) { return layout.start; }

// The source of read_binary.
class BinarySource final : public FileSource<BinaryFileLayout> {
 public:
  BinarySource(const TaskRunner& runner, InputPaths& input, Schema schema,
               const BinaryLayout& record, BinaryOptions options);

  [[nodiscard]] SplitData read(std::uint64_t split, Buffer& scratch) const override;
  [[nodiscard]] std::string locate(std::uint64_t split, std::uint64_t position) const override;

 private:
  // The first that starts at `offset` or later.
  [[nodiscard]] std::uint64_t record_from(std::uint64_t offset) const {
    return divide_up(offset - options_.skip_bytes, record_.record_bytes);
  }

  Schema schema_;
  BinaryLayout record_;
  BinaryOptions options_;
};

Buffer binary_records_of(const Batch& batch, const BinaryLayout& record);

}  // namespace hmr::detail
