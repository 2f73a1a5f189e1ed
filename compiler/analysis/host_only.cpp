#include "analysis/host_only.hpp"

#include <clang/AST/ExprCXX.h>
#include <clang/AST/StmtCXX.h>
#include <clang/Basic/Builtins.h>

namespace hmrc {
namespace {

using namespace clang;

const char* const kAllocates =
    "allocate memory: use hmr::Text<N> or std::array, or drop HMR_FN to run it on the CPU only";
const char* const kDoesIo =
    "do input or output: return the data, or drop HMR_FN to run it on the CPU only";

std::string header_of(const FunctionDecl* function) {
  const unsigned builtin = function->getBuiltinID();
  const char* header =
      builtin == 0 ? nullptr : function->getASTContext().BuiltinInfo.getHeaderName(builtin);
  return header == nullptr ? "" : header;
}

bool is_stream(const CXXRecordDecl* record) {
  return record != nullptr && record->getIdentifier() != nullptr && is_within(record, "std") &&
         record->getName().ends_with("stream");
}

std::string host_only_variable(const DeclRefExpr* use) {
  const auto* variable = dyn_cast<VarDecl>(use->getDecl());
  if (variable == nullptr || !variable->hasGlobalStorage() || use->isNonOdrUse() != NOUR_None) {
    return "";
  }
  const std::string name = "'" + variable->getNameAsString() + "'";
  const ASTContext& ast = variable->getASTContext();
  if (!ast.getBaseElementType(variable->getType().getNonReferenceType()).isConstQualified()) {
    return "use the mutable " + std::string(variable->isStaticLocal() ? "static " : "global ") +
           name +
           ", since each rank and device would have its own: make it constexpr, or "
           "capture a copy";
  }
  const VarDecl* initialized = nullptr;
  if (variable->getAnyInitializer(initialized) != nullptr &&
      initialized->hasConstantInitialization()) {
    return "";
  }
  return "use " + name +
         ", whose value is not known at compile time: make it constexpr, or "
         "capture a copy";
}

std::string host_only_call(const CallExpr* call) {
  if (call->getDirectCallee() == nullptr) {
    return isa<CXXPseudoDestructorExpr>(call->getCallee()->IgnoreParens())
               ? ""
               : "call through a pointer, since hmrc cannot tell which code to lift: name the "
                 "function, or use a lambda";
  }
  const auto* method = dyn_cast<CXXMethodDecl>(call->getDirectCallee());
  if (method == nullptr || !method->isVirtual()) return "";
  return "call the virtual function '" + method->getNameAsString() +
         "': use a template, or a switch on an enum";
}

}  // namespace

std::string host_only_statement(const Stmt* statement) {
  if (isa<CXXThrowExpr, CXXTryStmt>(statement)) {
    return "throw or catch: stop the job with hmr::fail(\"why\")";
  }
  const auto* creation = dyn_cast<CXXNewExpr>(statement);
  if (isa<CXXDeleteExpr>(statement) ||
      (creation != nullptr && !creation->getOperatorNew()->isReservedGlobalPlacementOperator())) {
    return kAllocates;
  }
  if (isa<AsmStmt>(statement)) return "use inline assembly: write it in C++";
  if (isa<CXXDynamicCastExpr, CXXTypeidExpr>(statement)) {
    return "use run-time type information: use a template, or a switch on an enum";
  }
  const auto* expression = dyn_cast<Expr>(statement);
  if (expression == nullptr || expression->getType().isNull()) return "";
  if (is_stream(expression->getType()->getAsCXXRecordDecl())) return kDoesIo;
  if (expression->getType()->isSpecificBuiltinType(BuiltinType::LongDouble) &&
      !isa<FloatingLiteral>(expression)) {
    return "compute in long double, which a GPU does not have: use double";
  }
  if (const auto* use = dyn_cast<DeclRefExpr>(statement)) return host_only_variable(use);
  if (const auto* call = dyn_cast<CallExpr>(statement)) return host_only_call(call);
  return "";
}

std::string host_only_external(const FunctionDecl* function) {
  const std::string name = function->getNameAsString();
  const StringRef bare = StringRef(name).substr(name.starts_with("__builtin_") ? 10 : 0);
  if (function->isReplaceableGlobalAllocationFunction() || bare.starts_with("operator_") ||
      llvm::is_contained({"malloc", "calloc", "realloc", "free", "strdup", "alloca"}, bare)) {
    return kAllocates;
  }
  if (header_of(function) == "stdio.h" || bare.contains("printf") ||
      llvm::is_contained({"puts", "putchar", "fputs", "fflush", "getchar"}, bare)) {
    return kDoesIo;
  }
  if (header_of(function) == "ctype.h") {
    return "call '" + name +
           "', which depends on the locale: compare the bytes, as in "
           "c >= 'A' && c <= 'Z'";
  }
  if (name.starts_with("__builtin_") || name.starts_with("__sync_")) return "";
  return "call '" + name +
         "', whose body is not visible: define it in a header, or drop HMR_FN to "
         "run the lambda on the CPU only";
}

bool is_provided_everywhere(const FunctionDecl* function) {
  if (is_within(function, "hmr") || function->isTrivial() || function->isConsteval()) return true;
  if (function->getIdentifier() == nullptr) return false;
  const StringRef name = function->getName();
  // A failed check in the standard library stops the job, as hmr::fail does.
  if (name.starts_with("__throw_") || name.starts_with("__glibcxx_assert") ||
      name == "__assert_fail") {
    return true;
  }
  if (name == "__addressof") return true;  // a builtin, whose body Clang never instantiates
  return header_of(function) == "math.h" || header_of(function) == "utility" ||
         header_of(function) == "memory" ||
         (function->isExternC() &&
          llvm::is_contained({"abs", "labs", "llabs", "memcpy", "memset"}, name));
}

}  // namespace hmrc
