// What the parsers of FASTA and FASTQ share: a cursor over lines, and the records read so far.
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
#include "formats/column_buffers.hpp"
#include "formats/parse_values.hpp"
#include "io/text_file.hpp"

namespace hmr::detail {

struct SequenceLayout : TextLayout {
  bool is_fastq = false;
  std::vector<std::uint64_t> index{};  // where some records start, if they are wrapped FASTQ

  auto fields() { return std::tie(start, newline, is_fastq, index); }
};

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
    line_ = rest_.text.empty() ? "" : trim_blanks(rest_.take_line(layout_.newline).text);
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
    fail_at(file_, layout_, mismatch.offset,
            fmt::format("expected {}, but found {}", mismatch.expected, mismatch.found));
  }

 private:
  const InputFile& file_;
  TextLayout layout_;
  Buffer& scratch_;
  std::uint64_t unread_;
  std::uint64_t stride_;
  std::uint64_t beyond_ = 1024;
  TextSpan rest_{};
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

  static constexpr ColumnType kText{ElementKind::kChar, 1, ColumnType::kVariable};
  static constexpr std::array kColumns{kText, kText, kText};  // those of hmr::Sequence

  ColumnBuffers columns{{kColumns.data(), kColumns.size()}};
  std::uint64_t offset = 0;  // of the current record

  std::size_t bases_so_far() { return columns[kBases].row_bytes(); }
  void end_record() { columns.end_row(offset); }

  void begin_record(LineCursor& at) {
    offset = at.offset();
    columns[kName].append(at.line().substr(1));
    at.advance();
  }

  // Adds the cursor's line and advances, or returns false if that line is not letters of a
  // sequence.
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
    columns[kBases].append(at.line());
    at.advance();
    return true;
  }
};

// Empty unless one of the first records is wrapped. Then it reads the whole file, and returns the
// offsets of some records, at even distances and from the first on.
std::vector<std::uint64_t> index_wrapped_fastq(const InputFile& file, TextLayout text);

// The records of the split from `begin` up to `end`. With an index, those are the ones from its
// first entry in that range up to its first entry after it.
Sequences read_fastq(const InputFile& file, const SequenceLayout& layout, std::uint64_t begin,
                     std::uint64_t end, Buffer& scratch);

}  // namespace hmr::detail
