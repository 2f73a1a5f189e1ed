#include "analysis/analyze.hpp"

#include <clang/AST/ASTConsumer.h>
#include <clang/AST/ExprCXX.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendActions.h>
#include <clang/Lex/PreprocessorOptions.h>
#include <clang/Tooling/Tooling.h>
#include <llvm/Support/CrashRecoveryContext.h>

#include <cstdlib>
#include <memory>

#include "analysis/ast/expand_macros.hpp"
#include "analysis/ast/member_pointers.hpp"
#include "analysis/ast/short_diagnostics.hpp"
#include "analysis/captures/this_capture.hpp"
#include "analysis/checks/check_calls.hpp"
#include "analysis/checks/check_views.hpp"
#include "analysis/checks/check_writes.hpp"
#include "analysis/device/check_slice.hpp"
#include "analysis/device/hand_kernels.hpp"
#include "analysis/device/slice.hpp"
#include "analysis/pushdown/stage_flows.hpp"
#include "analysis/records/records.hpp"
#include "analysis/reducers/recognize.hpp"
#include "analysis/simd/vectorize.hpp"

namespace hmrc {
namespace {

struct Request : AnalysisOptions {
  const CudaPrinter& print_cuda;
  std::map<std::string, std::string> expanded_files{};  // these take the place of the files on disk
};

void report_slice_error(Unit& unit, Kernels kernels, const SliceError& error) {
  const std::string message = "hmrc cannot make CUDA kernels of this code, because " + error.why;
  if (kernels == Kernels::kRequired) return unit.error(error.place, message);
  unit.warning(error.place, message + "; the stages of this file will run on CPUs only");
  unit.program().slice = {};
}

// A step that asks for a macro to be expanded stops, and the next parse does its work.
void run_steps(Unit& unit, const CodeIndex& found, const Request& request,
               const clang::CompilerInvocation& flags) {
  const auto can_go_on = [&] { return !unit.has_errors() && unit.macros_to_expand().empty(); };

  describe_records(unit, found);
  find_hand_kernels(unit, found);
  if (request.kernels == Kernels::kNone) unit.program().hand_kernels.clear();

  EnvironmentFinder environment(unit, found);
  const LiftedLambdas lambdas = lift_lambdas(unit, found, environment);
  std::vector<const LiftedLambda*> in_order;
  for (const clang::LambdaExpr* expression : found.lambdas) {
    const auto lambda = lambdas.find(expression->getLambdaClass());
    if (lambda != lambdas.end()) in_order.push_back(&lambda->second);
  }
  for (const LiftedLambda* lambda : in_order) {
    capture_members_of_methods(unit, found, *lambda);
    check_writes(unit, *lambda);
  }
  check_calls(unit, in_order);
  check_returned_views(unit);

  bool has_kernels = false;
  if (request.kernels != Kernels::kNone && can_go_on()) {
    const std::vector<const clang::Decl*> sliced =
        slice_stages(unit, lambdas, environment, request.vectorizing.remarks);
    if (!can_go_on()) return;
    const auto error = sliced.empty()
                           ? std::nullopt
                           : check_slice(unit, sliced, request.print_cuda(unit.program()), flags);
    if (error) report_slice_error(unit, request.kernels, *error);
    has_kernels = !sliced.empty() && !error;
  }
  if (!can_go_on()) return;
  // Only the host compiler may decide such an order, or the result would depend on the device.
  std::erase_if(in_order, [&](const LiftedLambda* lambda) {
    if (check_argument_order(unit, *lambda)) return false;
    if (has_kernels) {
      has_kernels = false;
      report_slice_error(unit, request.kernels,
                         {lambda->expression->getBeginLoc(),
                          "its result depends on the order of a call's arguments"});
    }
    return true;
  });
  find_commuting_reducers(unit, lambdas);
  derive_stage_flows(unit, lambdas);
  vectorize(unit, lambdas, in_order, request.vectorizing);
}

class Analysis final : public clang::ASTFrontendAction {
 public:
  Analysis(Request& request, Program& program, bool& is_done)
      : request_(request), program_(program), is_done_(is_done) {}

 private:
  bool BeginInvocation(clang::CompilerInstance& compiler) override {
    for (const auto& [path, text] : request_.expanded_files) {
      compiler.getPreprocessorOpts().addRemappedFile(
          path, llvm::MemoryBuffer::getMemBufferCopy(text, path).release());
    }
    return true;
  }

  std::unique_ptr<clang::ASTConsumer> CreateASTConsumer(clang::CompilerInstance& compiler,
                                                        llvm::StringRef /*file*/) override {
    clang::Preprocessor& preprocessor = compiler.getPreprocessor();
    preprocessor.addPPCallbacks(std::make_unique<SourceRecorder>(preprocessor, program_, seen_));
    if (!request_.full_errors) ShortDiagnostics::install(compiler, seen_, calls_);
    return calls_.listen(compiler);
  }

  void ExecuteAction() override {
    clang::CompilerInstance& compiler = getCompilerInstance();
    // The first parse has given Clang's warnings.
    clang::DiagnosticsEngine& diagnostics = compiler.getDiagnostics();
    const bool is_silent = diagnostics.getIgnoreAllWarnings();
    diagnostics.setIgnoreAllWarnings(is_silent || !request_.expanded_files.empty());
    ASTFrontendAction::ExecuteAction();
    diagnostics.setIgnoreAllWarnings(is_silent);

    Unit unit(compiler.getASTContext(), compiler.getSema(), program_, seen_, calls_);
    std::map<std::string, std::string> new_texts;
    if (!unit.has_errors()) {
      const CodeIndex found = index_code(unit);
      new_texts = replace_member_pointers(unit, found);
      if (new_texts.empty()) run_steps(unit, found, request_, compiler.getInvocation());
    }
    if (new_texts.empty()) new_texts = expand_macros(unit, compiler.getPreprocessor());
    is_done_ = new_texts.empty();
    bool has_changed = false;
    for (auto& [path, text] : new_texts) {
      has_changed |= std::exchange(request_.expanded_files[path], text) != text;
    }
    if (!is_done_ && !has_changed) {
      unit.error(unit.macros_to_expand().begin()->second,
                 "hmrc must rewrite what this macro stands for: write it out");
    }
  }

  Request& request_;
  Program& program_;
  bool& is_done_;
  Preprocessed seen_;
  OperatorCalls calls_{seen_};
};

class ErrorSearch final : public clang::ASTFrontendAction {
  std::unique_ptr<clang::ASTConsumer> CreateASTConsumer(clang::CompilerInstance& compiler,
                                                        llvm::StringRef /*file*/) override {
    clang::Preprocessor& preprocessor = compiler.getPreprocessor();
    preprocessor.addPPCallbacks(std::make_unique<SourceRecorder>(preprocessor, program_, seen_));
    ShortDiagnostics::install(compiler, seen_, calls_);
    return calls_.listen(compiler);
  }

  Program program_;
  Preprocessed seen_;
  OperatorCalls calls_{seen_};
};

class Precompilation final : public clang::GeneratePCHAction {
 public:
  explicit Precompilation(std::string output) : output_(std::move(output)) {}

 private:
  bool BeginInvocation(clang::CompilerInstance& compiler) override {
    compiler.getFrontendOpts().OutputFile = output_;
    compiler.getLangOpts().PCHInstantiateTemplates = 1;
    compiler.getDiagnosticOpts().ShowCarets = 0;  // or Clang prints the number of errors
    return GeneratePCHAction::BeginInvocation(compiler);
  }

  std::string output_;
};

}  // namespace

bool report_errors(const std::vector<std::string>& clang_command) {
  const auto files = llvm::makeIntrusiveRefCnt<clang::FileManager>(clang::FileSystemOptions());
  return !clang::tooling::ToolInvocation(clang_command, std::make_unique<ErrorSearch>(),
                                         files.get())
              .run();
}

bool precompile_header(const std::vector<std::string>& clang_command) {
  const auto files = llvm::makeIntrusiveRefCnt<clang::FileManager>(clang::FileSystemOptions());
  clang::tooling::ToolInvocation invocation(
      clang_command, std::make_unique<Precompilation>(clang_command.back()), files.get());
  clang::DiagnosticConsumer silent;
  invocation.setDiagnosticConsumer(&silent);
  return invocation.run();
}

std::optional<Program> analyze(const std::vector<std::string>& clang_command,
                               const AnalysisOptions& options, const CudaPrinter& print_cuda) {
  llvm::CrashRecoveryContext::Enable();
  Request request{options, print_cuda};
  Program program;
  for (bool is_done = false; !is_done;) {
    program = {};
    const auto files = llvm::makeIntrusiveRefCnt<clang::FileManager>(clang::FileSystemOptions());
    clang::tooling::ToolInvocation invocation(
        clang_command, std::make_unique<Analysis>(request, program, is_done), files.get());
    bool has_succeeded = false;
    if (!llvm::CrashRecoveryContext().RunSafely([&] { has_succeeded = invocation.run(); })) {
      llvm::errs() << "hmrc: error: Clang or hmrc has crashed on " << clang_command.back()
                   << ", which is a fault of theirs; --gpu=none may get round it\n";
      std::_Exit(EXIT_FAILURE);  // the parse is left half done, and cannot be destroyed
    }
    if (!has_succeeded) return std::nullopt;
  }
  return program;
}

}  // namespace hmrc
