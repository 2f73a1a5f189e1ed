#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "source/text_source.hpp"

namespace hmr::detail {

// The source of read_documents. Each file is a split, whatever its size.
class DocumentSource final : public FileSource<TextLayout> {
 public:
  DocumentSource(const TaskRunner& runner, InputPaths& input, Schema schema);

  void cut(const SplitSizing& /*sizing*/) override {}
  [[nodiscard]] std::vector<SplitRun> runs() const override;
  [[nodiscard]] std::uint64_t split_bytes() const override { return split_bytes_; }
  [[nodiscard]] SplitData read(std::uint64_t split, Buffer& scratch) const override;
  [[nodiscard]] std::string locate(std::uint64_t split, std::uint64_t /*position*/) const override {
    return parts()[split].file.name;
  }

 private:
  Schema schema_;
  std::uint64_t split_bytes_;
};

}  // namespace hmr::detail
