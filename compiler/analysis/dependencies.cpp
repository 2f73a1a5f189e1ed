#include "analysis/dependencies.hpp"

#include <clang/AST/ExprCXX.h>

#include "analysis/functor.hpp"
#include "analysis/template_bindings.hpp"
#include "analysis/walk.hpp"

namespace hmrc {
namespace {

using namespace clang;

// The template, or the member of one, that `decl` was instantiated from.
const Decl* pattern_of(const Decl* decl) {
  if (const auto* function = dyn_cast<FunctionDecl>(decl)) {
    return function->getTemplateInstantiationPattern();
  }
  if (const auto* record = dyn_cast<CXXRecordDecl>(decl)) {
    return record->getTemplateInstantiationPattern();
  }
  const auto* variable = dyn_cast<VarDecl>(decl);
  return variable == nullptr ? nullptr : variable->getTemplateInstantiationPattern();
}

// The template that `decl` specializes.
const Decl* primary_of(const Decl* decl) {
  if (const auto* function = dyn_cast<FunctionDecl>(decl)) return function->getPrimaryTemplate();
  if (const auto* variable = dyn_cast<VarTemplateSpecializationDecl>(decl)) {
    return variable->getSpecializedTemplate();
  }
  const auto* instance = dyn_cast<ClassTemplateSpecializationDecl>(decl);
  return instance == nullptr ? nullptr : instance->getSpecializedTemplate();
}

bool is_template_parameter_or_namespace(const Decl* decl) {
  return decl->isTemplateParameter() || isa<NamespaceDecl>(decl);
}

}  // namespace

Dependencies::Dependencies(const Unit& unit, const Survey& survey, const LiftedLambdas& lambdas,
                           const CallChecker& calls)
    : unit_(unit), survey_(survey), lambdas_(lambdas), calls_(calls) {
  // Leaving one out could change what a call means, without any error.
  for (const UsingDirectiveDecl* directive : survey.using_directives) {
    if (directive->getDeclContext()->isFileContext()) add_directive(directive);
  }
}

void Dependencies::add_type(QualType type) {
  const Type* bare = type.getNonReferenceType()->getPointeeOrArrayElementType();
  const TagDecl* tag = bare->getAsTagDecl();
  if (tag == nullptr) return;
  const auto* record = dyn_cast<CXXRecordDecl>(tag);
  if (const auto lambda = lambdas_.find(record); lambda != lambdas_.end()) {
    return add_lambda(lambda->second);
  }
  if (record != nullptr) {
    for (const QualType argument : type_arguments(record)) add_type(argument);
  }
  if (!unit_.is_users(tag)) return;
  if (record != nullptr && record->isLambda()) {
    obstacles_.push_back(
        {tag->getLocation(), "its type depends on this lambda, which has no HMR_FN"});
  } else if (is_copied_whole(tag)) {
    obstacles_.push_back({tag->getLocation(),
                          "its records have a type that is declared inside a "
                          "lambda or a function that it calls"});
  } else {
    add(tag);
  }
}

void Dependencies::add(const Decl* decl) {
  if (decl == nullptr || !unit_.is_users(decl) || is_template_parameter_or_namespace(decl) ||
      is_copied_whole(decl)) {
    return;
  }
  const auto* parent = dyn_cast<TagDecl>(decl->getDeclContext());
  if (const auto* closure = dyn_cast<CXXRecordDecl>(parent != nullptr ? parent : decl);
      closure != nullptr && closure->isLambda()) {
    return;  // it comes as a functor, or with the variable that holds it
  }
  if (!added_.insert(decl->getCanonicalDecl()).second) return;
  if (const auto* owner = dyn_cast<FunctionDecl>(decl->getDeclContext()))
    return add_local(decl, owner);

  mark(decl);
  add_parts(decl);
  // A static member or a nested type needs its class only as a scope, without the fields.
  const auto* method = dyn_cast<CXXMethodDecl>(decl);
  if (isa<FieldDecl, EnumConstantDecl>(decl) || (method != nullptr && method->isInstance()) ||
      (parent != nullptr && parent->getParentFunctionOrMethod() != nullptr)) {
    add(parent);
  }
}

void Dependencies::add_lambda(const LiftedLambda& lambda) {
  const CXXRecordDecl* closure = lambda.expression->getLambdaClass();
  if (!added_.insert(closure).second) return;
  if (const std::string why = functor_obstacle(unit_, lambda); !why.empty()) {
    return obstacles_.push_back({lambda.expression->getBeginLoc(), why});
  }
  for (const FunctionDecl* function : enclosing_functions(closure)) add_scope(function);
  for (const auto& [capture, type] : lambda.captures) add_type(type);
  copied_.push_back(lambda.written.whole);
  const FunctionTemplateDecl* generic = closure->getDependentLambdaCallOperator();
  add_mentions(
      generic != nullptr ? static_cast<const Decl*>(generic) : closure->getLambdaCallOperator(),
      &lambda);
  // Some are reached only through the standard library, as an operator< is through std::min.
  for (const FunctionDecl* function : calls_.reached_from(closure)) add(function);
  hoisted_.push_back(closure);
}

void Dependencies::add_local(const Decl* decl, const FunctionDecl* owner) {
  // An ordinary variable is in the slice only as a capture, or for the sake of its type.
  const auto* variable = dyn_cast<VarDecl>(decl);
  const bool is_constant =
      variable != nullptr && !isa<ParmVarDecl>(variable) &&
      (variable->isStaticLocal() || variable->isUsableInConstantExpressions(unit_.ast()));
  for (const FunctionDecl* function : enclosing_functions(decl)) add_scope(function);
  add_scope(owner);
  if (isa<VarDecl, BindingDecl>(decl) && !is_constant) {
    add_type(cast<ValueDecl>(decl)->getType());
  } else {
    add_parts(decl);
  }
  if (!isa<UsingShadowDecl>(decl)) hoisted_.push_back(decl);
}

void Dependencies::add_scope(const FunctionDecl* function) {
  if (!scopes_.insert(function).second) return;
  for (const TemplateBinding& binding : template_bindings(function)) {
    if (!binding.is_simple()) continue;
    add_type(binding.is_type() ? binding.argument.getAsType() : binding.argument.getIntegralType());
  }
  hoisted_.push_back(function);
  const FunctionDecl* pattern = function->getTemplateInstantiationPattern();
  for (const UsingDirectiveDecl* directive : survey_.using_directives) {
    // An instantiation shares its template's directives.
    const DeclContext* owner = directive->getDeclContext();
    if (owner != function && owner != pattern) continue;
    if (unit_.is_users(directive->getNominatedNamespace()) ||
        is_within(directive->getNominatedNamespace(), "std") ||
        is_within(directive->getNominatedNamespace(), "hmr")) {
      hoisted_.push_back(directive);
    }
  }
}

void Dependencies::add_parts(const Decl* decl) {
  if (const auto* shadow = dyn_cast<UsingShadowDecl>(decl)) {
    add(shadow->getTargetDecl());
    return add(shadow->getIntroducer());
  }
  for (const Decl* origin : {pattern_of(decl), primary_of(decl)}) {
    if (origin != nullptr && origin != decl) mark(origin);
  }
  if (const auto* record = dyn_cast<CXXRecordDecl>(decl)) return add_class(record);
  if (isa<ClassTemplateDecl, FunctionTemplateDecl>(decl))
    return;  // its instantiations are named too

  const auto* function = dyn_cast<FunctionDecl>(decl);
  if (function != nullptr && function->getDefinition() != nullptr) decl = function->getDefinition();
  if (function != nullptr && !function->isImplicit()) {
    if (const auto text = unit_.expansion(decl->getSourceRange())) copied_.push_back(*text);
  }
  add_mentions(decl);
  // The template's own text is what gets compiled, with its constraints and unused branches.
  if (const Decl* pattern = pattern_of(decl); pattern != nullptr && function != nullptr) {
    add_mentions(pattern);
  }
}

void Dependencies::add_class(const CXXRecordDecl* record) {
  record = record->getDefinition();
  if (record == nullptr) return;
  for (const QualType argument : type_arguments(record)) add_type(argument);
  for (const CXXBaseSpecifier& base : record->bases()) add_type(base.getType());
  for (const FieldDecl* field : record->fields()) add(field);
  add(record->getTypedefNameForAnonDecl());
}

void Dependencies::add_mentions(const Decl* decl, const LiftedLambda* lambda) {
  const CXXRecordDecl* closure = lambda == nullptr ? nullptr : lambda->expression->getLambdaClass();
  const auto on_name = [&](const NamedDecl* named, SourceLocation place, bool is_qualified) {
    if (lambda != nullptr) {
      // A capture is a field of the functor, and must not drag in its class or its declaration.
      const auto is_captured = [&](const LiftedLambda::TypedCapture& each) {
        const bool is_member = each.capture.kind == Capture::Kind::kMember;
        return each.capture.kind != Capture::Kind::kConstant &&
               each.capture.name == named->getNameAsString() &&
               (is_member ? isa<FieldDecl>(named) : isa<VarDecl, BindingDecl>(named));
      };
      if (llvm::any_of(lambda->captures, is_captured)) return;
      const auto spelt = unit_.spelling(place.isValid() ? place : named->getLocation());
      if (!is_qualified && named->isCXXClassMember() && !named->isCXXInstanceMember() &&
          !is_copied_whole(named) && spelt && unit_.text(*spelt) == named->getNameAsString()) {
        borrowed_members_[closure].push_back(named);
      }
    }
    add(named);
  };
  walk(decl, {.on_name = on_name});
  const TemplateParameterList* parameters = decl->getDescribedTemplateParams();
  if (parameters == nullptr) return;
  for (const NamedDecl* parameter : *parameters) walk(parameter, {.on_name = on_name});
}

void Dependencies::add_directive(const UsingDirectiveDecl* directive) {
  const NamespaceDecl* space = directive->getNominatedNamespace();
  if (unit_.is_users(space) || is_within(space, "std") || is_within(space, "hmr")) mark(directive);
}

void Dependencies::mark(const Decl* decl) {
  for (const Decl* each : decl->redecls()) {
    if (const auto place = unit_.expansion(each->getLocation())) places_.insert(*place);
  }
}

bool Dependencies::is_copied_whole(const Decl* local) const {
  const auto* owner = dyn_cast_or_null<FunctionDecl>(local->getParentFunctionOrMethod());
  if (owner == nullptr) return false;
  if (added_.contains(owner->getCanonicalDecl())) return true;
  const auto place = unit_.spelling(local->getLocation())
                         .value_or(unit_.expansion(local->getLocation()).value_or(Range()));
  return llvm::any_of(copied_, [&](const Range& text) { return text.contains(place); });
}

}  // namespace hmrc
