#include "analysis/device/device_names.hpp"

#include <llvm/ADT/StringExtras.h>

#include <algorithm>

#include "analysis/ast/instantiation.hpp"
#include "analysis/device/device_library.hpp"

namespace hmrc {

using namespace clang;

namespace {

// An empty pack adds nothing.
template <class Items, class Spell>
std::string comma_list(const Items& items, Spell spell) {
  std::vector<std::string> spelt;
  for (const auto& each : items) {
    if (std::string text = spell(each); !text.empty()) spelt.push_back(std::move(text));
  }
  return llvm::join(spelt, ", ");
}

}  // namespace

std::vector<HoistParameter> hoist_parameters(const LambdaEnvironment& around) {
  std::vector<HoistParameter> all;
  all.reserve(around.parameters.size());
  for (const NamedDecl* each : around.parameters) {
    all.push_back({each->getNameAsString(), each->isParameterPack(), each});
  }
  for (const StandIn& each : around.stand_ins) {
    if (each.type.isNull())
      all.push_back({type_parameter(each.name), each.is_pack(), nullptr, &each});
  }
  std::ranges::stable_sort(all, {}, &HoistParameter::is_pack);
  return all;
}

std::string hoist_arguments(const std::vector<HoistParameter>& parameters,
                            llvm::function_ref<std::string(const HoistParameter&)> spell) {
  if (parameters.empty()) return "";
  const bool wraps = std::ranges::count(parameters, true, &HoistParameter::is_pack) > 1;
  const auto wrapped = [&](const HoistParameter& each) {
    if (!wraps || !each.is_pack) return spell(each);
    const bool has_values = isa_and_nonnull<NonTypeTemplateParmDecl>(each.users);
    return (has_values ? "hmr::detail::ValueList<" : "hmr::detail::TypeList<") + spell(each) + ">";
  };
  return "<" + comma_list(parameters, wrapped) + ">";
}

bool is_namespace_business(const Decl* entry) {
  return isa<UsingDirectiveDecl, UsingDecl, NamespaceAliasDecl>(entry);
}

bool needs_namespace(const LambdaEnvironment& around) {
  return around.home == nullptr && as_closure(around.written) == nullptr &&
         llvm::any_of(around.prologue, is_namespace_business);
}

std::string name_of_local(const TagDecl* type) {
  if (const TypedefNameDecl* alias = type->getTypedefNameForAnonDecl())
    return alias->getNameAsString();
  return plain_name(type).empty() ? "hmr_unnamed" : type->getNameAsString();
}

std::string namespace_prefix(const DeclContext* scope) {
  if (scope == nullptr) return "";
  const auto* space = dyn_cast<NamespaceDecl>(scope);
  // A library's inline namespace may differ in CUDA code.
  const bool is_hidden =
      space == nullptr || space->isAnonymousNamespace() ||
      (space->isInline() && (is_within(space, "std") || is_within(space, "hmr")));
  return namespace_prefix(scope->getParent()) + (is_hidden ? "" : space->getNameAsString() + "::");
}

std::string DeviceNames::type(QualType type) {
  type = type.getCanonicalType();
  if (const ArrayType* array = unit_.ast().getAsArrayType(type)) {
    const auto* sized = dyn_cast<ConstantArrayType>(array);
    return "std::type_identity_t<" + this->type(array->getElementType()) + "[" +
           (sized == nullptr ? "" : std::to_string(sized->getZExtSize())) + "]>";
  }
  if (const auto* function = type->getAs<FunctionProtoType>()) {
    return "std::type_identity_t<" + this->type(function->getReturnType()) + "(" +
           comma_list(function->param_types(), [&](QualType each) { return this->type(each); }) +
           ")" + (function->isConst() ? " const" : "") +
           (function->isNothrow() ? " noexcept" : "") + ">";
  }
  const std::string constness = type.isConstQualified() ? " const" : "";
  if (type->isReferenceType()) {
    return this->type(type->getPointeeType()) + (type->isLValueReferenceType() ? "&" : "&&");
  }
  if (type->isPointerType()) return this->type(type->getPointeeType()) + "*" + constness;
  if (const auto* member = type->getAs<MemberPointerType>()) {
    return this->type(type->getPointeeType()) + " " + tag(member->getMostRecentCXXRecordDecl()) +
           "::*" + constness;
  }
  if (const TagDecl* decl = type->getAsTagDecl()) return tag(decl) + constness;
  return unit_.name_of(type) + constness;
}

// An array would decay. A reference that nothing asks about would only tell equal kernels apart.
std::string DeviceNames::stand_in_type(const StandIn& stand_in, QualType type) {
  const QualType object = type.getNonReferenceType();
  const bool is_this = stand_in.variable == nullptr && stand_in.member.empty();
  if (object->isArrayType() || is_this) return this->type(object) + "&";
  return this->type(stand_in.keeps_reference ? type : object);
}

std::string DeviceNames::qualified(const NamedDecl* decl) {
  const std::string name =
      isa<TagDecl>(decl) ? name_of_local(cast<TagDecl>(decl)) : decl->getNameAsString();
  if (const auto* outer = dyn_cast<TagDecl>(decl->getDeclContext()))
    return tag(outer) + "::" + name;
  const std::string prefix = namespace_prefix(decl->getDeclContext());
  const bool is_in_program =
      unit_.is_users(decl) || is_within(decl, "std") || is_within(decl, "hmr");
  if (!unit_.is_users(decl) && is_in_program) return prefix + name;
  return (is_in_program ? "hmr_program::" : "::") + prefix + name;
}

const std::string& DeviceNames::hoisted(const LambdaEnvironment& around) {
  // A macro may make several lambdas of one argument, and one struct serves them all.
  const SourceLocation place = unit_.sources().getSpellingLoc(around.written->getLocation());
  const auto [entry, is_new] = names_.try_emplace(place);
  if (!is_new) return entry->second;
  const std::string wanted =
      as_closure(around.written) != nullptr
          ? "hmr_lambda_" + std::to_string(unit_.sources().getSpellingLineNumber(place))
          : "hmr_scope_of_" + name_of_local(around.written);
  const int count = ++uses_[wanted];
  return entry->second = count == 1 ? wanted : wanted + "_" + std::to_string(count);
}

std::string DeviceNames::scope_nearby(const TagDecl* written) {
  const LambdaEnvironment& around = finder_.of(written);
  const auto by_name = [](const HoistParameter& each) {
    const std::string name =
        each.users != nullptr ? each.name : "decltype(" + each.stand_in->name + ")";
    return name + (each.is_pack ? "..." : "");
  };
  return (needs_namespace(around) ? hoisted(around) + "::" : "") + hoisted(around) +
         hoist_arguments(hoist_parameters(around), by_name);
}

std::string DeviceNames::tag(const TagDecl* decl) {
  const char* const host_only = "hmr::detail::HostOnly";
  if (const CXXRecordDecl* closure = as_closure(decl)) {
    return lambdas_.contains(closure) ? "hmr::detail::Closure<" + hoisted_instance(decl) + ">"
                                      : host_only;
  }
  if (!unit_.is_users(decl) && !exists_on_device(decl)) return host_only;
  if (is_local_type(decl)) {
    return unit_.is_users(decl) ? hoisted_instance(decl) + "::" + name_of_local(decl) : host_only;
  }
  const auto* instance = dyn_cast<ClassTemplateSpecializationDecl>(decl);
  if (instance == nullptr) return qualified(decl);

  ArrayRef<TemplateArgument> arguments = instance->getTemplateArgs().asArray();
  const StringRef name = decl->getName();
  if (is_within(decl, "hmr") && name == "Bound") {
    const std::string function = argument(arguments.front());
    return arguments.front().getAsType()->isMemberPointerType()
               ? "hmr::detail::MemberOf<" + function + ">"
               : function;
  }
  if (is_within(decl, "std") && name == "basic_string") return "std::string";
  if (is_within(decl, "std") && name == "vector") arguments = arguments.take_front();
  return qualified(decl) + "<" +
         comma_list(arguments, [&](const auto& each) { return argument(each); }) + ">";
}

std::string DeviceNames::argument(const TemplateArgument& argument) {
  switch (argument.getKind()) {
    case TemplateArgument::Type: return type(argument.getAsType());
    case TemplateArgument::Pack:
      return comma_list(argument.pack_elements(),
                        [&](const auto& each) { return this->argument(each); });
    case TemplateArgument::Template: return qualified(argument.getAsTemplate().getAsTemplateDecl());
    case TemplateArgument::Integral: {
      const QualType of = argument.getIntegralType().getCanonicalType().getUnqualifiedType();
      std::string value = llvm::toString(argument.getAsIntegral(), 10);
      if (of == unit_.ast().IntTy) return value;
      return "static_cast<" + type(of) + ">(" + value + (of->isUnsignedIntegerType() ? "U)" : ")");
    }
    case TemplateArgument::Declaration:
      if (isa<TemplateParamObjectDecl>(argument.getAsDecl())) break;
      return (argument.getParamTypeForDecl()->isReferenceType() ? "" : "&") +
             qualified(argument.getAsDecl());
    default: break;
  }
  PrintingPolicy policy = unit_.ast().getPrintingPolicy();
  policy.SuppressUnwrittenScope = 1;
  std::string printed;
  llvm::raw_string_ostream out(printed);
  argument.print(policy, out, true);
  return printed;
}

std::string DeviceNames::hoisted_instance(const TagDecl* instance) {
  const LambdaEnvironment& around = finder_.of(instance);
  const auto concrete = [&](const HoistParameter& each) {
    if (each.users != nullptr) return argument(argument_for(each.users, instance));
    return comma_list(each.stand_in->types_at(instance),
                      [&](QualType type) { return stand_in_type(*each.stand_in, type); });
  };
  const std::string outer =
      around.home != nullptr ? tag(home_of(instance)) + "::"
                             : "hmr_program::" + namespace_prefix(around.written->getDeclContext());
  return outer + (needs_namespace(around) ? hoisted(around) + "::" : "") + hoisted(around) +
         hoist_arguments(hoist_parameters(around), concrete);
}

}  // namespace hmrc
