// The translation unit as every step of the analysis sees it: Clang's AST, the model that is being
// filled in, and the way from places in the one to ranges in the other.
#pragma once

#include <clang/AST/ASTContext.h>
#include <clang/AST/DeclCXX.h>
#include <clang/AST/DeclTemplate.h>
#include <clang/Basic/SourceManager.h>
#include <llvm/ADT/Twine.h>

#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "model/program.hpp"

namespace hmrc {

class Unit {
 public:
  Unit(clang::ASTContext& ast, Program& program, std::map<clang::FileID, std::size_t> files)
      : ast_(ast), program_(program), files_(std::move(files)) {}

  [[nodiscard]] clang::ASTContext& ast() const { return ast_; }
  [[nodiscard]] const clang::SourceManager& sources() const { return ast_.getSourceManager(); }
  [[nodiscard]] Program& program() const { return program_; }

  // Whether it lies in a file that hmrc may rewrite: not a system header, nor one of HMR's.
  [[nodiscard]] bool is_users(clang::SourceLocation place) const;
  [[nodiscard]] bool is_users(const clang::Decl* decl) const {
    return is_users(decl->getLocation());
  }
  // The text of these tokens, if it stands in one piece in a user's file, and not in a #define.
  [[nodiscard]] std::optional<Range> spelling(clang::SourceRange tokens) const;
  // The text that produced these tokens, with the whole of any macro call at either end.
  [[nodiscard]] std::optional<Range> expansion(clang::SourceRange tokens) const;
  [[nodiscard]] std::string text(Range range) const;
  [[nodiscard]] std::string name_of(clang::QualType type) const;

  // Each message appears once at a place, however many instantiations lead to it; notes follow
  // only a message that appeared.
  void error(clang::SourceLocation place, const llvm::Twine& message);
  void warning(clang::SourceLocation place, const llvm::Twine& message);
  void note(clang::SourceLocation place, const llvm::Twine& message);
  [[nodiscard]] bool has_errors() const { return ast_.getDiagnostics().hasErrorOccurred(); }

  // The instantiations of a class template of hmr::detail.
  [[nodiscard]] std::vector<const clang::ClassTemplateSpecializationDecl*> instantiations(
      llvm::StringRef name) const;

 private:
  [[nodiscard]] std::optional<Range> range_of(clang::CharSourceRange characters) const;
  void report(clang::DiagnosticsEngine::Level level, clang::SourceLocation place,
              const std::string& message);

  clang::ASTContext& ast_;
  Program& program_;
  std::map<clang::FileID, std::size_t> files_;
  std::set<std::pair<clang::SourceLocation, std::string>> reported_;
  bool last_appeared_ = false;
};

// Whether `decl` is a library's, and lies anywhere within this outermost namespace.
bool is_within(const clang::Decl* decl, llvm::StringRef outermost);

// The types among a class's template arguments, with packs expanded.
std::vector<clang::QualType> type_arguments(const clang::CXXRecordDecl* record);

}  // namespace hmrc
