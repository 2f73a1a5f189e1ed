#include "analysis/unit.hpp"

#include <clang/Lex/Lexer.h>

namespace hmrc {

using namespace clang;

bool Unit::is_users(SourceLocation place) const {
  return place.isValid() && files_.contains(sources().getFileID(sources().getExpansionLoc(place)));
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

std::optional<Range> Unit::expansion(SourceRange tokens) const {
  if (tokens.isInvalid()) return std::nullopt;
  return range_of(sources().getExpansionRange(tokens));
}

std::optional<Range> Unit::range_of(CharSourceRange characters) const {
  if (characters.isInvalid()) return std::nullopt;
  characters = Lexer::getAsCharRange(characters, sources(), ast_.getLangOpts());
  const auto [file, begin] = sources().getDecomposedLoc(characters.getBegin());
  const auto [last_file, end] = sources().getDecomposedLoc(characters.getEnd());
  const auto known = files_.find(file);
  if (known == files_.end() || file != last_file || end < begin) return std::nullopt;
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

void Unit::note(SourceLocation place, const llvm::Twine& message) {
  report(DiagnosticsEngine::Note, place, message.str());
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
