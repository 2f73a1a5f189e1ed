#include "analysis/analyze.hpp"

#include <clang/AST/ASTConsumer.h>
#include <clang/AST/ExprCXX.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendAction.h>
#include <clang/Tooling/Tooling.h>

#include <memory>

#include "analysis/check_calls.hpp"
#include "analysis/check_writes.hpp"
#include "analysis/hand_kernels.hpp"
#include "analysis/records.hpp"
#include "analysis/slice.hpp"
#include "analysis/source_recorder.hpp"

namespace hmrc {
namespace {

void run_steps(Unit& unit, Kernels kernels) {
  const Survey found = survey(unit);
  describe_records(unit, found);
  find_hand_kernels(unit, found);
  const LiftedLambdas lambdas = lift_lambdas(unit, found);

  CallChecker calls(unit);
  for (const clang::LambdaExpr* expression : found.lambdas) {  // in the order of the source
    const auto lambda = lambdas.find(expression->getLambdaClass());
    if (lambda == lambdas.end()) continue;
    check_writes(unit, lambda->second);
    calls.check(lambda->second);
  }
  if (kernels == Kernels::kNone) {
    unit.program().hand_kernels.clear();
  } else if (!unit.has_errors()) {
    slice_stages(unit, found, lambdas, calls, kernels);
  }
}

class Analysis final : public clang::ASTFrontendAction {
 public:
  Analysis(Program& program, Kernels kernels) : program_(program), kernels_(kernels) {}

 private:
  std::unique_ptr<clang::ASTConsumer> CreateASTConsumer(clang::CompilerInstance& compiler,
                                                        llvm::StringRef /*file*/) override {
    clang::Preprocessor& preprocessor = compiler.getPreprocessor();
    preprocessor.addPPCallbacks(std::make_unique<SourceRecorder>(preprocessor, program_, files_));
    return std::make_unique<clang::ASTConsumer>();
  }

  void ExecuteAction() override {
    ASTFrontendAction::ExecuteAction();
    Unit unit(getCompilerInstance().getASTContext(), program_, files_);
    if (!unit.has_errors()) run_steps(unit, kernels_);
  }

  Program& program_;
  Kernels kernels_;
  std::map<clang::FileID, std::size_t> files_;
};

}  // namespace

std::optional<Program> analyze(const std::vector<std::string>& clang_command, Kernels kernels) {
  Program program;
  const auto files = llvm::makeIntrusiveRefCnt<clang::FileManager>(clang::FileSystemOptions());
  clang::tooling::ToolInvocation invocation(
      clang_command, std::make_unique<Analysis>(program, kernels), files.get());
  if (!invocation.run()) return std::nullopt;
  return program;
}

}  // namespace hmrc
