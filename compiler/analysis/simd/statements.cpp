
#include "analysis/simd/translator.hpp"

#include "model/scope_exit.hpp"

namespace hmrc::lanes {
namespace {

using namespace clang;

struct LoopParts {
  std::vector<const Stmt*> before;
  const Stmt* declaration;  // in the condition
  const Expr* condition;
  const Stmt* variable;  // of a range
  const Stmt* body;
  const Expr* increment;
};

LoopParts parts_of(const Stmt* loop) {
  if (const auto* each = dyn_cast<ForStmt>(loop)) {
    return {{each->getInit()}, each->getConditionVariableDeclStmt(),
            each->getCond(),   nullptr,
            each->getBody(),   each->getInc()};
  }
  if (const auto* each = dyn_cast<CXXForRangeStmt>(loop)) {
    return {{each->getInit(), each->getRangeStmt(), each->getBeginStmt(), each->getEndStmt()},
            nullptr,
            each->getCond(),
            each->getLoopVarStmt(),
            each->getBody(),
            each->getInc()};
  }
  if (const auto* each = dyn_cast<WhileStmt>(loop)) {
    return {{},     each->getConditionVariableDeclStmt(), each->getCond(), nullptr, each->getBody(),
            nullptr};
  }
  const auto* each = llvm::cast<DoStmt>(loop);
  return {{}, nullptr, each->getCond(), nullptr, each->getBody(), nullptr};
}

bool counts_to_few(const Stmt* loop, const ASTContext& ast) {
  constexpr int kMostUnrolled = 16;
  const auto* counting = dyn_cast<ForStmt>(loop);
  const auto* test =
      dyn_cast_or_null<BinaryOperator>(counting != nullptr ? counting->getCond() : nullptr);
  if (test == nullptr || test->getOpcode() != BO_LT) return false;
  const auto bound = test->getRHS()->getIntegerConstantExpr(ast);
  return bound && *bound <= kMostUnrolled;
}

}  // namespace

Translation Translator::translate(const LiftedLambda& lambda, const FunctionDecl* body) {
  const Lambda& written = unit_.program().lambdas[lambda.text];
  text_ = written.whole;
  Frame& frame = frames_.emplace_back(Frame{body, {}, Captures{&written}, Captures{&written}});
  std::optional<Refusal> stop;
  build_.scope([&](Label end) {
    frame.end = end;
    try {
      for (const ParmVarDecl* parameter : body->parameters()) {
        const QualType type = parameter->getType();
        const Value given = parameter == body->getParamDecl(0)
                                ? Value(Place{parameter->getNameAsString(), true})
                                : Value(Emitter());
        frame.variables[parameter] = type->isReferenceType() ? given : build_.copy(given, type);
        visible_.push_back(parameter);
      }
      execute(body->getBody());
    } catch (const Refusal& refusal) {
      stop = refusal;
    }
  });
  return {std::move(build_.code()), stop};
}

void Translator::execute(const Stmt* statement) {
  if (statement == nullptr) return;
  try {
    const Mark start = mark();
    const std::size_t visible = visible_.size();
    execute_kind(statement);
    if (!isa<DeclStmt>(statement)) visible_.resize(visible);
    if (is_outermost() && open_loops_ > start.open_loops) shorten(statement, start);
  } catch (Refusal& refusal) {
    if (refusal.place.isInvalid() && unit_.is_users(statement->getBeginLoc())) {
      refusal.place = statement->getBeginLoc();
    }
    throw;
  }
}

void Translator::execute_kind(const Stmt* statement) {
  const Frame& frame = frames_.back();
  if (const auto* expression = dyn_cast<Expr>(statement)) {
    evaluate(expression);
  } else if (const auto* block = dyn_cast<CompoundStmt>(statement)) {
    for (const Stmt* each : block->body()) execute(each);
  } else if (const auto* declarations = dyn_cast<DeclStmt>(statement)) {
    for (const Decl* each : declarations->decls()) {
      if (const auto* variable = dyn_cast<VarDecl>(each)) declare(variable);
    }
  } else if (const auto* choice = dyn_cast<IfStmt>(statement)) {
    choose(choice);
  } else if (isa<ForStmt, CXXForRangeStmt, WhileStmt, DoStmt>(statement)) {
    repeat(statement);
  } else if (const auto* exit = dyn_cast<ReturnStmt>(statement)) {
    leave(exit);
  } else if (isa<BreakStmt, ContinueStmt>(statement)) {
    const auto [end, next] = frame.loops.back();
    build_.block().emplace_back(Exit{isa<BreakStmt>(statement) ? end : next});
  } else if (const auto* marked = dyn_cast<AttributedStmt>(statement)) {
    execute(marked->getSubStmt());
  } else if (!isa<NullStmt>(statement)) {
    refuse(isa<SwitchStmt>(statement) ? "it has a switch" : "it has a goto, a label or a try");
  }
}

void Translator::declare(const VarDecl* variable) {
  if (!variable->hasLocalStorage()) return;  // only constants are allowed, and those are folded
  const QualType type = variable->getType();
  if (type.isDestructedType() != QualType::DK_none) refuse("it has a variable with a destructor");
  Value value = variable->hasInit() ? initial(variable->getInit(), type) : build_.blank(type);
  if (type->isReferenceType() && value.as<Number>() != nullptr) {
    refuse("it keeps a reference to one of two numbers");
  }
  if (const auto* own = value.as<Variable>(); own != nullptr && !type->isReferenceType()) {
    build_.code().registers[own->id].name = plain_name(variable);
  }
  frames_.back().variables[variable] = std::move(value);
  if (frames_.size() == 1) visible_.push_back(variable);
  if (const auto* whole = dyn_cast<DecompositionDecl>(variable)) {
    for (const BindingDecl* part : whole->bindings()) {
      if (const VarDecl* holder = part->getHoldingVar()) declare(holder);
      frames_.back().variables[part] = evaluate(part->getBinding());
    }
  }
}

void Translator::choose(const IfStmt* choice) {
  execute(choice->getInit());
  execute(choice->getConditionVariableDeclStmt());
  if (choice->isConsteval()) refuse("it has an `if consteval`");
  const Id condition = number(choice->getCond());
  if (const std::optional<Literal> known = build_.code().registers[condition].literal) {
    return execute(known->value != 0 ? choice->getThen() : choice->getElse());
  }
  build_.branch(
      condition, [&] { execute(choice->getThen()); }, [&] { execute(choice->getElse()); });
}

// The loop's own variables lie within the scope that `break` leaves, and so need not vary.
void Translator::repeat(const Stmt* loop) {
  const LoopParts parts = parts_of(loop);
  const bool tests_last = isa<DoStmt>(loop);
  Frame& frame = frames_.back();
  bool may_repeat = true;
  build_.scope([&](Label end) {
    frame.loops.emplace_back(end, 0);
    const ScopeExit leave_loop([&] { frame.loops.pop_back(); });
    const auto test = [&] {
      execute(parts.declaration);
      if (parts.condition == nullptr) return;
      const Id holds = number(parts.condition);
      const std::optional<Literal> known = build_.code().registers[holds].literal;
      may_repeat = !known || known->value != 0;
      const Id fails = build_.operate(Operation::Kind::kPlain, kInt, "$0 ^ 1", {holds});
      build_.block().emplace_back(Exit{end, fails});
    };
    for (const Stmt* each : parts.before) execute(each);
    build_.loop([&] {
      if (!tests_last) test();
      execute(parts.variable);
      build_.scope([&](Label next) {
        frame.loops.back().second = next;
        execute(parts.body);
      });
      execute(parts.increment);
      if (tests_last) test();
    });
    build_.block().back().as<Loop>()->is_short = counts_to_few(loop, unit_.ast());
    if (!may_repeat) {  // the `do ... while (false)` of a macro
      Block once = std::move(build_.block().back().as<Loop>()->body);
      build_.block().back() = Scope{0, std::move(once)};
    }
  });
  // A shortcut must also stand for any `return` in it.
  if (may_repeat || frames_.size() == 1) ++open_loops_;
}

void Translator::leave(const ReturnStmt* statement) {
  const Expr* expression = statement->getRetValue();
  const Value value = expression == nullptr ? Value() : evaluate(expression);
  const Frame& frame = frames_.back();
  const QualType type = frame.function->getReturnType().getNonReferenceType();
  if (frames_.size() > 1) {
    if (!type->isVoidType()) build_.assign(frame.result, value, type);
  } else if (!frame.loops.empty()) {
    if (!has_returned_) has_returned_ = build_.declare_output(kInt);
    build_.set(*has_returned_, build_.constant(kInt, 1));
    if (!type->isVoidType()) {
      if (!type->isBuiltinType() || frame.function->getReturnType()->isReferenceType()) {
        refuse("it returns something other than a number from within a loop");
      }
      if (!returned_) returned_ = build_.declare_output(build_.type_of(type));
      build_.assign(*returned_, value, type);
    }
  }
  build_.block().emplace_back(Exit{frame.end});
}

}  // namespace hmrc::lanes
