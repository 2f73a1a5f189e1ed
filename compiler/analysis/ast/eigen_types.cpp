#include "analysis/ast/eigen_types.hpp"

#include "analysis/ast/library_shapes.hpp"

namespace hmrc {
namespace {

using namespace clang;

bool is_eigen_matrix(const CXXRecordDecl* record) {
  return record != nullptr && is_one_of(record, "Eigen", {"Matrix", "Array"});
}

// The arguments are the scalar, the rows and columns, options, and the most rows and columns.
// Eigen::Dynamic is negative.
bool has_dynamic_pair(const CXXRecordDecl* matrix, unsigned first) {
  const auto& arguments = cast<ClassTemplateSpecializationDecl>(matrix)->getTemplateArgs();
  return arguments[first].getAsIntegral().isNegative() ||
         arguments[first + 1].getAsIntegral().isNegative();
}

}  // namespace

std::optional<QualType> fixed_eigen_coefficient(const CXXRecordDecl* record) {
  if (!isa_and_nonnull<ClassTemplateSpecializationDecl>(record)) return std::nullopt;
  const bool is_fixed = is_eigen_matrix(record)
                            ? !has_dynamic_pair(record, 1)
                            : is_one_of(record, "Eigen", {"Quaternion", "Transform"});
  return is_fixed ? std::optional(type_arguments(record).front()) : std::nullopt;
}

bool is_dynamic_eigen_matrix(const CXXRecordDecl* record) {
  return isa_and_nonnull<ClassTemplateSpecializationDecl>(record) && is_eigen_matrix(record) &&
         has_dynamic_pair(record, 4);
}

bool holds_eigen_object(QualType type) {
  const CXXRecordDecl* record = type->getBaseElementTypeUnsafe()->getAsCXXRecordDecl();
  if (record == nullptr || !record->hasDefinition()) return false;
  const auto holds = [](const auto& part) { return holds_eigen_object(part.getType()); };
  return is_within(record, "Eigen") || llvm::any_of(record->bases(), holds) ||
         llvm::any_of(llvm::make_pointee_range(record->fields()), holds);
}

bool is_eigen_expression(const CXXRecordDecl* record) {
  if (record == nullptr || !record->hasDefinition() || !is_within(record, "Eigen")) return false;
  return !is_eigen_matrix(record) && !record->forallBases([](const CXXRecordDecl* base) {
    return !is_one_of(base, "Eigen", {"DenseBase"});
  });
}

}  // namespace hmrc
