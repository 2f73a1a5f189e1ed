// Parses FASTQ, whose sequences and qualities may be wrapped. A line of qualities may start with @
// as a record does, so only the lengths show where a record ends, and a split cannot always see
// where one starts.
#include <optional>

#include "formats/sequence/sequences.hpp"

namespace hmr::detail {
namespace {

constexpr std::uint64_t kIndexStride = std::uint64_t{64} << 10;
constexpr std::uint64_t kFewLines = 1024;  // in bytes

class FastqParser {
 public:
  // Reads one record, and the blank lines after it. Another record or the file's end must follow.
  std::optional<Mismatch> try_read(LineCursor& at) {
    constexpr const char* kRecord = "a FASTQ record, which starts with @";
    if (!at.line().starts_with('@')) return at.mismatch(kRecord);
    records.begin_record(at);
    std::size_t lines = 0;
    for (; lines == 0 || !at.line().starts_with('+'); ++lines) {
      if (at.has_ended() || !records.add_bases(at)) {
        return at.mismatch(lines == 0 ? "the letters of a sequence"
                                      : "more letters, or a line that starts with +");
      }
    }
    has_wrapped |= lines > 1;
    at.advance();
    if (at.line().size() == records.bases_so_far()) {
      records.columns[Sequences::kQuality].append(at.line());
      at.advance();
    } else if (std::optional<Mismatch> mismatch = read_wrapped_qualities(at, lines == 1)) {
      return mismatch;
    }
    records.end_record();
    at.skip_blank_lines();
    if (!at.has_ended() && !at.line().starts_with('@')) return at.mismatch(kRecord);
    return std::nullopt;
  }

  void read(LineCursor& at) {
    if (const std::optional<Mismatch> mismatch = try_read(at)) at.refuse(*mismatch);
  }

  Sequences records;
  bool has_wrapped = false;

 private:
  // After a sequence of one line, only lines of one width count as wrapped. Otherwise qualities
  // that are cut short could take in the next record.
  std::optional<Mismatch> read_wrapped_qualities(LineCursor& at, bool needs_one_width) {
    has_wrapped = true;
    std::size_t left = records.bases_so_far();
    const std::size_t width = at.line().size();
    Mismatch mismatch = at.mismatch(fmt::format("{} qualities, one for each base", left));
    for (; left != 0; at.advance()) {
      const std::size_t size = at.line().size();
      if (size == 0 || size > left || (needs_one_width && size != std::min(width, left))) {
        return mismatch;
      }
      records.columns[Sequences::kQuality].append(at.line());
      left -= size;
    }
    return std::nullopt;
  }
};

// The first line from `begin` up to `end` at which a record can be read, or else `end`. Among
// records of four lines it is a true start, since no line that starts with @ follows a true one.
std::uint64_t guess_fastq_start(const InputFile& file, TextLayout text, std::uint64_t begin,
                                std::uint64_t end) {
  Buffer outer;
  Buffer inner;
  for (LineCursor at(file, text, begin, kFewLines, outer); at.offset() < end;) {
    const std::uint64_t start = at.offset();
    const bool may_start = at.line().starts_with('@');
    at.advance();
    if (!may_start || at.line().starts_with('@')) continue;
    LineCursor trial(file, text, start, kFewLines, inner);
    if (!FastqParser().try_read(trial)) return start;
  }
  return end;
}

}  // namespace

std::vector<std::uint64_t> index_wrapped_fastq(const InputFile& file, TextLayout text) {
  Buffer scratch;
  std::vector<std::uint64_t> index;
  FastqParser parser;
  for (LineCursor at(file, text, text.start, kIndexStride, scratch); !at.has_ended();) {
    index.push_back(at.offset());
    parser.records = {};
    while (!at.has_ended() && at.offset() < index.back() + kIndexStride) parser.read(at);
    if (!parser.has_wrapped) return {};
  }
  return index;
}

Sequences read_fastq(const InputFile& file, const SequenceLayout& layout, std::uint64_t begin,
                     std::uint64_t end, Buffer& scratch) {
  const std::vector<std::uint64_t>& index = layout.index;
  if (!index.empty()) {
    const auto entry_from = [&](std::uint64_t offset) {
      const auto entry = std::ranges::lower_bound(index, offset);
      return entry == index.end() ? file.size : *entry;
    };
    begin = entry_from(begin);
    end = entry_from(end);
  } else if (begin != layout.start) {
    begin = starts_line(file, layout, begin, end, scratch)
                ? guess_fastq_start(file, layout, begin, end)
                : end;
  }
  if (begin == end) return {};

  FastqParser parser;
  LineCursor at(file, layout, begin, end - begin, scratch);
  while (at.offset() < end) {
    const std::uint64_t start = at.offset();
    parser.has_wrapped = false;
    parser.read(at);
    if (!parser.has_wrapped || !index.empty()) continue;
    // A split that began within this record could take a part of it for another.
    if (const std::uint64_t guess = guess_fastq_start(file, layout, start + 1, at.offset());
        guess != at.offset()) {
      fail_at(file, layout, guess,
              "these wrapped qualities look like a record, and the file's first records are "
              "not wrapped: write each record on four lines");
    }
  }
  // The next split would pass over a damaged record, so this one looks at it.
  if (index.empty() && !at.has_ended()) FastqParser().read(at);
  return std::move(parser.records);
}

}  // namespace hmr::detail
