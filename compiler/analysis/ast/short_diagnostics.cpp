#include "analysis/ast/short_diagnostics.hpp"

#include <clang/Basic/DiagnosticSema.h>
#include <clang/Frontend/TextDiagnostic.h>
#include <llvm/ADT/StringExtras.h>

#include "analysis/ast/clang_versions.hpp"
#include "analysis/ast/unit.hpp"

namespace hmrc {
namespace {

using namespace clang;

constexpr int kMostNotes = 3;

std::string formatted(const Diagnostic& diagnostic) {
  llvm::SmallString<256> text;
  diagnostic.FormatDiagnostic(text);
  return text.str().str();
}

// The message of a static_assert without its condition, or else the whole diagnostic.
std::string message_of(const Diagnostic& diagnostic) {
  const bool is_assertion = diagnostic.getID() == diag::err_static_assert_failed ||
                            diagnostic.getID() == diag::err_static_assert_requirement_failed;
  if (!is_assertion) return formatted(diagnostic);
  const unsigned last = diagnostic.getNumArgs() - 1;
  const bool has_message = diagnostic.getArgKind(last) == DiagnosticsEngine::ak_std_string &&
                           !diagnostic.getArgStdStr(last).empty();
  return has_message ? diagnostic.getArgStdStr(last) : formatted(diagnostic);
}

// Every operator has a last parameter for the caller's line, which users are not meant to see. An
// argument too many fails to convert to it.
bool is_about_extra_argument(StringRef message) {
  return message.contains("conversion from") &&
         (message.contains("to 'SourceLine'") || message.contains("to 'detail::SourceLine'"));
}

// The classes of the arguments of the operator.
std::vector<const CXXRecordDecl*> argument_classes(const OperatorCall& call) {
  std::vector<const CXXRecordDecl*> classes;
  if (const auto* function = dyn_cast<FunctionDecl>(call.callee)) {
    for (const ParmVarDecl* parameter : function->parameters()) {
      const auto* type = parameter->getType().getNonReferenceType()->getAsCXXRecordDecl();
      if (type != nullptr) classes.push_back(type);
    }
  }
  return classes;
}

bool is_lambda(const CXXRecordDecl* type) { return type->isLambda(); }

// Such as "(long, int) -> bool".
std::string lambda_signature(const CXXRecordDecl* type, const PrintingPolicy& policy) {
  const CXXMethodDecl* call = type->getLambdaCallOperator();
  std::vector<std::string> parameters;
  for (const ParmVarDecl* each : call->parameters()) {
    parameters.push_back(each->getType().getAsString(policy));
  }
  const QualType result = call->getReturnType();
  const bool is_known = !result->isUndeducedType() && !result->isDependentType();
  return "(" + llvm::join(parameters, ", ") + ")" + (call->isConst() ? "" : " mutable") +
         (is_known ? " -> " + result.getAsString(policy) : "");
}

}  // namespace

void ShortDiagnostics::install(CompilerInstance& compiler, const Preprocessed& seen,
                               const OperatorCalls& calls) {
  compiler.getDiagnostics().setClient(new ShortDiagnostics(compiler, seen, calls), true);
}

ShortDiagnostics::ShortDiagnostics(CompilerInstance& compiler, const Preprocessed& seen,
                                   const OperatorCalls& calls)
    : compiler_(compiler),
      seen_(seen),
      printer_(compiler.getDiagnostics().takeClient()),
      calls_(calls) {
  NumErrors = printer_->getNumErrors();
  NumWarnings = printer_->getNumWarnings();
}

void ShortDiagnostics::HandleDiagnostic(DiagnosticsEngine::Level level,
                                        const Diagnostic& diagnostic) {
  if (level == DiagnosticsEngine::Note) return handle_note(diagnostic);
  notes_ = Notes::kUnchanged;
  notes_left_ = kMostNotes;
  const bool is_from_hmrc = diagnostic.getID() >= diag::DIAG_UPPER_LIMIT;
  if (is_from_hmrc || !compiler_.hasSema() || diagnostic.getLocation().isInvalid()) {
    return print_unchanged(level, diagnostic);
  }

  Sema& sema = compiler_.getSema();
  const std::optional<OperatorCall> call = calls_.current(sema);
  if (level >= DiagnosticsEngine::Error) {
    if (is_consequence(diagnostic, call)) return hide_error();
    failed_places_.insert(diagnostic.getLocation());
    if (call) failed_places_.insert(call->outermost);
    if (call && !is_users(diagnostic.getLocation())) return report_at_call(*call, diagnostic);
    if (is_about_extra_argument(formatted(diagnostic))) {
      notes_ = Notes::kHidden;
      return print_error(diagnostic, diagnostic.getLocation(),
                         "the operator takes no such argument; for a key, an order or a condition, "
                         "see map, filter, sort_by and hmr::Descending");
    }
  }
  print_unchanged(level, diagnostic);
  if (call) {
    notes_ = Notes::kOnlyUsers;
    // A lambda with a declared return type is instantiated by a later call, on other records.
    const bool takes_lambda = llvm::any_of(argument_classes(*call), &is_lambda);
    if (level >= DiagnosticsEngine::Error && takes_lambda) describe_arguments(*call);
  } else if (is_users(diagnostic.getLocation())) {
    notes_ = sema.getCurLambda(true) != nullptr ? Notes::kShorten : Notes::kShortenIfInHmr;
  }
}

// Whether an error only follows from one that has been printed.
bool ShortDiagnostics::is_consequence(const Diagnostic& diagnostic,
                                      const std::optional<OperatorCall>& call) const {
  if (failed_places_.empty()) return false;
  // An operator that has failed returns an hmr::detail::Rejected.
  if (StringRef(message_of(diagnostic)).contains("Rejected")) return true;
  if (!call) return false;
  const SourceLocation place = diagnostic.getLocation();
  if (failed_places_.contains(call->outermost) ||
      (is_users(place) && failed_places_.contains(place))) {
    return true;
  }
  // A chain's type has the lambdas of its earlier operators.
  bool has_failed_part = false;
  const auto look_at = [&](const TagDecl* type) { has_failed_part |= has_failed(type); };
  for (const CXXRecordDecl* type : argument_classes(*call)) look_at(type);
  if (const auto* method = dyn_cast<CXXMethodDecl>(call->callee))
    for_each_tag(type_of_tag(method->getParent()), look_at);
  return has_failed_part;
}

// Whether the type is a lambda with an error in it, or the result of an operator that has failed.
bool ShortDiagnostics::has_failed(const TagDecl* type) const {
  const auto* record = dyn_cast<CXXRecordDecl>(type);
  if (record == nullptr || !is_lambda(record)) return plain_name(type) == "Rejected";
  const SourceLocation end = record->getLambdaCallOperator()->getEndLoc();
  return llvm::any_of(failed_places_, [&](SourceLocation failed) {
    return compiler_.getSourceManager().isPointWithin(failed, record->getLocation(), end);
  });
}

void ShortDiagnostics::handle_note(const Diagnostic& diagnostic) {
  const SourceLocation place = diagnostic.getLocation();
  if (notes_ == Notes::kShortenIfInHmr && is_in_hmr(place)) notes_ = Notes::kShorten;
  switch (notes_) {
    case Notes::kUnchanged:
    case Notes::kShortenIfInHmr: return print_unchanged(DiagnosticsEngine::Note, diagnostic);
    case Notes::kShorten: return print_note(place, formatted(diagnostic));
    case Notes::kOnlyUsers:
      // The steps of the backtrace that enter HMR are at the user's lines too.
      if (const std::string text = formatted(diagnostic);
          is_users(place) && !StringRef(text).contains("'hmr::")) {
        print_note(place, text);
      }
      return;
    case Notes::kHidden: return;
  }
}

void ShortDiagnostics::report_at_call(const OperatorCall& call, const Diagnostic& diagnostic) {
  std::string message = message_of(diagnostic);
  const std::string name = plain_name(call.callee).str();
  const StringRef subject = StringRef(message).split(": ").first;
  const bool names_operator = !subject.contains(' ') && subject.contains(name);
  if (!name.empty() && !names_operator) message = name + ": " + message;
  print_error(diagnostic, call.innermost, message);
  notes_ = Notes::kOnlyUsers;
  describe_arguments(call);
}

// One note with the types that the user must compare: the records', and those of the lambdas.
void ShortDiagnostics::describe_arguments(const OperatorCall& call) {
  const auto* method = dyn_cast<CXXMethodDecl>(call.callee);
  const QualType record = method == nullptr ? QualType() : record_type_of(method->getParent());
  if (record.isNull()) return;
  const PrintingPolicy policy = compiler_.getSema().getPrintingPolicy();
  std::string text = "the records are '" + record.getAsString(policy) + "'";
  std::vector<std::string> lambdas;
  for (const CXXRecordDecl* type : argument_classes(call)) {
    if (const QualType other = record_type_of(type); !other.isNull()) {
      text += ", and those of the other dataset are '" + other.getAsString(policy) + "'";
    } else if (is_lambda(type)) {
      lambdas.push_back("'" + lambda_signature(type, policy) + "'");
    }
  }
  if (!lambdas.empty()) {
    text += (lambdas.size() == 1 ? "; the lambda is " : "; the lambdas are ") +
            llvm::join(lambdas, " and ");
  }
  print_note(call.outermost, text);
}

void ShortDiagnostics::hide_error() {
  notes_ = Notes::kHidden;
  const unsigned limit = compiler_.getDiagnosticOpts().ErrorLimit;
  if (limit != 0) compiler_.getDiagnostics().setErrorLimit(limit + ++hidden_errors_);
}

void ShortDiagnostics::print_unchanged(DiagnosticsEngine::Level level,
                                       const Diagnostic& diagnostic) {
  DiagnosticConsumer::HandleDiagnostic(level, diagnostic);  // counts it
  printer_->HandleDiagnostic(level, diagnostic);
}

// Prints another message in place of Clang's.
void ShortDiagnostics::print_error(const Diagnostic& diagnostic, SourceLocation place,
                                   const std::string& message) {
  DiagnosticConsumer::HandleDiagnostic(DiagnosticsEngine::Error, diagnostic);  // counts it
  TextDiagnostic(llvm::errs(), compiler_.getLangOpts(), as_argument(compiler_.getDiagnosticOpts()))
      .emitDiagnostic(FullSourceLoc(place, compiler_.getSourceManager()), DiagnosticsEngine::Error,
                      message, {}, {});
}

// On one line, with neither the source text nor the stack of includes.
void ShortDiagnostics::print_note(SourceLocation place, const std::string& text) {
  if (notes_left_ == 0) return;
  --notes_left_;
  const SourceManager& sources = compiler_.getSourceManager();
  const PresumedLoc presumed = sources.getPresumedLoc(sources.getFileLoc(place));
  llvm::raw_ostream& out = llvm::errs();
  if (presumed.isValid()) {
    out << presumed.getFilename() << ':' << presumed.getLine() << ':' << presumed.getColumn()
        << ": ";
  }
  TextDiagnostic::printDiagnosticLevel(out, DiagnosticsEngine::Note,
                                       compiler_.getDiagnosticOpts().ShowColors);
  out << (is_about_extra_argument(text) ? "candidate function takes fewer arguments" : text)
      << '\n';
}

bool ShortDiagnostics::is_users(SourceLocation place) const {
  const SourceManager& sources = compiler_.getSourceManager();
  return seen_.files.contains(sources.getFileID(sources.getFileLoc(place)));
}

bool ShortDiagnostics::is_in_hmr(SourceLocation place) const {
  const SourceManager& sources = compiler_.getSourceManager();
  return !is_users(place) && sources.getFilename(sources.getFileLoc(place)).contains("/hmr/");
}

}  // namespace hmrc
