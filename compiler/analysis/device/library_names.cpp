#include "analysis/device/library_names.hpp"

#include <clang/AST/ExprCXX.h>
#include <fmt/format.h>
#include <llvm/ADT/StringExtras.h>

#include "analysis/ast/clang_versions.hpp"
#include "analysis/device/device_library.hpp"

namespace hmrc {

using namespace clang;

namespace {

DeclContext::lookup_result look_up(const DeclContext* scope, StringRef name) {
  return scope->lookup(&cast<Decl>(scope)->getASTContext().Idents.get(name));
}

}  // namespace

void LibraryNames::note_use(const Stmt* statement) {
  const auto* call = dyn_cast<CallExpr>(statement);
  const auto* use =
      dyn_cast<DeclRefExpr>(call != nullptr ? call->getCallee()->IgnoreImplicit() : statement);
  const auto* function = use == nullptr ? nullptr : dyn_cast<FunctionDecl>(use->getDecl());
  const std::string name = plain_name(function).str();
  if (name.empty() || name.starts_with("__") || unit_.is_users(function) ||
      isa<CXXMethodDecl>(function))
    return;
  if (use->hasQualifier() && !is_global(use->getQualifier())) return;
  const DeclContext* scope = function->getDeclContext()->getRedeclContext();
  if (!scope->isTranslationUnit() && !scope->isStdNamespace()) return;
  functions_.insert(name);
  // A captured container, and its iterators, are not std's in CUDA code.
  if (call != nullptr && call->usesADL()) found_by_arguments_.insert(name);
}

void LibraryNames::note_specialization(const Decl* decl) {
  const auto* special = dyn_cast<ClassTemplateSpecializationDecl>(decl);
  if (special != nullptr && special->isInStdNamespace())
    specialized_.insert(special->getNameAsString());
}

std::vector<SlicePiece> LibraryNames::pieces() const {
  const auto* standard =
      look_up(unit_.ast().getTranslationUnitDecl(), "std").find_first<NamespaceDecl>();
  SlicePiece in_std{{"namespace std"}};
  SlicePiece global;
  for (const std::string& name : specialized_) {
    in_std.parts.emplace_back(
        fmt::format("template <class... T> struct {0} : ::std::{0}<T...> {{}};", name));
  }
  for (const std::string& name : functions_) {
    const bool is_in_std = !look_up(standard, name).empty();
    if (is_in_std && !has_stand_in(name)) in_std.parts.emplace_back("using ::std::" + name + ";");
    if (const std::string text = global_declaration(name, is_in_std); !text.empty()) {
      global.parts.emplace_back(text);
    }
  }
  return {in_std, global};
}

std::string LibraryNames::global_declaration(const std::string& name, bool is_in_std) const {
  const FunctionDecl* of_c = nullptr;
  bool has_overloads = found_by_arguments_.contains(name);
  for (const NamedDecl* each : look_up(unit_.ast().getTranslationUnitDecl(), name)) {
    if (unit_.is_users(each)) continue;
    has_overloads |= isa<UsingShadowDecl>(each);
    if (const auto* function = dyn_cast<FunctionDecl>(each)) of_c = function;
  }
  if (has_overloads && is_in_std) return "using std::" + name + ";";
  if (of_c == nullptr) return "";

  // As a template, it gives way to the library's own where a using-directive shows that.
  std::vector<std::string> parameters;
  std::vector<std::string> arguments;
  for (const ParmVarDecl* each : of_c->parameters()) {
    arguments.push_back("x" + std::to_string(arguments.size()));
    parameters.push_back(unit_.name_of(each->getType().getCanonicalType()) + " " +
                         arguments.back());
  }
  return "template <class = void> HMR_PORTABLE " + unit_.name_of(of_c->getReturnType()) + " " +
         name + "(" + llvm::join(parameters, ", ") + ") { return " + (is_in_std ? "std::" : "::") +
         name + "(" + llvm::join(arguments, ", ") + "); }";
}

}  // namespace hmrc
