#include "io/text_file.hpp"

#include <fmt/core.h>

#include <algorithm>

#include <hmr/abi/kernel.hpp>
#include <hmr/runtime/error.hpp>

namespace hmr::detail {
namespace {

constexpr std::size_t kLookAhead = 1024;  // most lines end within this

char newline_of(std::string_view head, bool has_quotes) {
  // A quoted field may hold line ends of the other kind, so the first one outside quotes decides.
  bool is_quoted = false;
  for (std::size_t at = 0; has_quotes && at < head.size(); ++at) {
    if (head[at] == '"') is_quoted = !is_quoted;
    if (is_quoted || (head[at] != '\n' && head[at] != '\r')) continue;
    const std::size_t next = head.find_first_not_of('\r', at);
    if (next == std::string_view::npos) break;
    return head[next] == '\n' ? '\n' : '\r';
  }
  // A CR at the very end of the head may have its LF just beyond, so it does not count.
  const bool has_lf = head.find('\n') != std::string_view::npos;
  return !has_lf && head.find('\r') < head.size() - 1 ? '\r' : '\n';
}

}  // namespace

TextLayout inspect_text(const InputFile& file, bool has_quotes) {
  const std::string head = file.head(std::size_t{has_quotes ? 256U : 64U} << 10);
  return {head.starts_with(kUtf8Mark) ? kUtf8Mark.size() : 0, newline_of(head, has_quotes)};
}

TextSpan read_lines(const InputFile& file, TextLayout layout, std::uint64_t begin,
                    std::uint64_t end, Buffer& scratch, std::uint64_t longest) {
  end = std::min(end, file.size);
  if (begin >= end) return {{}, begin};
  // The byte before `begin` tells whether a line starts there.
  const std::uint64_t origin = begin > layout.start ? begin - 1 : begin;
  const auto opened = file.open();
  std::size_t loaded = 0;
  const auto load = [&](std::uint64_t wanted) {
    const std::size_t count = std::min(wanted, file.size - origin - loaded);
    scratch.grow(loaded + count + 1 + kTextPadding, loaded);
    opened->read_at(origin + loaded, scratch.data() + loaded, count);
    loaded += count;
    return count != 0;
  };
  const auto find_newline = [&](std::size_t from) {
    return scratch.text().substr(0, loaded).find(layout.newline, from);
  };

  load(end - origin + kLookAhead);
  const std::size_t last_byte = end - 1 - origin;
  std::size_t first = 0;
  if (origin != begin) {
    const std::size_t before = find_newline(0);
    if (before >= last_byte) return {{}, begin};
    first = before + 1;
  }
  std::size_t last = find_newline(last_byte);
  const std::size_t last_line = scratch.text().substr(0, last_byte).rfind(layout.newline) + 1;
  while (last == std::string_view::npos && loaded - last_line <= longest) {
    const std::size_t searched = loaded;
    if (!load(std::min(loaded, last_line + longest + 1 - loaded)))
      scratch.chars()[loaded++] = layout.newline;  // the file ends without one
    last = find_newline(searched);
  }
  if (last - last_line > longest) throw_long_line(file, layout, origin + last_line, longest);
  return {scratch.text().substr(first, last + 1 - first), origin + first};
}

// It also holds the byte before them, and a newline that the file may lack.
std::size_t scratch_for_lines(std::uint64_t bytes) { return bytes + 2 + kLookAhead + kTextPadding; }

void throw_long_line(const InputFile& file, TextLayout layout, std::uint64_t offset,
                     std::uint64_t longest) {
  fail_at(file, layout, offset,
          fmt::format("the line is longer than the limit of {} MiB", longest >> 20));
}

void fail_at(const InputFile& file, TextLayout layout, std::uint64_t offset, std::string_view why) {
  throw Error(fmt::format("{}: {}", location_of(file, layout, offset), why));
}

std::uint64_t count_newlines(const InputFile& file, TextLayout layout, std::uint64_t begin,
                             std::uint64_t end) {
  std::uint64_t newlines = 0;
  file.for_each_chunk(begin, end, std::size_t{1} << 20, [&](std::string_view chunk) {
    newlines += std::ranges::count(chunk, layout.newline);
  });
  return newlines;
}

std::string location_of(const InputFile& file, TextLayout layout, std::uint64_t offset) {
  return fmt::format("{}:{}", file.name, 1 + count_newlines(file, layout, 0, offset));
}

}  // namespace hmr::detail
