#include "analysis/slice.hpp"

#include <clang/AST/ExprCXX.h>

#include "analysis/dependencies.hpp"
#include "analysis/functor.hpp"
#include "analysis/records.hpp"

namespace hmrc {
namespace {

using namespace clang;

// `part` is a Stage, or one of the source, steps and sink that it is made of.
bool is_portable(QualType part, const LiftedLambdas& lambdas) {
  const CXXRecordDecl* record = part->getAsCXXRecordDecl();
  if (record == nullptr || !is_within(record, "hmr")) return !holds_container(part);
  const std::vector<QualType> arguments = type_arguments(record);
  if (record->getName() == "Bound") {
    const CXXRecordDecl* closure = arguments.front()->getAsCXXRecordDecl();
    return is_marked(closure) && lambdas.contains(closure);
  }
  return !llvm::is_contained({"Partials", "Twin"}, record->getName()) &&
         llvm::all_of(arguments, [&](QualType each) { return is_portable(each, lambdas); });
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
    const SourceLocation lambda =
        type_arguments(bound).front()->getAsCXXRecordDecl()->getLocation();
    text += " (line " + std::to_string(unit.sources().getSpellingLineNumber(lambda)) + ")";
  }
  const bool is_step = llvm::is_contained({"Map", "Filter", "FlatMap"}, part->getName());
  return is_step ? describe(unit, arguments[0]->getAsCXXRecordDecl()) + text + " -> " : text;
}

// Lets a functor name a static member or a nested type of its class as the lambda did.
std::string borrow(DeviceNames& names, const NamedDecl* member) {
  const DeclContext* owner = member->getDeclContext()->getRedeclContext();
  const std::string name = member->getNameAsString();
  const std::string full =
      names.type(QualType(cast<TagDecl>(owner)->getTypeForDecl(), 0)) + "::" + name;
  if (isa<TypeDecl>(member)) return "  using " + name + " = " + full + ";";
  if (!isa<FunctionDecl>(member)) return "  static constexpr auto " + name + " = " + full + ";";
  return "  HMR_PORTABLE static decltype(auto) " + name + "(auto&&... arguments) { return " + full +
         "(static_cast<decltype(arguments)>(arguments)...); }";
}

class Slicer {
 public:
  Slicer(const Unit& unit, const LiftedLambdas& lambdas, const Dependencies& needed)
      : unit_(unit), lambdas_(lambdas), needed_(needed), names_(unit) {}

  Slice slice(const Survey& survey,
              const std::vector<const ClassTemplateSpecializationDecl*>& stages) {
    Slice slice;
    // A directive may name a namespace of which nothing else is needed.
    for (const UsingDirectiveDecl* directive : survey.using_directives) {
      const NamespaceDecl* space = directive->getNominatedNamespace();
      if (unit_.is_users(space)) slice.pieces.push_back({namespace_path(space), {""}});
    }
    llvm::append_range(slice.pieces, excerpt_namespaces(unit_, needed_.places()));
    for (const Decl* decl : needed_.hoisted()) slice.pieces.push_back(hoist(decl));
    for (const auto* stage : stages) {
      slice.stages.push_back(
          {names_.type(QualType(stage->getTypeForDecl(), 0)), describe(unit_, stage)});
    }
    return slice;
  }

 private:
  SlicePiece hoist(const Decl* decl) {
    if (const auto* function = dyn_cast<FunctionDecl>(decl)) {
      scope_of_pattern_[function->getTemplateInstantiationPattern()] = function;
      return make_template_aliases(names_, function);
    }
    if (const auto lambda = lambdas_.find(dyn_cast<CXXRecordDecl>(decl));
        lambda != lambdas_.end()) {
      return functor(lambda->second);
    }
    const DeclContext* owner = decl->getDeclContext();
    const auto instance = scope_of_pattern_.find(dyn_cast<FunctionDecl>(owner));
    SlicePiece piece{names_.scope(instance != scope_of_pattern_.end() ? instance->second : owner)};
    const auto* variable = dyn_cast<VarDecl>(decl);
    const auto* value = dyn_cast<ValueDecl>(decl);
    if (value == nullptr || (variable != nullptr && variable->isStaticLocal()) ||
        (variable != nullptr && variable->isConstexpr() &&
         !variable->getType()->isIntegralOrEnumerationType())) {
      excerpt_local(unit_, needed_.places(), decl, piece);
    } else {
      piece.parts.emplace_back(stand_in(value));
    }
    return piece;
  }

  // An integer constant is given by its value. Of any other variable, only the type was asked for.
  std::string stand_in(const ValueDecl* value) {
    const std::string declared = names_.type(value->getType()) + " " + value->getNameAsString();
    const auto* variable = dyn_cast<VarDecl>(value);
    if (variable == nullptr || !variable->isUsableInConstantExpressions(unit_.ast()) ||
        !variable->getType()->isIntegralOrEnumerationType()) {
      return "extern " + declared + ";";
    }
    const TemplateArgument constant(unit_.ast(), variable->evaluateValue()->getInt(),
                                    variable->getType());
    return "__device__ constexpr " + declared + " = " + names_.argument(constant) + ";";
  }

  SlicePiece functor(const LiftedLambda& lambda) {
    SlicePiece piece = make_functor(unit_, names_, lambda);
    const auto members = needed_.borrowed_members().find(lambda.expression->getLambdaClass());
    if (members == needed_.borrowed_members().end()) return piece;
    std::set<std::string> lines;
    for (const NamedDecl* member : members->second) lines.insert(borrow(names_, member));
    piece.parts.insert(piece.parts.begin() + 1, lines.begin(), lines.end());
    return piece;
  }

  const Unit& unit_;
  const LiftedLambdas& lambdas_;
  const Dependencies& needed_;
  DeviceNames names_;
  std::map<const FunctionDecl*, const FunctionDecl*> scope_of_pattern_;  // the latest instantiation
};

}  // namespace

void slice_stages(Unit& unit, const Survey& survey, const LiftedLambdas& lambdas,
                  const CallChecker& calls, Kernels kernels) {
  Dependencies all(unit, survey, lambdas, calls);
  std::vector<const ClassTemplateSpecializationDecl*> stages;
  for (const auto* stage : unit.instantiations("Stage")) {
    const QualType type(stage->getTypeForDecl(), 0);
    if (!is_portable(type, lambdas)) continue;
    // Tried alone first, so that one stage's obstacle does not cost the others their kernels.
    Dependencies own(unit, survey, lambdas, calls);
    own.add_type(type);
    for (const auto& [place, why] : own.obstacles()) {
      const std::string message = "hmrc cannot make a CUDA kernel of this stage, because " + why;
      if (kernels == Kernels::kRequired) {
        unit.error(place, message);
      } else {
        unit.warning(place, message + "; it will run on CPUs only");
      }
    }
    if (!own.obstacles().empty()) continue;
    all.add_type(type);
    stages.push_back(stage);
  }
  if (!stages.empty()) unit.program().slice = Slicer(unit, lambdas, all).slice(survey, stages);
}

}  // namespace hmrc
