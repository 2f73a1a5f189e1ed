#include "analysis/records.hpp"

#include <algorithm>
#include <functional>

#include "analysis/own_equality.hpp"

namespace hmrc {
namespace {

using namespace clang;

bool is_one_of(const CXXRecordDecl* record, StringRef space,
               std::initializer_list<StringRef> names) {
  return record->getIdentifier() != nullptr && is_within(record, space) &&
         llvm::is_contained(names, record->getName());
}

bool is_sequence(const CXXRecordDecl* record) {
  return is_one_of(record, "std", {"vector", "basic_string"});
}

bool is_node_container(const CXXRecordDecl* record) {
  return is_one_of(
      record, "std",
      {"deque", "list", "map", "multimap", "set", "multiset", "unordered_map", "unordered_set"});
}

// The types that a library's class holds, if the DSL knows its shape.
std::optional<std::vector<QualType>> library_parts(const CXXRecordDecl* record) {
  std::vector<QualType> parts = type_arguments(record);
  if (is_one_of(record, "std", {"pair", "tuple", "array", "optional"}) ||
      is_one_of(record, "hmr", {"Str", "Span", "Text", "PointSet", "Example", "Collected"})) {
    return parts;
  }
  if (is_sequence(record) || is_node_container(record) ||
      is_one_of(record, "std", {"basic_string_view"})) {
    parts.resize(record->getName().ends_with("map") ? 2 : 1);
    return parts;
  }
  return std::nullopt;
}

const CXXRecordDecl* class_in(QualType type) {
  const CXXRecordDecl* record = type->getBaseElementTypeUnsafe()->getAsCXXRecordDecl();
  return record == nullptr ? nullptr : record->getDefinition();
}

// Calls `visit` once on each class that a value of `type` is made of.
void for_each_class(QualType type, const std::function<void(const CXXRecordDecl*)>& visit,
                    std::set<const CXXRecordDecl*>& seen) {
  const CXXRecordDecl* record = class_in(type);
  if (record == nullptr || !seen.insert(record).second) return;
  visit(record);
  if (const auto parts = library_parts(record)) {
    for (const QualType part : *parts) for_each_class(part, visit, seen);
    return;
  }
  for (const CXXBaseSpecifier& base : record->bases()) for_each_class(base.getType(), visit, seen);
  for (const FieldDecl* field : record->fields()) for_each_class(field->getType(), visit, seen);
}

class Describer {
 public:
  // Without a `capture` place, errors appear at the field that is at fault.
  Describer(Unit& unit, const Survey& survey, SourceLocation capture = {})
      : unit_(unit), survey_(survey), capture_(capture) {}

  void value(QualType type, const std::string& path, SourceLocation place) {
    if (type->isPointerType() || type->isReferenceType() || type->isMemberPointerType()) {
      return refuse(path, place, type->isReferenceType() ? "is a reference" : "is a pointer",
                    "an address means nothing on another rank or device; use a value, a "
                    "std::vector, an hmr::Str or an hmr::Span");
    }
    if (const auto* array = unit_.ast().getAsConstantArrayType(type)) {
      return value(array->getElementType(), path + "[]", place);
    }
    if (is_capture() && type->isSpecificBuiltinType(BuiltinType::LongDouble)) {
      return refuse(path, place, "is a long double", "a GPU has none; use double");
    }
    if (type->isArithmeticType() || type->isEnumeralType()) return;
    const CXXRecordDecl* record = class_in(type);
    if (record == nullptr || record->isUnion()) return unknown(type, path, place);
    if (record->isEmpty() || !seen_.insert(record).second) return;
    if (const auto parts = library_parts(record)) {
      if (is_capture() && is_node_container(record)) {
        return refuse(path, place, "is a std::" + record->getName().str(),
                      "a GPU cannot follow its links; use a sorted std::vector");
      }
      for (std::size_t i = 0; i < parts->size(); ++i) {
        const bool is_pair = record->getName() == "pair";
        value((*parts)[i], path + (!is_pair ? "[]" : i == 0 ? ".first" : ".second"), place);
      }
    } else if (unit_.is_users(record) && !record->isLambda()) {
      structure(record, path);
    } else {
      unknown(type, path, place);
    }
  }

 private:
  [[nodiscard]] bool is_capture() const { return capture_.isValid(); }

  void structure(const CXXRecordDecl* record, const std::string& path) {
    const auto brace = unit_.spelling(record->getBraceRange().getEnd());
    if (!brace) {
      return refuse(path, record->getLocation(), "has a type that a macro defines",
                    "hmrc must add its list of fields to it; write the struct out");
    }
    const auto own = find_own_equality(survey_, record);
    const auto is_key = [&](const std::string& name) {
      return !own || !own->fields || own->fields->contains(name);
    };
    Record described{*brace, {}};
    for (const CXXBaseSpecifier& base : record->bases()) {
      value(base.getType(), path, base.getBeginLoc());
      const auto spelt = unit_.expansion(base.getTypeSourceInfo()->getTypeLoc().getSourceRange());
      if (spelt) described.fields.push_back({unit_.text(*spelt), true, is_key("")});
    }
    for (const FieldDecl* field : record->fields()) {
      member(field, path + "." + field->getNameAsString());
      described.fields.push_back(
          {field->getNameAsString(), false, is_key(field->getNameAsString())});
    }
    std::vector<Record>& records = unit_.program().records;
    if (std::ranges::find(records, *brace, &Record::closing_brace) == records.end()) {
      records.push_back(std::move(described));
    }
  }

  void member(const FieldDecl* field, const std::string& path) {
    const SourceLocation place = field->getLocation();
    if (field->isBitField()) {
      refuse(path, place, "is a bit-field", "give it a whole integer");
    } else if (field->isAnonymousStructOrUnion()) {
      refuse(path, place, "has no name", "use named fields, and no union");
    } else if (!is_capture() && field->getType().isConstQualified()) {
      refuse(path, place, "is const", "a record is read back field by field; drop the const");
    } else {
      value(field->getType(), path, place);
    }
  }

  void unknown(QualType type, const std::string& path, SourceLocation place) {
    refuse(path, place, "has the type '" + unit_.name_of(type) + "'",
           "HMR does not know how to copy that to another rank or device; take what you need from "
           "it into numbers, text or a struct of your own");
  }

  void refuse(const std::string& path, SourceLocation place, const std::string& fault,
              const std::string& advice) {
    const char* role =
        is_capture() ? "an HMR_FN lambda cannot capture '" : "a record cannot hold '";
    unit_.error(is_capture() ? capture_ : place, role + path + "', which " + fault + ": " + advice);
    if (is_capture() && place != capture_) unit_.note(place, "declared here");
  }

  Unit& unit_;
  const Survey& survey_;
  SourceLocation capture_;
  std::set<const CXXRecordDecl*> seen_;
};

void check_key(Unit& unit, const Survey& survey, QualType key) {
  const auto check = [&](const CXXRecordDecl* record) {
    const auto own = find_own_equality(survey, record);
    if (!own || own->fields) return;
    unit.error(own->function->getLocation(),
               "'" + record->getName() +
                   "' is used as a key, but hmrc cannot derive a hash that agrees with this "
                   "operator==: compare fields only (a.x == b.x && ...), or map each record to a "
                   "plain key first");
  };
  std::set<const CXXRecordDecl*> seen;
  for_each_class(key, check, seen);
}

}  // namespace

void describe_records(Unit& unit, const Survey& survey) {
  for (const auto* request : unit.instantiations("NeedsFields")) {
    const QualType type = type_arguments(request).front();
    const CXXRecordDecl* record = class_in(type);
    if (record == nullptr) continue;
    Describer(unit, survey).value(type, unit.name_of(type), record->getLocation());
  }
  for (const auto* key : unit.instantiations("TableKey")) {
    check_key(unit, survey, type_arguments(key).front());
  }
}

void describe_capture(Unit& unit, const Survey& survey, QualType type, const std::string& name,
                      SourceLocation place) {
  Describer(unit, survey, place).value(type, name, place);
}

bool holds_container(QualType type) {
  bool found = false;
  std::set<const CXXRecordDecl*> seen;
  for_each_class(
      type,
      [&](const CXXRecordDecl* each) { found |= is_sequence(each) || is_node_container(each); },
      seen);
  return found;
}

}  // namespace hmrc
