#include "analysis/ast/instantiation.hpp"

#include "analysis/ast/code_index.hpp"
#include "analysis/ast/walk.hpp"

namespace hmrc {
namespace {

using namespace clang;

const Decl* instantiated_from(const Decl* decl) {
  if (const auto* function = dyn_cast<FunctionDecl>(decl)) {
    return function->getTemplateInstantiationPattern();
  }
  if (const auto* record = dyn_cast<CXXRecordDecl>(decl)) {
    return record->getTemplateInstantiationPattern();
  }
  if (const auto* named = dyn_cast<EnumDecl>(decl)) return named->getTemplateInstantiationPattern();
  if (const auto* variable = dyn_cast<VarDecl>(decl)) {
    return variable->getTemplateInstantiationPattern();
  }
  // Clang keeps no link for the other members, but each has the source location of its pattern.
  const auto* owner = dyn_cast<CXXRecordDecl>(decl->getDeclContext());
  const CXXRecordDecl* pattern =
      owner == nullptr ? nullptr : owner->getTemplateInstantiationPattern();
  if (pattern == nullptr) return nullptr;
  const auto found = llvm::find_if(pattern->decls(), [&](const Decl* member) {
    return !member->isImplicit() && member->getLocation() == decl->getLocation();
  });
  return found == pattern->decls_end() ? nullptr : *found;
}

const TemplateArgumentList* own_arguments(const Decl* decl) {
  if (as_written(decl) == decl) return nullptr;  // an explicit specialization has no parameters
  if (const auto* record = dyn_cast<ClassTemplateSpecializationDecl>(decl)) {
    return &record->getTemplateInstantiationArgs();
  }
  if (const auto* variable = dyn_cast<VarTemplateSpecializationDecl>(decl)) {
    return &variable->getTemplateInstantiationArgs();
  }
  const auto* function = dyn_cast<FunctionDecl>(decl);
  return function == nullptr ? nullptr : function->getTemplateSpecializationArgs();
}

std::pair<unsigned, unsigned> depth_and_index(const NamedDecl* parameter) {
  if (const auto* type = dyn_cast<TemplateTypeParmDecl>(parameter)) {
    return {type->getDepth(), type->getIndex()};
  }
  if (const auto* value = dyn_cast<NonTypeTemplateParmDecl>(parameter)) {
    return {value->getDepth(), value->getIndex()};
  }
  const auto* generic = cast<TemplateTemplateParmDecl>(parameter);
  return {generic->getDepth(), generic->getIndex()};
}

}  // namespace

const Decl* as_written(const Decl* decl) {
  const Decl* pattern = instantiated_from(decl);
  return pattern == nullptr ? decl : pattern;
}

const Decl* primary_of(const Decl* decl) {
  if (const auto* function = dyn_cast<FunctionDecl>(decl)) {
    if (const auto* member = function->getInstantiatedFromMemberFunction()) return member;
    const FunctionTemplateDecl* primary = function->getPrimaryTemplate();
    return primary == nullptr ? nullptr : primary->getTemplatedDecl();
  }
  if (const auto* variable = dyn_cast<VarTemplateSpecializationDecl>(decl)) {
    return variable->getSpecializedTemplate()->getTemplatedDecl();
  }
  const auto* instance = dyn_cast<ClassTemplateSpecializationDecl>(decl);
  return instance == nullptr ? nullptr : instance->getSpecializedTemplate()->getTemplatedDecl();
}

std::vector<const Decl*> enclosing(const Decl* decl) {
  std::vector<const Decl*> all;
  while (true) {
    if (const CXXRecordDecl* closure = as_closure(decl)) {
      const auto* holder = dyn_cast_or_null<VarDecl>(closure->getLambdaContextDecl());
      if (holder != nullptr && !holder->isLocalVarDeclOrParm()) all.push_back(holder);
    }
    const bool is_friend = decl->getFriendObjectKind() != Decl::FOK_None;
    const DeclContext* scope = is_friend ? decl->getLexicalDeclContext() : decl->getDeclContext();
    if (scope->getRedeclContext()->isFileContext()) return all;
    all.push_back(decl = cast<Decl>(scope));
  }
}

std::vector<const NamedDecl*> parameters_in_scope(const Decl* written) {
  std::vector<const NamedDecl*> parameters;
  for (const Decl* outer : enclosing(written)) {
    if (const auto* own = outer->getDescribedTemplateParams()) llvm::append_range(parameters, *own);
    // A member that is defined outside its class names the class's parameters anew.
    const auto add_lists = [&](const auto* member) {
      for (unsigned i = 0; member != nullptr && i < member->getNumTemplateParameterLists(); ++i) {
        llvm::append_range(parameters, *member->getTemplateParameterList(i));
      }
    };
    add_lists(dyn_cast<DeclaratorDecl>(outer));
    add_lists(dyn_cast<TagDecl>(outer));
  }
  return parameters;
}

unsigned depth_of(const NamedDecl* parameter) { return depth_and_index(parameter).first; }

TemplateArgument argument_for(const NamedDecl* parameter, const Decl* instance) {
  std::vector<const TemplateArgumentList*> levels;
  for (const Decl* outer : enclosing(instance)) {
    if (const TemplateArgumentList* own = own_arguments(outer)) levels.push_back(own);
  }
  // Counted from the inside, since a member's explicit specialization has none of its class's.
  const auto [depth, index] = depth_and_index(parameter);
  unsigned deepest = 0;
  for (const Decl* outer : enclosing(instance)) {
    deepest = std::max(deepest, as_written(outer)->getTemplateDepth());
  }
  return levels.at(deepest - 1 - depth)->get(index);
}

bool is_variable_for(const Decl* decl, const ValueDecl* written) {
  if (!isa<VarDecl, BindingDecl>(decl)) return false;
  if (decl->getLocation() == written->getLocation()) return true;
  // A parameter has the name that the definition gives it, but the place of the first declaration.
  const auto* parameter = dyn_cast<ParmVarDecl>(decl);
  return parameter != nullptr && isa<ParmVarDecl>(written) &&
         parameter->getDeclName() == written->getDeclName() &&
         as_written(cast<Decl>(decl->getDeclContext())) == cast<Decl>(written->getDeclContext());
}

std::vector<const ValueDecl*> variables_for(const ValueDecl* written, const Decl* instance) {
  std::vector<const ValueDecl*> found;
  const auto consider = [&](const Decl* decl) {
    if (is_variable_for(decl, written)) add_once(found, cast<ValueDecl>(decl));
  };
  std::vector<const Decl*> scopes = enclosing(instance);
  scopes.insert(scopes.begin(), instance);
  for (const Decl* scope : scopes) {
    if (const CXXRecordDecl* closure = as_closure(scope)) {
      for (const LambdaCapture& capture : closure->captures()) {
        if (capture.capturesVariable() && written->isInitCapture())
          consider(capture.getCapturedVar());
      }
    } else if (const auto* function = dyn_cast<FunctionDecl>(scope)) {
      llvm::for_each(function->parameters(), consider);
      if (!found.empty() || isa<ParmVarDecl>(written)) continue;
      walk(function, {.on_declaration = [&](const Decl* decl) {
             if (decl->getDeclContext() == function) consider(decl);
           }});
    }
    if (!found.empty()) break;
  }
  return found;
}

const CXXRecordDecl* class_of_this(const Decl* decl) {
  for (const Decl* outer : enclosing(decl)) {
    if (isa<CXXRecordDecl>(outer) && as_closure(outer) == nullptr)
      return cast<CXXRecordDecl>(outer);
  }
  return nullptr;
}

const FieldDecl* find_field(const CXXRecordDecl* record, StringRef name) {
  if (record == nullptr || !record->hasDefinition()) return nullptr;
  for (const FieldDecl* field : record->fields()) {
    if (plain_name(field) == name) return field;
  }
  for (const CXXBaseSpecifier& base : record->bases()) {
    if (const auto* field = find_field(base.getType()->getAsCXXRecordDecl(), name)) return field;
  }
  return nullptr;
}

}  // namespace hmrc
