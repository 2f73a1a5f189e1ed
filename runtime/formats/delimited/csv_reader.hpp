#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "formats/bad_row_log.hpp"
#include "formats/date_order.hpp"
#include "formats/delimited/csv_layout.hpp"
#include "source/file_source.hpp"

namespace hmr::detail {

// The source of read_csv. A row belongs to the split in which it starts. Nothing near a line end
// tells whether it is within quotes, so a first pass over the splits finds that out.
class CsvSource final : public FileSource<CsvLayout> {
 public:
  CsvSource(const TaskRunner& runner, InputPaths& input, Schema schema,
            const std::vector<Field>& fields, const CsvOptions& options);

  void prepare(const TaskRunner& runner, std::uint64_t end) override;
  CounterDeltas conclude(Channel& channel) override {
    return bad_rows_.conclude(channel, splits());
  }

  [[nodiscard]] SplitData read(std::uint64_t split, Buffer& scratch) const override;
  [[nodiscard]] std::string locate(std::uint64_t split, std::uint64_t position) const override;

 private:
  struct Quoting {
    bool starts_inside = false;
    bool ends_inside = false;
  };

  [[nodiscard]] Lines rows_of(std::uint64_t split, Buffer& scratch) const;
  Batch convert(const Extent& extent, FieldTexts& cells) const;

  Schema schema_;
  std::vector<Field> fields_;
  bool has_quotes_;
  std::vector<Quoting> quoting_;  // of the lines that start in each split that has been prepared
  mutable DateOrders date_orders_;
  mutable BadRowLog bad_rows_;
};

}  // namespace hmr::detail
