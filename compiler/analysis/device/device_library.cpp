#include "analysis/device/device_library.hpp"

#include <llvm/ADT/StringSet.h>

#include "analysis/ast/eigen_types.hpp"
#include "analysis/ast/library_shapes.hpp"

namespace hmrc {
namespace {

using namespace clang;

// From CUDA, or from dsl/cuda/device_library.cuh.
bool is_device_math(StringRef name) {
  static const llvm::StringSet<> kNames{"abs",         "acos",
                                        "acosh",       "asin",
                                        "asinh",       "atan",
                                        "atan2",       "atanh",
                                        "cbrt",        "ceil",
                                        "copysign",    "cos",
                                        "cosh",        "div",
                                        "erf",         "erfc",
                                        "exp",         "exp10",
                                        "exp2",        "expm1",
                                        "fabs",        "fdim",
                                        "floor",       "fma",
                                        "fmax",        "fmin",
                                        "fmod",        "fpclassify",
                                        "frexp",       "hypot",
                                        "ilogb",       "isfinite",
                                        "isgreater",   "isgreaterequal",
                                        "isinf",       "isless",
                                        "islessequal", "islessgreater",
                                        "isnan",       "isnormal",
                                        "isunordered", "labs",
                                        "ldexp",       "lgamma",
                                        "llabs",       "llrint",
                                        "llround",     "log",
                                        "log10",       "log1p",
                                        "log2",        "logb",
                                        "lrint",       "lround",
                                        "modf",        "nearbyint",
                                        "nextafter",   "pow",
                                        "remainder",   "remquo",
                                        "rint",        "round",
                                        "scalbln",     "scalbn",
                                        "signbit",     "sin",
                                        "sincos",      "sinh",
                                        "sqrt",        "tan",
                                        "tanh",        "tgamma",
                                        "trunc"};
  return kNames.contains(name) || (name.consume_back("f") && kNames.contains(name));
}

// From nvcc, or from dsl/cuda/builtins.cuh. Each name is given without "__builtin_".
bool is_device_builtin(StringRef name) {
  static const llvm::StringSet<> kNames{"add_overflow", "addressof",  "assume_aligned",
                                        "bswap16",      "bswap32",    "bswap64",
                                        "clz",          "clzl",       "clzll",
                                        "constant_p",   "ctz",        "ctzl",
                                        "ctzll",        "expect",     "ffs",
                                        "ffsll",        "huge_val",   "huge_valf",
                                        "inf",          "inff",       "is_constant_evaluated",
                                        "launder",      "memchr",     "memcmp",
                                        "memcpy",       "memmove",    "memset",
                                        "mul_overflow", "nan",        "nanf",
                                        "nans",         "nansf",      "parity",
                                        "parityl",      "parityll",   "popcount",
                                        "popcountl",    "popcountll", "strlen",
                                        "sub_overflow", "unreachable"};
  return kNames.contains(name);
}

bool takes_only_numbers(const FunctionDecl* function) {
  return llvm::all_of(function->parameters(), [](const ParmVarDecl* each) {
    const Type* type = each->getType()->getPointeeOrArrayElementType();
    return type->isArithmeticType() && !type->isAnyComplexType();
  });
}

// A captured container is a view on the device, with the methods that do not change or copy it.
bool reads_a_container(const CXXMethodDecl* method) {
  const auto is_container = [](const CXXRecordDecl* record) {
    return llvm::is_contained({"vector", "basic_string"}, plain_name(record));
  };
  return is_within(method, "std") && is_container(method->getParent()) &&
         !is_container(method->getReturnType()->getAsCXXRecordDecl()) &&
         (method->isConst() || method->getOverloadedOperator() == OO_Subscript ||
          llvm::is_contained({"at", "back", "begin", "data", "end", "front", "rbegin", "rend"},
                             plain_name(method)));
}

bool is_std_complex(QualType type) {
  const CXXRecordDecl* record = type.getNonReferenceType()->getAsCXXRecordDecl();
  return record != nullptr && is_one_of(record, "std", {"complex"});
}

// From dsl/cuda/complex.cuh, which has all of <complex> but for streams.
bool is_complex_arithmetic(const FunctionDecl* function) {
  if (!is_within(function, "std")) return false;
  if (const auto* method = dyn_cast<CXXMethodDecl>(function)) {
    return plain_name(method->getParent()) == "complex";
  }
  const auto is_number = [](QualType type) {
    return is_std_complex(type) || type.getNonReferenceType()->isArithmeticType();
  };
  const SourceManager& sources = function->getASTContext().getSourceManager();
  return sources.getFilename(sources.getFileLoc(function->getLocation())).ends_with("/complex") &&
         is_number(function->getReturnType());
}

}  // namespace

bool is_provided_everywhere(const FunctionDecl* function) {
  // Eigen marks its own functions for CUDA, and nvcc refuses a call of any other.
  if (is_within(function, "Eigen") || is_complex_arithmetic(function)) return true;
  if (function->isTrivial() || function->isConsteval()) return true;
  if (const auto* method = dyn_cast<CXXMethodDecl>(function)) return reads_a_container(method);
  StringRef name = plain_name(function);
  if (name.consume_front("__builtin_")) {
    return is_device_builtin(name) ||
           (is_device_math(name) && (!has_stand_in(name) || name == "hypot"));
  }
  const bool is_standard = is_within(function, "std");
  if (!is_standard && !function->isExternC()) return false;
  // A failed check stops the job, as hmr::fail does: see dsl/cuda/library_checks.cuh.
  if (llvm::is_contained({"__throw_out_of_range_fmt", "__throw_bad_optional_access",
                          "__throw_bad_variant_access", "__glibcxx_assert_fail", "__assert_fail"},
                         name)) {
    return true;
  }
  // Such as std::move, whose body Clang never instantiates.
  if (is_standard && function->getBuiltinID() != 0 && function->isConstexpr()) return true;
  const SourceManager& sources = function->getASTContext().getSourceManager();
  if (!sources.isInSystemHeader(function->getLocation())) return false;
  return (is_device_math(name) && takes_only_numbers(function)) ||
         llvm::is_contained({"memcmp", "memcpy", "memset", "strcmp", "strlen"}, name);
}

bool has_stand_in(StringRef name) {
  return name.starts_with("isless") || name.starts_with("isgreater") ||
         llvm::is_contained({"div", "fpclassify", "hypot", "isnormal", "isunordered", "memcmp",
                             "strcmp", "strlen"},
                            name);
}

bool needs_no_device_memory(const VarDecl* variable) {
  const CXXRecordDecl* record = variable->getType()->getAsCXXRecordDecl();
  return record != nullptr && (record->isEmpty() || plain_name(record).ends_with("_ordering"));
}

bool exists_on_device(const TagDecl* library_type) {
  const StringRef name = plain_name(library_type);
  if (is_within(library_type, "hmr")) {
    const SourceManager& sources = library_type->getASTContext().getSourceManager();
    return sources.getFilename(library_type->getLocation()).contains("hmr/core/") ||
           llvm::is_contained({"Bound", "Collected"}, name);
  }
  const auto* record = dyn_cast<CXXRecordDecl>(library_type);
  if (is_within(library_type, "Eigen")) return !is_dynamic_eigen_matrix(record);
  return record == nullptr || (record->hasDefinition() && record->hasTrivialDestructor()) ||
         llvm::is_contained(
             {"allocator", "array", "basic_string", "basic_string_view", "char_traits", "optional",
              "pair", "span", "tuple", "variant", "vector"},
             name);
}

bool is_host_only(const Unit& unit, QualType type) {
  bool found = false;
  for_each_tag(type,
               [&](const TagDecl* tag) { found |= !unit.is_users(tag) && !exists_on_device(tag); });
  return found;
}

}  // namespace hmrc
