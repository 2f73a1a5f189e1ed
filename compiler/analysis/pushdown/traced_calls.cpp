// The tracer's calls and constructions.
#include "analysis/pushdown/column_tracer.hpp"

namespace hmrc::pushdown {
namespace {

using namespace clang;

bool is_tuple(QualType type) { return is_class(type, "std", {"pair", "tuple"}); }

bool mentions_this(const Stmt* statement) {
  if (statement == nullptr) return false;
  if (const auto* filled = dyn_cast<CXXDefaultInitExpr>(statement)) {
    return mentions_this(filled->getExpr());
  }
  return isa<CXXThisExpr>(statement) || llvm::any_of(statement->children(), mentions_this);
}

// A reference to the expression's type if a callee could write to it, for `convert`.
QualType passed_type(const Expr* argument, const ASTContext& ast) {
  return argument->isLValue() ? ast.getLValueReferenceType(argument->getType())
                              : argument->getType();
}

}  // namespace

Origins ColumnTracer::initialize(const InitListExpr* list) {
  if (list->isTransparent()) return evaluate(list->getInit(0));
  const CXXRecordDecl* record = list->getType()->getAsCXXRecordDecl();
  // A default member initializer may read the members before it.
  const auto reads_members = [](const Expr* each) {
    return isa<CXXDefaultInitExpr>(each) && mentions_this(each);
  };
  if (record == nullptr || llvm::any_of(list->inits(), reads_members)) {
    trace_children(list);
    return {};
  }
  std::vector<Origins> parts;
  std::vector<QualType> types;
  for (const Expr* each : list->inits()) {
    parts.push_back(evaluate(each));
    types.push_back(each->getType());
  }
  return assemble(list->getType(), parts, types);
}

Origins ColumnTracer::make_tuple(QualType type, Arguments arguments) {
  const std::vector<QualType> types = type_arguments(type->getAsCXXRecordDecl());
  std::vector<Origins> parts;
  for (const Expr* each : arguments) {
    parts.push_back(convert(evaluate(each), passed_type(each, unit_.ast()), types[parts.size()]));
  }
  return assemble(type, parts, types);
}

Origins ColumnTracer::construct(const CXXConstructExpr* construction) {
  const QualType type = construction->getType();
  const CXXConstructorDecl* constructor = construction->getConstructor();
  const Arguments arguments(construction->getArgs(), construction->getNumArgs());
  const bool has_one =
      !arguments.empty() && llvm::all_of(arguments.drop_front(), llvm::IsaPred<CXXDefaultArgExpr>);
  if (has_one && layouts_.width_of(type) &&
      (constructor->isCopyOrMoveConstructor() ||
       (is_text(type) && is_text(arguments[0]->getType())))) {
    return evaluate(arguments[0]);
  }
  if (is_tuple(type) && type_arguments(type->getAsCXXRecordDecl()).size() == arguments.size()) {
    return make_tuple(type, arguments);
  }
  if (unit_.is_users(constructor)) return call_users(constructor, nullptr, arguments);
  trace_children(construction);
  return {};
}

std::optional<Origins> ColumnTracer::call_library(const CallExpr* call, const Expr* object,
                                                  Arguments arguments) {
  const FunctionDecl* callee = call->getDirectCallee();
  const StringRef name = plain_name(callee);
  if (object != nullptr && !object->getType()->isPointerType()) {
    const bool is_conversion = isa<CXXConversionDecl>(callee);
    if (is_conversion && is_text(object->getType()) && is_text(call->getType())) {
      return evaluate(object);
    }
    // `value` is not among these, since it must still throw for an absent value.
    const bool gives_value = callee->getOverloadedOperator() == OO_Star;
    if (!is_class(object->getType(), "std", {"optional"}) ||
        !(gives_value || is_conversion || name == "has_value")) {
      return std::nullopt;
    }
    const Origins optional = evaluate(object);
    read(slice(optional, 0, unit_.ast().BoolTy));
    return gives_value ? slice(optional, 1, call->getType()) : Origins();
  }
  if (object != nullptr || !is_within(callee, "std")) return std::nullopt;
  if (name == "make_pair" || name == "make_tuple") return make_tuple(call->getType(), arguments);
  if (arguments.size() != 1) return std::nullopt;
  if (name == "move" || name == "forward" || name == "as_const") return evaluate(arguments[0]);
  if (name == "addressof" && has_input(evaluate(arguments[0]))) throw Untraceable();
  if (name != "get" || !is_tuple(arguments[0]->getType())) return std::nullopt;
  const TemplateArgument& index = callee->getTemplateSpecializationArgs()->get(0);
  if (index.getKind() != TemplateArgument::Integral) return std::nullopt;
  return element(evaluate(arguments[0]), arguments[0]->getType(),
                 index.getAsIntegral().getZExtValue());
}

// `object` is what a method is called on, or a pointer to it.
Origins ColumnTracer::call_users(const FunctionDecl* callee, const Expr* object,
                                 Arguments arguments) {
  Origins self;
  if (object != nullptr) {
    self = object->getType()->isPointerType() ? pointee(object) : evaluate(object);
  }
  std::vector<Origins> values;
  for (const Expr* each : arguments) values.push_back(evaluate(each));
  if (!has_input(self) && llvm::none_of(values, has_input)) return {};

  const FunctionDecl* definition = callee->getDefinition();
  const auto* method = dyn_cast<CXXMethodDecl>(callee);
  const auto* constructor = dyn_cast<CXXConstructorDecl>(callee);
  const bool is_known = definition != nullptr && definition->hasBody() &&
                        definition->isUserProvided() && !callee->isVariadic() &&
                        (method == nullptr || !(method->isVirtual() || method->isImplicit() ||
                                                method->isExplicitObjectMemberFunction())) &&
                        (constructor == nullptr || !constructor->isInheritingConstructor());
  if (is_known) return invoke(definition, std::move(values), self);
  use(self, method != nullptr && !method->isConst());
  for (std::size_t i = 0; i < values.size(); ++i) {
    use(values[i], arguments[i]->isGLValue() && !arguments[i]->getType().isConstQualified());
  }
  return {};
}

Origins ColumnTracer::call(const CallExpr* call) {
  const FunctionDecl* callee = call->getDirectCallee();
  if (callee == nullptr) {
    trace_children(call);
    return {};
  }
  Arguments arguments(call->getArgs(), call->getNumArgs());
  const Expr* object = nullptr;
  if (const auto* on_object = dyn_cast<CXXMemberCallExpr>(call)) {
    object = on_object->getImplicitObjectArgument();
  } else if (isa<CXXOperatorCallExpr>(call) && isa<CXXMethodDecl>(callee)) {
    object = arguments.front();
    arguments = arguments.drop_front();
  } else {
    trace(call->getCallee());
  }
  if (unit_.is_users(callee)) return call_users(callee, object, arguments);
  if (std::optional<Origins> result = call_library(call, object, arguments)) return *result;
  if (object != nullptr && object->getType()->isPointerType()) {
    use(pointee(object), !object->getType()->getPointeeType().isConstQualified());
  } else if (object != nullptr) {
    use(object);
  }
  for (const Expr* each : arguments) use(each);
  return {};
}

}  // namespace hmrc::pushdown
