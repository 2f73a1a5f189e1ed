#include "formats/parquet/leaf.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cstring>

#include <hmr/abi/spelling.hpp>

#include "base/arithmetic.hpp"
#include "data/batch_layout.hpp"
#include "formats/nested/columnar_values.hpp"
#include "formats/nested/wire_form.hpp"
#include "formats/parquet/hybrid_encoding.hpp"
#include "formats/parquet/page_reader.hpp"

namespace hmr::detail::parquet_file {
namespace {

// A byte array may have any length, as long as its extra bytes only extend the sign.
Int128 decimal_of(std::string_view bytes) {
  for (; bytes.size() > sizeof(Int128); bytes.remove_prefix(1)) {
    if (bytes[0] != ((bytes[1] & 0x80) != 0 ? '\xff' : '\0'))
      throw std::runtime_error("a decimal has over 38 digits");
  }
  return bytes.empty() ? 0 : load_big_endian(bytes.data(), bytes.size());
}

// The text of a decimal of up to 256 bits, by long division.
std::string wide_decimal_text(std::string_view bytes, int scale) {
  constexpr std::size_t kMostBytes = 32;
  if (bytes.size() > kMostBytes)
    throw std::runtime_error(fmt::format("a decimal has over {} digits", kMostDigits));
  std::vector<std::uint8_t> magnitude(bytes.begin(), bytes.end());
  const bool is_negative = !magnitude.empty() && magnitude.front() >= 0x80;
  if (is_negative) {
    for (std::uint8_t& byte : magnitude) byte = ~byte;
    for (auto byte = magnitude.rbegin(); ++*byte == 0;) ++byte;
  }
  std::string text;
  while (std::ssize(text) <= scale || std::ranges::any_of(magnitude, std::identity())) {
    unsigned rest = 0;
    for (std::uint8_t& byte : magnitude) {
      rest = rest << 8 | byte;
      byte = rest / 10;
      rest %= 10;
    }
    text += static_cast<char>('0' + rest);
  }
  if (scale != 0) text.insert(scale, ".");
  if (is_negative) text += '-';
  return {text.rbegin(), text.rend()};
}

// An INT96 has the nanoseconds of the day, and then the Julian day.
Int128 nanoseconds_of_int96(std::string_view bytes) {
  constexpr std::int64_t kJulianDayOf1970 = 2'440'588;
  const auto of_day = load_unaligned<std::int64_t>(bytes.data());
  const auto day = load_unaligned<std::int32_t>(bytes.data() + sizeof(of_day));
  return Int128{day - kJulianDayOf1970} * 86'400'000'000'000 + of_day;
}

// Collects the values of a dictionary or of a leaf's pages.
class LeafValues {
 public:
  LeafValues(const Column& column, const ColumnarType& type) : column_(column), type_(type) {}

  [[nodiscard]] std::size_t size() const { return array_.size; }

  void reserve(std::size_t count) {
    type_.kind == ColumnarType::kText ? array_.texts.reserve(count)
                                      : numbers_.reserve(count * type_.bytes / 2);
  }

  void add_plain(const Buffer& plain, std::size_t count) {
    std::string_view rest = plain.text();
    const auto take = [&](std::size_t size) { return take_bytes(rest, size); };
    array_.size += count;
    const bool is_text = type_.kind == ColumnarType::kText;
    if (column_.type == PhysicalType::kBoolean) {
      const std::string_view bits = take(divide_up(count, 8));
      for (std::size_t i = 0; i < count; ++i) numbers_.put_flag((bits[i / 8] >> i % 8 & 1) != 0);
    } else if (!is_text && type_.bytes != sizeof(Int128)) {
      numbers_.put(take(count * type_.bytes));
    } else {
      if (count > rest.size()) throw Damaged("a page");  // each value takes a byte at least
      if (is_text) array_.owners.push_back(plain);
      const bool is_int96 = column_.type == PhysicalType::kInt96;
      for (std::size_t i = 0; i < count; ++i) {
        std::uint32_t size = is_int96 ? 12 : column_.fixed_bytes;
        if (column_.type == PhysicalType::kByteArray)
          std::memcpy(&size, take(sizeof(size)).data(), sizeof(size));
        if (is_text) {
          array_.texts.push_back(take(size));
          continue;
        }
        const Int128 number = is_int96 ? nanoseconds_of_int96(take(size)) : decimal_of(take(size));
        std::memcpy(numbers_.extend(sizeof(number)), &number, sizeof(number));
      }
    }
  }

  // Booleans that take a byte or an index each.
  template <class Flags>
  void add_flags(const Flags& flags) {
    array_.size += flags.size();
    for (const auto flag : flags) numbers_.put_flag(flag != 0);
  }

  void add_entries(const LeafValues& dictionary, std::span<const std::uint32_t> indices) {
    array_.size += indices.size();
    if (type_.kind == ColumnarType::kText) {
      for (const std::uint32_t index : indices)
        array_.texts.push_back(dictionary.array_.texts[index]);
      array_.owners.insert(array_.owners.end(), dictionary.array_.owners.begin(),
                           dictionary.array_.owners.end());
      return;
    }
    std::byte* out = numbers_.extend(indices.size() * type_.bytes);
    with_width(type_.bytes, [&, entries = dictionary.numbers_.text().data()](auto width) {
      for (const std::uint32_t index : indices)
        std::memcpy(std::exchange(out, out + width), entries + index * width, width);
    });
  }

  ColumnarArray finish() && {
    if (type_.kind == ColumnarType::kText && column_.annotation == Annotation::kDecimal) {
      set_texts(array_,
                [&](std::size_t i) { return wide_decimal_text(array_.texts[i], type_.scale); });
    }
    array_.numbers = array_.owners.emplace_back(numbers_.bytes()).data();
    return std::move(array_);
  }

 private:
  const Column& column_;
  const ColumnarType& type_;
  ColumnarArray array_;
  WireBuffer numbers_;
};

// Returns the number of entries that it has made room for.
std::size_t reserve_levels(Leaf& leaf, const Chunk& chunk) {
  constexpr std::uint64_t kMostReserved = std::uint64_t{1} << 24;  // the footer may be damaged
  const std::size_t expected = std::min(chunk.values, kMostReserved);
  leaf.repetition.reserve(expected);
  leaf.definition.reserve(expected);
  return expected;
}

// Appends a page's levels. `scratch` has room for them.
void add_levels(const Buffer& encoded, std::size_t count, int most, std::uint32_t* scratch,
                std::vector<std::uint8_t>& levels) {
  const auto highest = static_cast<std::uint32_t>(most);
  if (most == 0 || is_one_run(encoded.text(), count, highest))
    return levels.resize(levels.size() + count, highest);
  if (decode_hybrid(encoded.text(), std::bit_width(highest), count, scratch) > highest)
    throw Damaged("a page");
  levels.insert(levels.end(), scratch, scratch + count);
}

}  // namespace

Leaf decode_leaf(const ReadableFile& file, const Column& column, const ColumnarType& type,
                 const Chunk& chunk, bool wants_values) {
  Leaf leaf;
  LeafValues values(column, type);
  LeafValues dictionary(column, type);
  const std::size_t expected = reserve_levels(leaf, chunk);
  if (wants_values) values.reserve(expected);
  PageReader reader(file, column, chunk);
  for (Buffer scratch; leaf.definition.size() < chunk.values;) {
    const RawPage page = reader.next();
    if (page.is_dictionary) {
      if (wants_values) dictionary.add_plain(decompress(page, 0, 0).values, page.values);
      continue;
    }
    if (page.values > chunk.values - leaf.definition.size()) throw Damaged("a page's header");
    const PageContent content =
        decompress(page, column.max_repetition_level, column.max_definition_level);
    scratch.grow(page.values * sizeof(std::uint32_t) + kSlack);
    auto* const numbers = reinterpret_cast<std::uint32_t*>(scratch.data());
    add_levels(content.repetition, page.values, column.max_repetition_level, numbers,
               leaf.repetition);
    add_levels(content.definition, page.values, column.max_definition_level, numbers,
               leaf.definition);
    const std::size_t count =
        std::ranges::count(std::span(leaf.definition).last(page.values),
                           static_cast<std::uint8_t>(column.max_definition_level));
    if (!wants_values || count == 0) continue;
    if (page.encoding == kPlain) {
      values.add_plain(content.values, count);
    } else if (page.uses_dictionary()) {
      decode_indices(page, content.values, count, dictionary.size(), numbers);
      values.add_entries(dictionary, {numbers, count});
    } else {
      if (column.type != PhysicalType::kBoolean) throw Damaged("a page");
      decode_indices(page, content.values, count, 2, numbers);
      values.add_flags(std::span(numbers, count));
    }
  }
  leaf.values = std::move(values).finish();
  return leaf;
}

Leaf decode_leaf(const ReadableFile& file, const Column& column, const ColumnarType& type,
                 const Chunk& chunk, const ParquetFooter& plugin, std::size_t group) {
  Leaf leaf;
  LeafValues values(column, type);
  values.reserve(reserve_levels(leaf, chunk));
  plugin.read_leaf(file, group, column.leaf, [&](const PlainPage& page) {
    leaf.repetition.insert(leaf.repetition.end(), page.repetition.begin(), page.repetition.end());
    leaf.definition.insert(leaf.definition.end(), page.definition.begin(), page.definition.end());
    if (type.kind == ColumnarType::kNull) return;
    column.type == PhysicalType::kBoolean
        ? values.add_flags(page.plain)
        : values.add_plain(copy_with_slack(page.plain), page.count);
  });
  leaf.values = std::move(values).finish();
  return leaf;
}

}  // namespace hmr::detail::parquet_file
