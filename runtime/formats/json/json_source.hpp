// The base of read_jsonl and read_json, which differ in how they find the rows of a split.
#pragma once

#include <fmt/format.h>

#include <mutex>
#include <string>
#include <vector>

#include "base/fault.hpp"
#include "formats/field_source.hpp"
#include "formats/file_node.hpp"
#include "formats/json/row_parser.hpp"

namespace hmr::detail {

template <>
inline void add_members(ArgumentDigest& digest, const JsonlOptions& options) {
  const auto& [date_order, first_year, renamed, bad_rows, decimal_mark] = options;
  digest.add_all(date_order, first_year, renamed, bad_rows.hmr_parts());
  // Stored checkpoints of a job without this option keep their digest.
  if (decimal_mark) digest.add_all(decimal_mark);
}

inline FieldLayout inspect_json(const InputFile& file, std::span<const Field> fields,
                                const JsonlOptions& options) {
  const auto mark = options.decimal_mark ? ParseOptions::kPoint : ParseOptions::kUsualPoint;
  FieldLayout layout{
      inspect_text(file), {mark, options.date_order, options.first_year}, {file, fields}};
  const bool by_name = all_have_names(fields);
  for (const Field& field : layout.origins.held_among(fields)) {
    layout.labels.push_back(by_name ? "key " + in_quotes(field.name)
                                    : fmt::format("value {}", layout.labels.size() + 1));
  }
  return layout;
}

template <class Layout>
class JsonSource : public FieldSource<Layout> {
 public:
  // Programs leave out the keys whose values are null, so an optional key that no row has need not
  // be misspelt. It gets a warning, if the action has read all rows.
  CounterDeltas conclude(Channel& channel) override {
    const Summary mine{splits_read_,
                       {keys_.wanted.begin(), keys_.wanted.end()},
                       {keys_.found.begin(), keys_.found.end()},
                       {keys_.beside_exact.begin(), keys_.beside_exact.end()},
                       {keys_.used_loosely.begin(), keys_.used_loosely.end()}};
    std::uint64_t splits_read = 0;
    OptionalKeys keys;
    for (const Summary& own : all_gather(channel, mine)) {
      splits_read += own.splits;
      keys.wanted.insert(own.wanted.begin(), own.wanted.end());
      keys.found.insert(own.found.begin(), own.found.end());
      keys.beside_exact.insert(own.beside_exact.begin(), own.beside_exact.end());
      keys.used_loosely.insert(own.used_loosely.begin(), own.used_loosely.end());
    }
    for (const std::string& path : keys.used_loosely) {
      if (!keys.beside_exact.contains(path)) continue;
      throw Error(
          fmt::format("the JSON key {} matches a field loosely, but some rows have that field's "
                      "own key too: give {} a field of its own",
                      in_quotes(path), in_quotes(path)));
    }
    if (channel.rank() == 0 && splits_read >= this->splits()) {
      for (const std::string& path : keys.wanted) {
        if (keys.found.contains(path)) continue;
        print_warning(
            fmt::format("no row of the JSON input has the key {}, so that field is always absent: "
                        "is it misspelt?",
                        in_quotes(path)));
      }
    }
    return FieldSource<Layout>::conclude(channel);
  }

 protected:
  using FieldSource<Layout>::FieldSource;

  FieldTexts finish(RowParser&& parser) const {
    const std::scoped_lock lock(mutex_);
    parser.add_keys_to(keys_);
    return std::move(parser).finish();
  }

  void note_parsed(std::uint64_t /*index*/, const TextSpan& /*rows*/,
                   std::vector<BadRow>& /*bad*/) const override {
    const std::scoped_lock lock(mutex_);
    ++splits_read_;
  }

 private:
  struct Summary {
    std::uint64_t splits = 0;
    std::vector<std::string> wanted{};
    std::vector<std::string> found{};
    std::vector<std::string> beside_exact{};
    std::vector<std::string> used_loosely{};

    auto fields() { return std::tie(splits, wanted, found, beside_exact, used_loosely); }
  };

  mutable std::mutex mutex_;
  mutable OptionalKeys keys_;
  mutable std::uint64_t splits_read_ = 0;
};

template <class Source>
NodePtr json_source_node(const EnginePtr& engine, const char* name, std::vector<std::string> paths,
                         const NamedSchema& record, const JsonlOptions& options) {
  check_first_year(name, options.first_year);
  if (options.decimal_mark.value_or('.') != '.') {
    throw Error(
        fmt::format("{}: `decimal_mark` must be '.', as in JSON's own numbers. Read strings with "
                    "decimal commas as text",
                    name));
  }
  return fields_node<Source>(
      engine, name, {std::move(paths), {}, options.bad_rows.hmr_parts().second}, record.schema,
      fields_to_read(name, record, options.renamed, /*has_objects=*/true), options);
}

}  // namespace hmr::detail
