#include "analysis/device/name_resolutions.hpp"

#include <clang/AST/ExprCXX.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Path.h>

#include "analysis/ast/call_graph.hpp"
#include "analysis/ast/code_index.hpp"
#include "analysis/ast/walk.hpp"

namespace hmrc {
namespace {

using namespace clang;

// Only numbers are spelt, since containers, iterators and lambdas have other types in CUDA code.
std::string number_type(QualType type) {
  type = type.getNonReferenceType().getCanonicalType().getUnqualifiedType();
  if (type->isBooleanType() || plain_name(type->getAsTagDecl()) == "_Bit_reference") return "bool";
  return type->isBuiltinType() && type->isArithmeticType() ? type.getAsString() : "";
}

std::string number_value(const APValue& value) {
  if (value.isInt()) return llvm::toString(value.getInt(), 10);
  if (!value.isFloat()) return "";
  llvm::SmallString<32> text;
  value.getFloat().toString(text);
  return text.str().str();
}

// What hmrc itself has written among the user's lines.
bool is_generated(const FunctionDecl* function) {
  const CXXRecordDecl* closure = as_closure(dyn_cast<Decl>(function->getDeclContext()));
  const auto* outer =
      closure == nullptr ? function : dyn_cast<FunctionDecl>(closure->getDeclContext());
  return outer != nullptr &&
         (plain_name(function).starts_with("hmr_") ||
          plain_name(dyn_cast<CXXRecordDecl>(outer->getDeclContext())).starts_with("hmr_lambda_"));
}

class ResolutionFinder {
 public:
  ResolutionFinder(const ASTContext& ast, const LineFinder& line_of)
      : ast_(ast), line_of_(line_of) {}

  void statement(const Stmt* node) {
    if (const auto* declarations = dyn_cast<DeclStmt>(node)) {
      for (const Decl* each : declarations->decls()) variable(dyn_cast<VarDecl>(each));
    }
    // In CUDA code a constant is static, and is not captured.
    if (const auto* lambda = dyn_cast<LambdaExpr>(node)) {
      for (const Expr* capture : lambda->capture_inits()) {
        if (capture != nullptr) captures_.insert(capture->IgnoreImplicit());
      }
    }
    const auto* expression = dyn_cast<Expr>(node);
    if (expression == nullptr || (isa<DeclRefExpr>(node) && captures_.contains(node))) return;
    const SourceLocation place = expression->getExprLoc();
    if (const auto* name = dyn_cast<DeclRefExpr>(node)) return constant(name->getDecl(), place);
    if (const auto* member = dyn_cast<MemberExpr>(node))
      return constant(member->getMemberDecl(), place);
    for (const FunctionDecl* callee : callees_of(node)) call(callee, place);
    Expr::EvalResult result;
    if (isa<UnaryExprOrTypeTraitExpr, CXXNoexceptExpr, RequiresExpr, ConstantExpr, TypeTraitExpr,
            ConceptSpecializationExpr>(node) &&
        !expression->isValueDependent() && expression->EvaluateAsInt(result, ast_)) {
      add(expression->getBeginLoc(), "works out " + number_value(result.Val) + " at compile time");
    }
  }

  std::set<Resolution> facts;

 private:
  void variable(const VarDecl* declared) {
    if (declared == nullptr || declared->isImplicit()) return;
    const std::string type = number_type(declared->getType());
    if (!type.empty())
      add(declared->getLocation(), "gives '" + declared->getNameAsString() + "' the type " + type);
  }

  void constant(const ValueDecl* named, SourceLocation place) {
    const auto* copy = dyn_cast<VarTemplateSpecializationDecl>(named);
    if (copy != nullptr && copy->getName() == "kOnDevice")
      named = copy->getTemplateArgs()[0].getAsDecl();
    std::string value;
    const auto* variable = dyn_cast<VarDecl>(named);
    if (const auto* enumerator = dyn_cast<EnumConstantDecl>(named)) {
      value = llvm::toString(enumerator->getInitVal(), 10);
    } else if (variable != nullptr && variable->getType().isConstQualified() &&
               variable->getType()->isArithmeticType() &&
               (variable->hasGlobalStorage() || variable->isUsableInConstantExpressions(ast_)) &&
               variable->getAnyInitializer(variable) != nullptr &&
               variable->evaluateValue() != nullptr) {
      value = number_value(*variable->evaluateValue());
    }
    if (!value.empty()) add(place, "takes '" + named->getNameAsString() + "' to be " + value);
  }

  void call(const FunctionDecl* callee, SourceLocation place) {
    if (callee->isDefaulted() || callee->isImplicit() ||
        as_closure(dyn_cast<Decl>(callee->getDeclContext())) != nullptr)
      return;
    std::vector<std::string> types;
    for (const ParmVarDecl* each : callee->parameters())
      types.push_back(number_type(each->getType()));
    const std::string result = number_type(callee->getReturnType());
    const auto declared = line_of_(callee->getLocation());
    if (!declared) {
      // The library's stand-ins take other types, but give the same.
      if (isa<CXXMethodDecl>(callee) || types.empty() || llvm::is_contained(types, "") ||
          result.empty())
        return;
      return add(place,
                 "calls the library's '" + callee->getNameAsString() + "' that gives " + result);
    }
    if (const TemplateArgumentList* arguments = callee->getTemplateSpecializationArgs()) {
      for (const TemplateArgument& each : arguments->asArray()) {
        if (each.getKind() == TemplateArgument::Integral)
          types.push_back(llvm::toString(each.getAsIntegral(), 10));
        if (each.getKind() == TemplateArgument::Type)
          types.push_back(number_type(each.getAsType()));
      }
    }
    std::erase(types, "");
    const std::string name = isa<CXXConstructorDecl, CXXDestructorDecl, CXXConversionDecl>(callee)
                                 ? "special member"
                                 : "'" + callee->getNameAsString() + "'";
    add(place, "calls the " + name + " of " + llvm::sys::path::filename(declared->path).str() +
                   ":" + std::to_string(declared->line) +
                   (types.empty() ? "" : " for " + llvm::join(types, ", ")));
  }

  void add(SourceLocation place, std::string text) {
    if (const auto line = line_of_(place)) facts.insert({*line, std::move(text)});
  }

  const ASTContext& ast_;
  const LineFinder& line_of_;
  std::set<const Stmt*> captures_;
};

}  // namespace

void add_resolutions(const Decl* root, const LineFinder& line_of, NameResolutions& resolutions) {
  const auto on_declaration = [&](const Decl* decl) {
    const auto* function = dyn_cast<FunctionDecl>(decl);
    if (function == nullptr || !function->doesThisDeclarationHaveABody() ||
        function->getBody() == nullptr || function->isDependentContext() ||
        function->isDefaulted() || function->isImplicit() || is_generated(function)) {
      return;
    }
    const auto line = line_of(function->getBody()->getBeginLoc());
    if (!line) return;
    ResolutionFinder finder(function->getASTContext(), line_of);
    for_each_evaluated(function, [&](const Stmt* node) { finder.statement(node); });
    resolutions[{*line, plain_name(function).str()}].insert(std::move(finder.facts));
  };
  walk(root, {.on_declaration = on_declaration});
}

}  // namespace hmrc
