#include "analysis/reducers/recognize.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "analysis/ast/library_shapes.hpp"
#include "analysis/reducers/field_op.hpp"
#include "analysis/reducers/interpreter.hpp"

namespace hmrc::reducers {
namespace {

using namespace clang;

// hmr::detail::reduce_into<F, V>, through which every device calls a reducer. It has the
// conversions of the arguments and of the result, and names the instance of a generic lambda.
const FunctionDecl* find_reduce_into(const CXXRecordDecl* sink, QualType value, QualType reducer) {
  ASTContext& ast = sink->getASTContext();
  const auto* primary = sink->getDeclContext()
                            ->lookup(&ast.Idents.get("reduce_into"))
                            .find_first<FunctionTemplateDecl>();
  for (const FunctionDecl* each : primary->specializations()) {
    const TemplateArgumentList& arguments = *each->getTemplateSpecializationArgs();
    if (ast.hasSameType(arguments[0].getAsType(), reducer) &&
        ast.hasSameType(arguments[1].getAsType(), value)) {
      return each;
    }
  }
  refuse("it is never called");
}

std::vector<FieldOp> prove(const Unit& unit, const CXXRecordDecl* sink, QualType value,
                           QualType reducer) {
  const std::vector<Leaf> leaves = leaves_of(unit, value);
  Terms terms;
  Memory memory(terms);
  const auto argument = [&](Term::Kind side) {
    std::vector<Id> cells(count_cells(value, unit.ast()), Terms::kOutside);
    for (std::int64_t i = 0; i < std::ssize(leaves); ++i) {
      cells[leaves[i].cell] = terms.make({side, leaves[i].type, i});
    }
    return memory.add_argument(std::move(cells));
  };
  const Id result =
      Interpreter(unit, terms, memory)
          .run(find_reduce_into(sink, value, reducer),
               {Terms::kOutside, argument(Term::Kind::kFirst), argument(Term::Kind::kSecond)});

  std::vector<FieldOp> ops;
  for (const Leaf& leaf : leaves) {
    const Id term = memory.load(memory.advance(result, leaf.cell));
    const std::optional<FieldOp> op = find_field_op(terms, term, ops.size(), leaf.type);
    if (!op) {
      refuse(fmt::format(
          "its result{0} is not the sum, the minimum or the maximum of a{0} and b{0}", leaf.path));
    }
    ops.push_back(*op);
  }
  return ops;
}

// As "sum, maximum x 3".
std::string summarize(const std::vector<FieldOp>& ops) {
  std::vector<std::string> runs;
  for (auto first = ops.begin(); first != ops.end();) {
    const auto end = std::find_if(first, ops.end(), [&](FieldOp op) { return op != *first; });
    runs.push_back(StringRef(name_of(*first)).lower() +
                   (end - first > 1 ? fmt::format(" x {}", end - first) : ""));
    first = end;
  }
  return fmt::to_string(fmt::join(runs, ", "));
}

}  // namespace
}  // namespace hmrc::reducers

namespace hmrc {

std::vector<FieldOp> recognize_reducer(Unit& unit, const clang::CXXRecordDecl* sink,
                                       bool wants_remarks) {
  if (!is_one_of(sink, "hmr", {"Combine", "Merge"})) return {};
  const clang::QualType value = type_arguments(sink)[1];
  const clang::QualType reducer = type_arguments(sink)[2];
  const clang::CXXRecordDecl* bound = reducer->getAsCXXRecordDecl();
  if (!is_one_of(bound, "hmr", {"Bound"})) return {};  // the kernels know HMR's own reducers
  const clang::SourceLocation place =
      type_arguments(bound).front()->getAsCXXRecordDecl()->getLocation();
  const std::string subject = "the reducer of '" + unit.name_of(value) + "' is ";
  try {
    std::vector<FieldOp> ops = reducers::prove(unit, sink, value, reducer);
    if (wants_remarks) {
      unit.remark(place, subject + "recognized, field by field: " + reducers::summarize(ops));
    }
    return ops;
  } catch (const reducers::Refusal& refusal) {
    if (wants_remarks) {
      unit.remark(place, subject + "not recognized: " + refusal.why);
      if (refusal.place.isValid()) unit.note(refusal.place, "here");
    }
    return {};
  }
}

void find_commuting_reducers(Unit& unit, const LiftedLambdas& lambdas) {
  std::map<std::size_t, bool> commutes;  // by the lambda's text
  for (const clang::CXXRecordDecl* sink : unit.instantiations("Reduce")) {
    const std::vector<clang::QualType> arguments = type_arguments(sink);
    const clang::CXXRecordDecl* bound = arguments[1]->getAsCXXRecordDecl();
    if (!is_one_of(bound, "hmr", {"Bound"})) continue;
    const auto lambda = lambdas.find(type_arguments(bound).front()->getAsCXXRecordDecl());
    if (lambda == lambdas.end()) continue;
    bool& all_commute = commutes.try_emplace(lambda->second.text, true).first->second;
    try {
      reducers::prove(unit, sink, arguments[0], arguments[1]);
    } catch (const reducers::Refusal&) {
      all_commute = false;
    }
  }
  for (const auto& [text, all_commute] : commutes)
    unit.program().lambdas[text].commutes = all_commute;
}

}  // namespace hmrc
