#include "analysis/device_names.hpp"

#include <llvm/ADT/StringExtras.h>

#include "analysis/excerpts.hpp"

namespace hmrc {

using namespace clang;

std::string DeviceNames::type(QualType type) {
  type = type.getCanonicalType();
  if (const auto* array = unit_.ast().getAsConstantArrayType(type)) {
    return "std::type_identity_t<" + this->type(array->getElementType()) + "[" +
           std::to_string(array->getZExtSize()) + "]>";
  }
  const std::string constness = type.isConstQualified() ? " const" : "";
  if (type->isLValueReferenceType()) return this->type(type->getPointeeType()) + "&";
  if (type->isPointerType()) return this->type(type->getPointeeType()) + "*" + constness;
  if (const TagDecl* decl = type->getAsTagDecl()) return tag(decl) + constness;
  return unit_.name_of(type) + constness;
}

std::string DeviceNames::argument(const TemplateArgument& argument) {
  if (argument.getKind() == TemplateArgument::Type) return type(argument.getAsType());
  if (argument.getKind() == TemplateArgument::Integral) {
    std::string value = llvm::toString(argument.getAsIntegral(), 10);
    const QualType of = argument.getIntegralType();
    return of->isEnumeralType() ? "static_cast<" + type(of) + ">(" + value + ")" : value;
  }
  if (argument.getKind() == TemplateArgument::Pack) {
    std::vector<std::string> elements;
    for (const TemplateArgument& each : argument.pack_elements())
      elements.push_back(this->argument(each));
    return llvm::join(elements, ", ");
  }
  std::string printed;
  llvm::raw_string_ostream out(printed);
  argument.print(unit_.ast().getPrintingPolicy(), out, true);
  return printed;
}

std::string DeviceNames::scope(const DeclContext* context) {
  while (!context->isFileContext() && !context->isFunctionOrMethod())
    context = context->getParent();
  const auto* function = dyn_cast<FunctionDecl>(context);
  if (function == nullptr) return namespace_path(context);
  const std::string outer = scope(function->getParent());
  const std::string name =
      function->getIdentifier() != nullptr ? function->getNameAsString() : "body";
  return outer + (outer.empty() ? "" : "::") + unique(function, "in_" + name);
}

std::string DeviceNames::functor(const CXXRecordDecl* closure) {
  const unsigned line = unit_.sources().getSpellingLineNumber(closure->getLocation());
  return unique(closure, "lambda_" + std::to_string(line));
}

std::string DeviceNames::tag(const TagDecl* decl) {
  const auto* record = dyn_cast<CXXRecordDecl>(decl);
  if (record != nullptr && record->isLambda()) return qualifier(decl) + functor(record);
  const TypedefNameDecl* alias = decl->getTypedefNameForAnonDecl();
  const std::string name = alias != nullptr ? alias->getNameAsString() : decl->getNameAsString();
  const auto* instance = dyn_cast<ClassTemplateSpecializationDecl>(decl);
  if (instance == nullptr) return qualifier(decl) + name;

  ArrayRef<TemplateArgument> arguments = instance->getTemplateArgs().asArray();
  if (is_within(decl, "hmr") && name == "Bound") return argument(arguments.front());
  if (is_within(decl, "std") && name == "basic_string") return "std::string";
  if (is_within(decl, "std") && name == "vector") arguments = arguments.take_front();
  std::vector<std::string> spelt;
  for (const TemplateArgument& each : arguments) {
    if (std::string text = argument(each); !text.empty()) spelt.push_back(std::move(text));
  }
  return qualifier(decl) + name + "<" + llvm::join(spelt, ", ") + ">";
}

std::string DeviceNames::qualifier(const Decl* decl) {
  const auto* closure = dyn_cast<CXXRecordDecl>(decl);
  const auto* outer = dyn_cast<TagDecl>(decl->getDeclContext());
  if (outer != nullptr && (closure == nullptr || !closure->isLambda())) return tag(outer) + "::";
  const std::string path = scope(decl->getDeclContext());
  return (unit_.is_users(decl) ? "program::" : "") + path + (path.empty() ? "" : "::");
}

const std::string& DeviceNames::unique(const Decl* decl, const std::string& wanted) {
  const auto [entry, is_new] = names_.try_emplace(decl->getCanonicalDecl(), wanted);
  if (is_new && ++uses_[wanted] > 1) entry->second += "_" + std::to_string(uses_[wanted]);
  return entry->second;
}

}  // namespace hmrc
