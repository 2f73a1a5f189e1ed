#include "analysis/pushdown/record_layouts.hpp"

#include <clang/AST/DeclTemplate.h>

#include "analysis/ast/library_shapes.hpp"
#include "analysis/records/columns.hpp"
#include "model/scope_exit.hpp"

namespace hmrc::pushdown {

using namespace clang;

bool is_class(QualType type, StringRef space, std::initializer_list<StringRef> names) {
  const CXXRecordDecl* record = type.getNonReferenceType()->getAsCXXRecordDecl();
  return record != nullptr && is_one_of(record, space, names);
}

bool is_text(QualType type) {
  if (!is_class(type, "std", {"basic_string", "basic_string_view"})) {
    return is_class(type, "hmr", {"Str"});
  }
  const std::vector<QualType> parts =
      type_arguments(type.getNonReferenceType()->getAsCXXRecordDecl());
  return parts[0]->isCharType() && is_class(parts[1], "std", {"char_traits"});
}

bool RecordLayouts::is_plain(QualType type) {
  const CXXRecordDecl* record = type->getBaseElementTypeUnsafe()->getAsCXXRecordDecl();
  if (record == nullptr) return !type.isVolatileQualified();
  if (llvm::is_contained(open_, record)) return true;  // it holds a container of itself
  open_.push_back(record);
  const ScopeExit leave([&] { open_.pop_back(); });
  if (const auto shape = library_shape(record)) {
    return llvm::all_of(shape->parts, [&](const auto& part) { return is_plain(part.type); });
  }
  if (!record->hasDefinition() || record->isUnion() || record->isPolymorphic() ||
      record->getNumVBases() != 0) {
    return false;
  }
  const auto is_special = [](const Decl* member) {
    const auto* method = dyn_cast_or_null<CXXMethodDecl>(member->getAsFunction());
    if (method == nullptr || !method->isUserProvided()) return false;
    const auto* constructor = dyn_cast<CXXConstructorDecl>(method);
    return isa<CXXDestructorDecl>(method) || method->getOverloadedOperator() == OO_Equal ||
           (constructor != nullptr &&
            (isa<FunctionTemplateDecl>(member) || constructor->isCopyOrMoveConstructor()));
  };
  return llvm::none_of(record->decls(), is_special) &&
         llvm::all_of(record->bases(),
                      [&](const auto& base) { return is_plain(base.getType()); }) &&
         llvm::all_of(record->fields(), [&](const FieldDecl* field) {
           return !field->isBitField() && !field->isMutable() && is_plain(field->getType());
         });
}

std::optional<std::size_t> RecordLayouts::width_of(QualType type) {
  type = type.getNonReferenceType().getCanonicalType().getUnqualifiedType();
  if (const auto known = widths_.find(type.getTypePtr()); known != widths_.end()) {
    return known->second;
  }
  const auto columns = type->isDependentType() ? std::nullopt : columns_of(unit_, type);
  return widths_[type.getTypePtr()] =
             columns && is_plain(type) ? std::optional(columns->size()) : std::nullopt;
}

std::size_t RecordLayouts::offset_of_base(const CXXRecordDecl* record, const CXXRecordDecl* base) {
  std::size_t offset = 0;
  for (const CXXBaseSpecifier& each : record->bases()) {
    if (declaresSameEntity(each.getType()->getAsCXXRecordDecl(), base)) break;
    offset += width_of(each.getType()).value_or(0);
  }
  return offset;
}

std::size_t RecordLayouts::offset_of_field(const FieldDecl* field) {
  const auto* record = cast<CXXRecordDecl>(field->getParent());
  std::size_t offset = offset_of_base(record, nullptr);
  for (const FieldDecl* each : record->fields()) {
    if (each == field) break;
    offset += width_of(each->getType()).value_or(0);
  }
  return offset;
}

std::size_t RecordLayouts::offset_of_element(const CXXRecordDecl* pair_or_tuple,
                                             std::size_t index) {
  const std::vector<QualType> elements = type_arguments(pair_or_tuple);
  std::size_t offset = 0;
  for (std::size_t i = 0; i < index; ++i) offset += width_of(elements[i]).value_or(0);
  return offset;
}

}  // namespace hmrc::pushdown
