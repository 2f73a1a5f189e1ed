#include "formats/sequence/sequence_reader.hpp"

#include <algorithm>
#include <array>

#include "formats/sequence/fastq.hpp"

namespace hmr::detail {
namespace {

void read_fasta(LineCursor& at, std::uint64_t end, Sequences& out) {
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
}

Sequences read_records(const InputFile& file, const SequenceLayout& layout, std::uint64_t begin,
                       std::uint64_t end, Buffer& scratch) {
  if (layout.is_fastq) return read_fastq(file, layout.text, layout.index, begin, end, scratch);
  Sequences out;
  if (!starts_line(file, layout.text, begin, end, scratch)) return out;
  LineCursor at(file, layout.text, begin, end - begin, scratch);
  read_fasta(at, end, out);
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
  if (layout.is_fastq) layout.index = index_wrapped_fastq(file, layout.text);
  return layout;
}

}  // namespace

SequenceSource::SequenceSource(const TaskRunner& runner, InputPaths& input, Schema schema)
    : FileSource(runner, input, inspect_sequences), schema_(schema) {}

SplitData SequenceSource::read(std::uint64_t split, Buffer& scratch) const {
  const auto [file, layout, begin, end] = extent_of(split);
  const Sequences all = read_records(file, layout, begin, end, scratch);
  Batch batch(schema_, all.offsets.size(),
              std::array{all.ends[0].back(), all.ends[1].back(), all.ends[2].back()}, false);
  for (std::size_t i = 0; i < all.bytes.size(); ++i) {
    std::ranges::copy(all.bytes[i], reinterpret_cast<char*>(batch.values(i)));
    std::ranges::copy(all.ends[i], batch.offsets(i));
  }
  return {.batch = std::move(batch)};
}

std::string SequenceSource::locate(std::uint64_t split, std::uint64_t position) const {
  const auto [file, layout, begin, end] = extent_of(split);
  Buffer scratch;
  return location_of(file, layout.text,
                  read_records(file, layout, begin, end, scratch).offsets.at(position));
}

}  // namespace hmr::detail
