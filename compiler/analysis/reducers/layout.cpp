#include "analysis/reducers/layout.hpp"

#include "analysis/ast/library_shapes.hpp"

namespace hmrc::reducers {
namespace {

using namespace clang;

constexpr std::size_t kMostLeaves = 64;
constexpr std::size_t kMostCells = 1024;

[[noreturn]] void refuse_type(const std::string& verb, QualType type, const ASTContext& ast) {
  refuse(verb + " '" + type.getUnqualifiedType().getAsString(ast.getPrintingPolicy()) + "'");
}

void add_cells(QualType type, const ASTContext& ast, std::vector<QualType>& cells) {
  if (cells.size() > kMostCells) refuse("it has a large object");
  if (const ConstantArrayType* array = ast.getAsConstantArrayType(type)) {
    for (std::uint64_t i = 0; i < array->getZExtSize(); ++i) {
      add_cells(array->getElementType(), ast, cells);
    }
  } else if (const CXXRecordDecl* record = type->getAsCXXRecordDecl()) {
    if (!record->hasDefinition() || record->isUnion() || record->isDynamicClass() ||
        !record->hasTrivialDestructor() ||
        llvm::any_of(record->fields(), std::mem_fn(&FieldDecl::isBitField))) {
      refuse_type("it uses a", type, ast);
    }
    for (const CXXBaseSpecifier& base : record->bases()) add_cells(base.getType(), ast, cells);
    for (const FieldDecl* field : record->fields()) add_cells(field->getType(), ast, cells);
    if (record->field_empty() && record->getNumBases() == 0) cells.push_back(type);
  } else if (is_number(type) || type->isPointerType() || type->isReferenceType()) {
    cells.push_back(type);
  } else {
    refuse_type("it uses a", type, ast);
  }
}

class LeafFinder {
 public:
  explicit LeafFinder(const Unit& unit) : unit_(unit), ast_(unit.ast()) {}

  void add(QualType type, std::int64_t cell, const std::string& path) {
    const CXXRecordDecl* record = type->getAsCXXRecordDecl();
    if (const ConstantArrayType* array = ast_.getAsConstantArrayType(type)) {
      const std::int64_t stride = count_cells(array->getElementType(), ast_);
      for (std::int64_t i = 0; i < array->getSExtSize(); ++i) {
        add(array->getElementType(), cell + i * stride, path + "[" + std::to_string(i) + "]");
      }
    } else if (type->isBuiltinType() && is_number(type) && !type->isBooleanType()) {
      if (leaves.size() == kMostLeaves) refuse("its value has over 64 numbers");
      leaves.push_back({cell, number_type(type, ast_), path});
    } else if (record != nullptr && is_one_of(record, "std", {"tuple"})) {
      add_tuple(record, cell, path);
    } else if (record != nullptr && is_plain_fields(record)) {
      for (const CXXBaseSpecifier& base : record->bases()) {
        add(base.getType(), cell + offset_of(base.getType()->getAsCXXRecordDecl(), record), path);
      }
      const bool is_array = is_one_of(record, "std", {"array"});
      for (const FieldDecl* field : record->fields()) {
        add(field->getType(), cell + offset_of(field),
            is_array ? path : path + "." + field->getNameAsString());
      }
    } else {
      refuse_type("its value holds a", type, ast_);
    }
  }

  std::vector<Leaf> leaves;

 private:
  [[nodiscard]] bool is_plain_fields(const CXXRecordDecl* record) const {
    return record->isEmpty() || is_one_of(record, "std", {"pair", "array"}) ||
           (unit_.is_users(record->getDefinition()) && !library_shape(record));
  }

  // libstdc++ keeps element I in a base _Head_base<I, T>, and lays out the last one first.
  void add_tuple(const CXXRecordDecl* tuple, std::int64_t cell, const std::string& path) {
    std::map<std::uint64_t, std::pair<QualType, std::int64_t>> elements;
    const auto search = [&](auto& self, const CXXRecordDecl* record, std::int64_t at) -> void {
      if (is_one_of(record, "std", {"_Head_base"})) {
        const auto& arguments = cast<ClassTemplateSpecializationDecl>(record)->getTemplateArgs();
        elements[arguments[0].getAsIntegral().getZExtValue()] = {arguments[1].getAsType(), at};
        return;
      }
      for (const CXXBaseSpecifier& each : record->bases()) {
        const CXXRecordDecl* base = each.getType()->getAsCXXRecordDecl();
        self(self, base, at + offset_of(base, record));
      }
    };
    search(search, tuple, cell);
    if (elements.size() != type_arguments(tuple).size()) refuse("its tuple is not libstdc++'s");
    for (const auto& [index, element] : elements) {
      add(element.first, element.second, path + ".get<" + std::to_string(index) + ">()");
    }
  }

  const Unit& unit_;
  const ASTContext& ast_;
};

}  // namespace

NumberType number_type(QualType type, const ASTContext& ast) {
  using enum NumberType::Kind;
  if (const auto* named = type->getAs<EnumType>()) type = named->getDecl()->getIntegerType();
  if (type->isBooleanType()) return kBool;
  if (type->isSpecificBuiltinType(BuiltinType::Float)) return {kReal, 32};
  if (type->isSpecificBuiltinType(BuiltinType::Double)) return {kReal, 64};
  if (!type->isBuiltinType() || !type->isIntegerType() || ast.getTypeSize(type) > 64) {
    refuse_type("it computes with a", type, ast);
  }
  return {type->isSignedIntegerType() ? kSigned : kUnsigned,
          static_cast<unsigned>(ast.getTypeSize(type))};
}

std::vector<QualType> cell_types(QualType type, const ASTContext& ast) {
  std::vector<QualType> cells;
  add_cells(type, ast, cells);
  return cells;
}

std::int64_t count_cells(QualType type, const ASTContext& ast) {
  return std::ssize(cell_types(type, ast));
}

std::int64_t offset_of(const CXXRecordDecl* base, const CXXRecordDecl* derived) {
  std::int64_t offset = 0;
  for (const CXXBaseSpecifier& each : derived->bases()) {
    if (declaresSameEntity(each.getType()->getAsCXXRecordDecl(), base)) break;
    offset += count_cells(each.getType(), derived->getASTContext());
  }
  return offset;
}

std::int64_t offset_of(const FieldDecl* field) {
  const auto* record = cast<CXXRecordDecl>(field->getParent());
  std::int64_t offset = offset_of(nullptr, record);
  for (const FieldDecl* each : record->fields()) {
    if (each == field) break;
    offset += count_cells(each->getType(), field->getASTContext());
  }
  return offset;
}

std::vector<Leaf> leaves_of(const Unit& unit, QualType type) {
  LeafFinder finder(unit);
  finder.add(type, 0, "");
  if (finder.leaves.empty()) refuse("its value holds no number");
  return std::move(finder.leaves);
}

}  // namespace hmrc::reducers
