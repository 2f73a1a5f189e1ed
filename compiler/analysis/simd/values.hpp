// What a C++ expression stands for while it is being translated into lane code. Only numbers exist
// at run time: structs, pointers and closures are taken apart here.
#pragma once

#include <clang/AST/Decl.h>

#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "model/program.hpp"

namespace hmrc::lanes {

// Thrown at the first thing that lanes cannot do.
struct Refusal {
  std::string why;
  clang::SourceLocation place{};
};

[[noreturn]] inline void refuse(std::string why) { throw Refusal{std::move(why)}; }

struct Value;

struct Nothing {
  bool operator==(const Nothing&) const = default;
};

// `emit` or `acc`. Calls on it are left to the lambda itself, which keeps them in order.
struct Emitter {
  bool operator==(const Emitter&) const = default;
};

struct Number {
  Id id;
  bool operator==(const Number&) const = default;
};

// A local number or array of numbers, or with an index an element of the array.
struct Variable {
  Id id;
  std::optional<Id> index{};
  bool operator==(const Variable&) const = default;
};

// Memory that is only read: a part of the record, of a capture or of a global constant.
struct Place {
  std::string root;
  bool is_record = false;
  std::vector<std::variant<std::string, Id>> steps{};  // members and indices
  bool operator==(const Place&) const = default;
};

// `*this` in a lifted lambda, whose members are its captures. `holder` names the lambda, unless it
// is the one that is being translated.
struct Captures {
  const Lambda* lambda;
  std::string holder{};
  bool operator==(const Captures&) const = default;
};

// A local struct by its fields, or a closure by its captures, with a null key for `this`.
struct Object {
  std::vector<const clang::ValueDecl*> keys;
  std::vector<Value> values;
  bool operator==(const Object&) const = default;
};

// Or an iterator. With an offset, the target is the whole sequence.
struct Pointer {
  std::shared_ptr<const Value> target;
  std::optional<Id> offset{};
  bool operator==(const Pointer& other) const;
};

struct Value : std::variant<Nothing, Emitter, Number, Variable, Place, Captures, Object, Pointer> {
  using variant::variant;

  template <class T>
  [[nodiscard]] const T* as() const {
    return std::get_if<T>(this);
  }
};

inline bool Pointer::operator==(const Pointer& other) const {
  return *target == *other.target && offset == other.offset;
}

inline Pointer pointer_to(Value target, std::optional<Id> offset = {}) {
  return {std::make_shared<const Value>(std::move(target)), offset};
}

}  // namespace hmrc::lanes
