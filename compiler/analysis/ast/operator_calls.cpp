#include "analysis/ast/operator_calls.hpp"

#include "analysis/ast/library_shapes.hpp"
#include "analysis/ast/unit.hpp"

namespace hmrc {

using namespace clang;

class OperatorCalls::Listener final : public ASTConsumer {
 public:
  Listener(OperatorCalls& calls, CompilerInstance& compiler) : calls_(calls), compiler_(compiler) {}

  void HandleCXXImplicitFunctionInstantiation(FunctionDecl* function) override { note(function); }
  void HandleTagDeclDefinition(TagDecl* type) override {
    if (isa<ClassTemplateSpecializationDecl>(type) && is_within(type, "hmr")) note(type);
  }

 private:
  void note(const Decl* instantiation) {
    if (const auto call = calls_.current(compiler_.getSema()))
      calls_.caused_by_.emplace(instantiation, *call);
  }

  OperatorCalls& calls_;
  CompilerInstance& compiler_;
};

std::unique_ptr<ASTConsumer> OperatorCalls::listen(CompilerInstance& compiler) {
  return std::make_unique<Listener>(*this, compiler);
}

SourceLocation OperatorCalls::call_for(const Decl* instantiation) const {
  const auto found = caused_by_.find(instantiation);
  return found != caused_by_.end() ? found->second.outermost : SourceLocation();
}

std::optional<OperatorCall> OperatorCalls::current(const Sema& sema) const {
  const SourceManager& sources = sema.getSourceManager();
  std::optional<OperatorCall> call;
  for (const Sema::CodeSynthesisContext& frame : sema.CodeSynthesisContexts) {  // outermost first
    const auto* entity = dyn_cast_or_null<NamedDecl>(frame.Entity);
    if (entity == nullptr) continue;
    if (const auto queued = caused_by_.find(entity);
        !call && isa<FunctionDecl>(entity) && queued != caused_by_.end()) {
      call = queued->second;
    }
    const SourceLocation place = sources.getFileLoc(frame.PointOfInstantiation);
    if (!seen_.files.contains(sources.getFileID(place)) || !is_within(entity, "hmr")) continue;
    if (!call) call = OperatorCall{place, place, entity};
    call->innermost = place;
  }
  return call;
}

QualType record_type_of(const CXXRecordDecl* type) {
  const bool is_dataset =
      type != nullptr && is_one_of(type, "hmr",
                                   {"Dataset", "Chain", "KeyedOperators", "SequenceOperators",
                                    "Summaries", "Writers"});
  return is_dataset ? type_arguments(type).front() : QualType();
}

}  // namespace hmrc
