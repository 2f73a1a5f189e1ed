#include "analysis/ast/source_recorder.hpp"

#include <clang/Basic/SourceManager.h>

namespace hmrc {
namespace {

using namespace clang;

// Whether a header belongs to the C or C++ library, the system, the compiler or HMR. CUDA code has
// its own version of such a header, or none.
bool is_library_header(StringRef name, StringRef path) {
  static constexpr std::array kOfC{"assert.h",  "complex.h",  "ctype.h",  "errno.h",   "features.h",
                                   "fenv.h",    "inttypes.h", "limits.h", "locale.h",  "math.h",
                                   "pthread.h", "sched.h",    "setjmp.h", "signal.h",  "stdint.h",
                                   "stdio.h",   "stdlib.h",   "string.h", "strings.h", "time.h",
                                   "unistd.h",  "wchar.h",    "wctype.h"};
  const StringRef folder = name.contains('/') ? name.split('/').first : "";
  return llvm::is_contained({"hmr", "bits", "sys", "gnu", "linux", "asm"}, folder) ||
         llvm::is_contained(kOfC, name) || path.contains("/c++/") || path.contains("/lib/clang/");
}

bool is_eigen_header(StringRef name) {
  return name.starts_with("Eigen/") || name.starts_with("eigen3/") ||
         name.starts_with("unsupported/Eigen/");
}

StringRef definition_of(const MacroInfo* info, const Preprocessor& preprocessor) {
  return Lexer::getSourceText(
      CharSourceRange::getTokenRange(info->getDefinitionLoc(), info->getDefinitionEndLoc()),
      preprocessor.getSourceManager(), preprocessor.getLangOpts());
}

std::vector<std::string> eigen_settings(const Preprocessor& preprocessor) {
  std::vector<std::string> settings;
  for (const auto& [name, state] : preprocessor.macros(false)) {
    const MacroInfo* info = preprocessor.getMacroInfo(name);
    if (info == nullptr || !name->getName().starts_with("EIGEN_")) continue;
    settings.push_back(definition_of(info, preprocessor).str());
  }
  llvm::sort(settings);
  return settings;
}

bool is_worth_including_in_cuda(StringRef name) {
  return name.find_first_of("./") == StringRef::npos ||
         llvm::is_contained({"bits/stdc++.h", "inttypes.h", "sys/param.h", "sys/types.h"}, name);
}

std::string real_path(FileEntryRef file) {
  const StringRef real = file.getFileEntry().tryGetRealPathName();
  return (real.empty() ? file.getName() : real).str();
}

}  // namespace

SourceRecorder::SourceRecorder(Preprocessor& preprocessor, Program& program, Preprocessed& seen)
    : preprocessor_(preprocessor), program_(program), seen_(seen) {
  preprocessor.setTokenWatcher([this](const Token& token) { note_token(token); });
}

void SourceRecorder::LexedFileChanged(FileID file, LexedFileChangeReason reason,
                                      SrcMgr::CharacteristicKind kind, FileID previous,
                                      SourceLocation /*place*/) {
  const SourceManager& sources = preprocessor_.getSourceManager();
  const OptionalFileEntryRef entry = sources.getFileEntryRefForID(file);
  if (reason != LexedFileChangeReason::EnterFile || !entry || !enters_users_file_) return;

  SourceFile source{entry->getName().str(), real_path(*entry), sources.getBufferData(file).str(),
                    kind != SrcMgr::C_User};
  if (const auto includer = seen_.files.find(previous); includer != seen_.files.end()) {
    program_.files[includer->second].inclusions.back().file = program_.files.size();
  }
  seen_.files[file] = program_.files.size();
  program_.files.push_back(std::move(source));
}

void SourceRecorder::InclusionDirective(SourceLocation hash, const Token& /*keyword*/,
                                        StringRef name, bool /*is_angled*/,
                                        CharSourceRange name_range, OptionalFileEntryRef file,
                                        StringRef /*search_path*/, StringRef /*relative_path*/,
                                        const Module* /*module*/, bool /*is_imported*/,
                                        SrcMgr::CharacteristicKind kind) {
  auto directive = range_of(hash, hash);
  const bool is_eigen = file && is_eigen_header(name);
  const bool is_library =
      !file || is_eigen || (kind != SrcMgr::C_User && is_library_header(name, file->getName()));
  enters_users_file_ = directive && !is_library;
  if (!directive) return;

  SourceFile& includer = program_.files[directive->file];
  if (is_eigen) {
    if (program_.eigen.headers.empty()) program_.eigen.settings = eigen_settings(preprocessor_);
    program_.eigen.headers.push_back(real_path(*file));
  } else if (is_library) {
    if (is_worth_including_in_cuda(name)) includer.standard_headers.push_back(name.str());
  } else {
    // The name may come from a macro; the directive then ends with its line.
    const auto spelt =
        name_range.getEnd().isFileID() ? range_of(hash, name_range.getEnd()) : std::nullopt;
    directive->end =
        spelt ? spelt->end
              : std::min(includer.text.find('\n', directive->begin), includer.text.size());
    includer.inclusions.push_back({*directive, real_path(*file), std::nullopt});
  }
}

void SourceRecorder::note_macro(const Token& name, const MacroDefinition& macro) {
  const MacroInfo* info = macro.getMacroInfo();
  if (info == nullptr || info->isBuiltinMacro()) return;
  const SourceManager& sources = preprocessor_.getSourceManager();
  const SourceLocation use = sources.getFileLoc(name.getLocation());
  const auto place = range_of(use, use);
  if (!place) return;
  const StringRef spelt = name.getIdentifierInfo()->getName();
  program_.files[place->file].has_marks |= spelt == "HMR_FN";

  auto known = macros_.find(info);
  if (known == macros_.end()) {
    const SourceLocation defined = info->getDefinitionLoc();
    const auto home = range_of(defined, defined);
    if (spelt == "HMR_ANALYSIS" || (!home && !sources.isWrittenInCommandLineFile(defined))) return;
    known = macros_.emplace(info, program_.macros.size()).first;
    program_.macros.push_back({spelt.str(), definition_of(info, preprocessor_).str(), home});
  }
  program_.macro_uses.push_back({*place, known->second});
}

void SourceRecorder::note_token(const Token& token) {
  if (!token.getLocation().isMacroID() || token.isAnnotation()) return;
  const SourceManager& sources = preprocessor_.getSourceManager();
  const SourceLocation call = sources.getExpansionLoc(token.getLocation());
  if (seen_.files.contains(sources.getFileID(call))) seen_.expansions[call].push_back(token);
}

std::optional<Range> SourceRecorder::range_of(SourceLocation begin, SourceLocation end) const {
  const SourceManager& sources = preprocessor_.getSourceManager();
  const auto file = seen_.files.find(sources.getFileID(begin));
  if (file == seen_.files.end() || sources.getFileID(end) != file->first) return std::nullopt;
  return Range{file->second, sources.getFileOffset(begin), sources.getFileOffset(end)};
}

}  // namespace hmrc
