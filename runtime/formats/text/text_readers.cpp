#include "formats/text/text_readers.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <string_view>
#include <utility>

#include <hmr/runtime/error.hpp>

namespace hmr::detail {
namespace {

TextLayout check_size(const InputFile& file) {
  if (file.size <= kMaxLineBytes) return {};
  throw Error(fmt::format("{}: a document may have {} MiB; read_lines takes files of any size",
                          file.name, kMaxLineBytes >> 20));
}

// In place.
std::string_view with_plain_line_ends(char* text, std::size_t size) {
  const char* end = text + size;
  char* out = std::find(text, text + size, '\r');
  for (const char* in = out; in != end; ++in) {
    const bool is_before_lf = *in == '\r' && in + 1 != end && in[1] == '\n';
    if (!is_before_lf) *out++ = *in == '\r' ? '\n' : *in;
  }
  return {text, out};
}

}  // namespace

DocumentSource::DocumentSource(const TaskRunner& runner, InputPaths& input, Schema schema)
    : FileSource(runner, input, check_size),
      schema_(schema),
      split_bytes_(1 + FileSource::bytes() / std::max<std::size_t>(parts().size(), 1)) {}

std::vector<SplitRun> DocumentSource::runs() const {
  std::vector<SplitRun> runs;
  for (std::uint64_t split = 0; split < parts().size(); ++split) {
    const int holder = parts()[split].file.holder;
    if (split == 0 || holder != parts()[split - 1].file.holder)
      runs.push_back({{split, split}, holder});
    ++runs.back().splits.end;
  }
  return runs;
}

SplitData DocumentSource::read(std::uint64_t split, Buffer& scratch) const {
  const InputFile& file = parts()[split].file;
  scratch.grow(file.size + 1, 0);
  file.open().read_at(0, scratch.data(), file.size);
  std::string_view text = with_plain_line_ends(scratch.chars(), file.size);
  if (text.starts_with(kUtf8Mark)) text.remove_prefix(kUtf8Mark.size());

  const std::array<std::string_view, 2> fields{file.name, text};
  Batch batch(schema_, 1, std::array<std::uint64_t, 2>{fields[0].size(), fields[1].size()}, false);
  for (std::size_t i = 0; i < fields.size(); ++i) {
    std::ranges::copy(fields[i], reinterpret_cast<char*>(batch.values(i)));
    batch.offsets(i)[0] = 0;
    batch.offsets(i)[1] = fields[i].size();
  }
  return {.batch = std::move(batch)};
}

}  // namespace hmr::detail
