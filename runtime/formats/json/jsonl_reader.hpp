#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "formats/bad_row_log.hpp"
#include "formats/date_order.hpp"
#include "source/text_source.hpp"

namespace hmr::detail {

// The source of read_jsonl.
class JsonlSource final : public FileSource<TextLayout> {
 public:
  JsonlSource(const TaskRunner& runner, InputPaths& input, Schema schema, std::vector<Field> fields,
              const JsonlOptions& options);

  CounterDeltas conclude(Channel& channel) override {
    return bad_rows_.conclude(channel, splits());
  }

  [[nodiscard]] SplitData read(std::uint64_t split, Buffer& scratch) const override;
  [[nodiscard]] std::string locate(std::uint64_t split, std::uint64_t position) const override;

 private:
  struct Parsed {
    Lines lines;
    FieldTexts cells;
    Batch batch{};
  };

  [[nodiscard]] FieldTexts cut_lines(std::string_view lines, char newline) const;
  [[nodiscard]] std::optional<DateOrder> find_date_order(const InputFile& file,
                                                         TextLayout layout) const;
  [[nodiscard]] Parsed parse(std::uint64_t split, Buffer& scratch) const;

  Schema schema_;
  std::vector<Field> fields_;
  ParseOptions parsing_;
  std::vector<std::string> labels_;
  mutable DateOrders date_orders_;
  mutable BadRowLog bad_rows_;
};

}  // namespace hmr::detail
