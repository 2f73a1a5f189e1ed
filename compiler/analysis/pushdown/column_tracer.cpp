// The tracer's statements, variables and members.
#include "analysis/pushdown/column_tracer.hpp"

#include <llvm/Support/Regex.h>

#include "analysis/ast/code_index.hpp"

namespace hmrc::pushdown {
namespace {

using namespace clang;

bool is_writable(const Expr* expression) {
  return expression->isGLValue() && !expression->getType().isConstQualified();
}

// The host compiler and nvcc may take another branch of an #if than Clang has.
bool has_directive(const Unit& unit, const FunctionDecl* function) {
  const std::optional<Range> text = unit.expansion(function->getSourceRange());
  return text && llvm::Regex("^[ \t]*#", llvm::Regex::Newline).match(unit.text(*text));
}

// The expression inside a node that passes a value on as it is, or null for any other node.
const Expr* unwrapped(const Expr* expression) {
  if (const auto* node = dyn_cast<ParenExpr>(expression)) return node->getSubExpr();
  if (const auto* node = dyn_cast<FullExpr>(expression)) return node->getSubExpr();
  if (const auto* node = dyn_cast<MaterializeTemporaryExpr>(expression)) return node->getSubExpr();
  if (const auto* node = dyn_cast<CXXBindTemporaryExpr>(expression)) return node->getSubExpr();
  return nullptr;
}

}  // namespace

Origins ColumnTracer::invoke(const FunctionDecl* function, std::vector<Origins> arguments,
                             const Origins& self) {
  const bool recurses =
      llvm::is_contained(llvm::map_range(frames_, std::mem_fn(&Frame::function)), function);
  if (recurses || has_directive(unit_, function)) throw Untraceable();
  Frame& frame = frames_.emplace_back(Frame{function, self});
  arguments.resize(function->getNumParams());
  for (unsigned i = 0; i < function->getNumParams(); ++i) {
    frame.variables[function->getParamDecl(i)] = std::move(arguments[i]);
  }
  if (const auto* constructor = dyn_cast<CXXConstructorDecl>(function)) {
    for (const CXXCtorInitializer* each : constructor->inits()) use(each->getInit());
  }
  trace(function->getBody());
  if (on_traced) on_traced(function);
  Origins result = frame.result.value_or(Origins());
  frames_.pop_back();
  return result;
}

void ColumnTracer::read(const Origins& value) { use(value, false); }

void ColumnTracer::use(const Origins& value, bool may_write) {
  for (const int column : value) {
    if (column == StageFlow::kComputed) continue;
    reads_[column] = true;
    if (may_write) writes_[column] = true;
  }
}

void ColumnTracer::use(const Expr* expression) {
  use(evaluate(expression), is_writable(expression));
}

// Where the two differ, the choice between them reads both.
Origins ColumnTracer::merge(Origins a, const Origins& b, bool may_write) {
  if (a.size() != b.size()) {
    use(a, may_write);
    use(b, may_write);
    return {};
  }
  for (std::size_t i = 0; i < a.size(); ++i) {
    if (a[i] != b[i]) use({std::exchange(a[i], StageFlow::kComputed), b[i]}, may_write);
  }
  return a;
}

void ColumnTracer::trace(const Stmt* statement) {
  if (statement == nullptr) return;
  Frame& frame = frames_.back();
  if (const auto* expression = dyn_cast<Expr>(statement)) return use(expression);
  if (const auto* declaration = dyn_cast<DeclStmt>(statement)) {
    for (const Decl* each : declaration->decls()) {
      if (const auto* variable = dyn_cast<VarDecl>(each)) declare(variable);
    }
    return;
  }
  const auto* exit = dyn_cast<ReturnStmt>(statement);
  if (exit == nullptr || exit->getRetValue() == nullptr || frame.open_lambdas != 0) {
    return trace_children(statement);
  }
  const Origins value = evaluate(exit->getRetValue());
  frame.result =
      frame.result ? merge(*frame.result, value, is_writable(exit->getRetValue())) : value;
}

void ColumnTracer::trace_children(const Stmt* statement) {
  for (const Stmt* child : statement->children()) trace(child);
}

void ColumnTracer::declare(const VarDecl* variable) {
  if (variable->getType()->isVariablyModifiedType()) throw Untraceable();
  Origins value = variable->getInit() != nullptr ? evaluate(variable->getInit()) : Origins();
  if (!variable->hasLocalStorage()) use(std::exchange(value, {}), true);
  frames_.back().variables[variable] = std::move(value);
  if (const auto* decomposition = dyn_cast<DecompositionDecl>(variable)) {
    for (const BindingDecl* binding : decomposition->bindings()) {
      if (binding->getHoldingVar() != nullptr) declare(binding->getHoldingVar());
    }
  }
}

// A lambda's body is traced where it is written, since it names the variables around it. What it is
// called with is traced at the call.
void ColumnTracer::trace_lambda(const LambdaExpr* lambda) {
  for (const LambdaCapture& capture : lambda->captures()) {
    if (lambda->isInitCapture(&capture)) declare(cast<VarDecl>(capture.getCapturedVar()));
  }
  Frame& frame = frames_.back();
  ++frame.open_lambdas;
  for (const FunctionDecl* body : call_operators(lambda->getLambdaClass())) {
    for (const ParmVarDecl* parameter : body->parameters()) frame.variables[parameter] = {};
    trace(body->getBody());
  }
  --frame.open_lambdas;
}

Origins ColumnTracer::named(const ValueDecl* decl) {
  if (const auto* binding = dyn_cast<BindingDecl>(decl)) return evaluate(binding->getBinding());
  const Frame& frame = frames_.back();
  if (const auto found = frame.variables.find(decl); found != frame.variables.end()) {
    return found->second;
  }
  const auto* variable = dyn_cast<VarDecl>(decl);
  if (variable != nullptr && !variable->isInitCapture() &&
      frame.function->Encloses(variable->getDeclContext())) {
    throw Untraceable();
  }
  return {};
}

Origins ColumnTracer::slice(const Origins& whole, std::size_t offset, QualType part) {
  if (!has_input(whole)) return {};
  const std::optional<std::size_t> width = layouts_.width_of(part);
  if (!width || offset + *width > whole.size()) throw Untraceable();
  return llvm::ArrayRef(whole).slice(offset, *width);
}

Origins ColumnTracer::element(const Origins& whole, QualType type, std::size_t index) {
  if (!has_input(whole)) return {};
  const CXXRecordDecl* record = type.getNonReferenceType()->getAsCXXRecordDecl();
  return slice(whole, layouts_.offset_of_element(record, index), type_arguments(record)[index]);
}

Origins ColumnTracer::convert(Origins value, QualType from, QualType to) {
  const bool is_same =
      unit_.ast().hasSameUnqualifiedType(from.getNonReferenceType(), to.getNonReferenceType());
  if (is_same || (is_text(from) && is_text(to))) return value;
  use(value, from->isLValueReferenceType() && !from.getNonReferenceType().isConstQualified());
  return {};
}

Origins ColumnTracer::assemble(QualType whole, const std::vector<Origins>& parts,
                               const std::vector<QualType>& types) {
  if (llvm::none_of(parts, has_input)) return {};
  Origins all;
  for (std::size_t i = 0; i < parts.size(); ++i) {
    const std::size_t end = all.size() + layouts_.width_of(types[i]).value_or(0);
    llvm::append_range(all, parts[i]);
    if (parts[i].empty()) all.resize(end, StageFlow::kComputed);
  }
  if (layouts_.width_of(whole) == all.size()) return all;
  use(all, true);  // it may hold references
  return {};
}

Origins ColumnTracer::member(const MemberExpr* access) {
  const Origins object =
      access->isArrow() ? pointee(access->getBase()) : evaluate(access->getBase());
  if (!has_input(object)) return {};
  if (const auto* field = dyn_cast<FieldDecl>(access->getMemberDecl())) {
    return slice(object, layouts_.offset_of_field(field), field->getType());
  }
  use(object, true);
  return {};
}

Origins ColumnTracer::base_of(Origins value, const CastExpr* conversion) {
  QualType type = conversion->getSubExpr()->getType();
  if (type->isPointerType()) type = type->getPointeeType();
  for (const CXXBaseSpecifier* base : conversion->path()) {
    const CXXRecordDecl* record = type->getAsCXXRecordDecl();
    type = base->getType();
    if (!has_input(value)) break;
    if (!unit_.is_users(record)) {
      use(value, !conversion->getType().isConstQualified());
      return {};
    }
    value = slice(value, layouts_.offset_of_base(record, type->getAsCXXRecordDecl()), type);
  }
  return value;
}

// What a pointer points at, if that is `this` or the value of an optional.
Origins ColumnTracer::pointee(const Expr* pointer) {
  pointer = pointer->IgnoreParens();
  if (isa<CXXThisExpr>(pointer)) return frames_.back().self;
  if (const auto* conversion = dyn_cast<ImplicitCastExpr>(pointer)) {
    if (conversion->getCastKind() == CK_NoOp) return pointee(conversion->getSubExpr());
    if (!conversion->path_empty()) return base_of(pointee(conversion->getSubExpr()), conversion);
  }
  const auto* arrow = dyn_cast<CXXOperatorCallExpr>(pointer);
  if (arrow != nullptr && arrow->getOperator() == OO_Arrow &&
      is_class(arrow->getArg(0)->getType(), "std", {"optional"})) {
    const Origins optional = evaluate(arrow->getArg(0));
    read(slice(optional, 0, unit_.ast().BoolTy));
    return slice(optional, 1, arrow->getType()->getPointeeType());
  }
  use(pointer);
  return {};
}

Origins ColumnTracer::converted(const CastExpr* conversion) {
  const Expr* operand = conversion->getSubExpr();
  Origins value = evaluate(operand);
  if (!has_input(value)) return {};
  switch (conversion->getCastKind()) {
    case CK_NoOp:
      if (is_writable(conversion) && !is_writable(operand)) throw Untraceable();
      [[fallthrough]];
    case CK_LValueToRValue:
    case CK_ConstructorConversion:
    case CK_UserDefinedConversion: return value;
    case CK_DerivedToBase:
    case CK_UncheckedDerivedToBase: return base_of(value, conversion);
    case CK_ToVoid: return {};
    default:
      if (conversion->isGLValue()) throw Untraceable();
      use(value, is_writable(operand));
      return {};
  }
}

Origins ColumnTracer::evaluate(const Expr* expression) {
  constexpr std::size_t kMostSteps = 200'000;  // inlining can take exponential time
  if (++steps_ > kMostSteps) throw Untraceable();
  if (const Expr* inner = unwrapped(expression)) return evaluate(inner);
  if (const auto* node = dyn_cast<DeclRefExpr>(expression)) return named(node->getDecl());
  if (const auto* node = dyn_cast<MemberExpr>(expression)) return member(node);
  if (const auto* node = dyn_cast<CastExpr>(expression)) return converted(node);
  if (const auto* node = dyn_cast<InitListExpr>(expression)) return initialize(node);
  if (const auto* node = dyn_cast<CXXConstructExpr>(expression)) return construct(node);
  if (const auto* node = dyn_cast<CallExpr>(expression)) return call(node);
  if (const auto* choice = dyn_cast<ConditionalOperator>(expression)) {
    use(choice->getCond());
    const Origins first = evaluate(choice->getTrueExpr());
    return merge(first, evaluate(choice->getFalseExpr()), is_writable(choice));
  }
  const auto* unary = dyn_cast<UnaryOperator>(expression);
  if (unary != nullptr && unary->getOpcode() == UO_Deref) return pointee(unary->getSubExpr());
  // A pointer to one field can be moved to the next.
  if (unary != nullptr && unary->getOpcode() == UO_AddrOf) {
    if (has_input(evaluate(unary->getSubExpr()))) throw Untraceable();
  } else if (isa<CXXThisExpr>(expression)) {
    if (has_input(frames_.back().self)) throw Untraceable();
  } else if (const auto* lambda = dyn_cast<LambdaExpr>(expression)) {
    trace_lambda(lambda);
  } else {
    trace_children(expression);
  }
  return {};
}

}  // namespace hmrc::pushdown
