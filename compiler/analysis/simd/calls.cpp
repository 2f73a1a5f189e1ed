#include <clang/Basic/Builtins.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "analysis/simd/translator.hpp"
#include "model/scope_exit.hpp"

namespace hmrc::lanes {
namespace {

using namespace clang;

int count_returns(const Stmt* statement) {
  if (statement == nullptr || isa<Expr>(statement)) return 0;
  int count = isa<ReturnStmt>(statement) ? 1 : 0;
  for (const Stmt* child : statement->children()) count += count_returns(child);
  return count;
}

Operation::Kind kind_of_builtin(StringRef name) {
  const auto is = [&](std::initializer_list<StringRef> names) {
    return llvm::is_contained(names, name) ||
           (name.ends_with("f") && llvm::is_contained(names, name.drop_back()));
  };
  if (is({"pow"})) return Operation::Kind::kPower;
  return is({"sqrt", "fabs", "abs", "labs", "llabs", "floor", "ceil", "trunc", "rint", "nearbyint",
             "copysign", "isnan", "isinf", "isfinite"})
             ? Operation::Kind::kPlain
             : Operation::Kind::kLibrary;
}

bool copies_or_moves(const CXXMethodDecl* method) {
  return method->isCopyAssignmentOperator() || method->isMoveAssignmentOperator();
}

}  // namespace

Value Translator::call(const CallExpr* expression) {
  const FunctionDecl* function = expression->getDirectCallee();
  if (function == nullptr) refuse("it calls through a pointer");
  if (function->isNoReturn()) {
    build_.block().emplace_back(Bailout());
    return Nothing();
  }
  if (std::optional<Value> known = builtin(expression)) return *known;
  if (is_within(function, "hmr") && plain_name(function) == "sum_of_terms" &&
      llvm::all_of(frames_, [](const Frame& each) { return each.loops.empty(); })) {
    refuse("it calls hmr::dot or its like, which has SIMD code of its own");
  }

  ArrayRef<const Expr*> arguments(expression->getArgs(), expression->getNumArgs());
  const auto* method = dyn_cast<CXXMethodDecl>(function);
  const auto* operation = dyn_cast<CXXOperatorCallExpr>(expression);
  if (operation != nullptr) {
    const CXXRecordDecl* first = arguments[0]->getType()->getAsCXXRecordDecl();
    if (first != nullptr && plain_name(first) == "__normal_iterator") {
      return on_iterator(operation, evaluate(arguments[0]));
    }
  }
  if (method == nullptr || method->isStatic()) return inline_body(enter(function, {}, arguments));
  if (method->isVirtual()) refuse("it calls a virtual function");

  const auto* by_name = dyn_cast<CXXMemberCallExpr>(expression);
  const Expr* receiver = by_name != nullptr ? by_name->getImplicitObjectArgument() : arguments[0];
  if (by_name == nullptr) arguments = arguments.drop_front();
  if (receiver == nullptr) refuse("it calls through a pointer");
  Value object = evaluate(receiver);
  if (receiver->getType()->isPointerType()) object = Builder::follow(build_.pointer(object));
  if (object.as<Emitter>() != nullptr) {
    if (!is_outermost()) refuse("it emits or adds within a loop or a function");
    for (const Expr* each : arguments) evaluate(each);
    ++emitter_calls_;
    return Nothing();
  }
  if (copies_or_moves(method) && method->isTrivial()) {
    build_.assign(object, evaluate(arguments[0]), method->getFunctionObjectParameterType());
    return object;
  }
  if (plain_name(method->getParent()) == "PointSet" && is_within(method, "hmr")) {
    return on_point_set(method, object, arguments);
  }
  if (std::optional<Value> known = on_sequence(method, object, arguments)) return *known;
  return inline_body(enter(function, object, arguments));
}

std::optional<Value> Translator::builtin(const CallExpr* expression) {
  const unsigned id = expression->getDirectCallee()->getBuiltinID();
  if (id == 0) return std::nullopt;
  const Builtin::Context& builtins = unit_.ast().BuiltinInfo;
  const std::string spelt(builtins.getName(id));
  StringRef name = spelt;
  name.consume_front("__builtin_");
  if (llvm::is_contained({"move", "forward", "move_if_noexcept", "as_const", "expect"}, name)) {
    return evaluate(expression->getArg(0));
  }
  if (name.ends_with("addressof")) return Builder::address_of(evaluate(expression->getArg(0)));
  if (!builtins.isConst(id) && !builtins.isConstWithoutErrnoAndExceptions(id) &&
      !builtins.isConstWithoutExceptions(id)) {
    refuse("it calls " + name.str());
  }
  std::vector<Id> operands;
  std::vector<std::string> holes;
  for (const Expr* argument : expression->arguments()) {
    holes.push_back(fmt::format("${}", operands.size()));
    operands.push_back(number(argument));
  }
  return Number{build_.operate(kind_of_builtin(name), build_.type_of(expression->getType()),
                               fmt::format("__builtin_{}({})", name.str(), fmt::join(holes, ", ")),
                               operands)};
}

// A view that the lambda has made is an Object, whose methods are inlined as any others.
std::optional<Value> Translator::on_sequence(const CXXMethodDecl* method, const Value& object,
                                             ArrayRef<const Expr*> arguments) {
  const QualType type = method->getFunctionObjectParameterType();
  const std::optional<Sequence> sequence = as_sequence(type, unit_.ast());
  if (!sequence || object.as<Object>() != nullptr) return std::nullopt;
  const StringRef name = plain_name(method);
  const auto size = [&] { return build_.size_of(object, type); };
  const auto zero = [&] { return build_.constant(kSize, 0); };
  const auto element = [&](Id index) {
    Value found = Builder::element(object, index);
    const QualType given = method->getReturnType();
    if (given->isReferenceType()) return found;
    return is_number(given) ? Number{build_.number(found, given)} : build_.copy(found, given);
  };
  if (name == "size" || name == "length") return Number{size()};
  if (name == "empty") return Number{arithmetic(BO_EQ, kInt, size(), zero())};
  if (name == "data" || name == "begin" || name == "cbegin") {
    return pointer_to(object, build_.constant(kLong, 0));
  }
  if (name == "end" || name == "cend") return pointer_to(object, build_.convert(size(), kLong));
  if (name == "front") return element(zero());
  if (name == "back") return element(arithmetic(BO_Sub, kSize, size(), build_.constant(kSize, 1)));
  if (name != "at" && method->getOverloadedOperator() != OO_Subscript) return std::nullopt;
  const Id index = number(arguments[0]);
  if (name == "at") {
    build_.branch(
        arithmetic(BO_GE, kInt, index, size()), [&] { build_.block().emplace_back(Bailout()); },
        [] {});
  }
  return element(index);
}

Value Translator::on_point_set(const CXXMethodDecl* method, const Value& set,
                               ArrayRef<const Expr*> arguments) {
  const std::string name = method->getNameAsString();
  if (const auto* whole = set.as<Place>();
      whole != nullptr && (name == "size" || name == "width")) {
    Place part = *whole;
    part.steps.emplace_back(name + "()");
    return Number{build_.number(part, method->getReturnType())};
  }
  if (!is_nearest_point(method))
    refuse("it calls PointSet::" + name + ", which has SIMD code of its own");
  const QualType span = method->getParamDecl(0)->getType();
  const Value point = evaluate(arguments[0]);
  const auto data = span->getAsCXXRecordDecl()->field_begin();
  const auto size = std::next(data);
  const std::optional<Id> index =
      build_.nearest_point(set, build_.pointer(build_.member(point, *data)),
                           build_.number(build_.member(point, *size), size->getType()),
                           build_.type_of(data->getType()->getPointeeType()));
  if (!index) refuse("the point that it gives to PointSet::nearest is no part of the record");
  ++open_loops_;
  return Number{*index};
}

Value Translator::on_iterator(const CXXOperatorCallExpr* expression, const Value& iterator) {
  const QualType type = expression->getArg(0)->getType();
  const OverloadedOperatorKind name = expression->getOperator();
  if (name == OO_Star) return Builder::follow(build_.pointer(iterator));
  if (name == OO_Arrow) return build_.pointer(iterator);
  if (name == OO_PlusPlus || name == OO_MinusMinus) {
    return step(iterator, type, name == OO_PlusPlus, expression->getNumArgs() == 1);
  }
  const Expr* second = expression->getArg(1);
  const Value other = is_number(second->getType()) ? Number{number(second)} : evaluate(second);
  if (name == OO_Subscript)
    return Builder::follow(build_.pointer(on_pointers(BO_Add, iterator, other)));
  const BinaryOperatorKind code = BinaryOperator::getOverloadedOpcode(name);
  if (!BinaryOperator::isAssignmentOp(code)) return on_pointers(code, iterator, other);
  build_.assign(iterator,
                code == BO_Assign ? other
                                  : on_pointers(BinaryOperator::getOpForCompoundAssignment(code),
                                                iterator, other),
                type);
  return iterator;
}

Value Translator::construct(const CXXConstructExpr* expression) {
  const CXXConstructorDecl* constructor = expression->getConstructor();
  const QualType type = expression->getType();
  const ArrayRef<const Expr*> arguments(expression->getArgs(), expression->getNumArgs());
  if (constructor->isTrivial()) {
    return arguments.empty() ? build_.blank(type) : build_.copy(evaluate(arguments[0]), type);
  }
  if (type->isArrayType() || constructor->getParent()->isUnion()) {
    refuse("it makes a '" + unit_.name_of(type) + "'");
  }
  Frame& frame = frames_.emplace_back(enter(constructor, Object(), arguments));
  const ScopeExit leave_frame([&] { frames_.pop_back(); });
  const auto* definition = llvm::cast<CXXConstructorDecl>(frame.function);
  frame.self = definition->isDelegatingConstructor()
                   ? evaluate((*definition->init_begin())->getInit())
                   : initialize_fields(definition);
  build_.scope([&](Label end) {
    frame.end = end;
    execute(definition->getBody());
  });
  return frame.self;
}

Value Translator::initialize_fields(const CXXConstructorDecl* constructor) {
  const CXXRecordDecl* record = constructor->getParent();
  for (const CXXBaseSpecifier& base : record->bases()) {
    if (!base.getType()->getAsCXXRecordDecl()->isEmpty())
      refuse("it makes an object that has a base class");
  }
  Object object;
  for (const FieldDecl* field : record->fields()) {
    if (field->isBitField()) refuse("it has a bit-field or a union");
    const auto* const* given =
        llvm::find_if(constructor->inits(),
                      [&](const CXXCtorInitializer* each) { return each->getMember() == field; });
    object.values.push_back(given == constructor->init_end()
                                ? build_.blank(field->getType())
                                : initial((*given)->getInit(), field->getType()));
    object.keys.push_back(field);
    frames_.back().self = object;  // the next one may read it
  }
  return object;
}

Translator::Frame Translator::enter(const FunctionDecl* function, const Value& object,
                                    ArrayRef<const Expr*> arguments) {
  std::vector<Value> values;
  for (const auto& [parameter, argument] : llvm::zip(function->parameters(), arguments)) {
    values.push_back(initial(argument, parameter->getType()));
  }
  const std::string name = function->getNameAsString();
  if (!function->hasBody(function) || function->isVariadic()) refuse("it calls " + name);
  if (llvm::is_contained(llvm::map_range(frames_, std::mem_fn(&Frame::function)), function)) {
    refuse("it calls " + name + " recursively");
  }
  Frame frame{function};
  for (const auto& [parameter, value] : llvm::zip(function->parameters(), values)) {
    if (parameter->getType().isDestructedType() != QualType::DK_none) {
      refuse("it has a variable with a destructor");
    }
    frame.variables[parameter] = value;
  }
  const auto* owner = dyn_cast<CXXRecordDecl>(function->getDeclContext());
  if (owner == nullptr || !owner->isLambda()) {
    frame.self = object;
  } else if (const auto* own = object.as<Object>()) {
    for (const auto& [key, value] : llvm::zip(own->keys, own->values)) {
      (key == nullptr ? frame.self : frame.variables[key]) = value;
    }
  } else if (const auto* place = object.as<Place>();
             place != nullptr && place->steps.empty() && lambdas_.contains(owner)) {
    frame.captures = Captures{&unit_.program().lambdas[lambdas_.at(owner).text], place->root};
    frame.self = *frame.captures;
  }
  return frame;
}

// A function with one `return`, at its end, may give anything. Any other assigns to a result.
Value Translator::inline_body(Frame entered) {
  Frame& frame = frames_.emplace_back(std::move(entered));
  const ScopeExit leave_frame([&] { frames_.pop_back(); });
  const auto* body = dyn_cast<CompoundStmt>(frame.function->getBody());
  if (body == nullptr) refuse("it has a goto, a label or a try");
  const auto* last = dyn_cast_or_null<ReturnStmt>(body->body_back());
  if (last != nullptr && last->getRetValue() != nullptr && count_returns(body) == 1) {
    for (const Stmt* each : llvm::drop_end(body->body())) execute(each);
    return evaluate(last->getRetValue());
  }
  const QualType declared = frame.function->getReturnType();
  const QualType type = declared.getNonReferenceType();
  if (declared->isReferenceType() && !is_number(type)) {
    refuse("it calls " + frame.function->getNameAsString() + ", which chooses between objects");
  }
  frame.result = build_.blank(type);
  build_.scope([&](Label end) {
    frame.end = end;
    execute(body);
  });
  return is_number(type) ? Number{build_.number(frame.result, type)} : frame.result;
}

}  // namespace hmrc::lanes
