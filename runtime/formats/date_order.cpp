#include "formats/date_order.hpp"

#include <hmr/abi/spelling.hpp>

namespace hmr::detail {

std::optional<DateOrder> first_date_order(const FieldTexts& cells, std::span<const Field> fields) {
  for (std::size_t row = 0; row < cells.rows.size(); ++row) {
    for (std::size_t i = 0; i < fields.size(); ++i) {
      const std::string_view text = cells.by_field[i][row];
      if (fields[i].type.logical_type != LogicalType::kDate || iso_date(text)) continue;
      if (const auto order = order_shown_by(trim_blanks(text))) return order;
    }
  }
  return std::nullopt;
}

std::optional<DateOrder> DateOrders::of(const InputFile& file, const DateOrderSearch& search) {
  std::unique_lock all(mutex_);
  Found& found = by_file_[&file];
  all.unlock();
  const std::scoped_lock lock(found.mutex);
  if (!found.is_known) found.order = search();
  found.is_known = true;
  return found.order;
}

}  // namespace hmr::detail
