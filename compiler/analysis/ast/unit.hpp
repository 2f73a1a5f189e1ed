// The translation unit as every step of the analysis sees it: Clang's AST, the Program that is
// being filled in, and the mapping from source locations to the Program's ranges.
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

#include "analysis/ast/source_recorder.hpp"
#include "model/program.hpp"

namespace clang {
class Sema;
}  // namespace clang

namespace hmrc {

class OperatorCalls;

template <class T>
void add_once(std::vector<T>& all, const std::type_identity_t<T>& item) {
  if (!llvm::is_contained(all, item)) all.push_back(item);
}

class Unit {
 public:
  Unit(clang::ASTContext& ast, clang::Sema& sema, Program& program, const Preprocessed& seen,
       const OperatorCalls& calls)
      : ast_(ast), sema_(sema), program_(program), seen_(seen), calls_(calls) {}

  [[nodiscard]] clang::ASTContext& ast() const { return ast_; }
  [[nodiscard]] const clang::SourceManager& sources() const { return ast_.getSourceManager(); }
  [[nodiscard]] clang::Sema& sema() const { return sema_; }
  [[nodiscard]] Program& program() const { return program_; }
  [[nodiscard]] const Preprocessed& preprocessed() const { return seen_; }
  [[nodiscard]] const OperatorCalls& operator_calls() const { return calls_; }

  // Whether the location lies in one of Program::files.
  [[nodiscard]] bool is_users(clang::SourceLocation place) const;
  [[nodiscard]] bool is_users(const clang::Decl* decl) const {
    return is_users(decl->getLocation());
  }
  // Returns the range of these tokens, if they are contiguous in a user's file and not in a
  // #define.
  [[nodiscard]] std::optional<Range> spelling(clang::SourceRange tokens) const;
  // The same, for text that is to be edited. If there is no such range, the macros that hide it are
  // noted for expansion before another parse, and the caller should give up.
  std::optional<Range> editable(clang::SourceRange tokens);
  void expand_macro_at(clang::SourceLocation place);
  [[nodiscard]] const auto& macros_to_expand() const { return macros_to_expand_; }
  // The text that produced these tokens, with the whole of any macro call at either end.
  [[nodiscard]] std::optional<Range> expansion(clang::SourceRange tokens) const;
  [[nodiscard]] clang::SourceLocation place_of(Range range) const;
  [[nodiscard]] std::pair<clang::FileID, unsigned> line_of(clang::SourceLocation place) const;
  [[nodiscard]] std::string text(Range range) const;
  [[nodiscard]] std::string name_of(clang::QualType type) const;

  // Each message appears once at a place, however many instantiations lead to it; notes follow
  // only a message that appeared.
  void error(clang::SourceLocation place, const llvm::Twine& message);
  void warning(clang::SourceLocation place, const llvm::Twine& message);
  void remark(clang::SourceLocation place, const llvm::Twine& message);
  void note(clang::SourceLocation place, const llvm::Twine& message);
  [[nodiscard]] bool has_error_on_line_of(clang::SourceLocation place) const;
  [[nodiscard]] bool has_errors() const { return ast_.getDiagnostics().hasErrorOccurred(); }

  // The instantiations of a class template of hmr::detail.
  [[nodiscard]] std::vector<const clang::ClassTemplateSpecializationDecl*> instantiations(
      llvm::StringRef name) const;

 private:
  [[nodiscard]] std::optional<Range> range_of(clang::CharSourceRange characters) const;
  void report(clang::DiagnosticsEngine::Level level, clang::SourceLocation place,
              const std::string& message);

  clang::ASTContext& ast_;
  clang::Sema& sema_;
  Program& program_;
  const Preprocessed& seen_;
  const OperatorCalls& calls_;
  std::map<Range, clang::SourceLocation> macros_to_expand_;
  std::set<std::pair<clang::SourceLocation, std::string>> reported_;
  bool last_appeared_ = false;
};

// Whether `decl` is a library's, and lies anywhere within this outermost namespace.
bool is_within(const clang::Decl* decl, llvm::StringRef outermost);

// Calls `visit` on each class or enum in the spelling of `type`, including its template arguments.
void for_each_tag(clang::QualType type, llvm::function_ref<void(const clang::TagDecl*)> visit);
void for_each_tag(const clang::TemplateArgument& argument,
                  llvm::function_ref<void(const clang::TagDecl*)> visit);

// Empty for an operator, a constructor and the like.
llvm::StringRef plain_name(const clang::NamedDecl* decl);

// The types among a class's template arguments, with packs expanded.
std::vector<clang::QualType> type_arguments(const clang::CXXRecordDecl* record);

}  // namespace hmrc
