#include "analysis/device/device_edits.hpp"

#include <clang/AST/ExprCXX.h>
#include <clang/Lex/Lexer.h>

#include "analysis/ast/clang_versions.hpp"
#include "analysis/ast/instantiation.hpp"
#include "analysis/ast/walk.hpp"
#include "analysis/device/class_extras.hpp"
#include "analysis/device/library_names.hpp"

namespace hmrc {
namespace {

using namespace clang;

class DeviceEditor {
 public:
  DeviceEditor(Unit& unit, const SliceContents& needed)
      : unit_(unit), needed_(needed), names_(unit) {}

  void read(const Decl* text) {
    walk_text(text, {.on_statement = [&](const Stmt* node) { names_.note_use(node); },
                     .on_declaration = [&](const Decl* decl) { declaration(decl); },
                     .on_qualifier = [&](const NestedNameSpecifierLoc& each) { qualifier(each); },
                     .skips = [&](const Stmt* node) { return needed_.branches.is_put_off(node); }});
    names_.note_specialization(text);
  }

  void drop_body(const FunctionDecl* function) {
    if (!function->doesThisDeclarationHaveABody()) return;
    if (const auto body = unit_.expansion(function->getBody()->getSourceRange())) add({*body, ";"});
  }

  [[nodiscard]] std::vector<SlicePiece> library_pieces() const { return names_.pieces(); }

 private:
  void declaration(const Decl* decl) {
    if (decl->isImplicit() || !unit_.is_users(decl)) return;
    if (const auto* each = dyn_cast<FunctionDecl>(decl)) function(each);
    if (const auto* each = dyn_cast<VarDecl>(decl)) variable(each);
    if (const auto* each = dyn_cast<FieldDecl>(decl)) field(each);
  }

  void function(const FunctionDecl* function) {
    if (function->doesThisDeclarationHaveABody() && !function->isDependentContext() &&
        !function->isDefaulted()) {
      for_each_evaluated(function, [&](const Stmt* node) { constant(node, function); });
    }
    const auto is_defaulted = [](const FunctionDecl* each) { return each->isDefaulted(); };
    if (as_closure(dyn_cast<Decl>(function->getDeclContext())) == nullptr &&
        !isa<CXXDeductionGuideDecl>(function) && !function->isConsteval() &&
        llvm::none_of(function->redecls(), is_defaulted)) {
      const bool makes_literal =
          isa<CXXConstructorDecl, CXXDestructorDecl>(function) && !function->isConstexprSpecified();
      prefix(function, makes_literal ? "HMR_PORTABLE HMR_LITERAL " : "HMR_PORTABLE ");
    }
  }

  // A constant that is a table, or whose address is taken, must exist on the device.
  void variable(const VarDecl* variable) {
    if (!variable->hasGlobalStorage() || is_only_for_its_type(variable) ||
        as_written(variable) != variable)
      return;
    const bool is_const = variable->getType().isConstant(unit_.ast()) ||
                          unit_.ast().getBaseElementType(variable->getType()).isConstQualified();
    std::string words = is_in_device_memory(variable) ? "HMR_DEVICE_DATA " : "";
    // Without separate compilation, nvcc takes an inline one only if it is static.
    if (!words.empty() && variable->isInline() && variable->getStorageClass() == SC_None)
      words += "static ";
    if ((is_const || holds_lambda(variable)) && variable->hasInit() && !variable->isConstexpr() &&
        !variable->hasAttr<ConstInitAttr>() && !isa<DecompositionDecl>(variable)) {
      words += "constexpr ";
    }
    if (!words.empty()) prefix(variable, words);
  }

  static bool holds_lambda(const VarDecl* variable) {
    return as_closure(variable->getType()->getAsTagDecl()) != nullptr;
  }

  static bool is_in_device_memory(const VarDecl* variable) {
    return variable->getDeclContext()->getRedeclContext()->isFileContext() &&
           !variable->isTemplated() && !isa<VarTemplateSpecializationDecl>(variable) &&
           !holds_lambda(variable) && (!variable->getType()->isScalarType() || variable->isUsed());
  }

  void field(const FieldDecl* field) {
    if (keeps_default(unit_, field) || needed_.default_initializers.contains(field->getLocation()))
      return;
    const auto range = unit_.expansion(field->getInClassInitializer()->getSourceRange());
    // In `std::vector<int> v{1, 2}` the initializer starts at the brace, as after `=`.
    const auto name = unit_.expansion(field->getTypeSourceInfo()->getTypeLoc().getEndLoc());
    const auto declared = unit_.expansion(field->getLocation());
    if (range && name && declared)
      add({{range->file, std::max(name->end, declared->end), range->end}, "{}"});
  }

  // A constant that cannot be declared for the device gets a copy there.
  void constant(const Stmt* node, const FunctionDecl* user) {
    const auto* name = dyn_cast<DeclRefExpr>(node);
    const auto* member = dyn_cast<MemberExpr>(node);
    const auto* variable = dyn_cast_or_null<VarDecl>(name != nullptr     ? name->getDecl()
                                                     : member != nullptr ? member->getMemberDecl()
                                                                         : nullptr);
    if (variable == nullptr || !variable->hasGlobalStorage() ||
        !unit_.is_users(node->getBeginLoc()))
      return;
    const NonOdrUseReason use = name != nullptr ? name->isNonOdrUse() : member->isNonOdrUse();
    const auto* method = dyn_cast<CXXMethodDecl>(user);
    const bool becomes_member = method != nullptr && is_local_type(method->getParent()) &&
                                variable->getDeclContext() != user;
    if ((use != NOUR_None && variable->getType()->isScalarType()) ||
        variable->getType()->isReferenceType() || (variable->isStaticLocal() && !becomes_member) ||
        variable->isImplicit() || (unit_.is_users(variable) && is_in_device_memory(variable)) ||
        variable->getName() == "nullopt") {
      return;
    }
    const auto range = unit_.editable(node->getSourceRange());
    if (!range) return;
    const auto [file, begin, end] = *range;
    if (holds_lambda(variable)) {  // nvcc cannot declare it for the device, but any other will do
      add({{file, end, end}, ")())", true});
      return add({{file, begin, begin}, "::hmr::detail::as_captured(decltype("});
    }
    add({{file, end, end}, ">.value", true});
    if (member == nullptr) return add({{file, begin, begin}, "::hmr::detail::kOnDevice<"});
    add({{file, begin, begin},
         "::hmr::detail::kOnDevice<std::remove_pointer_t<std::remove_cvref_t<decltype("});
    if (const auto dot = unit_.editable(member->getOperatorLoc())) add({*dot, ")>>::"});
  }

  // In CUDA code, the user's global declarations are inside a namespace.
  void qualifier(const NestedNameSpecifierLoc& qualifier) {
    if (!is_global(qualifier.getNestedNameSpecifier())) return;
    const SourceLocation spelt = unit_.sources().getSpellingLoc(qualifier.getBeginLoc());
    const auto next = Lexer::findNextToken(spelt, unit_.sources(), unit_.ast().getLangOpts());
    if (!next || !next->is(tok::raw_identifier) || !unit_.is_users(spelt)) return;
    const auto is_left_behind = [&](const NamedDecl* each) {
      return !unit_.is_users(each) &&
             !isa<FunctionDecl, FunctionTemplateDecl>(each->getUnderlyingDecl()) &&
             !is_within(each, "std") && !is_within(each, "hmr");
    };
    const auto found = unit_.ast().getTranslationUnitDecl()->lookup(
        &unit_.ast().Idents.get(next->getRawIdentifier()));
    if (llvm::any_of(found, is_left_behind)) return;
    if (const auto range = unit_.editable(qualifier.getBeginLoc())) add({*range, "hmr_program::"});
  }

  // From Clang 21, a declaration starts at its `[[attributes]]`, which must stay in front.
  [[nodiscard]] SourceLocation after_attributes(SourceLocation place) const {
    const SourceManager& sources = unit_.sources();
    for (int depth = 0; place.isFileID();) {
      const char first = *sources.getCharacterData(place);
      if (depth == 0 && first != '[') break;
      depth += (first == '[' ? 1 : 0) - (first == ']' ? 1 : 0);
      const auto next = Lexer::findNextToken(place, sources, unit_.ast().getLangOpts());
      if (!next) break;
      place = next->getLocation();
    }
    return place;
  }

  void prefix(const DeclaratorDecl* decl, const std::string& words) {
    const SourceLocation start = after_attributes(decl->getInnerLocStart());
    const auto range =
        decl->getLocation().isFileID() ? unit_.expansion(start) : unit_.editable(start);
    if (range) add({{range->file, range->begin, range->begin}, words});
  }

  void add(const Edit& edit) {
    if (added_.emplace(edit.range, edit.is_suffix, edit.text).second)
      unit_.program().slice.edits.push_back(edit);
  }

  Unit& unit_;
  const SliceContents& needed_;
  LibraryNames names_;
  std::set<std::tuple<Range, bool, std::string>> added_;
};

}  // namespace

std::vector<SlicePiece> adapt_to_device(Unit& unit, const SliceContents& needed) {
  DeviceEditor editor(unit, needed);
  for (const Decl* text : needed.texts) editor.read(text);
  for (const FunctionDecl* function : needed.only_declared) editor.drop_body(function);
  llvm::append_range(unit.program().slice.edits, needed.branches.blanks(unit));
  return editor.library_pieces();
}

}  // namespace hmrc
