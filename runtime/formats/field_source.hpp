// The base of the readers of CSV and JSON, whose rows have a text for each field of a record.
// A reader only finds those texts. This converts them, and handles bad rows and the order of dates.
#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "formats/bad_row_log.hpp"
#include "formats/field_texts.hpp"
#include "formats/text_source.hpp"

namespace hmr::detail {

// Layout is FieldLayout, or is derived from it.
template <class Layout>
class FieldSource : public TextSource<Layout> {
 public:
  CounterDeltas conclude(Channel& channel) override {
    return bad_rows_.conclude(channel, this->splits());
  }

 protected:
  template <class Inspect>
  FieldSource(const FileScan& scan, const Inspect& inspect, std::vector<Field> fields,
              const BadRows& rule)
      : TextSource<Layout>(scan, inspect),
        fields_(std::move(fields)),
        bad_rows_(scan.runner, rule) {}

  [[nodiscard]] const std::vector<Field>& fields() const { return fields_; }

  // Records that a split which a GPU parses has been read, and has no bad row.
  void note_clean(std::uint64_t index, const TextSpan& rows) const {
    const auto split = this->split_at(index);
    bad_rows_.note(index, split.file, split.layout, rows, {});
  }

  // Reads the rows that start in split number `index`.
  virtual TextSpan read_rows(std::uint64_t index, Buffer& scratch) const {
    const auto [file, layout, begin, end] = this->split_at(index);
    return read_lines(file, layout, begin, end, scratch, kMaxRowBytes);
  }
  // Reads about the rows from `begin`, where one starts, up to `end`. The last may be cut short.
  virtual std::string_view read_some(const InputFile& file, const Layout& layout,
                                     std::uint64_t begin, std::uint64_t end,
                                     Buffer& scratch) const {
    return read_lines(file, layout, begin, end, scratch, kMaxRowBytes).text;
  }

  // `held` are the fields that the file holds.
  [[nodiscard]] virtual FieldTexts find_texts(std::string_view rows, const Layout& layout,
                                              std::span<const Field> held) const = 0;

  // Is called for each split that has been parsed. It may add to the reasons of the bad rows.
  virtual void note_parsed(std::uint64_t /*index*/, const TextSpan& /*rows*/,
                           std::vector<BadRow>& /*bad*/) const {}
  // How many bytes of `lines`, which start with a row, are complete rows.
  [[nodiscard]] virtual std::size_t whole_rows(std::string_view lines,
                                               const Layout& /*layout*/) const {
    return lines.size();
  }

 private:
  struct FileDateOrder {
    std::mutex mutex;
    bool is_known = false;
    std::optional<DateOrder> order;
  };

  ParsedRows parse(std::uint64_t index, Buffer& scratch) const final {
    const auto split = this->split_at(index);
    const TextSpan rows = read_rows(index, scratch);
    FieldTexts texts =
        find_texts(rows.text, split.layout, split.layout.origins.held_among(fields_));
    ParsedRows parsed{convert_fields(texts, this->schema(), fields_, split.layout,
                                     [&] { return date_order_of(split.file, split.layout); })};
    note_parsed(index, rows, texts.bad);
    bad_rows_.note(index, split.file, split.layout, rows, std::move(texts.bad));
    parsed.offsets.resize(texts.rows.size());
    std::ranges::transform(texts.rows, parsed.offsets.begin(),
                           [&](std::string_view row) { return rows.offset_of(row); });
    return parsed;
  }

  // The first date that shows an order decides for its whole file. Each rank searches once, and
  // only when a date needs it, so ISO dates cost no second pass.
  std::optional<DateOrder> date_order_of(const InputFile& file, const Layout& layout) const {
    constexpr std::uint64_t kStride = std::uint64_t{256} << 10;
    std::unique_lock all(mutex_);
    FileDateOrder& found = date_orders_[&file];
    all.unlock();
    const std::scoped_lock lock(found.mutex);
    Buffer scratch;
    const std::vector<Field> held =
        found.is_known ? std::vector<Field>() : layout.origins.held_among(fields_);
    for (std::uint64_t begin = layout.start, stride = kStride;
         !found.is_known && !found.order && begin < file.size;) {
      const std::string_view lines = read_some(file, layout, begin, begin + stride, scratch);
      found.order = first_date_order(find_texts(lines, layout, held), held);
      const std::size_t whole = whole_rows(lines, layout);
      // The split that holds a quote which stays open reports that error.
      if (whole == 0 && (stride > kMaxRowBytes || begin + stride >= file.size)) break;
      stride = whole == 0 ? 2 * stride : kStride;
      begin += whole;
    }
    found.is_known = true;
    return found.order;
  }

  std::vector<Field> fields_;
  mutable BadRowLog bad_rows_;
  mutable std::mutex mutex_;
  mutable std::map<const InputFile*, FileDateOrder> date_orders_;
};

}  // namespace hmr::detail
