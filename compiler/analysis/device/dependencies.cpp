#include "analysis/device/dependencies.hpp"

#include <clang/AST/DeclFriend.h>
#include <clang/AST/ExprCXX.h>
#include <clang/AST/TypeLoc.h>

#include "analysis/ast/call_graph.hpp"
#include "analysis/ast/clang_versions.hpp"
#include "analysis/ast/instantiation.hpp"
#include "analysis/ast/walk.hpp"
#include "analysis/device/class_extras.hpp"
#include "analysis/device/device_library.hpp"

namespace hmrc {
namespace {

using namespace clang;

class DependencyFinder {
 public:
  DependencyFinder(Unit& unit, const LiftedLambdas& lambdas, EnvironmentFinder& finder)
      : unit_(unit), lambdas_(lambdas), finder_(finder) {}

  // Adds a type that hmrc itself will write, and so must be able to name.
  void spell(const TemplateArgument& argument) {
    for_each_tag(argument, [&](const TagDecl* tag) {
      if (const auto lambda = lambdas_.find(as_closure(tag)); lambda != lambdas_.end()) {
        add_lambda(lambda->second);
      } else if (unit_.is_users(tag) && is_local_type(tag)) {
        add_hoisted(tag, finder_.of(tag));
      } else {
        add(tag);
      }
    });
    const bool is_pack = argument.getKind() == TemplateArgument::Pack;
    for (const TemplateArgument& each : is_pack ? argument.pack_elements() : ArrayRef(argument)) {
      if (each.getKind() == TemplateArgument::Declaration) add(each.getAsDecl());
      if (each.getKind() == TemplateArgument::Template)
        add(each.getAsTemplate().getAsTemplateDecl());
    }
  }

  // Adds a class with its fields, and not just as a scope.
  void add_whole(QualType type) {
    const CXXRecordDecl* record =
        type.isNull() ? nullptr : type->getBaseElementTypeUnsafe()->getAsCXXRecordDecl();
    if (record == nullptr || record->isLambda() ||
        !wholes_.insert(record->getCanonicalDecl()).second)
      return;
    for (const QualType argument : type_arguments(record)) add_whole(argument);
    if (!unit_.is_users(record) || !record->hasDefinition()) return;
    add(record = record->getDefinition());
    for (const CXXBaseSpecifier& base : record->bases()) add_whole(base.getType());
    for (const FieldDecl* field : record->fields()) {
      if (!is_host_only(unit_, field->getType())) add(field);
    }
    classes_.push_back(record);
  }

  SliceContents finish() && {
    for (std::size_t before = 0; before != needed_.texts.size() + needed_.places.size();) {
      before = needed_.texts.size() + needed_.places.size();
      for (auto live = needed_.branches.release(); !live.empty();
           live = needed_.branches.release()) {
        for (const Stmt* branch : live) walk(branch, callbacks_);
      }
      for (const CXXRecordDecl* record : std::vector(classes_)) add_extras(record);
    }
    std::erase_if(needed_.only_declared,
                  [&](const FunctionDecl* each) { return defined_.contains(each->getLocation()); });
    return std::move(needed_);
  }

 private:
  void add(const Decl* decl) {
    if (decl == nullptr || decl->isTemplateParameter() || !unit_.is_users(decl)) return;
    if (const auto* space = dyn_cast<NamespaceDecl>(decl))
      return add_once(needed_.namespaces, space);
    // What is declared in a function comes with its text, or with the prologue of what names it.
    const auto* parent = dyn_cast<TagDecl>(decl->getDeclContext());
    const bool is_local = decl->getDeclContext()->isFunctionOrMethod() &&
                          !decl->isLocalExternDecl() && !isa<UsingShadowDecl>(decl);
    if (is_local || as_closure(decl) != nullptr || as_closure(parent) != nullptr ||
        !added_.insert(decl->getCanonicalDecl()).second) {
      return;
    }
    if (const auto* shadow = dyn_cast<UsingShadowDecl>(decl)) {
      if (!shadow->getTargetDecl()->isFunctionOrFunctionTemplate()) add(shadow->getTargetDecl());
      return add(shadow->getIntroducer());
    }
    if (const auto* generic = dyn_cast<TemplateDecl>(decl)) return add_template(generic);
    add(parent);
    if (decl->getFriendObjectKind() != Decl::FOK_None)
      add(dyn_cast<Decl>(decl->getLexicalDeclContext()));
    for (const Decl* each : decl->redecls()) add_text(each);
    if (as_written(decl) != decl) add(as_written(decl));
    add_primary(decl);
    add_parts(decl);
  }

  void add_parts(const Decl* decl) {
    if (const auto* field = dyn_cast<FieldDecl>(decl)) add_whole(field->getType());
    if (const auto* function = dyn_cast<FunctionDecl>(decl)) {
      for (const Decl* each : function->redecls()) defined_.insert(each->getLocation());
      for (const FunctionDecl* implied : implied_callees(function)) follow(implied);
    } else if (const auto* record = dyn_cast<CXXRecordDecl>(decl);
               record != nullptr && record->hasDefinition()) {
      add(record->getTypedefNameForAnonDecl());
      if (record->isEmpty() && !record->isDependentContext())
        classes_.push_back(record->getDefinition());
    }
    // `int a, b;` is copied in one piece.
    if (!isa<VarDecl, FieldDecl, TypedefDecl>(decl) || isa<VarTemplateSpecializationDecl>(decl))
      return;
    for (const Decl* next = decl->getNextDeclInContext();
         next != nullptr && next->getBeginLoc() == decl->getBeginLoc();
         next = next->getNextDeclInContext()) {
      if (isa<FieldDecl>(next)) add(next);
    }
    for (const Decl* earlier : decl->getLexicalDeclContext()->decls()) {
      if (earlier == decl) break;
      if (!earlier->isImplicit() && unit_.is_users(earlier) &&
          earlier->getKind() == decl->getKind() && earlier->getBeginLoc() == decl->getBeginLoc())
        add(earlier);
    }
  }

  // Of a function that is specialized, the general form need only be declared.
  void add_primary(const Decl* decl) {
    const Decl* primary = primary_of(decl);
    if (primary == nullptr || primary->getLocation() == as_written(decl)->getLocation()) return;
    const auto* function = dyn_cast<FunctionDecl>(as_written(primary));
    if (function == nullptr || function->getReturnType()->getContainedAutoType() != nullptr)
      return add(primary);
    if (as_written(decl) == decl) declare(function->getFirstDecl());
  }

  // A test such as `requires Trait<T>::value` leaves no trace in an instantiation.
  void add_template(const TemplateDecl* generic) {
    if (isa<FunctionTemplateDecl>(generic)) return;  // its instantiations are named too
    if (generic->getTemplatedDecl() == nullptr) return add_text(generic);
    add(generic->getTemplatedDecl());
    for (const Decl* each : template_extras(unit_, generic)) add(each);
  }

  void add_extras(const CXXRecordDecl* record) {
    const ClassExtras extras = class_extras(unit_, record, probed_, needed_.places);
    for (const Decl* each : extras.whole) add(each);
    for (const FunctionDecl* each : extras.declared) declare(each);
  }

  void declare(const FunctionDecl* function) {
    function = cast<FunctionDecl>(as_written(function))->getFirstDecl();
    if (!unit_.is_users(function) || !needed_.places.insert(function->getLocation()).second) return;
    needed_.only_declared.push_back(function);
    WalkCallbacks signature = callbacks_;
    signature.skips = [&](const Stmt* statement) { return statement == function->getBody(); };
    walk_text(function, signature);
  }

  void add_text(const Decl* decl) {
    needed_.places.insert(decl->getLocation());
    needed_.texts.push_back(decl);
    const auto* variable = dyn_cast<VarDecl>(decl);
    if (variable != nullptr && is_only_for_its_type(variable)) return spell(variable->getType());
    WalkCallbacks callbacks = callbacks_;
    if (const auto* field = dyn_cast<FieldDecl>(decl)) {
      callbacks.skips = [&](const Stmt* each) {
        return (each == field->getInClassInitializer() && !keeps_default(unit_, field)) ||
               callbacks_.skips(each);
      };
    }
    walk_text(decl, callbacks);
  }

  void add_lambda(const LiftedLambda& lambda) {
    const CXXRecordDecl* closure = lambda.expression->getLambdaClass();
    if (!added_.insert(closure).second) return;
    std::vector<const Decl*> bodies{
        cast<CXXRecordDecl>(lambda.environment->written)->getLambdaCallOperator()};
    for (const FunctionDecl* each : lambda.bodies) add_once(bodies, each);
    for (const Decl* each : bodies) add_text(each);
    add_hoisted(closure, *lambda.environment);
  }

  void add_hoisted(const TagDecl* instance, const LambdaEnvironment& around) {
    if (!hoisted_.insert(instance).second) return;
    if (around.home != nullptr) add(around.home);
    if (!instance->isDependentContext()) add_arguments(instance, around);
    for (const StandIn& each : around.stand_ins) {
      if (!each.type.isNull()) add_stand_in(each, each.type);
    }
    for (const Decl* each : around.prologue) {
      if (const TagDecl* type = type_declared_by(each)) {
        add_hoisted(type, finder_.of(type));
      } else if (const auto* directive = dyn_cast<UsingDirectiveDecl>(each)) {
        add(directive->getNominatedNamespace());
      } else {
        add_text(each);
      }
    }
    if (as_closure(instance) == nullptr) {
      add_text(around.written);
      for (const TagDecl* each : {around.written, instance}) add_whole(type_of_tag(each));
    }
    if (llvm::is_contained(needed_.hoisted, &around)) return;
    // The text of a lambda names the types that were hoisted out of it.
    const auto holds_it = [&](const LambdaEnvironment* other) {
      return as_closure(other->written) != nullptr &&
             llvm::is_contained(enclosing(around.written), other->written);
    };
    needed_.hoisted.insert(llvm::find_if(needed_.hoisted, holds_it), &around);
  }

  void add_arguments(const TagDecl* instance, const LambdaEnvironment& around) {
    if (around.home != nullptr) spell(type_of_tag(home_of(instance)));
    for (const NamedDecl* parameter : around.parameters) {
      const TemplateArgument argument = argument_for(parameter, instance);
      spell(argument);
      for_each_tag(argument, [&](const TagDecl* tag) { add_whole(type_of_tag(tag)); });
    }
    for (const StandIn& each : around.stand_ins) {
      for (const QualType type : each.types_at(instance)) add_stand_in(each, type);
    }
  }

  void add_stand_in(const StandIn& stand_in, QualType type) {
    spell(type);
    if (stand_in.variable != nullptr || !stand_in.member.empty())
      add_whole(type.getNonReferenceType());
  }

  void statement(const Stmt* node) {
    if (const auto* choice = dyn_cast<IfStmt>(node)) needed_.branches.meet(choice, unit_.ast());
    if (const auto* probe = dyn_cast<CXXDependentScopeMemberExpr>(node))
      probed_.insert(probe->getMember().getAsString());
    if (const auto* probe = dyn_cast<DependentScopeDeclRefExpr>(node))
      probed_.insert(probe->getDeclName().getAsString());
    if (const auto* size = dyn_cast<UnaryExprOrTypeTraitExpr>(node))
      add_whole(size->getTypeOfArgument());
    const auto* expression = dyn_cast<Expr>(node);
    if (expression == nullptr || expression->isInstantiationDependent()) return;
    if (expression->isPRValue()) add_whole(expression->getType());
    calls_in(node);
  }

  // Some of the user's code is reached only through a library, as an operator< is through std::min.
  void calls_in(const Stmt* node) {
    if (const auto* use = dyn_cast<CXXDefaultInitExpr>(node)) {
      const bool is_new =
          needed_.default_initializers.insert(use->getField()->getLocation()).second;
      if (is_new && unit_.is_users(use->getField())) walk(use->getExpr(), callbacks_);
    }
    for (const FunctionDecl* callee : callees_of(node)) follow(callee);
  }

  void follow(const FunctionDecl* callee) {
    if (unit_.is_users(callee)) return add(callee);
    if (is_provided_everywhere(callee) || !may_call_back(unit_, callee) ||
        !added_.insert(callee).second)
      return;
    for (const FunctionDecl* implied : implied_callees(callee)) follow(implied);
    for_each_evaluated(callee, [&](const Stmt* node) {
      if (const auto* name = dyn_cast<DeclRefExpr>(node)) add(name->getFoundDecl());
      if (const auto* member = dyn_cast<MemberExpr>(node)) add(member->getFoundDecl());
      calls_in(node);
    });
  }

  // The members that a lambda names are its captures, and must not drag in their class.
  bool is_captured_member(const Stmt* node) const {
    const auto* member = dyn_cast<MemberExpr>(node);
    const auto range = member == nullptr ? std::nullopt : unit_.spelling(member->getSourceRange());
    return range && llvm::any_of(unit_.program().lambdas, [&](const Lambda& lambda) {
             return lambda.whole.contains(*range) &&
                    std::ranges::count(lambda.edits, *range, &Edit::range) != 0;
           });
  }

  Unit& unit_;
  const LiftedLambdas& lambdas_;
  EnvironmentFinder& finder_;
  SliceContents needed_;
  std::set<const Decl*> added_;
  std::set<const Decl*> wholes_;
  std::set<const Decl*> hoisted_;
  std::set<SourceLocation> defined_;
  std::vector<const CXXRecordDecl*> classes_;  // whose members may be tested for
  std::set<std::string> probed_;  // the names that templates look up in their arguments
  const WalkCallbacks callbacks_{
      .on_statement = [this](const Stmt* node) { statement(node); },
      .on_declaration =
          [this](const Decl* decl) {
            if (const auto* variable = dyn_cast<VarDecl>(decl)) add_whole(variable->getType());
          },
      .on_name = [this](const NamedDecl* named) { add(named); },
      .on_type =
          [this](const TypeLoc& type) {
            const CXXRecordDecl* record = type.getType()->getAsCXXRecordDecl();
            if (record == nullptr || !type.getAs<TemplateSpecializationTypeLoc>()) return;
            for (const QualType argument : type_arguments(record)) add_whole(argument);
          },
      .skips =
          [this](const Stmt* node) {
            return needed_.branches.is_put_off(node) || is_captured_member(node);
          }};
};

}  // namespace

SliceContents find_dependencies(Unit& unit, const LiftedLambdas& lambdas, EnvironmentFinder& finder,
                                const std::vector<QualType>& types) {
  DependencyFinder dependencies(unit, lambdas, finder);
  for (const QualType type : types) {
    dependencies.spell(type);
    dependencies.add_whole(type);
  }
  return std::move(dependencies).finish();
}

}  // namespace hmrc
