#pragma once

#include <clang/Lex/PPCallbacks.h>
#include <clang/Lex/Preprocessor.h>

#include <map>
#include <optional>
#include <string>

#include "model/program.hpp"

namespace hmrc {

// What the preprocessor has seen, beside what goes into the Program.
struct Preprocessed {
  std::map<clang::FileID, std::size_t> files;
  // The tokens of each outermost macro call in those files, by its start location.
  std::map<clang::SourceLocation, std::vector<clang::Token>> expansions;
};

// Notes, as the preprocessor goes, the user's files, how they include each other, and where they
// use their own macros.
class SourceRecorder final : public clang::PPCallbacks {
 public:
  SourceRecorder(clang::Preprocessor& preprocessor, Program& program, Preprocessed& seen);

  void LexedFileChanged(clang::FileID file, LexedFileChangeReason reason,
                        clang::SrcMgr::CharacteristicKind kind, clang::FileID previous,
                        clang::SourceLocation place) override;
  void InclusionDirective(clang::SourceLocation hash, const clang::Token& keyword,
                          llvm::StringRef name, bool is_angled, clang::CharSourceRange name_range,
                          clang::OptionalFileEntryRef file, llvm::StringRef search_path,
                          llvm::StringRef relative_path, const clang::Module* module,
                          bool is_imported, clang::SrcMgr::CharacteristicKind kind) override;

  void MacroExpands(const clang::Token& name, const clang::MacroDefinition& macro,
                    clang::SourceRange /*range*/, const clang::MacroArgs* /*arguments*/) override {
    note_macro(name, macro);
  }
  void Defined(const clang::Token& name, const clang::MacroDefinition& macro,
               clang::SourceRange /*range*/) override {
    note_macro(name, macro);
  }
  void Ifdef(clang::SourceLocation /*place*/, const clang::Token& name,
             const clang::MacroDefinition& macro) override {
    note_macro(name, macro);
  }
  void Ifndef(clang::SourceLocation /*place*/, const clang::Token& name,
              const clang::MacroDefinition& macro) override {
    note_macro(name, macro);
  }

 private:
  void note_macro(const clang::Token& name, const clang::MacroDefinition& macro);
  void note_token(const clang::Token& token);
  [[nodiscard]] std::optional<Range> range_of(clang::SourceLocation begin,
                                              clang::SourceLocation end) const;

  const clang::Preprocessor& preprocessor_;
  Program& program_;
  Preprocessed& seen_;
  std::map<const clang::MacroInfo*, std::size_t> macros_;
  bool enters_users_file_ = true;  // after the last directive; the source file has none
};

}  // namespace hmrc
