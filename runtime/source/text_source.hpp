#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>

#include "io/text_file.hpp"
#include "source/file_source.hpp"

namespace hmr::detail {

inline std::uint64_t data_start(const TextLayout& layout) { return layout.start; }

// The source of read_lines.
class TextSource final : public FileSource<TextLayout> {
 public:
  TextSource(const TaskRunner& runner, InputPaths& input)
      : FileSource(runner, input, inspect_text) {}

  [[nodiscard]] SplitData read(std::uint64_t split, Buffer& scratch) const override {
    const auto [file, layout, begin, end] = extent_of(split);
    const std::string_view text = read_lines(file, layout, begin, end, scratch).text;
    SplitData data;
    data.raw.text = {text.data(), text.size(), layout.newline};
    return data;
  }

  [[nodiscard]] std::optional<VerbatimFormat> verbatim_format() const override {
    return VerbatimFormat{0, scratch_for_lines(std::min(split_bytes(), bytes()))};
  }

  [[nodiscard]] std::string locate(std::uint64_t split, std::uint64_t position) const override {
    const auto [file, layout, begin, end] = extent_of(split);
    Buffer scratch;
    return location_of(file, layout, read_lines(file, layout, begin, end, scratch).offset + position);
  }
};

}  // namespace hmr::detail
