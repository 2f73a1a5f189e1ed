#include "analysis/excerpts.hpp"

#include <clang/AST/DeclFriend.h>

#include <algorithm>

namespace hmrc {
namespace {

using namespace clang;

// What a template or a friend declaration declares.
const Decl* unwrapped(const Decl* decl) {
  if (const auto* buddy = dyn_cast<FriendDecl>(decl);
      buddy != nullptr && buddy->getFriendDecl() != nullptr) {
    decl = buddy->getFriendDecl();
  }
  const auto* generic = dyn_cast<TemplateDecl>(decl);
  return generic != nullptr && generic->getTemplatedDecl() != nullptr ? generic->getTemplatedDecl()
                                                                      : decl;
}

// Declarations that share text, as in `typedef struct {...} Name;` or `int a, b;`.
struct Group {
  const Decl* first;
  Range range;
  const Decl* last = first;
};

class Cutter {
 public:
  Cutter(const Unit& unit, const Places& needed) : unit_(unit), needed_(needed) {}

  void namespace_members(const DeclContext* scope, std::vector<SlicePiece>& pieces) const {
    for (const Group& group : groups_in(scope)) {
      if (isa<NamespaceDecl, LinkageSpecDecl>(group.first)) {
        namespace_members(cast<DeclContext>(group.first), pieces);
      } else if (is_needed(group)) {
        declaration(group, pieces.emplace_back(SlicePiece{namespace_path(scope)}));
      }
    }
  }

  void declaration(const Group& group, SlicePiece& piece) const {
    const Decl* decl = unwrapped(group.first);
    const auto* record = dyn_cast<CXXRecordDecl>(decl);
    if (record != nullptr && record->isThisDeclarationADefinition() && !record->isUnion() &&
        class_definition(record, group.range, piece)) {
      return;
    }
    Excerpt excerpt{group.range};
    const auto* function = dyn_cast<FunctionDecl>(decl);
    if (function != nullptr && !function->isDefaulted() && !isa<CXXDeductionGuideDecl>(function)) {
      if (const auto start = unit_.expansion(function->getInnerLocStart())) {
        excerpt.function_start = std::max(start->begin, group.range.begin);
      }
    }
    // A constant that is a table, or whose address is taken, must exist on the device.
    const auto* variable = dyn_cast<VarDecl>(group.first);
    if (variable != nullptr && !variable->isStaticDataMember() &&
        (!variable->getType()->isScalarType() || variable->isUsed())) {
      piece.parts.emplace_back("__device__");
    }
    piece.parts.emplace_back(excerpt);
    if (function == nullptr || !function->doesThisDeclarationHaveABody() ||
        function->isDefaulted()) {
      piece.parts.emplace_back(";");
    }
  }

  [[nodiscard]] std::vector<Group> groups_in(const DeclContext* scope) const {
    std::vector<Group> groups;
    for (const Decl* decl : scope->decls()) {
      const auto* record = dyn_cast<CXXRecordDecl>(decl);
      const auto* instance = dyn_cast<ClassTemplateSpecializationDecl>(decl);
      if (decl->isImplicit() || !unit_.is_users(decl) || isa<AccessSpecDecl>(decl) ||
          (record != nullptr && record->isLambda()) ||
          (instance != nullptr && !instance->isExplicitSpecialization())) {
        continue;
      }
      const auto range = unit_.expansion(decl->getSourceRange());
      if (!range) continue;
      Range* last = groups.empty() ? nullptr : &groups.back().range;
      if (last != nullptr && last->file == range->file && range->begin < last->end) {
        *last = {last->file, std::min(last->begin, range->begin), std::max(last->end, range->end)};
        groups.back().last = decl;
      } else {
        groups.push_back({decl, *range});
      }
    }
    return groups;
  }

 private:
  // A function is not needed just because something is moved out of it. Nor is what a macro
  // declares on the way to one, as TEST does.
  [[nodiscard]] bool is_needed(const Group& group) const {
    const auto* function = dyn_cast<FunctionDecl>(unwrapped(group.last));
    const auto name = function == nullptr ? std::nullopt : unit_.expansion(function->getLocation());
    if (!name) return is_needed(group.range);
    return is_needed(group.first == group.last ? *name
                                               : Range{name->file, group.range.begin, name->end});
  }

  [[nodiscard]] bool is_needed(Range range) const {
    const auto first = needed_.lower_bound({range.file, range.begin, range.begin});
    return first != needed_.end() && range.contains(*first);
  }

  // Every member becomes public, since the lambdas of its methods are no longer inside it.
  bool class_definition(const CXXRecordDecl* record, Range whole, SlicePiece& piece) const {
    const auto open = unit_.spelling(record->getBraceRange().getBegin());
    const auto close = unit_.spelling(record->getBraceRange().getEnd());
    if (!open || !close) return false;
    piece.parts.emplace_back(Excerpt{{whole.file, whole.begin, open->end}});
    if (record->isClass()) piece.parts.emplace_back("public:");
    // The members of an instantiation are not in the order of the text.
    const CXXRecordDecl* pattern = record->getTemplateInstantiationPattern();
    for (const Group& member : groups_in(pattern != nullptr ? pattern : record)) {
      if (is_needed(member)) declaration(member, piece);
    }
    const auto has_all_fields = llvm::all_of(record->fields(), [&](const FieldDecl* field) {
      return is_needed(unit_.expansion(field->getLocation()).value_or(whole));
    });
    if (has_all_fields) piece.parts.emplace_back(FieldList{*close});
    piece.parts.emplace_back(Excerpt{{whole.file, close->begin, whole.end}});
    piece.parts.emplace_back(";");
    return true;
  }

  const Unit& unit_;
  const Places& needed_;
};

}  // namespace

std::vector<SlicePiece> excerpt_namespaces(const Unit& unit, const Places& needed) {
  std::vector<SlicePiece> pieces;
  Cutter(unit, needed).namespace_members(unit.ast().getTranslationUnitDecl(), pieces);
  return pieces;
}

void excerpt_local(const Unit& unit, const Places& needed, const Decl* decl, SlicePiece& piece) {
  if (const auto range = unit.expansion(decl->getSourceRange())) {
    Cutter(unit, needed).declaration({decl, *range}, piece);
  }
}

std::string namespace_path(const DeclContext* scope) {
  if (scope == nullptr) return "";
  std::string path = namespace_path(scope->getParent());
  const auto* space = dyn_cast<NamespaceDecl>(scope);
  if (space == nullptr || space->isAnonymousNamespace() || space->isInline()) return path;
  return path + (path.empty() ? "" : "::") + space->getNameAsString();
}

}  // namespace hmrc
