// This is a points-to analysis of one function and of the user's functions that it calls. It
// follows the order of the statements, and reports only what it is sure of: it does not tell the
// fields of one object apart, and so ignores a read of one view among several. Library functions
// are not followed: a method's result comes from its object, and a function's from its first
// argument.
#include "analysis/checks/view_escapes.hpp"

#include <clang/AST/ExprCXX.h>
#include <clang/AST/StmtCXX.h>

#include "analysis/ast/clang_versions.hpp"
#include "analysis/ast/code_index.hpp"
#include "analysis/ast/library_shapes.hpp"
#include "analysis/checks/view_types.hpp"

namespace hmrc {
namespace {

using namespace clang;

// Variables and temporaries that end with the lambda's call. No other object is tracked.
using LocalObject = llvm::PointerUnion<const ValueDecl*, const Expr*>;
using LocalObjects = std::set<LocalObject>;

LocalObjects operator|(LocalObjects all, const LocalObjects& more) {
  all.insert(more.begin(), more.end());
  return all;
}

class EscapeFinder {
 public:
  struct Returned {
    const Expr* expression;
    LocalObjects objects;
  };

  explicit EscapeFinder(const Unit& unit) : unit_(unit) {}

  // What each `return` of an operator's lambda may point into.
  std::vector<Returned> returns_of(const FunctionDecl* lambda) {
    for (const ParmVarDecl* parameter : lambda->parameters()) bind(parameter, {});
    std::vector<Returned> returns = run(lambda, {});
    for (Returned& each : returns) each.objects = viewed_among(each.objects);
    return returns;
  }

 private:
  struct Frame {
    const FunctionDecl* function;
    LocalObjects self;
    std::vector<Returned> returns{};
  };

  // A result that seems to point into a list of views was copied from one of those.
  LocalObjects viewed_among(const LocalObjects& objects) {
    LocalObjects viewed;
    LocalObjects seen;
    for (std::vector<LocalObject> pending(objects.begin(), objects.end()); !pending.empty();) {
      const LocalObject object = pending.back();
      pending.pop_back();
      if (!seen.insert(object).second) continue;
      const auto* variable = object.dyn_cast<const ValueDecl*>();
      if (owns_viewable_bytes(variable != nullptr ? variable->getType()
                                                  : cast<const Expr*>(object)->getType())) {
        viewed.insert(object);
      } else {
        llvm::append_range(pending, contents_[object]);
      }
    }
    return viewed;
  }

  std::vector<Returned> run(const FunctionDecl* function, const LocalObjects& self) {
    frames_.push_back({function, self});
    if (const auto* constructor = dyn_cast<CXXConstructorDecl>(function)) {
      for (const CXXCtorInitializer* each : constructor->inits())
        store(self, value(each->getInit()));
    }
    statement(function->getBody());
    std::vector<Returned> returns = std::move(frames_.back().returns);
    frames_.pop_back();
    return returns;
  }

  void statement(const Stmt* node) {
    if (node == nullptr) return;
    if (const auto* expression = dyn_cast<Expr>(node)) {
      value(expression);
    } else if (const auto* declarations = dyn_cast<DeclStmt>(node)) {
      for (const Decl* each : declarations->decls()) declare(dyn_cast<VarDecl>(each));
    } else if (const auto* result = dyn_cast<ReturnStmt>(node)) {
      Returned returned{result->getRetValue(), value(result->getRetValue())};
      frames_.back().returns.push_back(std::move(returned));
    } else {
      // A loop is analyzed twice, so that one iteration sees what the previous one has left.
      const bool is_loop = isa<ForStmt, CXXForRangeStmt, WhileStmt, DoStmt>(node);
      for (int pass = 0; pass < (is_loop && ++loops_ < kMostSteps ? 2 : 1); ++pass) {
        for (const Stmt* child : node->children()) {
          isa<CompoundStmt>(node) ? statement(child) : perhaps(child);
        }
      }
    }
  }

  // Analyzes code that may not run, so what it overwrites is still possible afterwards.
  void perhaps(const Stmt* node) {
    const auto before = contents_;
    statement(node);
    for (const auto& [object, pointed] : before) store({object}, pointed);
  }

  void declare(const VarDecl* variable) {
    if (variable == nullptr || !variable->hasLocalStorage()) return;
    bind(variable, value(variable->getInit()));
    const auto* whole = dyn_cast<DecompositionDecl>(variable);
    if (whole == nullptr) return;
    for (const BindingDecl* part : whole->bindings()) {
      const bool is_one_of_several =
          holds_address(part->getType()) &&
          has_several_addresses(variable->getType().getNonReferenceType());
      names_[part] = is_one_of_several ? LocalObjects() : names_[variable];
    }
  }

  void bind(const VarDecl* variable, const LocalObjects& initial) {
    const bool is_reference = variable->getType()->isReferenceType();
    names_[variable] = is_reference ? initial : LocalObjects{variable};
    if (!is_reference) contents_[variable] = initial;
  }

  void store(const LocalObjects& objects, const LocalObjects& pointed) {
    for (const LocalObject object : objects) contents_[object] = contents_[object] | pointed;
  }

  LocalObjects load(const LocalObjects& objects) {
    LocalObjects pointed;
    for (const LocalObject object : objects) pointed = pointed | contents_[object];
    return pointed;
  }

  // For a glvalue, the objects that it may name. Otherwise, those that it may point into.
  LocalObjects value(const Expr* e) {
    if (e == nullptr || isa<UnaryExprOrTypeTraitExpr, CXXNoexceptExpr, LambdaExpr>(e)) return {};
    LocalObjects found = evaluate(e);
    return e->isGLValue() || holds_address(e->getType()) ? found : LocalObjects();
  }

  LocalObjects evaluate(const Expr* e) {
    if (const auto* name = dyn_cast<DeclRefExpr>(e)) return names_[name->getDecl()];
    if (isa<CXXThisExpr>(e)) return frames_.back().self;
    if (const auto* temporary = dyn_cast<MaterializeTemporaryExpr>(e)) {
      contents_[e] = value(temporary->getSubExpr());
      return {e};
    }
    if (const auto* access = dyn_cast<MemberExpr>(e)) return member(access);
    if (const auto* list = dyn_cast<CXXStdInitializerListExpr>(e))
      return load(value(list->getSubExpr()));
    if (const auto* conversion = dyn_cast<CastExpr>(e)) {
      const LocalObjects operand = value(conversion->getSubExpr());
      return conversion->getCastKind() == CK_LValueToRValue ? load(operand) : operand;
    }
    if (const auto* element = dyn_cast<ArraySubscriptExpr>(e)) return value(element->getBase());
    if (const auto* choice = dyn_cast<ConditionalOperator>(e)) {
      return value(choice->getTrueExpr()) | value(choice->getFalseExpr());
    }
    if (const auto* step = dyn_cast<UnaryOperator>(e); step != nullptr && step->isPostfix()) {
      return load(value(step->getSubExpr()));
    }
    if (const auto* operation = dyn_cast<BinaryOperator>(e)) return binary(operation);
    if (const auto* invocation = dyn_cast<CallExpr>(e)) return call(invocation);
    if (const auto* construction = dyn_cast<CXXConstructExpr>(e)) return construct(construction);
    LocalObjects all;
    for (const Stmt* child : e->children()) all = all | value(dyn_cast_or_null<Expr>(child));
    return all;
  }

  LocalObjects member(const MemberExpr* access) {
    const LocalObjects object = value(access->getBase());
    const auto* field = dyn_cast<FieldDecl>(access->getMemberDecl());
    if (field == nullptr || (holds_address(field->getType()) &&
                             has_several_addresses(type_of_tag(field->getParent())))) {
      return {};
    }
    return field->getType()->isReferenceType() ? load(object) : object;
  }

  // The objects that a write to `e` changes.
  LocalObjects written_by(const Expr* e) {
    const auto* access = dyn_cast<MemberExpr>(e->IgnoreParens());
    return access != nullptr ? written_by(access->getBase()) : value(e);
  }

  LocalObjects binary(const BinaryOperator* operation) {
    const Expr* const first = operation->getLHS();
    LocalObjects left = operation->getOpcode() == BO_Assign ? written_by(first) : value(first);
    const LocalObjects right = value(operation->getRHS());
    if (operation->getOpcode() == BO_Assign) assign(operation->getLHS(), left, right);
    return operation->isAssignmentOp() ? left : operation->isCommaOp() ? right : left | right;
  }

  void assign(const Expr* target, const LocalObjects& objects, const LocalObjects& pointed) {
    const auto* name = dyn_cast<DeclRefExpr>(target->IgnoreParens());
    if (name != nullptr && objects.contains(name->getDecl())) contents_[name->getDecl()].clear();
    store(objects, pointed);
  }

  // Returns what a `target` points into, if the library has converted it from this argument.
  LocalObjects converted(const Expr* argument, QualType target) {
    LocalObjects found = value(argument);
    if (!holds_address(target)) return {};
    if (!argument->isGLValue()) return found;
    if (borrows(argument->getType(), target)) return found;
    return holds_address(argument->getType()) ? load(found) : LocalObjects();
  }

  // Returns what a value points into that a constructor or std::make_pair has made of these
  // arguments.
  LocalObjects made_of(ArrayRef<const Expr*> arguments, QualType type) {
    const std::vector<QualType> parts = part_types(type);
    const CXXRecordDecl* record = type->getAsCXXRecordDecl();
    if (record == nullptr || !is_one_of(record, "std", {"pair", "tuple"}) || arguments.size() < 2 ||
        arguments.size() != parts.size()) {
      return arguments.empty() ? LocalObjects() : converted(arguments.front(), type);
    }
    LocalObjects all;
    for (const auto [argument, part] : llvm::zip(arguments, parts)) {
      all = all | converted(argument, part);
    }
    return all;
  }

  LocalObjects construct(const CXXConstructExpr* construction) {
    const ArrayRef<const Expr*> arguments(construction->getArgs(), construction->getNumArgs());
    const CXXConstructorDecl* constructor = construction->getConstructor();
    if (constructor->isCopyOrMoveConstructor() || !unit_.is_users(constructor)) {
      return made_of(arguments, construction->getType());
    }
    contents_[construction].clear();
    follow(constructor, {construction}, arguments);
    return load({construction});
  }

  LocalObjects call(const CallExpr* call) {
    const FunctionDecl* callee = call->getDirectCallee();
    if (callee == nullptr) return {};
    ArrayRef<const Expr*> arguments(call->getArgs(), call->getNumArgs());
    const Expr* object = nullptr;
    if (const auto* by_name = dyn_cast<CXXMemberCallExpr>(call)) {
      object = by_name->getImplicitObjectArgument();
    } else if (isa<CXXOperatorCallExpr>(call) && isa<CXXMethodDecl>(callee)) {
      object = arguments.front();
      arguments = arguments.drop_front();
    }
    if (unit_.is_users(callee) && !callee->isDefaulted()) {
      return follow(callee, value(object), arguments);
    }
    // The algorithms of std::ranges are objects, and are called as functions are.
    if (object != nullptr && callee->getOverloadedOperator() != OO_Call)
      return library_method(call, object, arguments);
    if (arguments.empty()) return {};
    if (!call->isGLValue()) {
      const bool makes = plain_name(callee).starts_with("make_");
      return makes ? made_of(arguments, call->getType()) : reached_through(arguments.front(), call);
    }
    const bool chooses = plain_name(callee) == "min" || plain_name(callee) == "max";
    return value(arguments.front()) |
           value(chooses && arguments.size() > 1 ? arguments[1] : nullptr);
  }

  LocalObjects library_method(const CallExpr* call, const Expr* object,
                              ArrayRef<const Expr*> arguments) {
    const FunctionDecl* method = call->getDirectCallee();
    const OverloadedOperatorKind operation = method->getOverloadedOperator();
    if (operation == OO_Equal) {
      LocalObjects target = written_by(object);
      assign(object, target, made_of(arguments, object->getType()));
      return target;
    }
    const std::vector<QualType> parts = part_types(object->getType());
    const bool adds_element =
        llvm::is_contained({"push_back", "emplace_back", "insert", "emplace"}, plain_name(method));
    if (arguments.size() == 1 &&
        (adds_element ? parts.size() == 1 : operation == OO_Subscript && parts.size() == 2)) {
      store(written_by(object), made_of(arguments, parts.front()));
    }
    const bool gives_itself =
        call->isGLValue() && unit_.ast().hasSameUnqualifiedType(call->getType(), object->getType());
    return gives_itself ? value(object) : reached_through(object, call);
  }

  // What the result of a library's `call` names or points into, given that it comes from `source`.
  LocalObjects reached_through(const Expr* source, const CallExpr* call) {
    LocalObjects found = value(source);
    const bool is_arrow = isa<CXXMemberCallExpr>(call) && source->getType()->isPointerType();
    if (!source->isGLValue() && !is_arrow) return found;
    const QualType type = is_arrow ? source->getType()->getPointeeType() : source->getType();
    const bool copies_part =
        !call->isGLValue() && llvm::any_of(part_types(type), [&](QualType part) {
          return unit_.ast().hasSameUnqualifiedType(part, call->getType());
        });
    const bool copies_whole = unit_.ast().hasSameUnqualifiedType(type, call->getType());
    if (is_owner(type) && !copies_part && !copies_whole) return found;
    return holds_address(type) ? load(found) : LocalObjects();
  }

  LocalObjects follow(const FunctionDecl* callee, const LocalObjects& self,
                      ArrayRef<const Expr*> arguments) {
    const FunctionDecl* body = callee->getDefinition();
    if (body == nullptr || ++calls_ > kMostSteps ||
        llvm::any_of(frames_, [&](const Frame& each) { return each.function == body; })) {
      return {};
    }
    std::vector<LocalObjects> passed;
    for (const Expr* argument : arguments) passed.push_back(value(argument));
    for (const auto [parameter, initial] : llvm::zip(body->parameters(), passed)) {
      bind(parameter, initial);
    }
    LocalObjects result;
    // Within a lambda, `this` is that of the function around it.
    const bool is_lambda = as_closure(dyn_cast<Decl>(body->getDeclContext())) != nullptr;
    for (const Returned& each : run(body, is_lambda ? frames_.back().self : self)) {
      result = result | each.objects;
    }
    return result;
  }

  // Calls and nested loops multiply. Beyond so many of either, the check is less thorough.
  static constexpr int kMostSteps = 1000;

  const Unit& unit_;
  std::vector<Frame> frames_;
  std::map<const ValueDecl*, LocalObjects> names_;  // the objects that a variable stands for
  std::map<LocalObject, LocalObjects> contents_;    // what the addresses in an object point into
  int calls_ = 0;
  int loops_ = 0;
};

}  // namespace

std::vector<ViewEscape> find_view_escapes(const Unit& unit, const FunctionDecl* function) {
  std::vector<ViewEscape> escapes;
  for (const auto& [returned, objects] : EscapeFinder(unit).returns_of(function)) {
    if (objects.empty()) continue;
    const auto variable =
        llvm::find_if(objects, [](LocalObject object) { return isa<const ValueDecl*>(object); });
    escapes.push_back(
        {returned, variable != objects.end() ? cast<const ValueDecl*>(*variable) : nullptr});
  }
  return escapes;
}

}  // namespace hmrc
