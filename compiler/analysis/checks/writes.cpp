#include "analysis/checks/writes.hpp"

#include <clang/AST/ExprCXX.h>

#include <algorithm>

#include "analysis/ast/code_index.hpp"
#include "analysis/checks/pointer_depth.hpp"

namespace hmrc {
namespace {

using namespace clang;

// The effects of one function, when it is called with arguments at certain pointer depths.
struct Effects {
  std::map<const ValueDecl*, PointerDepth> variables;  // for a reference, of what it names
  PointerDepth self = kUnrelated;
  PointerDepth result = kUnrelated;
  std::vector<Write> writes{};

  [[nodiscard]] PointerDepth of(const ValueDecl* variable) const {
    const auto found = variables.find(variable);
    return found == variables.end() ? kUnrelated : found->second;
  }
};

// What the lambdas that have been made so far have captured, and the calls that have been followed.
struct EffectsCache {
  std::map<const CXXRecordDecl*, Effects> closures;
  std::map<std::pair<const FunctionDecl*, std::vector<PointerDepth>>, Effects> calls;
};

class WriteFinder {
 public:
  WriteFinder(EffectsCache& known, Effects& effects) : known_(known), effects_(effects) {}

  void function(const FunctionDecl* function) {
    do {
      has_changed_ = false;
      if (const auto* constructor = dyn_cast<CXXConstructorDecl>(function)) {
        for (const CXXCtorInitializer* each : constructor->inits()) {
          const FieldDecl* field = each->getAnyMember();
          lower(effects_.self,
                stored(each->getInit(),
                       field != nullptr ? field->getType() : each->getInit()->getType()));
        }
      }
      statement(function->getBody());
    } while (has_changed_);
  }

 private:
  void statement(const Stmt* node) {
    if (node == nullptr) return;
    if (const auto* expression = dyn_cast<Expr>(node)) {
      depth(expression);
    } else if (const auto* declarations = dyn_cast<DeclStmt>(node)) {
      for (const Decl* each : declarations->decls()) declare(dyn_cast<VarDecl>(each));
    } else if (const auto* result = dyn_cast<ReturnStmt>(node)) {
      lower(effects_.result, depth(result->getRetValue()));
    } else {
      for (const Stmt* child : node->children()) statement(child);
    }
  }

  void declare(const VarDecl* variable) {
    if (variable == nullptr) return;
    lower(variable, depth(variable->getInit()));
    const auto* whole = dyn_cast<DecompositionDecl>(variable);
    if (whole == nullptr) return;
    for (const BindingDecl* part : whole->bindings()) {
      declare(part->getHoldingVar());
      lower(part, depth(part->getBinding()));
    }
  }

  // Returns the depth of the object that an lvalue names, or of one that would hold a value.
  PointerDepth depth(const Expr* e) {
    if (e == nullptr || isa<UnaryExprOrTypeTraitExpr, CXXNoexceptExpr, ConstantExpr>(e))
      return kUnrelated;
    if (const auto* name = dyn_cast<DeclRefExpr>(e)) return effects_.of(name->getDecl());
    if (isa<CXXThisExpr>(e)) return address_of(effects_.self);
    if (const auto* access = dyn_cast<MemberExpr>(e)) return member(access);
    if (const auto* conversion = dyn_cast<CastExpr>(e)) return cast_of(conversion);
    if (const auto* operation = dyn_cast<UnaryOperator>(e)) return unary(operation);
    if (const auto* operation = dyn_cast<BinaryOperator>(e)) return binary(operation);
    if (const auto* invocation = dyn_cast<CallExpr>(e)) return call(invocation);
    if (const auto* expression = dyn_cast<LambdaExpr>(e)) return lambda(expression);
    if (const auto* element = dyn_cast<ArraySubscriptExpr>(e)) {
      depth(element->getIdx());
      return behind(depth(element->getBase()));
    }
    if (const auto* construction = dyn_cast<CXXConstructExpr>(e)) {
      const CXXConstructorDecl* constructor = construction->getConstructor();
      const ArrayRef<const Expr*> arguments(construction->getArgs(), construction->getNumArgs());
      const PointerDepth made =
          constructor->isTrivial() ? nearest_child(e) : invoke(e, constructor, nullptr, arguments);
      return copy_of(made, e->getType());
    }
    if (const auto* creation = dyn_cast<CXXNewExpr>(e);
        creation != nullptr && creation->getNumPlacementArgs() != 0) {
      if (behind(depth(creation->getPlacementArg(0))) == 0) write({e});
    }
    if (const auto* opaque = dyn_cast<OpaqueValueExpr>(e)) return depth(opaque->getSourceExpr());
    if (!isa<InitListExpr, CXXParenListInitExpr>(e) || e->isGLValue()) return nearest_child(e);
    PointerDepth nearest = kUnrelated;
    for (const Stmt* child : e->children()) {
      const auto* part = cast_or_null<Expr>(child);
      if (part == nullptr) continue;
      nearest = std::min(nearest,
                         part->isGLValue() ? kept_reference(part) : stored(part, part->getType()));
    }
    return e->getType()->isPointerType() ? nearest_child(e) : nearest;
  }

  PointerDepth nearest_child(const Expr* e) {
    PointerDepth nearest = kUnrelated;
    for (const Stmt* child : e->children()) {
      if (const auto* part = dyn_cast_or_null<Expr>(child)) {
        nearest = std::min(nearest, depth(part));
      } else {
        statement(child);
      }
    }
    return nearest;
  }

  // Returns the depth of an object with a member that is initialized from `value`. Members are not
  // told apart, so one that can only read is ignored.
  PointerDepth stored(const Expr* value, QualType member) {
    if (member->isReferenceType()) return kept_reference(value);
    const PointerDepth found = depth(value);
    const bool only_reads =
        member->isPointerType() && behind(found) == 0 && !can_be_written(member->getPointeeType());
    return only_reads ? kUnrelated : found;
  }

  PointerDepth kept_reference(const Expr* object) {
    const PointerDepth found = depth(object);
    return found == 0 && !can_be_written(object->getType()) ? kUnrelated : address_of(found);
  }

  PointerDepth member(const MemberExpr* access) {
    const ValueDecl* named = access->getMemberDecl();
    if (isa<CXXThisExpr>(access->getBase()->IgnoreParenImpCasts()) && effects_.of(named) == 0)
      return 0;
    const PointerDepth base = depth(access->getBase());
    const PointerDepth object = access->isArrow() ? behind(base) : base;
    if (isa<VarDecl>(named)) return kUnrelated;
    if (named->getType()->isReferenceType()) return behind(object);
    return object == 0 || !isa<FieldDecl>(named) ? object : copy_of(object, named->getType());
  }

  PointerDepth cast_of(const CastExpr* conversion) {
    const PointerDepth operand = depth(conversion->getSubExpr());
    if (conversion->getCastKind() == CK_ArrayToPointerDecay) return address_of(operand);
    return conversion->isGLValue() ? operand : copy_of(operand, conversion->getType());
  }

  PointerDepth unary(const UnaryOperator* operation) {
    const PointerDepth operand = depth(operation->getSubExpr());
    if (operation->getOpcode() == UO_Deref) return behind(operand);
    if (operation->getOpcode() == UO_AddrOf) return address_of(operand);
    if (operation->isIncrementDecrementOp() && operand == 0) write({operation});
    return operation->isGLValue() ? operand : copy_of(operand, operation->getType());
  }

  PointerDepth binary(const BinaryOperator* operation) {
    const PointerDepth left = depth(operation->getLHS());
    const PointerDepth right = depth(operation->getRHS());
    if (operation->isCommaOp()) return right;
    if (operation->isPtrMemOp()) return operation->getOpcode() == BO_PtrMemI ? behind(left) : left;
    if (!operation->isAssignmentOp()) return copy_of(std::min(left, right), operation->getType());
    if (left == 0) write({operation});
    spread(operation->getLHS(), right);
    return left;
  }

  PointerDepth lambda(const LambdaExpr* expression) {
    Effects& inside = known_.closures[expression->getLambdaClass()];
    bool is_related = false;
    for (const auto [capture, initializer] :
         llvm::zip(expression->captures(), expression->capture_inits())) {
      const PointerDepth found = depth(initializer);
      is_related |= found != kUnrelated;
      if (capture.capturesVariable()) inside.variables[capture.getCapturedVar()] = found;
      if (capture.getCaptureKind() != LCK_This) continue;
      inside.self = effects_.self;
      for (const auto& [named, its] : effects_.variables) {
        if (!isa<FieldDecl>(named)) continue;
        inside.variables[named] = its;
        is_related = true;
      }
    }
    return is_related ? kOfClosure : kUnrelated;
  }

  PointerDepth call(const CallExpr* call) {
    const FunctionDecl* callee = call->getDirectCallee();
    ArrayRef<const Expr*> arguments(call->getArgs(), call->getNumArgs());
    const Expr* object = nullptr;
    const auto* method = dyn_cast_or_null<CXXMethodDecl>(callee);
    if (const auto* member_call = dyn_cast<CXXMemberCallExpr>(call)) {
      object = member_call->getImplicitObjectArgument();
    } else if (isa<CXXOperatorCallExpr>(call) && method != nullptr) {
      object = arguments.front();
      arguments = arguments.drop_front();
    }
    const PointerDepth result = invoke(call, callee, object, arguments);
    return call->isGLValue() ? result : copy_of(result, call->getType());
  }

  // For a constructor, the result is the new object.
  PointerDepth invoke(const Expr* call, const FunctionDecl* callee, const Expr* object,
                      ArrayRef<const Expr*> arguments) {
    std::vector<PointerDepth> depths;
    bool may_write = false;
    const auto pass = [&](const Expr* argument, bool is_pointer_to_object) {
      const PointerDepth found = is_pointer_to_object ? behind(depth(argument)) : depth(argument);
      if (found == 0) {
        may_write |= can_be_written(is_pointer_to_object ? argument->getType()->getPointeeType()
                                                         : argument->getType());
      } else if (found != kUnrelated) {
        may_write |= can_lead_to_write(argument->getType());
      }
      depths.push_back(found);
    };
    for (const Expr* argument : arguments) pass(argument, false);
    const bool is_arrow = object != nullptr && object->getType()->isPointerType();
    pass(object, is_arrow);
    const PointerDepth nearest = std::ranges::min(depths);
    if (nearest == kUnrelated) return kUnrelated;

    const FunctionDecl* body = callee == nullptr ? nullptr : callee->getDefinition();
    const bool is_library =
        callee != nullptr &&
        callee->getASTContext().getSourceManager().isInSystemHeader(callee->getLocation());
    if (body == nullptr || body->getBody() == nullptr || body->isTrivial() ||
        (is_library && !may_write)) {
      return opaque_call(call, callee, object, depths);
    }
    const Effects& effects = follow(body, depths);
    if (!effects.writes.empty()) {
      const Write& first = effects.writes.front();
      write({call, first.deepest.isValid() ? first.deepest : first.expression->getExprLoc()});
    }
    // The callee may have left a pointer in something that it was given.
    if (object != nullptr) spread(object, is_arrow ? address_of(effects.self) : effects.self);
    for (unsigned i = 0; i < std::min<std::size_t>(body->getNumParams(), arguments.size()); ++i) {
      const ParmVarDecl* parameter = body->getParamDecl(i);
      if (can_lead_to_write(parameter->getType()) &&
          !parameter->getType()->getPointeeType().isNull()) {
        spread(arguments[i], effects.of(parameter));
      }
    }
    return isa<CXXConstructorDecl>(body) ? effects.self : effects.result;
  }

  // Handles a callee whose body is not followed: it only reads, is built in, or is called through a
  // pointer.
  PointerDepth opaque_call(const Expr* call, const FunctionDecl* callee, const Expr* object,
                           const std::vector<PointerDepth>& depths) {
    const PointerDepth nearest = std::ranges::min(depths);
    if (callee != nullptr && callee->getOverloadedOperator() == OO_Equal && object != nullptr) {
      if (depths.back() == 0) write({call});
      spread(object, copy_of(depths.front(), object->getType()));
      return depths.back();
    }
    if (plain_name(callee).ends_with("addressof")) return address_of(nearest);
    const auto* invocation = dyn_cast<CallExpr>(call);
    const bool is_c_or_unknown =
        callee == nullptr || callee->isExternC() || plain_name(callee).starts_with("__builtin_mem");
    for (unsigned i = 0; is_c_or_unknown && invocation != nullptr && i < invocation->getNumArgs();
         ++i) {
      const QualType type = invocation->getArg(i)->getType();
      if (depths[i] == 0
              ? can_be_written(type)
              : type->isPointerType() && depths[i] == 1 && can_be_written(type->getPointeeType())) {
        write({call});
      }
    }
    return nearest;
  }

  const Effects& follow(const FunctionDecl* body, const std::vector<PointerDepth>& depths) {
    const auto [entry, is_new] = known_.calls.try_emplace({body, depths});
    Effects& effects = entry->second;
    if (!is_new) return effects;  // in a recursion, as far as it is known
    if (const CXXRecordDecl* closure = as_closure(dyn_cast<Decl>(body->getDeclContext()))) {
      effects = known_.closures[closure];
    } else {
      effects.self = depths.back();
    }
    for (unsigned i = 0; i < body->getNumParams() && i + 1 < depths.size(); ++i) {
      effects.variables[body->getParamDecl(i)] = depths[i];
    }
    WriteFinder(known_, effects).function(body);
    return effects;
  }

  // Notes that the object or the pointer `e` is no further from the target than `to`.
  void spread(const Expr* e, PointerDepth to) {
    if (to == kUnrelated || to == 0) return;
    e = e->IgnoreParenCasts();
    const auto* operation = dyn_cast<UnaryOperator>(e);
    if (const auto* name = dyn_cast<DeclRefExpr>(e)) {
      const bool has_decayed = name->getType()->isArrayType() && to > 1;
      lower(name->getDecl(), has_decayed ? to - 1 : to);
    } else if (isa<CXXThisExpr>(e)) {
      if (to > 1) lower(effects_.self, to - 1);
    } else if (const auto* access = dyn_cast<MemberExpr>(e)) {
      spread(access->getBase(), access->isArrow() ? address_of(to) : to);
    } else if (const auto* element = dyn_cast<ArraySubscriptExpr>(e)) {
      spread(element->getBase(), address_of(to));
    } else if (operation != nullptr) {
      spread(operation->getSubExpr(), operation->getOpcode() == UO_AddrOf  ? behind(to)
                                      : operation->getOpcode() == UO_Deref ? address_of(to)
                                                                           : to);
    } else if (const auto* accessor = dyn_cast<CXXOperatorCallExpr>(e);
               accessor != nullptr && e->isGLValue()) {
      spread(accessor->getArg(0), to);
    }
  }

  void lower(const ValueDecl* variable, PointerDepth to) {
    if (to != kUnrelated)
      lower(effects_.variables.try_emplace(variable, kUnrelated).first->second, to);
  }

  void lower(PointerDepth& known, PointerDepth to) {
    has_changed_ |= to < known;
    known = std::min(known, to);
  }

  void write(Write found) {
    if (std::ranges::count(effects_.writes, found.expression, &Write::expression) == 0) {
      effects_.writes.push_back(found);
    }
  }

  EffectsCache& known_;
  Effects& effects_;
  bool has_changed_ = false;
};

}  // namespace

std::vector<Write> find_writes(const FunctionDecl* function, const ValueDecl* target) {
  EffectsCache known;
  Effects effects;
  (target == nullptr ? effects.self : effects.variables[target]) = 0;
  WriteFinder(known, effects).function(function);
  return std::move(effects.writes);
}

}  // namespace hmrc
