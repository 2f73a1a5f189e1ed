// What a predicate demands of one column by itself, in a form that tests many values quickly.
#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <hmr/runtime/formats.hpp>

#include "data/ordinal.hpp"
#include "source/predicate.hpp"

namespace hmr::detail {

class ColumnFilter {
 public:
  // Empty if the predicate allows every value. `period` is the unit of a column of times.
  static std::optional<ColumnFilter> of(const Predicate& predicate, std::size_t column,
                                        ColumnType type, TickPeriod period);

  // For numbers. Calls `visit(passes)`, with a function of an ordinal that has no branch.
  template <class Visit>
  void with_test(const Visit& visit) const {
    if (ranges_.size() == 1) {
      return visit([range = ranges_.front()](std::int64_t ordinal) {
        return range.offset_of(ordinal) <= range.extent();
      });
    }
    visit([this](std::int64_t ordinal) {
      bool passes = false;
      for (const OrdinalRange range : ranges_) passes |= range.offset_of(ordinal) <= range.extent();
      return passes;
    });
  }

  // For text, and for a single char.
  [[nodiscard]] bool passes(std::string_view text) const;

  // Each returns false only if no value between the bounds passes.
  [[nodiscard]] bool may_pass(OrdinalRange bounds) const;
  [[nodiscard]] bool may_pass(std::string_view least, std::string_view most) const;

  // Guesses the share of rows that pass, for numbers that are spread evenly between `bounds`.
  [[nodiscard]] double selectivity(OrdinalRange bounds) const;

  // As in "9 <= size <= 12" or "mode = 'AIR' or mode = 'RAIL'".
  [[nodiscard]] std::string describe(const std::string& name) const;

 private:
  explicit ColumnFilter(ColumnType type) : type_(type) {}

  ColumnType type_;
  std::vector<OrdinalRange> ranges_;  // for numbers: ascending, and apart
  Predicate on_text_;
};

}  // namespace hmr::detail
