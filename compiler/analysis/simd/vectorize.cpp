#include "analysis/simd/vectorize.hpp"

#include <llvm/Support/Regex.h>

#include "analysis/ast/call_graph.hpp"
#include "analysis/ast/instantiation.hpp"
#include "analysis/ast/walk.hpp"
#include "analysis/simd/translator.hpp"
#include "model/lane_passes.hpp"

namespace hmrc {
namespace {

using namespace clang;

// The closures that a stage calls for one record at a time, as dsl/cpu/group_scan.hpp lists them.
std::set<const CXXRecordDecl*> closures_of_steps(const Unit& unit) {
  std::set<const CXXRecordDecl*> closures;
  for (const char* name : {"Map", "MapValues", "KeyBy", "Filter", "FlatMap", "Accumulate"}) {
    for (const CXXRecordDecl* step : unit.instantiations(name)) {
      const CXXRecordDecl* bound = type_arguments(step).at(1)->getAsCXXRecordDecl();
      if (bound != nullptr && plain_name(bound) == "Bound") {
        closures.insert(type_arguments(bound).front()->getAsCXXRecordDecl());
      }
    }
  }
  return closures;
}

// Whether a copy of such a record can be queued until its group is full, once its views own their
// bytes.
bool can_wait(QualType type, const ASTContext& ast) {
  if (lanes::is_number(type)) return true;
  if (const auto sequence = lanes::as_sequence(type, ast)) {
    return (sequence->is_view || sequence->size) && can_wait(sequence->element, ast);
  }
  const CXXRecordDecl* record = type->getAsCXXRecordDecl();
  return record != nullptr && record->hasTrivialCopyConstructor() &&
         record->hasTrivialDestructor() &&
         llvm::all_of(record->bases(), [&](auto& base) { return can_wait(base.getType(), ast); }) &&
         llvm::all_of(record->fields(),
                      [&](auto* field) { return can_wait(field->getType(), ast); });
}

// A loop of the user's, or one of the library's over a row.
bool has_loop(const Unit& unit, const FunctionDecl* body) {
  const auto goes_through_row = [](const FunctionDecl* callee) {
    const std::string name = callee->getNameAsString();
    return lanes::is_nearest_point(callee) ||
           (is_within(callee, "hmr") && (name == "dot" || name == "squared_distance"));
  };
  bool found = false;
  for (const FunctionDecl* function : reached_from(unit, {body})) {
    for_each_evaluated(function, [&](const Stmt* statement) {
      found |= isa<ForStmt, CXXForRangeStmt, WhileStmt, DoStmt>(statement) ||
               llvm::any_of(callees_of(statement), goes_through_row);
    });
  }
  return found;
}

// The lane code holds a second copy of the lambda's text.
void check_text(const Unit& unit, const LiftedLambda& lambda) {
  const Program& program = unit.program();
  const Range whole = program.lambdas[lambda.text].whole;
  if (lambda.expression->getBeginLoc().isMacroID())
    lanes::refuse("it stands in a macro's arguments");
  if (!lambda.expression->getExplicitTemplateParameters().empty()) {
    lanes::refuse("it has template parameters");
  }
  const auto is_pragma = [&](const MacroUse& use) {
    const Macro& macro = program.macros[use.macro];
    return whole.contains(use.place) && StringRef(macro.definition).contains("_Pragma");
  };
  if (llvm::Regex("\n[ \t]*#|_Pragma").match(unit.text(whole)) ||
      llvm::any_of(program.macro_uses, is_pragma)) {
    lanes::refuse("it has a directive or a pragma");
  }
}

LaneVariant variant_of(const Unit& unit, const LiftedLambdas& lambdas, const LiftedLambda& lambda,
                       const FunctionDecl* body, Vectorizing wish) {
  if (body->param_empty()) lanes::refuse("it has no parameter");
  auto [code, stop] = lanes::Translator(unit, lambdas).translate(lambda, body);
  if (code.shortcuts.empty()) {
    if (!has_loop(unit, body))
      lanes::refuse("it has no loop of its own, and is left to the host compiler");
    throw stop.value_or(lanes::Refusal{"it never comes to its loop"});
  }
  check_text(unit, lambda);
  constexpr std::int64_t kMostRecordBytes = 2048;
  const ParmVarDecl* record = body->getParamDecl(0);
  const QualType type = record->getType().getNonReferenceType();
  const std::optional<Range> declaration = unit.spelling(record->getSourceRange());
  if (!declaration || record->hasDefaultArg() || as_written(record)->isParameterPack() ||
      !can_wait(type, unit.ast()) ||
      unit.ast().getTypeSizeInChars(type).getQuantity() > kMostRecordBytes) {
    lanes::refuse("its record is not a small struct of numbers and views");
  }
  for_each_tag(body->getReturnType(), [&](const TagDecl* tag) {
    if (llvm::is_contained(enclosing(tag), body)) lanes::refuse("it returns a type of its own");
  });
  lanes::prepare(code);
  if (!lanes::can_run(code))
    lanes::refuse("what it gives to PointSet::nearest varies in place or width");
  const std::string why = wish.mode == Vectorizing::Mode::kAlways ? "" : lanes::why_no_gain(code);
  if (!why.empty()) lanes::refuse(why);
  return {std::move(code), *declaration, wish.mode == Vectorizing::Mode::kAlways};
}

}  // namespace

void vectorize(Unit& unit, const LiftedLambdas& lambdas,
               const std::vector<const LiftedLambda*>& in_order, Vectorizing wish) {
  const std::set<const CXXRecordDecl*> steps = closures_of_steps(unit);
  std::map<std::size_t, std::vector<const LiftedLambda*>> instances;
  for (const LiftedLambda* lambda : in_order) {
    if (steps.contains(lambda->expression->getLambdaClass()))
      instances[lambda->text].push_back(lambda);
  }
  for (const auto& [text, all] : instances) {
    const SourceLocation place = all.front()->expression->getBeginLoc();
    try {
      if (wish.mode == Vectorizing::Mode::kNever) lanes::refuse("--vectorize=never was given");
      std::optional<LaneVariant> variant;
      for (const LiftedLambda* lambda : all) {
        for (const FunctionDecl* body : lambda->bodies) {
          LaneVariant own = variant_of(unit, lambdas, *lambda, body, wish);
          if (variant && own.code != variant->code) lanes::refuse("its instantiations differ");
          variant = std::move(own);
        }
      }
      if (variant && wish.remarks)
        unit.remark(place, "vectorized: 32 records at a time run through its loops");
      unit.program().lambdas[text].lanes = std::move(variant);
    } catch (const lanes::Refusal& refusal) {
      if (!wish.remarks) continue;
      unit.remark(place, "not vectorized across records: " + refusal.why);
      if (refusal.place.isValid()) unit.note(refusal.place, "here");
    }
  }
}

}  // namespace hmrc
