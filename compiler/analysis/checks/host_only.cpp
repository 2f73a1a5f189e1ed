#include "analysis/checks/host_only.hpp"

#include <clang/AST/ExprCXX.h>
#include <clang/AST/StmtCXX.h>
#include <clang/Basic/Builtins.h>

#include "analysis/ast/call_graph.hpp"
#include "analysis/ast/code_index.hpp"
#include "analysis/ast/eigen_types.hpp"
#include "analysis/ast/library_shapes.hpp"
#include "analysis/device/device_library.hpp"

namespace hmrc {
namespace {

using namespace clang;

constexpr const char* kOrStayOnCpu = ", or drop HMR_FN to run it on the CPU only";

HostOnly allocates() {
  return {"allocate memory", std::string("use hmr::Text<N> or std::array") + kOrStayOnCpu};
}
HostOnly does_io() { return {"do input or output", std::string("return the data") + kOrStayOnCpu}; }
HostOnly throws() { return {"throw or catch", "stop the job with hmr::fail(\"why\")"}; }

std::string header_of(const FunctionDecl* function) {
  const unsigned builtin = function->getBuiltinID();
  const char* header =
      builtin == 0 ? nullptr : function->getASTContext().BuiltinInfo.getHeaderName(builtin);
  return header == nullptr ? "" : header;
}

bool is_stream(const CXXRecordDecl* record) {
  return plain_name(record).ends_with("stream") && is_within(record, "std");
}

std::optional<HostOnly> host_only_variable(const ValueDecl* named, bool is_users) {
  if (const auto* part = dyn_cast<BindingDecl>(named)) named = part->getDecomposedDecl();
  const auto* variable = dyn_cast_or_null<VarDecl>(named);
  if (variable == nullptr || !variable->hasGlobalStorage()) return std::nullopt;
  const CXXRecordDecl* record = variable->getType()->getAsCXXRecordDecl();
  if (record != nullptr && record->isEmpty() && record->hasTrivialDestructor()) return std::nullopt;

  const std::string name = "'" + short_name(variable) + "'";
  const ASTContext& ast = variable->getASTContext();
  const QualType element = ast.getBaseElementType(variable->getType().getNonReferenceType());
  const CXXRecordDecl* holder = element->getAsCXXRecordDecl();
  if (!element.isConstQualified() || (holder != nullptr && holder->hasMutableFields())) {
    const char* kind = variable->getTLSKind() != VarDecl::TLS_None ? "thread_local "
                       : variable->isStaticLocal() || variable->isStaticDataMember() ? "static "
                                                                                     : "global ";
    return HostOnly{
        "use the mutable " + (kind + name) + ", since each rank and device would have its own",
        "make it constexpr, or capture a copy"};
  }
  const VarDecl* initialized = nullptr;
  const Expr* initializer = variable->getAnyInitializer(initialized);
  if (initializer == nullptr || initializer->isValueDependent() ||
      initialized->evaluateValue() == nullptr ||
      (holder != nullptr && !holder->hasTrivialDestructor())) {
    return HostOnly{"use " + name + ", whose value is not known at compile time",
                    "make it constexpr, or capture a copy"};
  }
  if (is_users || needs_no_device_memory(variable)) return std::nullopt;
  return HostOnly{"read the library's constant " + name + ", which a GPU does not have",
                  std::string("write the computation out") + kOrStayOnCpu};
}

std::optional<HostOnly> host_only_type(QualType type) {
  if (type->isSpecificBuiltinType(BuiltinType::LongDouble) || type->isFloat128Type()) {
    return HostOnly{"compute in " + type.getCanonicalType().getUnqualifiedType().getAsString() +
                        ", which a GPU does not have",
                    "use double"};
  }
  if (type->isAnyComplexType()) {
    return HostOnly{"compute with C's _Complex, whose products nvcc gets wrong",
                    "use std::complex"};
  }
  if (is_dynamic_eigen_matrix(type->getAsCXXRecordDecl())) {
    return HostOnly{"use an Eigen matrix of a dynamic size, which allocates memory",
                    std::string("use a fixed size or an Eigen::Map") + kOrStayOnCpu};
  }
  const CXXRecordDecl* record = type->getAsCXXRecordDecl();
  if (record != nullptr && is_one_of(record, "std", {"complex"})) {
    return host_only_type(type_arguments(record).front());
  }
  if (type->isVectorType()) {
    return HostOnly{"use a SIMD type, which a GPU does not have",
                    "write a loop, which hmrc compiles for each kind of CPU"};
  }
  return std::nullopt;
}

std::optional<HostOnly> host_only_expression(const Expr* expression, bool is_users) {
  if (isa<DeclRefExpr, MemberExpr, CXXConstructExpr>(expression) &&
      is_stream(expression->getType()->getAsCXXRecordDecl())) {
    const auto* name = dyn_cast<DeclRefExpr>(expression);
    const std::string culprit =
        name != nullptr && is_users ? ", as '" + short_name(name->getDecl()) + "' does" : "";
    return HostOnly{does_io().action + culprit, does_io().advice,
                    is_users ? HostOnly::Weight::kStream : HostOnly::Weight::kPlain};
  }
  if (!expression->getType().isNull() && !isa<FloatingLiteral>(expression)) {
    if (auto fault = host_only_type(expression->getType())) return fault;
  }
  if (const auto* use = dyn_cast<DeclRefExpr>(expression)) {
    const std::vector<const ValueDecl*> named = named_through(use->getDecl());
    for (const ValueDecl* each : llvm::drop_begin(named)) {
      if (auto fault = host_only_variable(each, is_users)) return fault;
    }
    const bool is_folded =
        use->isNonOdrUse() != NOUR_None && (is_users || !use->getType()->isArrayType());
    return is_folded ? std::nullopt : host_only_variable(use->getDecl(), is_users);
  }
  const auto* member = dyn_cast<MemberExpr>(expression);
  if (member != nullptr && member->isNonOdrUse() == NOUR_None) {
    return host_only_variable(member->getMemberDecl(), is_users);
  }
  return std::nullopt;
}

}  // namespace

std::optional<HostOnly> host_only_statement(const Stmt* statement, bool is_users) {
  if (isa<CXXThrowExpr, CXXTryStmt>(statement)) return throws();
  const auto* creation = dyn_cast<CXXNewExpr>(statement);
  if (isa<CXXDeleteExpr, CoroutineBodyStmt>(statement) ||
      (creation != nullptr && !creation->getOperatorNew()->isReservedGlobalPlacementOperator())) {
    return allocates();
  }
  if (isa<AsmStmt>(statement)) return HostOnly{"use inline assembly", "write it in C++"};
  if (isa<CXXDynamicCastExpr, CXXTypeidExpr>(statement)) {
    return HostOnly{"use run-time type information", "use a template, or a switch on an enum"};
  }
  if (const auto* declarations = dyn_cast<DeclStmt>(statement)) {
    for (const Decl* each : declarations->decls()) {
      const auto* variable = dyn_cast<VarDecl>(each);
      if (variable == nullptr || !variable->getType()->isVariablyModifiedType()) continue;
      return HostOnly{"declare the variable-length array '" + variable->getNameAsString() + "'",
                      "give it a constant size that is large enough"};
    }
  }
  const auto* expression = dyn_cast<Expr>(statement);
  return expression == nullptr ? std::nullopt : host_only_expression(expression, is_users);
}

HostOnly host_only_function(const FunctionDecl* function) {
  const std::string name = short_name(function);
  StringRef bare = plain_name(function);
  const bool is_builtin = bare.consume_front("__builtin_");
  const bool is_library =
      function->getASTContext().getSourceManager().isInSystemHeader(function->getLocation());
  const auto is_one_of = [&](std::initializer_list<StringRef> names) {
    return (is_builtin || is_library) && llvm::is_contained(names, bare);
  };
  const auto* method = dyn_cast<CXXMethodDecl>(function);
  if (method != nullptr && method->isVirtual() && !isa<CXXDestructorDecl>(method)) {
    return {"call the virtual function '" + name + "'", "use a template, or a switch on an enum"};
  }
  if (function->isReplaceableGlobalAllocationFunction() ||
      is_one_of({"operator_new", "operator_delete", "malloc", "calloc", "realloc", "free", "strdup",
                 "alloca", "__throw_bad_alloc", "__throw_bad_array_new_length",
                 "__throw_length_error"})) {
    return allocates();
  }
  if (header_of(function) == "stdio.h" || (is_library && bare.contains("printf")) ||
      is_one_of({"puts", "putchar", "fputs", "fputc", "fflush", "fclose", "getchar", "perror",
                 "write"})) {
    return does_io();
  }
  if (is_library && bare.starts_with("__throw_")) return throws();
  if (is_one_of({"abort", "exit", "terminate", "trap"})) {
    return {"end the process with '" + name + "'", throws().advice};
  }
  if (header_of(function) == "ctype.h") {
    return {"call '" + name + "', which depends on the locale",
            "compare the bytes, as in c >= 'A' && c <= 'Z'"};
  }
  if (is_builtin || function->hasBody()) {
    return {"call '" + name + "', which exists only for the CPU",
            std::string("write the computation out") + kOrStayOnCpu, HostOnly::Weight::kVague};
  }
  return {"call '" + name + "', whose body is not visible",
          std::string(is_library ? "write the computation out" : "define it in a header") +
              kOrStayOnCpu,
          is_library ? HostOnly::Weight::kVague : HostOnly::Weight::kPlain};
}

std::string short_name(const NamedDecl* decl) {
  const auto* outer = dyn_cast<NamedDecl>(decl->getDeclContext()->getRedeclContext());
  if (as_closure(outer) != nullptr) return "a lambda";
  if (isa<CXXConstructorDecl>(decl)) return short_name(outer);
  while (isa_and_nonnull<NamespaceDecl>(outer) &&
         (cast<NamespaceDecl>(outer)->isInline() || plain_name(outer).empty())) {
    outer = dyn_cast<NamedDecl>(outer->getDeclContext()->getRedeclContext());
  }
  std::string name = decl->getNameAsString();
  if (name == "basic_string") name = "string";
  return outer == nullptr || isa<FunctionDecl>(outer) ? name : short_name(outer) + "::" + name;
}

}  // namespace hmrc
