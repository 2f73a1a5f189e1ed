#include "analysis/captures/lambdas.hpp"

#include <clang/AST/ExprCXX.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/xxhash.h>

#include <algorithm>

#include "analysis/ast/call_graph.hpp"
#include "analysis/ast/instantiation.hpp"
#include "analysis/ast/walk.hpp"
#include "analysis/captures/this_capture.hpp"
#include "analysis/captures/variable_capture.hpp"
#include "analysis/records/records.hpp"

namespace hmrc {
namespace {

using namespace clang;

std::string site_argument(const NamedDecl* parameter) {
  const std::string name =
      parameter->getNameAsString() + (parameter->isParameterPack() ? "..." : "");
  if (isa<NonTypeTemplateParmDecl>(parameter)) return "::hmr::detail::ValueList<" + name + ">";
  const auto* generic = dyn_cast<TemplateTemplateParmDecl>(parameter);
  if (generic == nullptr) return "::hmr::detail::TypeList<" + name + ">";
  const bool takes_types =
      llvm::all_of(*generic->getTemplateParameters(), llvm::IsaPred<TemplateTypeParmDecl>);
  return takes_types ? "::hmr::detail::TemplateList<" + name + ">" : "void";
}

class Lifter {
 public:
  Lifter(Unit& unit, const CodeIndex& code_index, EnvironmentFinder& finder)
      : unit_(unit), code_index_(code_index), finder_(finder) {}

  void lift(const LambdaExpr* expression) {
    const CXXRecordDecl* closure = expression->getLambdaClass();
    const Text* text = lifted.contains(closure) ? nullptr : text_of(closure);
    if (text == nullptr) return;
    lifted.emplace(closure, LiftedLambda{expression, text->index, text->environment});
    for (const auto& [capture, place] : text->captures) {
      for (const QualType type : capture.types_at(closure)) check_capture(capture, type, place);
    }
    // Each lambda that tells two instantiations apart needs a site of its own.
    const auto lift_closure = [&](const TagDecl* tag) { lift_if_closure(tag); };
    for (const NamedDecl* parameter : text->environment->parameters) {
      for_each_tag(argument_for(parameter, closure), lift_closure);
    }
    for (const StandIn& each : text->environment->stand_ins) {
      for (const QualType type : each.types_at(closure)) for_each_tag(type, lift_closure);
    }
  }

  LiftedLambdas lifted;

 private:
  struct Text {
    std::size_t index;
    const LambdaEnvironment* environment;
    std::vector<CaptureUse> captures;
  };

  void lift_if_closure(const TagDecl* tag) {
    const auto lambda = code_index_.lambda_of_closure.find(as_closure(tag));
    if (lambda != code_index_.lambda_of_closure.end()) lift(lambda->second);
  }

  [[nodiscard]] bool is_closure(QualType type) const {
    return code_index_.lambda_of_closure.contains(type.getNonReferenceType()->getAsCXXRecordDecl());
  }

  void check_capture(const StandIn& capture, QualType type, SourceLocation place) {
    const std::string& name = capture.variable != nullptr ? capture.name : capture.member;
    if (name.empty() || is_closure(type)) return;  // each member of `*this` is checked on its own
    if (type->isVariablyModifiedType()) {
      return unit_.error(place, "an HMR_FN lambda cannot capture the variable-length array '" +
                                    name + "': use a std::vector");
    }
    describe_capture(unit_, code_index_, type.getNonReferenceType(), name, place);
  }

  const Text* text_of(const CXXRecordDecl* closure) {
    const auto [entry, is_new] = texts_.try_emplace(closure->getLocation());
    if (is_new) entry->second = read(code_index_.text_of(closure));
    const std::optional<Text>& text = entry->second;
    return text ? &*text : nullptr;
  }

  std::optional<Text> read(const CodeIndex::LambdaText& text) {
    const auto whole = unit_.editable(text.written->getSourceRange());
    const auto introducer = unit_.editable(text.written->getIntroducerRange());
    if (!whole || !introducer) return std::nullopt;
    Lambda lambda{*whole, *introducer, site_of(*whole)};
    auto captures = capture_variables(unit_, text, lambda);
    llvm::append_range(captures, capture_this(unit_, text, lambda));

    std::vector<StandIn> stand_ins;
    for (const auto& [stand_in, place] : captures) {
      Capture& capture = *std::ranges::find(lambda.captures, stand_in.name, name_in_body);
      capture.is_dependent = stand_in.type.isNull();
      for (const LambdaExpr* instance : text.instances) {
        capture.is_lambda |= llvm::any_of(stand_in.types_at(instance->getLambdaClass()),
                                          [&](QualType type) { return is_closure(type); });
      }
      if (!capture.is_dependent)
        for_each_tag(stand_in.type, [&](auto* tag) { lift_if_closure(tag); });
      stand_ins.push_back(stand_in);
    }
    keep_declared_types(unit_, text.written, lambda);
    for (StandIn& each : stand_ins) {
      each.keeps_reference =
          std::ranges::find(lambda.captures, each.name, name_in_body)->type_is_named;
    }
    const LambdaEnvironment& environment = finder_.add_lambda(text, std::move(stand_ins));
    add_site_arguments(environment, lambda);
    return Text{index_of(std::move(lambda)), &environment, std::move(captures)};
  }

  static void add_site_arguments(const LambdaEnvironment& environment, Lambda& lambda) {
    const CXXRecordDecl* home = environment.home;
    if (home != nullptr && home->isDependentContext()) {
      lambda.site_arguments.push_back(home->getNameAsString());
    }
    for (const NamedDecl* parameter : environment.parameters) {
      lambda.site_arguments.push_back(site_argument(parameter));
    }
    for (const StandIn& each : environment.stand_ins) {
      if (!each.type.isNull() || std::ranges::count(lambda.captures, each.name, name_in_body) != 0)
        continue;
      lambda.site_arguments.push_back("::std::remove_reference_t<decltype(" + each.name + ")>" +
                                      (each.is_pack() ? "..." : ""));
    }
  }

  // A macro may make several lambdas of one argument.
  std::size_t index_of(Lambda lambda) {
    std::vector<Lambda>& lambdas = unit_.program().lambdas;
    const auto known = std::ranges::find(lambdas, lambda.whole, &Lambda::whole);
    if (known != lambdas.end()) return known - lambdas.begin();
    lambdas.push_back(std::move(lambda));
    return lambdas.size() - 1;
  }

  // The site is the same in every file that includes the lambda, however that spells the header's
  // path.
  [[nodiscard]] std::uint64_t site_of(Range whole) const {
    const SourceFile& file = unit_.program().files[whole.file];
    const StringRef name = llvm::sys::path::filename(file.path);
    return llvm::xxh3_64bits(name.str() + ":" + file.text.substr(0, whole.end));
  }

  Unit& unit_;
  const CodeIndex& code_index_;
  EnvironmentFinder& finder_;
  std::map<SourceLocation, std::optional<Text>> texts_;
};

// Such a lambda is lifted as part of the one around it.
bool is_inside_marked(const CXXRecordDecl* closure) {
  return llvm::any_of(enclosing(closure),
                      [](const Decl* outer) { return is_marked(as_closure(outer)); });
}

// Returns the call operators that a stage calls directly, which it does through Bound.
std::vector<const FunctionDecl*> called_by_stages(const Unit& unit) {
  std::vector<const FunctionDecl*> called;
  const auto on_statement = [&](const Stmt* statement) {
    for (const FunctionDecl* callee : callees_of(statement)) {
      if (is_marked(dyn_cast<CXXRecordDecl>(callee->getDeclContext()))) add_once(called, callee);
    }
  };
  for (const auto* bound : unit.instantiations("Bound")) {
    for (const NamedDecl* call :
         bound->lookup(unit.ast().DeclarationNames.getCXXOperatorName(OO_Call))) {
      walk(call, {on_statement});
    }
  }
  return called;
}

}  // namespace

LiftedLambdas lift_lambdas(Unit& unit, const CodeIndex& code_index, EnvironmentFinder& finder) {
  Lifter lifter(unit, code_index, finder);
  for (const LambdaExpr* lambda : code_index.lambdas) {
    const CXXRecordDecl* closure = lambda->getLambdaClass();
    if (is_marked(closure) && !is_inside_marked(closure)) lifter.lift(lambda);
  }
  std::vector<const FunctionDecl*> roots = called_by_stages(unit);
  for (const auto& [closure, lambda] : lifter.lifted) {
    if (!closure->isGenericLambda())
      add_once<const FunctionDecl*>(roots, closure->getLambdaCallOperator());
  }
  const std::vector<const FunctionDecl*> reached = reached_from(unit, roots);
  for (auto& [closure, lambda] : lifter.lifted) {
    lambda.bodies = call_operators(closure);
    std::erase_if(lambda.bodies,
                  [&](const FunctionDecl* body) { return !llvm::is_contained(reached, body); });
  }
  return std::move(lifter.lifted);
}

}  // namespace hmrc
