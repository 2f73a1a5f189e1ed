#include "analysis/ast/operator_calls.hpp"

#include "analysis/ast/library_shapes.hpp"
#include "analysis/ast/unit.hpp"

namespace hmrc {

using namespace clang;

void OperatorCalls::note_queued(const Sema& sema, const FunctionDecl* function) {
  if (const auto call = current(sema)) queued_by_.emplace(function, *call);
}

std::optional<OperatorCall> OperatorCalls::current(const Sema& sema) const {
  const SourceManager& sources = sema.getSourceManager();
  std::optional<OperatorCall> call;
  for (const Sema::CodeSynthesisContext& frame : sema.CodeSynthesisContexts) {  // outermost first
    const auto* entity = dyn_cast_or_null<NamedDecl>(frame.Entity);
    if (entity == nullptr) continue;
    if (const auto queued = queued_by_.find(entity); !call && queued != queued_by_.end()) {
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
