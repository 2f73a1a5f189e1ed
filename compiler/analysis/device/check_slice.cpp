#include "analysis/device/check_slice.hpp"

#include <clang/AST/ASTConsumer.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendAction.h>
#include <clang/Lex/PreprocessorOptions.h>

#include <algorithm>
#include <memory>

#include "analysis/ast/clang_versions.hpp"
#include "analysis/device/empty_folds.hpp"
#include "analysis/device/name_resolutions.hpp"

namespace hmrc {
namespace {

using namespace clang;

// In the CUDA file, #line has put the user's text on the user's lines.
std::optional<UsersLine> presumed_line(const Program& program, const SourceManager& sources,
                                       SourceLocation place) {
  if (place.isInvalid() || !sources.isWrittenInMainFile(sources.getFileLoc(place)))
    return std::nullopt;
  const PresumedLoc presumed = sources.getPresumedLoc(sources.getFileLoc(place));
  if (std::ranges::count(program.files, presumed.getFilename(), &SourceFile::path) == 0)
    return std::nullopt;
  return UsersLine{presumed.getFilename(), presumed.getLine()};
}

// Keeps the first error, with the first of the user's lines that it or its notes point at.
class FirstError final : public DiagnosticConsumer {
 public:
  explicit FirstError(const Program& program) : program_(program) {}

  void HandleDiagnostic(DiagnosticsEngine::Level level, const Diagnostic& diagnostic) override {
    errors_ += level >= DiagnosticsEngine::Error ? 1 : 0;
    if (errors_ != 1) return;
    if (message.empty()) diagnostic.FormatDiagnostic(message);
    if (!place && diagnostic.hasSourceManager()) {
      place = presumed_line(program_, diagnostic.getSourceManager(), diagnostic.getLocation());
    }
  }

  llvm::SmallString<128> message;
  std::optional<UsersLine> place;

 private:
  const Program& program_;
  int errors_ = 0;
};

// Kernels cannot call the standard library's plain functions, and Clang keeps its constexpr ones.
class SkipsLibraryBodies final : public ASTConsumer {
  bool shouldSkipFunctionBody(Decl* decl) override {
    return is_within(decl, "std") || is_within(decl, "__gnu_cxx");
  }
};

class SecondParse final : public ASTFrontendAction {
 public:
  SecondParse(const Program& program, NameResolutions& resolutions)
      : program_(program), resolutions_(resolutions) {}

  std::optional<UsersLine> empty_fold;

 private:
  std::unique_ptr<ASTConsumer> CreateASTConsumer(CompilerInstance& /*compiler*/,
                                                 StringRef /*file*/) override {
    return std::make_unique<SkipsLibraryBodies>();
  }

  void ExecuteAction() override {
    ASTFrontendAction::ExecuteAction();
    const ASTContext& ast = getCompilerInstance().getASTContext();
    if (ast.getDiagnostics().hasErrorOccurred()) return;
    const auto line_of = [&](SourceLocation place) {
      return presumed_line(program_, ast.getSourceManager(), place);
    };
    for (const Decl* decl : ast.getTranslationUnitDecl()->decls()) {
      if (!plain_name(dyn_cast<NamespaceDecl>(decl)).starts_with("hmr_program_")) continue;
      add_resolutions(decl, line_of, resolutions_);
      if (!empty_fold) empty_fold = line_of(find_empty_left_fold(decl));
    }
  }

  const Program& program_;
  NameResolutions& resolutions_;
};

// The parse gets none of the user's macros and forced headers, since nvcc gets none.
void parse_again(const std::string& text, const CompilerInvocation& flags, FrontendAction& action,
                 DiagnosticConsumer& errors) {
  CompilerInstance compiler;
  CompilerInvocation& own = compiler.getInvocation();
  own = flags;
  own.getPreprocessorOpts() = PreprocessorOptions();
  own.getDependencyOutputOpts() = DependencyOutputOptions();
  own.getDiagnosticOpts().IgnoreWarnings = 1;
  own.getDiagnosticOpts().ShowCarets = 0;
  own.getLangOpts().OpenMP = 0;
  own.getFrontendOpts().SkipFunctionBodies = 1;
  own.getFrontendOpts().DisableFree = 1;
  const InputKind language = own.getFrontendOpts().Inputs.front().getKind();
  own.getFrontendOpts().Inputs = {
      FrontendInputFile(llvm::MemoryBufferRef(text, "<kernels>"), language)};
  report_to(compiler, errors);
  compiler.getDiagnostics().setErrorsAsFatal(true);  // Clang's recovery is where it is apt to crash
  compiler.ExecuteAction(action);
}

SourceLocation start_of(const Unit& unit, const UsersLine& place) {
  const std::vector<SourceFile>& files = unit.program().files;
  const auto file = std::ranges::find(files, place.path, &SourceFile::path);
  std::size_t offset = 0;
  for (unsigned line = 1; line < place.line; ++line) offset = file->text.find('\n', offset) + 1;
  offset = std::min(file->text.find_first_not_of(" \t", offset), file->text.size());
  return unit.place_of({static_cast<std::size_t>(file - files.begin()), offset, offset});
}

std::vector<Resolution> lacking_in(const std::set<Resolution>& those,
                                   const std::set<Resolution>& these) {
  std::vector<Resolution> lacking;
  std::ranges::set_difference(these, those, std::back_inserter(lacking));
  return lacking;
}

// Describes how the device's resolutions differ from the most similar instantiation on the host.
SliceError difference(const Unit& unit, const std::set<std::set<Resolution>>& on_host,
                      const std::set<Resolution>& on_device) {
  const std::set<Resolution>& nearest =
      *std::ranges::min_element(on_host, {}, [&](const std::set<Resolution>& each) {
        return lacking_in(on_device, each).size() + lacking_in(each, on_device).size();
      });
  const std::vector<Resolution> lost = lacking_in(on_device, nearest);
  const std::vector<Resolution> gained = lacking_in(nearest, on_device);
  const UsersLine& place = (lost.empty() ? gained : lost).front().place;
  const auto instead = std::ranges::find(gained, place, &Resolution::place);
  const std::string why = lost.empty()
                              ? "only on a GPU this line " + instead->text
                              : "on the CPU this line " + lost.front().text + ", and on a GPU it " +
                                    (instead == gained.end() ? "does not" : instead->text);
  return {start_of(unit, place), why};
}

}  // namespace

std::optional<SliceError> check_slice(const Unit& unit, const std::vector<const Decl*>& sliced,
                                      const std::string& cuda_text,
                                      const CompilerInvocation& flags) {
  NameResolutions on_device;
  FirstError error(unit.program());
  SecondParse action(unit.program(), on_device);
  parse_again(cuda_text, flags, action, error);
  if (!error.message.empty()) {
    return SliceError{
        start_of(unit, error.place.value_or(UsersLine{unit.program().files.front().path, 1})),
        "in CUDA code it does not compile (" + error.message.str().str() + ")"};
  }
  if (action.empty_fold) {
    return SliceError{start_of(unit, *action.empty_fold),
                      "nvcc cannot fold an empty pack from the left in a generic lambda (put the "
                      "pack before the dots, or test `sizeof...(pack)` with `if constexpr`)"};
  }

  NameResolutions on_host;
  const auto line_of = [&](SourceLocation place) -> std::optional<UsersLine> {
    const auto [id, line] = unit.line_of(place);
    const auto file = unit.preprocessed().files.find(id);
    if (file == unit.preprocessed().files.end()) return std::nullopt;
    return UsersLine{unit.program().files[file->second].path, line};
  };
  for (const Decl* decl : sliced) {
    if (!isa<CXXRecordDecl>(decl)) add_resolutions(decl, line_of, on_host);
  }
  for (const auto& [function, instantiations] : on_device) {
    const auto known = on_host.find(function);
    if (known == on_host.end()) continue;
    for (const std::set<Resolution>& facts : instantiations) {
      if (!known->second.contains(facts)) return difference(unit, known->second, facts);
    }
  }
  return std::nullopt;
}

}  // namespace hmrc
