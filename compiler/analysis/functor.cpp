#include "analysis/functor.hpp"

#include <clang/AST/ExprCXX.h>
#include <llvm/ADT/StringExtras.h>

#include <algorithm>

#include "analysis/template_bindings.hpp"

namespace hmrc {
namespace {

using namespace clang;

Excerpt between(const Unit& unit, SourceRange tokens) {
  return {unit.spelling(tokens).value_or(unit.expansion(tokens).value_or(Range()))};
}

void add_call_operator(const Unit& unit, const LambdaExpr* lambda, SlicePiece& piece) {
  Range start = between(unit, lambda->getIntroducerRange()).range;
  start.end = start.begin;
  piece.parts.emplace_back(Excerpt{start});  // puts the operator on the lambda's line
  if (!lambda->getExplicitTemplateParameters().empty()) {
    const TemplateParameterList* parameters = lambda->getTemplateParameterList();
    piece.parts.emplace_back(" template");
    piece.parts.emplace_back(
        between(unit, {parameters->getLAngleLoc(), parameters->getRAngleLoc()}));
  }
  const FunctionTypeLoc signature = lambda->getCallOperator()->getFunctionTypeLoc();
  piece.parts.emplace_back(" HMR_PORTABLE auto operator()");
  if (lambda->hasExplicitParameters()) {
    piece.parts.emplace_back(between(unit, signature.getParensRange()));
  } else {
    piece.parts.emplace_back(" ()");
  }
  piece.parts.emplace_back(" const");
  if (lambda->hasExplicitResultType()) {
    piece.parts.emplace_back(" ->");
    piece.parts.emplace_back(between(unit, signature.getReturnLoc().getSourceRange()));
  }
  piece.parts.emplace_back(between(unit, lambda->getBody()->getSourceRange()));
}

// The host has one text for all instantiations, and hands over the captures in that one's order.
bool matches_the_host(const Unit& unit, const LiftedLambda& lambda) {
  const auto fields = [](const Lambda& written) {
    std::vector<std::string> names;
    for (const Capture& capture : written.captures) {
      if (capture.kind != Capture::Kind::kConstant) names.push_back(name_in_body(capture));
    }
    return names;
  };
  const std::vector<Lambda>& lambdas = unit.program().lambdas;
  const auto host = std::ranges::find(lambdas, lambda.written.whole, &Lambda::whole);
  return host == lambdas.end() || fields(*host) == fields(lambda.written);
}

}  // namespace

std::string functor_obstacle(const Unit& unit, const LiftedLambda& lambda) {
  if (!matches_the_host(unit, lambda)) {
    return "it captures other variables in each instantiation of its template";
  }
  for (const auto& [capture, type] : lambda.captures) {
    if (capture.kind == Capture::Kind::kPack) return "it captures the pack '" + capture.name + "'";
  }
  for (const FunctionDecl* function : enclosing_functions(lambda.expression->getLambdaClass())) {
    if (!llvm::all_of(template_bindings(function), std::mem_fn(&TemplateBinding::is_simple))) {
      return "it lies in a template with a pack, an 'auto' parameter, or an argument that is "
             "neither a type nor an integer";
    }
  }
  return "";
}

SlicePiece make_functor(const Unit& unit, DeviceNames& names, const LiftedLambda& lambda) {
  const CXXRecordDecl* closure = lambda.expression->getLambdaClass();
  SlicePiece piece{names.scope(closure->getDeclContext())};
  piece.parts.emplace_back("struct " + names.functor(closure) + " : " + site_type(lambda.written) +
                           " {");
  std::vector<std::string> fields;
  for (const auto& [capture, type] : lambda.captures) {
    if (capture.kind == Capture::Kind::kConstant) continue;  // declared beside the struct
    fields.push_back(name_in_body(capture));
    piece.parts.emplace_back("  " + names.type(type.getUnqualifiedType()) + " " + fields.back() +
                             ";");
  }
  if (!fields.empty()) {
    piece.parts.emplace_back("  HMR_PORTABLE auto hmr_fields() const { return std::tie(" +
                             llvm::join(fields, ", ") + "); }");
  }
  add_call_operator(unit, lambda.expression, piece);
  piece.parts.emplace_back("};");
  return piece;
}

SlicePiece make_template_aliases(DeviceNames& names, const FunctionDecl* function) {
  SlicePiece piece{names.scope(function)};
  for (const TemplateBinding& binding : template_bindings(function)) {
    if (!binding.is_simple()) continue;
    const std::string declared =
        binding.is_type() ? "using" : "constexpr " + names.type(binding.argument.getIntegralType());
    piece.parts.emplace_back(declared + " " + binding.name + " = " +
                             names.argument(binding.argument) + ";");
  }
  return piece;
}

}  // namespace hmrc
