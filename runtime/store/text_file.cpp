#include "store/text_file.hpp"

#include <fmt/core.h>

#include <algorithm>

#include <hmr/abi/kernel.hpp>
#include <hmr/runtime/error.hpp>

namespace hmr::detail {
namespace {

using namespace std::string_view_literals;

constexpr std::size_t kHeadBytes = std::size_t{64} << 10;
constexpr std::size_t kLookAhead = 1024;  // most lines end within this

// The mark alone proves nothing, since any bytes may pass through; text in UTF-16 also has zeros.
bool is_utf16(std::string_view head) {
  return (head.starts_with("\xff\xfe") || head.starts_with("\xfe\xff")) && head.size() % 2 == 0 &&
         std::ranges::count(head, '\0') * 16 >= std::ssize(head);
}

}  // namespace

TextLayout inspect_text(const InputFile& file) {
  const std::string head = file.head(kHeadBytes);
  if (is_utf16(head)) {
    throw Error(file.name + " is UTF-16: save it as UTF-8, or convert it with iconv -f UTF-16");
  }
  if (head.starts_with("\x1f\x8b\x08"sv) || head.starts_with("\x28\xb5\x2f\xfd"sv)) {
    throw Error(file.name +
                " is compressed: unpack it first, or pipe it in through zcat or zstdcat");
  }
  constexpr std::string_view kUtf8Mark = "\xef\xbb\xbf";
  // A CR at the very end of the head may have its LF just beyond.
  const bool only_cr = head.find('\n') == std::string::npos && head.find('\r') < head.size() - 1;
  return {head.starts_with(kUtf8Mark) ? kUtf8Mark.size() : 0, only_cr ? '\r' : '\n'};
}

Lines read_lines(const InputFile& file, TextLayout layout, std::uint64_t begin, std::uint64_t end,
                 Buffer& scratch) {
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
  while (last == std::string_view::npos) {
    const std::size_t searched = loaded;
    if (!load(loaded)) scratch.chars()[loaded++] = layout.newline;  // the file ends without one
    last = find_newline(searched);
  }
  return {scratch.text().substr(first, last + 1 - first), origin + first};
}

std::string place_of(const InputFile& file, TextLayout layout, std::uint64_t offset) {
  const auto opened = file.open();
  const Buffer chunk(std::size_t{1} << 20);
  std::uint64_t line = 1;
  for (std::uint64_t at = 0; at < offset; at += chunk.size()) {
    const std::size_t count = std::min<std::uint64_t>(chunk.size(), offset - at);
    opened->read_at(at, chunk.data(), count);
    line += std::ranges::count(chunk.text().substr(0, count), layout.newline);
  }
  return fmt::format("{}:{}", file.name, line);
}

}  // namespace hmr::detail
