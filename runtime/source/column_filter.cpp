#include "source/column_filter.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>
#include <cstring>
#include <limits>

#include <hmr/runtime/support.hpp>

#include "base/fault.hpp"

namespace hmr::detail {
namespace {

using Kind = PredicateNode::Kind;
using Ranges = std::vector<OrdinalRange>;

constexpr OrdinalRange kAllOrdinals{INT64_MIN, INT64_MAX};
constexpr double kInfinity = std::numeric_limits<double>::infinity();
// The guesses of the share of rows that have one value, and that pass any other test.
constexpr double kShareOfValue = 0.05;
constexpr double kShareOfTest = 0.3;

Ranges complement(const Ranges& ranges) {
  Ranges gaps;
  std::int64_t next = INT64_MIN;
  for (const auto [least, most] : ranges) {
    if (least > next) gaps.push_back({next, least - 1});
    if (most == INT64_MAX) return gaps;
    next = most + 1;
  }
  gaps.push_back({next, INT64_MAX});
  return gaps;
}

Ranges intersection(const Ranges& a, const Ranges& b) {
  Ranges common;
  for (const OrdinalRange first : a) {
    for (const OrdinalRange second : b) {
      if (!first.within(second).is_empty()) common.push_back(first.within(second));
    }
  }
  return common;
}

// Where an operand lies among a column's ordinals. The two differ if it falls between values.
struct Position {
  Int128 floor;
  Int128 ceiling;
};

std::optional<Position> position_of(const Operand& operand, ColumnType type, TickPeriod period) {
  const auto* exact = std::get_if<ExactNumber>(&operand.value);
  if (type.kind == ElementKind::kFloat) {
    const auto* real = std::get_if<double>(&operand.value);
    const bool is_whole = exact != nullptr && exact->num == 1 && exact->den == 1;
    if (period.num != 0 || (real != nullptr ? std::isnan(*real) : !is_whole)) return std::nullopt;
    const std::int64_t ordinal =
        ordinal_of(real != nullptr ? *real : static_cast<double>(exact->units));
    return Position{ordinal, ordinal};
  }
  if (exact == nullptr) return std::nullopt;
  if (period.num == 0) period = {1, 1};
  for (int digit = 0; digit < type.scale; ++digit) period.den *= 10;
  Int128 scaled = 0;
  if (__builtin_mul_overflow(Int128{exact->units} * exact->num, period.den, &scaled))
    return std::nullopt;
  const Int128 divisor = Int128{exact->den} * period.num;
  const Int128 rest = scaled % divisor;
  const bool is_shifted = type.kind == ElementKind::kUnsigned && type.element_bytes == 8;
  const Int128 whole = scaled / divisor + (is_shifted ? INT64_MIN : 0);
  return Position{whole - (rest < 0 ? 1 : 0), whole + (rest > 0 ? 1 : 0)};
}

Ranges ranges_of(const Predicate& predicate, ColumnType type, TickPeriod period) {
  if (!predicate.is_test()) {
    // A union is the complement of the intersection of the complements.
    const bool is_union = predicate.kind == Kind::kAny;
    Ranges common{kAllOrdinals};
    for (const Predicate& child : predicate.children) {
      const Ranges ranges = ranges_of(child, type, period);
      common = intersection(common, is_union ? complement(ranges) : ranges);
    }
    return is_union ? complement(common) : common;
  }
  const std::optional<Position> at = position_of(predicate.operand, type, period);
  if (!at || predicate.kind > Kind::kAtLeast) return {kAllOrdinals};
  // No comparison holds for a NaN, whose ordinal lies beyond infinity's.
  const bool is_real = type.kind == ElementKind::kFloat;
  Int128 least = is_real ? ordinal_of(-kInfinity) : INT64_MIN;
  Int128 most = is_real ? ordinal_of(kInfinity) : INT64_MAX;
  const Kind kind = predicate.kind;
  if (kind == Kind::kEqual || kind == Kind::kAtLeast) least = std::max(least, at->ceiling);
  if (kind == Kind::kEqual || kind == Kind::kAtMost) most = std::min(most, at->floor);
  if (kind == Kind::kGreater) least = std::max(least, at->floor + 1);
  if (kind == Kind::kLess) most = std::min(most, at->ceiling - 1);
  Ranges ranges;
  if (least <= most)
    ranges.push_back({static_cast<std::int64_t>(least), static_cast<std::int64_t>(most)});
  return predicate.is_negated ? complement(ranges) : ranges;
}

const std::string& text_of(const Predicate& test) {
  return std::get<std::string>(test.operand.value);
}

// Most texts that differ do so at an end, which spares the call of memcmp.
bool are_equal(std::string_view a, std::string_view b) {
  return a.size() == b.size() &&
         (a.empty() || (a.front() == b.front() && a.back() == b.back() && a == b));
}

bool test_text(Kind kind, std::string_view text, std::string_view operand) {
  switch (kind) {
    case Kind::kEqual: return are_equal(text, operand);
    case Kind::kLess: return text < operand;
    case Kind::kAtMost: return text <= operand;
    case Kind::kGreater: return text > operand;
    case Kind::kAtLeast: return text >= operand;
    case Kind::kStartsWith: return are_equal(text.substr(0, operand.size()), operand);
    case Kind::kEndsWith: return text.ends_with(operand);
    default: return text.find(operand) != std::string_view::npos;
  }
}

double text_selectivity(const Predicate& predicate) {
  if (predicate.is_test()) {
    const bool is_order = predicate.kind > Kind::kEqual && predicate.kind <= Kind::kAtLeast;
    const double share = is_order ? kShareOfTest : 2 * kShareOfValue;
    return predicate.is_negated ? 1 - share : share;
  }
  const bool is_union = predicate.kind == Kind::kAny;
  double product = 1;
  for (const Predicate& child : predicate.children) {
    product *= is_union ? 1 - text_selectivity(child) : text_selectivity(child);
  }
  return is_union ? 1 - product : product;
}

std::string describe_text(const Predicate& predicate, const std::string& name, bool is_nested) {
  if (predicate.is_test()) {
    constexpr std::array kSigns{"=", "<", "<=", ">", ">=", "starts with", "ends with", "contains"};
    return fmt::format("{}{} {} {}", predicate.is_negated ? "not " : "", name,
                       kSigns.at(predicate.kind - Kind::kEqual), in_quotes(text_of(predicate)));
  }
  std::vector<std::string> parts;
  parts.reserve(predicate.children.size());
  for (const Predicate& child : predicate.children)
    parts.push_back(describe_text(child, name, true));
  const std::string joined =
      fmt::to_string(fmt::join(parts, predicate.kind == Kind::kAll ? " and " : " or "));
  return is_nested ? "(" + joined + ")" : joined;
}

double real_of(std::int64_t ordinal) {
  return std::bit_cast<double>(ordinal < 0 ? INT64_MIN - ordinal : ordinal);
}

std::string describe_ordinal(std::int64_t ordinal, ColumnType type) {
  if (type.kind == ElementKind::kFloat) return fmt::to_string(real_of(ordinal));
  const auto day = static_cast<std::int32_t>(ordinal);
  if (type.logical_type == LogicalType::kDate && day == ordinal && CalendarDay::of(day).exists()) {
    return date_text(day);
  }
  const bool is_shifted = type.kind == ElementKind::kUnsigned && type.element_bytes == 8;
  return decimal_text(Int128{ordinal} - (is_shifted ? INT64_MIN : 0), type.scale);
}

}  // namespace

std::optional<ColumnFilter> ColumnFilter::of(const Predicate& predicate, std::size_t column,
                                             ColumnType type, TickPeriod period) {
  const bool is_text = type.kind == ElementKind::kChar;
  const Predicate own = predicate.rewritten([&](Predicate test) {
    // The order of two chars depends on whether the user's compiler gives them a sign.
    const bool fits =
        !is_text ? has_ordinals(type)
                 : std::holds_alternative<std::string>(test.operand.value) &&
                       (type.is_variable() || (type.elements == 1 && test.kind == Kind::kEqual));
    return test.column == column && fits ? std::move(test) : Predicate();
  });
  ColumnFilter filter(type);
  if (is_text) {
    filter.on_text_ = own;
    return own.is_true() ? std::nullopt : std::optional(filter);
  }
  filter.ranges_ = ranges_of(own, type, period);
  return complement(filter.ranges_).empty() ? std::nullopt : std::optional(filter);
}

bool ColumnFilter::passes(std::string_view text) const {
  return on_text_.holds([&](const Predicate& test) {
    return test_text(test.kind, text, text_of(test)) != test.is_negated;
  });
}

bool ColumnFilter::may_pass(OrdinalRange bounds) const {
  // The bounds of floating-point numbers leave out the NaNs.
  const bool passes_nan =
      type_.kind == ElementKind::kFloat && !ranges_.empty() && ranges_.back().most == INT64_MAX;
  return passes_nan || !intersection(ranges_, {bounds}).empty();
}

bool ColumnFilter::may_pass(std::string_view least, std::string_view most) const {
  return on_text_.holds([&](const Predicate& test) {
    const std::string& operand = text_of(test);
    const auto passes_at = [&](std::string_view bound) {
      return test_text(test.kind, bound, operand) != test.is_negated;
    };
    if (test.kind > Kind::kEqual && test.kind <= Kind::kAtLeast)
      return passes_at(least) || passes_at(most);
    if (test.is_negated || test.kind > Kind::kStartsWith) return true;
    return operand <= most &&
           (test.kind == Kind::kEqual ? least : least.substr(0, operand.size())) <= operand;
  });
}

double ColumnFilter::selectivity(OrdinalRange bounds) const {
  if (type_.kind == ElementKind::kChar) return text_selectivity(on_text_);
  const auto width_of = [&](OrdinalRange range) {
    return type_.kind == ElementKind::kFloat ? real_of(range.most) - real_of(range.least)
                                             : static_cast<double>(range.extent()) + 1;
  };
  const bool is_known = !bounds.is_empty() && std::isnormal(width_of(bounds));
  double share = 0;
  for (const OrdinalRange range : is_known ? intersection(ranges_, {bounds}) : ranges_) {
    share += is_known              ? width_of(range) / width_of(bounds)
             : range.extent() == 0 ? kShareOfValue
                                   : kShareOfTest;
  }
  return std::min(share, 1.0);
}

std::string ColumnFilter::describe(const std::string& name) const {
  if (type_.kind == ElementKind::kChar) return describe_text(on_text_, name, false);
  const bool is_real = type_.kind == ElementKind::kFloat;
  std::vector<std::string> parts;
  for (const auto [least, most] : ranges_) {
    const bool has_least = least > (is_real ? ordinal_of(-kInfinity) : INT64_MIN);
    const bool has_most = most < (is_real ? ordinal_of(kInfinity) : INT64_MAX);
    if (least == most) {
      parts.push_back(fmt::format("{} = {}", name, describe_ordinal(least, type_)));
    } else if (has_least && !has_most) {
      parts.push_back(fmt::format("{} >= {}", name, describe_ordinal(least, type_)));
    } else if (has_most && (!is_real || most >= ordinal_of(-kInfinity))) {
      parts.push_back(fmt::format("{}{} <= {}",
                                  has_least ? describe_ordinal(least, type_) + " <= " : "", name,
                                  describe_ordinal(most, type_)));
    }
  }
  return parts.empty() ? "no " + name : fmt::to_string(fmt::join(parts, " or "));
}

}  // namespace hmr::detail
