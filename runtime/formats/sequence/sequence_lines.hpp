// What the readers of FASTA and FASTQ share: a cursor over lines, and the records read so far.
#pragma once

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/fault.hpp"
#include "formats/parse_values.hpp"
#include "io/text_file.hpp"

namespace hmr::detail {

// A line that is not what the format asks for.
struct Mismatch {
  std::string expected;
  std::uint64_t offset;
  std::string found;
};

// The lines that start at `begin` or later, without blanks at their ends. It reads as far as it is
// asked to.
class LineCursor {
 public:
  LineCursor(const InputFile& file, TextLayout layout, std::uint64_t begin, std::uint64_t stride,
             Buffer& scratch)
      : file_(file), layout_(layout), scratch_(scratch), unread_(begin), stride_(stride) {
    advance();
  }

  [[nodiscard]] bool has_ended() const { return offset_ >= file_.size; }
  [[nodiscard]] std::uint64_t offset() const { return offset_; }
  // Valid until it advances.
  [[nodiscard]] std::string_view line() const { return line_; }

  void advance() {
    constexpr std::uint64_t kLongestStride = std::uint64_t{1} << 20;
    while (rest_.text.empty() && unread_ < file_.size) {
      rest_ = read_lines(file_, layout_, unread_, unread_ + stride_, scratch_);
      unread_ = std::max(unread_ + stride_, rest_.offset + rest_.text.size());
      stride_ = std::min(2 * beyond_, kLongestStride);
      beyond_ = stride_;
    }
    offset_ = rest_.text.empty() ? file_.size : rest_.offset;
    const std::string_view whole = rest_.text.substr(0, rest_.text.find(layout_.newline) + 1);
    rest_ = {rest_.text.substr(whole.size()), rest_.offset + whole.size()};
    line_ = trim_blanks(whole.substr(0, whole.size() - 1));
  }

  void skip_blank_lines() {
    while (!has_ended() && line_.empty()) advance();
  }

  [[nodiscard]] Mismatch mismatch(std::string expected) const {
    return {std::move(expected), offset_, in_quotes(line_)};
  }

  [[noreturn]] void refuse(const Mismatch& mismatch) const {
    if (mismatch.offset >= file_.size) {
      throw Error(fmt::format("{} is cut short: expected {}", file_.name, mismatch.expected));
    }
    throw Error(fmt::format("{}: expected {}, but found {}",
                            location_of(file_, layout_, mismatch.offset), mismatch.expected,
                            mismatch.found));
  }

 private:
  const InputFile& file_;
  TextLayout layout_;
  Buffer& scratch_;
  std::uint64_t unread_;
  std::uint64_t stride_;
  std::uint64_t beyond_ = 1024;
  Lines rest_{};
  std::string_view line_;
  std::uint64_t offset_ = 0;
};

// Whether any line starts from `begin` up to `end`. Inside a long line, a cursor would read on to
// its end.
inline bool starts_line(const InputFile& file, TextLayout text, std::uint64_t begin,
                        std::uint64_t end, Buffer& scratch) {
  return !read_lines(file, text, begin, end, scratch).text.empty();
}

// The records that have been read, by column.
struct Sequences {
  enum Column : std::uint8_t { kName, kBases, kQuality };

  std::array<std::string, 3> bytes;
  std::array<std::vector<std::uint64_t>, 3> ends{{{0}, {0}, {0}}};
  std::vector<std::uint64_t> offsets;  // in the file

  [[nodiscard]] std::size_t bases_so_far() const {
    return bytes[kBases].size() - ends[kBases].back();
  }

  void begin_record(LineCursor& at) {
    offsets.push_back(at.offset());
    bytes[kName] += at.line().substr(1);
    at.advance();
  }

  // False, and the cursor stays, unless its line is the letters of a sequence.
  [[nodiscard]] bool add_bases(LineCursor& at) {
    unsigned char strays = 0;
    for (const char c : at.line()) {
      const bool is_letter = static_cast<unsigned char>((c | 0x20) - 'a') < 26;
      strays |= is_letter || c == '*' || c == '-' || c == '.' ? 0 : 1;
    }
    if (strays != 0) return false;
    if (bases_so_far() + at.line().size() > kMaxLineBytes) {
      at.refuse(at.mismatch(
          fmt::format("the sequence to end within the limit of {} MiB", kMaxLineBytes >> 20)));
    }
    bytes[kBases] += at.line();
    at.advance();
    return true;
  }

  void end_record() {
    for (std::size_t i = 0; i < bytes.size(); ++i) ends[i].push_back(bytes[i].size());
  }
};

}  // namespace hmr::detail
