#include "model/nearest_search.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <span>

namespace hmrc::lanes {
namespace {

class SearchMatcher {
 public:
  SearchMatcher(const Code& code, const Scope& scope) : code_(code), scope_(scope) {
    for_each_statement(scope.body, [&](const Statement& each) {
      if (const auto* operation = each.as<Operation>()) definitions_[operation->result] = operation;
    });
  }

  std::optional<NearestSearch> match() {
    const Block* centres = loop_of(scope_);
    if (centres == nullptr || !leaves_no_trace()) return std::nullopt;
    const auto work = varying_in(*centres);
    if (work.size() < 2 || !match_start(*work[0]) || !match_axes(*work[1])) return std::nullopt;
    const std::span rest(work[1] + 1, centres->data() + centres->size());
    return match_choice(rest) ? std::optional(found_) : std::nullopt;
  }

 private:
  [[nodiscard]] Type type_of(Id id) const { return code_.registers[id].type; }
  [[nodiscard]] bool varies(Id id) const { return code_.registers[id].varies; }

  [[nodiscard]] bool is_literal(Id id, double value) const {
    const Register& held = code_.registers[widened(id)];
    return held.literal && held.literal->value == value;
  }

  // Returns the statements in which anything differs between lanes.
  [[nodiscard]] std::vector<const Statement*> varying_in(std::span<const Statement> block) const {
    std::vector<const Statement*> found;
    for (const Statement& statement : block) {
      bool differs = false;
      const std::span one(&statement, 1);
      for_each_statement(one, [&](const Statement& each) {
        for_each_operand(each, [&](Id id) { differs |= varies(id); });
        if (const std::optional<Id> target = target_of(each)) differs |= varies(*target);
      });
      if (differs) found.push_back(&statement);
    }
    return found;
  }

  // Returns the body of a scope's loop, if all else in the scope is the same in all lanes.
  [[nodiscard]] const Block* loop_of(const Scope& scope) const {
    const auto work = varying_in(scope.body);
    const Loop* loop = work.size() == 1 && !scope.rejoins ? work[0]->as<Loop>() : nullptr;
    return loop != nullptr ? &loop->body : nullptr;
  }

  // Whether the uniform part of the scope can be skipped, since later code cannot tell.
  bool leaves_no_trace() {
    std::set<Label> labels{scope_.label};
    std::set<Id> declared;
    std::set<Id> counters;
    std::map<Id, int> reads_outside;
    bool stays_within = true;
    for_each_statement(code_.body, [&](const Statement& each) {
      for_each_operand(each, [&](Id id) { ++reads_outside[id]; });
    });
    for (const Shortcut& shortcut : code_.shortcuts) {
      for (const Id output : shortcut.operands) ++reads_outside[output];
    }
    for_each_statement(scope_.body, [&](const Statement& each) {
      for_each_operand(each, [&](Id id) { --reads_outside[id]; });
      if (const auto* scope = each.as<Scope>()) labels.insert(scope->label);
      if (const auto* exit = each.as<Exit>()) stays_within &= labels.contains(exit->label);
      const auto* set = each.as<Assignment>();
      if (set == nullptr || varies(set->variable) || declared.contains(set->variable)) return;
      (set->declares ? declared : counters).insert(set->variable);
    });
    found_.counters.assign(counters.begin(), counters.end());
    return stays_within &&
           std::ranges::all_of(counters, [&](Id id) { return reads_outside[id] == 0; });
  }

  // Looks through the copies that keep a real number's value.
  [[nodiscard]] Id widened(Id id) const {
    for (const Operation* copy = nullptr; (copy = definition_of(id)) != nullptr;
         id = copy->operands[0]) {
      if (copy->kind != Operation::Kind::kCopy) break;
      const Type from = type_of(copy->operands[0]);
      if (from.kind != Type::Kind::kReal || type_of(id).kind != from.kind ||
          type_of(id).bits < from.bits)
        break;
    }
    return id;
  }

  [[nodiscard]] const Operation* definition_of(Id id) const {
    const auto found = definitions_.find(id);
    return found != definitions_.end() ? found->second : nullptr;
  }

  [[nodiscard]] const Operation* computed_by(Id id, std::string_view pattern) const {
    const Operation* operation = definition_of(widened(id));
    return operation != nullptr && operation->pattern == pattern ? operation : nullptr;
  }

  [[nodiscard]] bool is_plain(const Assignment& set) const {
    return !set.is_masked && code_.registers[set.variable].elements == 0;
  }

  bool match_start(const Statement& statement) {
    const auto* start = statement.as<Assignment>();
    if (start == nullptr || !start->declares || !is_plain(*start)) return false;
    found_.sum = start->variable;
    const Operation* cast = definition_of(start->value);
    const bool is_cast = cast != nullptr && cast->kind == Operation::Kind::kCopy;
    return type_of(found_.sum).kind == Type::Kind::kReal &&
           is_literal(is_cast ? cast->operands[0] : start->value, 0);
  }

  bool match_axes(const Statement& statement) {
    const Block* axes =
        statement.as<Scope>() != nullptr ? loop_of(*statement.as<Scope>()) : nullptr;
    if (axes == nullptr) return false;
    auto work = varying_in(*axes);
    std::erase_if(work, [](const Statement* each) { return each->as<Operation>() != nullptr; });
    const Assignment* add = work.size() == 1 ? work[0]->as<Assignment>() : nullptr;
    if (add == nullptr || add->variable != found_.sum || add->only_if || !is_plain(*add))
      return false;

    // The sum may be rounded to the variable's type.
    const Operation* cast = definition_of(add->value);
    const bool is_cast = cast != nullptr && cast->kind == Operation::Kind::kCopy;
    const Operation* total = computed_by(is_cast ? cast->operands[0] : add->value, "$0 + $1");
    return total != nullptr && widened(total->operands[0]) == found_.sum &&
           match_square(total->operands[1]) &&
           type_of(total->result) ==
               Type{Type::Kind::kReal, std::max(found_.square.bits, type_of(found_.sum).bits)} &&
           type_of(found_.sum).bits >= type_of(found_.row).bits;
  }

  bool match_square(Id id) {
    const Operation* square = definition_of(widened(id));
    if (square == nullptr) return false;
    const bool is_power =
        square->kind == Operation::Kind::kPower && is_literal(square->operands[1], 2);
    if (!is_power && square->pattern != "$0 * $1") return false;
    found_.square = type_of(square->result);
    const Operation* first = computed_by(square->operands[0], "$0 - $1");
    const Operation* second = computed_by(square->operands[is_power ? 0 : 1], "$0 - $1");
    if (first == nullptr || second == nullptr) return false;
    found_.gap = type_of(first->result);
    const std::size_t side = varies(first->operands[0]) ? 0 : 1;
    return found_.gap.kind == Type::Kind::kReal && type_of(second->result) == found_.gap &&
           match_gap(*first, side) && match_gap(*second, side);
  }

  // The row's number is on this `side` of the minus sign.
  bool match_gap(const Operation& gap, std::size_t side) {
    const Operation* load = definition_of(widened(gap.operands[side]));
    const Id coordinate = gap.operands[1 - side];
    if (load == nullptr || load->kind != Operation::Kind::kOwnLoad) return false;
    found_.row = load->operands[0];
    found_.axis.insert(found_.axis.end(), {load->operands[1], coordinate});
    const auto is_the_row = [&](const Input& input) {
      return input.is_row == (input.target == found_.row);
    };
    return std::ranges::all_of(code_.inputs, is_the_row) &&
           !code_.registers[found_.row].is_variable && !varies(load->operands[1]) &&
           !varies(coordinate);
  }

  bool match_choice(std::span<const Statement> rest) {
    std::vector<const Assignment*> sets;
    for (const Statement* each : varying_in(rest)) {
      if (const auto* set = each->as<Assignment>()) sets.push_back(set);
    }
    const auto is_straight = [](const Statement& each) { return target_of(each).has_value(); };
    if (sets.empty() || sets.size() > 2 || !std::ranges::all_of(rest, is_straight)) return false;
    if (!varies(sets.front()->value)) std::ranges::reverse(sets);
    const Assignment& lower = *sets.front();
    const Assignment& note = *sets.back();
    found_.least = lower.variable;
    if (!lower.only_if || !is_plain(lower) || !is_plain(note) || note.only_if != lower.only_if ||
        widened(lower.value) != found_.sum || type_of(found_.least) != type_of(found_.sum)) {
      return false;
    }
    if (sets.size() == 2) {
      if (varies(note.value) || type_of(note.variable).kind == Type::Kind::kReal) return false;
      found_.best = note.variable;
    }
    return compares(*lower.only_if, "$0 < $1", 0) || compares(*lower.only_if, "$0 <= $1", 0) ||
           compares(*lower.only_if, "$0 > $1", 1) || compares(*lower.only_if, "$0 >= $1", 1);
  }

  [[nodiscard]] bool compares(Id condition, std::string_view pattern,
                              std::size_t side_of_sum) const {
    const Operation* test = computed_by(condition, pattern);
    return test != nullptr && widened(test->operands[side_of_sum]) == found_.sum &&
           widened(test->operands[1 - side_of_sum]) == found_.least && found_.least != found_.sum;
  }

  const Code& code_;
  const Scope& scope_;
  std::map<Id, const Operation*> definitions_;  // of the registers that the scope sets
  NearestSearch found_{};
};

// Outside all loops and branches, what is uniform depends only on the captures and on the row's
// length. So the centres can be listed once, for many groups.
void find_searches_in(const Code& code, Block& block) {
  for (Statement& statement : block) {
    auto* scope = statement.as<Scope>();
    if (scope == nullptr || scope->rejoins) continue;
    scope->search = SearchMatcher(code, *scope).match();
    if (!scope->search) find_searches_in(code, scope->body);
  }
}

}  // namespace

void find_nearest_searches(Code& code) { find_searches_in(code, code.body); }

}  // namespace hmrc::lanes
