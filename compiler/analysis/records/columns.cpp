#include "analysis/records/columns.hpp"

#include "analysis/ast/library_shapes.hpp"
#include "analysis/records/type_facts.hpp"

namespace hmrc {
namespace {

using namespace clang;

// Each member returns false for a type that has no such columns.
class ColumnLister {
 public:
  explicit ColumnLister(const Unit& unit) : unit_(unit), ast_(unit.ast()) {}

  bool add(QualType type) {
    if (const auto* array = ast_.getAsConstantArrayType(type)) {
      return add_array(array->getElementType(), array->getZExtSize());
    }
    const CXXRecordDecl* record = type->getAsCXXRecordDecl();
    if (record == nullptr) return add_numbers(type, false);
    if (facts_of(unit_, type).serializer.isValid()) return false;
    if (is_within(record, "std") || is_within(record, "hmr")) return add_library_class(record);
    return add_fields(record);
  }

  std::vector<Column> columns;

 private:
  bool add_numbers(QualType type, bool is_variable, std::uint64_t elements = 1) {
    if (const auto* named = type->getAs<EnumType>()) type = named->getDecl()->getIntegerType();
    type = type.getCanonicalType().getUnqualifiedType();
    if (!type->isArithmeticType() || ast_.getTypeSize(type) > 64) return false;
    if (type->isIntegerType() && type != ast_.BoolTy && type != ast_.CharTy) {
      type =
          ast_.getIntTypeForBitwidth(ast_.getTypeSize(type), type->isSignedIntegerType() ? 1 : 0);
    }
    columns.push_back({type, is_variable, elements});
    return true;
  }

  bool add_array(QualType element, std::uint64_t size) {
    if (element->isScalarType()) return add_numbers(element, false, size);
    for (std::uint64_t i = 0; i < size; ++i) {
      if (!add(element)) return false;
    }
    return true;
  }

  bool add_fields(const CXXRecordDecl* record) {
    return record->hasDefinition() &&
           llvm::all_of(record->bases(), [&](const auto& base) { return add(base.getType()); }) &&
           llvm::all_of(record->fields(), [&](const auto* field) { return add(field->getType()); });
  }

  bool add_library_class(const CXXRecordDecl* record) {
    const StringRef name = record->getName();
    const std::vector<QualType> parts = type_arguments(record);
    if (name == "Str" || name == "Text") return add_numbers(ast_.CharTy, true);
    if (llvm::is_contained({"Example", "Edge", "Sequence", "Document", "Decimal", "WideDecimal",
                            "Date", "Moments", "Descending"},
                           name)) {
      return add_fields(record);
    }
    // A vector of bools holds bits.
    const bool is_nested_vector =
        name == "vector" && (parts[0]->isBooleanType() || !parts[0]->isScalarType());
    if (const auto shape = library_shape(record);
        is_nested_vector || (shape && shape->kind == LibraryShape::Kind::kLinked)) {
      columns.push_back({ast_.CharTy, true, 1, true});
      return true;
    }
    if (llvm::is_contained({"Span", "span", "vector", "basic_string", "basic_string_view"}, name)) {
      return add_numbers(parts[0], true);
    }
    if (name == "array") {
      const auto& arguments = cast<ClassTemplateSpecializationDecl>(record)->getTemplateArgs();
      return add_array(parts[0], arguments[1].getAsIntegral().getZExtValue());
    }
    if (name == "optional" || name == "variant") {
      return llvm::all_of(parts, [&](QualType part) { return add(ast_.BoolTy) && add(part); });
    }
    if (name == "duration") return add(parts[0]);
    if (name == "time_point") return add(parts[1]);
    if (name != "pair" && name != "tuple") return record->hasDefinition() && record->isEmpty();
    return llvm::all_of(parts, [&](QualType part) { return add(part); });
  }

  const Unit& unit_;
  const ASTContext& ast_;
};

}  // namespace

std::optional<std::vector<Column>> columns_of(const Unit& unit, QualType record) {
  ColumnLister lister(unit);
  if (!lister.add(record)) return std::nullopt;
  return std::move(lister.columns);
}

}  // namespace hmrc
