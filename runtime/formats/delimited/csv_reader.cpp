// read_csv. A row belongs to the split in which it starts. Nothing near a line end tells whether it
// is within quotes, so a first pass over all splits finds that out.
#include <fmt/core.h>

#include <utility>

#include "formats/delimited/csv_layout.hpp"
#include "formats/field_source.hpp"
#include "formats/file_node.hpp"
#include "source/map_tasks.hpp"

namespace hmr::detail {
namespace {

void check_options(const CsvOptions& options, std::span<const Field> fields) {
  const auto require = [](bool holds, const char* why) {
    if (!holds) throw Error(fmt::format("read_csv: {}", why));
  };
  require(std::string_view("\"\r\n\0", 4).find(options.separator.value_or(',')) ==
              std::string_view::npos,
          "`separator` cannot be a quote, a line end or a zero");
  require(options.decimal_mark.value_or('.') == '.' || options.decimal_mark == ',',
          "`decimal_mark` must be '.' or ','");
  const auto is_free = [&](char c) {
    return c != options.separator &&
           std::string_view("\r\n\0", 3).find(c) == std::string_view::npos;
  };
  require(!options.escape || is_free(*options.escape),
          "`escape` cannot be the separator, a line end or a zero");
  require(!options.comment || (is_free(*options.comment) && options.comment != '"'),
          "`comment` cannot be the separator, a quote, a line end or a zero");
  check_first_year("read_csv", options.first_year);
  require(options.columns.empty() || all_have_names(fields),
          "`columns` is for a struct, whose fields have names");
}

class CsvSource final : public FieldSource<CsvLayout> {
 public:
  CsvSource(const FileScan& scan, const std::vector<Field>& fields, const CsvOptions& options)
      : FieldSource(
            scan, [&](const InputFile& file) { return inspect_csv(file, fields, options); }, fields,
            options.bad_rows),
        has_quotes_(options.quotes) {}

  // Finds how each split ends for either way that it could start, and then chains those results.
  void prepare(const TaskRunner& runner, std::uint64_t end) override {
    const std::uint64_t first = quoting_.size();
    if (end <= first) return;
    quoting_.resize(end);
    if (!has_quotes_) return;
    const auto scan = [&](std::uint64_t split) -> std::optional<QuoteEffect> {
      static thread_local Buffer scratch;
      const auto [file, layout, begin, stop] = split_at(split);
      const QuoteEffect effect = quote_effect(
          read_lines(file, layout, begin, stop, scratch, kMaxRowBytes).text, layout.dialect);
      if (!effect.from_outside && effect.from_inside) return std::nullopt;
      return effect;
    };
    const std::vector<QuoteEffect> effects =
        map_tasks<QuoteEffect>(runner, "find quotes", runs(), {first, end}, scan);
    for (std::uint64_t split = first; split < end; ++split) {
      const bool starts_inside = find_part(split).second != 0 && quoting_[split - 1].ends_inside;
      quoting_[split] = {starts_inside, effects[split - first].ends_inside(starts_inside)};
    }
  }

  [[nodiscard]] bool is_csv() const override { return true; }

  [[nodiscard]] std::optional<PlainCsv> plain_csv(std::uint64_t split) const override {
    std::optional<PlainCsv> format =
        describe_plain_rows(split_at(split).layout, schema(), fields());
    if (format) format->scratch_bytes = scratch_for_lines(split_bytes());
    return format;
  }

  // If a row proves not to be plain, `read` is called for the split too, and notes its bad rows.
  [[nodiscard]] TextInput read_verbatim(std::uint64_t split, Buffer& scratch) const override {
    const TextSpan rows = read_rows(split, scratch);
    note_clean(split, rows);
    return {rows.text.data(), rows.text.size(), split_at(split).layout.newline};
  }

 private:
  struct Quoting {
    bool starts_inside = false;
    bool ends_inside = false;
  };

  TextSpan read_rows(std::uint64_t split, Buffer& scratch) const override {
    const auto [file, layout, begin, end] = split_at(split);
    TextSpan lines = read_lines(file, layout, begin, end, scratch, kMaxRowBytes);
    const std::size_t first =
        quoting_[split].starts_inside ? end_of_open_row(lines.text, layout.dialect) : 0;
    if (first >= lines.text.size()) return {{}, begin};

    const std::size_t own = lines.text.size();
    std::size_t rest = quoting_[split].ends_inside ? std::string_view::npos : 0;
    for (std::uint64_t further = 1024; rest == std::string_view::npos; further *= 4) {
      const bool is_too_long = lines.text.size() - own >= kMaxRowBytes;
      if (is_too_long || lines.offset + lines.text.size() >= file.size) {
        const std::size_t open_row =
            first + bytes_of_whole_rows(lines.text.substr(first), layout.dialect);
        fail_at(file, layout, lines.offset + open_row,
                fmt::format("a quote in this row is {}{}",
                            is_too_long ? fmt::format("not closed within the limit of {} MiB",
                                                      kMaxRowBytes >> 20)
                                        : "never closed",
                            advice_on_quotes(lines.text.substr(open_row), layout.dialect)));
      }
      lines = read_lines(file, layout, begin, lines.offset + own + further, scratch, kMaxRowBytes);
      rest = end_of_open_row(lines.text.substr(own), layout.dialect);
    }
    return {lines.text.substr(first, own + rest - first), lines.offset + first};
  }

  FieldTexts find_texts(std::string_view rows, const CsvLayout& layout,
                        std::span<const Field> held) const override {
    return split_csv_rows(rows, layout, held);
  }

  void note_parsed(std::uint64_t /*split*/, const TextSpan& /*rows*/,
                   std::vector<BadRow>& bad) const override {
    for (BadRow& row : bad) {
      if (row.text.starts_with('#')) row.why += "; if it is a comment, set the option `comment`";
    }
  }

  std::size_t whole_rows(std::string_view lines, const CsvLayout& layout) const override {
    return bytes_of_whole_rows(lines, layout.dialect);
  }

  bool has_quotes_;
  std::vector<Quoting> quoting_;  // of the lines that start in each split that has been prepared
};

}  // namespace

template <>
void add_members(ArgumentDigest& digest, const CsvOptions& options) {
  const auto& [separator, decimal_mark, date_order, first_year, header, columns, renamed, encoding,
               quotes, trim, bad_rows, escape, comment] = options;
  digest.add_all(separator, decimal_mark, date_order, first_year, header, columns, renamed,
                 encoding, quotes, trim, bad_rows.hmr_parts(), escape, comment);
}

NodePtr csv_node(const EnginePtr& engine, std::vector<std::string> paths, const NamedSchema& record,
                 const CsvOptions& options) {
  const std::vector<Field> fields = fields_to_read("read_csv", record, options.renamed);
  check_options(options, fields);
  return fields_node<CsvSource>(
      engine, "read_csv",
      {std::move(paths), {options.encoding}, options.bad_rows.hmr_parts().second}, record.schema,
      fields, options);
}

}  // namespace hmr::detail
