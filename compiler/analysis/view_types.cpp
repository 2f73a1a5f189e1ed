#include "analysis/view_types.hpp"

#include "analysis/library_shapes.hpp"

namespace hmrc {
namespace {

using namespace clang;

const CXXRecordDecl* complete_class(QualType type) {
  const CXXRecordDecl* record = type->getAsCXXRecordDecl();
  return record != nullptr ? record->getDefinition() : nullptr;
}

bool is_owning_library_class(const CXXRecordDecl* record) {
  const auto shape = library_shape(record);
  return shape && shape->kind != LibraryShape::Kind::kView &&
         (is_within(record, "std") || shape->owns_memory());
}

// `around` are the classes on the way to `type`, by which a recursive one is known.
bool holds_address(QualType type, std::vector<const CXXRecordDecl*> around) {
  if (type->isPointerType() || type->isReferenceType()) return true;
  const CXXRecordDecl* record = complete_class(QualType(type->getBaseElementTypeUnsafe(), 0));
  if (type->isArrayType() && record == nullptr) {
    return type->getBaseElementTypeUnsafe()->isPointerType();
  }
  if (record == nullptr || llvm::is_contained(around, record)) return false;
  around.push_back(record);
  std::vector<QualType> parts;
  if (is_owning_library_class(record)) {
    parts = part_types(QualType(record->getTypeForDecl(), 0));
  } else {
    for (const CXXBaseSpecifier& base : record->bases()) parts.push_back(base.getType());
    for (const FieldDecl* field : record->fields()) parts.push_back(field->getType());
  }
  return llvm::any_of(parts, [&](QualType part) { return holds_address(part, around); });
}

}  // namespace

bool holds_address(QualType type) { return holds_address(type, {}); }

bool is_owner(QualType type) {
  const CXXRecordDecl* record = complete_class(type);
  if (record == nullptr) return type->isArrayType();
  return is_owning_library_class(record) || is_one_of(record, "std", {"unique_ptr"}) ||
         !holds_address(type);
}

bool borrows(QualType source, QualType target) {
  if (source.getCanonicalType().getUnqualifiedType() ==
          target.getCanonicalType().getUnqualifiedType() ||
      !holds_address(target) || !is_owner(source)) {
    return false;
  }
  if (!is_owner(target)) return true;
  const std::vector<QualType> from = part_types(source);
  const std::vector<QualType> to = part_types(target);
  const CXXRecordDecl* record = complete_class(source);
  // A string that becomes an optional view has one part, as that has, but it is taken whole.
  if (record != nullptr && record->getName() == complete_class(target)->getName()) {
    return llvm::any_of(llvm::zip(from, to), [](const auto& both) {
      return borrows(std::get<0>(both), std::get<1>(both));
    });
  }
  return to.size() == 1 && borrows(source, to.front());
}

std::vector<QualType> part_types(QualType type) {
  const CXXRecordDecl* record = complete_class(type);
  const auto shape = record != nullptr ? library_shape(record) : std::nullopt;
  std::vector<QualType> types;
  if (!shape || !is_owning_library_class(record)) return types;
  for (const LibraryShape::Part& part : shape->parts) types.push_back(part.type);
  return types;
}

}  // namespace hmrc
