// Traces the columns of a stage's input through its lambdas, to find which are read and which are
// only copied.
//
// The value of an expression says, for each column of its type, which input column it equals. The
// tracer follows the forms that only move data: members, variables, copies, pairs, tuples,
// aggregates, and calls of the user's functions. Any other use of a value counts as reading it, and
// as writing it unless it is const. So a form that the tracer does not know costs speed, and never
// an answer. The order of statements plays no part: a column that is written anywhere is a copy
// nowhere.
#pragma once

#include <clang/AST/ExprCXX.h>

#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <vector>

#include "analysis/pushdown/record_layouts.hpp"
#include "model/stage_flow.hpp"

namespace hmrc::pushdown {

// An input column or StageFlow::kComputed for each column. It may be empty if all are computed.
using Origins = std::vector<int>;

// Thrown for code that could reach any column unseen, as the address of a field can.
struct Untraceable {};

class ColumnTracer {
 public:
  ColumnTracer(const Unit& unit, RecordLayouts& layouts, std::size_t columns)
      : unit_(unit), layouts_(layouts), reads_(columns), writes_(columns) {}

  // Traces a call, and returns its result. Missing arguments are computed.
  Origins invoke(const clang::FunctionDecl* function, std::vector<Origins> arguments,
                 const Origins& self = {});

  // The value of an expression of the function that is being traced.
  Origins evaluate(const clang::Expr* expression);

  // A value of the type `from` as a `to`.
  Origins convert(Origins value, clang::QualType from, clang::QualType to);
  // The record of type `whole` that has these parts.
  Origins assemble(clang::QualType whole, const std::vector<Origins>& parts,
                   const std::vector<clang::QualType>& types);
  // Element `index` of a pair or a tuple.
  Origins element(const Origins& whole, clang::QualType type, std::size_t index);
  void read(const Origins& value);

  [[nodiscard]] const std::vector<bool>& reads() const { return reads_; }
  [[nodiscard]] bool is_written(int column) const { return writes_[column]; }

  // Is called when a function's body has been traced, while its variables are still known.
  std::function<void(const clang::FunctionDecl*)> on_traced;

 private:
  using Arguments = llvm::ArrayRef<const clang::Expr*>;

  struct Frame {
    const clang::FunctionDecl* function;
    Origins self;
    std::map<const clang::ValueDecl*, Origins> variables{};
    std::optional<Origins> result{};
    int open_lambdas = 0;  // whose returns are not the function's
  };

  // column_tracer.cpp
  void trace(const clang::Stmt* statement);
  void trace_children(const clang::Stmt* statement);
  void trace_lambda(const clang::LambdaExpr* lambda);
  void declare(const clang::VarDecl* variable);
  void use(const clang::Expr* expression);
  void use(const Origins& value, bool may_write);
  Origins merge(Origins a, const Origins& b, bool may_write);
  Origins slice(const Origins& whole, std::size_t offset, clang::QualType part);
  Origins named(const clang::ValueDecl* decl);
  Origins member(const clang::MemberExpr* access);
  Origins pointee(const clang::Expr* pointer);
  Origins converted(const clang::CastExpr* conversion);
  Origins base_of(Origins value, const clang::CastExpr* conversion);

  // traced_calls.cpp
  Origins initialize(const clang::InitListExpr* list);
  Origins construct(const clang::CXXConstructExpr* construction);
  Origins make_tuple(clang::QualType type, Arguments arguments);
  Origins call(const clang::CallExpr* call);
  std::optional<Origins> call_library(const clang::CallExpr* call, const clang::Expr* object,
                                      Arguments arguments);
  Origins call_users(const clang::FunctionDecl* callee, const clang::Expr* object,
                     Arguments arguments);

  const Unit& unit_;
  RecordLayouts& layouts_;
  std::vector<bool> reads_;
  std::vector<bool> writes_;
  std::deque<Frame> frames_;
  std::size_t steps_ = 0;
};

inline bool has_input(const Origins& value) {
  return llvm::any_of(value, [](int origin) { return origin != StageFlow::kComputed; });
}

}  // namespace hmrc::pushdown
