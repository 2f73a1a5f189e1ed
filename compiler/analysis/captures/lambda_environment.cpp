#include "analysis/captures/lambda_environment.hpp"

#include <clang/AST/ExprCXX.h>

#include <algorithm>

#include "analysis/ast/clang_versions.hpp"
#include "analysis/ast/instantiation.hpp"
#include "analysis/ast/walk.hpp"

namespace hmrc {

using namespace clang;

namespace {

bool is_or_derives_from(const CXXRecordDecl* record, const Decl* other) {
  if (record == nullptr || !record->hasDefinition()) return false;
  return record->getCanonicalDecl() == other->getCanonicalDecl() ||
         llvm::any_of(record->bases(), [&](const CXXBaseSpecifier& base) {
           return is_or_derives_from(base.getType()->getAsCXXRecordDecl(), other);
         });
}

}  // namespace

class EnvironmentFinder::Search {
 public:
  Search(EnvironmentFinder& finder, const TagDecl* written, SourceRange text,
         std::vector<const Decl*> instances)
      : finder_(finder),
        text_(text),
        instances_(std::move(instances)),
        outer_(enclosing(written)),
        in_scope_(parameters_in_scope(written)),
        found_{written} {
    for (const auto* each = home_of(written); each != nullptr; each = home_of(each)) {
      classes_.push_back(each);
    }
  }

  void stand_in(StandIn added) {
    const auto same = std::ranges::find(found_.stand_ins, added.name, &StandIn::name);
    if (same != found_.stand_ins.end()) return;
    if (added.variable == nullptr && added.member.empty()) stay_home();  // for its methods
    if (!added.type.isNull()) for_each_tag(added.type, [&](const TagDecl* tag) { spelt(tag); });
    found_.stand_ins.push_back(std::move(added));
  }

  void read(const Decl* decl) {
    const WalkCallbacks callbacks{.on_name = [&](const NamedDecl* named) { mention(named); }};
    if (isa<CXXRecordDecl>(decl)) return walk(decl, callbacks);
    walk_text(decl, callbacks);
  }

  LambdaEnvironment finish() {
    for (const auto& [place, local] : finder_.code_index_.local_directives) {
      if (is_before(place, text_.getBegin()) && is_before(text_.getEnd(), local.end_of_block)) {
        found_.prologue.push_back(local.directive);
      }
    }
    std::ranges::stable_sort(found_.prologue, [&](const Decl* a, const Decl* b) {
      return is_before(a->getLocation(), b->getLocation());
    });
    std::erase_if(found_.stand_ins, [&](const StandIn& each) {
      return llvm::is_contained(found_.prologue, each.variable);
    });
    if (found_.home != nullptr) {
      std::erase_if(found_.parameters, [&](const NamedDecl* parameter) {
        return depth_of(parameter) < found_.home->getTemplateDepth();
      });
    }
    return std::move(found_);
  }

 private:
  void mention(const NamedDecl* named) {
    if (named->isTemplateParameter()) {
      if (llvm::is_contained(in_scope_, named) && !named->isImplicit() &&
          !plain_name(named).empty()) {
        add_once(found_.parameters, named);
      }
      return;
    }
    const DeclContext* scope = named->getDeclContext()->getRedeclContext();
    if (!scope->isFunctionOrMethod() || named->isLocalExternDecl()) return member(named);
    const bool is_outside = llvm::is_contained(outer_, cast<Decl>(scope)) &&
                            is_before(named->getLocation(), text_.getBegin());
    if (is_outside && as_closure(named) == nullptr) local(named);
  }

  void member(const NamedDecl* named) {
    const bool is_captured =
        isa<FieldDecl>(named) && !plain_name(named).empty() &&
        std::ranges::count(found_.stand_ins, plain_name(named), &StandIn::member) != 0;
    if (is_captured || named->getParentFunctionOrMethod() != nullptr) return;
    std::vector<const Decl*> owners = enclosing(named);
    const auto* generic = dyn_cast<ClassTemplateDecl>(named);
    owners.push_back(generic != nullptr ? generic->getTemplatedDecl() : named);
    for (const CXXRecordDecl* record : classes_) {
      const auto is_ours = [&](const Decl* owner) {
        return is_or_derives_from(record, owner) || is_or_derives_from(record, as_written(owner));
      };
      if (llvm::any_of(owners, is_ours)) stay_home();
    }
  }

  void local(const NamedDecl* named) {
    if (llvm::is_contained(found_.prologue, named)) return;
    if (isa<VarDecl, BindingDecl>(named)) return variable(cast<ValueDecl>(named));
    if (const auto* shadow = dyn_cast<UsingShadowDecl>(named))
      return local(shadow->getIntroducer());
    found_.prologue.push_back(named);
    if (const TagDecl* type = type_declared_by(named)) {
      local_type(type);
    } else {
      read_for_prologue(named);
    }
  }

  void variable(const ValueDecl* named) {
    const auto same = std::ranges::find(found_.stand_ins, named, &StandIn::variable);
    if (same != found_.stand_ins.end()) {
      if (!in_prologue_) return;
      same->keeps_reference = true;
    }
    if (!is_local_constant(named, instances_)) {
      return stand_in({named->getNameAsString(), named, "", fixed_type(named)});
    }
    found_.prologue.push_back(named);
    // Its text starts with those that are declared before it in one statement.
    for (const Decl* sibling : named->getDeclContext()->decls()) {
      if (sibling == named) break;
      if (sibling->getBeginLoc() == named->getBeginLoc()) read_for_prologue(sibling);
    }
    read_for_prologue(named);
  }

  void read_for_prologue(const Decl* decl) {
    const bool was_in_prologue = std::exchange(in_prologue_, true);
    read(decl);
    in_prologue_ = was_in_prologue;
  }

  // Code that names a local type also needs that type's environment.
  void local_type(const TagDecl* written) {
    if (llvm::is_contained(outer_, written)) return;
    const LambdaEnvironment& other = search_type(finder_, written, instances_);
    for (const NamedDecl* parameter : other.parameters) mention(parameter);
    const bool was_in_prologue = std::exchange(in_prologue_, true);
    for (const StandIn& each : other.stand_ins) {
      if (each.type.isNull() && each.variable != nullptr) variable(each.variable);
    }
    in_prologue_ = was_in_prologue;
    if (other.home != nullptr) stay_home();
  }

  // Part of a type that is spelt in full.
  void spelt(const TagDecl* tag) {
    if (!finder_.unit_.is_users(tag)) return;
    if (tag->getParentFunctionOrMethod() == nullptr && as_closure(tag) == nullptr)
      return member(tag);
    if (!is_local_type(tag) && !finder_.found_.contains(tag->getLocation())) return;
    if (const CXXRecordDecl* home = finder_.of(tag).home) member(home);
  }

  void stay_home() {
    if (!classes_.empty()) found_.home = classes_.front();
  }

  [[nodiscard]] bool is_before(SourceLocation a, SourceLocation b) const {
    return a.isValid() && b.isValid() && finder_.unit_.sources().isBeforeInTranslationUnit(a, b);
  }

 public:
  static const LambdaEnvironment& search_type(EnvironmentFinder& finder, const TagDecl* written,
                                              std::vector<const Decl*> instances) {
    if (written->getDefinition() != nullptr) written = written->getDefinition();
    const auto [entry, is_new] =
        finder.found_.try_emplace(written->getLocation(), LambdaEnvironment{written});
    if (!is_new) return entry->second;
    Search search(finder, written, written->getSourceRange(), std::move(instances));
    search.read(written);
    return entry->second = search.finish();
  }

 private:
  EnvironmentFinder& finder_;
  SourceRange text_;
  std::vector<const Decl*> instances_;
  std::vector<const Decl*> outer_;
  std::vector<const NamedDecl*> in_scope_;
  std::vector<const CXXRecordDecl*> classes_;  // around it, but not local
  LambdaEnvironment found_;
  bool in_prologue_ = false;
};

const LambdaEnvironment& EnvironmentFinder::add_lambda(const CodeIndex::LambdaText& text,
                                                       std::vector<StandIn> captures) {
  const CXXRecordDecl* closure = text.written->getLambdaClass();
  Search search(*this, closure, text.written->getSourceRange(), text.closures());
  for (StandIn& capture : captures) search.stand_in(std::move(capture));
  search.read(text.written->getCallOperator());
  return found_.insert_or_assign(closure->getLocation(), search.finish()).first->second;
}

const LambdaEnvironment& EnvironmentFinder::of(const TagDecl* instance) {
  if (as_closure(instance) != nullptr) return found_.at(instance->getLocation());
  return Search::search_type(*this, cast<TagDecl>(as_written(instance)), {instance});
}

std::vector<QualType> StandIn::types_at(const Decl* instance) const {
  if (!type.isNull()) return {type};
  std::vector<QualType> types;
  if (variable != nullptr) {
    for (const ValueDecl* each : variables_for(variable, instance))
      types.push_back(each->getType());
  } else if (member.empty()) {
    types.push_back(type_of_tag(class_of_this(instance)));
  } else if (const FieldDecl* field = find_field(class_of_this(instance), member)) {
    types.push_back(field->getType());
  }
  return types;
}

bool is_local_type(const Decl* decl) {
  return isa<TagDecl>(decl) && as_closure(decl) == nullptr &&
         decl->getDeclContext()->isFunctionOrMethod();
}

const TagDecl* type_declared_by(const Decl* entry) {
  if (isa<EnumConstantDecl>(entry)) return cast<TagDecl>(entry->getDeclContext());
  const auto* alias = dyn_cast<TypedefNameDecl>(entry);
  return alias != nullptr ? alias->getAnonDeclWithTypedefName() : dyn_cast<TagDecl>(entry);
}

const CXXRecordDecl* home_of(const Decl* decl) {
  for (const Decl* outer : enclosing(decl)) {
    const auto* record = dyn_cast<CXXRecordDecl>(outer);
    if (record != nullptr && !record->isLambda() && record->isLocalClass() == nullptr)
      return record;
  }
  return nullptr;
}

bool is_local_constant(const ValueDecl* written, const std::vector<const Decl*>& instances) {
  const auto is_constant = [](const ValueDecl* decl) {
    const auto* variable = dyn_cast<VarDecl>(decl);
    if (variable == nullptr || isa<ParmVarDecl>(variable) || variable->isInitCapture())
      return false;
    if (variable->isStaticLocal()) {
      const CXXRecordDecl* record = variable->getType()->getAsCXXRecordDecl();
      return variable->getType().isConstant(decl->getASTContext()) ||
             as_closure(record) != nullptr || variable->isConstexpr();
    }
    return as_closure(variable->getType()->getAsTagDecl()) == nullptr &&
           variable->isUsableInConstantExpressions(decl->getASTContext());
  };
  if (!written->getDeclContext()->isDependentContext()) return is_constant(written);
  return !isa<ParmVarDecl, BindingDecl>(written) &&
         llvm::all_of(instances, [&](const Decl* instance) {
           return llvm::all_of(variables_for(written, instance), is_constant);
         });
}

QualType fixed_type(const ValueDecl* decl) {
  const QualType type = decl->getType();
  const bool varies = type.isNull() || type->isInstantiationDependentType() ||
                      type->isUndeducedType() || decl->isParameterPack();
  return varies ? QualType() : type;
}

}  // namespace hmrc
