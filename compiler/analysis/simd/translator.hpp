// Interprets a lambda's body, and emits lane code for what it computes. It stops at the first thing
// that lanes cannot do. The loops that it has translated by then become shortcuts, and the lambda's
// own text does the rest, one record after another.
#pragma once

#include <clang/AST/ExprCXX.h>
#include <clang/AST/StmtCXX.h>

#include <deque>
#include <map>

#include "analysis/captures/lambdas.hpp"
#include "analysis/simd/builder.hpp"

namespace hmrc::lanes {

struct Translation {
  Code code;
  std::optional<Refusal> stop;  // why it did not get to the end
};

class Translator {
 public:
  Translator(const Unit& unit, const LiftedLambdas& lambdas)
      : unit_(unit), lambdas_(lambdas), build_(unit.ast()) {}

  Translation translate(const LiftedLambda& lambda, const clang::FunctionDecl* body);

 private:
  struct Frame {
    const clang::FunctionDecl* function;
    std::map<const clang::ValueDecl*, Value> variables{};
    Value self{};                        // what `this` points at
    std::optional<Captures> captures{};  // of a lifted lambda
    Value result{};                      // what a `return` assigns to
    Label end = 0;
    std::vector<std::pair<Label, Label>> loops{};  // for `break` and `continue`
  };

  // How far the translation had come when a part of the lambda began.
  struct Mark {
    Id registers;
    std::size_t statements;
    int open_loops;
    int emitter_calls;
  };

  // statements.cpp
  void execute(const clang::Stmt* statement);
  void execute_kind(const clang::Stmt* statement);
  void declare(const clang::VarDecl* variable);
  void choose(const clang::IfStmt* choice);
  void repeat(const clang::Stmt* loop);
  void leave(const clang::ReturnStmt* statement);

  // expressions.cpp
  Value evaluate(const clang::Expr* expression);
  Value evaluate_kind(const clang::Expr* expression);
  Id number(const clang::Expr* expression);
  Value initial(const clang::Expr* initializer, clang::QualType type);
  Value named(const clang::ValueDecl* decl);
  Value cast(const clang::CastExpr* conversion);
  Value unary(const clang::UnaryOperator* operation);
  Value binary(const clang::BinaryOperator* operation);
  Value compound(const clang::CompoundAssignOperator* operation);
  Value conditional(const clang::ConditionalOperator* choice);
  Value list(const clang::Expr* whole, llvm::ArrayRef<clang::Expr*> elements);
  Value closure(const clang::LambdaExpr* lambda);
  Id arithmetic(clang::BinaryOperatorKind operation, Type type, Id left, Id right);
  Value on_pointers(clang::BinaryOperatorKind operation, const Value& left, const Value& right);
  Value step(const Value& place, clang::QualType type, bool up, bool is_prefix);

  // calls.cpp
  Value call(const clang::CallExpr* expression);
  Value construct(const clang::CXXConstructExpr* expression);
  Value initialize_fields(const clang::CXXConstructorDecl* constructor);
  Frame enter(const clang::FunctionDecl* function, const Value& object,
              llvm::ArrayRef<const clang::Expr*> arguments);
  Value inline_body(Frame entered);
  std::optional<Value> builtin(const clang::CallExpr* expression);
  std::optional<Value> on_sequence(const clang::CXXMethodDecl* method, const Value& object,
                                   llvm::ArrayRef<const clang::Expr*> arguments);
  Value on_point_set(const clang::CXXMethodDecl* method, const Value& set,
                     llvm::ArrayRef<const clang::Expr*> arguments);
  Value on_iterator(const clang::CXXOperatorCallExpr* expression, const Value& iterator);

  // shortcuts.cpp
  [[nodiscard]] Mark mark();
  [[nodiscard]] bool is_outermost() const {
    return frames_.size() == 1 && frames_[0].loops.empty();
  }
  void shorten(const clang::Stmt* statement, const Mark& start);
  void shorten(const clang::Expr* expression, const Value& value, const Mark& start);
  std::vector<std::string> write_back(const Mark& start, Shortcut& shortcut);
  std::string output(Id value, clang::QualType type, Shortcut& shortcut);

  const Unit& unit_;
  const LiftedLambdas& lambdas_;
  Builder build_;
  Range text_;
  std::deque<Frame> frames_;
  std::vector<const clang::VarDecl*> visible_;  // the lambda's own variables, in order
  int open_loops_ = 0;                          // translated, but in no shortcut yet
  int emitter_calls_ = 0;
  // If a loop of the lambda's own has a `return`: whether a lane took it, and with what.
  std::optional<Variable> has_returned_;
  std::optional<Variable> returned_;
};

}  // namespace hmrc::lanes
