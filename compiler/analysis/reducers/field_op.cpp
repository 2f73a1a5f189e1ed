#include "analysis/reducers/field_op.hpp"

#include <algorithm>

namespace hmrc::reducers {
namespace {

enum class Order : std::uint8_t { kLess, kEqual, kGreater, kFirstIsNan, kSecondIsNan, kBothAreNan };

enum class AbstractValue : std::uint8_t {
  kUnknown,
  kFalse,
  kTrue,
  kFirst,  // exactly that argument's value
  kSecond,
  kFirstBits,  // an integer whose low bits are those of that argument
  kSecondBits,
  kSum,  // a number that gives the leaf's own sum, once it is converted to the leaf's type
};

bool is_argument(AbstractValue abstract_value) {
  return abstract_value == AbstractValue::kFirst || abstract_value == AbstractValue::kSecond;
}

AbstractValue truth(bool holds) { return holds ? AbstractValue::kTrue : AbstractValue::kFalse; }

bool holds_every_value(NumberType wide, NumberType narrow) {
  using enum NumberType::Kind;
  if (wide.kind == narrow.kind) return wide.bits >= narrow.bits;
  if (wide.kind == kReal) return narrow.bits <= (wide.bits == 32 ? 24U : 53U);
  return wide.kind == kSigned && narrow.kind == kUnsigned && wide.bits > narrow.bits;
}

class Evaluation {
 public:
  Evaluation(std::size_t leaf, NumberType type, Order order)
      : leaf_(static_cast<std::int64_t>(leaf)), type_(type), order_(order) {}

  AbstractValue abstract_value_of(const Terms& terms, Id result) {
    for (Id id = 0; id <= result; ++id) resolutions_.push_back(evaluate(terms[id]));
    return resolutions_.back();
  }

 private:
  [[nodiscard]] AbstractValue evaluate(const Term& term) const {
    using enum Term::Kind;
    switch (term.kind) {
      case kInteger: return term.type == kBool ? truth(term.value != 0) : AbstractValue::kUnknown;
      case kFirst: return term.value == leaf_ ? AbstractValue::kFirst : AbstractValue::kUnknown;
      case kSecond: return term.value == leaf_ ? AbstractValue::kSecond : AbstractValue::kUnknown;
      case kConvert: return convert(resolutions_[term.x], term.type);
      case kAdd: return add(resolutions_[term.x], resolutions_[term.y], term.type);
      case kLess:
      case kEqual: return compare(term.kind, resolutions_[term.x], resolutions_[term.y]);
      case kSelect: return select(resolutions_[term.x], resolutions_[term.y], resolutions_[term.z]);
      default: return AbstractValue::kUnknown;
    }
  }

  // Whether a sum in this type, converted to the leaf's, is the leaf's own sum. Integers wrap
  // around. A double has over twice the digits of a float, so rounding twice changes no sum.
  [[nodiscard]] bool can_add_in(NumberType type) const {
    return type.is_real() == type_.is_real() && type.bits >= type_.bits;
  }

  [[nodiscard]] AbstractValue convert(AbstractValue from, NumberType type) const {
    using enum AbstractValue;
    if (from == kUnknown || from == kFalse || from == kTrue) return kUnknown;
    if (is_argument(from) && holds_every_value(type, type_)) return from;
    if (!can_add_in(type)) return kUnknown;
    if (from == kSum) return kSum;
    const bool is_first = from == kFirst || from == kFirstBits;
    if (type == type_) return is_first ? kFirst : kSecond;
    return is_first ? kFirstBits : kSecondBits;
  }

  [[nodiscard]] AbstractValue add(AbstractValue x, AbstractValue y, NumberType type) const {
    using enum AbstractValue;
    const auto has = [&](AbstractValue exact, AbstractValue bits) {
      return x == exact || x == bits || y == exact || y == bits;
    };
    return can_add_in(type) && has(kFirst, kFirstBits) && has(kSecond, kSecondBits) ? kSum
                                                                                    : kUnknown;
  }

  [[nodiscard]] AbstractValue compare(Term::Kind kind, AbstractValue x, AbstractValue y) const {
    if (!is_argument(x) || !is_argument(y)) return AbstractValue::kUnknown;
    const auto is_nan = [&](AbstractValue each) {
      return order_ == Order::kBothAreNan ||
             order_ == (each == AbstractValue::kFirst ? Order::kFirstIsNan : Order::kSecondIsNan);
    };
    if (is_nan(x) || is_nan(y)) return AbstractValue::kFalse;
    if (kind == Term::Kind::kEqual) return truth(x == y || order_ == Order::kEqual);
    return truth(x != y && order_ == (x == AbstractValue::kFirst ? Order::kLess : Order::kGreater));
  }

  static AbstractValue select(AbstractValue condition, AbstractValue then,
                              AbstractValue otherwise) {
    if (condition == AbstractValue::kTrue || then == otherwise) return then;
    return condition == AbstractValue::kFalse ? otherwise : AbstractValue::kUnknown;
  }

  std::int64_t leaf_;
  NumberType type_;
  Order order_;
  std::vector<AbstractValue> resolutions_;
};

}  // namespace

std::optional<FieldOp> find_field_op(const Terms& terms, Id result, std::size_t leaf,
                                     NumberType type) {
  using enum AbstractValue;
  std::vector<AbstractValue> outcomes;
  const Order last = type.is_real() ? Order::kBothAreNan : Order::kGreater;
  for (int order = 0; order <= static_cast<int>(last); ++order) {
    outcomes.push_back(
        Evaluation(leaf, type, static_cast<Order>(order)).abstract_value_of(terms, result));
  }
  const auto when = [&](Order order) { return outcomes[static_cast<int>(order)]; };

  if (std::ranges::count(outcomes, kSum) == std::ssize(outcomes)) return FieldOp::kSum;
  if (!std::ranges::all_of(outcomes, is_argument)) return std::nullopt;
  // The kernels prefer a number to a NaN. So must the reducer, in at least one order of the two.
  if (type.is_real() && when(Order::kFirstIsNan) == kFirst &&
      when(Order::kSecondIsNan) == kSecond) {
    return std::nullopt;
  }
  if (when(Order::kLess) == when(Order::kGreater)) return std::nullopt;
  return when(Order::kLess) == kFirst ? FieldOp::kMinimum : FieldOp::kMaximum;
}

}  // namespace hmrc::reducers
