// Executes a function symbolically, along all of its paths at once. It unrolls loops, inlines
// calls, and refuses whatever it does not model. So a function that it accepts has no effect but
// its result, and cannot fail.
//
// The SIMD translator cannot do this job. It leaves loops rolled, and cannot choose between objects
// or look into a tuple, as reducers do.
#pragma once

#include <clang/AST/ExprCXX.h>
#include <clang/AST/StmtCXX.h>

#include <deque>

#include "analysis/reducers/layout.hpp"
#include "analysis/reducers/memory.hpp"

namespace hmrc::reducers {

class Interpreter {
 public:
  Interpreter(const Unit& unit, Terms& terms, Memory& memory)
      : unit_(unit), ast_(unit.ast()), terms_(terms), memory_(memory) {}

  // Takes the address of each argument, and returns that of the result.
  Id run(const clang::FunctionDecl* function, llvm::ArrayRef<Id> arguments);

 private:
  using Arguments = llvm::ArrayRef<const clang::Expr*>;

  // The guards under which the loop was left by `break`, and its round by `continue`.
  struct Loop {
    Id broken = Terms::kFalse;
    Id continued = Terms::kFalse;
  };

  struct Frame {
    const clang::FunctionDecl* function;
    Id self;    // what `this` points at
    Id result;  // where `return` puts its value
    std::map<const clang::ValueDecl*, Id> addresses{};
    std::vector<Loop> loops{};
    int returns = 0;  // how many have been run
  };

  // statements.cpp
  void execute(const clang::Stmt* statement);
  void execute_kind(const clang::Stmt* statement);
  void declare(const clang::VarDecl* variable);
  void branch(Id condition, llvm::function_ref<void()> then, llvm::function_ref<void()> otherwise);
  void repeat(const clang::Stmt* declaration, const clang::Expr* condition,
              llvm::ArrayRef<const clang::Stmt*> body, const clang::Expr* increment,
              bool tests_last);

  // expressions.cpp. A glvalue gives its address, and a scalar its value. A class or an array is
  // made at the address `into`, or else at a new one.
  Id evaluate(const clang::Expr* expression, std::optional<Id> into = {});
  Id evaluate_kind(const clang::Expr* expression, std::optional<Id> into);
  Id named(const clang::ValueDecl* decl);
  Id member(Id object, const clang::FieldDecl* field);
  Id read(Id address, clang::QualType type);
  Id convert(const clang::CastExpr* conversion, std::optional<Id> into);
  Id unary(const clang::UnaryOperator* operation);
  Id binary(const clang::BinaryOperator* operation, std::optional<Id> into);
  Id arithmetic(clang::BinaryOperatorKind code, Id left, Id right, clang::QualType type);
  Id on_pointer(clang::BinaryOperatorKind code, Id pointer, clang::QualType type, Id other);
  Id update(Id address, clang::QualType type, clang::BinaryOperatorKind code, Id right,
            clang::QualType computed_in);

  // objects.cpp
  Id allocate(clang::QualType type) { return memory_.allocate(count_cells(type, ast_)); }
  Id bind(const clang::Expr* initializer, clang::QualType type);
  void initialize(Id address, const clang::Expr* initializer, clang::QualType type);
  void make(const clang::Expr* expression, Id into);
  void fill(Id into, clang::QualType type, llvm::ArrayRef<clang::Expr*> parts,
            const clang::Expr* filler);
  void construct(const clang::CXXConstructExpr* expression, Id into);
  void set_to_zero(Id address, clang::QualType type);

  // calls.cpp
  Id call(const clang::CallExpr* expression, std::optional<Id> into);
  std::optional<Id> builtin(const clang::CallExpr* expression);
  std::vector<Id> bind_all(const clang::FunctionDecl* function, Arguments arguments);
  void invoke(const clang::FunctionDecl* function, Id self, llvm::ArrayRef<Id> arguments,
              Id result);
  void enter_closure(const clang::CXXRecordDecl* closure);

  const Unit& unit_;
  const clang::ASTContext& ast_;
  Terms& terms_;
  Memory& memory_;
  std::deque<Frame> frames_;
};

inline bool is_compound(clang::QualType type) {
  return type->isRecordType() || type->isArrayType();
}

}  // namespace hmrc::reducers
