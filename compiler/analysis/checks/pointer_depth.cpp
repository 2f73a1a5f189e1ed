#include "analysis/checks/pointer_depth.hpp"

namespace hmrc {

using namespace clang;

bool can_be_written(QualType type) {
  const CXXRecordDecl* record = type->getBaseElementTypeUnsafe()->getAsCXXRecordDecl();
  return !type.isConstQualified() ||
         (record != nullptr && record->hasDefinition() && record->hasMutableFields());
}

bool can_lead_to_write(QualType type) {
  const Type* element = type->getBaseElementTypeUnsafe();
  if (const QualType pointee = element->getPointeeType(); !pointee.isNull()) {
    return !element->isMemberPointerType() &&
           (can_be_written(pointee) || pointee->isRecordType() || pointee->isPointerType());
  }
  const CXXRecordDecl* record = element->getAsCXXRecordDecl();
  if (record == nullptr || !record->hasDefinition()) return false;
  return record->isLambda() ||
         llvm::any_of(record->bases(),
                      [](const auto& base) { return can_lead_to_write(base.getType()); }) ||
         llvm::any_of(record->fields(),
                      [](const auto* field) { return can_lead_to_write(field->getType()); });
}

PointerDepth copy_of(PointerDepth object, QualType type) {
  return type->isPointerType() || can_lead_to_write(type) ? std::max(object, 1U) : kUnrelated;
}

}  // namespace hmrc
