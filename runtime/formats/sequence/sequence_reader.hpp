#pragma once

#include <cstdint>
#include <string>
#include <tuple>
#include <vector>

#include "io/text_file.hpp"
#include "source/file_source.hpp"

namespace hmr::detail {

struct SequenceLayout {
  TextLayout text;  // it starts with the first record
  bool is_fastq = false;
  std::vector<std::uint64_t> index{};  // where some records start, if they are wrapped FASTQ

  auto fields() { return std::tie(text, is_fastq, index); }
};

inline std::uint64_t data_start(const SequenceLayout& layout) { return layout.text.start; }

// The source of read_sequences.
class SequenceSource final : public FileSource<SequenceLayout> {
 public:
  SequenceSource(const TaskRunner& runner, InputPaths& input, Schema schema);

  [[nodiscard]] SplitData read(std::uint64_t split, Buffer& scratch) const override;
  [[nodiscard]] std::string locate(std::uint64_t split, std::uint64_t position) const override;

 private:
  Schema schema_;
};

}  // namespace hmr::detail
