#include "model/lane_passes.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "model/divergence.hpp"
#include "model/nearest_search.hpp"

namespace hmrc::lanes {
namespace {

using Kind = Operation::Kind;

template <class Predicate>
void erase_statements(Block& block, const Predicate& goes) {
  std::erase_if(block, goes);
  for (Statement& statement : block) {
    for_each_block(statement, [&](Block& inner) { erase_statements(inner, goes); });
  }
}

// A variable that is set once is only a name for its value, and so is each copy of it. A constant
// that is converted stays a constant.
void propagate_copies(Code& code) {
  std::map<Id, int> times_set;
  for_each_statement(code.body, [&](const Statement& statement) {
    if (const auto* assignment = statement.as<Assignment>()) ++times_set[assignment->variable];
  });
  for (const Shortcut& shortcut : code.shortcuts) {
    for (const Id output : shortcut.operands) ++times_set[output];
  }
  std::map<Id, Id> same;
  for_each_statement(code.body, [&](Statement& statement) {
    for_each_operand(statement, [&](Id& id) { id = same.contains(id) ? same[id] : id; });
    if (const auto* assignment = statement.as<Assignment>()) {
      const Register& variable = code.registers[assignment->variable];
      if (times_set[assignment->variable] != 1 || variable.elements != 0) return;
      same[assignment->variable] = assignment->value;
      std::string& name = code.registers[assignment->value].name;
      if (name.empty()) name = variable.name;
    }
    const auto* copy = statement.as<Operation>();
    if (copy == nullptr || copy->kind != Kind::kCopy) return;
    Register& to = code.registers[copy->result];
    const Register& from = code.registers[copy->operands[0]];
    const bool keeps_value =
        from.literal && from.literal->value > 0 && from.literal->value < 1e6 &&
        (to.type.kind == Type::Kind::kReal || from.type.kind != Type::Kind::kReal);
    if (from.type == to.type && !from.is_variable) {
      same[copy->result] = copy->operands[0];
    } else if (keeps_value && to.type.bits >= 32) {
      to.literal = {spell(to.type) + "(" + from.literal->text + ")", from.literal->value};
    }
  });
}

void remove_unused(Code& code) {
  std::set<Id> used;
  for (const Shortcut& shortcut : code.shortcuts) {
    used.insert(shortcut.operands.begin(), shortcut.operands.end());
  }
  const auto is_unused = [&](const Statement& statement) {
    const std::optional<Id> target = target_of(statement);
    return target && (!used.contains(*target) || code.registers[*target].literal);
  };
  for (std::size_t known = SIZE_MAX; std::exchange(known, used.size()) != used.size();) {
    for_each_statement(code.body, [&](const Statement& statement) {
      if (!is_unused(statement)) for_each_operand(statement, [&](Id id) { used.insert(id); });
    });
  }
  erase_statements(code.body, is_unused);
  std::erase_if(code.inputs, [&](const Input& input) { return !used.contains(input.target); });
}

bool ends_by_leaving(const Block& block, Label label) {
  const Exit* exit = block.empty() ? nullptr : block.back().as<Exit>();
  return exit != nullptr && exit->label == label && !exit->only_if;
}

// `if (c) return a; return b;` is an if with an else, which can become a selection. `tail` runs to
// the end of the scope with this label.
void turn_exits_into_branches(Block& tail, Label label) {
  if (ends_by_leaving(tail, label)) tail.pop_back();
  for (auto next = tail.begin(); next != tail.end(); ++next) {
    auto* branch = next->as<Branch>();
    if (branch == nullptr) continue;
    const bool then_leaves = ends_by_leaving(branch->then, label);
    if (!then_leaves && !ends_by_leaving(branch->otherwise, label) && next + 1 != tail.end())
      continue;
    std::move(next + 1, tail.end(),
              std::back_inserter(then_leaves ? branch->otherwise : branch->then));
    tail.erase(next + 1, tail.end());
    turn_exits_into_branches(branch->then, label);
    return turn_exits_into_branches(branch->otherwise, label);
  }
}

// Such as the scope of a loop's body that has no `continue`.
void open_unused_scopes(Block& block) {
  Block opened;
  for (Statement& statement : block) {
    for_each_block(statement, open_unused_scopes);
    auto* scope = statement.as<Scope>();
    bool is_kept = scope == nullptr;
    if (scope != nullptr) {
      turn_exits_into_branches(scope->body, scope->label);
      for_each_statement(scope->body, [&](const Statement& inner) {
        is_kept |= inner.as<Exit>() != nullptr && inner.as<Exit>()->label == scope->label;
      });
    }
    if (is_kept) {
      opened.push_back(std::move(statement));
    } else {
      std::ranges::move(scope->body, std::back_inserter(opened));
    }
  }
  block = std::move(opened);
}

bool is_small_and_safe(const Code& code, const Block& arm) {
  constexpr std::size_t kMostStatements = 24;  // about what it costs to ask if any lane wants them
  return arm.size() <= kMostStatements && std::ranges::all_of(arm, [&](const Statement& each) {
           return each.as<Exit>() != nullptr || (target_of(each) && !may_trap(code, each));
         });
}

void append_guarded(Code& code, Block& arm, Id condition, Block& out) {
  const auto guard = [&](std::optional<Id>& only_if) {
    if (only_if) {
      const Id both = code.add({kInt});
      out.emplace_back(Operation{Kind::kPlain, both, "$0 & $1", {condition, *only_if}});
      only_if = both;
    } else {
      only_if = condition;
    }
  };
  for (Statement& statement : arm) {
    if (auto* exit = statement.as<Exit>()) guard(exit->only_if);
    auto* assignment = statement.as<Assignment>();
    if (assignment != nullptr && !assignment->declares) guard(assignment->only_if);
    out.push_back(std::move(statement));
  }
}

// All lanes go through both arms of a small branch, and each keeps the results of its own.
void flatten_branches(Code& code, Block& block) {
  Block flat;
  for (Statement& statement : block) {
    for_each_block(statement, [&](Block& inner) { flatten_branches(code, inner); });
    auto* branch = statement.as<Branch>();
    if (branch == nullptr || !code.registers[branch->condition].varies ||
        !is_small_and_safe(code, branch->then) || !is_small_and_safe(code, branch->otherwise)) {
      flat.push_back(std::move(statement));
      continue;
    }
    append_guarded(code, branch->then, branch->condition, flat);
    if (branch->otherwise.empty()) continue;
    const Id opposite = code.add({kInt});
    flat.emplace_back(Operation{Kind::kPlain, opposite, "$0 ^ 1", {branch->condition}});
    append_guarded(code, branch->otherwise, opposite, flat);
  }
  block = std::move(flat);
}

int depth_of_loops(const Block& block) {
  int deepest = 0;
  for (const Statement& statement : block) {
    const int own = statement.as<Loop>() != nullptr ? 1 : 0;
    for_each_block(statement, [&](const Block& inner) {
      deepest = std::max(deepest, own + depth_of_loops(inner));
    });
  }
  return deepest;
}

std::string why_no_gain(const Code& code, const Loop& innermost) {
  std::string why;
  bool has_own_work = false;
  for_each_statement(innermost.body, [&](const Statement& statement) {
    if (why.empty()) why = why_lane_by_lane(code, statement);
    const std::optional<Id> target = target_of(statement);
    has_own_work |= target && code.registers[*target].varies;
  });
  if (!why.empty()) return "in its inner loop " + why;
  return has_own_work ? "" : "its loop does the same for every record";
}

}  // namespace

void prepare(Code& code) {
  propagate_copies(code);
  remove_unused(code);
  open_unused_scopes(code.body);
  find_divergence(code);
  flatten_branches(code, code.body);
  find_divergence(code);
  find_nearest_searches(code);
}

bool can_run(const Code& code) {
  bool can = true;
  for_each_statement(code.body, [&](const Statement& statement) {
    if (!is_for_group(statement)) return;
    for_each_operand(statement, [&](Id id) { can &= !code.registers[id].varies; });
  });
  return can;
}

std::string why_no_gain(const Code& code) {
  bool has_group_call = false;
  for_each_statement(code.body,
                     [&](const Statement& each) { has_group_call |= is_for_group(each); });
  if (has_group_call) return "";
  if (std::ranges::any_of(code.inputs, &Input::is_row) && depth_of_loops(code.body) == 1) {
    return "it goes through a row only once, which is as fast as dealing the row to the lanes";
  }
  std::vector<std::string> reasons;
  for_each_statement(code.body, [&](const Statement& statement) {
    const auto* loop = statement.as<Loop>();
    if (loop != nullptr && depth_of_loops(loop->body) == 0) {
      const bool unrolls = loop->is_short && depth_of_loops(code.body) == 1;
      reasons.push_back(unrolls ? "its loop is short enough for the host compiler to unroll"
                                : why_no_gain(code, *loop));
    }
  });
  return reasons.empty() ? "it has no loop"
                         : std::ranges::min(reasons);  // one that gains is enough
}

}  // namespace hmrc::lanes
