// The base of the readers that parse text into records, and the loop over lines that they share.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include <hmr/runtime/error.hpp>

#include "formats/column_buffers.hpp"
#include "io/text_file.hpp"
#include "source/file_source.hpp"

namespace hmr::detail {

// Thrown for a row that cannot be parsed. The loop over the rows adds the location.
struct InvalidRow : Error {
  using Error::Error;
};

// Calls `visit(line)` for each of `lines`, and turns an InvalidRow into an error with its location.
template <class Visit>
void for_each_line(const InputFile& file, TextLayout layout, TextSpan lines, const Visit& visit) {
  while (!lines.text.empty()) {
    const TextSpan line = lines.take_line(layout.newline);
    try {
      visit(line);
    } catch (const InvalidRow& invalid) {
      fail_at(file, layout, line.offset, invalid.what());
    }
  }
}

// Layout is TextLayout, or is derived from it.
template <class Layout>
class TextSource : public FileSource<Layout> {
 public:
  [[nodiscard]] SplitData read(std::uint64_t index, Buffer& scratch) const override {
    return {.batch = parse(index, scratch).batch};
  }

  [[nodiscard]] std::string locate(std::uint64_t index, std::uint64_t row) const override {
    const auto split = this->split_at(index);
    Buffer scratch;
    return location_of(split.file, split.layout, parse(index, scratch).offsets.at(row));
  }

 protected:
  using FileSource<Layout>::FileSource;

  // The records that start in split number `index`. Many threads call it at once.
  virtual ParsedRows parse(std::uint64_t index, Buffer& scratch) const = 0;
};

}  // namespace hmr::detail
