#include "analysis/ast/unit.hpp"

#include <clang/Lex/Lexer.h>

#include "analysis/ast/clang_versions.hpp"

namespace hmrc {

using namespace clang;

bool Unit::is_users(SourceLocation place) const {
  return place.isValid() &&
         seen_.files.contains(sources().getFileID(sources().getExpansionLoc(place)));
}

std::optional<Range> Unit::spelling(SourceRange tokens) const {
  // Clang would also accept a whole macro call, whose text is not that of the tokens.
  for (SourceLocation end : {tokens.getBegin(), tokens.getEnd()}) {
    while (sources().isMacroArgExpansion(end)) end = sources().getImmediateSpellingLoc(end);
    if (end.isMacroID()) return std::nullopt;
  }
  return range_of(CharSourceRange::getTokenRange(sources().getSpellingLoc(tokens.getBegin()),
                                                 sources().getSpellingLoc(tokens.getEnd())));
}

std::optional<Range> Unit::editable(SourceRange tokens) {
  // Even if both ends are arguments of a macro, what lies between them may be its own text.
  const bool is_one_piece =
      sources().getFileID(tokens.getBegin()) == sources().getFileID(tokens.getEnd()) ||
      Lexer::makeFileCharRange(CharSourceRange::getTokenRange(tokens), sources(),
                               ast_.getLangOpts())
          .isValid();
  const auto range = spelling(tokens);
  if (range && is_one_piece) return range;
  if (!is_users(tokens.getBegin()) ||
      (tokens.getBegin().isFileID() && tokens.getEnd().isFileID())) {
    error(tokens.getBegin(), "hmrc must rewrite this, but it does not lie in one file of yours");
  }
  expand_macro_at(tokens.getBegin());
  expand_macro_at(tokens.getEnd());
  return std::nullopt;
}

void Unit::expand_macro_at(SourceLocation place) {
  const auto call = place.isMacroID() ? expansion(place) : std::nullopt;
  if (call) macros_to_expand_.emplace(*call, sources().getExpansionLoc(place));
}

SourceLocation Unit::place_of(Range range) const {
  const auto file =
      llvm::find_if(seen_.files, [&](auto each) { return each.second == range.file; });
  return sources().getComposedLoc(file->first, range.begin);
}

std::pair<FileID, unsigned> Unit::line_of(SourceLocation place) const {
  place = sources().getFileLoc(place);
  return {sources().getFileID(place), sources().getSpellingLineNumber(place)};
}

std::optional<Range> Unit::expansion(SourceRange tokens) const {
  if (tokens.isInvalid()) return std::nullopt;
  return range_of(sources().getExpansionRange(tokens));
}

std::optional<Range> Unit::range_of(CharSourceRange characters) const {
  if (characters.isInvalid()) return std::nullopt;
  characters = Lexer::getAsCharRange(characters, sources(), ast_.getLangOpts());
  const auto [file, begin] = sources().getDecomposedLoc(characters.getBegin());
  const auto [last_file, end] = sources().getDecomposedLoc(characters.getEnd());
  const auto known = seen_.files.find(file);
  if (known == seen_.files.end() || file != last_file || end < begin) return std::nullopt;
  return Range{known->second, begin, end};
}

std::string Unit::text(Range range) const {
  return program_.files[range.file].text.substr(range.begin, range.end - range.begin);
}

std::string Unit::name_of(QualType type) const {
  return type.getUnqualifiedType().getAsString(ast_.getPrintingPolicy());
}

void Unit::error(SourceLocation place, const llvm::Twine& message) {
  report(DiagnosticsEngine::Error, place, message.str());
}

void Unit::warning(SourceLocation place, const llvm::Twine& message) {
  if (ast_.getDiagnostics().getIgnoreAllWarnings()) return;
  report(DiagnosticsEngine::Warning, place, message.str());
}

void Unit::remark(SourceLocation place, const llvm::Twine& message) {
  report(DiagnosticsEngine::Remark, place, message.str());
}

void Unit::note(SourceLocation place, const llvm::Twine& message) {
  report(DiagnosticsEngine::Note, place, message.str());
}

bool Unit::has_error_on_line_of(SourceLocation place) const {
  return llvm::any_of(reported_,
                      [&](const auto& each) { return line_of(each.first) == line_of(place); });
}

void Unit::report(DiagnosticsEngine::Level level, SourceLocation place,
                  const std::string& message) {
  if (level != DiagnosticsEngine::Note) last_appeared_ = reported_.emplace(place, message).second;
  if (!last_appeared_) return;
  DiagnosticsEngine& engine = ast_.getDiagnostics();
  engine.Report(place, engine.getCustomDiagID(level, "%0")) << message;
}

std::vector<const ClassTemplateSpecializationDecl*> Unit::instantiations(StringRef name) const {
  const DeclContext* scope = ast_.getTranslationUnitDecl();
  for (const StringRef part : {"hmr", "detail"}) {
    scope = scope->lookup(&ast_.Idents.get(part)).find_first<NamespaceDecl>();
    if (scope == nullptr) return {};
  }
  const auto* primary = scope->lookup(&ast_.Idents.get(name)).find_first<ClassTemplateDecl>();
  if (primary == nullptr) return {};
  std::vector<const ClassTemplateSpecializationDecl*> complete;
  for (const auto* each : primary->specializations()) {
    if (each->hasDefinition()) complete.push_back(each);
  }
  return complete;
}

bool is_within(const Decl* decl, StringRef outermost) {
  const auto* found = dyn_cast<NamespaceDecl>(decl);
  const SourceManager& sources = decl->getASTContext().getSourceManager();
  if (found == nullptr && !sources.isInSystemHeader(decl->getLocation())) return false;
  for (const DeclContext* scope = decl->getDeclContext(); scope != nullptr;
       scope = scope->getParent()) {
    if (const auto* space = dyn_cast<NamespaceDecl>(scope)) found = space;
  }
  return found != nullptr && found->getName() == outermost;
}

void for_each_tag(QualType type, llvm::function_ref<void(const TagDecl*)> visit) {
  type = type.getCanonicalType();
  if (const auto* function = type->getAs<FunctionProtoType>()) {
    for (const QualType parameter : function->param_types()) for_each_tag(parameter, visit);
    return for_each_tag(function->getReturnType(), visit);
  }
  if (const auto* member = type->getAs<MemberPointerType>()) {
    for_each_tag(type_of_tag(member->getMostRecentCXXRecordDecl()), visit);
  }
  if (!type->getPointeeType().isNull()) return for_each_tag(type->getPointeeType(), visit);
  if (const ArrayType* array = type->getAsArrayTypeUnsafe()) {
    return for_each_tag(array->getElementType(), visit);
  }
  const TagDecl* tag = type->getAsTagDecl();
  if (tag == nullptr) return;
  const auto* closure = dyn_cast<CXXRecordDecl>(tag);
  const auto* outer = dyn_cast<TagDecl>(tag->getDeclContext());
  if (outer != nullptr && (closure == nullptr || !closure->isLambda())) {
    for_each_tag(type_of_tag(outer), visit);
  }
  if (const auto* instance = dyn_cast<ClassTemplateSpecializationDecl>(tag)) {
    for (const TemplateArgument& each : instance->getTemplateArgs().asArray()) {
      for_each_tag(each, visit);
    }
  }
  visit(tag);
}

void for_each_tag(const TemplateArgument& argument,
                  llvm::function_ref<void(const TagDecl*)> visit) {
  if (argument.getKind() == TemplateArgument::Type)
    return for_each_tag(argument.getAsType(), visit);
  if (argument.getKind() == TemplateArgument::Pack) {
    for (const TemplateArgument& each : argument.pack_elements()) for_each_tag(each, visit);
  } else if (const QualType type = argument.getNonTypeTemplateArgumentType(); !type.isNull()) {
    for_each_tag(type, visit);
  }
}

StringRef plain_name(const NamedDecl* decl) {
  return decl == nullptr || decl->getIdentifier() == nullptr ? "" : decl->getName();
}

std::vector<QualType> type_arguments(const CXXRecordDecl* record) {
  std::vector<QualType> types;
  const auto* instance = dyn_cast<ClassTemplateSpecializationDecl>(record);
  if (instance == nullptr) return types;
  for (const TemplateArgument& argument : instance->getTemplateArgs().asArray()) {
    const bool is_pack = argument.getKind() == TemplateArgument::Pack;
    for (const TemplateArgument& each : is_pack ? argument.pack_elements() : ArrayRef(argument)) {
      if (each.getKind() == TemplateArgument::Type) types.push_back(each.getAsType());
    }
  }
  return types;
}

}  // namespace hmrc
