#include "analysis/device/slice.hpp"

#include <algorithm>

#include "analysis/ast/call_graph.hpp"
#include "analysis/ast/clang_versions.hpp"
#include "analysis/ast/library_shapes.hpp"
#include "analysis/device/device_edits.hpp"
#include "analysis/device/hoist.hpp"
#include "analysis/records/records.hpp"
#include "analysis/reducers/recognize.hpp"

namespace hmrc {
namespace {

using namespace clang;

bool holds_long_double(QualType type) {
  const CXXRecordDecl* record = type->getBaseElementTypeUnsafe()->getAsCXXRecordDecl();
  if (record == nullptr || !record->hasDefinition()) {
    return type->getBaseElementTypeUnsafe()->isSpecificBuiltinType(BuiltinType::LongDouble);
  }
  return llvm::any_of(record->bases(),
                      [](const auto& base) { return holds_long_double(base.getType()); }) ||
         llvm::any_of(record->fields(),
                      [](const auto* field) { return holds_long_double(field->getType()); });
}

// Whether a closure's captures hold an hmr::Regex, or refer to one.
bool reaches_regex(QualType type, llvm::SmallPtrSetImpl<const Decl*>& seen) {
  const CXXRecordDecl* record =
      type.getNonReferenceType()->getPointeeOrArrayElementType()->getAsCXXRecordDecl();
  if (record == nullptr || !record->hasDefinition() || !seen.insert(record).second) return false;
  const auto reaches = [&](const auto& part) { return reaches_regex(part.getType(), seen); };
  return is_one_of(record, "hmr", {"Regex"}) || llvm::any_of(record->bases(), reaches) ||
         llvm::any_of(llvm::make_pointee_range(record->fields()), reaches);
}

// `part` is a Stage, or one of the source, steps and sink that it is made of.
bool is_portable(const Unit& unit, QualType part, const LiftedLambdas& lambdas) {
  const CXXRecordDecl* record = part->getAsCXXRecordDecl();
  if (record == nullptr || !is_within(record, "hmr")) {
    return !holds_container(unit, part) && !holds_long_double(part);
  }
  const std::vector<QualType> arguments = type_arguments(record);
  if (record->getName() == "Bound") {
    if (const auto* member = arguments.front()->getAs<MemberPointerType>()) {
      const QualType owner = type_of_tag(member->getMostRecentCXXRecordDecl());
      return member->isMemberDataPointer() && is_portable(unit, owner, lambdas);
    }
    const CXXRecordDecl* closure = arguments.front()->getAsCXXRecordDecl();
    llvm::SmallPtrSet<const Decl*, 16> seen;
    return is_marked(closure) && lambdas.contains(closure) &&
           !reaches_regex(arguments.front(), seen);
  }
  return !llvm::is_contained({"Partials", "PartitionSource", "Twin"}, record->getName()) &&
         llvm::all_of(arguments, [&](QualType each) { return is_portable(unit, each, lambdas); });
}

// As in "LineSource -> FlatMap (line 17) -> Combine (line 20)".
std::string describe(const Unit& unit, const CXXRecordDecl* part) {
  const std::vector<QualType> arguments = type_arguments(part);
  std::string text = part->getNameAsString();
  if (text == "NoSteps") return "";
  if (text == "Stage") {
    return describe(unit, arguments[0]->getAsCXXRecordDecl()) + " -> " +
           describe(unit, arguments[1]->getAsCXXRecordDecl()) +
           describe(unit, arguments[2]->getAsCXXRecordDecl());
  }
  for (const QualType argument : arguments) {
    const CXXRecordDecl* bound = argument->getAsCXXRecordDecl();
    if (bound == nullptr || !is_within(bound, "hmr") || bound->getName() != "Bound") continue;
    const CXXRecordDecl* closure = type_arguments(bound).front()->getAsCXXRecordDecl();
    if (closure == nullptr) continue;
    text += " (line " +
            std::to_string(unit.sources().getSpellingLineNumber(closure->getLocation())) + ")";
  }
  const auto has = [&](StringRef member) {
    return !part->lookup(&unit.ast().Idents.get(member)).empty();
  };
  const std::string before =
      has("before") ? describe(unit, arguments[0]->getAsCXXRecordDecl()) : "";
  return has("push") ? before + text + " -> " : text;
}

}  // namespace

std::vector<const Decl*> slice_stages(Unit& unit, const LiftedLambdas& lambdas,
                                      EnvironmentFinder& finder, bool wants_remarks) {
  std::vector<QualType> stages;
  for (const auto* stage : unit.instantiations("Stage")) {
    const QualType type = type_of_tag(stage);
    if (is_portable(unit, type, lambdas)) stages.push_back(type);
  }
  if (stages.empty()) return {};

  SliceContents needed = find_dependencies(unit, lambdas, finder, stages);
  DeviceNames names(unit, lambdas, finder);
  SliceExtractor extractor(unit, needed, names);
  Slice& slice = unit.program().slice;
  slice.pieces = adapt_to_device(unit, needed);
  // An alias or a directive may name a namespace of which nothing else is needed.
  for (const NamespaceDecl* space : needed.namespaces) {
    slice.pieces.push_back({namespaces_of(space)});
  }
  llvm::append_range(slice.pieces,
                     extractor.extract_namespaces(hoist(unit, needed, lambdas, names, extractor)));
  for (const QualType stage : stages) {
    const CXXRecordDecl* parts = stage->getAsCXXRecordDecl();
    const std::string type = names.type(stage);
    // If a macro must be written out, the next parse gives the remarks.
    std::vector<FieldOp> ops =
        recognize_reducer(unit, type_arguments(parts)[2]->getAsCXXRecordDecl(),
                          wants_remarks && unit.macros_to_expand().empty());
    // Two instantiations may differ only in what the lambdas do not look at.
    const auto known = std::ranges::find(slice.stages, type, &hmrc::Stage::type);
    if (known == slice.stages.end()) {
      slice.stages.push_back({type, describe(unit, parts), std::move(ops)});
    } else if (known->field_ops != ops) {
      known->field_ops.clear();
    }
  }
  slice.recurses = llvm::any_of(
      lambdas, [&](const auto& each) { return can_recurse(unit, each.second.bodies); });
  return std::move(needed.texts);
}

}  // namespace hmrc
