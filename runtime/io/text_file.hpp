// Reading a text file in parts. A line belongs to the part in which it starts.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/buffer.hpp"
#include "io/input_file.hpp"

namespace hmr::detail {

struct TextLayout {
  std::uint64_t start = 0;  // past a byte-order mark
  char newline = '\n';      // '\r' in a file that has no other line end
};

inline constexpr std::string_view kUtf8Mark = "\xef\xbb\xbf";
inline constexpr std::uint64_t kMaxLineBytes = std::uint64_t{1} << 30;  // holds a chromosome

TextLayout inspect_text(const InputFile& file);

struct Lines {
  std::string_view text;  // each line has its newline; kTextPadding more bytes can be read
  std::uint64_t offset;   // in the file
};

// The lines that start from `begin` up to `end`, read into `scratch`.
Lines read_lines(const InputFile& file, TextLayout layout, std::uint64_t begin, std::uint64_t end,
                 Buffer& scratch, std::uint64_t longest = kMaxLineBytes);

// A scratch buffer of this size does not grow while it reads `bytes`, unless the last line is long.
std::size_t scratch_for_lines(std::uint64_t bytes);

[[noreturn]] void throw_long_line(const InputFile& file, TextLayout layout, std::uint64_t offset,
                                  std::uint64_t longest);

// Those from `begin` up to `end`.
std::uint64_t count_newlines(const InputFile& file, TextLayout layout, std::uint64_t begin,
                             std::uint64_t end);

// "name:line" for the byte at `offset`. It reads the file up to there, so it is for errors only.
std::string location_of(const InputFile& file, TextLayout layout, std::uint64_t offset);

}  // namespace hmr::detail
