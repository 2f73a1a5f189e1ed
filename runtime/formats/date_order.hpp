// Whether a file's dates have the day or the month first. The first date that shows it decides for
// the whole file. It is looked for only when a date needs it, so ISO dates cost no second pass.
#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <span>

#include "formats/field_texts.hpp"
#include "io/input_file.hpp"

namespace hmr::detail {

// How much of a file a search reads at a time.
inline constexpr std::uint64_t kDateSearchBytes = std::uint64_t{256} << 10;

// Goes by rows, and within a row by fields.
std::optional<DateOrder> first_date_order(const FieldTexts& cells, std::span<const Field> fields);

// Remembers what the search of each file has found on this rank. Any thread may call it.
class DateOrders {
 public:
  std::optional<DateOrder> of(const InputFile& file, const DateOrderSearch& search);

 private:
  struct Found {
    std::mutex mutex;
    bool is_known = false;
    std::optional<DateOrder> order;
  };

  std::mutex mutex_;
  std::map<const InputFile*, Found> by_file_;
};

}  // namespace hmr::detail
