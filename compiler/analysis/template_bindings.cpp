#include "analysis/template_bindings.hpp"

#include <algorithm>

namespace hmrc {
namespace {

using namespace clang;

void bind(const TemplateParameterList* parameters, ArrayRef<TemplateArgument> arguments,
          std::vector<TemplateBinding>& bindings) {
  for (unsigned i = 0; i < parameters->size() && i < arguments.size(); ++i) {
    const NamedDecl* parameter = parameters->getParam(i);
    bindings.push_back({parameter->isImplicit() ? "" : parameter->getNameAsString(), arguments[i]});
  }
}

}  // namespace

std::vector<TemplateBinding> template_bindings(const FunctionDecl* function) {
  const FunctionDecl* pattern = function->getTemplateInstantiationPattern();
  if (pattern == nullptr) return {};

  std::vector<const ClassTemplateSpecializationDecl*> classes;
  for (const DeclContext* scope = function->getDeclContext(); scope->isRecord();
       scope = scope->getParent()) {
    const auto* instance = dyn_cast<ClassTemplateSpecializationDecl>(scope);
    if (instance != nullptr && !instance->isExplicitSpecialization()) {
      classes.insert(classes.begin(), instance);
    }
  }

  std::vector<TemplateBinding> bindings;
  for (unsigned i = 0; i < classes.size(); ++i) {
    // A member that is defined outside its class names the class's parameters anew.
    const TemplateParameterList* parameters =
        i < pattern->getNumTemplateParameterLists()
            ? pattern->getTemplateParameterList(i)
            : classes[i]->getTemplateInstantiationPattern()->getDescribedTemplateParams();
    bind(parameters, classes[i]->getTemplateInstantiationArgs().asArray(), bindings);
  }
  const TemplateArgumentList* arguments = function->getTemplateSpecializationArgs();
  if (arguments != nullptr && pattern->getDescribedTemplateParams() != nullptr) {
    bind(pattern->getDescribedTemplateParams(), arguments->asArray(), bindings);
  }
  return bindings;
}

std::vector<const FunctionDecl*> enclosing_functions(const Decl* decl) {
  std::vector<const FunctionDecl*> functions;
  for (const DeclContext* scope = decl->getDeclContext(); scope != nullptr;
       scope = scope->getParent()) {
    if (const auto* function = dyn_cast<FunctionDecl>(scope)) functions.push_back(function);
  }
  std::ranges::reverse(functions);
  return functions;
}

}  // namespace hmrc
