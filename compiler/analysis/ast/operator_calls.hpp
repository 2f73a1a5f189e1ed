// Finds the user's call into HMR that has led to the template that Clang is instantiating now.
//
// Clang's instantiation stack has that call only while it deduces a return type. It instantiates
// other functions at the end of the file, so the call is remembered when they are queued.
#pragma once

#include <clang/Sema/Sema.h>

#include <map>
#include <optional>

#include "analysis/ast/source_recorder.hpp"

namespace hmrc {

struct OperatorCall {
  clang::SourceLocation outermost;  // the operator, such as flat_map
  clang::SourceLocation innermost;  // the same, or a call in its lambda, such as emit
  const clang::NamedDecl* callee;   // of the outermost call
};

class OperatorCalls {
 public:
  explicit OperatorCalls(const Preprocessed& seen) : seen_(seen) {}

  // Clang has queued `function`, to instantiate it later.
  void note_queued(const clang::Sema& sema, const clang::FunctionDecl* function);
  [[nodiscard]] std::optional<OperatorCall> current(const clang::Sema& sema) const;

 private:
  const Preprocessed& seen_;
  std::map<const clang::Decl*, OperatorCall> queued_by_;
};

// The type of the records, if `type` is a dataset or one of its base classes. Otherwise null.
clang::QualType record_type_of(const clang::CXXRecordDecl* type);

}  // namespace hmrc
