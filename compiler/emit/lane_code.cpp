#include "emit/lane_code.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <functional>
#include <map>
#include <set>
#include <span>

namespace hmrc {
namespace {

using namespace lanes;

std::string name_of(const Code& code, Id id) {
  const Register& named = code.registers[id];
  return named.literal ? named.literal->text
                       : fmt::format("hmr_{}{}", named.name.empty() ? "" : named.name + "_", id);
}

std::string filled_in(std::string_view pattern, const std::vector<Id>& operands,
                      const std::function<std::string(Id)>& spell_operand) {
  std::string text;
  for (std::size_t i = 0; i < pattern.size();) {
    const std::size_t end =
        std::min(pattern.find_first_not_of("0123456789", i + 1), pattern.size());
    if (pattern[i] == '$' && end != i + 1) {
      text +=
          spell_operand(operands.at(std::stoul(std::string(pattern.substr(i + 1, end - i - 1)))));
      i = end;
    } else {
      text += pattern[i++];
    }
  }
  return text;
}

void count_mentions(const Statement& statement, std::map<Id, int>& mentions) {
  for_each_operand(statement, [&](Id id) { ++mentions[id]; });
  if (const std::optional<Id> target = target_of(statement)) ++mentions[*target];
}

bool has_exit_from(const Statement& statement) {
  std::set<Label> within;
  bool found = false;
  const std::span one(&statement, 1);
  for_each_statement(one, [&](const Statement& each) {
    if (const auto* scope = each.as<Scope>()) within.insert(scope->label);
    if (const auto* exit = each.as<Exit>()) found |= !within.contains(exit->label);
  });
  return found;
}

// `hmr_active` is the mask of running lanes. A block is entered only if some lane is active, so
// uniform code runs only if some record would have run it.
class LanePrinter {
 public:
  explicit LanePrinter(const Code& code) : code_(code) {
    for_each_statement(code.body, [&](const Statement& each) { count_mentions(each, mentions_); });
    for (const Shortcut& shortcut : code.shortcuts) {
      for (const Id output : shortcut.operands) ++mentions_[output];
    }
  }

  std::string print(const std::string& record) {
    fetch(record);
    line("auto hmr_active = ::hmr::detail::kAllLanes;");
    print(code_.body);
    return text_;
  }

 private:
  using Run = std::span<const Statement>;

  void line(const std::string& text) { text_ += std::string(2 * depth_, ' ') + text + "\n"; }
  void open(const std::string& head) {
    line(head + "{");
    ++depth_;
  }
  void close(const std::string& tail = "") {
    --depth_;
    line("}" + tail);
  }

  [[nodiscard]] bool varies(Id id) const { return code_.registers[id].varies; }
  [[nodiscard]] std::string type_of(Id id) const { return spell(code_.registers[id].type); }

  // Within a loop over the lanes.
  [[nodiscard]] std::string use(Id id) const {
    const bool has_lanes =
        varies(id) && !in_loop_.contains(id) && code_.registers[id].elements == 0;
    return name_of(code_, id) + (has_lanes ? "[hmr_lane]" : "");
  }

  void declare_lanes(Id id) {
    const std::size_t elements = code_.registers[id].elements;
    line(fmt::format("::hmr::detail::Lanes<{}> {}{};", type_of(id), name_of(code_, id),
                     elements == 0 ? "" : fmt::format("[{}]{{}}", elements)));
  }

  void fetch(const std::string& record) {
    if (code_.inputs.empty()) return;
    int rows = 0;
    for (const Input& input : code_.inputs) {
      if (!input.is_row) {
        declare_lanes(input.target);
      } else {
        line(fmt::format("auto {} = hmr_group.template row<{}>({});", name_of(code_, input.target),
                         type_of(input.target), rows++));
      }
    }
    open(fmt::format("hmr_group.fetch([&](int hmr_lane, {}) ", record));
    for (const auto& [target, path, is_row] : code_.inputs) {
      line(is_row ? fmt::format("{}.set(hmr_lane, {});", use(target), path)
                  : fmt::format("{} = {}({});", use(target), type_of(target), path));
    }
    close(");");
    for (const Input& input : code_.inputs) {
      if (input.is_row) line(fmt::format("if (!{}.turn()) return false;", use(input.target)));
    }
  }

  [[nodiscard]] bool is_straight(const Statement& statement) const {
    const std::optional<Id> target = target_of(statement);
    if (!target) return false;
    const auto* assignment = statement.as<Assignment>();
    if (assignment != nullptr && assignment->declares)
      return code_.registers[*target].elements == 0;
    return !is_for_group(statement) && why_lane_by_lane(code_, statement).empty();
  }

  // Straight code shares one loop over the lanes, together with a divergent exit that ends it.
  void print(const Block& block) {
    for (auto next = block.begin(); next != block.end();) {
      auto end = std::find_if_not(next, block.end(), [&](auto& each) { return is_straight(each); });
      const Exit* exit = end == block.end() ? nullptr : end->as<Exit>();
      if (exit != nullptr && exit->diverges) ++end;
      if (end == next) {
        print(*next++);
        continue;
      }
      print(Run(next, end));
      if (exit != nullptr && exit->diverges) skip_if_none_is_active();
      next = end;
    }
  }

  // What does not vary goes first. That is sound, since the lanes read no variable but by a copy.
  void print(Run run) {
    std::map<Id, int> mentions;
    for (const Statement& each : run) count_mentions(each, mentions);
    std::vector<const Statement*> for_lanes;
    for (const Statement& each : run) {
      const std::optional<Id> target = target_of(each);
      if (target && !varies(*target)) {
        line(spelt(each));
        continue;
      }
      for_lanes.push_back(&each);
      const auto* assignment = each.as<Assignment>();
      if (!target || (assignment != nullptr && !assignment->declares)) continue;
      if (mentions[*target] == mentions_[*target]) {
        in_loop_.insert(*target);
      } else {
        declare_lanes(*target);
      }
    }
    if (for_lanes.empty()) return;
    open("HMR_EACH_LANE ");
    for (const Statement* each : for_lanes) line(spelt(*each));
    close();
  }

  [[nodiscard]] std::string set(Id id, bool declares, const std::string& value) const {
    const bool is_scalar = !varies(id) || in_loop_.contains(id);
    return fmt::format("{}{} = {};", declares && is_scalar ? type_of(id) + " " : "", use(id),
                       value);
  }

  [[nodiscard]] std::string spelt(const Statement& statement) const {
    const bool is_guarded = !meetings_.empty() && !why_lane_by_lane(code_, statement).empty();
    if (const auto* operation = statement.as<Operation>()) {
      const std::string value = spelt(*operation);
      return set(operation->result, true,
                 is_guarded ? "hmr_active[hmr_lane] ? " + value + " : 0" : value);
    }
    if (const auto* exit = statement.as<Exit>()) {
      return fmt::format("::hmr::detail::leave(hmr_active[hmr_lane], hmr_left{}[hmr_lane], {});",
                         exit->label, exit->only_if ? use(*exit->only_if) : "1");
    }
    const auto& [variable, value, declares, index, only_if, is_masked] =
        *statement.as<Assignment>();
    const std::string place =
        index ? fmt::format("{}[{}][hmr_lane]", use(variable), use(*index)) : use(variable);
    if (is_guarded) return fmt::format("if (hmr_active[hmr_lane]) {} = {};", place, use(value));
    std::string condition = is_masked ? "hmr_active[hmr_lane]" : "";
    if (only_if) condition += (is_masked ? " & " : "") + use(*only_if);
    if (declares) return set(variable, true, use(value));
    if (condition.empty()) return fmt::format("{} = {};", place, use(value));
    return fmt::format("{0} = ::hmr::detail::pick({1}, {2}, {0});", place, condition, use(value));
  }

  // A lane that waits computes on regardless, and its integers must be free to wrap around.
  [[nodiscard]] std::string spelt(const Operation& operation) const {
    const Type type = code_.registers[operation.result].type;
    const bool wraps = operation.kind == Operation::Kind::kArithmetic && varies(operation.result) &&
                       type.kind == Type::Kind::kSigned;
    return filled_in(operation.pattern, operation.operands, [&](Id id) {
      return wraps ? spell({Type::Kind::kUnsigned, type.bits}) + "(" + use(id) + ")" : use(id);
    });
  }

  void skip_if_none_is_active() {
    line(fmt::format("if (!hmr_active.any()) goto {};", meetings_.back()));
  }

  void print_until(const std::string& meeting, const std::string& head, const Block& block) {
    meetings_.push_back(meeting);
    open(head);
    print(block);
    close(" " + meeting + ":;");
    meetings_.pop_back();
  }

  void print(const Statement& statement) {
    if (const auto* exit = statement.as<Exit>()) {
      line(fmt::format("{}goto hmr_end{};",
                       exit->only_if ? "if (" + use(*exit->only_if) + ") " : "", exit->label));
    } else if (statement.as<Bailout>() != nullptr) {
      line("return false;");
    } else if (const auto* loop = statement.as<Loop>()) {
      open("for (;;) ");
      print(loop->body);
      close();
    } else if (const auto* scope = statement.as<Scope>()) {
      print(*scope);
      if (scope->rejoins && !meetings_.empty() && has_exit_from(statement))
        skip_if_none_is_active();
    } else if (const auto* branch = statement.as<Branch>()) {
      print(*branch);
      if (varies(branch->condition) && has_exit_from(statement)) skip_if_none_is_active();
    } else if (is_for_group(statement)) {
      const Operation& call = *statement.as<Operation>();
      line(fmt::format("const auto {} = {};", name_of(code_, call.result), spelt(call)));
    } else if (const auto* array = statement.as<Assignment>();
               array != nullptr && array->declares) {
      declare_lanes(array->variable);
    } else {
      print(Run(&statement, 1));
    }
  }

  // Prints the uniform part of a search, which tells `list` about each axis and each centre.
  void print_listing(const Block& block, const NearestSearch& search, const std::string& list) {
    for (const Statement& statement : block) {
      const auto* set = statement.as<Assignment>();
      const std::optional<Id> target = target_of(statement);
      if (const auto* scope = statement.as<Scope>()) {
        open("");
        print_listing(scope->body, search, list);
        close(fmt::format(" hmr_end{}:;", scope->label));
      } else if (const auto* loop = statement.as<Loop>()) {
        open("for (;;) ");
        print_listing(loop->body, search, list);
        close();
      } else if (!target) {
        print(statement);
      } else if (!varies(*target)) {
        line(spelt(statement));
      } else if (set != nullptr && set->declares) {
        line(list + ".start_centre();");
      } else if (set != nullptr && set->variable == search.sum) {
        line(list +
             filled_in(".add_axis($0, $1, $2, $3);", search.axis, [&](Id id) { return use(id); }));
      } else if (set != nullptr && set->variable == search.best.value_or(search.least)) {
        line(fmt::format("{}.end_centre({});", list, search.best ? use(set->value) : "0"));
      }
    }
  }

  // Prints the quick way, up to the `else` before the loops themselves.
  void print_search(const NearestSearch& search, const Scope& scope) {
    const std::string name = fmt::format("hmr_search{}", scope.label);
    const std::string row = use(search.row);
    std::string copies;
    for (const Id counter : search.counters) copies += ", " + use(counter);
    line(fmt::format("auto& {} = hmr_group.template search<{}>({});", name, type_of(search.row),
                     searches_++));
    open(fmt::format("{}.list_centres({}.size(), [&{}]() mutable ", name, row, copies));
    print_listing(scope.body, search, name);
    line(fmt::format("hmr_end{}: return true;", scope.label));
    close(");");
    open(fmt::format("if ({}.find({}, {})) ", name, row, name_of(code_, search.least)));
    line(fmt::format("{}.template measure<{}, {}>({}, {});", name, spell(search.gap),
                     spell(search.square), row, name_of(code_, search.least)));
    if (search.best) line(fmt::format("{}.answer({});", name, name_of(code_, *search.best)));
    close(" else");
  }

  void print(const Scope& scope) {
    if (scope.search) print_search(*scope.search, scope);
    if (!scope.rejoins) {
      open("");
      print(scope.body);
      return close(fmt::format(" hmr_end{}:;", scope.label));
    }
    line(fmt::format("::hmr::detail::Mask hmr_left{}{{}};", scope.label));
    print_until(fmt::format("hmr_end{}", scope.label), "", scope.body);
    line(fmt::format("hmr_active.add(hmr_left{});", scope.label));
  }

  void print(const Branch& branch) {
    if (!varies(branch.condition)) {
      open("if (" + use(branch.condition) + ") ");
      print(branch.then);
      close();
      if (branch.otherwise.empty()) return;
      open("else ");
      print(branch.otherwise);
      return close();
    }
    const int number = ++branches_;
    const std::string head = "if (hmr_active.any()) ";
    line(fmt::format("auto hmr_others{} = hmr_active.keep({});", number,
                     name_of(code_, branch.condition)));
    print_until(fmt::format("hmr_then{}", number), head, branch.then);
    if (!branch.otherwise.empty()) {
      line(fmt::format("hmr_active.swap(hmr_others{});", number));
      print_until(fmt::format("hmr_else{}", number), head, branch.otherwise);
    }
    line(fmt::format("hmr_active.add(hmr_others{});", number));
  }

  const Code& code_;
  std::map<Id, int> mentions_;
  std::set<Id> in_loop_;  // those that live within one loop over the lanes, as plain numbers
  std::vector<std::string> meetings_;  // the labels at which other lanes wait
  int branches_ = 0;
  int searches_ = 0;
  std::size_t depth_ = 1;
  std::string text_;
};

}  // namespace

std::string lane_statements(const Code& code, const std::string& record) {
  return LanePrinter(code).print(record);
}

std::vector<Edit> lane_shortcuts(const Code& code, std::size_t file) {
  std::vector<Edit> edits;
  edits.reserve(code.shortcuts.size());
  for (const auto& [begin, end, pattern, operands] : code.shortcuts) {
    edits.push_back({{file, begin, end},
                     filled_in(pattern, operands, [&](Id id) { return name_of(code, id); })});
  }
  return edits;
}

}  // namespace hmrc
