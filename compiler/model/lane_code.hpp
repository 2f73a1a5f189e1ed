// A lambda's loops as structured code over numbers, in which all calls are inlined. It is written
// for one record; the passes of lane_passes.hpp work out what it takes to run it for many at once.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace hmrc::lanes {

using Id = std::size_t;  // of a register
using Label = std::size_t;

// A truth value is an int of 0 or 1.
struct Type {
  enum class Kind : std::uint8_t { kSigned, kUnsigned, kReal };

  Kind kind;
  unsigned bits;

  bool operator==(const Type&) const = default;
};

inline constexpr Type kInt{Type::Kind::kSigned, 32};
inline constexpr Type kLong{Type::Kind::kSigned, 64};
inline constexpr Type kSize{Type::Kind::kUnsigned, 64};

struct Literal {
  std::string text;
  double value;  // as near as a double comes

  bool operator==(const Literal& other) const { return text == other.text; }
};

// Only a variable is set in more than one place, and only a kCopy reads one.
struct Register {
  Type type;
  std::string name{};  // the user's, to be recognized by
  std::optional<Literal> literal{};
  std::size_t elements = 0;  // if it is an array
  bool is_variable = false;
  bool varies = false;  // from lane to lane

  bool operator==(const Register&) const = default;
};

struct Operation {
  enum class Kind : std::uint8_t {
    kCopy,
    kPlain,
    kArithmetic,  // may overflow
    kDivision,    // of integers
    kPower,
    kLibrary,  // a function of <cmath> that has no SIMD instruction
    kLoad,     // from what all lanes share
    kOwnLoad,  // from the lane's own element of an array
    kGroup,    // the library's own code for all lanes at once
  };

  Kind kind;
  Id result;
  std::string pattern;  // C++, with $0, $1 ... for the operands
  std::vector<Id> operands;

  bool operator==(const Operation&) const = default;
};

struct Assignment {
  Id variable;
  Id value;
  bool declares = false;  // an array is declared with all elements zero
  std::optional<Id> index{};
  std::optional<Id> only_if{};
  bool is_masked = false;  // a lane that is waiting will need the old value

  bool operator==(const Assignment&) const = default;
};

// Leaves the scope that has this label.
struct Exit {
  Label label;
  std::optional<Id> only_if{};
  bool diverges = false;  // other lanes that must get to that scope's end may stay

  bool operator==(const Exit&) const = default;
};

// The record is about to fail, so the lambda itself must run to report the error.
struct Bailout {
  bool operator==(const Bailout&) const = default;
};

struct Statement;
using Block = std::vector<Statement>;

struct Branch {
  Id condition;
  Block then;
  Block otherwise;

  bool operator==(const Branch&) const = default;
};

// What a scope does if it is the textbook search for the centre that is nearest to a row:
//
//   for (each centre) {
//     sum = 0;
//     for (each axis) sum += (row[position] - coordinate) * (row[position] - coordinate);
//     if (sum < least) least = sum, best = answer;
//   }
//
// Nothing is known about how the positions, coordinates and answers are computed, except that they
// are the same in all lanes.
struct NearestSearch {
  Id row, sum, least;
  std::optional<Id> best;
  std::vector<Id> axis;  // the position and the coordinate, for each of the two factors
  Type gap, square;
  std::vector<Id> counters;  // variables from outside, which only this scope reads

  bool operator==(const NearestSearch&) const = default;
};

struct Scope {
  Label label;
  Block body;
  bool rejoins = false;  // lanes leave it at different times, and wait at its end
  std::optional<NearestSearch> search{};

  bool operator==(const Scope&) const = default;
};

// Only an Exit ends it.
struct Loop {
  Block body;
  bool is_short = false;  // it counts to a small constant

  bool operator==(const Loop&) const = default;
};

struct Statement : std::variant<Operation, Assignment, Exit, Bailout, Branch, Scope, Loop> {
  using variant::variant;

  template <class T>
  [[nodiscard]] T* as() {
    return std::get_if<T>(this);
  }
  template <class T>
  [[nodiscard]] const T* as() const {
    return std::get_if<T>(this);
  }
};

// A part of the record, which is fetched for all lanes before the code runs.
struct Input {
  Id target;
  std::string path;
  bool is_row;  // of a length that all the records must share

  bool operator==(const Input&) const = default;
};

// Text of the lambda whose work the lanes have done, and what stands in its place.
struct Shortcut {
  std::size_t begin;
  std::size_t end;
  std::string pattern;
  std::vector<Id> operands;

  bool operator==(const Shortcut&) const = default;
};

struct Code {
  std::vector<Register> registers;
  std::vector<Input> inputs;
  Block body;
  std::vector<Shortcut> shortcuts;

  Id add(Register made) {
    registers.push_back(std::move(made));
    return registers.size() - 1;
  }

  bool operator==(const Code&) const = default;
};

// Visits the blocks directly within a statement, which may be const.
template <class AnyStatement, class Visit>
void for_each_block(AnyStatement& statement, const Visit& visit) {
  if (auto* branch = statement.template as<Branch>()) {
    visit(branch->then);
    visit(branch->otherwise);
  }
  if (auto* scope = statement.template as<Scope>()) visit(scope->body);
  if (auto* loop = statement.template as<Loop>()) visit(loop->body);
}

// At any depth, parents first.
template <class AnyBlock, class Visit>
void for_each_statement(AnyBlock& block, const Visit& visit) {
  for (auto& statement : block) {
    visit(statement);
    for_each_block(statement, [&](auto& inner) { for_each_statement(inner, visit); });
  }
}

// The registers that a statement itself reads.
template <class AnyStatement, class Visit>
void for_each_operand(AnyStatement& statement, const Visit& visit) {
  if (auto* operation = statement.template as<Operation>()) {
    for (auto& operand : operation->operands) visit(operand);
  } else if (auto* assignment = statement.template as<Assignment>()) {
    visit(assignment->value);
    if (assignment->index) visit(*assignment->index);
    if (assignment->only_if) visit(*assignment->only_if);
  } else if (auto* exit = statement.template as<Exit>()) {
    if (exit->only_if) visit(*exit->only_if);
  } else if (auto* branch = statement.template as<Branch>()) {
    visit(branch->condition);
  }
}

// The register that a statement sets, if any.
std::optional<Id> target_of(const Statement& statement);

bool is_for_group(const Statement& statement);

// Whether the statement must not run in a lane that is inactive.
bool may_trap(const Code& code, const Statement& statement);

// Explains why a statement must run lane by lane. Empty if it is vectorized or uniform.
std::string why_lane_by_lane(const Code& code, const Statement& statement);

std::string spell(Type type);

}  // namespace hmrc::lanes
