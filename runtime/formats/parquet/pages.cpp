#include "formats/parquet/pages.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <numeric>
#include <utility>

#include "formats/parquet/hybrid_encoding.hpp"
#include "formats/parquet/thrift.hpp"

namespace hmr::detail::parquet_file {
namespace {

Buffer allocate_numbers(std::size_t count) {
  return Buffer(count * sizeof(std::uint32_t) + kSlack);
}
std::uint32_t* numbers_in(const Buffer& bytes) {
  return reinterpret_cast<std::uint32_t*>(bytes.data());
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
             const PlainDecoder& decoder)
    : max_definition_level_(column.max_definition_level), decoder_(decoder) {
  PageReader reader(file, column, chunk);
  for (std::uint64_t found = 0; found != rows;) {
    RawPage page = reader.next();
    const Page undecoded{static_cast<std::uint32_t>(found), page.values};
    if (page.is_dictionary) {
      dictionary_ = {undecoded, std::move(page)};
      continue;
    }
    found += page.values;
    if (found > rows) throw std::runtime_error("it has not as many rows as the footer says");
    pages_.push_back({undecoded, std::move(page)});
  }
}

Pages::Pages(std::uint32_t rows, MakePage make) : make_(std::move(make)) {
  constexpr std::uint64_t kPageRows = 1 << 10;  // so that a page of nested values stays in cache
  for (std::uint64_t first = 0; first < rows; first += kPageRows) {
    pages_.push_back({{static_cast<std::uint32_t>(first),
                       static_cast<std::uint32_t>(std::min(kPageRows, rows - first))}});
  }
}

const std::shared_ptr<const Values>& Pages::dictionary() {
  if (!dictionary_ || !decoder_) throw Damaged("a page");
  Page& decoded = dictionary_->decoded;
  if (!decoded.values) {
    decoded.values = std::make_shared<Values>(
        decoder_->apply(decompress(dictionary_->raw, 0, 0).values, decoded.rows));
  }
  return decoded.values;
}

// Finds the page's nulls, and returns the number of its values.
std::size_t Pages::read_levels(Page& page, const Buffer& encoded) const {
  if (max_definition_level_ == 0) return page.rows;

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
  if (make_) {
    page = make_(page.first_row, page.rows);
    return;
  }
  const RawPage& raw = entry.raw;
  const PageContent content = decompress(raw, 0, max_definition_level_);
  const std::size_t count = read_levels(page, content.definition);
  if (raw.encoding != kPlain || count != page.rows) page.indices = allocate_numbers(page.rows);
  std::uint32_t* const indices = numbers_in(page.indices);
  // NOLINTNEXTLINE(bugprone-unchecked-optional-access): a page that is not decoded has one
  const PlainDecoder& decoder = *decoder_;
  if (count == 0 || raw.encoding == kPlain) {
    page.values = std::make_shared<Values>(decoder.apply(content.values, count));
    if (count != page.rows) std::iota(indices, indices + count, 0);
  } else if (raw.encoding == kRunLength) {
    // Booleans are indices into the values false and true.
    if (!decoder.is_of_booleans()) throw Damaged("a page");
    const Buffer both = with_slack(1);
    *both.data() = std::byte{0b10};
    page.values = std::make_shared<Values>(decoder.apply(both, 2));
    decode_indices(raw, content.values, count, 2, indices);
  } else {
    page.values = dictionary();
    page.has_dictionary = true;
    decode_indices(raw, content.values, count, page.values->count, indices);
  }
  if (count != page.rows) spread_over_rows(page, count);
}

void Pages::convert_all() {
  if (dictionary_) dictionary();
  for (Entry& entry : pages_) {
    if (!entry.decoded.values && !entry.raw.uses_dictionary()) decode(entry);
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
