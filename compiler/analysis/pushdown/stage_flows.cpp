#include "analysis/pushdown/stage_flows.hpp"

#include <clang/AST/DeclTemplate.h>

#include <numeric>
#include <set>

#include "analysis/ast/library_shapes.hpp"
#include "analysis/pushdown/column_tracer.hpp"
#include "analysis/pushdown/predicates.hpp"
#include "analysis/pushdown/purity.hpp"
#include "analysis/records/columns.hpp"

namespace hmrc::pushdown {
namespace {

using namespace clang;
using hmr::detail::mix_flow_key;

template <class Member>
const Member* find_member(const CXXRecordDecl* record, StringRef name) {
  return record->lookup(&record->getASTContext().Idents.get(name)).find_first<Member>();
}

// One instantiation of FlowOf, in <hmr/cpu/flow.hpp>.
struct StageParts {
  explicit StageParts(const CXXRecordDecl* marker) {
    const std::vector<QualType> arguments = type_arguments(marker);
    record = arguments[0];
    sink = arguments[2]->getAsCXXRecordDecl();
    written = find_member<TypedefNameDecl>(sink, "Written")->getUnderlyingType();
    first = arguments[1]->getAsCXXRecordDecl();
    while (const auto* before = find_member<FieldDecl>(first, "before")) {
      steps.insert(steps.begin(), first);
      first = before->getType()->getAsCXXRecordDecl();
    }
  }

  QualType record;
  const CXXRecordDecl* first;  // NoSteps, or a step that unpacks groups
  std::vector<const CXXRecordDecl*> steps;
  const CXXRecordDecl* sink;
  QualType written;
};

// The class of the member `f` of a step or a sink, or null if it has none.
const CXXRecordDecl* function_of(const CXXRecordDecl* part) {
  const auto* field = find_member<FieldDecl>(part, "f");
  return field != nullptr ? field->getType()->getAsCXXRecordDecl() : nullptr;
}

const LiftedLambda* lambda_of(const CXXRecordDecl* part, const LiftedLambdas& lambdas) {
  const CXXRecordDecl* bound = function_of(part);
  if (bound == nullptr || !is_one_of(bound, "hmr", {"Bound"})) return nullptr;
  const auto found = lambdas.find(type_arguments(bound).front()->getAsCXXRecordDecl());
  return found != lambdas.end() ? &found->second : nullptr;
}

// Follows a record through the steps of one stage and into its sink.
class StageTracer {
 public:
  StageTracer(const Unit& unit, const LiftedLambdas& lambdas, RecordLayouts& layouts,
              const StageParts& stage, std::size_t columns)
      : unit_(unit),
        lambdas_(lambdas),
        stage_(stage),
        tracer_(unit, layouts, columns),
        value_(columns),
        type_(stage.record) {
    std::iota(value_.begin(), value_.end(), 0);
  }

  void fill(StageFlow& flow) {
    flow.is_pure = true;
    for (int step = 0; step < std::ssize(stage_.steps); ++step) {
      const CXXRecordDecl* part = stage_.steps[step];
      flow.is_pure &= is_pure_part(part);
      if (part->getName() != "Filter") {
        transform(part);
      } else if (const Predicate kept = filter(part, step); flow.is_pure) {
        flow.predicate = Predicate::combine(PredicateNode::kAll, flow.predicate, kept);
      }
    }
    flow.is_pure &= is_pure_part(stage_.sink);
    const StringRef sink = stage_.sink->getName();
    if ((sink == "Store" || sink == "Combine") && has_input(value_)) flow.sources = value_;
    if (sink == "Accumulate") {
      apply(stage_.sink, 0, value_, type_);
    } else if (sink != "Store" && sink != "Count") {
      tracer_.read(value_);
    }
    flow.reads = tracer_.reads();
  }

 private:
  struct Result {
    Origins value;
    QualType type;
  };

  // HMR's own functions are pure, unless they are bound because they call the user's operators.
  [[nodiscard]] bool is_pure_part(const CXXRecordDecl* part) const {
    if (const LiftedLambda* lambda = lambda_of(part, lambdas_)) return is_pure(unit_, *lambda);
    const CXXRecordDecl* function = function_of(part);
    return function == nullptr || !is_one_of(function, "hmr", {"Bound", "Twin"});
  }

  // Traces each instance of the part's function that takes a `type` at this position.
  Result apply(const CXXRecordDecl* part, unsigned position, const Origins& value, QualType type) {
    ASTContext& ast = unit_.ast();
    std::optional<Result> result;
    std::vector<Origins> arguments(position);
    arguments.push_back(value);
    const CXXRecordDecl* function = function_of(part);
    const auto* generic = function->lookup(ast.DeclarationNames.getCXXOperatorName(OO_Call))
                              .find_first<FunctionTemplateDecl>();
    if (generic == nullptr || is_one_of(function, "hmr", {"Twin"})) throw Untraceable();
    for (const FunctionDecl* each : generic->specializations()) {
      if (!each->hasBody() || position >= each->getNumParams() ||
          !ast.hasSameUnqualifiedType(each->getParamDecl(position)->getType().getNonReferenceType(),
                                      type)) {
        continue;
      }
      Origins returned = tracer_.invoke(each->getDefinition(), arguments);
      if (result && result->value != returned) throw Untraceable();
      result = {std::move(returned), each->getReturnType().getNonReferenceType()};
    }
    if (!result) throw Untraceable();
    // A later step sees what this one has written.
    for (int& origin : result->value) {
      if (origin != StageFlow::kComputed && tracer_.is_written(origin))
        origin = StageFlow::kComputed;
    }
    return *result;
  }

  Predicate filter(const CXXRecordDecl* part, int step) {
    const LiftedLambda* lambda = lambda_of(part, lambdas_);
    std::optional<Predicate> found;
    tracer_.on_traced = [&](const FunctionDecl* body) {
      if (lambda == nullptr || body->getParent() != lambda->expression->getLambdaClass()) return;
      const Predicate more = derive_predicate(unit_, tracer_, *lambda, body, step);
      found = !found || found->nodes == more.nodes ? more : Predicate();
    };
    tracer_.read(apply(part, 0, value_, type_).value);
    tracer_.on_traced = nullptr;
    return found.value_or(Predicate());
  }

  // Mirrors `push` of each step in <hmr/core/stage.hpp>.
  void transform(const CXXRecordDecl* part) {
    const StringRef name = part->getName();
    const QualType made = type_arguments(part).back();
    const auto as = [&](const Result& result, QualType type) {
      return tracer_.convert(result.value, result.type, type);
    };
    const auto parts_of = [](QualType pair) { return type_arguments(pair->getAsCXXRecordDecl()); };

    if (name == "Map") {
      value_ = as(apply(part, 0, value_, type_), made);
    } else if (name == "FlatMap") {
      apply(part, 0, std::exchange(value_, {}), type_);  // emitting a value reads it
    } else if (name == "KeyBy") {
      const Origins key = as(apply(part, 0, value_, type_), parts_of(made)[0]);
      value_ = tracer_.assemble(made, {key, value_}, parts_of(made));
    } else if (name == "Measure") {
      const bool is_keyed = is_class(type_arguments(part)[2], "hmr", {"ByKey"});
      tracer_.read(is_keyed
                       ? apply(part, 0, tracer_.element(value_, type_, 1), parts_of(type_)[1]).value
                       : apply(part, 0, value_, type_).value);
    } else if (name == "Summarize") {
      const bool is_keyed = is_class(type_arguments(part)[2], "hmr", {"ByKey"});
      value_ = tracer_.assemble(
          made, {is_keyed ? tracer_.element(value_, type_, 0) : Origins(), {}}, parts_of(made));
    } else if (name == "MapValues" || name == "Seed") {
      const Result value = apply(part, name == "Seed" ? 1 : 0, tracer_.element(value_, type_, 1),
                                 parts_of(type_)[1]);
      value_ = tracer_.assemble(
          made, {tracer_.element(value_, type_, 0), as(value, parts_of(made)[1])}, parts_of(made));
    } else {
      tracer_.read(std::exchange(value_, {}));
    }
    type_ = made;
  }

  const Unit& unit_;
  const LiftedLambdas& lambdas_;
  const StageParts& stage_;
  ColumnTracer tracer_;
  Origins value_;  // of the record that the next step is given
  QualType type_;
};

// As FlowOf::shape computes it.
std::uint64_t shape_key(const Unit& unit, const LiftedLambdas& lambdas, const StageParts& stage) {
  const auto size_of = [&](QualType type) {
    return unit.ast().getTypeSizeInChars(type).getQuantity();
  };
  std::uint64_t key = mix_flow_key(size_of(stage.record), size_of(stage.written));
  for (const char letter : stage.sink->getName().lower()) key = mix_flow_key(key, letter);
  for (const CXXRecordDecl* part :
       llvm::concat<const CXXRecordDecl* const>(stage.steps, llvm::ArrayRef(stage.sink))) {
    const LiftedLambda* lambda = lambda_of(part, lambdas);
    key = mix_flow_key(key, lambda != nullptr ? unit.program().lambdas[lambda->text].site : 0);
  }
  return key;
}

// As FlowOf::columns computes it.
std::uint64_t columns_key(const Unit& unit, const std::vector<Column>& columns) {
  std::uint64_t key = 0;
  for (const auto& [element, is_variable, elements, is_opaque] : columns) {
    key = mix_flow_key(
        key, is_variable ? 0 : elements * unit.ast().getTypeSizeInChars(element).getQuantity());
  }
  return key;
}

}  // namespace
}  // namespace hmrc::pushdown

namespace hmrc {

void derive_stage_flows(Unit& unit, const LiftedLambdas& lambdas) {
  using namespace pushdown;
  RecordLayouts layouts(unit);
  std::vector<StageFlow>& flows = unit.program().flows;
  std::set<std::uint64_t> unknown_shapes;  // of stages whose second key is not known
  for (const clang::CXXRecordDecl* marker : unit.instantiations("FlowOf")) {
    const StageParts stage(marker);
    const std::uint64_t shape = shape_key(unit, lambdas, stage);
    const auto columns = columns_of(unit, stage.record);
    if (!columns || columns->empty()) {
      unknown_shapes.insert(shape);
      continue;
    }
    const StageFlow reads_all{shape, columns_key(unit, *columns),
                              std::vector(columns->size(), true)};
    StageFlow flow = reads_all;
    try {
      if (!layouts.width_of(stage.record) || stage.first->getName() != "NoSteps")
        throw Untraceable();
      StageTracer(unit, lambdas, layouts, stage, columns->size()).fill(flow);
    } catch (const Untraceable&) {
      flow = reads_all;
    }
    const auto twin = llvm::find_if(flows, [&](const StageFlow& each) {
      return each.shape == flow.shape && each.columns == flow.columns;
    });
    twin != flows.end() ? twin->merge(flow) : flows.push_back(std::move(flow));
  }
  std::erase_if(flows, [&](const StageFlow& flow) { return unknown_shapes.contains(flow.shape); });
}

}  // namespace hmrc
