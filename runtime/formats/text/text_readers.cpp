// read_lines and read_documents, which give text without parsing it.
#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "formats/file_node.hpp"
#include "io/text_file.hpp"

namespace hmr::detail {
namespace {

// A split is raw text, in which the stage's own loop finds the lines.
class LineSource final : public FileSource<TextLayout> {
 public:
  explicit LineSource(const FileScan& scan)
      : FileSource(scan, [](const InputFile& file) { return inspect_text(file); }) {}

  SplitData read(std::uint64_t index, Buffer& scratch) const override {
    const auto [file, layout, begin, end] = split_at(index);
    const std::string_view text = read_lines(file, layout, begin, end, scratch).text;
    SplitData data;
    data.raw.text = {text.data(), text.size(), layout.newline};
    return data;
  }

  [[nodiscard]] std::optional<VerbatimFormat> verbatim_format() const override {
    return VerbatimFormat{0, scratch_for_lines(std::min(split_bytes(), bytes()))};
  }

  [[nodiscard]] std::string locate(std::uint64_t index, std::uint64_t position) const override {
    const auto [file, layout, begin, end] = split_at(index);
    Buffer scratch;
    return location_of(file, layout,
                       read_lines(file, layout, begin, end, scratch).offset + position);
  }
};

TextLayout check_size(const InputFile& file) {
  if (file.size <= kMaxLineBytes) return {};
  throw Error(fmt::format("{}: a document may have {} MiB; read_lines takes files of any size",
                          file.name, kMaxLineBytes >> 20));
}

// Turns CRLF and CR into LF, in place.
std::string_view with_plain_line_ends(char* text, std::size_t size) {
  const char* end = text + size;
  char* out = std::find(text, text + size, '\r');
  for (const char* in = out; in != end; ++in) {
    const bool is_before_lf = *in == '\r' && in + 1 != end && in[1] == '\n';
    if (!is_before_lf) *out++ = *in == '\r' ? '\n' : *in;
  }
  return {text, out};
}

// Each file is one split, whatever its size.
class DocumentSource final : public FileSource<TextLayout> {
 public:
  explicit DocumentSource(const FileScan& scan)
      : FileSource(scan, check_size),
        split_bytes_(1 + bytes() / std::max<std::size_t>(parts().size(), 1)) {}

  [[nodiscard]] std::uint64_t split_bytes() const override { return split_bytes_; }
  [[nodiscard]] std::string locate(std::uint64_t index, std::uint64_t /*row*/) const override {
    return parts()[index].file.name;
  }

  // Neighbouring files form one run, so that a task can take many.
  [[nodiscard]] std::vector<SplitRun> runs() const override {
    std::vector<SplitRun> runs;
    for (std::uint64_t split = 0; split < parts().size(); ++split) {
      const int holder = parts()[split].file.holder;
      if (split == 0 || holder != parts()[split - 1].file.holder)
        runs.push_back({{split, split}, holder});
      ++runs.back().splits.end;
    }
    return runs;
  }

  SplitData read(std::uint64_t split, Buffer& scratch) const override {
    const InputFile& file = parts()[split].file;
    file.read(0, file.size, scratch);
    std::string_view text = with_plain_line_ends(scratch.chars(), file.size);
    if (text.starts_with(kUtf8Mark)) text.remove_prefix(kUtf8Mark.size());

    const std::array<std::string_view, 2> fields{file.name, text};
    Batch batch(schema(), 1, std::array<std::uint64_t, 2>{fields[0].size(), fields[1].size()},
                false);
    for (std::size_t i = 0; i < fields.size(); ++i) {
      std::ranges::copy(fields[i], reinterpret_cast<char*>(batch.values(i)));
      batch.offsets(i)[0] = 0;
      batch.offsets(i)[1] = fields[i].size();
    }
    return {.batch = std::move(batch)};
  }

 private:
  std::uint64_t split_bytes_;
};

}  // namespace

NodePtr lines_node(const EnginePtr& engine, std::vector<std::string> paths) {
  return file_node<LineSource>(engine, "read_lines", {std::move(paths)}, {});
}

NodePtr documents_node(const EnginePtr& engine, std::vector<std::string> paths, Schema record) {
  return file_node<DocumentSource>(engine, "read_documents", {std::move(paths)}, record);
}

}  // namespace hmr::detail
