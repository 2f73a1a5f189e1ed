#include "formats/parquet/page_reader.hpp"

#include <algorithm>
#include <utility>

#include "formats/parquet/hybrid_encoding.hpp"
#include "formats/parquet/snappy.hpp"
#include "formats/parquet/thrift.hpp"
#include "io/compression.hpp"

namespace hmr::detail::parquet_file {
namespace {

enum PageType : std::uint8_t { kDataPage = 0, kDictionaryPage = 2, kDataPageV2 = 3 };
enum Codec : std::uint8_t { kUncompressed = 0, kSnappy = 1, kZstd = 6 };

// Cuts the first bytes off `rest`.
Buffer take_front(Buffer& rest, std::uint64_t size) {
  if (size > rest.size()) throw Damaged("a page");
  return std::exchange(rest, rest.slice(size, rest.size() - size)).slice(0, size);
}

// The same for bytes that follow their own length.
Buffer take_counted(Buffer& rest) {
  return take_front(rest,
                    load_unaligned<std::uint32_t>(take_front(rest, sizeof(std::uint32_t)).data()));
}

void read_version_2_field(ThriftReader& in, int field, RawPage& page) {
  if (field == 5) page.definition_bytes = in.count();
  if (field == 6) page.repetition_bytes = in.count();
  if (field == 7 && !in.boolean()) page.codec = kUncompressed;
}

// Whether HMR itself decodes a page's levels, whose encoding comes next, and its values.
bool reads_levels(ThriftReader& in, int max_level) {
  return in.integer() == kRunLength || max_level == 0;
}
bool reads_values(const RawPage& page) {
  return page.encoding == kPlain || page.encoding == kRunLength || page.uses_dictionary();
}

}  // namespace

PageReader::PageReader(const ReadableFile& file, const Column& leaf, const Chunk& chunk)
    : leaf_(leaf), codec_(chunk.codec) {
  if (codec_ != kUncompressed && codec_ != kSnappy && codec_ != kZstd) throw NeedsPlugin();
  const std::uint64_t file_bytes = file.status().size;
  if (chunk.start > file_bytes || chunk.bytes > file_bytes - chunk.start)
    throw Damaged("the footer");
  // Parquet-mr before 1.2.9 did not count the header of the dictionary's page.
  constexpr std::uint64_t kUncountedBytes = 100;
  rest_ = with_slack(std::min(chunk.bytes + kUncountedBytes, file_bytes - chunk.start));
  file.read_at(chunk.start, rest_.data(), rest_.size());
}

RawPage PageReader::next() {
  while (true) {
    if (std::optional<RawPage> page = next_of_any_type()) return std::move(*page);
  }
}

std::optional<RawPage> PageReader::next_of_any_type() {
  ThriftReader in(rest_.text(), "a page's header");
  RawPage page{.codec = codec_};
  std::int64_t type = -1;
  std::uint64_t body_bytes = 0;
  bool is_supported = true;
  const auto read_part = [&](int field) {
    const bool is_v2 = page.is_version_2 = type == kDataPageV2;
    if (field == 1) page.values = std::min<std::uint64_t>(in.count(), UINT32_MAX);
    if (field == (is_v2 ? 4 : 2)) page.encoding = in.integer();
    if (field == 3 && type == kDataPage)
      is_supported &= reads_levels(in, leaf_.max_definition_level);
    if (field == 4 && type == kDataPage)
      is_supported &= reads_levels(in, leaf_.max_repetition_level);
    if (is_v2) read_version_2_field(in, field, page);
  };
  in.for_each_field([&](int field) {
    if (field == 1) type = in.integer();
    if (field == 2) page.decompressed_bytes = in.count();
    if (field == 3) body_bytes = in.count();
    if (field == 4) page.checksum = static_cast<std::uint32_t>(in.integer());
    if (field == 5 || field == 7 || field == 8) in.for_each_field(read_part);
  });
  take_front(rest_, rest_.size() - in.rest().size());
  page.body = take_front(rest_, body_bytes);
  if (page.decompressed_bytes > INT32_MAX) throw Damaged("a page's header");
  if (!is_supported || !reads_values(page)) throw NeedsPlugin();
  page.is_dictionary = type == kDictionaryPage;
  if (page.is_dictionary && (std::exchange(has_dictionary_, true) || page.encoding == kRunLength))
    throw Damaged("a page's header");
  const bool has_rows = (type == kDataPage || type == kDataPageV2) && page.values != 0;
  return page.is_dictionary || has_rows ? std::optional(std::move(page)) : std::nullopt;
}

PageContent decompress(const RawPage& page, int max_repetition_level, int max_definition_level) {
  if (page.checksum && *page.checksum != crc32_of(page.body.text()))
    throw std::runtime_error("a page is damaged: its checksum is wrong");
  Buffer packed = page.body;
  PageContent content{take_front(packed, page.repetition_bytes),
                      take_front(packed, page.definition_bytes), packed};
  if (page.codec != kUncompressed && packed.size() != 0) {
    const std::uint64_t level_bytes = page.repetition_bytes + page.definition_bytes;
    if (level_bytes > page.decompressed_bytes) throw Damaged("a page");
    const Buffer& plain = content.values = with_slack(page.decompressed_bytes - level_bytes);
    const bool is_whole = page.codec == kSnappy
                              ? decompress_snappy(packed.text(), plain.chars(), plain.size())
                              : decompress_zstd(packed.text(), plain.data(), plain.size());
    if (!is_whole) throw Damaged("a page");
  }
  if (page.is_version_2 || page.is_dictionary) return content;
  if (max_repetition_level != 0) content.repetition = take_counted(content.values);
  if (max_definition_level != 0) content.definition = take_counted(content.values);
  return content;
}

void decode_indices(const RawPage& page, Buffer values, std::size_t count, std::size_t limit,
                    std::uint32_t* out) {
  const unsigned width =
      page.uses_dictionary() ? std::to_integer<unsigned>(*take_front(values, 1).data()) : 1;
  const Buffer encoded = page.uses_dictionary() ? values : take_counted(values);
  if (decode_hybrid(encoded.text(), width, count, out) >= limit) throw Damaged("a page");
}

}  // namespace hmr::detail::parquet_file
