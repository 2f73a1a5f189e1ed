#include "analysis/records/records.hpp"

#include <functional>

#include "analysis/ast/clang_versions.hpp"
#include "analysis/ast/operator_calls.hpp"
#include "analysis/records/own_equality.hpp"
#include "analysis/records/record_checker.hpp"

namespace hmrc {
namespace {

using namespace clang;

// A walk over the classes that a value is made of, through arrays, containers and stand-ins.
struct ClassWalk {
  const Unit& unit;
  // Is called once for each, and says whether to go on to its parts.
  std::function<bool(const CXXRecordDecl*, const TypeFacts&, const std::string& path)> visit;
  const CodeIndex* only_compared = nullptr;  // if set, skips what a struct's own == ignores
  std::set<const CXXRecordDecl*> seen{};

  void from(QualType type, const std::string& path) {
    const CXXRecordDecl* record = type->getBaseElementTypeUnsafe()->getAsCXXRecordDecl();
    if (record == nullptr || !seen.insert(record->getCanonicalDecl()).second) return;
    const TypeFacts facts = facts_of(unit, type_of_tag(record));
    record = record->getDefinition();
    if (record == nullptr || !visit(record, facts, path)) return;
    if (!facts.stand_in.isNull()) return from(facts.stand_in, path + ".save()");
    if (const auto shape = library_shape(record)) {
      for (const auto& [part, step] : shape->parts) from(part, path + step);
      return;
    }
    const auto own =
        only_compared != nullptr ? find_own_equality(*only_compared, record) : std::nullopt;
    for (const CXXBaseSpecifier& base : record->bases()) {
      if (!own || own->compares(base)) from(base.getType(), path);
    }
    for (const FieldDecl* field : record->fields()) {
      if (!own || own->compares(field)) {
        from(field->getType(), path + "." + field->getNameAsString());
      }
    }
  }
};

std::vector<QualType> arguments_of_each(const Unit& unit, StringRef marker) {
  std::vector<QualType> types;
  for (const auto* each : unit.instantiations(marker)) {
    types.push_back(type_arguments(each).front());
  }
  return types;
}

// A sort reads its keys without their values, but their faults are those of the pairs.
bool is_key_of_another(QualType type, const std::vector<QualType>& stored) {
  return llvm::any_of(stored, [&](QualType other) {
    const CXXRecordDecl* pair = other->getAsCXXRecordDecl();
    return pair != nullptr && is_one_of(pair, "std", {"pair"}) && type_arguments(pair)[0] == type;
  });
}

void describe_stored(Unit& unit, const CodeIndex& code_index) {
  const std::vector<QualType> stored = arguments_of_each(unit, "StoredRecord");
  for (const bool wants_keys : {false, true}) {
    for (const auto* marker : unit.instantiations("StoredRecord")) {
      const QualType type = type_arguments(marker).front();
      if (is_key_of_another(type, stored) != wants_keys || (wants_keys && unit.has_errors()))
        continue;
      RecordChecker(unit, code_index, RecordChecker::Role::kRecord,
                    unit.operator_calls().call_for(marker))
          .describe(type, unit.name_of(type));
    }
  }
}

void check_key(Unit& unit, const CodeIndex& code_index, QualType key) {
  const auto check = [&](const CXXRecordDecl* record, const TypeFacts& facts, const std::string&) {
    const auto own = find_own_equality(code_index, record);
    const bool is_hooked = facts.serializer.isValid();
    if (!own || (own->fields && !is_hooked)) return true;
    unit.error(own->function->getLocation(),
               "'" + record->getName() +
                   "' is used as a key, but hmrc cannot derive a hash that agrees with this "
                   "operator==: " +
                   (is_hooked ? "map each record to a plain key first, such as what its "
                                "hmr::Serializer saves"
                              : "compare fields only (a.x == b.x && ...), or map each record to a "
                                "plain key first"));
    return false;
  };
  ClassWalk{unit, check, &code_index}.from(key, "");
}

// Whether its columns, as <hmr/core/columns.hpp> cuts them, are not just its parts' columns.
bool is_opaque(const Unit& unit, const CXXRecordDecl* record, const TypeFacts& facts) {
  if (!facts.stand_in.isNull()) {
    bool holds_hooked = false;
    const auto look = [&](const CXXRecordDecl*, const TypeFacts& each, const std::string&) {
      return !(holds_hooked |= each.serializer.isValid());
    };
    ClassWalk{unit, look}.from(facts.stand_in, "");
    return holds_hooked;
  }
  const auto shape = library_shape(record);
  if (!shape || !shape->owns_memory()) return false;
  const QualType element = shape->parts.front().type;
  return shape->kind == LibraryShape::Kind::kLinked || !element->isScalarType() ||
         element->isBooleanType();
}

void check_printed(Unit& unit, const ClassTemplateSpecializationDecl* marker) {
  const QualType printed = type_arguments(marker).front();
  const auto check = [&](const CXXRecordDecl* record, const TypeFacts& facts,
                         const std::string& path) {
    if (!is_opaque(unit, record, facts)) return true;
    unit.error(
        unit.operator_calls().call_for(marker),
        "'" + path +
            "' has no text form, since it holds more than one row of numbers or "
            "characters: map each record to text, flat_map it to its elements, or use JSON or "
            "Parquet");
    return false;
  };
  ClassWalk{unit, check}.from(printed, unit.name_of(printed));
}

}  // namespace

void describe_records(Unit& unit, const CodeIndex& code_index) {
  describe_stored(unit, code_index);
  for (const QualType key : arguments_of_each(unit, "TableKey")) check_key(unit, code_index, key);
  for (const auto* marker : unit.instantiations("Printed")) check_printed(unit, marker);
}

void describe_capture(Unit& unit, const CodeIndex& code_index, QualType type,
                      const std::string& name, SourceLocation place) {
  RecordChecker(unit, code_index, RecordChecker::Role::kCapture, place).describe(type, name);
}

bool holds_container(const Unit& unit, QualType type) {
  bool found = false;
  const auto look = [&](const CXXRecordDecl* record, const TypeFacts& facts, const std::string&) {
    const auto shape = library_shape(record);
    found |= facts.serializer.isValid() || (shape && shape->owns_memory());
    return !found;
  };
  ClassWalk{unit, look}.from(type, "");
  return found;
}

}  // namespace hmrc
