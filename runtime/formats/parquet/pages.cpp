#include "formats/parquet/pages.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <numeric>
#include <utility>

#include "formats/parquet/hybrid_encoding.hpp"
#include "formats/parquet/snappy.hpp"
#include "formats/parquet/thrift.hpp"
#include "io/compression.hpp"

namespace hmr::detail::parquet_file {
namespace {

enum PageType : std::uint8_t { kDataPage = 0, kDictionaryPage = 2, kDataPageV2 = 3 };
enum Encoding : std::uint8_t { kPlain = 0, kPlainDictionary = 2, kRunLength = 3, kDictionary = 8 };
enum Codec : std::uint8_t { kUncompressed = 0, kSnappy = 1, kZstd = 6 };

Buffer with_slack(std::size_t size) {
  const Buffer whole(size + kSlack);
  std::memset(whole.data() + size, 0, kSlack);
  return whole.slice(0, size);
}

// Cuts the first bytes off `rest`.
Buffer take_front(Buffer& rest, std::uint64_t size) {
  if (size > rest.size()) throw Damaged("a page");
  return std::exchange(rest, rest.slice(size, rest.size() - size)).slice(0, size);
}

// The same for bytes that follow their own length.
Buffer take_counted(Buffer& rest) {
  std::uint32_t size = 0;
  std::memcpy(&size, take_front(rest, sizeof(size)).data(), sizeof(size));
  return take_front(rest, size);
}

Buffer allocate_numbers(std::size_t count) {
  return Buffer(count * sizeof(std::uint32_t) + kSlack);
}
std::uint32_t* numbers_in(const Buffer& bytes) {
  return reinterpret_cast<std::uint32_t*>(bytes.data());
}

bool uses_dictionary(std::int64_t encoding) {
  return encoding == kDictionary || encoding == kPlainDictionary;
}

// The plugin decodes the other encodings.
bool is_common(std::int64_t encoding) {
  return encoding == kPlain || encoding == kRunLength || uses_dictionary(encoding);
}

// Moves the indices of the values to their rows. A null gets the index 0.
void spread_over_rows(const Page& page, std::size_t values) {
  std::uint32_t* const indices = numbers_in(page.indices);
  for (std::size_t row = page.rows; row-- > 0;) {
    values -= page.is_present[row];
    indices[row] = page.is_present[row] != 0 ? indices[values] : 0;
  }
}

}  // namespace

Pages::Pages(const ReadableFile& file, const Column& column, const Chunk& chunk, std::uint32_t rows,
             const Conversion& conversion)
    : max_definition_level_(column.max_definition_level),
      codec_(chunk.codec),
      conversion_(conversion) {
  if (codec_ != kUncompressed && codec_ != kSnappy && codec_ != kZstd) throw NeedsPlugin();
  const std::uint64_t file_bytes = file.status().size;
  if (chunk.start > file_bytes || chunk.bytes > file_bytes - chunk.start)
    throw Damaged("the footer");
  // Parquet-mr before 1.2.9 did not count the header of the dictionary's page.
  constexpr std::uint64_t kUncountedBytes = 100;
  Buffer rest = with_slack(std::min(chunk.bytes + kUncountedBytes, file_bytes - chunk.start));
  file.read_at(chunk.start, rest.data(), rest.size());
  for (std::uint64_t found = 0; found != rows;) {
    const std::size_t known = pages_.size();
    add_page(rest);
    if (pages_.size() == known) continue;
    pages_.back().decoded.first_row = found;
    found += pages_.back().decoded.rows;
    if (found > rows) throw std::runtime_error("it has not as many rows as the footer says");
  }
}

void Pages::add_page(Buffer& rest) {
  ThriftReader in(rest.text(), "a page's header");
  Entry entry;
  std::int64_t type = -1;
  std::uint64_t body_bytes = 0;
  bool is_supported = true;
  const auto read_part = [&](int field) {
    const bool is_v2 = type == kDataPageV2;
    if (field == 1) entry.decoded.rows = std::min<std::uint64_t>(in.count(), UINT32_MAX);
    if (field == (is_v2 ? 4 : 2)) entry.encoding = in.integer();
    if (field == 3 && type == kDataPage)
      is_supported &= in.integer() == kRunLength || max_definition_level_ == 0;
    if (field == 5 && is_v2) entry.level_bytes = in.count();
    if (field == 6 && is_v2) is_supported &= in.integer() == 0;  // the repetition levels
    if (field == 7 && is_v2) entry.is_compressed = in.boolean();
  };
  in.for_each_field([&](int field) {
    if (field == 1) type = in.integer();
    if (field == 2) entry.decompressed_bytes = in.count();
    if (field == 3) body_bytes = in.count();
    if (field == 4) entry.checksum = static_cast<std::uint32_t>(in.integer());
    if (field == 5 || field == 7 || field == 8) in.for_each_field(read_part);
  });
  take_front(rest, rest.size() - in.rest().size());
  entry.body = take_front(rest, body_bytes);
  if (entry.decompressed_bytes > INT32_MAX) throw Damaged("a page's header");
  if (!is_supported || !is_common(entry.encoding)) throw NeedsPlugin();
  if (type == kDictionaryPage) {
    if (dictionary_ || entry.encoding == kRunLength) throw Damaged("a page's header");
    dictionary_ = std::move(entry);
  } else if ((type == kDataPage || type == kDataPageV2) && entry.decoded.rows != 0) {
    pages_.push_back(std::move(entry));
  }
}

// Returns the page's content, without the levels of the second version.
Buffer Pages::decompress(const Entry& entry) const {
  if (entry.checksum && *entry.checksum != crc32_of(entry.body.text())) {
    throw std::runtime_error("a page is damaged: its checksum is wrong");
  }
  Buffer packed = entry.body;
  const std::uint64_t level_bytes = take_front(packed, entry.level_bytes.value_or(0)).size();
  if (codec_ == kUncompressed || !entry.is_compressed || packed.size() == 0) return packed;
  if (level_bytes > entry.decompressed_bytes) throw Damaged("a page");
  Buffer content = with_slack(entry.decompressed_bytes - level_bytes);
  const bool is_whole = codec_ == kSnappy
                            ? decompress_snappy(packed.text(), content.chars(), content.size())
                            : decompress_zstd(packed.text(), content.data(), content.size());
  if (!is_whole) throw Damaged("a page");
  return content;
}

const std::shared_ptr<const Values>& Pages::dictionary() {
  if (!dictionary_ || !conversion_) throw Damaged("a page");
  Page& decoded = dictionary_->decoded;
  if (!decoded.values) {
    decoded.values =
        std::make_shared<Values>(conversion_->apply(decompress(*dictionary_), decoded.rows));
  }
  return decoded.values;
}

// Finds the page's nulls, and returns the number of its values.
std::size_t Pages::read_levels(Entry& entry, Buffer& content) const {
  Page& page = entry.decoded;
  if (max_definition_level_ == 0) return page.rows;
  const Buffer encoded =
      entry.level_bytes ? entry.body.slice(0, *entry.level_bytes) : take_counted(content);
  const auto present = static_cast<std::uint32_t>(max_definition_level_);
  if (is_one_run(encoded.text(), page.rows, present)) return page.rows;
  const Buffer levels = allocate_numbers(page.rows);
  decode_hybrid(encoded.text(), std::bit_width(present), page.rows, numbers_in(levels));
  page.is_present.resize(page.rows);
  std::ranges::transform(std::span(numbers_in(levels), page.rows), page.is_present.begin(),
                         [=](std::uint32_t level) { return level == present; });
  const std::size_t values = std::ranges::count(page.is_present, 1);
  if (values == page.rows) page.is_present.clear();
  return values;
}

void Pages::decode(Entry& entry) {
  Page& page = entry.decoded;
  Buffer content = decompress(entry);
  const std::size_t count = read_levels(entry, content);
  if (entry.encoding != kPlain || count != page.rows) page.indices = allocate_numbers(page.rows);
  std::uint32_t* const indices = numbers_in(page.indices);
  // NOLINTNEXTLINE(bugprone-unchecked-optional-access): a page that is not decoded has one
  const Conversion& conversion = *conversion_;
  if (count == 0 || entry.encoding == kPlain) {
    page.values = std::make_shared<Values>(conversion.apply(content, count));
    if (count != page.rows) std::iota(indices, indices + count, 0);
  } else if (entry.encoding == kRunLength) {
    // Booleans are indices into the values false and true.
    if (!conversion.is_of_booleans()) throw Damaged("a page");
    const Buffer both = with_slack(1);
    *both.data() = std::byte{0b10};
    page.values = std::make_shared<Values>(conversion.apply(both, 2));
    if (decode_hybrid(take_counted(content).text(), 1, count, indices) > 1) throw Damaged("a page");
  } else {
    page.values = dictionary();
    page.has_dictionary = true;
    const auto width = std::to_integer<unsigned>(*take_front(content, 1).data());
    if (decode_hybrid(content.text(), width, count, indices) >= page.values->count)
      throw Damaged("a page");
  }
  if (count != page.rows) spread_over_rows(page, count);
}

void Pages::convert_all() {
  if (dictionary_) dictionary();
  for (Entry& entry : pages_) {
    if (!entry.decoded.values && !uses_dictionary(entry.encoding)) decode(entry);
  }
}

const Page& Pages::with_row(std::uint32_t row) {
  Entry& entry = *std::ranges::upper_bound(pages_, row, {}, [](const Entry& each) {
    return each.decoded.first_row + each.decoded.rows;
  });
  if (!entry.decoded.values) decode(entry);
  return entry.decoded;
}

void Pages::release_before(std::uint32_t row) {
  for (; released_ < pages_.size(); ++released_) {
    Page& page = pages_[released_].decoded;
    if (page.first_row + page.rows > row) return;
    page = {page.first_row, page.rows};
  }
}

}  // namespace hmr::detail::parquet_file
