// read_sequences, which reads FASTA and FASTQ.
#include "formats/file_node.hpp"
#include "formats/sequence/sequences.hpp"
#include "formats/text_source.hpp"

namespace hmr::detail {
namespace {

Sequences read_fasta(const InputFile& file, const SequenceLayout& layout, std::uint64_t begin,
                     std::uint64_t end, Buffer& scratch) {
  Sequences out;
  if (!starts_line(file, layout, begin, end, scratch)) return out;
  LineCursor at(file, layout, begin, end - begin, scratch);
  while (at.offset() < end && !at.line().starts_with('>')) at.advance();
  while (at.offset() < end) {
    out.begin_record(at);
    while (!at.has_ended() && !at.line().starts_with('>')) {
      if (at.line().starts_with(';')) {
        at.advance();
      } else if (!out.add_bases(at)) {
        at.refuse(at.mismatch("the letters of a sequence"));
      }
    }
    out.end_record();
  }
  return out;
}

SequenceLayout inspect_sequences(const InputFile& file) {
  const TextLayout text = inspect_text(file);
  Buffer scratch;
  LineCursor at(file, text, text.start, 1, scratch);
  while (!at.has_ended() &&
         (at.line().empty() || at.line().starts_with(';') || at.line().starts_with('#')))
    at.advance();
  if (!at.has_ended() && !at.line().starts_with('>') && !at.line().starts_with('@')) {
    at.refuse(at.mismatch("FASTA, which starts with >, or FASTQ, which starts with @"));
  }
  SequenceLayout layout{{at.offset(), text.newline}, at.line().starts_with('@')};
  if (layout.is_fastq) layout.index = index_wrapped_fastq(file, layout);
  return layout;
}

class SequenceSource final : public TextSource<SequenceLayout> {
 public:
  explicit SequenceSource(const FileScan& scan) : TextSource(scan, inspect_sequences) {}

 private:
  ParsedRows parse(std::uint64_t index, Buffer& scratch) const override {
    const auto [file, layout, begin, end] = split_at(index);
    const auto read = layout.is_fastq ? read_fastq : read_fasta;
    return read(file, layout, begin, end, scratch).columns.finish();
  }
};

}  // namespace

NodePtr sequences_node(const EnginePtr& engine, std::vector<std::string> paths, Schema record) {
  return file_node<SequenceSource>(engine, "read_sequences", {std::move(paths)}, record);
}

}  // namespace hmr::detail
