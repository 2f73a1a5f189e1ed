// Reads a text file by ranges of bytes. A line belongs to the range in which it starts.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/buffer.hpp"
#include "io/input_file.hpp"

namespace hmr::detail {

struct TextLayout {
  std::uint64_t start = 0;  // of the records, after a byte-order mark or a header
  char newline = '\n';      // '\r' in a file that has no other line end
};

inline constexpr std::string_view kUtf8Mark = "\xef\xbb\xbf";
inline constexpr std::uint64_t kMaxLineBytes = std::uint64_t{1} << 30;  // holds a chromosome

// Lines end with CR if the first 64 KiB have no LF. If the format `has_quotes`, the first line end
// outside quotes in the first 256 KiB decides instead.
TextLayout inspect_text(const InputFile& file, bool has_quotes = false);

// Some text of a file. kTextPadding more bytes can be read after it.
struct TextSpan {
  std::string_view text;
  std::uint64_t offset = 0;  // in the file

  // Removes the first line, and returns it without its newline.
  [[gnu::always_inline]] TextSpan take_line(char newline) {
    const TextSpan line{text.substr(0, text.find(newline)), offset};
    text.remove_prefix(line.text.size() + 1);
    offset += line.text.size() + 1;
    return line;
  }

  [[nodiscard]] std::uint64_t offset_of(std::string_view part) const {
    return offset + (part.begin() - text.begin());
  }
};

// Reads the lines that start from `begin` up to `end` into `scratch`. Each has its newline.
TextSpan read_lines(const InputFile& file, TextLayout layout, std::uint64_t begin,
                    std::uint64_t end, Buffer& scratch, std::uint64_t longest = kMaxLineBytes);

// A scratch buffer of this size does not grow while it reads `bytes`, unless the last line is long.
std::size_t scratch_for_lines(std::uint64_t bytes);

std::uint64_t count_newlines(const InputFile& file, TextLayout layout, std::uint64_t begin,
                             std::uint64_t end);

// "name:line" for the byte at `offset`. It reads the file up to there, so it is for errors only.
std::string location_of(const InputFile& file, TextLayout layout, std::uint64_t offset);
// Throws "name:line: why".
[[noreturn]] void fail_at(const InputFile& file, TextLayout layout, std::uint64_t offset,
                          std::string_view why);
[[noreturn]] void throw_long_line(const InputFile& file, TextLayout layout, std::uint64_t offset,
                                  std::uint64_t longest);

}  // namespace hmr::detail
