#include "analysis/source_recorder.hpp"

#include <clang/Basic/SourceManager.h>

namespace hmrc {

using namespace clang;

void SourceRecorder::LexedFileChanged(FileID file, LexedFileChangeReason reason,
                                      SrcMgr::CharacteristicKind kind, FileID previous,
                                      SourceLocation /*place*/) {
  if (reason != LexedFileChangeReason::EnterFile || kind != SrcMgr::C_User) return;
  const SourceManager& sources = preprocessor_.getSourceManager();
  const OptionalFileEntryRef entry = sources.getFileEntryRefForID(file);
  const auto includer = files_.find(previous);
  if (!entry || (includer == files_.end() && file != sources.getMainFileID())) return;

  if (includer != files_.end()) {
    program_.files[includer->second].inclusions.back().file = program_.files.size();
  }
  files_[file] = program_.files.size();
  program_.files.push_back({entry->getName().str(), sources.getBufferData(file).str()});
}

void SourceRecorder::InclusionDirective(SourceLocation hash, const Token& /*keyword*/,
                                        StringRef name, bool is_angled, CharSourceRange name_range,
                                        OptionalFileEntryRef /*file*/, StringRef /*search_path*/,
                                        StringRef /*relative_path*/, const Module* /*module*/,
                                        bool /*is_imported*/, SrcMgr::CharacteristicKind kind) {
  auto directive = range_of(hash, hash);
  if (!directive) return;
  SourceFile& includer = program_.files[directive->file];
  if (kind == SrcMgr::C_User) {
    // The name may come from a macro; the directive then ends with its line.
    const auto spelt =
        name_range.getEnd().isFileID() ? range_of(hash, name_range.getEnd()) : std::nullopt;
    directive->end =
        spelt ? spelt->end
              : std::min(includer.text.find('\n', directive->begin), includer.text.size());
    includer.inclusions.push_back({*directive, std::nullopt});
    return;
  }
  const bool is_standard =
      is_angled && (name.find_first_of("./") == StringRef::npos ||
                    llvm::is_contained({"float.h", "limits.h", "math.h", "stdint.h"}, name));
  if (is_standard && !llvm::is_contained(program_.standard_headers, name)) {
    program_.standard_headers.push_back(name.str());
  }
}

void SourceRecorder::note_macro(const Token& name, const MacroDefinition& macro) {
  const MacroInfo* info = macro.getMacroInfo();
  if (info == nullptr || info->isBuiltinMacro()) return;
  const SourceManager& sources = preprocessor_.getSourceManager();
  const SourceLocation defined = info->getDefinitionLoc();
  if (!files_.contains(sources.getFileID(defined)) &&
      !sources.isWrittenInCommandLineFile(defined)) {
    return;
  }
  const SourceLocation use = sources.getFileLoc(name.getLocation());
  const auto place = range_of(use, use);
  if (!place || name.getIdentifierInfo()->getName() == "HMR_ANALYSIS") return;
  const StringRef definition =
      Lexer::getSourceText(CharSourceRange::getTokenRange(defined, info->getDefinitionEndLoc()),
                           sources, preprocessor_.getLangOpts());
  program_.macro_uses.push_back(
      {*place, name.getIdentifierInfo()->getName().str(), definition.str()});
}

std::optional<Range> SourceRecorder::range_of(SourceLocation begin, SourceLocation end) const {
  const SourceManager& sources = preprocessor_.getSourceManager();
  const auto file = files_.find(sources.getFileID(begin));
  if (file == files_.end() || sources.getFileID(end) != file->first) return std::nullopt;
  return Range{file->second, sources.getFileOffset(begin), sources.getFileOffset(end)};
}

}  // namespace hmrc
