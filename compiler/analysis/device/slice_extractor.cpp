#include "analysis/device/slice_extractor.hpp"

#include <clang/AST/Attr.h>
#include <clang/AST/DeclFriend.h>

#include <algorithm>

#include "analysis/device/class_extras.hpp"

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

SourceRange tokens_of(const Decl* decl) {
  const SourceRange tokens = decl->getSourceRange();
  const auto* names = dyn_cast<UnresolvedUsingValueDecl>(decl);
  if (names != nullptr && names->isPackExpansion())
    return {tokens.getBegin(), names->getEllipsisLoc()};
  // A function with an `auto` parameter is a template with no `template` to start at.
  return tokens.isValid() ? tokens : unwrapped(decl)->getSourceRange();
}

bool is_written_here(const Decl* decl) {
  const auto* record = dyn_cast<ClassTemplateSpecializationDecl>(decl);
  const auto* variable = dyn_cast<VarTemplateSpecializationDecl>(decl);
  return !decl->isImplicit() && !isa<AccessSpecDecl, BindingDecl>(decl) &&
         as_closure(decl) == nullptr && (record == nullptr || record->isExplicitSpecialization()) &&
         (variable == nullptr || variable->isExplicitSpecialization());
}

}  // namespace

std::vector<SlicePiece> SliceExtractor::extract_namespaces(const Insertions& insertions) {
  insertions_ = &insertions;
  std::vector<SlicePiece> pieces;
  namespace_members(unit_.ast().getTranslationUnitDecl(), pieces);
  return pieces;
}

void SliceExtractor::extract_local(const Decl* decl, SlicePiece& piece) {
  // It may start or end with a macro, or lie in a macro's argument.
  const SourceRange tokens = decl->getSourceRange();
  const auto range =
      decl->getLocation().isFileID() ? unit_.expansion(tokens) : unit_.editable(tokens);
  if (range) declaration({{decl}, *range}, piece);
}

std::string SliceExtractor::directive(const UsingDirectiveDecl* directive) {
  const NamespaceDecl* space = directive->getNominatedNamespace();
  const bool exists = is_within(space, "std") || is_within(space, "hmr") ||
                      is_within(space, "Eigen") || unit_.is_users(space);
  return exists ? "using namespace " + names_.qualified(space) + ";" : "";
}

std::vector<SliceExtractor::Group> SliceExtractor::groups_in(const DeclContext* scope) const {
  std::vector<Group> groups;
  for (const Decl* decl : scope->decls()) {
    if (!unit_.is_users(decl) || !is_written_here(decl)) continue;
    // A namespace may start in one header and end in another.
    const bool is_scope = isa<NamespaceDecl, LinkageSpecDecl>(decl);
    const auto range = unit_.expansion(is_scope ? decl->getLocation() : tokens_of(decl));
    if (!range) continue;
    Range* last =
        groups.empty() || is_scope || isa<NamespaceDecl, LinkageSpecDecl>(groups.back().decls[0])
            ? nullptr
            : &groups.back().range;
    if (last != nullptr && last->file == range->file && range->begin < last->end) {
      *last = {last->file, std::min(last->begin, range->begin), std::max(last->end, range->end)};
      groups.back().decls.push_back(decl);
    } else {
      groups.push_back({{decl}, *range});
    }
  }
  return groups;
}

void SliceExtractor::namespace_members(const DeclContext* scope, std::vector<SlicePiece>& pieces) {
  for (Group& group : groups_in(scope)) {
    if (isa<NamespaceDecl, LinkageSpecDecl>(group.decls[0])) {
      namespace_members(cast<DeclContext>(group.decls[0]), pieces);
      continue;
    }
    for (const auto& [place, piece] : insertions_->before_declaration_at) {
      if (group.range.contains(place)) pieces.push_back(piece);
    }
    // Leaving one out could change what a call means, without any error.
    if (const auto* names = dyn_cast<UsingDirectiveDecl>(group.decls[0])) {
      const bool matters = !unit_.program().files[group.range.file].is_system ||
                           llvm::is_contained(needed_.namespaces, names->getNominatedNamespace());
      if (!matters || directive(names).empty()) continue;
      if (unit_.is_users(names->getNominatedNamespace())) {
        pieces.push_back({namespaces_of(names->getNominatedNamespace())});
      }
      pieces.push_back({namespaces_of(scope), {directive(names)}});
    } else if (trim_to_needed(group)) {
      declaration(group, pieces.emplace_back(SlicePiece{namespaces_of(scope)}));
    }
  }
}

// Returns whether anything is left.
bool SliceExtractor::trim_to_needed(Group& group) {
  const auto is_needed = [&](const Decl* decl) {
    const auto* whole = dyn_cast<DecompositionDecl>(decl);
    return needed_.places.contains(unwrapped(decl)->getLocation()) ||
           (whole != nullptr && llvm::any_of(whole->bindings(), [&](const Decl* part) {
              return needed_.places.contains(part->getLocation());
            }));
  };
  while (!group.decls.empty() && !is_needed(group.decls.back())) group.decls.pop_back();
  if (group.decls.empty()) return false;
  const SourceRange first = tokens_of(group.decls.front());
  const SourceRange last = tokens_of(group.decls.back());
  // What a macro declares must be written out, to be cut and annotated.
  for (const Decl* decl : group.decls) unit_.expand_macro_at(unwrapped(decl)->getLocation());
  const bool starts_later =
      unit_.sources().isBeforeInTranslationUnit(first.getBegin(), last.getBegin());
  group.range = unit_.expansion({(starts_later ? first : last).getBegin(), last.getEnd()})
                    .value_or(group.range);
  return true;
}

void SliceExtractor::declaration(const Group& group, SlicePiece& piece) {
  const Decl* decl = unwrapped(group.decls.front());
  const auto* record = dyn_cast<CXXRecordDecl>(decl);
  if (record != nullptr && record->isThisDeclarationADefinition()) {
    return class_definition(record, group.range, piece);
  }
  // Its initializer must not run a second time.
  if (const auto* variable = dyn_cast<VarDecl>(decl);
      variable != nullptr && is_only_for_its_type(variable)) {
    for (const Decl* each : group.decls) {
      const auto* declared = cast<ValueDecl>(each);
      piece.parts.emplace_back("extern " + names_.type(declared->getType()) + " " +
                               declared->getNameAsString() + ";");
    }
    return;
  }
  piece.parts.emplace_back(Excerpt{group.range});
  const auto* function = dyn_cast<FunctionDecl>(decl);
  if (function == nullptr || !function->doesThisDeclarationHaveABody() || function->isDefaulted()) {
    piece.parts.emplace_back(";");
  }
}

// Every member becomes public, since kernels must name the lambdas in it and read its fields.
void SliceExtractor::class_definition(const CXXRecordDecl* record, Range whole, SlicePiece& piece) {
  const auto open = unit_.editable(record->getBraceRange().getBegin());
  const auto close = unit_.editable(record->getBraceRange().getEnd());
  if (!open || !close) return;
  const auto* packing = record->getAttr<MaxFieldAlignmentAttr>();
  if (packing != nullptr)
    piece.parts.emplace_back("#pragma pack(push, " + std::to_string(packing->getAlignment() / 8) +
                             ")\n");
  if (is_local_type(record) && plain_name(record).empty()) {
    piece.parts.emplace_back(record->getKindName().str() + " " + name_of_local(record) + " {");
  } else {
    piece.parts.emplace_back(Excerpt{{whole.file, whole.begin, open->end}});
  }
  if (record->isClass()) piece.parts.emplace_back("public:");
  for (Group& member : groups_in(record)) {
    if (trim_to_needed(member)) declaration(member, piece);
  }
  if (insertions_ != nullptr) {
    const auto hoisted = insertions_->at_end_of_class.find(record->getLocation());
    if (hoisted != insertions_->at_end_of_class.end())
      llvm::append_range(piece.parts, hoisted->second.parts);
  }
  const auto is_needed = [&](const FieldDecl* field) {
    return needed_.places.contains(field->getLocation());
  };
  if (llvm::all_of(record->fields(), is_needed)) piece.parts.emplace_back(FieldList{*close});
  piece.parts.emplace_back(Excerpt{{whole.file, close->begin, close->end}});
  // These may stand after the brace, where Clang has the class end.
  if (record->hasAttr<PackedAttr>()) piece.parts.emplace_back(" __attribute__((packed))");
  if (!record->isDependentContext() && record->hasAttr<AlignedAttr>()) {
    piece.parts.emplace_back(" __attribute__((aligned(" +
                             std::to_string(record->getMaxAlignment() / 8) + ")))");
  }
  if (whole.end > close->end)
    piece.parts.emplace_back(Excerpt{{whole.file, close->end, whole.end}});
  piece.parts.emplace_back(";");
  if (packing != nullptr) piece.parts.emplace_back("#pragma pack(pop)\n");
}

std::vector<std::string> namespaces_of(const DeclContext* scope) {
  if (scope == nullptr) return {};
  std::vector<std::string> path = namespaces_of(scope->getParent());
  const auto* space = dyn_cast<NamespaceDecl>(scope);
  if (space != nullptr) {
    path.push_back((space->isInline() ? "inline namespace" : "namespace") +
                   (space->isAnonymousNamespace() ? "" : " " + space->getNameAsString()));
  }
  return path;
}

}  // namespace hmrc
