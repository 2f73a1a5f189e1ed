// The kernel of gpu/kernels/csv_kernels.hpp. It takes only rows whose meaning is beyond doubt, and
// gives them the values that the CPUs' reader would. Every other row is left to that reader, which
// alone knows how to skip it, to read it or to report it.
#include <string_view>

#include <hmr/abi/spelling.hpp>
#include <hmr/core/parse.hpp>

#include "base/value_words.hpp"
#include "cuda/rows.cuh"

namespace hmr::detail::steps {
namespace {

struct FieldText {
  std::string_view text;  // without the quotes around it
  bool is_quoted = false;
  std::uint32_t doubled_quotes = 0;
};

// Splits one line at its separators.
class LineTokenizer {
 public:
  __device__ LineTokenizer(CellBytes line, const PlainDialect& dialect)
      : dialect_(dialect),
        at_(reinterpret_cast<const char*>(line.data)),
        end_(at_ + line.size - 1) {
    while (end_ != at_ && end_[-1] == '\r') --end_;
    is_plain_ = at_ != end_ && *at_ != '#' && *at_ != dialect.comment;
  }

  [[nodiscard]] __device__ bool has_more() const { return is_plain_ && at_ <= end_; }
  // A row that has only blanks and quotes may or may not be a record.
  [[nodiscard]] __device__ bool was_plain() const { return is_plain_ && has_content_; }

  __device__ FieldText next() {
    const FieldText field = dialect_.quotes && at_ != end_ && *at_ == '"' ? quoted() : unquoted();
    ++at_;
    return field;
  }

 private:
  __device__ void note(char c) { has_content_ |= c > ' ' && c != '"' && (c & 0x80) == 0; }

  __device__ FieldText unquoted() {
    const char* begin = at_;
    for (; at_ != end_ && *at_ != dialect_.separator; ++at_) {
      note(*at_);
      if (*at_ == '"' && *begin == ' ') is_plain_ = false;  // it may open quotes
    }
    const char* end = at_;
    while (dialect_.trims && begin != end && *begin == ' ') ++begin;
    while (dialect_.trims && begin != end && end[-1] == ' ') --end;
    return {{begin, static_cast<std::size_t>(end - begin)}};
  }

  __device__ FieldText quoted() {
    const char* const begin = ++at_;
    std::uint32_t doubled = 0;
    for (; at_ != end_; ++at_) {
      note(*at_);
      if (*at_ != '"') continue;
      if (at_ + 1 == end_ || at_[1] != '"') break;
      ++doubled;
      ++at_;
    }
    const std::string_view text(begin, at_ - begin);
    is_plain_ &= at_ != end_ && (++at_ == end_ || *at_ == dialect_.separator);
    return {text, true, doubled};
  }

  const PlainDialect& dialect_;
  const char* at_;
  const char* end_;
  bool is_plain_;
  bool has_content_ = false;
};

// It refuses overlong forms, surrogates, and code points beyond U+10FFFF.
__device__ bool is_utf8(std::string_view text) {
  for (std::size_t at = 0; at < text.size();) {
    const auto lead = static_cast<unsigned char>(text[at++]);
    if (lead < 0x80) continue;
    const unsigned more = lead < 0xe0 ? 1 : lead < 0xf0 ? 2 : 3;
    if (lead < 0xc2 || lead > 0xf4 || more > text.size() - at) return false;
    std::uint32_t point = lead & 0x3f >> more;
    for (unsigned i = 0; i < more; ++i, ++at) {
      if ((text[at] & 0xc0) != 0x80) return false;
      point = point << 6 | (text[at] & 0x3f);
    }
    const std::uint32_t least = more == 1 ? 0x80 : more == 2 ? 0x800 : 0x10000;
    if (point < least || point > 0x10ffff || (point >= 0xd800 && point < 0xe000)) return false;
  }
  return true;
}

__device__ void copy_text(const FieldText& field, std::byte* to) {
  for (std::size_t at = 0; at < field.text.size(); ++at) {
    *to++ = static_cast<std::byte>(field.text[at]);
    if (field.is_quoted && field.text[at] == '"') ++at;
  }
}

template <class T>
__device__ bool store(const std::optional<T>& value, std::byte* to) {
  if (value) *reinterpret_cast<T*>(to) = *value;
  return value.has_value();
}

template <class Wide>
__device__ bool store_integer(Str text, unsigned bytes, std::byte* to) {
  const std::optional<Wide> value = parse<Wide>(text);
  const unsigned unused = 64 - 8 * bytes;
  if (!value || static_cast<Wide>(*value << unused) >> unused != *value) return false;
  switch (bytes) {
    case 1: return store<std::uint8_t>(*value, to);
    case 2: return store<std::uint16_t>(*value, to);
    case 4: return store<std::uint32_t>(*value, to);
    default: return store<std::uint64_t>(*value, to);
  }
}

__device__ bool store_value(std::string_view text, const ColumnType& type, char mark,
                            std::byte* to) {
  if (type.logical_type == LogicalType::kDate) return store(iso_date(text), to);
  if (type.logical_type == LogicalType::kDecimal) {
    return type.element_bytes == kWord ? store(decimal_units(text, type.scale, mark), to)
                                       : store(decimal_units<Int128>(text, type.scale, mark), to);
  }
  const Str number(text.data(), text.size());
  switch (type.kind) {
    case ElementKind::kBool: return store(parse_bool(text), to);
    case ElementKind::kSigned: return store_integer<std::int64_t>(number, type.element_bytes, to);
    case ElementKind::kUnsigned:
      return store_integer<std::uint64_t>(number, type.element_bytes, to);
    default:
      return type.element_bytes == kWord ? store(parse<double>(number), to)
                                         : store(parse<float>(number), to);
  }
}

// Returns false if the field is not plain. The fixed columns start as zeros.
__device__ bool convert(const ParseCsv& task, const ParsedField& field, const FieldText& found,
                        std::uint64_t row) {
  const ColumnType& type = field.type;
  const std::uint64_t length = found.text.size() - found.doubled_quotes;
  if (task.only_measures) {
    if (!type.is_variable()) return true;
    field.lengths[row] = length;
    return length <= kMaxFieldBytes && is_utf8(found.text);
  }
  const bool is_text = type.kind == ElementKind::kChar;
  if (field.is_optional) {
    if (is_text ? length == 0 && !found.is_quoted : is_word_for_absent(found.text)) return true;
    field.flags[row] = true;
  }
  std::byte* const to = field.to.values + start_of(field.to, row);
  if (!is_text) return store_value(found.text, type, task.dialect.decimal_mark, to);
  if (!type.is_variable() && (type.elements == 1 ? length != 1 : length > type.elements)) {
    return false;
  }
  copy_text(found, to);
  return true;
}

// Empty fields may follow the last column, as they do where every field ends in a separator.
__device__ bool parse_row(const ParseCsv& task, std::uint64_t row) {
  LineTokenizer tokenizer(cell_of(task.lines, row), task.dialect);
  const ParsedField* field = task.fields;
  const ParsedField* const end = field + task.field_count;
  std::uint32_t source = 0;
  for (; tokenizer.has_more(); ++source) {
    const FieldText found = tokenizer.next();
    if (source >= task.dialect.columns && !found.text.empty()) return false;
    for (; field != end && field->source == source; ++field) {
      if (!convert(task, *field, found, row)) return false;
    }
  }
  return tokenizer.was_plain() && source >= task.dialect.columns;
}

HMR_KERNEL parse_csv(HMR_ARGUMENT ParseCsv task) {
  for_each_in_grid(task.rows, [&](std::uint64_t row) {
    if (!parse_row(task, row)) *task.has_failed = 1;
  });
}

}  // namespace

HMR_DEFINE_LAUNCH(ParseCsv, parse_csv, kernel.rows)

}  // namespace hmr::detail::steps
