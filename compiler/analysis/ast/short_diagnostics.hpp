// A filter in front of Clang's diagnostic printer that keeps the messages about HMR calls short.
//
// An error inside HMR's templates is reported at the user's line, without the instantiation
// backtrace. Each operator call gets one error, since any others follow from the first. Messages
// about code that has nothing to do with HMR or a lambda pass through unchanged.
#pragma once

#include <clang/Basic/Diagnostic.h>
#include <clang/Frontend/CompilerInstance.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <set>
#include <string>

#include "analysis/ast/operator_calls.hpp"

namespace hmrc {

class ShortDiagnostics final : public clang::DiagnosticConsumer {
 public:
  // Takes the place of the compiler's printer, and is then owned by the compiler.
  static void install(clang::CompilerInstance& compiler, const Preprocessed& seen,
                      const OperatorCalls& calls);

  void HandleDiagnostic(clang::DiagnosticsEngine::Level level,
                        const clang::Diagnostic& diagnostic) override;
  void EndSourceFile() override { printer_->EndSourceFile(); }
  void finish() override { printer_->finish(); }

 private:
  // What becomes of the notes that follow the current error or warning.
  enum class Notes : std::uint8_t {
    kUnchanged,
    kShortenIfInHmr,
    kShorten,
    kOnlyUsers,  // shortened too
    kHidden,
  };

  ShortDiagnostics(clang::CompilerInstance& compiler, const Preprocessed& seen,
                   const OperatorCalls& calls);

  [[nodiscard]] bool is_consequence(const clang::Diagnostic& diagnostic,
                                    const std::optional<OperatorCall>& call) const;
  [[nodiscard]] bool has_failed(const clang::TagDecl* type) const;
  void handle_note(const clang::Diagnostic& diagnostic);
  void report_at_call(const OperatorCall& call, const clang::Diagnostic& diagnostic);
  void describe_arguments(const OperatorCall& call);
  void hide_error();
  void print_unchanged(clang::DiagnosticsEngine::Level level, const clang::Diagnostic& diagnostic);
  void print_error(const clang::Diagnostic& diagnostic, clang::SourceLocation place,
                   const std::string& message);
  void print_note(clang::SourceLocation place, const std::string& text);
  [[nodiscard]] bool is_users(clang::SourceLocation place) const;
  [[nodiscard]] bool is_in_hmr(clang::SourceLocation place) const;

  clang::CompilerInstance& compiler_;
  const Preprocessed& seen_;
  std::unique_ptr<clang::DiagnosticConsumer> printer_;
  const OperatorCalls& calls_;
  std::set<clang::SourceLocation> failed_places_;  // of the errors so far, and of their operators
  Notes notes_ = Notes::kUnchanged;
  int notes_left_ = 0;
  unsigned hidden_errors_ = 0;
};

}  // namespace hmrc
