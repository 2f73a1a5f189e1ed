#include "analysis/simd/builder.hpp"

#include <fmt/format.h>
#include <llvm/Support/SaveAndRestore.h>

#include <cmath>

#include "analysis/ast/clang_versions.hpp"
#include "analysis/ast/unit.hpp"
#include "model/scope_exit.hpp"

namespace hmrc::lanes {
namespace {

using namespace clang;

std::string real_text(double value) {
  if (std::isnan(value)) refuse("it names a NaN");
  if (std::isinf(value)) return value > 0 ? "__builtin_inf()" : "-__builtin_inf()";
  return fmt::format("{:#}", value);
}

// Whether the class is just its fields, all of which lane code may name.
bool is_open(const CXXRecordDecl* record) {
  const auto is_empty = [](const CXXBaseSpecifier& base) {
    return base.getType()->getAsCXXRecordDecl()->isEmpty();
  };
  return record != nullptr && !record->isUnion() && llvm::all_of(record->bases(), is_empty) &&
         llvm::all_of(record->fields(), [](const FieldDecl* field) {
           return field->getAccess() == AS_public && !field->isBitField() &&
                  !plain_name(field).empty();
         });
}

bool is_closure(QualType type) {
  const CXXRecordDecl* record = type->getAsCXXRecordDecl();
  return record != nullptr && record->isLambda();
}

// The members, with $0, $1 ... for the indices, which are added to `indices`.
std::string path_of(const Place& place, std::vector<Id>& indices) {
  std::string path = place.root;
  for (const auto& step : place.steps) {
    if (const auto* name = std::get_if<std::string>(&step)) {
      path += "." + *name;
    } else {
      path += fmt::format("[${}]", indices.size());
      indices.push_back(std::get<Id>(step));
    }
  }
  return path;
}

}  // namespace

bool is_number(QualType type) { return type->isArithmeticType() || type->isEnumeralType(); }

bool is_nearest_point(const FunctionDecl* function) {
  const auto* owner = dyn_cast<CXXRecordDecl>(function->getDeclContext());
  return owner != nullptr && is_within(owner, "hmr") && plain_name(owner) == "PointSet" &&
         plain_name(function) == "nearest";
}

std::optional<Sequence> as_sequence(QualType type, const ASTContext& ast) {
  if (const ConstantArrayType* array = ast.getAsConstantArrayType(type)) {
    return Sequence{array->getElementType(), array->getZExtSize(), false};
  }
  const CXXRecordDecl* record = type->getAsCXXRecordDecl();
  if (record == nullptr || !(is_within(record, "std") || is_within(record, "hmr"))) return {};
  const StringRef name = plain_name(record);
  if (name == "Str") return Sequence{ast.CharTy, {}, true, true};
  if (!llvm::is_contained({"array", "vector", "basic_string", "Span", "Collected"}, name))
    return {};
  Sequence sequence{type_arguments(record).front(), {}, name == "Span"};
  if (name == "array") {
    const auto& arguments = cast<ClassTemplateSpecializationDecl>(record)->getTemplateArgs();
    sequence.size = arguments[1].getAsIntegral().getZExtValue();
  }
  return sequence;
}

std::optional<Place> find_capture(const Captures& captures, Capture::Kind kind, StringRef name) {
  int index = 0;
  for (const Capture& capture : captures.lambda->captures) {
    if (capture.is_pack) refuse("it captures a pack");
    if (capture.kind == kind && (kind == Capture::Kind::kObject || capture.name == name)) {
      if (captures.holder.empty()) return Place{name_in_body(capture)};
      return Place{fmt::format("::hmr::detail::capture_of<{}>({})", index, captures.holder)};
    }
    index += capture.kind == Capture::Kind::kConstant ? 0 : 1;
  }
  return std::nullopt;
}

Type Builder::type_of(QualType type) const {
  if (const auto* named = type->getAs<EnumType>()) type = named->getDecl()->getIntegerType();
  if (type->isBooleanType()) return kInt;
  const auto bits = type->isBuiltinType() ? static_cast<unsigned>(ast_.getTypeSize(type)) : 0;
  if (type->isRealFloatingType() && (bits == 32 || bits == 64)) return {Type::Kind::kReal, bits};
  if (!type->isIntegerType() || bits == 0 || bits > 64) {
    refuse("it computes with a '" +
           type.getUnqualifiedType().getAsString(ast_.getPrintingPolicy()) + "'");
  }
  return {type->isSignedIntegerType() ? Type::Kind::kSigned : Type::Kind::kUnsigned, bits};
}

Id Builder::constant(Type type, std::int64_t value) {
  const bool is_large = value == INT64_MIN || (value < 0 && type.kind == Type::Kind::kUnsigned);
  const std::string digits =
      is_large ? fmt::format("{:#x}", static_cast<std::uint64_t>(value)) : std::to_string(value);
  const std::string text = type == kInt && value >= 0 ? digits : spell(type) + "(" + digits + ")";
  const double size = type.kind == Type::Kind::kUnsigned
                          ? static_cast<double>(static_cast<std::uint64_t>(value))
                          : static_cast<double>(value);
  return code_.add({.type = type, .literal = Literal{text, size}});
}

Id Builder::constant(Type type, const APValue& value) {
  if (value.isInt()) {
    const llvm::APSInt wide = value.getInt().extOrTrunc(64);
    return constant(type, static_cast<std::int64_t>(wide.getZExtValue()));
  }
  const double real = value.getFloat().convertToDouble();
  return code_.add(
      {.type = type, .literal = Literal{spell(type) + "(" + real_text(real) + ")", real}});
}

Id Builder::operate(Operation::Kind kind, Type type, std::string pattern,
                    std::vector<Id> operands) {
  constexpr std::size_t kMostRegisters = 4000;
  if (code_.registers.size() > kMostRegisters) refuse("it is too long, with all that it calls");
  const Id result = code_.add({type});
  block_->emplace_back(Operation{kind, result, std::move(pattern), std::move(operands)});
  return result;
}

Id Builder::convert(Id number, Type type) {
  return operate(Operation::Kind::kCopy, type, "$0", {number});
}

Variable Builder::declare(Id value) {
  const Id variable = code_.add({.type = code_.registers[value].type, .is_variable = true});
  block_->emplace_back(Assignment{variable, value, true});
  return {variable};
}

Variable Builder::declare_array(Type type, std::size_t elements) {
  constexpr std::size_t kMostElements = 256;  // they lie on the stack, once for each lane
  if (elements == 0 || elements > kMostElements) refuse("it has an array of over 256 elements");
  const Id array =
      code_.add({.type = type, .elements = elements, .is_variable = true, .varies = true});
  block_->emplace_back(Assignment{array, constant(type, 0), true});
  return {array};
}

Variable Builder::declare_output(Type type, std::size_t elements) {
  // The scope of the lambda's body is added only when it is whole, and so comes after these.
  const llvm::SaveAndRestore outermost(block_, &code_.body);
  const Variable output =
      elements == 0 ? declare(constant(type, 0)) : declare_array(type, elements);
  code_.registers[output.id].varies = true;
  return output;
}

void Builder::set(Variable variable, Id value) {
  block_->emplace_back(Assignment{variable.id, value, false, variable.index});
}

void Builder::fill(Block& block, Action action) {
  const llvm::SaveAndRestore within(block_, &block);
  action();
}

void Builder::branch(Id condition, Action then, Action otherwise) {
  Branch made{condition, {}, {}};
  const ScopeExit add([&] { block_->emplace_back(std::move(made)); });
  fill(made.then, then);
  fill(made.otherwise, otherwise);
}

void Builder::scope(llvm::function_ref<void(Label)> fill_scope) {
  Scope made{++labels_, {}};
  fill(made.body, [&] { fill_scope(made.label); });
  block_->emplace_back(std::move(made));
}

void Builder::loop(Action fill_loop) {
  Loop made;
  fill(made.body, fill_loop);
  block_->emplace_back(std::move(made));
}

void Builder::count_to(std::size_t count, llvm::function_ref<void(Id)> fill_round) {
  scope([&](Label end) {
    const Variable counter = declare(constant(kLong, 0));
    loop([&] {
      const Id index = convert(counter.id, kLong);
      const Id limit = constant(kLong, static_cast<std::int64_t>(count));
      const Id is_done = operate(Operation::Kind::kPlain, kInt, "$0 == $1", {index, limit});
      block_->emplace_back(Exit{end, is_done});
      fill_round(index);
      set(counter, operate(Operation::Kind::kPlain, kLong, "$0 + 1", {index}));
    });
  });
}

Id Builder::input(const std::string& path, Type type, bool is_row) {
  const auto known = std::ranges::find(code_.inputs, path, &Input::path);
  if (known != code_.inputs.end()) return known->target;
  const Id target = code_.add({.type = type, .name = "record", .varies = !is_row});
  code_.inputs.push_back({target, path, is_row});
  return target;
}

Id Builder::load(const Place& place, Type type) {
  std::vector<Id> indices;
  const std::string path = path_of(place, indices);
  if (!place.is_record) {
    const auto kind = indices.empty() ? Operation::Kind::kPlain : Operation::Kind::kLoad;
    return operate(kind, type, spell(type) + "(" + path + ")", indices);
  }
  if (indices.empty()) return input(path, type, false);
  if (indices.size() > 1 || !path.ends_with(']')) {
    refuse("the record has an array of something other than numbers");
  }
  const Id row = input(path.substr(0, path.rfind('[')), type, true);
  return operate(Operation::Kind::kOwnLoad, type, "$0[$1][hmr_lane]", {row, indices[0]});
}

Id Builder::number(const Value& value, QualType type) {
  if (const auto* number = value.as<Number>()) return number->id;
  if (const auto* place = value.as<Place>()) return load(*place, type_of(type));
  const auto* variable = value.as<Variable>();
  if (variable == nullptr) refuse("it uses a value that hmrc cannot follow");
  if (!variable->index) return convert(variable->id, type_of(type));
  return operate(Operation::Kind::kOwnLoad, type_of(type), "$0[$1][hmr_lane]",
                 {variable->id, *variable->index});
}

Pointer Builder::pointer(const Value& value) {
  const auto* held = value.as<Pointer>();
  if (held == nullptr) refuse("it uses a pointer that hmrc cannot follow");
  if (!held->offset) return *held;
  return {held->target, convert(*held->offset, kLong)};
}

Value Builder::member(const Value& object, const FieldDecl* field) {
  if (const auto* local = object.as<Object>()) {
    const auto found = llvm::find(local->keys, field);
    if (found != local->keys.end()) return local->values[found - local->keys.begin()];
  }
  const std::string name = field->getNameAsString();
  if (const auto* self = object.as<Captures>()) {
    if (auto own = find_capture(*self, Capture::Kind::kMember, name)) return *own;
    const auto whole = find_capture(*self, Capture::Kind::kObject, "");
    // The lambda stands in a method, and so may name what is private.
    if (whole && self->holder.empty()) return Place{whole->root, false, {name}};
  }
  const QualType owner = type_of_tag(field->getParent());
  const auto* place = object.as<Place>();
  const std::optional<Sequence> sequence = as_sequence(owner, ast_);
  if (place != nullptr && sequence && sequence->is_view) {
    if (field->getType()->isPointerType()) return pointer_to(object, constant(kLong, 0));
    return Number{size_of(object, owner)};
  }
  if (place == nullptr || sequence || field->getAccess() != AS_public || name.empty()) {
    refuse("it reaches into a '" + owner.getAsString(ast_.getPrintingPolicy()) +
           "', whose members are not public");
  }
  Place part = *place;
  part.steps.emplace_back(name);
  return part;
}

Value Builder::element(const Value& sequence, Id index) {
  if (const auto* array = sequence.as<Variable>()) return Variable{array->id, index};
  if (sequence.as<Place>() == nullptr) refuse("it indexes something that hmrc cannot follow");
  Place place = *sequence.as<Place>();
  place.steps.emplace_back(index);
  return place;
}

Id Builder::size_of(const Value& sequence, QualType type) {
  const std::optional<Sequence> shape = as_sequence(type, ast_);
  if (shape && shape->size) return constant(kSize, static_cast<std::int64_t>(*shape->size));
  const auto* place = sequence.as<Place>();
  if (!shape || place == nullptr) refuse("it uses a container that hmrc cannot follow");
  if (!place->is_record) {
    Place size = *place;
    size.steps.emplace_back("size()");
    return load(size, kSize);
  }
  if (shape->is_text) refuse("it goes through the record's text, whose lengths differ");
  std::vector<Id> indices;
  const std::string path = path_of(*place, indices);
  if (!indices.empty()) refuse("the record has an array of something other than numbers");
  const Id row = input(path, type_of(shape->element), true);
  return operate(Operation::Kind::kPlain, kSize, "$0.size()", {row});
}

std::optional<Id> Builder::nearest_point(const Value& set, const Pointer& point, Id count,
                                         Type type) {
  const auto* points = set.as<Place>();
  const auto* record = point.target->as<Place>();
  if (points == nullptr || points->is_record || record == nullptr || !record->is_record ||
      !point.offset) {
    return std::nullopt;
  }
  std::vector<Id> operands;
  const std::string path = path_of(*record, operands);
  if (!operands.empty()) return std::nullopt;
  operands = {input(path, type, true), *point.offset};
  const std::string pattern =
      fmt::format("::hmr::detail::nearest_in_lanes({}, &$0[$1])", path_of(*points, operands));
  Place width = *points;
  width.steps.emplace_back("width()");
  branch(
      operate(Operation::Kind::kPlain, kInt, "$0 != $1", {count, load(width, kSize)}),
      [&] { block_->emplace_back(Bailout()); }, [] {});
  return operate(Operation::Kind::kGroup, kSize, pattern, operands);
}

Value Builder::follow(const Pointer& pointer) {
  return pointer.offset ? element(*pointer.target, *pointer.offset) : *pointer.target;
}

Pointer Builder::address_of(const Value& value) {
  if (value.as<Number>() != nullptr) refuse("it takes the address of one of two numbers");
  if (const auto* local = value.as<Variable>(); local != nullptr && local->index) {
    return pointer_to(Variable{local->id}, local->index);
  }
  const auto* place = value.as<Place>();
  if (place == nullptr || place->steps.empty() ||
      !std::holds_alternative<Id>(place->steps.back())) {
    return pointer_to(value);
  }
  Place sequence = *place;
  sequence.steps.pop_back();
  return pointer_to(sequence, std::get<Id>(place->steps.back()));
}

Value Builder::copy(const Value& from, QualType type) {
  if (from.as<Pointer>() != nullptr) {
    Pointer own = pointer(from);
    if (own.offset) own.offset = declare(*own.offset).id;
    return own;
  }
  if (from.as<Nothing>() != nullptr || from.as<Emitter>() != nullptr) return from;
  if (is_number(type)) return declare(number(from, type));
  if (const auto* object = from.as<Object>()) {
    if (is_closure(type)) return from;  // its copies never change
    Object own{object->keys, {}};
    for (const auto& [key, value] : llvm::zip(object->keys, object->values)) {
      const bool refers = key->getType()->isReferenceType();
      own.values.push_back(refers ? value : copy(value, key->getType()));
    }
    return own;
  }
  if (from.as<Variable>() != nullptr) {
    Value own = blank(type);
    assign(own, from, type);
    return own;
  }
  // What cannot be taken apart stands for its own copy, which is refused if it is ever written to.
  const CXXRecordDecl* record = type->getAsCXXRecordDecl();
  if (from.as<Place>() == nullptr || as_sequence(type, ast_) || !is_open(record)) return from;
  Object own;
  for (const FieldDecl* field : record->fields()) {
    own.keys.push_back(field);
    own.values.push_back(copy(member(from, field), field->getType()));
  }
  return own;
}

Value Builder::blank(QualType type) {
  if (is_number(type)) return declare(constant(type_of(type), 0));
  if (const auto sequence = as_sequence(type, ast_); sequence && sequence->size) {
    return declare_array(type_of(sequence->element), *sequence->size);
  }
  const CXXRecordDecl* record = type->getAsCXXRecordDecl();
  if (!is_open(record)) return Nothing();
  Object object;
  for (const FieldDecl* field : record->fields()) {
    object.keys.push_back(field);
    object.values.push_back(blank(field->getType()));
  }
  return object;
}

void Builder::assign(const Value& to, const Value& from, QualType type) {
  const std::optional<Sequence> sequence = as_sequence(type, ast_);
  if (const auto* variable = to.as<Variable>()) {
    if (!sequence) return set(*variable, number(from, type));
    return count_to(code_.registers[variable->id].elements, [&](Id index) {
      set({variable->id, index}, number(element(from, index), sequence->element));
    });
  }
  if (const auto* object = to.as<Object>(); object != nullptr && !is_closure(type)) {
    for (const auto& [key, value] : llvm::zip(object->keys, object->values)) {
      assign(value, member(from, cast<FieldDecl>(key)), key->getType());
    }
    return;
  }
  const auto* moving = to.as<Pointer>();
  if (moving == nullptr) refuse("it assigns to a pointer, a view or a copy of an array");
  const Pointer value = pointer(from);
  if (!moving->offset || !value.offset || !(*moving->target == *value.target)) {
    refuse("it moves a pointer from one array to another");
  }
  set({*moving->offset}, *value.offset);
}

}  // namespace hmrc::lanes
