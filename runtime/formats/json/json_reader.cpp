// read_json, in which each file is one array. An element belongs to the split in which it starts,
// which is just after a comma or the opening bracket. Nothing near a comma tells whether it is one
// of the array's own, so a first pass finds the depth at which each split starts.
#include <algorithm>
#include <cstring>

#include "formats/json/json_source.hpp"
#include "formats/json/json_structure.hpp"
#include "source/map_tasks.hpp"

namespace hmr::detail {
namespace {

constexpr std::string_view kJsonBlanks = " \t\r\n";
constexpr std::uint64_t kLookAround = 4096;  // most elements and most blanks end within this

// Its `start` is after the opening bracket.
struct ArrayLayout : FieldLayout {
  std::uint64_t end = 0;  // after the closing bracket

  auto fields() { return std::tuple_cat(FieldLayout::fields(), std::tie(end)); }
};

// The position and the value of the first byte from `begin` on that is no blank, or else the file's
// size.
std::pair<std::uint64_t, char> first_visible(const InputFile& file, std::uint64_t begin) {
  for (Buffer scratch; begin < file.size; begin += kLookAround) {
    const std::string_view text = file.read(begin, begin + kLookAround, scratch);
    if (const std::size_t at = text.find_first_not_of(kJsonBlanks); at != std::string_view::npos)
      return {begin + at, text[at]};
  }
  return {file.size, '\0'};
}

// The position after the last byte before `end` that is not among `skipped`, and that byte.
std::pair<std::uint64_t, char> last_other_than(std::string_view skipped, const InputFile& file,
                                               std::uint64_t end) {
  for (Buffer scratch; end != 0;) {
    const std::uint64_t begin = end - std::min(end, kLookAround);
    const std::string_view text = file.read(begin, std::exchange(end, begin), scratch);
    if (const std::size_t at = text.find_last_not_of(skipped); at != std::string_view::npos)
      return {begin + at + 1, text[at]};
  }
  return {0, '\0'};
}

ArrayLayout inspect_array(const InputFile& file, std::span<const Field> fields,
                          const JsonlOptions& options) {
  ArrayLayout layout{inspect_json(file, fields, options)};
  const auto [open, opening] = first_visible(file, layout.start);
  layout.start = layout.end = file.size;
  if (open == file.size) return layout;
  if (opening != '[')
    fail_at(
        file, layout, open,
        "expected a file that is one JSON array; read_jsonl reads one with an object on each line");
  const auto [end, closing] = last_other_than(kJsonBlanks, file, file.size);
  if (closing != ']')
    fail_at(file, layout, end - 1,
            "the file does not end with the ] of its array: it is cut short, or goes on after it");
  layout.end = end;
  layout.start = first_visible(file, open + 1).first + 1 == end ? end : open + 1;
  return layout;
}

class JsonArraySource final : public JsonSource<ArrayLayout> {
 public:
  JsonArraySource(const FileScan& scan, const std::vector<Field>& fields,
                  const JsonlOptions& options)
      : JsonSource(
            scan, [&](const InputFile& file) { return inspect_array(file, fields, options); },
            fields, options.bad_rows),
        stops_at_bad_row_(options.bad_rows.hmr_parts().first == 0) {}

  void prepare(const TaskRunner& runner, std::uint64_t end) override {
    const std::uint64_t first = splits_.size();
    if (end <= first) return;
    const std::vector<JsonEffect> effects =
        map_tasks<JsonEffect>(runner, "find elements", runs(), {first, end},
                              [&](std::uint64_t split) { return effect_of_split(split); });
    for (const JsonEffect& effect : effects) {
      const bool is_first = find_part(splits_.size()).second == 0;
      JsonState state =
          is_first ? JsonState() : splits_.back().effect.after(splits_.back().at_start);
      state.is_escaped = effect.starts_escaped;
      splits_.push_back({state, effect});
    }
  }

 private:
  // A split's scan starts one byte before it, so that it sees the comma before its first element.
  struct ScannedSplit {
    JsonState at_start;
    JsonEffect effect;
  };

  std::uint64_t count_splits(const Part& part) const override {
    return divide_up(part.layout.end - part.layout.start, split_bytes());
  }

  // From where up to where the commas before a split's elements lie.
  [[nodiscard]] std::pair<std::uint64_t, std::uint64_t> scanned_range(std::uint64_t split) const {
    const auto [file, layout, begin, end] = split_at(split);
    return {std::max(begin - 1, layout.start), std::min(end, layout.end) - 1};
  }

  [[nodiscard]] JsonEffect effect_of_split(std::uint64_t split) const {
    static thread_local Buffer scratch;
    const InputFile& file = split_at(split).file;
    const auto [begin, end] = scanned_range(split);
    const std::string_view text = file.read(begin - 1, end, scratch);
    const bool is_escaped =
        text.front() == '\\' && (begin - last_other_than("\\", file, begin).first) % 2 != 0;
    return effect_of_json(text.substr(1), is_escaped);
  }

  // Returns the split's elements, each with the comma or the bracket after it.
  TextSpan read_rows(std::uint64_t split, Buffer& scratch) const override {
    const auto [file, layout, own_begin, own_end] = split_at(split);
    const auto [begin, end] = scanned_range(split);
    const auto& [at_start, effect] = splits_[split];
    // An unmatched closing bracket is reported by the earlier split that contains it.
    if (at_start.depth < 0) return {{}, begin};
    for (std::uint64_t further = kLookAround;; further *= 4) {
      const std::string_view text =
          file.read(begin - 1, std::min(end + further, layout.end), scratch).substr(1);
      std::size_t first = own_begin == layout.start ? 0 : std::string_view::npos;
      const auto note_first = [&](std::size_t at) {
        if (text[at] == ',') first = at + 1;
        return false;
      };
      if (first != 0) for_each_element_end(text.substr(0, end - begin), at_start, note_first);
      if (first == std::string_view::npos) return {{}, begin};
      const std::size_t own = end - begin;
      JsonState at_end = effect.after(at_start);
      const std::size_t plain = text.substr(0, own).find_last_not_of('\\') + 1;
      at_end.is_escaped = ((own - plain) % 2 != 0) != (plain == 0 && at_start.is_escaped);
      std::size_t last = 0;
      // If the array closes within the split, all its elements are passed, to find the place.
      const std::size_t from = at_end.depth < 0 ? first : own;
      for_each_element_end(text.substr(from), at_end.depth < 0 ? JsonState() : at_end,
                           [&](std::size_t at) {
                             last = from + at + 1;
                             return last <= own && text[last - 1] == ',';
                           });
      if (last != 0) return {text.substr(first, last - first), begin + first};
      const bool is_too_long = text.size() - own > kMaxRowBytes;
      if (!is_too_long && begin + text.size() < layout.end) continue;
      const std::uint64_t open = begin + first + whole_rows(text.substr(first), layout);
      fail_at(file, layout, first_visible(file, open).first,
              fmt::format("a quote or a bracket in this element is {}",
                          is_too_long ? fmt::format("not closed within the limit of {} MiB",
                                                    kMaxRowBytes >> 20)
                                      : "never closed"));
    }
  }

  std::string_view read_some(const InputFile& file, const ArrayLayout& /*layout*/,
                             std::uint64_t begin, std::uint64_t end,
                             Buffer& scratch) const override {
    return file.read(begin, end, scratch);
  }

  std::size_t whole_rows(std::string_view text, const ArrayLayout& /*layout*/) const override {
    std::size_t bytes = 0;
    for_each_element_end(text, {}, [&](std::size_t at) { return (bytes = at + 1) != 0; });
    return bytes;
  }

  FieldTexts find_texts(std::string_view rows, const ArrayLayout& layout,
                        std::span<const Field> held) const override {
    RowParser parser(held, layout, RowParser::kElements);
    std::size_t start = 0;
    std::string_view closing;
    for_each_element_end(rows, {}, [&](std::size_t end) {
      std::string_view element = rows.substr(start, end - start);
      element.remove_prefix(std::min(element.find_first_not_of(kJsonBlanks), element.size()));
      parser.add(element.substr(0, element.find_last_not_of(kJsonBlanks) + 1));
      start = end + 1;
      if (rows[end] != ',') closing = rows.substr(end, 1);
      return closing.empty();
    });
    FieldTexts texts = finish(std::move(parser));
    if (!closing.empty())
      texts.bad.push_back({closing, "this bracket closes the array, but the file goes on", true});
    return texts;
  }

  // A whole array may be on one line, so the element that stops the job is also counted.
  void note_parsed(std::uint64_t split, const TextSpan& rows,
                   std::vector<BadRow>& bad) const override {
    JsonSource::note_parsed(split, rows, bad);
    // `find_texts` reports every closing bracket, since it cannot tell the file's last one.
    std::erase_if(bad, [&](const BadRow& row) {
      return !row.text.empty() && rows.offset_of(row.text) + 1 == split_at(split).layout.end;
    });
    const auto position = [&](const BadRow& row) {
      return stops_at_bad_row_ || row.is_fatal ? rows.offset_of(row.text) : UINT64_MAX;
    };
    const auto first = std::ranges::min_element(bad, {}, position);
    if (first == bad.end() || position(*first) == UINT64_MAX) return;
    first->why =
        fmt::format("element {}: {}", 1 + elements_before(split, position(*first)), first->why);
  }

  [[nodiscard]] std::uint64_t elements_before(std::uint64_t split, std::uint64_t position) const {
    constexpr std::uint64_t kChunkBytes = std::uint64_t{1} << 20;
    const auto [file, layout, begin, end] = split_at(split);
    Buffer scratch;
    JsonState state;
    std::uint64_t count = 0;
    for (std::uint64_t at = layout.start; at < position; at += kChunkBytes) {
      const std::string_view text = file.read(at, std::min(at + kChunkBytes, position), scratch);
      state = for_each_element_end(text, state, [&](std::size_t /*at*/) { return ++count != 0; });
    }
    return count;
  }

  bool stops_at_bad_row_;
  std::vector<ScannedSplit> splits_;  // those that have been prepared
};

}  // namespace

NodePtr json_node(const EnginePtr& engine, std::vector<std::string> paths,
                  const NamedSchema& record, const JsonlOptions& options) {
  return json_source_node<JsonArraySource>(engine, "read_json", std::move(paths), record, options);
}

}  // namespace hmr::detail
