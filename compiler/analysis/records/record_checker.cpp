#include "analysis/records/record_checker.hpp"

#include <clang/AST/Attr.h>

#include <algorithm>

#include "analysis/ast/clang_versions.hpp"
#include "analysis/ast/eigen_types.hpp"
#include "analysis/records/own_equality.hpp"

namespace hmrc {
namespace {

using namespace clang;

struct Refusal {
  std::string fault;
  std::string advice;
};

const char* const kOrHook = ", or specialize hmr::Serializer for the class that holds it";

// Empty unless it is some kind of address.
std::string address_kind(QualType type) {
  if (type->isReferenceType()) return "a reference";
  if (type->isPointerType() || type->isMemberPointerType() || type->isNullPtrType()) {
    return "a pointer";
  }
  const CXXRecordDecl* record = type->getAsCXXRecordDecl();
  if (record == nullptr) return "";
  if (is_one_of(record, "std", {"unique_ptr", "shared_ptr", "weak_ptr"})) {
    return "a pointer (std::" + record->getName().str() + ")";
  }
  return is_one_of(record, "std", {"reference_wrapper"}) ? "a reference" : "";
}

std::string advice_on_address(QualType type, const std::string& path, bool may_hook) {
  const std::string advice =
      "an address means nothing on another rank or device; use a value, a std::vector, an hmr::Str "
      "or an hmr::Span";
  const bool is_in_tuple = path.ends_with(">()");
  if (type->isReferenceType() && is_in_tuple) return advice + ", and write std::tuple for std::tie";
  return may_hook ? advice + kOrHook : advice;
}

// Whether the type can be copied bytewise, apart from its views.
bool is_plain_bytes(QualType type, const ASTContext& ast) {
  const CXXRecordDecl* record = type->getAsCXXRecordDecl();
  return type.isTriviallyCopyableType(ast) ||
         (record != nullptr && record->hasTrivialCopyConstructor() &&
          record->hasTrivialDestructor());
}

std::optional<Refusal> view_refusal(const Unit& unit, const CXXRecordDecl* view, bool is_capture) {
  ASTContext& ast = view->getASTContext();
  const auto& arguments = cast<ClassTemplateSpecializationDecl>(view)->getTemplateArgs();
  const QualType element = arguments[0].getAsType();
  if (view->getName() == "span" &&
      (!element.isConstQualified() || !arguments[1].getAsIntegral().isAllOnes())) {
    return Refusal{"is a std::span that is writable or has a fixed size",
                   "use std::span<const T> or hmr::Span<T>"};
  }
  if (view->getName() == "basic_string_view" &&
      (element != ast.CharTy || !is_within(arguments[1].getAsType()->getAsTagDecl(), "std"))) {
    return Refusal{"is a view of special characters", "use hmr::Str or an hmr::Span"};
  }
  const bool is_complete = facts_of(unit, element).is_complete;
  if (element->isScalarType() || (is_capture && is_complete && is_plain_bytes(element, ast))) {
    return std::nullopt;
  }
  return Refusal{is_capture ? "is a view of elements that own memory"
                            : "is a view of something other than numbers",
                 "use a std::vector"};
}

std::optional<Refusal> library_refusal(const Unit& unit, const CXXRecordDecl* record,
                                       const LibraryShape& shape, bool is_capture) {
  using enum LibraryShape::Kind;
  ASTContext& ast = record->getASTContext();
  const std::string name = record->getNameAsString();
  if (shape.kind == kView) return view_refusal(unit, record, is_capture);
  if (is_capture && shape.kind == kLinked) {
    return Refusal{"is a std::" + name, "a GPU cannot follow its links; use a sorted std::vector"};
  }

  if (is_capture && name == "basic_string" && shape.parts[0].type != ast.CharTy) {
    return Refusal{"is a string of wide characters", "use a std::string or a std::vector"};
  }
  if (!is_capture && name == "Collected") {
    return Refusal{"is the result of collect", "use a std::vector"};
  }
  if (!is_capture && is_one_of(record, "hmr", {"Counter", "Regex", "TimeZone"})) {
    return Refusal{"is an hmr::" + name, "capture it"};
  }
  for (const QualType policy : shape.policies) {
    const CXXRecordDecl* type = policy->getAsCXXRecordDecl();
    if (type != nullptr && facts_of(unit, policy).has_default && type->isEmpty()) continue;
    return Refusal{"is a std::" + name + " whose '" + policy.getAsString(ast.getPrintingPolicy()) +
                       "' has a state of its own",
                   "that would be lost on the way; use an empty struct as comparator or hash, and "
                   "the default allocator"};
  }
  return std::nullopt;
}

// An empty base that only a derived class may construct, as a CRTP's often is, is left to its
// default constructor. Not so in a template, where other arguments might give it fields.
bool is_left_out(const Unit& unit, const CXXBaseSpecifier& base, const CXXRecordDecl* derived) {
  if (derived->getTemplateInstantiationPattern() != nullptr || derived->isAggregate() ||
      base.isVirtual()) {
    return false;
  }
  const CXXRecordDecl* record = base.getType()->getAsCXXRecordDecl();
  return record->isEmpty() && record->hasDefaultConstructor() &&
         !facts_of(unit, base.getType()).is_movable;
}

// The bases as they are written, where a pack is still one.
void list_bases(const Unit& unit, const CXXRecordDecl* record,
                const std::optional<OwnEquality>& own, Record& described) {
  const CXXRecordDecl* pattern = record->getTemplateInstantiationPattern();
  for (const CXXBaseSpecifier& base : (pattern != nullptr ? pattern : record)->bases()) {
    const auto spelt = unit.expansion(base.getTypeSourceInfo()->getTypeLoc().getSourceRange());
    if (!spelt || is_left_out(unit, base, record)) continue;
    const bool is_key = !own || llvm::all_of(record->bases(), [&](const CXXBaseSpecifier& each) {
      return each.getBeginLoc() != base.getBeginLoc() || own->compares(each);
    });
    const auto kind = base.isPackExpansion() ? Field::Kind::kBasePack : Field::Kind::kBase;
    described.fields.push_back(
        {unit.text(*spelt), kind, is_key, is_dependent_member(base.getType())});
  }
}

Record::Construction construction_of(const CXXRecordDecl* record) {
  if (record->isAggregate()) return Record::Construction::kBraces;
  return record->hasUserDeclaredConstructor() ? Record::Construction::kConstructor
                                              : Record::Construction::kFirstConstructor;
}

}  // namespace

void RecordChecker::describe(QualType type, const std::string& name) {
  value({type, name, {}, !is_capture()});
}

void RecordChecker::value(Part part) {
  const QualType type = part.type;
  if (const auto* array = unit_.ast().getAsConstantArrayType(type)) {
    const QualType element = unit_.ast().getBaseElementType(type);
    if (part.is_made && !facts_of(unit_, element).has_default) {
      return refuse(part, "is a C array of a type with no default constructor", "use a std::array");
    }
    return value({array->getElementType(), part.path + "[]", part.place, false});
  }
  const TypeFacts facts =
      type->isObjectType() && !type->isArrayType() ? facts_of(unit_, type) : TypeFacts();
  const CXXRecordDecl* record = type->getAsCXXRecordDecl();
  const bool is_hooked = facts.serializer.isValid() && !type->isPointerType();
  if (const std::string kind = address_kind(type); !kind.empty() && !is_hooked) {
    const bool may_hook = !is_capture() && part.place.isValid();
    return refuse(part, "is " + kind, advice_on_address(type, part.path, may_hook));
  }
  if (type.isVolatileQualified()) return refuse(part, "is volatile", "drop the volatile");
  if (!is_capture() && type.isConstQualified()) {
    return refuse(part, "is const", "a record is read back field by field; drop the const");
  }
  if (is_capture() && type->isSpecificBuiltinType(BuiltinType::LongDouble)) {
    return refuse(part, "is a long double", "a GPU has none; use double");
  }
  if (facts.is_scalar && !is_hooked) return;
  if (!facts.is_complete || (record == nullptr && !is_hooked)) return unknown(part);

  // A record's path starts at the outermost of the user's types in it.
  if (!is_capture() && part.place.isInvalid() && (is_hooked || unit_.is_users(record))) {
    part.path = unit_.name_of(type);
  }
  if (is_hooked) return hooked(part, facts);
  record = record->getDefinition();
  const bool makes_parts = part.is_made && !facts.has_blank;
  if (const auto shape = library_shape(record)) {
    return library_class(part, record, *shape, makes_parts);
  }
  if (record->isEmpty() && !makes_parts && (facts.is_movable || !part.is_made)) return;
  if (record->isUnion()) {
    return refuse(part, "is a union", "nothing tells which member it holds; use a std::variant");
  }
  if (!unit_.is_users(record) || record->isLambda()) return unknown(part);
  if (seen_.emplace(record, part.is_made).second) structure(part, record, makes_parts);
  if (part.is_made && !facts.is_movable && !unit_.has_errors()) {
    refuse(part, "has the type '" + unit_.name_of(type) + "' that cannot be moved",
           "give it a public move constructor and destructor; if it is a base, a default "
           "constructor in the derived class will do");
  }
}

void RecordChecker::hooked(const Part& part, const TypeFacts& facts) {
  const std::string name = unit_.name_of(part.type);
  const CXXRecordDecl* record = part.type->getAsCXXRecordDecl();
  if (is_capture()) {
    return refuse(part, "has an hmr::Serializer",
                  "that runs only on CPUs; capture what its save returns, or drop HMR_FN");
  }
  if (record == nullptr || library_shape(record)) {
    return unit_.error(facts.serializer, "hmr::Serializer cannot be specialized for '" + name +
                                             "', which HMR takes apart by itself: wrap it in a "
                                             "struct, and specialize for that");
  }
  if (facts.stand_in.isNull()) {
    unit_.error(facts.serializer, "hmr::Serializer<" + name + "> needs the public functions " +
                                      "'static Saved save(const " + name + "&)' and 'static " +
                                      name + " load(Saved)', where Saved is another record type");
    if (use_.isValid()) {
      unit_.note(use_, "the record is stored here");
    }
    return;
  }
  if (!facts.is_movable) return refuse(part, "cannot be moved", "give it a move constructor");
  if (!seen_.emplace(record, true).second) return;
  value({facts.stand_in, part.path + ".save()", facts.serializer, true});
}

void RecordChecker::library_class(const Part& part, const CXXRecordDecl* record,
                                  const LibraryShape& shape, bool makes_parts) {
  if (const auto refusal = library_refusal(unit_, record, shape, is_capture())) {
    return refuse(part, refusal->fault, refusal->advice);
  }
  const bool is_made = makes_parts || (!is_capture() && shape.kind != LibraryShape::Kind::kFields);
  for (const auto& [type, step] : shape.parts) value({type, part.path + step, part.place, is_made});
}

void RecordChecker::structure(const Part& part, const CXXRecordDecl* record, bool makes_parts) {
  const Part whole{part.type, part.path, record->getLocation(), part.is_made};
  const auto brace = unit_.editable(record->getBraceRange().getEnd());
  if (!brace) return;
  if (makes_parts && record->getIdentifier() == nullptr) {
    return refuse(whole, "has a type with no name and no default constructor", "name the struct");
  }
  const auto own = find_own_equality(code_index_, record);
  Record described{*brace, {}, record->getNameAsString()};
  list_bases(unit_, record, own, described);
  for (const CXXBaseSpecifier& base : record->bases()) {
    base_class({base.getType(), part.path, base.getBeginLoc(), makes_parts}, base, record);
  }
  for (const FieldDecl* field : record->fields()) {
    const std::string name = field->getNameAsString();
    const QualType type = field->getType();
    member({type, part.path + "." + (name.empty() ? "(unnamed)" : name), field->getLocation(),
            makes_parts},
           field);
    described.fields.push_back({name,
                                type->isArrayType() ? Field::Kind::kArray : Field::Kind::kMember,
                                !own || own->compares(field)});
  }
  std::vector<Record>& records = unit_.program().records;
  auto known = std::ranges::find(records, *brace, &Record::closing_brace);
  if (known == records.end()) known = records.insert(known, std::move(described));
  if (makes_parts) known->construction = construction_of(record);
}

void RecordChecker::base_class(const Part& part, const CXXBaseSpecifier& base,
                               const CXXRecordDecl* derived) {
  const std::string name = "'" + unit_.name_of(base.getType()) + "'";
  const auto has_it_too = [&](const CXXBaseSpecifier& other) {
    return other.getType()->getAsCXXRecordDecl()->isDerivedFrom(
        base.getType()->getAsCXXRecordDecl());
  };
  if (base.isVirtual()) {
    refuse(part, "has the virtual base " + name,
           "that is reached through a hidden pointer; derive from it plainly, or make it a field");
  } else if (llvm::any_of(derived->bases(), has_it_too)) {
    refuse(part, "has the base " + name + " twice",
           "C++ cannot name the direct one; make it a field");
  } else if (!is_left_out(unit_, base, derived)) {
    value(part);
  }
}

void RecordChecker::member(const Part& part, const FieldDecl* field) {
  const bool is_packed = field->hasAttr<PackedAttr>() || field->getParent()->hasAttr<PackedAttr>();
  const std::string or_hook = is_capture() ? "" : kOrHook;
  if (field->isBitField()) {
    refuse(part, "is a bit-field", "give it a whole integer" + or_hook);
  } else if (field->isAnonymousStructOrUnion()) {
    refuse(part, "has no name", "use named fields, and a std::variant for a union" + or_hook);
  } else if (is_packed && unit_.ast().getTypeAlignInChars(field->getType()).getQuantity() > 1) {
    refuse(part, "is packed", "no reference can be bound to it; drop the attribute" + or_hook);
  } else {
    value(part);
  }
}

void RecordChecker::unknown(const Part& part) {
  const CXXRecordDecl* record = part.type->getAsCXXRecordDecl();
  if (is_eigen_expression(record)) {
    return refuse(part, "is an expression of Eigen's, and refers to its operands",
                  "call .eval() on it, or store it in a matrix");
  }
  if (is_dynamic_eigen_matrix(record)) {
    return refuse(part, "is an Eigen matrix of a dynamic size",
                  "use a fixed size, or keep its numbers in a std::vector and use Eigen::Map");
  }
  const bool may_hook = !is_capture() && part.type->isRecordType();
  refuse(part, "has the type '" + unit_.name_of(part.type) + "'",
         std::string("HMR does not know how to copy that to another rank or device; take what you "
                     "need from it into numbers, text or a struct of your own") +
             (may_hook ? ", or specialize hmr::Serializer for it" : ""));
}

// A capture's error is reported at the lambda. A record's is reported at the field, where it can be
// fixed.
void RecordChecker::refuse(const Part& part, const std::string& fault, const std::string& advice) {
  const std::string message = "'" + part.path + "', which " + fault + ": " + advice;
  if (is_capture()) {
    unit_.error(use_, "an HMR_FN lambda cannot capture " + message);
    if (part.place.isValid()) unit_.note(part.place, "declared here");
  } else if (part.place.isValid() || !unit_.has_errors()) {
    // An operator wraps one faulty key in several pairs and tuples, of which the first is enough.
    unit_.error(part.place.isValid() ? part.place : use_, "a record cannot hold " + message);
    if (part.place.isValid() && use_.isValid()) unit_.note(use_, "the record is stored here");
  }
}

}  // namespace hmrc
