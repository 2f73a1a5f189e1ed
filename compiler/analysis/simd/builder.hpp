// Appends lane code, and reads, copies and assigns Values as C++ does objects.
#pragma once

#include <clang/AST/APValue.h>
#include <clang/AST/ASTContext.h>
#include <llvm/ADT/STLFunctionalExtras.h>

#include "analysis/simd/values.hpp"

namespace hmrc::lanes {

using Action = llvm::function_ref<void()>;

class Builder {
 public:
  explicit Builder(const clang::ASTContext& ast) : ast_(ast) {}

  [[nodiscard]] Code& code() { return code_; }
  [[nodiscard]] Block& block() { return *block_; }
  [[nodiscard]] Type type_of(clang::QualType type) const;

  Id constant(Type type, std::int64_t value);
  Id constant(Type type, const clang::APValue& value);
  Id operate(Operation::Kind kind, Type type, std::string pattern, std::vector<Id> operands);
  Id convert(Id number, Type type);
  Variable declare(Id value);
  Variable declare_array(Type type, std::size_t elements);
  // A variable that outlives all the code, for the lambda to read.
  Variable declare_output(Type type, std::size_t elements = 0);
  void set(Variable variable, Id value);

  // If `fill` throws, a branch keeps what it has so far. A loop that is not whole might never end.
  void branch(Id condition, Action then, Action otherwise);
  void scope(llvm::function_ref<void(Label)> fill);
  void loop(Action fill);
  void count_to(std::size_t count, llvm::function_ref<void(Id)> fill);

  Id number(const Value& value, clang::QualType type);
  Pointer pointer(const Value& value);
  Value member(const Value& object, const clang::FieldDecl* field);
  static Value element(const Value& sequence, Id index);
  Id size_of(const Value& sequence, clang::QualType type);
  // Of `count` numbers from `point`, in each lane; empty unless those are the record's.
  std::optional<Id> nearest_point(const Value& set, const Pointer& point, Id count, Type type);
  static Value follow(const Pointer& pointer);
  static Pointer address_of(const Value& value);

  // An object of its own, with the value of `from` or with zeros.
  Value copy(const Value& from, clang::QualType type);
  Value blank(clang::QualType type);
  void assign(const Value& to, const Value& from, clang::QualType type);

 private:
  void fill(Block& block, Action action);
  Id load(const Place& place, Type type);
  Id input(const std::string& path, Type type, bool is_row);

  const clang::ASTContext& ast_;
  Code code_;
  Block* block_ = &code_.body;
  Label labels_ = 0;
};

// The name by which lane code knows a capture; empty if there is no such capture.
std::optional<Place> find_capture(const Captures& captures, Capture::Kind kind,
                                  llvm::StringRef name);

// A C array, or a class of the standard library or of HMR that is indexed like one.
struct Sequence {
  clang::QualType element;
  std::optional<std::size_t> size;  // if the type fixes it
  bool is_view;
  bool is_text = false;
};
std::optional<Sequence> as_sequence(clang::QualType type, const clang::ASTContext& ast);

bool is_nearest_point(const clang::FunctionDecl* function);  // PointSet::nearest
bool is_number(clang::QualType type);

}  // namespace hmrc::lanes
