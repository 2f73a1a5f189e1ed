#include "analysis/checks/view_types.hpp"

#include "analysis/ast/clang_versions.hpp"
#include "analysis/ast/library_shapes.hpp"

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

// A class with a destructor of its own, such as a stream or a path, frees what it points to.
bool manages_its_memory(const CXXRecordDecl* record) {
  return !is_owning_library_class(record) && !record->hasTrivialDestructor() &&
         (record->hasUserDeclaredDestructor() || is_within(record, "std"));
}

std::vector<QualType> member_types(const CXXRecordDecl* record) {
  if (is_owning_library_class(record)) return part_types(type_of_tag(record));
  std::vector<QualType> types;
  for (const CXXBaseSpecifier& base : record->bases()) types.push_back(base.getType());
  for (const FieldDecl* field : record->fields()) types.push_back(field->getType());
  return types;
}

// Whether `test` holds for `type` or for anything that it is made of. `around` are the classes on
// the way to it, by which a recursive one is known.
bool any_part(QualType type, llvm::function_ref<bool(QualType)> test,
              std::vector<const CXXRecordDecl*> around = {}) {
  if (test(type)) return true;
  if (const ArrayType* array = type->getAsArrayTypeUnsafe()) {
    return any_part(array->getElementType(), test, around);
  }
  const CXXRecordDecl* record = complete_class(type);
  if (record == nullptr || manages_its_memory(record) || llvm::is_contained(around, record)) {
    return false;
  }
  around.push_back(record);
  return llvm::any_of(member_types(record),
                      [&](QualType part) { return any_part(part, test, around); });
}

}  // namespace

bool holds_address(QualType type) {
  return any_part(type,
                  [](QualType part) { return part->isPointerType() || part->isReferenceType(); });
}

bool owns_viewable_bytes(QualType type) {
  return type->isArithmeticType() || any_part(type, [](QualType part) {
           if (const ArrayType* array = part->getAsArrayTypeUnsafe()) {
             return array->getElementType()->isArithmeticType();
           }
           const CXXRecordDecl* record = complete_class(part);
           if (record == nullptr) return false;
           return manages_its_memory(record) ||
                  (is_one_of(record, "std", {"basic_string", "vector", "array"}) &&
                   type_arguments(record).front()->isArithmeticType());
         });
}

bool has_several_addresses(QualType type) {
  const CXXRecordDecl* record = complete_class(type);
  return record != nullptr && llvm::count_if(member_types(record), holds_address) > 1;
}

bool is_owner(QualType type) {
  const CXXRecordDecl* record = complete_class(type);
  if (record == nullptr) return type->isArrayType();
  return is_owning_library_class(record) || !holds_address(type);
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
