#include <clang/Lex/Lexer.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <set>

#include "analysis/simd/translator.hpp"

namespace hmrc::lanes {
namespace {

using namespace clang;

// A macro's argument may be used twice, or not at all.
std::optional<Range> own_text(const Unit& unit, const Stmt* statement, Range lambda) {
  const SourceManager& sources = unit.sources();
  const LangOptions& language = unit.ast().getLangOpts();
  const SourceLocation begin = statement->getBeginLoc();
  const SourceLocation end = statement->getEndLoc();
  if (begin.isInvalid() || end.isInvalid() || sources.isMacroArgExpansion(begin) ||
      (begin.isMacroID() && !Lexer::isAtStartOfMacroExpansion(begin, sources, language)) ||
      (end.isMacroID() && !Lexer::isAtEndOfMacroExpansion(end, sources, language))) {
    return std::nullopt;
  }
  const std::optional<Range> range = unit.expansion({begin, end});
  return range && lambda.contains(*range) ? range : std::nullopt;
}

// Calls `visit(path, variable)` for each number or array in a variable that the lambda can name.
void for_each_part(const std::string& path, const Value& value,
                   llvm::function_ref<void(const std::string&, Id)> visit) {
  if (const auto* variable = value.as<Variable>(); variable != nullptr && !variable->index) {
    visit(path, variable->id);
  } else if (const auto* object = value.as<Object>()) {
    for (const auto& [key, part] : llvm::zip(object->keys, object->values)) {
      if (isa_and_nonnull<FieldDecl>(key) && key->getAccess() == AS_public &&
          !key->getType().isConstQualified()) {
        for_each_part(path + "." + key->getNameAsString(), part, visit);
      }
    }
  }
}

std::string hole_for(Id id, Shortcut& shortcut) {
  shortcut.operands.push_back(id);
  return fmt::format("${}", shortcut.operands.size() - 1);
}

bool is_flat_struct(const Value& value, QualType type) {
  const auto* object = value.as<Object>();
  const CXXRecordDecl* record = type->getAsCXXRecordDecl();
  return object != nullptr && record != nullptr &&
         (record->isAggregate() || (is_within(record, "std") && plain_name(record) == "pair")) &&
         llvm::all_of(object->keys,
                      [](const ValueDecl* key) { return key->getType()->isBuiltinType(); });
}

}  // namespace

Translator::Mark Translator::mark() {
  return {build_.code().registers.size(), build_.block().size(), open_loops_, emitter_calls_};
}

std::string Translator::output(Id value, QualType type, Shortcut& shortcut) {
  const Variable kept = build_.declare_output(build_.type_of(type));
  build_.set(kept, value);
  return fmt::format("static_cast<{}>({}[hmr_lane])", unit_.name_of(type.getCanonicalType()),
                     hole_for(kept.id, shortcut));
}

// Expressions that give the lambda's variables what the lanes have assigned to them since `start`.
std::vector<std::string> Translator::write_back(const Mark& start, Shortcut& shortcut) {
  std::set<Id> changed;
  const auto since = llvm::drop_begin(build_.block(), start.statements);
  for_each_statement(since, [&](const Statement& statement) {
    const auto* assignment = statement.as<Assignment>();
    if (assignment != nullptr && assignment->variable < start.registers)
      changed.insert(assignment->variable);
  });
  std::vector<std::string> writes;
  const auto write = [&](const std::string& path, Id id) {
    if (changed.erase(id) == 0) return;
    const Register own = build_.code().registers[id];
    const Variable kept = build_.declare_output(own.type, own.elements);
    if (own.elements == 0) {
      build_.set(kept, build_.convert(id, own.type));
    } else {
      build_.count_to(own.elements, [&](Id index) {
        build_.set({kept.id, index}, build_.operate(Operation::Kind::kOwnLoad, own.type,
                                                    "$0[$1][hmr_lane]", {id, index}));
      });
    }
    writes.push_back(fmt::format("::hmr::detail::take_lane({}, {}, hmr_lane)", path,
                                 hole_for(kept.id, shortcut)));
  };
  std::set<StringRef> seen;  // an inner variable hides an outer one
  for (const VarDecl* variable : llvm::reverse(visible_)) {
    const StringRef name = plain_name(variable);
    if (!name.empty() && seen.insert(name).second && !isa<DecompositionDecl>(variable) &&
        !variable->getType().getNonReferenceType().isConstQualified()) {
      for_each_part(name.str(), frames_[0].variables.at(variable), write);
    }
  }
  if (!changed.empty()) refuse("its loop changes a pointer, or something that has no name there");
  return writes;
}

void Translator::shorten(const Stmt* statement, const Mark& start) {
  std::optional<Range> text = own_text(unit_, statement, text_);
  if (!text || emitter_calls_ != start.emitter_calls ||
      !isa<Expr, ForStmt, CXXForRangeStmt, WhileStmt, DoStmt>(statement)) {
    refuse(
        "it uses a loop's result in a way that hmrc cannot rewrite: give it a variable that is a "
        "number");
  }
  const SourceLocation last = unit_.sources().getExpansionRange(statement->getEndLoc()).getEnd();
  const auto next = Lexer::findNextToken(last, unit_.sources(), unit_.ast().getLangOpts());
  if (!isa<Expr>(statement) && next && next->is(tok::semi)) {
    text->end = unit_.sources().getFileOffset(next->getEndLoc());
  }
  Shortcut shortcut{text->begin, text->end, "", {}};
  std::vector<std::string> parts = write_back(start, shortcut);
  if (has_returned_) {
    const QualType type = frames_[0].function->getReturnType().getCanonicalType();
    std::string exit =
        fmt::format("if ({}[hmr_lane]) return", hole_for(has_returned_->id, shortcut));
    if (returned_) {
      exit += fmt::format(" static_cast<{}>({}[hmr_lane])", unit_.name_of(type),
                          hole_for(returned_->id, shortcut));
    }
    parts.insert(parts.begin(), exit);
  }
  has_returned_ = returned_ = std::nullopt;
  if (parts.empty()) parts.emplace_back("void()");
  shortcut.pattern = isa<Expr>(statement) ? fmt::format("({})", fmt::join(parts, ", "))
                                          : fmt::format("{{ {}; }}", fmt::join(parts, "; "));
  build_.code().shortcuts.push_back(std::move(shortcut));
  open_loops_ = start.open_loops;
}

// If no shortcut can replace this expression, one for an enclosing expression may.
void Translator::shorten(const Expr* expression, const Value& value, const Mark& start) {
  const QualType type = expression->getType();
  const std::optional<Range> text = own_text(unit_, expression, text_);
  const bool is_plain = is_number(type) && type->isBuiltinType();
  if (!text || !expression->isPRValue() || emitter_calls_ != start.emitter_calls ||
      !(is_plain || (isa<CallExpr>(expression) && is_flat_struct(value, type)))) {
    return;
  }
  const std::string call = unit_.text(*text);
  // Its type is spelt by its text, which must need no edit.
  const auto has_edit = [&](const Edit& edit) { return text->contains(edit.range); };
  const std::optional<Captures>& own = frames_[0].captures;
  if (!is_plain && (call.find_first_of("\n$[") != std::string::npos || !own ||
                    llvm::any_of(own->lambda->edits, has_edit))) {
    return;
  }
  Shortcut shortcut{text->begin, text->end, "", {}};
  std::vector<std::string> parts = write_back(start, shortcut);
  if (is_plain) {
    parts.push_back(output(build_.number(value, type), type, shortcut));
  } else {
    std::vector<std::string> fields;
    for (const auto& [key, part] :
         llvm::zip(value.as<Object>()->keys, value.as<Object>()->values)) {
      fields.push_back(output(build_.number(part, key->getType()), key->getType(), shortcut));
    }
    parts.push_back(fmt::format("decltype({}){{{}}}", call, fmt::join(fields, ", ")));
  }
  shortcut.pattern = fmt::format("({})", fmt::join(parts, ", "));
  build_.code().shortcuts.push_back(std::move(shortcut));
  open_loops_ = start.open_loops;
}

}  // namespace hmrc::lanes
